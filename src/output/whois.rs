//! The `whois` table. Scripts split it on two spaces, so its columns keep their places.

use crate::agent::Agent;
use crate::style::{Palette, paint};
use crate::text::{ShortText, clip, columns};
use crate::time::Wall;

/// The Node plugin's word for an interruption, which `whois` and `trace` keep.
pub const INTERRUPTED: &str = "Interrumpido";

const GAP: &str = "  ";

/// Which agents `whois` lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// Each Pi, any other pane that has a row from us, and each interrupted pane.
    Pi,
    All,
}

/// The agents in `scope`, in the order of their pane ids.
pub fn listed(mut agents: Vec<Agent>, scope: Scope) -> Vec<Agent> {
    agents.retain(|agent| match scope {
        Scope::Pi => agent.is_pi() || agent.local.row.is_some() || agent.is_interrupted(),
        Scope::All => true,
    });
    agents.sort_by(|one, other| one.pane_id.natural_order().cmp(&other.pane_id.natural_order()));
    agents
}

pub fn table(agents: &[Agent], now: Wall, width: usize, palette: Palette) -> Vec<String> {
    if agents.is_empty() {
        return vec!["(no panes observed)".to_owned()];
    }
    let has_names = agents.iter().any(|agent| agent.name.is_some());
    let mut heading = "PANE  AGENT  STATE  ROLES  WORKSPACE  FOR".to_owned();
    if has_names {
        heading += "  NAME";
    }
    let mut lines = vec![heading];
    for agent in agents {
        let mut line = line(agent, now, width, palette);
        if has_names {
            // A name is never cut, because commands take it.
            let name = agent.name.as_ref().map(ShortText::as_str);
            line += GAP;
            line += &cell(name.unwrap_or_default(), usize::MAX);
        }
        lines.push(line);
    }
    if agents.iter().any(|agent| agent.is_interrupted()) {
        lines.push(format!("{INTERRUPTED}: Pi went away in the middle of its work."));
    }
    lines
}

/// The workspace gets the room that the other cells leave.
fn line(agent: &Agent, now: Wall, width: usize, palette: Palette) -> String {
    let pane = cell(agent.pane_id.as_str(), 12);
    let kind = cell(kind(agent), 8);
    let state = cell(if agent.is_interrupted() { INTERRUPTED } else { &agent.label }, 14);
    let roles = cell(&agent.roles_text(), width.saturating_sub(56).clamp(8, 24));
    let age = agent.age_text(now);
    let used: usize = [&pane, &kind, &state, &roles, &age].iter().map(|cell| columns(cell) + GAP.len()).sum();
    let workspace = cell(&agent.workspace, width.saturating_sub(used).max(1));
    [pane, kind, paint(palette, agent.hue(), &state), roles, workspace, age].join(GAP)
}

/// Such as `pi` or `gs`. For an agent with a name, Herdr shows that in place of its kind.
fn kind(agent: &Agent) -> &str {
    if agent.name.is_some() { agent.kind.as_deref().unwrap_or_default() } else { agent.shown_name() }
}

/// No cell holds two spaces in a row, or has one at an end.
fn cell(text: &str, room: usize) -> String {
    let words: Vec<&str> = text.split(' ').filter(|word| !word.is_empty()).collect();
    if words.is_empty() { "-".to_owned() } else { clip(&words.join(" "), room) }
}
