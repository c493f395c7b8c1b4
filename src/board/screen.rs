//! The selected agent's screen: when to read it, and which dialog it shows.

use std::time::Duration;

use crate::attention::card::{Card, Seat};
use crate::attention::order::{Order, Outcome, Task};
use crate::board::screen_text::worth_showing;
use crate::channel::{Address, DialogId, Reply, Request, Scope};
use crate::stored::timeline::AgentState;
use crate::time::{Boot, Due, Paced, Wall, backoff};

/// A held arrow key reads no more often than this.
const MIN_READ_GAP: Duration = Duration::from_millis(80);

/// Herdr announces no output, so a screen that has just changed is read again after this long.
const READ_AGAIN_AFTER: Duration = Duration::from_millis(500);

/// The wait doubles with each read that finds nothing new, up to this.
const LONGEST_WAIT: Duration = Duration::from_secs(4);

/// The same two while keys are passed on, when the user is waiting to see what each has done.
const LIVE_READ_AGAIN_AFTER: Duration = Duration::from_millis(2);
const LIVE_LONGEST_WAIT: Duration = Duration::from_millis(250);

/// The screen of an agent at rest is left alone after this many reads that found nothing new.
const SETTLED_AFTER: u32 = 2;

/// What the screen was read for. When any of this changes, so has the screen.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Subject {
    seat: Seat,
    is_pi: bool,
    state: Option<AgentState>,
    since: Option<Wall>,
    /// One dialog can replace another with no change of state.
    may_change: bool,
    /// Where to ask which dialog is open, if it has a question.
    asks_at: Option<Address>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stage {
    AskingForDialog,
    /// The dialog was open before the screen was read, so the screen shows it or something later.
    KnowsDialog(Option<DialogId>),
    ReadingScreen(Option<DialogId>),
}

/// What the preview shows of the agent as it is now.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shown {
    pub dialog: Option<DialogId>,
}

/// Follows the screen of one agent at a time. At most one read is under way, and the lines that it
/// holds are always those of the agent that it follows.
///
/// Call [`follow`](Self::follow) and then [`poll`](Self::poll) on each turn, and answer each order with
/// [`handle_outcome`](Self::handle_outcome).
#[derive(Debug, Default)]
pub struct ScreenWatch {
    subject: Option<Subject>,
    lines: Vec<String>,
    shown: Option<Shown>,
    /// A read remembers the subject that it was started for.
    reads: Paced<(Subject, Stage)>,
    /// Reads in a row that have found nothing new.
    unchanged: u32,
    /// It rises when a read is given up. Answer an order under the number that this had when it was given.
    pub spell: u64,
    is_live: bool,
    is_read_outdated: bool,
    /// A key's reply has just said which dialog is open.
    told_dialog: Option<DialogId>,
}

impl ScreenWatch {
    pub fn follow(&mut self, now: Boot, card: Option<&Card>, is_live: bool) {
        if is_live && !self.is_live {
            self.read_again(now, None);
        }
        self.is_live = is_live;
        let subject = card.map(|card| Subject {
            seat: card.seat(),
            is_pi: card.is_pi(),
            state: card.display,
            since: card.since,
            may_change: card.asks() || (card.back.is_working && !card.back.is_quiet),
            asks_at: card.back.channel.filter(|_| card.asks()),
        });
        if subject == self.subject {
            return;
        }
        if subject.as_ref().map(|subject| &subject.seat) != self.seat() {
            self.lines.clear();
        }
        // A slow server must not keep the next one's screen back.
        if subject.as_ref().map(|subject| &subject.seat.server) != self.seat().map(|seat| &seat.server) {
            self.reads.in_flight = None;
            self.is_read_outdated = false;
            self.spell += 1;
        }
        self.subject = subject;
        self.shown = None;
        self.read_again(now, None);
    }

    pub fn read_again(&mut self, now: Boot, dialog: Option<DialogId>) {
        self.reads.wanted = self.subject.is_some().then_some(Due::At(now));
        self.unchanged = 0;
        self.told_dialog = dialog;
    }

    /// The dialog that is on the preview has closed, and so has any that a read on its way would tell of.
    pub fn forget_dialog(&mut self, now: Boot) {
        self.shown = None;
        self.is_read_outdated = self.reads.in_flight.is_some();
        self.read_again(now, None);
    }

    pub fn poll(&mut self, now: Boot) -> Option<Order> {
        if self.reads.is_due(now, self.gap()) {
            let subject = self.subject.clone()?;
            let told = self.told_dialog.take();
            let Some(address) = subject.asks_at.filter(|_| told.is_none()) else {
                self.reads.begin(now, (subject, Stage::KnowsDialog(told)));
                return self.read_screen();
            };
            let task = Task::Ask(address, Request::Read { scope: Scope::Glance, run: None });
            let order = Order { seat: subject.seat.clone(), task };
            self.reads.begin(now, (subject, Stage::AskingForDialog));
            return Some(order);
        }
        self.read_screen()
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
        let Stage::ReadingScreen(dialog) = stage else {
            let dialog =
                if let Outcome::Reply(Reply::Read(reading)) = outcome { reading.dialog } else { None };
            self.reads.in_flight = Some((subject, Stage::KnowsDialog(dialog)));
            return;
        };
        self.unchanged = self.unchanged.saturating_add(1);
        if let Outcome::Screen(screen) = outcome {
            let lines = worth_showing(screen, subject.is_pi);
            if lines != self.lines && !self.is_live {
                self.unchanged = 0;
            }
            self.lines = lines;
            self.shown = Some(Shown { dialog });
        }
        let wait = if self.is_live {
            backoff(LIVE_READ_AGAIN_AFTER, self.unchanged, LIVE_LONGEST_WAIT)
        } else {
            backoff(READ_AGAIN_AFTER, self.unchanged, LONGEST_WAIT)
        };
        if self.reads.wanted.is_none() && (subject.may_change || self.unchanged < SETTLED_AFTER) {
            self.reads.wanted = Some(Due::At(now + wait));
        }
    }

    /// The last lines of the agent's screen, safe for a terminal. There are none until it has been read.
    pub fn lines_of(&self, card: &Card) -> &[String] {
        if self.seat() == Some(&card.seat()) { &self.lines } else { &[] }
    }

    /// `None` until the screen has been read for the agent as the card has it.
    pub fn shown_of(&self, card: &Card) -> Option<Shown> {
        let subject = self.subject.as_ref()?;
        self.shown.filter(|_| subject.seat == card.seat() && subject.since == card.since)
    }

    fn read_screen(&mut self) -> Option<Order> {
        let (subject, stage) = self.reads.in_flight.as_mut()?;
        let Stage::KnowsDialog(dialog) = *stage else { return None };
        *stage = Stage::ReadingScreen(dialog);
        Some(Order { seat: subject.seat.clone(), task: Task::ReadScreen })
    }

    fn gap(&self) -> Duration {
        if self.is_live { Duration::ZERO } else { MIN_READ_GAP }
    }

    fn seat(&self) -> Option<&Seat> {
        self.subject.as_ref().map(|subject| &subject.seat)
    }
}
