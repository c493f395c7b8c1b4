//! Where the channels are, and their two ends.
//!
//! Whoever reaches a channel can prompt an agent. So they lie beside Herdr's own socket, which allows as much,
//! and not in the state folder, which a sandbox may be given.

mod ask;
mod call;
mod server;

pub use ask::{knock, reach, read, send_prompt};
pub use call::ChannelCall;
pub use server::{Heard, Server};
