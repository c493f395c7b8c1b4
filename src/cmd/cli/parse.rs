//! Finding the command that a command line names.

use std::ffi::OsStr;

use lexopt::Arg::{Long, Short, Value};
use lexopt::{Parser, ValueExt};

use crate::cmd::cli::args::{AFTER_DASHES, Args, Words, usage_error};
use crate::cmd::cli::command::{Command, Group, Name, PROGRAM};
use crate::cmd::cli::help;
use crate::cmd::cli::parameter::Syntax;
use crate::host::error::CommandError;

/// What a sound command line asks for.
pub enum Invocation<'a> {
    Help(String),
    Run(&'a Command, Args),
}

pub fn parse(commands: &[Command], parser: Parser) -> Result<Invocation<'_>, CommandError> {
    let mut words = read_words(commands, parser).map_err(|error| usage_error(PROGRAM, error))?;
    let command = take_command(commands, &mut words)?;
    if words.flags.iter().any(|flag| flag == "help") {
        return Ok(Invocation::Help(match command.name {
            Name::Word(_) => help::page(command),
            Name::Flag(_) | Name::NoArguments => help::overview(commands),
        }));
    }
    Ok(Invocation::Run(command, Args::check(command.help_topic(), &command.syntax(), words)?))
}

fn read_words(commands: &[Command], mut parser: Parser) -> Result<Words, lexopt::Error> {
    let mut words = Words::default();
    loop {
        if let Some(mut rest) = parser.try_raw_args()
            && rest.next_if(|word| word == "--").is_some()
        {
            words.after_dashes = rest.as_slice().len();
            words.operands.extend(rest);
        }
        let Some(arg) = parser.next()? else { return Ok(words) };
        match arg {
            Long(name) if takes_value(commands, name) => {
                let name = name.to_owned();
                words.options.push((name, parser.value()?.string()?));
            }
            Long(name) => words.flags.push(name.to_owned()),
            Short('h') => words.flags.push("help".to_owned()),
            Short('V') => words.flags.push("version".to_owned()),
            Short(_) => return Err(format!("{}{AFTER_DASHES}", arg.unexpected()).into()),
            Value(operand) => words.operands.push(operand),
        }
    }
}

/// An option may come before its command, so a name that takes a value does so in every command.
fn takes_value(commands: &[Command], typed: &str) -> bool {
    let mut declared = commands.iter().flat_map(Command::syntax);
    declared.any(|syntax| matches!(syntax, Syntax::Option { name, .. } if name == typed))
}

/// The first operand names the command. With no operand, a flag may.
fn take_command<'a>(commands: &'a [Command], words: &mut Words) -> Result<&'a Command, CommandError> {
    if !words.operands.is_empty() {
        return find(commands, &words.operands.remove(0));
    }
    for command in commands {
        if let Name::Flag(name) = command.name
            && words.flags.iter().any(|flag| flag == name)
        {
            words.flags.retain(|flag| flag != name);
            return Ok(command);
        }
    }
    let nameless = commands.iter().find(|command| command.name == Name::NoArguments);
    nameless.ok_or_else(|| usage_error(PROGRAM, "expected a command"))
}

pub fn find<'a>(commands: &'a [Command], typed: &OsStr) -> Result<&'a Command, CommandError> {
    let named = commands.iter().find(|command| matches!(command.name, Name::Word(word) if typed == word));
    named.ok_or_else(|| {
        let hint =
            nearest(commands, &typed.to_string_lossy()).map(|word| format!("; did you mean '{word}'?"));
        usage_error(PROGRAM, format!("unknown command '{}'{}", typed.display(), hint.unwrap_or_default()))
    })
}

fn nearest(commands: &[Command], typed: &str) -> Option<&'static str> {
    const MAX_SLIPS: usize = 2;
    let words = commands.iter().filter_map(|command| match command.name {
        Name::Word(word) if command.group != Group::Internal => Some(word),
        _ => None,
    });
    let alike = words.filter(|word| word.len().abs_diff(typed.len()) <= MAX_SLIPS);
    let (count, word) = alike.map(|word| (slips(typed.as_bytes(), word.as_bytes()), word)).min()?;
    (count <= MAX_SLIPS).then_some(word)
}

/// How many letters have to be added, dropped or changed.
fn slips(typed: &[u8], word: &[u8]) -> usize {
    let mut row: Vec<usize> = (0..=word.len()).collect();
    for (count, letter) in typed.iter().enumerate() {
        let mut next = vec![count + 1];
        for (at, wanted) in word.iter().enumerate() {
            next.push((row[at] + usize::from(letter != wanted)).min(row[at + 1] + 1).min(next[at] + 1));
        }
        row = next;
    }
    row[word.len()]
}
