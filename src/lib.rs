//! The inside of `gentle-status`. It is public only for the binary, the tests and the fuzz targets,
//! and any release may change it; DESIGN.md names the interfaces that are kept stable.

#![doc(hidden)]
#![forbid(unsafe_code)]
#![deny(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::print_stdout, clippy::print_stderr)]
// The cores are pure. clippy.toml lists what only the four modules marked below may touch.
#![deny(clippy::disallowed_methods, clippy::disallowed_types)]

pub mod agent;
pub mod board;
pub mod channel;
#[allow(clippy::disallowed_methods, clippy::disallowed_types)]
pub mod cmd;
pub mod daemon;
pub mod delivery;
pub mod edit;
pub mod fleet;
#[allow(clippy::disallowed_methods, clippy::disallowed_types)]
pub mod host;
pub mod inbox;
pub mod notice;
pub mod opener;
pub mod output;
pub mod producer;
pub mod retry;
pub mod row;
#[allow(clippy::disallowed_methods, clippy::disallowed_types)]
mod run;
pub mod stored;
pub mod style;
pub mod subscription;
#[allow(clippy::disallowed_methods, clippy::disallowed_types)]
pub mod sys;
pub mod text;
pub mod time;
pub mod token;
pub mod wait;
pub mod wire;
