//! What the extension tells the producer: one JSON object a line, named by its `type`.

mod call;
mod evidence;
mod task;
mod values;

use serde::{Deserialize, Serialize};

use crate::wire::cause::Cause;
pub use crate::wire::fact::call::{Call, LaunchRequest, Purpose};
pub use crate::wire::fact::evidence::{ChangeEvidence, EvidenceLine, FileText, OwnEdit};
pub use crate::wire::fact::task::{DelegateName, Job, MessageKind, Mode, Task, TaskStatus};
pub use crate::wire::fact::values::{
    IdHash, InputSource, KeyUse, PermissionState, SessionReason, StopReason, SummaryReason,
};

/// The extension, the producer and the channel change together, and each refuses another number.
pub const PROTOCOL: u32 = 2;

/// Two 64 KiB snapshots, escaped at six bytes a byte, still fit.
pub const MAX_LINE_BYTES: usize = 1 << 20;

/// One line from the extension. It says what happened in Pi, never what the row should be.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Fact {
    Start(Start),
    /// Comes in place of the start. Pi asks whether to trust its folder, until the shutdown.
    TrustPrompt {
        predecessor: Option<String>,
    },
    /// Something in the extension has failed. `site` is a fixed phrase that says where.
    Fault {
        site: String,
    },
    /// Everything from before the start has been sent.
    Ready,
    /// The answer to a probe.
    Host(Host),
    /// Pi's name for the session has been set, or cleared.
    Name {
        name: Option<String>,
    },
    /// The user has pressed a key.
    Key {
        does: Option<KeyUse>,
    },
    /// An answer or a tool has sent more output. It comes at most once in five seconds.
    Alive,
    /// Pi has been given a prompt, by the user or by an extension. It may be one that steers a run.
    Input(Input),
    /// Pi has no key for its model, and has turned the prompt down.
    PromptRefused {
        sent: Option<u64>,
    },
    /// A prompt has reached the model's side of a run.
    UserMessage {
        /// The input that it came from, if its text shows that.
        input: Option<Input>,
        /// The id of the request that sent it, or zero if that was an earlier producer's.
        sent: Option<u64>,
    },
    AgentStart,
    AssistantMessage {
        stop_reason: Option<StopReason>,
        /// Only a message with some text has one.
        answer: Option<AnswerId>,
        /// What is known of an error.
        cause: Option<Cause>,
        provider: Option<String>,
        lasts_s: Option<u32>,
    },
    /// The model has begun to say something to a prompt that the channel sent.
    Responded,
    /// The prompt of this request has been given to Pi.
    Sent {
        id: u64,
    },
    Reply(PiReply),
    /// A command of the user's is about to stop the run, or Pi.
    StopRequested {
        quits: bool,
    },
    /// The run has been told to stop.
    Abort {
        timing: DialogTiming,
    },
    /// Pi is on its way out, and the shutdown follows.
    Quit {
        timing: DialogTiming,
        /// Pi gives its terminal back first, unless a signal is what ends it.
        left_terminal: bool,
    },
    Settled {
        #[serde(default)]
        aborted: bool,
        #[serde(default)]
        host: Host,
    },
    CompactStart {
        reason: Option<SummaryReason>,
        /// Older Pis call themselves idle while they compact.
        idle: Option<bool>,
    },
    CompactEnd,
    ToolStart(Call),
    /// Pi's `tool_call`: the same call again, with its arguments coerced.
    ToolCall(Call),
    ToolEnd {
        #[serde(deserialize_with = "values::from_text")]
        id: IdHash,
        #[serde(default)]
        failed: bool,
        task: Option<Task>,
    },
    TaskMessage {
        #[serde(rename = "custom_type")]
        kind: MessageKind,
        task: Task,
    },
    Tasks {
        session_id: String,
        tasks: Vec<Task>,
    },
    /// Every delegate that one extension has, in the order in which they began.
    Delegates {
        #[serde(deserialize_with = "values::from_text")]
        source: IdHash,
        delegates: Vec<Task>,
    },
    /// `herdr:busy`, whose raises and releases are counted.
    Busy {
        active: bool,
    },
    Jobs {
        session_id: String,
        jobs: Vec<Job>,
    },
    DialogOpen {
        timing: DialogTiming,
    },
    DialogClose,
    /// A dialog has opened while another is open.
    InnerDialogOpen {
        timing: DialogTiming,
    },
    /// The last of those has closed.
    InnerDialogClose,
    /// Pi has started its extensions. It comes only if a dialog opened meanwhile.
    StartedUp,
    Blocked {
        #[serde(deserialize_with = "values::from_text")]
        channel: IdHash,
        active: bool,
    },
    Permission {
        #[serde(deserialize_with = "values::from_text")]
        id: IdHash,
        state: PermissionState,
    },
    Change {
        session_id: String,
        evidence: EvidenceLine,
    },
    /// A change that Pi's own `write` or `edit` made.
    Edit(OwnEdit),
    Shutdown {
        reason: Option<SessionReason>,
    },
    #[serde(other)]
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
pub struct Input {
    pub source: Option<InputSource>,
    pub timing: DialogTiming,
}

/// Names one message of the model's in its session.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AnswerId(pub u64);

/// The first line of a session.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Start {
    pub protocol: u32,
    pub reason: Option<SessionReason>,
    pub session_id: String,
    pub session_file: Option<String>,
    #[serde(default)]
    pub cwd: String,
    #[serde(default)]
    pub host: Host,
    pub name: Option<String>,
    /// The session already holds the result of a `write` or an `edit`.
    #[serde(default)]
    pub has_edits: bool,
    #[serde(default)]
    pub rivals: Rivals,
    /// The last checkpoint of this session, when its producer is being replaced.
    pub checkpoint: Option<String>,
    /// The last checkpoint of the session before, in the same Pi process.
    pub predecessor: Option<String>,
}

/// Which of the extensions that ours replaces are named on Pi's command line, where no exclusion reaches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Rivals {
    pub herdrs: bool,
    pub moshis: bool,
}

/// What Pi says of itself when it is asked. Any part can be missing.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct Host {
    pub idle: Option<bool>,
    pub model: Option<String>,
    pub context_percent: Option<f64>,
    /// Of the whole session, in dollars.
    pub cost: Option<f64>,
}

/// Why a line was dropped. The reasons are fixed words, because the line may hold private text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BadLine {
    TooLong,
    NotJson,
    WrongShape,
}

impl BadLine {
    pub fn reason(self) -> &'static str {
        match self {
            Self::TooLong => "dropped a line from the extension: longer than 1 MiB",
            Self::NotJson => "dropped a line from the extension: not JSON",
            Self::WrongShape => "dropped a line from the extension: a field is missing or of the wrong type",
        }
    }
}

impl Fact {
    pub fn parse(line: &[u8]) -> Result<Fact, BadLine> {
        serde_json::from_slice(line)
            .map_err(|error| if error.is_data() { BadLine::WrongShape } else { BadLine::NotJson })
    }
}

/// What came just before a dialog. Pi does not say who opened one, so this is all there is to go on.
/// Milliseconds since each thing last happened, on the extension's clock. `None` means never.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub struct DialogTiming {
    /// A key that can open a dialog, which plain typing cannot.
    pub key_ms: Option<u64>,
    /// A key with which the user can end a run, such as Esc or the Enter after a command.
    pub stop_key_ms: Option<u64>,
    pub paste_ms: Option<u64>,
    /// The start or end of a tool, the end of an answer, or the end of a run.
    pub step_ms: Option<u64>,
    pub prompt_ms: Option<u64>,
    /// The previous dialog closed.
    pub closed_ms: Option<u64>,
    /// Pi is still starting its extensions.
    #[serde(default)]
    pub starting: bool,
    /// The dialog is an overlay that leaves the keyboard to the editor.
    #[serde(default)]
    pub takes_no_keys: bool,
}

/// The extension's reply to a request of the producer's.
/// A long one comes in several lines, whose `text` and `paths` are to be joined.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct PiReply {
    pub id: u64,
    pub goes_on: bool,
    /// Nothing was done, because Pi is no longer as the request took it to be.
    pub declined: bool,
    /// Set in the reply to a knock.
    pub is_alive: bool,
    /// The prompt was an extension's command, which need not begin a run.
    pub is_command: bool,
    /// Why Pi has declined to quit.
    pub has_draft: bool,
    /// An answer, the lines of a dialog, or what `pi --session` takes.
    pub text: Option<String>,
    pub is_of_an_earlier_prompt: bool,
    pub is_cut: bool,
    /// Every file that the session may have changed.
    pub paths: Vec<String>,
    pub dialog: Option<u64>,
    pub title: Option<String>,
}
