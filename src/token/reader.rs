//! Reading a pane's producer tokens: which ones count, and why the others do not.

use crate::time::Wall;
use crate::token::field::{Id, SessionHash, TokenError};
use crate::token::grammar::{Body, ProducerToken, Statement, TokenValue, Totals};
use crate::token::held::Tokens;
use crate::token::role::Role;

/// What a reader makes of a pane's producer tokens. Every value here was well formed, belonged to the
/// pane's own session and had not expired when it was read. [`TokensToWrite`](super::TokensToWrite) is
/// the producer's side of the same tokens.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FreshTokens {
    /// The number of running delegates.
    pub work: Option<u64>,
    /// The roles of the running delegates, the oldest first.
    pub roles: Vec<Role>,
    /// Something is unfinished, whether or not it has a name.
    pub orchestrating: bool,
    /// The session's own agent is in a turn.
    pub principal: bool,
    /// The delegate that the principal's turn is blocked on.
    pub pending: Option<Role>,
    /// The expiry of a finish, which also tells one finish from the next.
    pub done: Option<Wall>,
    pub ask: Option<Id>,
    pub review: Option<Id>,
    pub error: Option<Id>,
    pub changes: Option<Totals>,
    /// When the first of these lapses. It is `None` if nothing is fresh.
    pub next_expiry: Option<Wall>,
    /// The tokens that the pane holds and that do not count, each with the reason.
    pub dropped: Vec<(ProducerToken, TokenError)>,
}

impl FreshTokens {
    /// A bad token is dropped by itself, and the others are still read.
    pub fn read(tokens: &Tokens, session: Option<SessionHash>, now: Wall) -> FreshTokens {
        let mut fresh = FreshTokens::default();
        for token in ProducerToken::ALL {
            let Some(text) = tokens.get(token.name()) else { continue };
            if let Err(reason) = fresh.read_one(token, text, session, now) {
                fresh.dropped.push((token, reason));
            }
        }
        fresh
    }

    pub fn any_fresh(&self) -> bool {
        self.next_expiry.is_some()
    }

    fn read_one(
        &mut self,
        token: ProducerToken,
        text: &str,
        session: Option<SessionHash>,
        now: Wall,
    ) -> Result<(), TokenError> {
        match token.parse(text)? {
            // A list has no session or expiry of its own, so it counts only while the work token does.
            TokenValue::Roles(_) | TokenValue::Names(_) if self.work.is_none() => {
                return Err(TokenError::NeedsWork);
            }
            TokenValue::Roles(roles) => self.roles = roles,
            TokenValue::Names(_) => {}
            TokenValue::Statement(statement) => {
                check_fresh(token, &statement, session, now)?;
                self.keep(statement);
            }
        }
        Ok(())
    }

    /// There is no catch-all arm here, so a new token does not compile until it has a meaning.
    fn keep(&mut self, Statement { body, expiry, .. }: Statement) {
        self.next_expiry = Some(self.next_expiry.map_or(expiry, |next| next.min(expiry)));
        match body {
            Body::Work(count) => self.work = Some(count),
            Body::Orchestrating => self.orchestrating = true,
            Body::Principal => self.principal = true,
            Body::Pending(role) => self.pending = Some(role.completed_from(&self.roles)),
            Body::Done => self.done = Some(expiry),
            Body::Ask(id) => self.ask = Some(id),
            Body::Review(id) => self.review = Some(id),
            Body::Error(id) => self.error = Some(id),
            Body::Changes(totals) => self.changes = Some(totals),
        }
    }
}

fn check_fresh(
    token: ProducerToken,
    statement: &Statement,
    session: Option<SessionHash>,
    now: Wall,
) -> Result<(), TokenError> {
    let session = session.ok_or(TokenError::NoSession)?;
    if statement.session != session {
        Err(TokenError::OtherSession)
    } else if statement.expiry <= now {
        Err(TokenError::Expired)
    } else if statement.expiry > now + token.max_lifetime() {
        Err(TokenError::ExpiryTooFar)
    } else {
        Ok(())
    }
}
