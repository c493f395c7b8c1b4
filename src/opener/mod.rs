//! The rules of `open`, in the order in which it uses them: which [`panel`] a folder gets, the [`names`]
//! of the agent and its session, when Pi's [`startup`] is over, and the session's [`outcome`].
//! What `open` prints is in [`output`].

pub mod names;
pub mod outcome;
pub mod output;
pub mod panel;
pub mod startup;
