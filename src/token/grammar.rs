//! The producer's tokens, each parser beside its formatter.

use std::fmt;
use std::time::Duration;

use crate::time::Wall;
use crate::token::field::{Id, Label, SessionHash, TokenError, parse_count, parse_expiry};
use crate::token::role::Role;

const MAX_LIFETIME: Duration = Duration::from_secs(60);
pub const MAX_FINISH_LIFETIME: Duration = Duration::from_secs(3600);
const MAX_LIST_BYTES: usize = 512;

/// The name of a producer's token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProducerToken {
    Work,
    Roles,
    Names,
    Orchestrating,
    Principal,
    Pending,
    Done,
    Ask,
    Review,
    Error,
    Changes,
}

/// Files touched and lines added and deleted in a session.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Totals {
    pub files: u64,
    pub added: u64,
    pub deleted: u64,
}

/// What a statement says. Each token has its own variant, so no token can be mistaken for another
/// of the same shape. Its fields stand between the session hash and the expiry.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Body {
    Work(u64),
    Orchestrating,
    Principal,
    Pending(Role),
    Done,
    Ask(Id),
    Review(Id),
    Error(Id),
    Changes(Totals),
}

/// A statement about one session that holds until `expiry`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Statement {
    pub session: SessionHash,
    pub body: Body,
    pub expiry: Wall,
}

/// The parsed value of a producer's token. The two lists carry no session hash or expiry.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TokenValue {
    Statement(Statement),
    Roles(Vec<Role>),
    Names(Vec<Label>),
}

impl ProducerToken {
    /// Tokens are read in this order. The lists need `Work`, and `Pending` needs `Roles`.
    pub const ALL: [ProducerToken; 11] = [
        Self::Work,
        Self::Roles,
        Self::Names,
        Self::Orchestrating,
        Self::Principal,
        Self::Pending,
        Self::Done,
        Self::Ask,
        Self::Review,
        Self::Error,
        Self::Changes,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Work => "gentle_work_v1",
            Self::Roles => "gentle_roles_v1",
            Self::Names => "gentle_names_v1",
            Self::Orchestrating => "gentle_orchestrating_v1",
            Self::Principal => "gentle_principal_v1",
            Self::Pending => "gentle_pending_v1",
            Self::Done => "gentle_done_v1",
            Self::Ask => "gentle_ask_v1",
            Self::Review => "gentle_review_v1",
            Self::Error => "gentle_error_v1",
            Self::Changes => "gentle_changes_v2",
        }
    }

    pub fn named(name: &str) -> Option<ProducerToken> {
        Self::ALL.into_iter().find(|token| token.name() == name)
    }

    /// How far ahead this token's expiry may lie.
    pub(super) fn max_lifetime(self) -> Duration {
        if self == Self::Done { MAX_FINISH_LIFETIME } else { MAX_LIFETIME }
    }

    pub fn parse(self, text: &str) -> Result<TokenValue, TokenError> {
        match self {
            Self::Roles => parse_list(text, Role::parse).map(TokenValue::Roles),
            Self::Names => parse_list(text, Label::parse).map(TokenValue::Names),
            Self::Work => parse_statement(text, |[count]| parse_count(count).map(Body::Work)),
            Self::Orchestrating => parse_statement(text, |[]| Ok(Body::Orchestrating)),
            Self::Principal => parse_statement(text, |[]| Ok(Body::Principal)),
            Self::Pending => parse_statement(text, |[role]| Role::parse(role).map(Body::Pending)),
            Self::Done => parse_statement(text, |[]| Ok(Body::Done)),
            Self::Ask => parse_statement(text, |[id]| Id::parse(id).map(Body::Ask)),
            Self::Review => parse_statement(text, |[id]| Id::parse(id).map(Body::Review)),
            Self::Error => parse_statement(text, |[id]| Id::parse(id).map(Body::Error)),
            Self::Changes => parse_statement(text, |fields: [&str; 3]| {
                let [files, added, deleted] = fields.map(parse_count);
                Ok(Body::Changes(Totals { files: files?, added: added?, deleted: deleted? }))
            }),
        }
    }
}

/// Parses `hash:expiry` with `MIDDLE` fields of body between the two.
fn parse_statement<const MIDDLE: usize>(
    text: &str,
    parse_body: impl FnOnce([&str; MIDDLE]) -> Result<Body, TokenError>,
) -> Result<TokenValue, TokenError> {
    let wrong_count = TokenError::FieldCount { expected: MIDDLE + 2 };
    let fields: Vec<&str> = text.split(':').collect();
    let [session, middle @ .., expiry] = &fields[..] else { return Err(wrong_count) };
    let middle = <[&str; MIDDLE]>::try_from(middle).map_err(|_| wrong_count)?;
    Ok(TokenValue::Statement(Statement {
        session: SessionHash::parse(session)?,
        body: parse_body(middle)?,
        expiry: parse_expiry(expiry)?,
    }))
}

/// Bad entries are left out. A list with no good entry fails with the error of its first.
fn parse_list<T>(text: &str, parse_entry: fn(&str) -> Result<T, TokenError>) -> Result<Vec<T>, TokenError> {
    if text.len() > MAX_LIST_BYTES {
        return Err(TokenError::ListTooLong);
    }
    let good: Vec<T> = text.split(',').filter_map(|entry| parse_entry(entry).ok()).collect();
    if good.is_empty() {
        parse_entry(text.split(',').next().unwrap_or_default())?;
    }
    Ok(good)
}

impl fmt::Display for TokenValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Roles(roles) => f.write_str(&roles.iter().map(Role::as_str).collect::<Vec<_>>().join(",")),
            Self::Names(names) => f.write_str(&names.iter().map(Label::as_str).collect::<Vec<_>>().join(",")),
            Self::Statement(Statement { session, body, expiry }) => {
                write!(f, "{session}:")?;
                match body {
                    Body::Orchestrating | Body::Principal | Body::Done => Ok(()),
                    Body::Work(count) => write!(f, "{count}:"),
                    Body::Pending(role) => write!(f, "{}:", role.as_str()),
                    Body::Ask(id) | Body::Review(id) | Body::Error(id) => write!(f, "{}:", id.as_str()),
                    Body::Changes(Totals { files, added, deleted }) => {
                        write!(f, "{files}:{added}:{deleted}:")
                    }
                }?;
                write!(f, "{}", expiry.0)
            }
        }
    }
}
