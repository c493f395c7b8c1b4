//! A prompt that is being typed for one agent or several, and the earlier ones that ↑ brings back.

use std::collections::VecDeque;

use crate::agent::Agent;
use crate::board::keys::Key;
use crate::board::layout::Size;
use crate::board::line::Line;
use crate::board::list::AgentList;
use crate::board::verb::names_of;
use crate::text::clip;

/// Each may hold a mebibyte.
const MAX_EARLIER: usize = 64;

#[derive(Debug)]
pub struct Prompting {
    /// The agents as they were, so that the prompt cannot reach a session that has taken the place of one.
    pub agents: Vec<Agent>,
    pub line: Line,
    pub steers: bool,
}

impl Prompting {
    /// The first says who gets it, and when.
    pub fn rows(&self, list: &AgentList, room: Size) -> Vec<String> {
        let is_working = |agent: &Agent| list.find(&agent.key()).is_some_and(Agent::is_working);
        let when = match self.agents.iter().any(is_working) {
            _ if self.steers => " (now)",
            true => " (after its run)",
            false => "",
        };
        self.line.labelled_rows(&format!("{}{when}: ", clip(&names_of(&self.agents), room.width / 3)), room)
    }
}

/// The prompts that have been sent from this board, latest first. They are only ever in memory.
#[derive(Debug, Default)]
pub struct History {
    earlier: VecDeque<Line>,
    /// Which of them the field shows, and what had been typed there before.
    recalled: Option<(usize, Line)>,
}

impl History {
    pub fn add(&mut self, line: &Line) {
        self.earlier.retain(|earlier| earlier.text() != line.text());
        self.earlier.push_front(Line::of(line.text()));
        self.earlier.truncate(MAX_EARLIER);
    }

    pub fn begin_a_field(&mut self) {
        self.recalled = None;
    }

    /// ↑ in the field's first line and ↓ in its last go through the earlier prompts. Any other key edits it.
    pub fn edit(&mut self, line: &mut Line, key: Key) {
        let shown = self.recalled.as_ref().map(|(place, _)| *place);
        let wanted = match key {
            Key::Up if line.is_at_first_line() => Some(shown.map_or(0, |place| place + 1)),
            Key::Down if line.is_at_last_line() => shown.and_then(|place| place.checked_sub(1)),
            _ => return line.edit(key),
        };
        if wanted.is_some_and(|place| place >= self.earlier.len()) {
            return;
        }
        let typed = self.recalled.take().map_or_else(|| line.clone(), |(_, typed)| typed);
        *line = wanted.map_or_else(|| typed.clone(), |place| self.earlier[place].clone());
        self.recalled = wanted.map(|place| (place, typed));
    }
}
