//! The board: every agent in order of need, filtered as the user types, and dealt with in place.
//!
//! | Part | Files |
//! |---|---|
//! | What a key does | `keys.rs` decodes it, `mode.rs` says who gets it, and `presses.rs` carries it out |
//! | What is shown | `render.rs` chooses it from `state.rs`, and `draw.rs` makes the lines |
//! | The list | `list.rs` has the filter, the selection and the marks, `column.rs` the cells, and `layout.rs` their room |
//! | Under it | `preview.rs` draws what `screen.rs` and `readings.rs` have fetched, in the rows of `wrap.rs` |
//! | What can be done to agents | `verb.rs` lists it, and `acting.rs` does it |
//! | Typing | `line.rs` is a field of `prompting.rs` and of `task.rs` |
//! | Answering | `answering.rs` passes keys once `dialog.rs` says that all has been seen |
//! | What is under way | `outgoing.rs` follows prompts and retries, and `commands.rs` our own commands |

mod acting;
mod answering;
mod column;
mod commands;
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
mod prompting;
mod readings;
mod render;
mod screen;
mod state;
mod task;
mod verb;
pub mod wrap;

pub use layout::{Looks, Size};
pub use state::{Board, Exit, Purpose};
