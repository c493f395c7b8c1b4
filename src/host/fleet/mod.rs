//! Following one Herdr server, or all of them. Nothing here blocks, so no server can delay another.

mod all;
mod local;
pub mod relay;
mod remote;
mod sessions;

pub use crate::host::fleet::all::{Fleet, ONE_LOOK_TAKES, gather};
