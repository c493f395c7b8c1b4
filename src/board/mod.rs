//! The board: every agent in order of need, filtered as the user types, and dealt with in place.
//!
//! | Part | Files |
//! |---|---|
//! | What a key does | `keys.rs` decodes it, `mode.rs` says who gets it, and `presses.rs` carries it out |
//! | The list | `list.rs` has the filter and the selection, `column.rs` the cells, and `layout.rs` their room |
//! | Under it | `preview.rs` draws what `screen.rs` and `readings.rs` have fetched, in the rows of `wrap.rs` |
//! | Acting on an agent | `answering.rs` passes keys once `dialog.rs` says that all has been seen, and `outgoing.rs` follows prompts and retries |

mod answering;
mod column;
mod dialog;
pub mod draw;
pub mod keys;
mod layout;
mod line;
mod list;
mod mode;
mod outgoing;
mod presses;
mod preview;
mod readings;
mod screen;
mod state;
mod wrap;

pub use layout::{Looks, Size};
pub use state::{Board, Exit, Purpose};
