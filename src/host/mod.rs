//! Input and output that prints nothing: installing, our state folder, and talking to Herdr.

pub mod channel;
pub mod daemon_control;
pub mod env;
pub mod error;
pub mod fleet;
pub mod gentle_shell;
pub mod git;
pub mod herdr;
pub mod install;
pub mod local_time;
pub mod moshi;
pub mod notifier;
pub mod pager;
pub mod processes;
pub mod settings;
pub mod state;
