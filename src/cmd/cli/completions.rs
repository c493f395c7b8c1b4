//! Scripts that complete a command line in a shell, written from the command table.

use crate::cmd::cli::command::{Command, Group, Name, PROGRAM};
use crate::cmd::cli::parameter::{Syntax, ValueSyntax};
use crate::text::shell_word;

/// The placeholder of an argument that names a command.
pub const COMMAND_PLACEHOLDER: &str = "[COMMAND]";
const FOLDER_PLACEHOLDER: &str = "PATH";
const TARGET_PLACEHOLDER: &str = "TARGET";
/// Its lines are the user's text, so no script may let a shell expand them.
const LIST_TARGETS: &str = "command gentle-status whois --targets 2>/dev/null";

#[derive(Clone, Copy)]
pub enum Shell {
    Bash,
    Zsh,
    Fish,
}

/// What may be typed after one first word.
struct Offer {
    /// The word before, which is empty for the first word.
    after: String,
    /// Commands, flags and the like, each with its description.
    words: Vec<(String, &'static str)>,
    /// Each option that takes a value, with the values if they can be listed.
    options: Vec<(&'static str, Vec<&'static str>)>,
    takes_folder: bool,
    takes_agent: bool,
}

pub fn completions(commands: &[Command], shell: Shell) -> String {
    let offers = offers(commands);
    let lines = match shell {
        Shell::Bash => bash(&offers),
        Shell::Zsh => zsh(&offers),
        Shell::Fish => fish(&offers),
    };
    lines.join("\n")
}

fn offers(commands: &[Command]) -> Vec<Offer> {
    let offer_after = |after: &str| Offer {
        after: after.to_owned(),
        words: vec![("--help".to_owned(), "Say what this does")],
        options: Vec::new(),
        takes_folder: false,
        takes_agent: false,
    };
    let listed = || commands.iter().filter(|command| command.group != Group::Internal);
    let mut first = offer_after("");
    let mut later = Vec::new();
    for command in listed() {
        let typed = match command.name {
            Name::Word(word) => word.to_owned(),
            Name::Flag(name) => format!("--{name}"),
            Name::NoArguments => continue,
        };
        let mut offer = offer_after(&typed);
        for syntax in command.syntax() {
            match syntax {
                Syntax::Flags(flags) => {
                    offer
                        .words
                        .extend(flags.iter().filter_map(|it| Some((format!("--{}", it.name), it.help?))));
                }
                Syntax::Option { name, value, help } => {
                    offer.words.push((format!("--{name}"), help));
                    offer.options.push(match value {
                        ValueSyntax::OneOf(values) => (name, values),
                        ValueSyntax::Free(_) => (name, Vec::new()),
                    });
                }
                Syntax::Positional { value: ValueSyntax::OneOf(words), .. } => {
                    offer.words.extend(words.into_iter().map(|word| (word.to_owned(), "")));
                }
                Syntax::Positional { value: ValueSyntax::Free(COMMAND_PLACEHOLDER), .. } => {
                    offer.words.extend(listed().filter_map(|topic| match topic.name {
                        Name::Word(word) => Some((word.to_owned(), topic.summary)),
                        Name::Flag(_) | Name::NoArguments => None,
                    }));
                }
                Syntax::Positional { value: ValueSyntax::Free(placeholder), .. } => {
                    offer.takes_folder |= placeholder == FOLDER_PLACEHOLDER;
                    offer.takes_agent |= placeholder.contains(TARGET_PLACEHOLDER);
                }
            }
        }
        first.words.push((typed, command.summary));
        later.push(offer);
    }
    [first].into_iter().chain(later).collect()
}

fn bash(offers: &[Offer]) -> Vec<String> {
    let mut lines = vec![
        "_gentle_status() {".to_owned(),
        r#"  local first='' words='' agents='' name"#.to_owned(),
        r#"  if ((COMP_CWORD > 1)); then first=${COMP_WORDS[1]}; fi"#.to_owned(),
        r#"  case "$first $3" in"#.to_owned(),
    ];
    for offer in offers {
        let after = &offer.after;
        for (name, values) in &offer.options {
            lines.push(format!("    '{after} --{name}') words='{}' ;;", values.join(" ")));
        }
        let words: Vec<&str> = offer.words.iter().map(|(word, _)| word.as_str()).collect();
        let folders = if offer.takes_folder { "; compopt -o plusdirs" } else { "" };
        let agents = if offer.takes_agent { "; agents=yes" } else { "" };
        lines.push(format!("    '{after} '*) words='{}'{folders}{agents} ;;", words.join(" ")));
    }
    lines.extend([
        "  esac".to_owned(),
        r#"  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")"#.to_owned(),
        r#"  [[ $agents ]] || return 0"#.to_owned(),
        r#"  while IFS= read -r name; do"#.to_owned(),
        r#"    printf -v name %q "$name""#.to_owned(),
        r#"    if [[ $name == "$2"* ]]; then COMPREPLY+=("$name"); fi"#.to_owned(),
        format!("  done < <({LIST_TARGETS})"),
        "}".to_owned(),
        format!("complete -F _gentle_status {PROGRAM}"),
    ]);
    lines
}

fn zsh(offers: &[Offer]) -> Vec<String> {
    let mut lines = vec![
        format!("#compdef {PROGRAM}"),
        format!("_{PROGRAM}() {{"),
        "  local first='' before=$compstate[nmatches]".to_owned(),
        "  local -a offered".to_owned(),
        "  if ((CURRENT > 2)); then first=$words[2]; fi".to_owned(),
        r#"  case "$first $words[CURRENT-1]" in"#.to_owned(),
    ];
    let described = |(word, help): &(String, &str)| {
        if help.is_empty() { word.clone() } else { shell_word(&format!("{word}:{help}")) }
    };
    for offer in offers {
        let after = &offer.after;
        for (name, values) in &offer.options {
            lines.push(format!("    '{after} --{name}') offered=({}) ;;", values.join(" ")));
        }
        let words: Vec<String> = offer.words.iter().map(described).collect();
        let folders = if offer.takes_folder { "; _path_files -/" } else { "" };
        let agents = if offer.takes_agent {
            format!(r#"; compadd -- ${{(f)"$({LIST_TARGETS})"}}"#)
        } else {
            String::new()
        };
        lines.push(format!("    '{after} '*) offered=({}){folders}{agents} ;;", words.join(" ")));
    }
    lines.extend([
        "  esac".to_owned(),
        format!("  _describe {PROGRAM} offered"),
        "  ((compstate[nmatches] > before))".to_owned(),
        "}".to_owned(),
        "# From a folder on fpath, this file is itself run as the function.".to_owned(),
        format!(
            "if [[ $funcstack[1] == _{PROGRAM} ]]; then _{PROGRAM}; else compdef _{PROGRAM} {PROGRAM}; fi"
        ),
    ]);
    lines
}

fn fish(offers: &[Offer]) -> Vec<String> {
    let mut lines = vec![
        "function __gentle_status_after".to_owned(),
        "  set -l typed (commandline -opc)".to_owned(),
        r#"  test "x$typed[2]" = "x$argv[1]""#.to_owned(),
        "end".to_owned(),
        format!("complete -c {PROGRAM} -f"),
    ];
    for offer in offers {
        let start = format!("complete -c {PROGRAM} -n '__gentle_status_after {}'", offer.after);
        for (word, help) in &offer.words {
            let what = match word.strip_prefix("--") {
                None => format!("-a {word}"),
                Some(name) => match offer.options.iter().find(|(option, _)| *option == name) {
                    Some((_, values)) => format!("-l {name} -x -a '{}'", values.join(" ")),
                    None => format!("-l {name}"),
                },
            };
            lines.push(format!("{start} {what} -d {}", shell_word(help)));
        }
        if offer.takes_agent {
            lines.push(format!("{start} -a '({LIST_TARGETS})'"));
        }
        if offer.takes_folder {
            lines.push(format!("{start} -a '(__fish_complete_directories)'"));
        }
    }
    lines
}
