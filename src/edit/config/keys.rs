//! The keys for our actions in Herdr's `config.toml`. They have a marked block of their own, so that
//! the rows can come and go without them.

use std::ops::Range;

use serde_json::Value as Json;
use toml_edit::Item;

use crate::edit::config::document::{Document, Snippet};
use crate::edit::config::free_keys::FreeKeys;
use crate::edit::config::lines::{self, usual_newline};
use crate::edit::config::markers::{self, KEYS};
use crate::edit::config::meaning::prune;
use crate::edit::{EditError, utf8};
use crate::wire::herdr::PLUGIN_ID;

const COMMANDS: [&str; 2] = ["keys", "command"];
const HEADER: &str = "[[keys.command]]";

/// One of the plugin's actions that deserves a key.
#[derive(Debug, PartialEq)]
pub struct Action {
    pub name: &'static str,
    usual_key: &'static str,
    description: &'static str,
}

pub const ACTIONS: [Action; 5] = [
    Action { name: "next", usual_key: "a", description: "next agent that needs me" },
    Action { name: "back", usual_key: "shift+a", description: "back to where I was" },
    Action { name: "board", usual_key: "i", description: "agent board" },
    Action { name: "dismiss", usual_key: "u", description: "dismiss this failure or finish" },
    Action { name: "snooze", usual_key: "y", description: "snooze this agent and go to the next" },
];

/// A free key for an action.
#[derive(Debug, PartialEq)]
pub struct Binding {
    pub action: &'static Action,
    pub key: String,
}

/// A config that is valid TOML, and has either no markers for our keys or one matching pair.
pub struct Keys<'a> {
    document: Document<'a>,
    block: Option<Range<usize>>,
}

impl Binding {
    fn settings(&self) -> [String; 4] {
        [
            format!(r#"key = "{}""#, self.key),
            r#"type = "plugin_action""#.to_owned(),
            format!(r#"command = "{PLUGIN_ID}.{}""#, self.action.name),
            format!(r#"description = "{}""#, self.action.description),
        ]
    }
}

impl<'a> Keys<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Keys<'a>, EditError> {
        let text = utf8(bytes)?;
        let block = KEYS.find(text)?;
        Ok(Keys { document: Document::parse(text)?, block })
    }

    pub fn has_block(&self) -> bool {
        self.block.is_some()
    }

    /// The actions that have no key, from us or from the user.
    pub fn unbound(&self) -> Vec<&'static Action> {
        let meaning = self.document.meaning();
        let is_bound = |action: &Action| commands(&meaning).any(|it| our_action(it) == Some(action.name));
        ACTIONS.iter().filter(|action| !is_bound(action)).collect()
    }

    /// Each key that runs something of ours.
    pub fn bound_keys(&self) -> Vec<String> {
        let meaning = self.document.meaning();
        let mut keys = Vec::new();
        for command in commands(&meaning).filter(|command| our_action(command).is_some()) {
            let one_or_more =
                command["key"].as_array().map_or(std::slice::from_ref(&command["key"]), Vec::as_slice);
            keys.extend(one_or_more.iter().filter_map(Json::as_str).map(str::to_owned));
        }
        keys
    }

    /// A key for each action that has none, for as long as any is free.
    pub fn proposal(&self) -> Vec<Binding> {
        let mut free = FreeKeys::beside(&self.document.meaning()["keys"]);
        // The usual keys are handed out first, so that one which is taken moves only its own action.
        let usual: Vec<_> = self.unbound().into_iter().map(|it| (it, free.take(it.usual_key))).collect();
        let mut bindings = Vec::new();
        for (action, usual_key) in usual {
            if let Some(key) = usual_key.or_else(|| free.take_any()) {
                bindings.push(Binding { action, key: format!("prefix+{key}") });
            }
        }
        bindings
    }

    /// The proposal, in the form that the user's own commands have.
    pub fn snippet(&self) -> Snippet {
        let bindings = self.proposal();
        let inline: Vec<_> =
            bindings.iter().map(|it| format!("{{ {} }}", it.settings().join(", "))).collect();
        if self.document.item(&COMMANDS).is_some_and(Item::is_array) {
            Snippet { lines: inline.join(",\n") + ",", place: "at the start of the list keys.command" }
        } else if self.document.item(&COMMANDS[..1]).is_some_and(Item::is_inline_table) {
            Snippet {
                lines: format!("command = [{}]", inline.join(", ")),
                place: "inside the braces of keys",
            }
        } else {
            Snippet { lines: tables(&bindings).join("\n"), place: "at the end" }
        }
    }

    /// The whole file with the proposal added. `None` if the user's keys are in a form that has no room.
    pub fn add(&self) -> Option<String> {
        let text = self.document.text;
        let bindings = self.proposal();
        let edited = match &self.block {
            _ if bindings.is_empty() => return Some(text.to_owned()),
            Some(block) => {
                let newline = usual_newline(text);
                let (before, after) = text.split_at(text[..block.end].rfind(KEYS.end)?);
                [before, newline, &tables(&bindings).join(newline), newline, after].concat()
            }
            None => {
                let block = [vec![KEYS.begin.to_owned()], tables(&bindings), vec![KEYS.end.to_owned()]];
                lines::insert(text, text.len(), &block.concat())
            }
        };
        let is_sound = Keys::parse(edited.as_bytes()).is_ok_and(|result| {
            result.everything_else() == self.everything_else()
                && result.unbound().len() + bindings.len() == self.unbound().len()
        });
        is_sound.then_some(edited)
    }

    /// Gives back the bytes from before [`Keys::add`].
    pub fn remove(&self) -> Result<String, EditError> {
        let text = self.document.text;
        let Some(block) = &self.block else { return Ok(text.to_owned()) };
        let is_same = |edited: &String| {
            Keys::parse(edited.as_bytes()).is_ok_and(|it| it.everything_else() == self.everything_else())
        };
        let header = text[block.clone()].find(HEADER).map(|offset| block.start + offset);
        let tidied = header.and_then(|header| markers::with_foreign_keys_moved_out(text, block, header));
        if let Some(tidied) = tidied.filter(is_same) {
            return Keys::parse(tidied.as_bytes())?.remove();
        }
        Some(markers::without_block(text, block)).filter(is_same).ok_or_else(|| {
            let problem = "the marked block of keys holds settings that are not ours";
            self.document.refuse(block.start, problem, "Move them out, or delete the block by hand")
        })
    }

    /// What the file means, apart from the commands that run something of ours.
    fn everything_else(&self) -> (Json, Vec<Json>) {
        let mut all = self.document.meaning();
        let others = commands(&all).filter(|command| our_action(command).is_none()).cloned().collect();
        prune(&mut all, &COMMANDS);
        (all, others)
    }
}

fn tables(bindings: &[Binding]) -> Vec<String> {
    let table = |binding: &Binding| [&[HEADER.to_owned()][..], &binding.settings()].concat();
    bindings.iter().map(table).collect::<Vec<_>>().join(&String::new())
}

fn commands(config: &Json) -> impl Iterator<Item = &Json> {
    config["keys"]["command"].as_array().into_iter().flatten()
}

/// What a command runs of ours, be it as the plugin's action or through a shell.
fn our_action(command: &Json) -> Option<&str> {
    let line = command["command"].as_str()?;
    if let Some(action) = line.strip_prefix(PLUGIN_ID) {
        return action.strip_prefix('.');
    }
    line.split_once("gentle-status ")?.1.split_whitespace().next()
}
