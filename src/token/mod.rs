//! The grammar of every `gentle_*` token. The producer and the daemon meet here and nowhere else.

mod field;
mod held;
mod role;
pub mod row;
mod signal;
mod signals;
mod status;
pub mod style;

pub use field::{Id, Label, Refusal, SessionHash, ShortId, Value};
pub use held::Tokens;
pub use role::Role;
pub use signal::{Body, Claim, MAX_FINISH_LIFETIME, Signal, Token, Totals};
pub use signals::Signals;
pub use status::{LEAN_SIGNALS, LIFETIME, Status};

/// Names to set, or to clear with `None`.
pub type Patch = Vec<(&'static str, Option<Value>)>;

/// Herdr refuses a report that would leave a pane with more tokens than this.
pub const PANE_SLOTS: usize = 32;

/// Herdr refuses a report that names more tokens than this, clears included.
pub const REPORT_SLOTS: usize = 16;
