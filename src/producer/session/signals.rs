//! Signals by which an extension says that it waits for the user.

use serde::{Deserialize, Serialize};

use crate::wire::fact::IdHash;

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
