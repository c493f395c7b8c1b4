//! The far end of a link. It tells only what has changed, so a machine at rest sends nothing but beats.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::agent::Agent;
use crate::fleet::news::FleetEvent;
use crate::fleet::protocol::FromRemote;
use crate::wire::herdr::PaneId;
use crate::wire::json_line;
use crate::wire::server::{ServerName, SessionName};

pub const BEAT_EVERY: Duration = Duration::from_secs(3);
/// Three beats, and time for the last to arrive.
pub const HEARD_WITHIN: Duration = Duration::from_secs(3 * BEAT_EVERY.as_secs() + 1);

#[derive(Default)]
pub struct AgentDiffer(BTreeMap<SessionName, BTreeMap<PaneId, Vec<u8>>>);

impl AgentDiffer {
    /// Each server goes by the name of its session.
    pub fn tell(&mut self, news: FleetEvent<u64>) -> Option<FromRemote> {
        let session_of = |server: Option<ServerName>| SessionName::parse(server?.as_str());
        match news {
            FleetEvent::Agents { server, agents, .. } => self.tell_agents(session_of(server)?, agents),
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

    fn tell_agents(&mut self, session: SessionName, mut agents: Vec<Agent>) -> Option<FromRemote> {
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
