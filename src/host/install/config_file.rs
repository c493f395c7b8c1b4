//! Our rows in Herdr's `config.toml`: planning an edit, making it, and having Herdr read the result.

use std::ffi::OsStr;
use std::path::Path;
use std::time::Duration;

use crate::edit::EditError;
use crate::edit::config::{Config, MachineCell, Snippet};
use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult, shown};
use crate::host::install::plugin::run_herdr;
use crate::style::choice::{PresentRows, StyleRequest, choose_style};
use crate::style::{Palette, Style};
use crate::sys::child;
use crate::sys::file::{self, Durability, Staged};
use crate::wire::herdr::{HerdrError, Reply, Request, parse_version};

const FIRST_WITH_MACHINE_CELL: [u64; 3] = [0, 9, 0];
const MAX_BYTES: u64 = 4 << 20;
pub const BACKUP_SUFFIX: &str = ".herdr-gentle-agents.bak";
const CHECK_WITHIN: Duration = Duration::from_secs(5);

/// A change to the config that has been worked out, and not yet made. Its result is valid TOML.
pub struct Edit {
    before: Vec<u8>,
    after: String,
    needs_backup: bool,
}

/// A backup that cannot be written does not stop an edit. The caller is told why through this.
pub type OnFailedBackup = fn(CommandError);

/// What taking our rows out would come to.
pub enum Removal {
    Nothing,
    /// The `pi` rows have no markers round them, or have cells that the user added.
    NotOurs,
    ReadOnly,
    Edit(Edit),
}

/// A missing file reads as an empty one.
pub fn read(env: &Env) -> Result<Vec<u8>, CommandError> {
    let bytes = file::read(&env.config_file, MAX_BYTES)
        .map_err(|error| CommandError::file("read", &env.config_file, error))?;
    Ok(bytes.unwrap_or_default())
}

pub fn refused(env: &Env, error: &EditError) -> CommandError {
    CommandError::new(format!("{}, {error}", shown(&env.config_file)))
}

fn parse<'a>(env: &Env, bytes: &'a [u8]) -> Result<Config<'a>, CommandError> {
    Config::parse(bytes).map_err(|error| refused(env, &error))
}

/// The config as the oldest Herdr here reads it. After an update, a server may be older than the command.
fn parse_for_herdr<'a>(env: &Env, bytes: &'a [u8]) -> Result<Config<'a>, CommandError> {
    let config = parse(env, bytes)?;
    let mut versions = Vec::from_iter(run_herdr(env, &[OsStr::new("--version")]).ok());
    for server in env.all_servers().iter().filter(|server| server.herdr.is_running()) {
        if let Ok(Reply::Pong { version }) = server.herdr.ask(Request::Ping) {
            versions.push(version);
        }
    }
    Ok(match versions.iter().filter_map(|version| parse_version(version)).min() {
        Some(oldest) if oldest >= FIRST_WITH_MACHINE_CELL => config.for_herdr(MachineCell::Supported),
        Some(_) => config.for_herdr(MachineCell::Unsupported),
        None => config,
    })
}

/// Whether the user has put our state cells into `pi` rows that we are not to bring up to date.
fn is_wired_by_hand(env: &Env, config: &Config<'_>) -> bool {
    config.shows_state() && (config.has_users_pi_rows() || !file::is_replaceable(&env.config_file))
}

fn style_for(env: &Env, config: &Config<'_>, request: StyleRequest) -> Style {
    let rows = match config.style() {
        None => PresentRows::Absent,
        Some(style) if is_wired_by_hand(env, config) => PresentRows::Pasted(style),
        Some(style) => PresentRows::Managed(style),
    };
    choose_style(request, env.state.style(), rows, config.theme())
}

/// The colours for our own output: those of the sidebar, on a terminal that wants any.
pub fn terminal_palette(env: &Env) -> Palette {
    if !env.wants_colour() {
        return Palette::None;
    }
    current_style(env).palette
}

/// The style that the rows have, or would get if there were any.
pub fn shown_style(env: &Env) -> Style {
    let written = read(env).ok().and_then(|bytes| Config::parse(&bytes).ok()?.style());
    written.unwrap_or_else(|| current_style(env))
}

/// `None` unless the rows follow Herdr's theme, and that has changed since they were written.
pub fn palette_of_new_theme(env: &Env) -> Option<Palette> {
    let wanted = current_style(env).palette;
    (env.state.style().palette.is_none() && shown_style(env).palette != wanted).then_some(wanted)
}

/// The style that the rows would get if they were applied.
pub fn current_style(env: &Env) -> Style {
    let Ok(bytes) = read(env) else { return Style::default() };
    match Config::parse(&bytes) {
        Ok(config) => style_for(env, &config, StyleRequest::default()),
        Err(_) => Style::default(),
    }
}

/// `None` if the rows are current, or are the user's own and show our state.
pub fn plan_rows(env: &Env, request: StyleRequest) -> Result<Option<Edit>, CommandError> {
    let before = read(env)?;
    let config = parse_for_herdr(env, &before)?;
    let style = style_for(env, &config, request);
    let is_as_asked = !request.is_explicit() || config.style() == Some(style);
    if config.is_current(style) || (is_wired_by_hand(env, &config) && is_as_asked) {
        return Ok(None);
    }
    let after = config.apply(style).map_err(|error| refused(env, &error))?;
    Ok(Some(Edit::new(before, after)))
}

pub fn shows_state(env: &Env) -> bool {
    read(env).is_ok_and(|bytes| Config::parse(&bytes).is_ok_and(|config| config.shows_state()))
}

/// Whether our block is out of date, even in a file where [`plan_rows`] leaves it to the user.
pub fn is_block_outdated(env: &Env) -> bool {
    let Ok(bytes) = read(env) else { return false };
    Config::parse(&bytes).is_ok_and(|config| {
        config.has_block() && !config.has_users_pi_rows() && !Style::all().any(|it| config.is_current(it))
    })
}

/// As [`plan_rows`], and refuses now if the change could not be made.
pub fn plan_apply(env: &Env, request: StyleRequest) -> Result<Option<Edit>, CommandError> {
    let edit = plan_rows(env, request).map_err(|refusal| with_offer(env, request, refusal))?;
    if edit.is_some() && !file::is_replaceable(&env.config_file) {
        let Snippet { lines, place } = snippet(env, request)?;
        let name = shown(&env.config_file);
        return Err(CommandError::new(format!(
            "{name} is read-only. Add these lines {place}, then run this again:\n\n{lines}\n"
        )));
    }
    Ok(edit)
}

/// Where the user's own `pi` rows are in the way, the refusal shows them with our cells added.
fn with_offer(env: &Env, request: StyleRequest, mut refusal: CommandError) -> CommandError {
    let is_users = read(env).is_ok_and(|bytes| Config::parse(&bytes).is_ok_and(|it| it.has_users_pi_rows()));
    if is_users && let Ok(Snippet { lines, .. }) = snippet(env, request) {
        refusal.message.push_str(&format!("\nThis keeps your cells, and adds ours:\n\n{lines}\n"));
    }
    refusal
}

pub fn plan_removal(env: &Env) -> Result<Removal, CommandError> {
    let before = read(env)?;
    let config = parse(env, &before)?;
    if !config.has_block() {
        return Ok(if config.has_pi_rows() { Removal::NotOurs } else { Removal::Nothing });
    }
    if config.has_users_cells_in_block() {
        return Ok(Removal::NotOurs);
    }
    if !file::is_replaceable(&env.config_file) {
        return Ok(Removal::ReadOnly);
    }
    let after = config.remove().map_err(|error| refused(env, &error))?;
    Ok(Removal::Edit(Edit::new(before, after)))
}

/// A config that cannot be parsed gets the lines that an empty one would.
pub fn snippet(env: &Env, request: StyleRequest) -> Result<Snippet, CommandError> {
    let bytes = read(env)?;
    let config = parse_for_herdr(env, &bytes).or_else(|_| parse_for_herdr(env, b""))?;
    config.snippet(style_for(env, &config, request)).map_err(|error| refused(env, &error))
}

impl Removal {
    /// Why the rows have to stay, if they do, and what the user can do.
    pub fn advice(&self, env: &Env) -> Option<String> {
        let name = shown(&env.config_file);
        match self {
            Removal::Nothing | Removal::Edit(_) => None,
            Removal::NotOurs => {
                Some(format!("The pi rows in {name} were pasted or changed by you, so they were left."))
            }
            Removal::ReadOnly => {
                Some(format!("{name} is read-only: delete our rows, from # BEGIN to # END, by hand."))
            }
        }
    }
}

/// Checks that our block has stayed out, and has Herdr read the result. Call it even if nothing was removed, since an
/// earlier run may have failed here.
pub fn confirm_removal(env: &Env) -> CommandResult {
    if matches!(plan_removal(env)?, Removal::Edit(_)) {
        return Err(CommandError::new(format!("the rows came back in {}", shown(&env.config_file))));
    }
    reload(env).map(drop)
}

impl Edit {
    pub fn new(before: Vec<u8>, after: String) -> Edit {
        Edit { before, after, needs_backup: true }
    }

    /// For a command's second edit, whose backup would replace that of the user's own file.
    pub fn without_backup(self) -> Edit {
        Edit { needs_backup: false, ..self }
    }

    pub fn commit(&self, env: &Env, on_failed_backup: OnFailedBackup) -> CommandResult {
        let path = &env.config_file;
        let unwritable = |error| CommandError::file("write", path, error);
        if let Some(folder) = file::resolve(path).parent() {
            std::fs::create_dir_all(folder).map_err(unwritable)?;
        }
        let staged =
            Staged::new(path, self.after.as_bytes(), 0o644, Durability::Synced).map_err(unwritable)?;
        // If Herdr objects to the old file as well, our edit is not the cause.
        if let Some(objection) = herdrs_objection(env, staged.path())
            && herdrs_objection(env, path).is_none()
        {
            return Err(CommandError::new(format!(
                "Herdr would reject the new {}, so it was not written:\n{objection}",
                shown(path)
            )));
        }
        if self.needs_backup && path.exists() {
            let backup = file::with_suffix(path, BACKUP_SUFFIX);
            if let Err(error) = file::replace(&backup, &self.before, Durability::Synced) {
                on_failed_backup(CommandError::file("write", &backup, error));
            }
        }
        // Herdr edits the file too, and takes no lock.
        if read(env)? != self.before {
            return Err(CommandError::new(format!(
                "{} changed while it was being edited; run this again",
                shown(path)
            )));
        }
        staged.commit().map_err(unwritable)
    }
}

/// At its start, Herdr discards the whole file over one cell that it does not like.
fn herdrs_objection(env: &Env, candidate: &Path) -> Option<String> {
    let mut check = env.herdr.command();
    check.args(["config", "check"]).env("HERDR_CONFIG_PATH", candidate);
    match child::run(&mut check, CHECK_WITHIN) {
        Ok(output) if !output.success => Some(String::from_utf8_lossy(&output.stdout).trim().to_owned()),
        _ => None,
    }
}

/// How a reload that did not fail went.
pub enum Reloaded {
    NoHerdrRuns,
    /// The notes are what the last Herdr said about its config.
    Done {
        notes: Vec<String>,
    },
}

/// Has every running Herdr read its config again.
pub fn reload(env: &Env) -> Result<Reloaded, CommandError> {
    let mut reloaded = Reloaded::NoHerdrRuns;
    for server in env.all_servers() {
        let (status, diagnostics) = match server.herdr.ask(Request::ReloadConfig) {
            Ok(Reply::Reloaded { status, diagnostics }) => (status, diagnostics),
            Err(failure) if failure.is_unreachable() => continue,
            Ok(_) => return Err(CommandError::new(format!("reload failed: {}", HerdrError::Garbled))),
            Err(failure) => return Err(CommandError::new(format!("reload failed: {failure}"))),
        };
        // `partial` is either an unknown key somewhere, or all of `[ui]` keeping its old values.
        let kept_old_rows = diagnostics.iter().any(|line| line.contains("keeping current ui"));
        if kept_old_rows || !matches!(status.as_str(), "applied" | "partial") {
            return Err(CommandError::new(format!("reload failed ({status}): {}", diagnostics.join("\n"))));
        }
        reloaded = Reloaded::Done { notes: diagnostics };
    }
    Ok(reloaded)
}
