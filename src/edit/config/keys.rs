//! The keys for our actions in Herdr's `config.toml`. They have a marked block of their own, so that
//! the rows can come and go without them.

use std::ops::Range;

use serde_json::Value as Json;
use toml_edit::Item;

use crate::edit::config::document::{Document, Part, Snippet};
use crate::edit::config::markers::{self, KEYS, usual_newline};
use crate::edit::{EditError, utf8};
use crate::wire::herdr::PLUGIN_ID;

const COMMANDS: [&str; 2] = ["keys", "command"];
const PART: Part = Part { path: &COMMANDS, is_ours: |command| our_action(command).is_some() };
const DEFAULT_PREFIX: &str = "ctrl+b";
const HEADER: &str = KEYS.header;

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

/// A key of ours that the user has since bound to something else, so that Herdr disables one of the two.
#[derive(Debug, PartialEq)]
pub struct Clash {
    pub action: String,
    pub key: String,
    /// Where its key is written, if that is in our block.
    span: Option<Range<usize>>,
}

impl Clash {
    pub fn can_be_moved(&self) -> bool {
        self.span.is_some()
    }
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
        let ours = commands(&meaning).filter(|command| our_action(command).is_some());
        ours.flat_map(|command| one_or_more(&command["key"])).map(str::to_owned).collect()
    }

    /// As a person would say it, such as `ctrl+b and then i`.
    pub fn key_of(&self, action: &str) -> Option<String> {
        let meaning = self.document.meaning();
        let command = commands(&meaning).find(|command| our_action(command) == Some(action))?;
        let prefix = meaning["keys"]["prefix"].as_str().unwrap_or(DEFAULT_PREFIX);
        Some(one_or_more(&command["key"]).next()?.replacen("prefix+", &format!("{prefix} and then "), 1))
    }

    pub fn clashes(&self) -> Vec<Clash> {
        let meaning = self.document.meaning();
        let (rest, other_commands) = self.document.meaning_apart_from(&PART);
        let settings = rest["keys"].as_object().into_iter().flat_map(|keys| keys.values());
        let theirs: Vec<&str> =
            settings.chain(other_commands.iter().map(|it| &it["key"])).flat_map(one_or_more).collect();
        let tables = self.document.item(&COMMANDS).and_then(Item::as_array_of_tables);
        let is_in_block =
            |span: &Range<usize>| self.block.as_ref().is_some_and(|block| block.contains(&span.start));
        let clash = |(place, command): (usize, &Json)| {
            let action = our_action(command)?.to_owned();
            let key = one_or_more(&command["key"])
                .find(|key| theirs.iter().any(|other| is_same_key(key, other)))?;
            let span = tables.and_then(|tables| tables.get(place)?.get("key")?.span()).filter(is_in_block);
            Some(Clash { action, key: key.to_owned(), span })
        };
        commands(&meaning).enumerate().filter_map(clash).collect()
    }

    /// The whole file with each of our block's keys that clashes moved to a free one, and which those are.
    pub fn move_clashing(&self) -> (String, Vec<(Clash, String)>) {
        let mut free = FreeKeys::beside(&self.document.meaning()["keys"]);
        for binding in self.proposal() {
            free.take(binding.key.trim_start_matches("prefix+"));
        }
        let mut text = self.document.text.to_owned();
        let mut moves = Vec::new();
        for clash in self.clashes().into_iter().rev() {
            if let Some(span) = clash.span.clone()
                && let Some(key) = free.take_any()
            {
                text.replace_range(span, &format!(r#""prefix+{key}""#));
                moves.push((clash, format!("prefix+{key}")));
            }
        }
        (text, moves)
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
            Some(block) if !text[block.clone()].contains(KEYS.end) => {
                return Keys::parse(self.remove().ok()?.as_bytes()).ok()?.add();
            }
            Some(block) => {
                let newline = usual_newline(text);
                let (before, after) = text.split_at(text[..block.end].rfind(KEYS.end)?);
                [before, newline, &tables(&bindings).join(newline), newline, after].concat()
            }
            None => {
                let block = [vec![KEYS.begin.to_owned()], tables(&bindings), vec![KEYS.end.to_owned()]];
                markers::insert(text, text.len(), &block.concat())
            }
        };
        self.document.first_sound_edit(&PART, [Some(edited)], |edited| {
            Keys::parse(edited)
                .is_ok_and(|result| result.unbound().len() + bindings.len() == self.unbound().len())
        })
    }

    /// Gives back the bytes from before [`Keys::add`].
    pub fn remove(&self) -> Result<String, EditError> {
        let text = self.document.text;
        let Some(block) = &self.block else { return Ok(text.to_owned()) };
        let sound = |edited| self.document.first_sound_edit(&PART, [edited], |it| Keys::parse(it).is_ok());
        let header = text[block.clone()].find(HEADER).map(|offset| block.start + offset);
        let tidied = header.and_then(|header| markers::with_foreign_keys_moved_out(text, block, header));
        if let Some(tidied) = sound(tidied) {
            return Keys::parse(tidied.as_bytes())?.remove();
        }
        sound(Some(markers::without_block(text, block))).ok_or_else(|| {
            let problem = "the marked block of keys holds settings that are not ours";
            self.document.refuse(block.start, problem, "Move them out, or delete the block by hand")
        })
    }
}

fn tables(bindings: &[Binding]) -> Vec<String> {
    let table = |binding: &Binding| [&[HEADER.to_owned()][..], &binding.settings()].concat();
    bindings.iter().map(table).collect::<Vec<_>>().join(&String::new())
}

fn one_or_more(keys: &Json) -> impl Iterator<Item = &str> {
    keys.as_array().map_or(std::slice::from_ref(keys), Vec::as_slice).iter().filter_map(Json::as_str)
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

/// Herdr 0.8.2 and 0.9 bind none of these letters after the prefix, with or without a modifier.
const LETTERS: [char; 6] = ['a', 'i', 'u', 'y', 'm', 'f'];
const MODIFIERS: [&str; 3] = ["", "shift+", "alt+"];

/// The keys that may follow the prefix and are still free, best first, spelt as `a` or `shift+a`.
pub struct FreeKeys(Vec<String>);

impl FreeKeys {
    /// `keys` is the config's table of that name. A key that is bound without the prefix counts as taken
    /// too, since it may be the prefix itself, or be one of Herdr's navigation mode.
    pub fn beside(keys: &Json) -> FreeKeys {
        let spelt = |modifier| LETTERS.map(|letter| format!("{modifier}{letter}"));
        let mut free = MODIFIERS.map(spelt).concat();
        free.retain(|key| !binds(keys, key));
        FreeKeys(free)
    }

    pub fn take(&mut self, key: &str) -> Option<String> {
        let position = self.0.iter().position(|free| free == key)?;
        Some(self.0.remove(position))
    }

    pub fn take_any(&mut self) -> Option<String> {
        let best = self.0.first()?.clone();
        self.take(&best)
    }
}

/// Whether Herdr takes the two for one key.
pub fn is_same_key(one: &str, other: &str) -> bool {
    let has_prefix =
        |binding: &str| binding.split('+').any(|part| part.trim().eq_ignore_ascii_case("prefix"));
    has_prefix(one) == has_prefix(other) && our_spelling(one) == our_spelling(other)
}

fn binds(tree: &Json, key: &str) -> bool {
    match tree {
        Json::String(binding) => our_spelling(binding) == key,
        Json::Array(items) => items.iter().any(|item| binds(item, key)),
        Json::Object(table) => table.values().any(|item| binds(item, key)),
        _ => false,
    }
}

/// Herdr takes modifiers in any order and case and by several names, and a capital for Shift.
fn our_spelling(binding: &str) -> String {
    let mut modifiers = Vec::new();
    let mut key = String::new();
    for part in binding.split('+').map(str::trim) {
        match part.to_lowercase().as_str() {
            "prefix" => {}
            "shift" => modifiers.push("shift+"),
            "alt" | "option" | "meta" => modifiers.push("alt+"),
            other => {
                if matches!(part.as_bytes(), [b'A'..=b'Z']) {
                    modifiers.push("shift+");
                }
                key.push_str(other);
            }
        }
    }
    modifiers.sort_unstable();
    modifiers.dedup();
    modifiers.concat() + &key
}
