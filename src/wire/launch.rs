//! Gentle Shell's launcher: its files, and the command that starts a Pi in a certain home, where a bare `pi` would not.

use serde::Deserialize;
use serde_json::Value as Json;

use crate::wire::from_json;

/// Herdr's limits on the command that restores a pane.
const MAX_RESTORE_WORDS: usize = 64;
const MAX_RESTORE_BYTES: usize = 8192;

const PI_HOME_VARIABLE: &str = "PI_CODING_AGENT_DIR";

/// A home, as Gentle Shell's launcher is told of it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LauncherHome {
    Isolated,
    /// The home of the user's plain Pi, which is in this folder.
    Linked(String),
    Folder(String),
}

/// A command to which Pi's own arguments can be added. Its program is a bare name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Launch {
    variables: Vec<(&'static str, String)>,
    words: Vec<String>,
}

impl Launch {
    pub fn bare_pi() -> Launch {
        Launch { variables: Vec::new(), words: vec!["pi".to_owned()] }
    }

    pub fn pi(home: String) -> Launch {
        Launch { variables: vec![(PI_HOME_VARIABLE, home)], ..Launch::bare_pi() }
    }

    /// The home is always named, because the user may have saved another as the launcher's default.
    pub fn gentle_shell(home: LauncherHome, mut variables: Vec<(&'static str, String)>) -> Launch {
        let mut words = vec!["gentle-shell".to_owned()];
        match home {
            LauncherHome::Isolated => words.push("--isolated".to_owned()),
            LauncherHome::Linked(folder) => {
                variables.push((PI_HOME_VARIABLE, folder));
                words.push("--link".to_owned());
            }
            LauncherHome::Folder(folder) => words.extend(["--home".to_owned(), folder]),
        }
        Launch { variables, words }
    }

    /// A line to type at a shell's prompt. It has no `env` in front, so the user's alias for `pi` applies.
    /// `None` if it would hold a character that acts as a key.
    pub fn line(&self, pi_args: &[String], quoted: impl Fn(&str) -> String) -> Option<String> {
        let variables = self.variables.iter().map(|(name, value)| format!("{name}={}", quoted(value)));
        let words = self.words.iter().chain(pi_args).map(|word| quoted(word));
        let line = variables.chain(words).collect::<Vec<_>>().join(" ");
        if line.contains(char::is_control) { None } else { Some(line) }
    }

    /// `None` if Herdr would reject the command.
    pub fn restoring(&self, session_file: &str) -> Option<RestoreCommand> {
        let mut words = Vec::new();
        if !self.variables.is_empty() {
            words.push("env".to_owned());
            words.extend(self.variables.iter().map(|(name, value)| format!("{name}={value}")));
        }
        words.extend(self.words.iter().cloned());
        words.extend(["--session".to_owned(), session_file.to_owned()]);
        let fits = words.len() <= MAX_RESTORE_WORDS
            && words.iter().map(String::len).sum::<usize>() <= MAX_RESTORE_BYTES;
        let is_plain = !words.iter().any(|word| word.contains(|c: char| c == '\'' || c.is_control()));
        (fits && is_plain).then_some(RestoreCommand(words))
    }
}

/// A command that Herdr accepts as `resume_argv`: it is short, begins with a bare name, and holds no
/// apostrophe and no control character.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RestoreCommand(Vec<String>);

impl RestoreCommand {
    pub fn words(&self) -> &[String] {
        &self.0
    }
}

/// Where a bare `gentle-shell` runs Pi.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum SavedHome {
    #[default]
    Isolated,
    /// The home of the user's plain Pi.
    Linked,
    Folder(String),
}

/// What the file says of Pi homes. Like the launcher, we take a part that cannot be read for an absent one.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LauncherConfig {
    pub saved: SavedHome,
    /// The homes that the launcher has set up. Each path is absolute.
    pub provisioned: Vec<String>,
}

impl LauncherConfig {
    pub fn parse(bytes: &[u8]) -> LauncherConfig {
        let config: Json = from_json(bytes).unwrap_or_default();
        let saved = match config["home"].as_str() {
            None | Some("" | "isolated") => SavedHome::Isolated,
            Some("link") => SavedHome::Linked,
            Some(folder) => SavedHome::Folder(folder.to_owned()),
        };
        let folders = config["provisioned"].as_object().into_iter().flat_map(|homes| homes.keys());
        LauncherConfig {
            saved,
            provisioned: folders.filter(|folder| folder.starts_with('/')).cloned().collect(),
        }
    }
}

/// `installation.json` of a Gentle Shell that gentle-ai installed.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Installation {
    schema: String,
    mode: String,
}

impl Installation {
    pub fn is_isolated(bytes: &[u8]) -> bool {
        from_json(bytes).is_ok_and(|it: Installation| {
            it.schema == "gentle-shell-user-install/v1" && it.mode == "separate"
        })
    }
}
