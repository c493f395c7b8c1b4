//! The inbox: what each session has left for the user, until the user has dealt with it.
//!
//! Nobody keeps it. It follows from each producer's record and the user's marks, and the daemon and every
//! command work it out with [`Standing::of`]. Only the daemon sees the focus, and it writes a mark for that.
//!
//! | Question | File |
//! |---|---|
//! | Which record is a pane's? | `files.rs` |
//! | When is it believed, and what has it left? | `by_record.rs` |
//! | What if there is none? | `by_tokens.rs` |
//! | What are an agent's state, need, rank and age? | `standing.rs` |
//! | What does the row make of an item? | `row.rs` |
//! | What can be dismissed? | `marking.rs` |

mod by_record;
mod by_tokens;
mod files;
mod item;
mod marking;
pub mod retention;
mod row;
mod standing;

pub use files::{Files, KeptRecord, PaneFiles, RecordFilter};
pub use item::{Item, Pending};
pub use marking::NotMarked;
pub use row::{follow_inbox, inbox_word};
pub use standing::{Evidence, Need, Rank, Standing};
