//! The commands that only our extension, our own program and `ssh` start.

use std::path::{Path, PathBuf};

use crate::cmd::cli::{Command, Group, Name, Positional, Value};
use crate::cmd::out::say_json;
use crate::fleet::ssh;
use crate::host::error::{CommandError, CommandResult};
use crate::run::producer::presence::read_header;
use crate::sys::file;
use crate::sys::process::{self, Signal};
use crate::wire::presence::MAX_ACTIVITY_BYTES;

pub const LINK: Command = Command {
    name: Name::Word("link"),
    group: Group::Internal,
    summary: "Serve another machine",
    about: "Started through ssh by the gentle-status of another machine.",
    parameters: &[],
    run: |env, _| crate::run::link::run(env),
};

pub const PRODUCE: Command = Command {
    name: Name::Word("produce"),
    group: Group::Internal,
    summary: "Follow one Pi session",
    about: "Started by the Pi extension, which writes facts to its standard input.",
    parameters: &[],
    run: |env, _| crate::run::producer::run(env),
};

pub const PRESENCE: Command = Command {
    name: Name::Word("presence"),
    group: Group::Internal,
    summary: "Read Gentle Shell's list of tasks",
    about: "Started by `produce`, to read Gentle Shell's list of tasks without holding it up.",
    parameters: &[&HEADER],
    run: |_, args| verify_command(&args.positional(&HEADER)?),
};

const HEADER: Positional<PathBuf> = Positional {
    name: "header",
    value: Value::Free {
        placeholder: "HEADER",
        expected: "the path of a header",
        parse: |typed| Some(typed.into()),
    },
};

/// The child's side: `gentle-status presence HEADER`.
pub fn verify_command(header_path: &Path) -> CommandResult {
    let header = read_header(header_path)
        .ok_or_else(|| CommandError::file("use", header_path, "it is no fresh header"))?;
    let path = header_path.with_extension("").with_extension("activity.json");
    let activity =
        file::read(&path, MAX_ACTIVITY_BYTES).map_err(|error| CommandError::file("read", &path, error))?;
    let verified = header.verify(&activity.unwrap_or_default());
    say_json(&verified.map_err(|_| CommandError::file("use", &path, "its header does not vouch for it"))?)
}

/// With no answer `ssh` would send an empty password, so the one that asks is ended first.
pub fn refuse_to_answer_ssh() -> CommandResult {
    let prompt = std::env::args_os().nth(1).unwrap_or_default();
    if ssh::asks_for_a_password(&prompt.to_string_lossy()) {
        crate::cmd::out::complain(ssh::DENIED);
        process::signal(std::os::unix::process::parent_id(), Signal::Kill)?;
    }
    Err(CommandError::silently())
}
