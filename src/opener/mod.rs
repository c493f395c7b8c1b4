//! The rules of `open`, in the order in which it uses them: which [`panel`] a folder gets, the [`names`]
//! of the agent and its session, when Pi's [`startup`] is over, and the [`output`].

pub mod names;
pub mod output;
pub mod panel;
pub mod startup;
