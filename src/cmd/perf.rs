//! `perf`: a summary of the performance trace.

use crate::cmd::cli::{Command, Flag, Format, Group, Name};
use crate::cmd::out::{say, say_indented_json};
use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult};
use crate::host::state::{PERF, PERF_ROTATED};
use crate::stored::perf::MAX_PERF_BYTES;
use crate::stored::perf::{Figures, Summary};
use crate::sys::file;

pub const COMMAND: Command = Command {
    name: Name::Word("perf"),
    group: Group::Diagnose,
    summary: "Summarise the performance trace",
    about: "Summarises the trace that a daemon started with GENTLE_PERF_TRACE=1 writes.",
    parameters: &[&Flag::JSON],
    run: |env, args| perf(env, args.format()),
};

pub fn perf(env: &Env, format: Format) -> CommandResult {
    let mut log = Vec::new();
    for path in [PERF_ROTATED, PERF].map(|name| env.state.path(name)) {
        log.extend(
            file::read(&path, 2 * MAX_PERF_BYTES)
                .map_err(|error| CommandError::file("read", &path, error))?
                .unwrap_or_default(),
        );
        log.push(b'\n');
    }
    let summary = Summary::of(&log).ok_or_else(|| {
        CommandError::new(
            "there is no trace yet. Start one with: gentle-status --stop; GENTLE_PERF_TRACE=1 gentle-status",
        )
    })?;
    if format == Format::Json {
        return say_indented_json(&summary);
    }
    let line = |name: &str, Figures { frames, median_ms, p95_ms, max_ms, most_panes, tokens }: &Figures| {
        format!("{name:<10}{frames:>8}{median_ms:>11.2}{p95_ms:>9.2}{max_ms:>9.2}{most_panes:>7}{tokens:>8}")
    };
    let heading = "READ         COUNT  MEDIAN MS   P95 MS   MAX MS  PANES  VALUES";
    let full = line("all panes", &summary.full);
    let one_pane = line("one pane", &summary.one_pane);
    say(&format!("From {} to {}\n{heading}\n{full}\n{one_pane}", summary.from, summary.to))
}
