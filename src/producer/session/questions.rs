//! What counts as a question: see [`Questions::is_asking`].

use serde::{Deserialize, Serialize};

use crate::producer::session::calls::OpenCalls;
use crate::producer::session::delegates::Delegates;
use crate::producer::session::dialog::{AtWork, Dialog};
use crate::producer::session::signals::Signals;
use crate::wire::fact::{DialogTiming, IdHash, PermissionState};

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
