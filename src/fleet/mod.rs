//! Several Herdr servers at once. Each keeps its own truth, and a view of them merges what our own command
//! reports on each.
//!
//! | Question | File |
//! |---|---|
//! | What do two of our commands say over `ssh`, and when is the other end gone? | `protocol.rs` |
//! | How is a machine followed, and what becomes of a request when its link fails? | `link.rs` |
//! | How is `ssh` run, and what do its failures mean? | `ssh.rs` |

pub mod link;
pub mod protocol;
pub mod ssh;

use std::collections::BTreeMap;

use crate::agent::Agent;
use crate::agent::request::Outcome;
use crate::wire::server::{Absence, ServerName};

/// A server of `None` is the one that the command was run for.
#[derive(Debug)]
pub enum FleetEvent<Tag> {
    Agents {
        server: Option<ServerName>,
        agents: Vec<Agent>,
        daemon_is_running: bool,
    },
    /// These take the places of their earlier selves in the server's last list.
    Changed {
        server: Option<ServerName>,
        agents: Vec<Agent>,
    },
    /// None of its earlier agents is true any more.
    Absent(Absence),
    /// The server's session has ended, which is no trouble.
    Gone(ServerName),
    Outcome(Tag, Outcome),
}

/// The latest word of each server.
#[derive(Debug, Default)]
pub struct Overview(BTreeMap<Option<ServerName>, Result<Vec<Agent>, Absence>>);

impl Overview {
    /// Gives back an outcome, which is not its business.
    pub fn take<Tag>(&mut self, event: FleetEvent<Tag>) -> Option<(Tag, Outcome)> {
        match event {
            FleetEvent::Agents { server, agents, .. } => self.0.insert(server, Ok(agents)),
            FleetEvent::Changed { server, agents } => {
                replace_changed(self.0.get_mut(&server)?.as_mut().ok()?, agents);
                None
            }
            FleetEvent::Absent(absence) => self.0.insert(absence.server.clone(), Err(absence)),
            FleetEvent::Gone(server) => self.0.remove(&Some(server)),
            FleetEvent::Outcome(tag, outcome) => return Some((tag, outcome)),
        };
        None
    }

    /// In order of need.
    pub fn agents(&self) -> Vec<Agent> {
        let mut agents: Vec<Agent> = self.0.values().flatten().flatten().cloned().collect();
        agents.sort_by(Agent::compare);
        agents
    }

    pub fn absences(&self) -> Vec<Absence> {
        self.0.values().filter_map(|word| word.as_ref().err()).cloned().collect()
    }
}

/// An agent that is not in the list is passed over.
pub fn replace_changed(list: &mut [Agent], changed: Vec<Agent>) {
    for agent in changed {
        if let Some(earlier) =
            list.iter_mut().find(|it| it.pane_id == agent.pane_id && it.server == agent.server)
        {
            *earlier = agent;
        }
    }
}
