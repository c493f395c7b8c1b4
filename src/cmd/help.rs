//! `help`, `completions` and `--version`. The first two describe the command table, which hands itself to them.

use crate::cmd::cli::{
    self, Args, COMMAND_PLACEHOLDER, Command, Group, Handler, Name, PROGRAM, Positional, Shell, Value,
};
use crate::cmd::out::say;
use crate::host::error::CommandResult;
use crate::host::install::steady_copy;

pub const fn help(run: Handler) -> Command {
    Command {
        name: Name::Word("help"),
        group: Group::Diagnose,
        summary: "List the commands, or explain one",
        about: "Lists the commands. Given one, says what it does and what it takes.",
        parameters: &[&TOPIC],
        run,
    }
}

pub const fn completions(run: Handler) -> Command {
    Command {
        name: Name::Word("completions"),
        group: Group::SetUp,
        summary: "Print the Tab completions for your shell",
        about: "\
Prints a script that completes our commands and options. Load it at each start:
  in ~/.bashrc                     source <(gentle-status completions bash)
  in ~/.zshrc, after compinit      source <(gentle-status completions zsh)
  in ~/.config/fish/config.fish    gentle-status completions fish | source",
        parameters: &[&SHELL],
        run,
    }
}

const TOPIC: Positional<String> = Positional {
    name: "command",
    value: Value::Free {
        placeholder: COMMAND_PLACEHOLDER,
        expected: "a command",
        parse: |typed| Some(typed.to_string_lossy().into_owned()),
    },
};

const SHELL: Positional<Shell> = Positional {
    name: "shell",
    value: Value::OneOf(&[("bash", Shell::Bash), ("zsh", Shell::Zsh), ("fish", Shell::Fish)]),
};

pub fn say_help(commands: &[Command], args: &Args) -> CommandResult {
    if !args.is_given(&TOPIC) {
        return say(&cli::overview(commands));
    }
    say(&cli::page(cli::find(commands, args.positional(&TOPIC)?.as_ref())?))
}

pub fn say_completions(commands: &[Command], args: &Args) -> CommandResult {
    say(&cli::completions(commands, args.positional(&SHELL)?))
}

pub const VERSION: Command = Command {
    name: Name::Flag("version"),
    group: Group::Daemon,
    summary: "Print the version and the build",
    about: "",
    parameters: &[],
    run: |_, _| say(&format!("{PROGRAM} {}", steady_copy::own()?)),
};
