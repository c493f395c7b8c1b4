//! The selected agent's dialog, or else its screen, and when to read it.

use std::time::Duration;

use crate::agent::request::{AgentRequest, Outcome, RequestKind};
use crate::agent::{Agent, AgentKey};
use crate::board::dialog::DialogView;
use crate::channel::{Address, Dialog, DialogId, Reply, Request};
use crate::time::{Backoff, Boot, Due, Paced, Wall};
use crate::token::cell::AgentState;

/// A held arrow key reads no more often than this.
const MIN_READ_GAP: Duration = Duration::from_millis(80);

/// Herdr announces no output, so a screen is read again, and less often with each read that finds nothing new.
const PAUSES: Backoff = Backoff::new(Duration::from_millis(500), Duration::from_secs(4));

/// The same while keys are passed on, when the user is waiting to see what each has done.
const LIVE_PAUSES: Backoff = Backoff::new(Duration::from_millis(2), LIVE_LONGEST_WAIT);
const LIVE_LONGEST_WAIT: Duration = Duration::from_millis(250);

/// The screen of an agent at rest is left alone after this many reads that found nothing new.
const SETTLED_AFTER: u32 = 2;

/// What the screen was read for. When any of this changes, so has the screen.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Subject {
    agent_key: AgentKey,
    state: Option<AgentState>,
    since: Option<Wall>,
    asks: bool,
    /// One dialog can replace another with no change of state.
    may_change: bool,
    /// Where to ask which dialog is open, if it has a question.
    asks_at: Option<Address>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Stage {
    AskingForDialog,
    /// The agent's Pi has given no dialog, and the screen is to be read in its place.
    LacksDialog(Shown),
    ReadingScreen(Shown),
}

/// What the preview shows of the agent as it is now.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Shown {
    Dialog(DialogId),
    Screen,
    /// The screen, because its Pi could not be asked for this reason.
    ScreenOnly(String),
}

/// Follows the screen of one agent at a time. At most one read is under way, and the lines that it
/// holds are always those of the agent that it follows.
///
/// Call [`follow`](Self::follow) and then [`poll`](Self::poll) on each turn, and answer each request with
/// [`handle_outcome`](Self::handle_outcome).
#[derive(Debug, Default)]
pub struct ScreenWatch {
    subject: Option<Subject>,
    view: DialogView,
    /// The dialog in `view`, which outlasts `shown`.
    viewed: Option<DialogId>,
    shown: Option<Shown>,
    /// A read remembers the subject that it was started for.
    reads: Paced<(Subject, Stage)>,
    /// Reads in a row that have found nothing new.
    unchanged: u32,
    /// The number rises when a read is given up. Answer a request under the number that this had when it was given.
    pub generation: u64,
    is_live: bool,
    is_read_outdated: bool,
}

impl ScreenWatch {
    pub fn follow(&mut self, now: Boot, agent: Option<&Agent>, is_live: bool) {
        if is_live && !self.is_live {
            self.read_again(now);
        }
        self.is_live = is_live;
        let subject = agent.map(|agent| Subject {
            agent_key: agent.key(),
            state: agent.state,
            since: agent.since,
            asks: agent.asks(),
            may_change: agent.asks() || (agent.is_working() && !agent.is_quiet()),
            asks_at: agent.channel.filter(|_| agent.asks()),
        });
        if subject == self.subject {
            return;
        }
        if subject.as_ref().map(|subject| &subject.agent_key) != self.agent_key() {
            (self.view, self.viewed) = (DialogView::of_screen(), None);
        }
        // A slow server must not keep the next one's screen back.
        if subject.as_ref().map(|subject| &subject.agent_key.server)
            != self.agent_key().map(|agent_key| &agent_key.server)
        {
            self.reads.in_flight = None;
            self.is_read_outdated = false;
            self.generation += 1;
        }
        self.subject = subject;
        self.shown = None;
        self.read_again(now);
    }

    /// What a read on its way would bring is from before the key.
    pub fn handle_key_sent(&mut self) {
        self.is_read_outdated = self.reads.in_flight.is_some();
        self.reads.wanted = None;
    }

    /// A Pi's reply to a key has its dialog as it is now.
    pub fn handle_key_passed(&mut self, now: Boot, dialog: Option<&Dialog>) {
        self.read_again(now);
        if let Some(dialog) = dialog {
            self.show(Shown::Dialog(dialog.id), &dialog.text, true);
            self.reads.wanted = Some(Due::At(now + LIVE_LONGEST_WAIT / 4));
        }
    }

    /// The dialog that is on the preview has closed, and so has any that a read on its way would tell of.
    pub fn forget_dialog(&mut self, now: Boot) {
        self.shown = None;
        self.is_read_outdated = self.reads.in_flight.is_some();
        self.read_again(now);
    }

    /// A dialog that was hidden or loading at the last read may have the keyboard by now.
    pub fn ask_again_for_a_missing_dialog(&mut self, now: Boot) {
        let is_asked = self.subject.as_ref().is_some_and(|subject| subject.asks_at.is_some());
        if is_asked && !matches!(self.shown, Some(Shown::Dialog(_))) {
            self.forget_dialog(now);
        }
    }

    pub fn poll(&mut self, now: Boot) -> Option<AgentRequest> {
        if self.reads.is_due(now, self.gap()) {
            let subject = self.subject.clone()?;
            if let Some(address) = subject.asks_at {
                let request = AgentRequest {
                    agent_key: subject.agent_key.clone(),
                    kind: RequestKind::Ask(address, Request::Dialog),
                };
                self.reads.begin(now, (subject, Stage::AskingForDialog));
                return Some(request);
            }
            self.reads.begin(now, (subject, Stage::LacksDialog(Shown::Screen)));
        }
        let (subject, stage) = self.reads.in_flight.as_mut()?;
        let Stage::LacksDialog(shown) = stage else { return None };
        *stage = Stage::ReadingScreen(shown.clone());
        Some(AgentRequest { agent_key: subject.agent_key.clone(), kind: RequestKind::ReadScreen })
    }

    pub fn deadline(&self) -> Option<Boot> {
        self.reads.next(self.gap()).map(Due::deadline)
    }

    /// If the screen could not be read, the lines stay as they were.
    pub fn handle_outcome(&mut self, now: Boot, outcome: &Outcome) {
        let Some((subject, stage)) = self.reads.in_flight.take() else { return };
        // Whatever has outdated this read has planned the next.
        if std::mem::take(&mut self.is_read_outdated) || Some(&subject) != self.subject.as_ref() {
            return;
        }
        self.unchanged = self.unchanged.saturating_add(1);
        match (stage, outcome) {
            (_, Outcome::Reply(Reply::Dialog { dialog: Some(dialog) })) => {
                self.show(Shown::Dialog(dialog.id), &dialog.text, false);
            }
            (Stage::AskingForDialog, _) => {
                let shown = outcome.complaint().map_or(Shown::Screen, Shown::ScreenOnly);
                self.reads.in_flight = Some((subject, Stage::LacksDialog(shown)));
                return;
            }
            (Stage::ReadingScreen(shown), Outcome::Screen(screen)) => self.show(shown, screen, false),
            _ => {}
        }
        let wait = if self.is_live { LIVE_PAUSES } else { PAUSES }.pause_after(self.unchanged);
        if self.reads.wanted.is_none() && (subject.may_change || self.unchanged < SETTLED_AFTER) {
            self.reads.wanted = Some(Due::At(now + wait));
        }
    }

    /// The view is empty until the agent has been read.
    pub fn view_of(&mut self, agent: &Agent) -> Option<&mut DialogView> {
        (self.agent_key() == Some(&agent.key())).then_some(&mut self.view)
    }

    pub fn view(&self) -> &DialogView {
        &self.view
    }

    /// `None` until the screen has been read for the agent as the agent has it.
    pub fn shown_of(&self, agent: &Agent) -> Option<&Shown> {
        let subject = self.subject.as_ref()?;
        self.shown.as_ref().filter(|_| subject.agent_key == agent.key() && subject.since == agent.since)
    }

    fn read_again(&mut self, now: Boot) {
        self.reads.wanted = self.subject.is_some().then_some(Due::At(now));
        self.unchanged = 0;
    }

    fn show(&mut self, shown: Shown, text: &str, is_after_a_key: bool) {
        let dialog = if let Shown::Dialog(id) = shown { Some(id) } else { None };
        if std::mem::replace(&mut self.viewed, dialog) != dialog {
            self.view = if dialog.is_some() { DialogView::default() } else { DialogView::of_screen() };
        }
        let asks = self.subject.as_ref().is_some_and(|subject| subject.asks);
        let has_changed = if asks {
            self.view.set_text(text, is_after_a_key)
        } else {
            self.view.set_text(&lines_with_words(text), false)
        };
        if has_changed && !self.is_live {
            self.unchanged = 0;
        }
        self.shown = Some(shown);
    }

    fn gap(&self) -> Duration {
        if self.is_live { Duration::ZERO } else { MIN_READ_GAP }
    }

    fn agent_key(&self) -> Option<&AgentKey> {
        self.subject.as_ref().map(|subject| &subject.agent_key)
    }
}

/// Where nothing is asked, blank lines and bare frames would only take the room of what the agent has said.
fn lines_with_words(screen: &str) -> String {
    let is_filler = |c: char| c.is_whitespace() || ('─'..='╿').contains(&c);
    screen.lines().filter(|line| !line.chars().all(is_filler)).collect::<Vec<_>>().join("\n")
}
