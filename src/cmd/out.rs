//! Talking to the user. Nothing printed here can steer their terminal.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::process::ExitCode;

use crate::cmd::cli::Format;
use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult};
use crate::text::{harmless, harmless_but_for_tabs, steers_terminal};
use crate::wait::{Remark, Wait};
use crate::wire::herdr::{Reply, Request, parse_version};

pub fn report(failed: CommandError) -> ExitCode {
    if !failed.message.is_empty() {
        complain(&format!("{}{}", failed.prefix, failed.message));
    }
    ExitCode::from(failed.code)
}

/// With `--json` every ending of a good command line prints some, also one that its command has no form for.
pub fn say_failure_as_json(format: Format, failed: &CommandError) {
    if format == Format::Json && failed.code == 1 && !failed.is_in_json {
        // The failure goes to standard error in any case.
        let _ = say_json(&serde_json::json!({ "error": failed.message }));
    }
}

fn harmless_lines(text: &str) -> String {
    text.split('\n').map(|line| harmless(line) + "\n").collect()
}

pub fn complain(text: &str) {
    // With standard error gone there is nowhere left to complain to.
    let _ = io::stderr().write_all(harmless_lines(text).as_bytes());
}

/// For a person who watches a command wait. A script would only find it in its log.
pub fn tell_if_watched(text: &str) {
    if io::stderr().is_terminal() {
        complain(text);
    }
}

pub fn tell_of_question(wait: &Wait, _: Remark) -> CommandResult {
    tell_if_watched(&format!("{} has a question for you.", wait.agent().described()));
    Ok(())
}

pub fn warn_of_failed_backup(error: CommandError) {
    complain(&format!("configure: warning: {}", error.message));
}

pub fn say(text: &str) -> CommandResult {
    write(&harmless_lines(text))
}

/// For a model's answer, whose tabs may matter to whoever reads it next.
pub fn say_answer(answer: &str) -> CommandResult {
    write(&answer.lines().map(|line| harmless_but_for_tabs(line) + "\n").collect::<String>())
}

/// Says why nothing happens. Someone who pressed a key sees no output, so they get a remark.
pub fn say_and_remark(env: &Env, message: &str) -> CommandResult {
    if env.is_plugin_action() {
        remark(env, message);
    }
    say(message)
}

/// Herdr's own notifications are off unless the user has switched them on, so a popup stands in.
fn remark(env: &Env, remark: &str) {
    let notify = || env.herdr.ask(Request::Notify(remark.to_owned()));
    let open_popup = || env.herdr.ask(Request::OpenRemark(remark.to_owned()));
    if may_drop_notifications_unsaid(env) {
        if open_popup().is_err() {
            let _ = notify();
        }
    } else if let Ok(Reply::NotNotified) = notify() {
        let _ = open_popup();
    }
}

/// From 0.9 the server answers `shown`, and it is the client that drops a notification.
fn may_drop_notifications_unsaid(env: &Env) -> bool {
    let Ok(Reply::Pong { version }) = env.herdr.ask(Request::Ping) else { return false };
    parse_version(&version).is_some_and(|version| version >= [0, 9, 0])
}

/// For lines that were made harmless before they were coloured.
pub fn say_painted(lines: &[String]) -> CommandResult {
    write(&lines.iter().map(|line| format!("{line}\n")).collect::<String>())
}

pub fn say_json(value: &impl serde::Serialize) -> CommandResult {
    write_json(|out| serde_json::to_writer(out, value))
}

pub fn say_indented_json(value: &impl serde::Serialize) -> CommandResult {
    write_json(|out| serde_json::to_writer_pretty(out, value))
}

/// JSON must escape only the first 32 controls, and a terminal obeys others too. Each write is of whole characters.
struct HarmlessJson(BufWriter<io::Stdout>);

impl Write for HarmlessJson {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if bytes.is_ascii() && !bytes.contains(&0x7f) {
            return self.0.write(bytes);
        }
        for c in String::from_utf8_lossy(bytes).chars() {
            if steers_terminal(c) {
                write!(self.0, "\\u{:04x}", u32::from(c))?
            } else {
                write!(self.0, "{c}")?
            }
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

fn write_json(serialize: impl FnOnce(&mut HarmlessJson) -> serde_json::Result<()>) -> CommandResult {
    let mut out = HarmlessJson(BufWriter::with_capacity(64 << 10, io::stdout()));
    printed(
        serialize(&mut out)
            .map_err(io::Error::from)
            .and_then(|()| out.write_all(b"\n"))
            .and_then(|()| out.flush()),
    )
}

fn write(text: &str) -> CommandResult {
    printed(io::stdout().write_all(text.as_bytes()))
}

/// A reader that has had enough, such as `head`, is no failure.
fn printed(outcome: io::Result<()>) -> CommandResult {
    match outcome {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(CommandError::new(format!("cannot print: {error}")))
        }
        _ => Ok(()),
    }
}

pub const CUT_ANSWER: &str = "gentle-status: this answer is cut off, and only its beginning is here";

pub const RELOAD_PI: &str = "Run /reload in each open Pi.";
