//! Keeping another extension from loading, through Pi's `settings.json`. Only an entry that we hold
//! an ownership record for is ever taken out again.

use std::fs;
use std::path::{Path, PathBuf};

use crate::edit::settings::EmptiedList;
use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult, shown};
use crate::host::install::pi_home::{self, PiHome};
use crate::host::install::pi_settings::{self, Edited};
use crate::host::state::{self, MOSHI_OWNERSHIP, STOCK_OWNERSHIP};
use crate::stored::choices::Ownership;
use crate::stored::versioned;
use crate::sys::file::{self, Durability};

/// An entry in Pi's `extensions` list that keeps one extension from loading, and the name of the
/// files in which we record where we added it.
#[derive(Clone, Copy)]
pub struct Exclusion {
    pub entry: &'static str,
    record_name: &'static str,
}

/// Herdr's own Pi integration, which would report the pane's state a second time.
pub const STOCK: Exclusion =
    Exclusion { entry: "-extensions/herdr-agent-state.ts", record_name: STOCK_OWNERSHIP };

/// Moshi's own Pi hook, which would notify a second time.
pub const MOSHI_HOOK: Exclusion =
    Exclusion { entry: "-extensions/moshi-hooks.ts", record_name: MOSHI_OWNERSHIP };

/// Whether one home's settings hold an exclusion, whoever added it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntryStatus {
    Present,
    Absent,
    /// It is absent, from a file that we may not write.
    ReadOnly,
}

/// What a removal did, and what it left for the user.
#[derive(Default)]
pub struct Removed {
    /// The settings files that the entry was taken out of.
    pub from: Vec<PathBuf>,
    /// Sentences that say what the user must do by hand.
    pub left: Vec<String>,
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
        let bytes = pi_settings::read(&path)?;
        if pi_settings::parse(&path, &bytes)?.excludes(self.entry) {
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
        let plain = env.state.shared(self.record_name);
        let path = match self.records(env).into_iter().find(|record| record.is_about(&real)) {
            Some(existing) => existing.path,
            None if plain.exists() => file::with_suffix(&plain, &format!(".{}", state::short_hash(&real))),
            None => plain,
        };
        let keep_list = emptied_list == EmptiedList::Keep;
        let record = Ownership { entry: self.entry.to_owned(), settings, keep_list };
        state::store(&path, &versioned::format(&record), Durability::Synced)
    }

    pub fn remove_all(self, env: &Env) -> Result<Removed, CommandError> {
        self.remove_recorded(env, self.records(env))
    }

    /// The files that [`Exclusion::remove_all`] would take the entry out of.
    pub fn foresee_removal(self, env: &Env) -> Removed {
        let holds_it = |home: &PiHome| {
            self.is_ours_in(env, home) && matches!(self.status(home), Ok(EntryStatus::Present))
        };
        let homes = pi_home::find_all(env).into_iter().filter(holds_it);
        Removed { from: homes.map(|home| home.settings()).collect(), left: Vec::new() }
    }

    pub fn is_ours_in(self, env: &Env, home: &PiHome) -> bool {
        !self.records_of(env, home).is_empty()
    }

    pub fn remove_from(self, env: &Env, home: &PiHome) -> Result<Removed, CommandError> {
        self.remove_recorded(env, self.records_of(env, home))
    }

    fn records_of(self, env: &Env, home: &PiHome) -> Vec<RecordFile> {
        let real = file::resolve(&home.settings());
        self.records(env).into_iter().filter(|record| record.is_about(&real)).collect()
    }

    fn remove_recorded(self, env: &Env, records: Vec<RecordFile>) -> Result<Removed, CommandError> {
        let homes = pi_home::find_all(env);
        let mut removed = Removed::default();
        for RecordFile { path: record_path, ownership } in records {
            let Some(Ownership { settings, keep_list, .. }) = ownership else {
                let entry = self.entry;
                let name = shown(&record_path);
                removed.left.push(format!(
                    "{name} is not a valid record, so \"{entry}\" may still be in Pi's settings.json."
                ));
                continue;
            };
            // Pi locks the path that it knows, which may be a link to the real one.
            let known =
                homes.iter().map(PiHome::settings).find(|path| file::resolve(path) == Path::new(&settings));
            let path = known.unwrap_or_else(|| settings.into());
            if path.exists() && !file::is_replaceable(&path) {
                removed.left.push(format!(
                    "{} is read-only: take \"{}\" out of it.",
                    shown(&path),
                    self.entry
                ));
                continue;
            }
            let emptied_list = if keep_list { EmptiedList::Keep } else { EmptiedList::Remove };
            let edited = pi_settings::edit(&path, |settings| Ok(settings.remove(self.entry, emptied_list)))?;
            if edited == Edited::Changed {
                removed.from.push(path);
            }
            file::remove(&record_path).map_err(|error| CommandError::file("remove", &record_path, error))?;
        }
        Ok(removed)
    }

    fn records(self, env: &Env) -> Vec<RecordFile> {
        let paths = file::list(&env.state.root, |name| {
            name.starts_with(self.record_name) && !name.contains(file::STAGED_INFIX)
        });
        let valid = |record: &Ownership| record.entry == self.entry && record.settings.starts_with('/');
        let read = |path: &Path| versioned::parse(&state::read_small(path)?).ok().filter(valid);
        paths.into_iter().map(|path| RecordFile { ownership: read(&path), path }).collect()
    }
}
