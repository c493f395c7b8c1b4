//! Input and output that prints nothing: installing, our state folder, and talking to Herdr.

pub mod channel;
pub mod daemon_control;
pub mod desk;
pub mod env;
pub mod error;
pub mod gentle_shell;
pub mod herdr;
pub mod install;
pub mod local_time;
pub mod moshi;
pub mod processes;
pub mod state;
