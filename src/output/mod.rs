//! What the commands print about the agents, as text or as JSON.

pub mod diff;
pub mod json;
pub mod log;
pub mod summary;
pub mod trace;
pub mod whois;
