//! The JSON lines of `gentle-status link`. The far end speaks first, so that whatever a login script prints before
//! that can be passed over. Both ends must have the same protocol number, and both send beats.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::agent::Agent;
use crate::agent::request::{Outcome, ServerRequest};
use crate::channel;
use crate::fleet::FleetEvent;
use crate::time::{Boot, Wall};
use crate::wire::herdr::PaneId;
use crate::wire::json_line;
use crate::wire::server::{ServerName, SessionName};

/// The longest prompt fits in the first, and the longest answer in the second.
pub const MAX_BYTES_TO_REMOTE: usize = 2 * channel::MAX_REQUEST_BYTES;
pub const MAX_BYTES_FROM_REMOTE: usize = 2 * channel::MAX_REPLY_BYTES;

const BEAT_EVERY: Duration = Duration::from_secs(3);
/// Two beats, and time for the last to arrive.
const FAR_END_BEARS: Duration = Duration::from_secs(2 * BEAT_EVERY.as_secs() + 1);
/// One beat more, so that the far end has stopped all that it began by the time that the near end gives up.
const NEAR_END_BEARS: Duration = FAR_END_BEARS.saturating_add(BEAT_EVERY);

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FromRemote {
    #[serde(rename = "gentle_link")]
    Hello {
        now: Wall,
        /// A greeting with none reads as zero, so that its remedy can be named.
        #[serde(default)]
        protocol: u32,
    },
    /// `panes` are all of the session's agents, and `changed` those that differ from what was sent before.
    Agents {
        session: SessionName,
        panes: Vec<PaneId>,
        changed: Vec<Agent>,
    },
    /// The same, while no agent has come or gone.
    Changed {
        session: SessionName,
        agents: Vec<Agent>,
    },
    Absent {
        session: SessionName,
        why: String,
    },
    Gone {
        session: SessionName,
    },
    /// Every session has been told of once.
    Settled,
    Outcome {
        id: u64,
        outcome: Outcome,
    },
    Beat,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToRemote {
    /// Asks for the agents of every session, and from then on for their changes.
    Watch,
    Request {
        id: u64,
        session: SessionName,
        request: ServerRequest,
    },
    Beat,
}

/// When one end of a link sends a beat, and when it takes the other end for gone.
#[derive(Clone, Copy, Debug)]
pub struct Heartbeat {
    bears_silence_for: Duration,
    heard_at: Boot,
    beat_at: Boot,
}

impl Heartbeat {
    pub fn at_near_end(now: Boot) -> Heartbeat {
        Heartbeat { bears_silence_for: NEAR_END_BEARS, heard_at: now, beat_at: now + BEAT_EVERY }
    }

    pub fn at_far_end(now: Boot) -> Heartbeat {
        Heartbeat { bears_silence_for: FAR_END_BEARS, ..Heartbeat::at_near_end(now) }
    }

    /// Any bytes count, since one long line can take a slow network many seconds.
    pub fn handle_bytes(&mut self, now: Boot) {
        self.heard_at = now;
    }

    /// Says whether to send a beat now.
    pub fn poll(&mut self, now: Boot) -> bool {
        let is_due = self.beat_at <= now;
        if is_due {
            self.beat_at = now + BEAT_EVERY;
        }
        is_due
    }

    /// Ask only after reading, or an end that was itself held up would blame the other.
    pub fn is_silent(&self, now: Boot) -> bool {
        now.since(self.heard_at) >= self.bears_silence_for
    }

    pub fn deadline(&self) -> Boot {
        self.beat_at.min(self.heard_at + self.bears_silence_for)
    }
}

impl FromRemote {
    pub fn parse(line: &[u8]) -> Option<FromRemote> {
        serde_json::from_slice(line).ok()
    }
}

/// Keeps the far end to what has changed, so a machine at rest sends nothing but beats.
#[derive(Default)]
pub struct AgentDiffer(BTreeMap<SessionName, BTreeMap<PaneId, Vec<u8>>>);

impl AgentDiffer {
    /// Each server goes by the name of its session.
    pub fn message_for(&mut self, event: FleetEvent<u64>) -> Option<FromRemote> {
        let session_of = |server: Option<ServerName>| SessionName::parse(server?.as_str());
        match event {
            FleetEvent::Agents { server, agents, .. } => self.changes(session_of(server)?, agents),
            FleetEvent::Changed { server, mut agents } => {
                let session = session_of(server)?;
                let sent = self.0.get_mut(&session)?;
                agents.retain(|agent| {
                    let line = json_line(agent);
                    sent.insert(agent.pane_id.clone(), line.clone()) != Some(line)
                });
                (!agents.is_empty()).then_some(FromRemote::Changed { session, agents })
            }
            FleetEvent::Absent(absence) => {
                let session = session_of(absence.server)?;
                self.0.remove(&session);
                Some(FromRemote::Absent { session, why: absence.why })
            }
            FleetEvent::Gone(server) => {
                let session = session_of(Some(server))?;
                self.0.remove(&session);
                Some(FromRemote::Gone { session })
            }
            FleetEvent::Outcome(id, outcome) => Some(FromRemote::Outcome { id, outcome }),
        }
    }

    fn changes(&mut self, session: SessionName, mut agents: Vec<Agent>) -> Option<FromRemote> {
        let lines: BTreeMap<PaneId, Vec<u8>> =
            agents.iter().map(|agent| (agent.pane_id.clone(), json_line(agent))).collect();
        let sent = self.0.get(&session);
        if sent == Some(&lines) {
            return None;
        }
        agents.retain(|agent| sent.and_then(|sent| sent.get(&agent.pane_id)) != lines.get(&agent.pane_id));
        let panes = lines.keys().cloned().collect();
        self.0.insert(session.clone(), lines);
        Some(FromRemote::Agents { session, panes, changed: agents })
    }
}
