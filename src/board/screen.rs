//! The selected agent's screen: when to read it, and which of its lines are worth showing.

use std::time::Duration;

use crate::attention::agent::Agent;
use crate::stored::timeline::AgentState;
use crate::text::{harmless, steers_terminal};
use crate::time::{Boot, Due, Paced, Wall, backoff};
use crate::wire::herdr::PaneId;

/// A held arrow key reads no more often than this.
const MIN_READ_GAP: Duration = Duration::from_millis(80);

/// Herdr announces no output, so a screen that has just changed is read again after this long.
const READ_AGAIN_AFTER: Duration = Duration::from_millis(500);

/// The wait doubles with each read that finds nothing new, up to this.
const LONGEST_WAIT: Duration = Duration::from_secs(4);

/// The screen of an agent at rest is left alone after this many reads that found nothing new.
const SETTLED_AFTER: u32 = 2;

/// No preview is higher or wider than these.
const MAX_LINES: usize = 200;
const MAX_LINE_CHARS: usize = 1000;

/// Pi's footer has two lines, and extensions add a few.
const MAX_FOOTER_LINES: usize = 6;

/// What the screen was read for. When any of this changes, so has the screen.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Subject {
    pane: PaneId,
    is_pi: bool,
    state: Option<AgentState>,
    since: Option<Wall>,
    is_busy: bool,
}

/// Follows the screen of one agent at a time. At most one read is under way, and the lines that it
/// holds are always those of the agent that it follows.
///
/// Call [`follow`](Self::follow) and then [`poll`](Self::poll) on each turn, and answer each pane that
/// `poll` returns with [`handle_read`](Self::handle_read).
#[derive(Debug, Default)]
pub struct ScreenWatch {
    subject: Option<Subject>,
    lines: Vec<String>,
    /// A read remembers the subject that it was started for.
    reads: Paced<Subject>,
    /// Reads in a row that have found nothing new.
    unchanged: u32,
}

impl ScreenWatch {
    pub fn follow(&mut self, now: Boot, agent: Option<&Agent>) {
        let subject = agent.map(|agent| Subject {
            pane: agent.pane.pane_id.clone(),
            is_pi: agent.pane.is_pi(),
            state: agent.standing.state,
            since: agent.standing.since,
            is_busy: agent.is_working() && !agent.is_quiet(),
        });
        if subject == self.subject {
            return;
        }
        if subject.as_ref().map(|subject| &subject.pane) != self.pane() {
            self.lines.clear();
        }
        self.reads.wanted = subject.is_some().then_some(Due::At(now));
        self.subject = subject;
        self.unchanged = 0;
    }

    /// The pane whose screen is to be read now.
    pub fn poll(&mut self, now: Boot) -> Option<PaneId> {
        if !self.reads.is_due(now, MIN_READ_GAP) {
            return None;
        }
        self.reads.begin(now, self.subject.clone()?);
        self.pane().cloned()
    }

    pub fn deadline(&self) -> Option<Boot> {
        self.reads.next(MIN_READ_GAP).map(Due::deadline)
    }

    /// `screen` is `None` if the read failed, and then the lines stay as they were.
    pub fn handle_read(&mut self, now: Boot, screen: Option<&str>) {
        let Some(subject) = self.reads.in_flight.take() else { return };
        // The subject has changed meanwhile, and `follow` has planned the read for the new one.
        if self.reads.wanted.is_some() || self.subject.is_none() {
            return;
        }
        match screen.map(|screen| worth_showing(screen, &subject)) {
            Some(lines) if lines != self.lines => {
                self.lines = lines;
                self.unchanged = 0;
            }
            _ => self.unchanged = self.unchanged.saturating_add(1),
        }
        if subject.is_busy || self.unchanged < SETTLED_AFTER {
            self.reads.wanted = Some(Due::At(now + backoff(READ_AGAIN_AFTER, self.unchanged, LONGEST_WAIT)));
        }
    }

    /// The last lines of the agent's screen, safe for a terminal. There are none until it has been read.
    pub fn lines_of(&self, agent: &Agent) -> &[String] {
        if self.pane() == Some(&agent.pane.pane_id) { &self.lines } else { &[] }
    }

    fn pane(&self) -> Option<&PaneId> {
        self.subject.as_ref().map(|subject| &subject.pane)
    }
}

/// Pi frames its editor and its dialogs alike, and has its footer below. What is inside a frame stays,
/// because that is where a question is.
fn worth_showing(screen: &str, subject: &Subject) -> Vec<String> {
    let mut last_first: Vec<&str> =
        screen.lines().rev().filter(|line| !is_blank(line)).take(MAX_LINES).collect();
    if subject.is_pi
        && let Some(footer) = last_first.iter().take(MAX_FOOTER_LINES + 1).position(|line| is_frame(line))
    {
        last_first.drain(..footer);
    }
    let shown = last_first.into_iter().rev().filter(|line| !is_frame(line) && !is_key_hint(line));
    shown.map(|line| harmless(&line.trim_end().chars().take(MAX_LINE_CHARS).collect::<String>())).collect()
}

/// The sides of an empty box count as blank.
fn is_blank(line: &str) -> bool {
    line.chars().all(|c| c.is_whitespace() || c == '│' || steers_terminal(c))
}

/// The top or the bottom of a frame, which may have a few words in it.
fn is_frame(line: &str) -> bool {
    let line = line.trim().trim_start_matches(['╭', '╰']).trim_end_matches(['╮', '╯']);
    line.starts_with('─') && line.ends_with('─')
}

/// A dialog's own legend would be taken for the board's.
fn is_key_hint(line: &str) -> bool {
    line.trim_start().starts_with("↑↓ ")
}
