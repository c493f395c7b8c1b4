//! Passing the user's keys to one dialog, one at a time.

use std::collections::VecDeque;

use crate::agent::request::{AgentRequest, Outcome, RequestKind};
use crate::agent::{Agent, AgentKey};
use crate::board::dialog::Readiness;
use crate::board::screen::Shown;
use crate::channel::{Dialog, DialogId, Keystroke, Reply, Request};
use crate::time::Wall;

/// A long paste fits.
const MAX_WAITING_KEYS: usize = 8192;

const GO_THERE: &str = "Enter takes you there";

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
        End::Refused(format!("No keys: {why}; {GO_THERE}"))
    }
}

#[derive(Debug)]
pub struct Answering {
    pub agent_key: AgentKey,
    asks_since: Option<Wall>,
    receiver: Option<Receiver>,
    waiting: VecDeque<Keystroke>,
    is_passing: bool,
}

impl Answering {
    pub fn begin(agent: &Agent) -> Result<Answering, String> {
        if !agent.asks() {
            return Err(format!("{} has no question", agent.called()));
        }
        if agent.is_pi() && agent.channel.is_none() {
            return Err(format!("This question can be answered only in its pane; {GO_THERE}"));
        }
        let waiting = VecDeque::new();
        Ok(Answering {
            agent_key: agent.key(),
            asks_since: agent.since,
            receiver: None,
            waiting,
            is_passing: false,
        })
    }

    pub fn has_its_dialog(&self) -> bool {
        self.receiver.is_some()
    }

    /// Whatever follows an Enter was typed before the user could see what that did.
    pub fn press(&mut self, key: Keystroke, readiness: Readiness) {
        let is_shown = matches!(readiness, Readiness::TakesKeys | Readiness::Undrawn);
        let follows_enter = self.waiting.back().is_some_and(Keystroke::is_enter);
        if self.has_its_dialog() && is_shown && !follows_enter && self.waiting.len() < MAX_WAITING_KEYS {
            self.waiting.push_back(key);
        }
    }

    /// Call whenever the agent or its preview may have changed.
    pub fn check(&mut self, agent: Option<&Agent>, shown: Option<&Shown>) -> Option<End> {
        let Some(agent) = agent.filter(|agent| agent.asks()) else { return Some(End::Answered) };
        // The daemon may date a question a moment after Herdr has shown it.
        if self.asks_since.is_some() && agent.since != self.asks_since {
            return Some(End::Replaced);
        }
        let drawn = match shown? {
            Shown::Dialog(dialog) => Receiver::Dialog(*dialog),
            Shown::ScreenOnly(why) => return Some(End::no_more_keys(why)),
            Shown::Screen if !agent.is_pi() => Receiver::Pane,
            Shown::Screen => return Some(End::Refused(format!("No dialog has Pi's keyboard; {GO_THERE}"))),
        };
        (*self.receiver.get_or_insert(drawn) != drawn).then_some(End::Replaced)
    }

    /// Keys that were typed ahead go if the last one has brought up more than the preview shows.
    pub fn poll(&mut self, agent: &Agent, readiness: Readiness) -> Option<AgentRequest> {
        match readiness {
            _ if self.is_passing => return None,
            Readiness::Undrawn => return None,
            Readiness::ScrollUp | Readiness::ScrollDown => self.waiting.clear(),
            Readiness::TakesKeys => {}
        }
        let key = self.waiting.front()?.clone();
        let request = match self.receiver? {
            Receiver::Dialog(dialog) => agent.ask(Request::Key { dialog, key }).ok()?,
            Receiver::Pane => agent.request(RequestKind::TypeKey(key)),
        };
        self.is_passing = true;
        Some(request)
    }

    /// Gives a Pi's dialog as the key has left it.
    pub fn handle_outcome<'a>(&mut self, outcome: &'a Outcome) -> Result<Option<&'a Dialog>, End> {
        self.is_passing = false;
        self.waiting.pop_front();
        match outcome {
            Outcome::Reply(Reply::Dialog { dialog: None }) => Err(End::Answered),
            Outcome::Reply(Reply::Dialog { dialog: Some(dialog) }) => (self.receiver
                == Some(Receiver::Dialog(dialog.id)))
            .then_some(Some(dialog))
            .ok_or(End::Replaced),
            other => other.complaint().map_or(Ok(None), |why| Err(End::no_more_keys(&why))),
        }
    }
}
