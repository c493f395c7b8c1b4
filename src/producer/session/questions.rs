//! What counts as a question: see [`Questions::is_asking`].

use serde::{Deserialize, Serialize};

use crate::producer::session::calls::OpenCalls;
use crate::producer::session::delegates::Delegates;
use crate::producer::session::dialog::{AtWork, Dialog};
use crate::token::{Label, ShortId};
use crate::wire::fact::{DialogTiming, IdHash, PermissionState};
use crate::wire::moshi::Message;

/// The dialogs and the signals that may mean that the user is being asked something.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Questions {
    dialog: Dialog,
    /// The dialogs that have opened over it. The user's menu must not hide a question.
    #[serde(default)]
    inner_dialog: Dialog,
    channels: Signals,
    permissions: Signals,
    /// A question has held Pi's start up, and the next extension may have one too. They count as one, so
    /// that no prompt is sent between them, whose Enter would answer the second.
    #[serde(default)]
    start_up_asks: bool,
}

impl Questions {
    pub fn is_asking(&self, calls: &OpenCalls, delegates: &Delegates) -> bool {
        calls.any_asks()
            || self.start_up_asks
            || self.channels.any_raised()
            || self.permissions.any_raised()
            || self.dialog.is_question()
            || self.inner_dialog.is_question()
            || (self.dialog.is_open() && delegates.any_waiting())
    }

    pub fn dialog_opened(&mut self, timing: DialogTiming, at_work: AtWork) {
        self.dialog.open(timing, at_work);
        self.start_up_asks |= self.dialog.is_question() && timing.starting;
    }

    pub fn dialog_closed(&mut self) {
        self.dialog.close();
        self.inner_dialog.close();
    }

    pub fn inner_dialog_opened(&mut self, timing: DialogTiming, at_work: AtWork) {
        self.inner_dialog.open(timing, at_work);
        self.start_up_asks |= self.inner_dialog.is_question() && timing.starting;
    }

    pub fn inner_dialog_closed(&mut self) {
        self.inner_dialog.close();
    }

    pub fn started_up(&mut self) {
        self.start_up_asks = false;
    }

    pub fn channel_raised(&mut self, channel: IdHash) {
        self.channels.raise(channel);
    }

    pub fn channel_released(&mut self, channel: IdHash) {
        // If two extensions raised it, an open dialog is the question of the one that has not released it.
        if self.channels.raises(channel) > 1 {
            self.dialog.take_as_question();
        }
        self.channels.release(channel);
    }

    pub fn permission_changed(&mut self, request: IdHash, state: PermissionState) {
        match state {
            PermissionState::Waiting => self.permissions.raise(request),
            PermissionState::Decided => self.permissions.release(request),
        }
    }

    /// The run goes on, so it is not waiting for the dialog. A delegate still may be.
    pub fn run_moved_on(&mut self, delegates: &Delegates) {
        self.start_up_asks = false;
        for dialog in [&mut self.dialog, &mut self.inner_dialog] {
            if delegates.any_unfinished() {
                dialog.settle_doubt();
            } else {
                dialog.take_as_users();
            }
        }
    }

    /// A permission prompt that is still open after its run can only be a delegate's.
    pub fn run_ended(&mut self) {
        self.dialog.settle_doubt();
        self.inner_dialog.settle_doubt();
        self.permissions.mark_overdue();
    }

    /// The user has sent a prompt or pressed Esc, and so is not being kept by a question.
    pub fn user_moved_on(&mut self, delegates: &Delegates) {
        self.channels.mark_overdue();
        self.permissions.mark_overdue();
        self.run_moved_on(delegates);
    }

    pub fn no_delegate_remains(&mut self) {
        self.channels.drop_overdue();
        self.permissions.drop_overdue();
    }
}

/// Far more than a user can have open at once.
const MAX_SIGNALS: usize = 1024;

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Signal {
    id: IdHash,
    raises: u32,
    /// The signal has outlived what could have raised it, unless that was a delegate.
    is_overdue: bool,
}

/// The signals that are raised. None can stay so for ever, since an extension may never release it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Signals(Vec<Signal>);

impl Signals {
    pub fn any_raised(&self) -> bool {
        !self.0.is_empty()
    }

    pub fn raises(&self, id: IdHash) -> u32 {
        self.0.iter().find(|signal| signal.id == id).map_or(0, |signal| signal.raises)
    }

    pub fn raise(&mut self, id: IdHash) {
        let raises = self.raises(id).saturating_add(1);
        self.release(id);
        if self.0.len() < MAX_SIGNALS {
            self.0.push(Signal { id, raises, is_overdue: false });
        }
    }

    /// Some extensions raise a signal again to change its label, so one release ends all its raises.
    pub fn release(&mut self, id: IdHash) {
        self.0.retain(|signal| signal.id != id);
    }

    pub fn mark_overdue(&mut self) {
        for signal in &mut self.0 {
            signal.is_overdue = true;
        }
    }

    pub fn drop_overdue(&mut self) {
        self.0.retain(|signal| !signal.is_overdue);
    }
}

/// The open question and the open review. Causes that overlap make one episode.
/// An id stays the same for as long as its episode lasts.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Episodes {
    salt: u32,
    questions_asked: u32,
    question: Option<ShortId>,
    review: Option<ShortId>,
}

impl Episodes {
    pub fn new(salt: u32) -> Episodes {
        Episodes { salt, ..Episodes::default() }
    }

    pub fn question(&self) -> Option<&ShortId> {
        self.question.as_ref()
    }

    pub fn review(&self) -> Option<&ShortId> {
        self.review.as_ref()
    }

    /// Returns a message if no question was open.
    pub fn open_question(&mut self, tool: Option<Label>) -> Option<Message> {
        if self.question.is_some() {
            return None;
        }
        self.questions_asked = self.questions_asked.saturating_add(1);
        let id = ShortId::question(self.questions_asked, self.next_salt());
        self.question = Some(id.clone());
        Some(Message::Question { id, tool })
    }

    /// Returns a message if a question was open.
    pub fn close_question(&mut self) -> Option<Message> {
        Some(Message::Answered { id: self.question.take()? })
    }

    pub fn open_review(&mut self) {
        if self.review.is_none() {
            self.review = Some(ShortId::review(self.next_salt()));
        }
    }

    pub fn close_review(&mut self) {
        self.review = None;
    }

    /// Derived rather than drawn, so that replaying facts after a restart gives the same ids.
    fn next_salt(&mut self) -> u32 {
        self.salt = self.salt.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        self.salt
    }
}
