//! Writing a producer's tokens so that Herdr stores every one unchanged.

use std::time::Duration;

use crate::time::Wall;
use crate::token::field::{Label, SessionHash, ShortId, Value};
use crate::token::grammar::{Body, ProducerToken, Statement, TokenValue, Totals};
use crate::token::held::Patch;
use crate::token::role::Role;

/// Five seconds less than readers accept, so that a small clock step does not void a token.
pub const LIFETIME: Duration = Duration::from_secs(55);

/// The most tokens that [`TokensToWrite::lean`] leaves.
pub const LEAN_TOKENS: usize = 4;

// A value has room for 13 digits of expiry and 20 of totals.
const LAST_EXPIRY: Wall = Wall(9_999_999_999_999);
const MAX_FILES: u64 = 9_999;
const MAX_LINES: u64 = 99_999_999;

/// Everything that a producer has to say at one moment. Whatever it holds, each value made from it is
/// one that Herdr stores unchanged. [`FreshTokens`](super::FreshTokens) is the reader's side.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TokensToWrite {
    pub delegates: u16,
    pub roles: Vec<Role>,
    pub names: Vec<Label>,
    pub orchestrating: bool,
    pub principal: bool,
    pub pending: Option<Role>,
    pub done: Option<Wall>,
    pub ask: Option<ShortId>,
    pub review: Option<ShortId>,
    pub error: Option<ShortId>,
    pub changes: Option<Totals>,
}

impl TokensToWrite {
    /// Whether there is work, or something that needs the user.
    pub fn is_active(&self) -> bool {
        self.orchestrating || self.ask.is_some() || self.review.is_some() || self.error.is_some()
    }

    /// Sets or clears every token, so that one report repairs any that were lost.
    pub fn patch(&self, session: SessionHash, now: Wall) -> Patch {
        self.patch_keeping(&ProducerToken::ALL, session, now)
    }

    /// Gives the same row from the fewest tokens, for a pane that is short of slots.
    pub fn lean(&self, session: SessionHash, now: Wall) -> Patch {
        use ProducerToken::{
            Ask, Changes, Done, Error, Orchestrating, Pending, Principal, Review, Roles, Work,
        };
        let by_rank = [Error, Ask, Review, Done, Pending, Principal, Orchestrating];
        let deciding = by_rank.into_iter().find(|token| self.value(*token, session, now).is_some());
        let mut kept = vec![Work, Roles, Changes];
        kept.extend(deciding);
        self.patch_keeping(&kept, session, now)
    }

    /// Takes every token away.
    pub fn clear() -> Patch {
        ProducerToken::ALL.into_iter().map(|token| (token.name(), None)).collect()
    }

    /// Sets those of `kept` that have a value, and clears all others.
    fn patch_keeping(&self, kept: &[ProducerToken], session: SessionHash, now: Wall) -> Patch {
        let mut patch = Patch::with_capacity(ProducerToken::ALL.len());
        for token in ProducerToken::ALL {
            let value = if kept.contains(&token) { self.value(token, session, now) } else { None };
            patch.push((token.name(), value.and_then(|value| Value::new(value.to_string()))));
        }
        patch
    }

    fn value(&self, token: ProducerToken, session: SessionHash, now: Wall) -> Option<TokenValue> {
        let mut expiry = now + LIFETIME;
        let body = match token {
            ProducerToken::Roles => return Some(TokenValue::Roles(self.roles_that_fit())),
            ProducerToken::Names => {
                return Some(TokenValue::Names(whole_entries(&self.names, Label::as_str, 0)));
            }
            ProducerToken::Work => Body::Work(self.delegates.into()),
            ProducerToken::Orchestrating => self.orchestrating.then_some(Body::Orchestrating)?,
            ProducerToken::Principal => self.principal.then_some(Body::Principal)?,
            ProducerToken::Pending => Body::Pending(self.pending.as_ref()?.shortened()),
            ProducerToken::Done => {
                expiry = self.done?;
                Body::Done
            }
            ProducerToken::Ask => Body::Ask(self.ask.as_ref()?.widened()),
            ProducerToken::Review => Body::Review(self.review.as_ref()?.widened()),
            ProducerToken::Error => Body::Error(self.error.as_ref()?.widened()),
            ProducerToken::Changes => Body::Changes(self.bounded_changes()?),
        };
        Some(TokenValue::Statement(Statement { session, body, expiry: expiry.min(LAST_EXPIRY) }))
    }

    fn bounded_changes(&self) -> Option<Totals> {
        self.changes.map(|Totals { files, added, deleted }| Totals {
            files: files.min(MAX_FILES),
            added: added.min(MAX_LINES),
            deleted: deleted.min(MAX_LINES),
        })
    }

    /// The pending role always gets a place, because readers complete its name from this list.
    fn roles_that_fit(&self) -> Vec<Role> {
        let listed = whole_entries(&self.roles, Role::as_str, 0);
        match &self.pending {
            Some(pending) if !listed.contains(pending) => {
                let mut listed = whole_entries(&self.roles, Role::as_str, pending.as_str().len() + 1);
                listed.push(pending.clone());
                listed
            }
            _ => listed,
        }
    }
}

/// The leading entries that fit in one value with `reserved` characters to spare.
fn whole_entries<T: Clone>(entries: &[T], text: fn(&T) -> &str, reserved: usize) -> Vec<T> {
    let mut used = reserved;
    let mut fitting = Vec::new();
    for entry in entries {
        used += text(entry).chars().count();
        if used > Value::MAX_CHARS {
            break;
        }
        fitting.push(entry.clone());
        used += ",".len();
    }
    fitting
}
