//! The inbox: what each session has left for the user, until the user has dealt with it.
//!
//! Nobody keeps it. It follows from each producer's record and the user's marks, and the daemon and every
//! command work it out with `Agent::of`. Only the daemon sees the focus, and it writes a mark for that.
//!
//! | Question | File |
//! |---|---|
//! | Which record is a pane's? | `files.rs` |
//! | When is it believed, and what has it left? | `by_record.rs` |
//! | What if there is none? | `by_tokens.rs` |
//! | What does the row make of an item? | `row.rs` |

pub mod by_record;
pub mod by_tokens;
mod files;
mod item;
pub mod retention;
mod row;

pub use files::{Files, KeptRecord, PaneFiles, RecordFilter};
pub use item::{Item, Pending};
pub use row::{finished_row, follow_inbox};
