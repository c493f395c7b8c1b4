//! Several Herdr servers at once. Each keeps its own truth, and a view of them merges what our own command
//! reports on each.
//!
//! `protocol.rs` is what two of our commands say over `ssh`, `link.rs` follows one machine through that, and
//! `entry.rs` checks what it sends. `teller.rs` is the other end.

pub mod link;
mod news;
pub mod protocol;
pub mod ssh;
pub mod teller;

pub use news::{FleetEvent, Overview};
