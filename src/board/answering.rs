//! Passing the user's keys to one dialog, one at a time.

use std::collections::VecDeque;

use crate::attention::card::{Card, Seat};
use crate::attention::order::{Order, Outcome, Task};
use crate::board::screen::Shown;
use crate::channel::{DialogId, Keystroke, Refusal, Reply, Request};
use crate::time::Wall;

/// A long paste fits.
const MAX_WAITING_KEYS: usize = 8192;

/// Where the keys go. It is what the preview showed first, and never changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Receiver {
    Dialog(DialogId),
    /// Another kind of agent has no ids for its dialogs.
    Pane,
}

#[derive(Debug, PartialEq, Eq)]
pub enum End {
    /// The question has gone.
    Answered,
    /// Another dialog has taken its place.
    Replaced,
    Refused(String),
}

impl End {
    pub fn no_more_keys(why: &str) -> End {
        End::Refused(format!("No more keys: {why}"))
    }
}

#[derive(Debug)]
pub struct Answering {
    pub seat: Seat,
    asks_since: Option<Wall>,
    receiver: Option<Receiver>,
    waiting: VecDeque<Keystroke>,
    is_passing: bool,
}

impl Answering {
    pub fn begin(card: &Card) -> Result<Answering, String> {
        if !card.asks() {
            return Err(format!("{} has no question", card.called()));
        }
        if card.is_pi() && card.back.channel.is_none() {
            return Err("Enter takes you to this question; it cannot be answered here".to_owned());
        }
        let waiting = VecDeque::new();
        Ok(Answering {
            seat: card.seat(),
            asks_since: card.since,
            receiver: None,
            waiting,
            is_passing: false,
        })
    }

    pub fn takes_keys(&self) -> bool {
        self.receiver.is_some()
    }

    /// Whatever follows an Enter was typed before the user could see what that did.
    pub fn press(&mut self, key: Keystroke) {
        let follows_enter = self.waiting.back().is_some_and(Keystroke::is_enter);
        if self.takes_keys() && !follows_enter && self.waiting.len() < MAX_WAITING_KEYS {
            self.waiting.push_back(key);
        }
    }

    /// Call whenever the agent or its preview may have changed.
    pub fn check(&mut self, card: Option<&Card>, shown: Option<Shown>) -> Option<End> {
        let Some(card) = card.filter(|card| card.asks()) else { return Some(End::Answered) };
        // The daemon may date a question a moment after Herdr has shown it.
        if self.asks_since.is_some() && card.since != self.asks_since {
            return Some(End::Replaced);
        }
        let drawn = match shown?.dialog {
            Some(dialog) => Receiver::Dialog(dialog),
            None if !card.is_pi() => Receiver::Pane,
            None if self.takes_keys() => return Some(End::Answered),
            None => {
                return Some(End::Refused(
                    "It shows no dialog that takes keys; Enter takes you there".to_owned(),
                ));
            }
        };
        (*self.receiver.get_or_insert(drawn) != drawn).then_some(End::Replaced)
    }

    pub fn poll(&mut self, card: &Card) -> Option<Order> {
        let key = self.waiting.front().filter(|_| !self.is_passing)?.clone();
        let order = match self.receiver? {
            Receiver::Dialog(dialog) => card.ask(Request::Key { dialog, key }).ok()?,
            Receiver::Pane => card.order(Task::TypeKey(key)),
        };
        self.is_passing = true;
        Some(order)
    }

    /// Gives the dialog that goes on, if it has an id.
    pub fn handle_outcome(&mut self, outcome: &Outcome) -> Result<Option<DialogId>, End> {
        self.is_passing = false;
        self.waiting.pop_front();
        match outcome {
            Outcome::Reply(Reply::Passed { dialog: None }) => Err(End::Answered),
            Outcome::Reply(Reply::Passed { dialog }) if dialog.map(Receiver::Dialog) == self.receiver => {
                Ok(*dialog)
            }
            Outcome::Reply(Reply::Passed { .. } | Reply::Refused { why: Refusal::DialogClosed }) => {
                Err(End::Replaced)
            }
            other => other.complaint().map_or(Ok(None), |why| Err(End::no_more_keys(&why))),
        }
    }
}
