//! The help, written from the command table.

use crate::cmd::cli::command::{Command, Group, Name, PROGRAM};
use crate::cmd::cli::parameter::{Count, Syntax, ValueSyntax};

const PURPOSE: &str = "Shows in Herdr's sidebar what each Pi agent is doing.";
const MAX_COLUMNS: usize = 80;
const HEADINGS: [(Group, &str); 4] = [
    (Group::SetUp, "Set up"),
    (Group::Work, "Work"),
    (Group::Diagnose, "Diagnose"),
    (Group::Daemon, "The daemon, which Herdr starts by itself"),
];

/// The list of commands, each group in the order of the table.
pub fn overview(commands: &[Command]) -> String {
    let mut paragraphs = vec![PURPOSE.to_owned(), format!("Usage: {PROGRAM} COMMAND [--help]")];
    for (group, heading) in HEADINGS {
        let members = commands.iter().filter(|command| command.group == group);
        let rows: Vec<_> = members.map(|command| (listed_name(command), command.summary)).collect();
        paragraphs.push(format!("{heading}\n{}", two_columns(&rows)));
    }
    paragraphs.join("\n\n")
}

/// A command with no page of its own shows its parameters in the list.
fn listed_name(command: &Command) -> String {
    match command.name {
        Name::Word(word) => word.to_owned(),
        Name::Flag(name) => synopsis(format!("--{name}"), &command.syntax()),
        Name::NoArguments => "(no arguments)".to_owned(),
    }
}

pub fn page(command: &Command) -> String {
    let mut rows = Vec::new();
    for syntax in command.syntax() {
        match syntax {
            Syntax::Flags(flags) => {
                rows.extend(flags.iter().filter_map(|flag| Some((format!("--{}", flag.name), flag.help?))));
            }
            Syntax::Option { name, value, help } => rows.push((option(name, &value), help)),
            Syntax::Positional { .. } => {}
        }
    }
    let mut paragraphs = vec![usage(command), command.about.to_owned()];
    if !rows.is_empty() {
        paragraphs.push(two_columns(&rows));
    }
    paragraphs.join("\n\n")
}

/// A line that would be too long names only the positional arguments and the choices of flags.
fn usage(command: &Command) -> String {
    let start = format!("Usage: {}", command.help_topic());
    let mut declared = command.syntax();
    let in_full = synopsis(start.clone(), &declared);
    if in_full.len() <= MAX_COLUMNS {
        return in_full;
    }
    declared.retain(|syntax| match syntax {
        Syntax::Flags(flags) => flags.len() > 1,
        Syntax::Option { .. } => false,
        Syntax::Positional { .. } => true,
    });
    let (last, others): (Vec<_>, Vec<_>) = declared
        .into_iter()
        .partition(|syntax| matches!(syntax, Syntax::Positional { count: Count::AfterDashes, .. }));
    synopsis(format!("{} [OPTIONS]", synopsis(start, &others)), &last)
}

fn synopsis(start: String, declared: &[Syntax]) -> String {
    let mut parts = vec![start];
    for syntax in declared {
        match syntax {
            Syntax::Flags(flags) => {
                let shown = flags.iter().filter(|flag| flag.help.is_some());
                let names: Vec<String> = shown.map(|flag| format!("--{}", flag.name)).collect();
                if !names.is_empty() {
                    parts.push(format!("[{}]", names.join(" | ")));
                }
            }
            Syntax::Option { name, value, .. } => parts.push(format!("[{}]", option(name, value))),
            Syntax::Positional { value: ValueSyntax::OneOf(words), .. } => parts.push(words.join(" | ")),
            Syntax::Positional { value: ValueSyntax::Free(name), count, .. } => parts.push(match count {
                Count::One => (*name).to_owned(),
                Count::Many => format!("{name}..."),
                Count::AfterDashes => format!("[-- {name}...]"),
            }),
        }
    }
    parts.join(" ")
}

fn option(name: &str, value: &ValueSyntax) -> String {
    match value {
        ValueSyntax::OneOf(words) => format!("--{name} {}", words.join("|")),
        ValueSyntax::Free(placeholder) => format!("--{name} {placeholder}"),
    }
}

fn two_columns(rows: &[(String, &str)]) -> String {
    let width = rows.iter().map(|(left, _)| left.len()).max().unwrap_or_default();
    rows.iter().map(|(left, right)| format!("  {left:width$}   {right}")).collect::<Vec<_>>().join("\n")
}
