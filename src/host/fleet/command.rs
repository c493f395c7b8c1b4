//! Running one of our own commands for a request. Its arguments reach it on standard input, since a prompt must not
//! stand in the process list.

use std::io::{self, BufRead, Read};

use crate::agent::request::{CommandLine, Outcome};
use crate::channel::MAX_REPLY_BYTES;
use crate::fleet::protocol::MAX_BYTES_TO_REMOTE;
use crate::host::daemon_control;
use crate::host::env::Env;
use crate::sys::child::{self, Process};
use crate::sys::poll::{Pollable, Ready};
use crate::sys::process;
use crate::time::Boot;
use crate::wire::json_line;

/// The only argument after the command's word.
pub const ARGS_ON_STDIN: &str = "--args-on-stdin";

pub fn start(env: &Env, line: CommandLine) -> io::Result<Process> {
    let timeout = line.timeout.map(|timeout| format!("--timeout={}", timeout.as_secs_f64()));
    let args: Vec<&String> = [&line.word].into_iter().chain(&timeout).chain(&line.args).collect();
    let parent = (!line.outlives_sender).then(std::process::id);
    let input = [json_line(&(parent, args)), line.input.into_bytes()].concat();
    let mut command = daemon_control::command(env, process::own_image());
    command.args([&line.word, ARGS_ON_STDIN]).env("XDG_CONFIG_HOME", env.config_home());
    let process =
        Process::spawn(child::piped(&mut command).stdin(child::as_input(&input)?), MAX_REPLY_BYTES)?;
    Ok(if line.outlives_sender { process.outliving_us() } else { process })
}

pub fn advance(command: &mut Process, ready: &Ready, now: Boot) -> Vec<Outcome> {
    let lost = |why| Outcome::Lost { why, has_begun: true };
    let exit = command.advance(ready, now).map(|exit| match exit.ok().and_then(|status| status.code()) {
        Some(code) => Outcome::Exited(code as u8),
        None => lost("the command was killed".to_owned()),
    });
    let Ok(printed) = command.output.take_text().collect() else {
        return vec![lost(format!("its output is over {} MiB, so ask for less", MAX_REPLY_BYTES >> 20))];
    };
    let text = |lines: Vec<String>| (!lines.is_empty()).then(|| lines.join("\n") + "\n");
    let complained = text(command.errors.take_text().flatten().collect()).map(Outcome::Complained);
    text(printed).map(Outcome::Printed).into_iter().chain(complained).chain(exit).collect()
}

/// For the command itself. If it is given a parent it ends with that, however that ends, or its held prompt would
/// outlive its sender. The rest of standard input is the command's own.
pub fn read_own_args() -> io::Result<Vec<String>> {
    let mut line = String::new();
    io::stdin().lock().take(MAX_BYTES_TO_REMOTE as u64).read_line(&mut line)?;
    let (parent, args): (Option<u32>, _) = serde_json::from_str(&line)?;
    parent.map_or_else(process::leave_session, process::die_with_parent)?;
    Ok(args)
}
