//! Herdr's socket protocol: one JSON line out, one back. Unknown fields are ignored, so later
//! versions of Herdr need no change here.

mod error;
mod event;
mod names;
mod pane;
mod reply;
mod request;
mod view;

pub use crate::wire::herdr::error::HerdrError;
pub use crate::wire::herdr::event::{Event, subscribe_line};
pub use crate::wire::herdr::names::{GS_LABEL, PLUGIN_ID, REMARK_VARIABLE, STORED_ID};
pub use crate::wire::herdr::pane::{Fit, NativeStatus, Pane, PaneId, Place, SessionRef};
pub use crate::wire::herdr::reply::{
    HerdrResult, Plugin, Process, Processes, Reply, Snapshot, Tab, Workspace, Worktrees, read_acceptance,
};
pub use crate::wire::herdr::request::{NativeState, Request, Sequence, StartSource, TokenReport};
pub use crate::wire::herdr::view::{View, ViewInForce};

/// A list takes about 2 kB a pane.
pub const MAX_REPLY_BYTES: usize = 8 << 20;

/// The most panes that we keep anything about; heavy users have about a hundred.
pub const MAX_PANES: usize = 2048;

/// The first `major.minor.patch` in `text`, such as `herdr 0.8.2` or `0.9.0-preview`.
pub fn parse_version(text: &str) -> Option<[u64; 3]> {
    text.split(|c: char| !c.is_ascii_digit() && c != '.').find_map(|word| {
        let mut parts = word.split('.').map(|part| part.parse().ok());
        Some([parts.next()??, parts.next()??, parts.next()??])
    })
}
