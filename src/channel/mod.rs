//! The channel: how a command asks something of a living Pi.
//!
//! Each producer inside Herdr listens on a socket. A connection carries one request, in JSON lines. The
//! producer greets, the caller sends its [`Request`], and [`Reply`] lines follow until the last one. A caller
//! that has had no greeting has sent nothing, so a Pi that wakes up later finds no request to carry out.

pub mod input;
mod reading;

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

pub use crate::channel::input::{Keystroke, Prompt};
pub use crate::channel::reading::{ChangedFile, Dialog, DialogId, Reading, Scope};
use crate::stored::record::{RecordId, RunId};
use crate::time::Wall;
use crate::token::SessionHash;
use crate::wire::cause::Cause;

/// For a command with no timeout of its own. An extension can keep Pi busy for a while, as with a linter.
pub const PI_RESPONDS_WITHIN: Duration = Duration::from_secs(30);

/// JSON doubles the line breaks and the quotes of a prompt.
pub const MAX_REQUEST_BYTES: usize = 2 * input::MAX_BYTES + 1024;
/// The longest answer and the most files fit, with every character escaped.
pub const MAX_REPLY_BYTES: usize = 32 << 20;

/// Which channel. The record names its socket, and the greeting proves the session.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Address {
    pub record: RecordId,
    pub session: SessionHash,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Request {
    /// A prompt is held while the agent is busy. A caller that stops writing withdraws it.
    Prompt {
        text: Prompt,
        options: PromptOptions,
    },
    /// Takes back the last prompt that is queued, or else the last that was dropped from the queue.
    TakeBack,
    /// Has the agent carry on. If a run has followed the record's entry at `position`, the caller is told how
    /// that fares, and nothing is sent.
    Retry {
        position: u64,
        /// With this, a key that was pressed so lately refuses the retry too.
        untouched_for: Option<Duration>,
    },
    /// `message` is the number of its entry in the record. With none, it is about the session as it stands.
    Read {
        scope: Scope,
        message: Option<u64>,
    },
    /// Is answered once the record has all that Pi had been given by then.
    Knock,
    Dialog,
    Key {
        dialog: DialogId,
        key: Keystroke,
    },
    /// Stops the run, as Esc does.
    Abort,
    /// Unless it is forced, a Pi that works, asks or has a draft refuses.
    Quit {
        is_forced: bool,
    },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct PromptOptions {
    /// It goes into the run that is under way, and does not wait for the finish.
    pub steers: bool,
    /// A text that begins with `/` names a template, a skill or an extension's command.
    pub expands: bool,
    /// If it has to wait, the caller is told [`Reply::Queued`], and the producer keeps it.
    pub outlives_sender: bool,
    /// An extension's command counts only if a run comes of it.
    pub awaits_answer: bool,
    /// An open question holds it, and does not refuse it.
    pub sits_through_questions: bool,
    /// The caller will give up by itself, so a Pi that does not respond is waited for until then.
    pub has_timeout: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Reply {
    Hello {
        session: SessionHash,
        /// A greeting with none reads as zero, so that its remedy can be named.
        #[serde(default)]
        protocol: u32,
    },
    /// The producer has the request, and more follows. If it is held, the agent has to finish first.
    Accepted {
        is_held: bool,
    },
    Taken(TakenBy),
    Queued,
    /// The prompt was an extension's command, and Pi has run that.
    CommandRan,
    /// `None` if there was none, or its text went with an earlier producer.
    TakenBack {
        text: Option<Prompt>,
    },
    /// No run is under way any more. Delegates and jobs are not Pi's to stop.
    Stopped {
        was_running: bool,
        has_background: bool,
    },
    /// `resume` is a line for a shell, if the session has been saved.
    Quitting {
        resume: Option<String>,
    },
    /// The retry's answer has begun. One of the next two follows, or a refusal if the user steps in.
    Responding,
    Recovered,
    FailedAgain {
        position: u64,
        cause: Option<Cause>,
        retry_at: Option<Wall>,
    },
    Read(Reading),
    Alive,
    /// The one that has the keyboard, if it is the question's. After a key, it shows what that has done.
    Dialog {
        dialog: Option<Dialog>,
    },
    Refused {
        why: Refusal,
    },
}

/// Where the record has a prompt that a run has taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TakenBy {
    pub run: RunId,
    pub message: u64,
}

impl Request {
    pub fn parse(line: &[u8]) -> Result<Request, Refusal> {
        serde_json::from_slice(line).map_err(|_| Refusal::NotUnderstood)
    }

    /// Whether carrying it out twice would differ from once.
    pub fn has_an_effect(&self) -> bool {
        !matches!(self, Request::Read { .. } | Request::Knock | Request::Dialog)
    }
}

impl Reply {
    pub fn parse(line: &[u8]) -> Option<Reply> {
        serde_json::from_slice(line).ok()
    }

    pub fn taken_by(&self) -> Option<TakenBy> {
        if let Reply::Taken(taken) = self { Some(*taken) } else { None }
    }

    pub fn is_last(&self) -> bool {
        !matches!(self, Reply::Hello { .. } | Reply::Accepted { .. } | Reply::Responding)
    }
}

/// Why a request came to nothing, or may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Refusal {
    NoChannel,
    Gone,
    NoAnswer,
    Asks,
    Works,
    HasDraft,
    NoSuchCommand,
    TooManyHeld,
    RunAborted,
    RunFailed,
    SessionEnded,
    Withdrawn,
    /// Pi had the prompt, and no run came of it.
    NotTaken,
    /// Pi has the prompt for the run's next step.
    NotYetTaken,
    BackInEditor,
    StopsAfterQuestion,
    NotYetStopped,
    MovedOn,
    DialogClosed,
    AnswerForgotten,
    NotUnderstood,
    /// A prompt or a key may still have arrived.
    CutOff,
}

impl Refusal {
    pub fn may_have_arrived(self) -> bool {
        use Refusal::*;
        matches!(self, CutOff | NotTaken | NotYetTaken | BackInEditor | StopsAfterQuestion | NotYetStopped)
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NoChannel => {
                "it has not loaded this release's extension, so run /reload there, or a sandbox hides its channel"
            }
            Self::Gone => "its Pi has gone",
            Self::NoAnswer => "its Pi does not answer",
            Self::Asks => "it has a question open",
            Self::Works => "it is at work",
            Self::HasDraft => "it has a draft in its editor",
            Self::NoSuchCommand => "its Pi has no template, skill or extension's command of that name",
            Self::NotYetTaken => "Pi has it, and the run has not come to it yet",
            Self::BackInEditor => "the run was aborted first, and Pi then puts it in its editor",
            Self::StopsAfterQuestion => "its run stops once its question has been closed",
            Self::NotYetStopped => "its run has been told to stop, and still goes on",
            Self::TooManyHeld => "too many prompts wait for it already",
            Self::RunAborted => "the run before it was aborted",
            Self::RunFailed => "the run before it failed",
            Self::SessionEnded => "its session was ended, reloaded or switched",
            Self::Withdrawn => "it was still busy when the time was up",
            Self::NotTaken => "Pi had it, and began no run: an extension may have taken it",
            Self::MovedOn => "it has been used since it failed",
            Self::DialogClosed => "that dialog no longer has the keyboard",
            Self::AnswerForgotten => "its Pi no longer has that answer",
            Self::NotUnderstood => "its Pi runs another release; run /reload there",
            Self::CutOff => "the connection to its Pi was cut",
        })
    }
}
