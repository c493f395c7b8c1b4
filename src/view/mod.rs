//! What the commands for people show and decide, apart from any input or output.

pub mod agent;
pub mod board;
pub mod keys;
pub mod launch;
pub mod opening;
pub mod paint;
pub mod perf;
pub mod round;
pub mod verdict;
pub mod whois;
