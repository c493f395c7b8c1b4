//! The arguments that a handler is given, and the parameters that several commands take.

use std::ffi::{OsStr, OsString};
use std::fmt::Display;
use std::time::Duration;

use crate::agent::request::CommandLine;
use crate::agent::target::Target;
use crate::cmd::cli::parameter::{Count, Flag, FlagChoice, Positional, Syntax, Value, ValueOption};
use crate::host::error::{CommandError, CommandResult};
use crate::time::parse_span;
use crate::wire::git::Revision;

/// The name of every positional argument that is an agent, so that it can be one on another server.
pub const TARGET_NAME: &str = "target";

/// A command that takes this gives it its own help. When it runs on another server, the deadline is kept here too.
pub const TIMEOUT: ValueOption<Duration> = ValueOption {
    name: "timeout",
    value: Value::Free {
        placeholder: "SECONDS",
        expected: "a number of seconds, such as 90 or 0.5",
        parse: |typed| Duration::try_from_secs_f64(typed.to_str()?.parse().ok()?).ok(),
    },
    help: "",
};

/// A further target, for a command whose other operands leave no room for several.
pub const AND: ValueOption<Target> = ValueOption {
    name: "and",
    value: TARGET.value,
    help: "Another agent to do the same for; may be repeated",
};

/// The words of a command line, sorted by their form and not yet checked.
#[derive(Default)]
pub struct Words {
    pub flags: Vec<String>,
    pub options: Vec<(String, String)>,
    pub operands: Vec<OsString>,
    /// How many of the last operands followed `--`.
    pub after_dashes: usize,
}

/// A command line that holds nothing but what its command declares. Values are checked as they are
/// read, so a handler reads all of them before it touches anything.
pub struct Args {
    /// The command line that a usage error tells the user to add `--help` to.
    help_topic: String,
    flags: Vec<String>,
    options: Vec<(String, String)>,
    positionals: Vec<(&'static str, OsString)>,
}

/// Whether a command prints for a person or for a program.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Text,
    Json,
}

pub const AFTER_DASHES: &str = "; put `--` before a text that begins with a dash";

pub fn usage_error(help_topic: &str, problem: impl Display) -> CommandError {
    CommandError::new(format!("{problem}\nTry '{help_topic} --help'.")).with_code(2)
}

impl Args {
    pub fn check(help_topic: String, declared: &[Syntax], words: Words) -> Result<Args, CommandError> {
        let mut known = Vec::new();
        let mut operands = words.operands.into_iter();
        let mut args =
            Args { help_topic, flags: words.flags, options: words.options, positionals: Vec::new() };
        for syntax in declared {
            match syntax {
                Syntax::Flags(flags) => {
                    args.check_at_most_one(flags)?;
                    known.extend(flags.iter().map(|flag| flag.name));
                }
                Syntax::Option { name, .. } => known.push(name),
                Syntax::Positional { name, count, .. } => {
                    let count = match count {
                        Count::One => 1,
                        Count::AfterDashes if operands.len() > words.after_dashes => 0,
                        Count::Many | Count::AfterDashes => operands.len(),
                    };
                    args.positionals.extend(operands.by_ref().take(count).map(|operand| (*name, operand)));
                }
            }
        }
        let mut names = args.flags.iter().chain(args.options.iter().map(|(name, _)| name));
        if let Some(name) = names.find(|name| !known.contains(&name.as_str())) {
            let is_text = !name.chars().all(|c| c.is_ascii_lowercase() || c == '-') || name.starts_with('-');
            let hint = if is_text { AFTER_DASHES } else { "" };
            return Err(args.usage_error(format!("unexpected argument '--{name}'{hint}")));
        }
        if let Some(operand) = operands.next() {
            return Err(args.usage_error(format!("unexpected argument '{}'", operand.display())));
        }
        Ok(args)
    }

    pub fn check_at_most_one(&self, flags: &[Flag]) -> Result<(), CommandError> {
        let given: Vec<&str> = flags.iter().filter(|flag| self.has(flag)).map(|flag| flag.name).collect();
        match given[..] {
            [one, other, ..] => Err(self.usage_error(format!("--{one} and --{other} do not go together"))),
            _ => Ok(()),
        }
    }

    pub fn usage_error(&self, problem: impl Display) -> CommandError {
        usage_error(&self.help_topic, problem)
    }

    pub fn has(&self, flag: &Flag) -> bool {
        self.flags.iter().any(|name| name == flag.name)
    }

    pub fn format(&self) -> Format {
        if self.has(&Flag::JSON) { Format::Json } else { Format::Text }
    }

    pub fn choice<T: Copy>(&self, choice: &FlagChoice<T>) -> Option<T> {
        choice.0.iter().find(|(flag, _)| self.has(flag)).map(|(_, meaning)| *meaning)
    }

    pub fn option<T: Clone>(&self, option: &ValueOption<T>) -> Result<Option<T>, CommandError> {
        let Some((name, typed)) = self.options.iter().rfind(|(name, _)| name == option.name) else {
            return Ok(None);
        };
        if let Some(value) = option.value.parse(OsStr::new(typed)) {
            return Ok(Some(value));
        }
        Err(self.usage_error(format!("--{name} must be {}, not '{typed}'", option.value.expected())))
    }

    /// The same command with other targets, for another server to run.
    pub fn with_targets(&self, targets: &[&str]) -> Result<CommandLine, CommandError> {
        let flags = self.flags.iter().map(|flag| format!("--{flag}"));
        let options = self.options.iter().filter(|(name, _)| name != TIMEOUT.name && name != AND.name);
        let options = options.map(|(name, value)| format!("--{name}={value}"));
        let others =
            self.positionals.iter().filter(|(name, _)| *name != TARGET_NAME).map(|(_, typed)| {
                typed.to_str().ok_or_else(|| self.usage_error("expected arguments in UTF-8"))
            });
        let others = others.collect::<Result<Vec<&str>, _>>()?;
        let operands = ["--"].iter().chain(targets).chain(&others).map(|word| (*word).to_owned());
        Ok(CommandLine {
            outlives_sender: false,
            word: self.help_topic.rsplit(' ').next().unwrap_or_default().to_owned(),
            args: flags.chain(options).chain(operands).collect(),
            timeout: self.option(&TIMEOUT)?,
            input: String::new(),
        })
    }

    /// As they were typed.
    pub fn targets(&self) -> Vec<&str> {
        let typed = self.positionals.iter().filter(|(name, _)| *name == TARGET_NAME);
        let further =
            self.options.iter().filter(|(name, _)| name == AND.name).map(|(_, typed)| typed.as_str());
        typed.map(|(_, typed)| typed.to_str().unwrap_or_default()).chain(further).collect()
    }

    pub fn check_targets(&self) -> CommandResult {
        let targets = self.targets();
        let are_sound = !targets.is_empty() && targets.iter().all(|typed| Target::parse(typed).is_some());
        if are_sound { Ok(()) } else { Err(self.expected(&TARGET)) }
    }

    /// Whether an operand or an option's value stands for standard input.
    pub fn reads_input(&self) -> bool {
        self.positionals.iter().any(|(name, typed)| *name != TARGET_NAME && typed == "-")
            || self.options.iter().any(|(_, typed)| typed == "-")
    }

    pub fn is_given<T>(&self, positional: &Positional<T>) -> bool {
        self.positionals.iter().any(|(name, _)| *name == positional.name)
    }

    pub fn positional<T: Clone>(&self, positional: &Positional<T>) -> Result<T, CommandError> {
        self.repeated(positional)?.pop().ok_or_else(|| self.expected(positional))
    }

    pub fn repeated<T: Clone>(&self, positional: &Positional<T>) -> Result<Vec<T>, CommandError> {
        let given = self.positionals.iter().filter(|(name, _)| *name == positional.name);
        given
            .map(|(_, typed)| positional.value.parse(typed).ok_or_else(|| self.expected(positional)))
            .collect()
    }

    fn expected<T>(&self, positional: &Positional<T>) -> CommandError {
        self.usage_error(format!("expected {}", positional.value.expected()))
    }
}

pub const TARGET: Positional<Target> = target("TARGET");
pub const OPTIONAL_TARGET: Positional<Target> = target("[TARGET]");

const fn target(placeholder: &'static str) -> Positional<Target> {
    let expected = "an agent's name, or a pane id such as w1:p1; `gentle-status whois` lists them";
    Positional {
        name: TARGET_NAME,
        value: Value::Free { placeholder, expected, parse: |typed| Target::parse(typed.to_str()?) },
    }
}

pub const DURATION: Value<Duration> = Value::Free {
    placeholder: "DURATION",
    expected: "a time such as 30s, 10m, 1h30m or 2d",
    parse: |typed| parse_span(typed.to_str()?),
};

pub const EVERYWHERE: Flag =
    Flag::new("everywhere", "Every Herdr session, on this machine and those of `machines`");

pub const THROUGH_QUESTIONS: Flag =
    Flag::new("through-questions", "Go on waiting while the agent asks you something");

pub const EXPAND: Flag = Flag::new("expand", "Run a /template, /skill:name or extension's /command");

pub const REVISION: Value<Revision> = Value::Free {
    placeholder: "COMMIT",
    expected: "a branch, a tag or a commit",
    parse: |typed| Revision::parse(typed.to_str()?),
};
