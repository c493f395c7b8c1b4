//! `gentle-status.err`: one line for each distinct reason. Failing to log never stops anything.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::PathBuf;

use crate::host::state;
use crate::sys::{clock, file, terminal};
use crate::text::plain;

const MAX_BYTES: u64 = 256 << 10;
const MAX_REASONS: usize = 256;

/// How much goes into the log.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verbosity {
    Normal,
    /// The lines given to [`Log::debug`] are written too.
    Debug,
}

/// One process's way into the log. It remembers a bounded number of reasons, so as not to repeat them.
pub struct Log {
    path: PathBuf,
    prefix: &'static str,
    verbosity: Verbosity,
    said: BTreeSet<String>,
}

impl Log {
    pub fn new(path: PathBuf, prefix: &'static str, verbosity: Verbosity) -> Log {
        Log { path, prefix, verbosity, said: BTreeSet::new() }
    }

    /// Under Herdr and Pi a panic's own report goes nowhere. Its message is left out of the log,
    /// because it can quote the text that was being handled.
    pub fn record_panics(&self) {
        let log = Log::new(self.path.clone(), self.prefix, Verbosity::Normal);
        let report_as_usual = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            let place = panic.location().map(ToString::to_string).unwrap_or_default();
            log.write(&format!("stopped by a bug at {place}, in version {}", env!("CARGO_PKG_VERSION")));
            report_as_usual(panic);
        }));
    }

    pub fn once(&mut self, reason: &str) {
        let reason = plain(reason, 512);
        if self.said.len() >= MAX_REASONS {
            self.said.clear();
        }
        if !self.said.contains(&reason) {
            self.write(&reason);
            self.said.insert(reason);
        }
    }

    pub fn debug(&self, line: impl FnOnce() -> String) {
        if self.verbosity == Verbosity::Debug {
            self.write(&line());
        }
    }

    /// Standard error leads to the journal under systemd, and nowhere under Herdr or Pi.
    fn write(&self, text: &str) {
        let line = format!("{} {text}", self.prefix);
        terminal::write_error(&format!("{line}\n"));
        let _ = state::in_folder(&self.path, || {
            let mut log = file::open_for_append(&self.path)?;
            if log.metadata()?.len() > MAX_BYTES {
                log.set_len(0)?;
            }
            log.write_all(format!("{} {line}\n", clock::now().wall.iso()).as_bytes())
        });
    }
}
