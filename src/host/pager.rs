//! The user's pager, as git would choose it outside any repository.

use std::io;
use std::path::Path;
use std::process::Command;

use crate::host::env::Env;
use crate::host::git::Repository;
use crate::sys::child::{self, Process};

/// `less_options` hold unless the user has set `LESS`, and colours are passed either way.
/// The pager runs in `/`, where no repository can configure it.
pub fn start(env: &Env, text: &str, less_options: &str) -> io::Result<Process> {
    let root = Path::new("/");
    let pager = Repository { env, folder: root }.ask(&["var", "GIT_PAGER"]).unwrap_or("less".to_owned());
    // The user's own setting is a line for a shell, as it is to git. The text goes only to its standard input.
    let mut command = Command::new("/bin/sh");
    command.args(["-c", &pager]);
    command
        .current_dir(root)
        .env("LESS", env.less_options().map_or(less_options.to_owned(), |own| format!("{own} -R")));
    Process::spawn(command.stdin(child::as_input(text.as_bytes())?), 0)
}
