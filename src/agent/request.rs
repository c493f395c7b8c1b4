//! What can be asked of a server, here or across a link, and what comes of it.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::agent::{Agent, AgentKey, Need, Rank};
use crate::channel::{Address, Keystroke, Refusal, Reply, Request};
use crate::inbox::Pending;
use crate::stored::mark::{Mark, Subject};
use crate::stored::record::RunId;
use crate::time::Wall;
use crate::wire::fact::IdHash;
use crate::wire::herdr::PaneId;
use crate::wire::server::ServerName;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ServerRequest {
    Agent(PaneId, RequestKind),
    Command(CommandLine),
}

/// One of our own commands. It travels as data, so no shell and no process list sees it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CommandLine {
    /// Such as `send`.
    pub word: String,
    pub args: Vec<String>,
    /// What is left of its `--timeout`.
    pub timeout: Option<Duration>,
    pub input: String,
    /// It goes on if its sender ends. Across a link nothing does.
    #[serde(skip)]
    pub outlives_sender: bool,
}

impl CommandLine {
    pub fn of<'a>(word: &str, args: impl IntoIterator<Item = &'a str>) -> CommandLine {
        CommandLine {
            word: word.to_owned(),
            args: args.into_iter().map(str::to_owned).collect(),
            ..CommandLine::default()
        }
    }
}

/// A line that a command has printed, with the name of its server in place of the program's.
pub fn line_from(server: Option<&ServerName>, line: &str) -> String {
    let server = server.map(|server| format!("{server}: ")).unwrap_or_default();
    server + line.trim_start_matches("gentle-status: ")
}

#[derive(Clone, Debug, PartialEq)]
pub struct AgentRequest {
    pub agent_key: AgentKey,
    pub kind: RequestKind,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RequestKind {
    /// The three marks name what the user was shown: the item that waited, or the run.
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

/// A request has any number of outcomes, of which exactly one [`is_last`](Outcome::is_last).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Done,
    Screen(String),
    Reply(Reply),
    Failed(String),
    /// Whole lines from a command's standard output, and from its standard error.
    Printed(String),
    Complained(String),
    Exited(u8),
    /// The way to its server has failed. With `has_begun`, it may have been carried out.
    Lost {
        why: String,
        has_begun: bool,
    },
}

impl RequestKind {
    /// Refuses a mark for something that the agent has moved on from.
    pub fn check(&self, agent: &Agent) -> Result<(), Outcome> {
        let has_moved_on = match *self {
            RequestKind::Dismiss(item) | RequestKind::Snooze(item, _) => item != agent.need_id,
            RequestKind::MarkUnread(run) => run != agent.run,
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
}

impl Outcome {
    pub fn refusal(why: Refusal) -> Outcome {
        Outcome::Reply(Reply::Refused { why })
    }

    pub fn is_last(&self) -> bool {
        match self {
            Outcome::Reply(reply) => reply.is_last(),
            Outcome::Printed(_) | Outcome::Complained(_) => false,
            _ => true,
        }
    }

    /// Whether a request that has failed may have been carried out all the same.
    pub fn is_in_doubt(&self) -> bool {
        match self {
            Outcome::Reply(Reply::Refused { why }) => why.may_have_arrived(),
            Outcome::Lost { has_begun, .. } => *has_begun,
            _ => false,
        }
    }

    /// Why the order was not carried out, if it was not.
    pub fn complaint(&self) -> Option<String> {
        match self {
            Outcome::Failed(why) => Some(why.clone()),
            Outcome::Lost { why, .. } => Some(format!("its machine is out of reach ({why})")),
            Outcome::Reply(Reply::Refused { why }) => Some(why.to_string()),
            _ => None,
        }
    }
}

impl Agent {
    pub fn request(&self, kind: RequestKind) -> AgentRequest {
        AgentRequest { agent_key: self.key(), kind }
    }

    pub fn address(&self) -> Result<Address, Refusal> {
        self.channel.ok_or(if self.kind.is_some() { Refusal::NoChannel } else { Refusal::Gone })
    }

    pub fn ask(&self, request: Request) -> Result<AgentRequest, Refusal> {
        Ok(self.request(RequestKind::Ask(self.address()?, request)))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NotMarked {
    Asks,
    Works,
    NothingWaiting,
}

impl fmt::Display for NotMarked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Asks => "it has a question, which stays until it is answered",
            Self::Works => "it is at work",
            Self::NothingWaiting => "it has nothing waiting for you",
        })
    }
}

impl Agent {
    pub fn dismissal(&self) -> Result<Mark, NotMarked> {
        match self.need() {
            Some(Need::Question) if !self.is_only_blocked() => Err(NotMarked::Asks),
            Some(_) => self.mark(true),
            None => Err(NotMarked::NothingWaiting),
        }
    }

    /// For a finish that its record alone may tell of so far, while the tokens still say that the agent works.
    pub fn read_mark(&self) -> Result<Mark, NotMarked> {
        if self.pending() == Some(Pending::Finish) { self.mark(true) } else { Err(NotMarked::NothingWaiting) }
    }

    /// An idle agent that has left nothing gets a finish.
    pub fn unread_mark(&self) -> Result<Mark, NotMarked> {
        match self.rank {
            Rank::Needs(Need::Question) => Err(NotMarked::Asks),
            Rank::Quiet | Rank::Working => Err(NotMarked::Works),
            Rank::Needs(_) | Rank::Idle => self.mark(false),
        }
    }

    /// With a time that has come, this wakes it.
    pub fn snooze_mark(&self, until: Wall) -> Result<Mark, NotMarked> {
        let nothing = if self.rank == Rank::Working { NotMarked::Works } else { NotMarked::NothingWaiting };
        Ok(Mark { subject: Subject::Snooze { need_id: self.need_id.ok_or(nothing)?, until }, is_read: false })
    }

    fn mark(&self, is_read: bool) -> Result<Mark, NotMarked> {
        Ok(Mark { subject: self.local.subject.clone().ok_or(NotMarked::NothingWaiting)?, is_read })
    }
}
