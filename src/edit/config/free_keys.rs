//! Choosing keys that neither the user nor Herdr has bound.

use serde_json::Value as Json;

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
