//! Having every running Herdr read its config again.

use crate::host::env::Env;
use crate::host::error::CommandError;
use crate::wire::herdr::{HerdrError, Reply, Request};

/// How a reload that did not fail went.
pub enum Reloaded {
    NoHerdrRuns,
    /// The notes are what the last Herdr said about its config.
    Done {
        notes: Vec<String>,
    },
}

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
