//! From a row to the reports that bring Herdr's tokens in line with it.

use crate::row::reduce::Row;
use crate::text;
use crate::token::cell::{self, State, Unwired, VISIBLE_SLOTS};
use crate::token::{Id, LEAN_TOKENS, PANE_SLOTS, Patch, ProducerToken, REPORT_SLOTS, Tokens, Totals, Value};
use crate::wire::herdr::Pane;

type Cells = Vec<(&'static str, Value)>;

/// What a row shows beside its word.
#[derive(Clone, Debug, Default)]
pub struct Extras {
    pub changes: Option<Totals>,
    pub behind: u64,
    pub age: Option<String>,
}

impl Extras {
    /// `+N`, `-N` and `↑N`, each only above zero.
    pub fn segments(&self) -> impl Iterator<Item = (&'static str, String)> + use<> {
        let Totals { added, deleted, .. } = self.changes.unwrap_or_default();
        let all =
            [(cell::ADDED, '+', added), (cell::DELETED, '-', deleted), (cell::BEHIND, '↑', self.behind)];
        all.into_iter()
            .filter(|(.., count)| *count > 0)
            .map(|(name, sign, count)| (name, format!("{sign}{count}")))
    }
}

/// The figure of the `↑N` that a pane shows now.
pub fn shown_behind(tokens: &Tokens) -> u64 {
    tokens.get(cell::BEHIND).and_then(|text| text.strip_prefix('↑')?.parse().ok()).unwrap_or(0)
}

/// Which tokens a report sets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rewrite {
    Changed,
    /// Unchanged values are set too, which renews them.
    All,
}

/// Which tokens a report clears, of those that the row does not have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clear {
    /// The tokens that the pane was seen to hold.
    Held,
    /// Those, and every other word, because an unanswered report may still set one.
    EveryOtherWord,
}

/// Every one of our tokens that a pane should hold. The default holds none.
#[derive(Debug, Default)]
pub struct RowTokens {
    cells: Cells,
    behind: u64,
}

impl RowTokens {
    /// A pane's token slots are shared with other plugins. When they run short, the tokens for custom
    /// layouts are left out first, and then the cells beside the word, from the right. The word stays.
    pub fn of(pane: &Pane, row: &Row, extras: &Extras, unwired: Unwired) -> RowTokens {
        let ours = PANE_SLOTS.saturating_sub(pane.tokens.slots_of_others());
        let fresh = pane.tokens.names().filter(|name| ProducerToken::named(name).is_some()).count();
        let room = ours.saturating_sub(fresh.max(LEAN_TOKENS)).max(1);

        let word = (row.state.family().title, row.label.clone());
        let age = extras.age.clone().map(|age| (cell::AGE, age));
        let mut cells = values([word].into_iter().chain(extras.segments()).chain(age).take(room));
        let mut custom = for_custom_layouts(pane, row, extras);
        custom.retain(|(name, _)| unwired.has(name));
        if ProducerToken::ALL.len() + VISIBLE_SLOTS + custom.len() <= ours {
            cells.extend(custom);
        }
        RowTokens { cells, behind: extras.behind }
    }

    /// Adds a token that only some users' choices call for, if that leaves the producer its slots.
    pub fn add(&mut self, pane: &Pane, name: &'static str, text: String) {
        let ours = PANE_SLOTS.saturating_sub(pane.tokens.slots_of_others());
        if ProducerToken::ALL.len() + self.cells.len() < ours {
            self.cells.extend(values([(name, text)]));
        }
    }

    pub fn behind(&self) -> u64 {
        self.behind
    }

    pub fn is_empty(&self) -> bool {
        self.cells.is_empty()
    }

    /// Whether someone looking at the sidebar would see this already.
    pub fn is_shown(&self, held: &Tokens) -> bool {
        !self.differences(held, Rewrite::Changed).iter().any(|(name, _)| cell::is_visible(name))
    }

    /// Whether the pane holds the tokens for custom layouts, and no longer has room for them.
    pub fn must_free_slots(&self, held: &Tokens) -> bool {
        held.names().any(|name| Unwired::ALL.has(name))
            && !self.cells.iter().any(|(name, _)| Unwired::ALL.has(name))
    }

    pub fn word_is_shown(&self, held: &Tokens) -> bool {
        let agrees = |title| held.get(title) == self.value(title).map(Value::as_str);
        State::ALL.into_iter().all(|state| agrees(state.family().title))
    }

    /// Whether `reports` write every token of the row, and so renew them all.
    pub fn is_renewed_by(&self, reports: &[Patch]) -> bool {
        reports.iter().flatten().filter(|(_, value)| value.is_some()).count() == self.cells.len()
    }

    /// The first report has all that is visible, so the row never shows two words or none.
    pub fn reports(&self, held: &Tokens, rewrite: Rewrite, clear: Clear) -> Vec<Patch> {
        let mut patch = self.differences(held, rewrite);
        if clear == Clear::EveryOtherWord {
            let titles = State::ALL.map(|state| state.family().title).into_iter();
            let unheld = titles.filter(|title| held.get(title).is_none() && self.value(title).is_none());
            patch.extend(unheld.map(|title| (title, None)));
        }
        // Clears go ahead of the tokens for custom layouts, to free their slots.
        patch.sort_by_key(|(name, value)| (!cell::is_visible(name), value.is_some()));
        patch.chunks(REPORT_SLOTS).map(<[_]>::to_vec).collect()
    }

    fn value(&self, name: &str) -> Option<&Value> {
        self.cells.iter().find(|(cell, _)| *cell == name).map(|(_, value)| value)
    }

    fn differences(&self, held: &Tokens, rewrite: Rewrite) -> Patch {
        let renew = rewrite == Rewrite::All;
        let stale = held.names().filter(|name| self.value(name).is_none()).filter_map(cell::owned);
        let changed =
            self.cells.iter().filter(|(name, value)| renew || held.get(name) != Some(value.as_str()));
        stale
            .map(|name| (name, None))
            .chain(changed.map(|(name, value)| (*name, Some(value.clone()))))
            .collect()
    }
}

fn values(cells: impl IntoIterator<Item = (&'static str, String)>) -> Cells {
    cells.into_iter().filter_map(|(name, text)| Some((name, Value::new(text)?))).collect()
}

/// Our own layout does not use these. They are for people who write a layout of their own.
fn for_custom_layouts(pane: &Pane, Row { state, label, .. }: &Row, extras: &Extras) -> Cells {
    let family = state.family();
    let agent = pane.agent_kind().filter(|name| Id::<32>::parse(name).is_ok()).unwrap_or_default();
    let project = project(pane);
    let summary: Vec<String> = extras.segments().map(|(_, text)| text).collect();
    values([
        (family.state, state.key().to_owned()),
        (family.agent, agent.to_owned()),
        (family.icon, state.icon().to_owned()),
        (family.heading, format!("{} {project}", state.icon())),
        (family.row, if agent.is_empty() { label.clone() } else { format!("{agent} · {label}") }),
        (cell::AGENT, agent.to_owned()),
        (cell::PROJECT, project),
        (cell::SUMMARY, summary.join(" ")),
    ])
}

pub fn project(pane: &Pane) -> String {
    let folders = [&pane.foreground_cwd, &pane.cwd].map(|path| text::last_part(path.as_deref()?));
    let mut names =
        [pane.group.as_deref()].into_iter().chain(folders).flatten().map(|name| text::plain(name, 64));
    names.find(|name| !name.is_empty()).unwrap_or_else(|| "workspace".to_owned())
}
