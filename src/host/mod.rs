//! Input and output that prints nothing: installing, our state folder, and talking to Herdr.

pub mod daemon_control;
pub mod env;
pub mod error;
pub mod gentle_shell;
pub mod herdr;
pub mod install;
pub mod moshi;
pub mod processes;
pub mod state;
