//! Following one Herdr server, or all of them. Nothing here blocks, so no server can delay another.

mod all;
mod desk;
pub mod relay;
mod remote;
mod sessions;

pub use all::{Fleet, ONE_LOOK_TAKES, gather};
