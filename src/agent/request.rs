//! What the board and `retry` can have done to an agent, and what comes of it.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::agent::agent::Agent;
use crate::agent::card::{AgentKey, Card};
use crate::channel::{Address, Keystroke, Refusal, Reply, Request};
use crate::stored::record::RunId;
use crate::wire::fact::IdHash;

#[derive(Clone, Debug, PartialEq)]
pub struct AgentRequest {
    pub agent_key: AgentKey,
    pub task: RequestKind,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RequestKind {
    /// These three name what the user was shown: the item that waited, or the run.
    Dismiss(Option<IdHash>),
    /// With a span of zero, it is woken.
    Snooze(Option<IdHash>, Duration),
    MarkUnread(Option<RunId>),
    ReadScreen,
    /// For an agent that is no Pi. It is typed only if Herdr still says that the agent is blocked.
    TypeKey(Keystroke),
    /// The address is the one that the user was shown, so no later session in that pane can get it.
    Ask(Address, Request),
}

/// An order has one outcome, except that a request has one for each reply.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Done,
    Screen(String),
    Reply(Reply),
    Failed(String),
}

impl RequestKind {
    /// Refuses a mark for something that the agent has moved on from.
    pub fn check(&self, agent: &Agent) -> Result<(), Outcome> {
        let has_moved_on = match *self {
            RequestKind::Dismiss(item) | RequestKind::Snooze(item, _) => item != agent.standing.need_id,
            RequestKind::MarkUnread(run) => run != agent.run(),
            RequestKind::ReadScreen | RequestKind::TypeKey(_) | RequestKind::Ask(..) => false,
        };
        if has_moved_on {
            return Err(Outcome::Failed(format!(
                "{} has moved on, so nothing was marked",
                agent.described()
            )));
        }
        Ok(())
    }

    /// What to say of it when the way to its server is cut before its last outcome.
    pub fn cut_off(&self) -> Outcome {
        match self {
            RequestKind::Ask(_, request) if request.has_an_effect() => Outcome::refusal(Refusal::CutOff),
            _ => Outcome::Failed("the link to its machine was cut".to_owned()),
        }
    }
}

impl Outcome {
    pub fn refusal(why: Refusal) -> Outcome {
        Outcome::Reply(Reply::Refused { why })
    }

    pub fn is_last(&self) -> bool {
        !matches!(self, Outcome::Reply(reply) if !reply.is_last())
    }

    /// Why the order was not carried out, if it was not.
    pub fn complaint(&self) -> Option<String> {
        match self {
            Outcome::Failed(why) => Some(why.clone()),
            Outcome::Reply(Reply::Refused { why }) => Some(why.to_string()),
            _ => None,
        }
    }
}

impl Card {
    pub fn order(&self, task: RequestKind) -> AgentRequest {
        AgentRequest { agent_key: self.agent_key(), task }
    }

    pub fn address(&self) -> Result<Address, Refusal> {
        self.back.channel.ok_or(if self.agent.is_some() { Refusal::NoChannel } else { Refusal::Gone })
    }

    pub fn ask(&self, request: Request) -> Result<AgentRequest, Refusal> {
        Ok(self.order(RequestKind::Ask(self.address()?, request)))
    }
}
