//! Asking the `pi` on `PATH` what it is, and whether it starts with our extension.

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use crate::host::env::Env;
use crate::host::gentle_shell;
use crate::host::install::pi_home::PiHome;
use crate::sys::{child, file};
use crate::text;
use crate::wire::herdr::parse_version;
use crate::wire::pi::{LIST_COMMANDS_ARGS, LIST_COMMANDS_REQUEST, OLDEST_VERSION, lists_our_command};

/// Pi starts in a second, but first compiles each extension that it has not seen.
const START_WITHIN: Duration = Duration::from_secs(60);

/// The `pi` program on `PATH`, and the version that it gave when it was found.
pub struct PiCommand {
    program: PathBuf,
    /// `None` if it does not say.
    version: Option<[u64; 3]>,
}

pub fn dotted([major, minor, patch]: [u64; 3]) -> String {
    format!("{major}.{minor}.{patch}")
}

impl PiCommand {
    pub fn find(env: &Env) -> Option<PiCommand> {
        let program = env.find_program("pi")?;
        let output = child::run(Command::new(&program).arg("--version").env("PI_OFFLINE", "1"), START_WITHIN);
        // Older Pis print their version on standard error.
        let printed = output.ok().filter(|output| output.success).map(|it| [it.stdout, it.stderr].concat());
        let version = printed.and_then(|printed| parse_version(&String::from_utf8_lossy(&printed)));
        // Pi calls itself 0.0.0 when it cannot find its own `package.json`.
        Some(PiCommand { program, version: version.filter(|version| *version != [0, 0, 0]) })
    }

    pub fn version(&self) -> Option<String> {
        self.version.map(dotted)
    }

    pub fn is_too_old(&self) -> bool {
        self.version.is_some_and(|version| version < OLDEST_VERSION)
    }

    /// Gentle Shell's homes may be run by a Pi that comes with it.
    pub fn is_too_old_for(&self, env: &Env, home: &PiHome) -> bool {
        let is_home = |folder: &PathBuf| file::resolve(folder) == file::resolve(&home.0);
        self.is_too_old() && !gentle_shell::homes(env).iter().any(is_home)
    }

    pub fn too_old_sentence(&self) -> String {
        format!(
            "Pi {} is older than {}, so it keeps Herdr's own extension and gets no words from us",
            self.version().unwrap_or_default(),
            dotted(OLDEST_VERSION)
        )
    }

    /// Starts Pi with no terminal, outside Herdr and any project. The error says what went wrong.
    pub fn check_start(&self, home: &PiHome) -> Result<(), String> {
        let mut command = Command::new(&self.program);
        command.args(LIST_COMMANDS_ARGS).env("PI_CODING_AGENT_DIR", &home.0).current_dir("/");
        for inherited in ["HERDR_ENV", "HERDR_PANE_ID", "HERDR_SOCKET_PATH"] {
            command.env_remove(inherited);
        }
        let output = child::run_with_input(&mut command, LIST_COMMANDS_REQUEST, START_WITHIN)
            .map_err(|error| format!("it does not start: {error}"))?;
        match lists_our_command(&output.stdout) {
            Some(true) => Ok(()),
            Some(false) => Err("it starts without our extension".to_owned()),
            None => {
                let stderr = String::from_utf8_lossy(&output.stderr);
                let complaint = stderr.lines().find(|line| line.contains("Error")).or(stderr.lines().next());
                Err(format!(
                    "it does not start: {}",
                    text::plain(complaint.unwrap_or("it said nothing"), 300)
                ))
            }
        }
    }
}

/// The homes whose Pi is too old for our extension. There is at least one.
pub struct TooOld {
    pub homes: Vec<PiHome>,
    /// A sentence that tells the user why, and what to do.
    pub advice: String,
}

/// Takes the homes whose Pi is too old out of `homes`.
pub fn take_too_old(env: &Env, homes: &mut Vec<PiHome>) -> Option<TooOld> {
    let pi = PiCommand::find(env)?;
    let too_old: Vec<PiHome> = homes.extract_if(.., |home| pi.is_too_old_for(env, home)).collect();
    if too_old.is_empty() {
        return None;
    }
    Some(TooOld {
        homes: too_old,
        advice: format!("{}. Update Pi, then run this again.", pi.too_old_sentence()),
    })
}
