//! Keeping another extension from loading, through Pi's `settings.json`. Only an entry that we hold
//! an ownership record for is ever taken out again.

use std::fs;
use std::path::{Path, PathBuf};

use crate::edit::settings::EmptiedList;
use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult, shown};
use crate::host::install::pi_home::{self, PiHome};
use crate::host::install::pi_settings;
use crate::host::state::stored_file::{FileKind, StoredFile};
use crate::host::state::{self, MOSHI_OWNERSHIP, STOCK_OWNERSHIP};
use crate::stored::choices::Ownership;
use crate::stored::versioned;
use crate::sys::file;

/// An entry in Pi's `extensions` list that keeps one extension from loading, and the name of the
/// files in which we record where we added it.
#[derive(Clone, Copy)]
pub struct Exclusion {
    pub entry: &'static str,
    record: FileKind,
}

/// Herdr's own Pi integration, which would report the pane's state a second time.
pub const STOCK: Exclusion = Exclusion { entry: "-extensions/herdr-agent-state.ts", record: STOCK_OWNERSHIP };

/// Moshi's own Pi hook, which would notify a second time.
pub const MOSHI_HOOK: Exclusion = Exclusion { entry: "-extensions/moshi-hooks.ts", record: MOSHI_OWNERSHIP };

/// Whether one home's settings hold an exclusion, whoever added it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntryStatus {
    Present,
    Absent,
    /// The entry is absent, from a file that we may not write.
    ReadOnly,
}

/// Taking the entry out of one settings file, and our record of it with it.
pub struct EntryRemoval {
    pub settings: PathBuf,
    /// Otherwise the user has taken it out already, and only our record is left.
    pub has_entry: bool,
    entry: &'static str,
    emptied_list: EmptiedList,
    record: PathBuf,
}

impl EntryRemoval {
    pub fn carry_out(&self) -> CommandResult {
        pi_settings::edit(&self.settings, |settings| Ok(settings.remove(self.entry, self.emptied_list)))?;
        file::remove(&self.record).map_err(|error| CommandError::file("remove", &self.record, error))
    }
}

/// What is to be changed, and sentences that say what the user must do by hand.
pub struct SettingsChanges<T> {
    pub ours: Vec<T>,
    pub by_hand: Vec<String>,
}

/// A file in the state folder whose name marks it as an ownership record.
struct RecordFile {
    path: PathBuf,
    /// `None` if the file is damaged or names another entry.
    ownership: Option<Ownership>,
}

impl RecordFile {
    fn is_about(&self, real_settings: &Path) -> bool {
        self.ownership.as_ref().is_some_and(|ownership| Path::new(&ownership.settings) == real_settings)
    }
}

impl Exclusion {
    /// Whether the extension that this excludes is installed in the home.
    pub fn target_exists(self, home: &PiHome) -> bool {
        home.0.join(self.entry.trim_start_matches('-')).exists()
    }

    pub fn status(self, home: &PiHome) -> Result<EntryStatus, CommandError> {
        let path = home.settings();
        if self.is_in(&path)? {
            Ok(EntryStatus::Present)
        } else if file::is_replaceable(&path) {
            Ok(EntryStatus::Absent)
        } else {
            Ok(EntryStatus::ReadOnly)
        }
    }

    /// Tells the user how to add the entry to a file that we may not write.
    pub fn by_hand(self, home: &PiHome) -> String {
        format!(
            "{} is read-only: add \"{}\" to its \"extensions\" list.",
            shown(&home.settings()),
            self.entry
        )
    }

    /// The homes that [`add`](Self::add) is for. A file that cannot be read stops them all before any is changed.
    pub fn plan_additions(self, homes: Vec<PiHome>) -> Result<SettingsChanges<PiHome>, CommandError> {
        let mut changes = SettingsChanges { ours: Vec::new(), by_hand: Vec::new() };
        for home in homes {
            match self.status(&home)? {
                EntryStatus::Present => {}
                EntryStatus::Absent => changes.ours.push(home),
                EntryStatus::ReadOnly => changes.by_hand.push(self.by_hand(&home)),
            }
        }
        Ok(changes)
    }

    /// The ownership record is written before the entry. If we are killed between the two, a record
    /// without its entry does no harm, whereas an entry without its record would never be taken out.
    /// An entry that is there already gets no record, and so stays the user's.
    pub fn add(self, env: &Env, home: &PiHome) -> CommandResult {
        let path = home.settings();
        fs::create_dir_all(&home.0).map_err(|error| CommandError::file("create", &home.0, error))?;
        pi_settings::edit(&path, |settings| {
            if settings.excludes(self.entry) {
                return Ok(None);
            }
            self.record(env, home, settings.emptied_list())?;
            Ok(Some(settings.add(self.entry)))
        })?;
        match self.status(home)? {
            EntryStatus::Present => Ok(()),
            _ => Err(CommandError::new(format!("the new entry did not stay in {}", shown(&path)))),
        }
    }

    /// Claims the entry in this home as ours.
    pub fn record(self, env: &Env, home: &PiHome, emptied_list: EmptiedList) -> CommandResult {
        let real = file::resolve(&home.settings());
        let settings = real
            .to_str()
            .ok_or_else(|| CommandError::file("record", &real, "its path is not UTF-8"))?
            .to_owned();
        // The first home gets the plain name, which is the only one that the Node plugin reads.
        let plain = env.state.path(self.record);
        let path = match self.records(env).into_iter().find(|record| record.is_about(&real)) {
            Some(existing) => existing.path,
            None if plain.exists() => file::with_suffix(&plain, &format!(".{}", state::short_hash(&real))),
            None => plain,
        };
        let keep_list = emptied_list == EmptiedList::Keep;
        let record = Ownership { entry: self.entry.to_owned(), settings, keep_list };
        StoredFile { path, ..env.state.file(self.record) }.store(&record)
    }

    pub fn remove_all(self, env: &Env) -> Result<SettingsChanges<EntryRemoval>, CommandError> {
        let removals = self.plan_removals(env);
        removals.ours.iter().try_for_each(EntryRemoval::carry_out)?;
        Ok(removals)
    }

    pub fn is_ours_in(self, env: &Env, home: &PiHome) -> bool {
        let real = file::resolve(&home.settings());
        self.records(env).iter().any(|record| record.is_about(&real))
    }

    pub fn plan_removals(self, env: &Env) -> SettingsChanges<EntryRemoval> {
        let (homes, entry) = (pi_home::find_all(env), self.entry);
        let mut changes = SettingsChanges { ours: Vec::new(), by_hand: Vec::new() };
        for RecordFile { path: record, ownership } in self.records(env) {
            let Some(Ownership { settings, keep_list, .. }) = ownership else {
                let name = shown(&record);
                changes.by_hand.push(format!(
                    "{name} is not a valid record, so \"{entry}\" may still be in Pi's settings.json."
                ));
                continue;
            };
            // Pi locks the path that it knows, which may be a link to the real one.
            let known =
                homes.iter().map(PiHome::settings).find(|path| file::resolve(path) == Path::new(&settings));
            let settings = known.unwrap_or_else(|| settings.into());
            if settings.exists() && !file::is_replaceable(&settings) {
                changes
                    .by_hand
                    .push(format!("{} is read-only: take \"{entry}\" out of it.", shown(&settings)));
                continue;
            }
            let emptied_list = if keep_list { EmptiedList::Keep } else { EmptiedList::Remove };
            let has_entry = self.is_in(&settings).unwrap_or(true);
            changes.ours.push(EntryRemoval { settings, has_entry, entry, emptied_list, record });
        }
        changes
    }

    fn is_in(self, settings: &Path) -> Result<bool, CommandError> {
        Ok(pi_settings::parse(settings, &pi_settings::read(settings)?)?.excludes(self.entry))
    }

    fn records(self, env: &Env) -> Vec<RecordFile> {
        let paths = file::list(&env.state.root, |name| {
            name.starts_with(self.record.name) && !name.contains(file::STAGED_INFIX)
        });
        let valid = |record: &Ownership| record.entry == self.entry && record.settings.starts_with('/');
        let read = |path: &Path| versioned::parse(&state::read_small(path)?).ok().filter(valid);
        paths.into_iter().map(|path| RecordFile { ownership: read(&path), path }).collect()
    }
}
