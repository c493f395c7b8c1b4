//! The loops. Each moves bytes between the outside world and a core.

pub mod board;
pub mod daemon;
pub mod link;
pub mod producer;
pub mod wait;
