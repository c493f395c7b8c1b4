//! Where the channels are, and their two ends.
//!
//! Whoever reaches a channel can prompt an agent. So they lie beside Herdr's own socket, which allows as much,
//! and not in the state folder, which a sandbox may be given.

mod client;
mod server;

pub use crate::host::channel::client::{
    ChannelCall, ask, is_of_another_release, knock, reach, read, read_answer, send_prompt,
};
pub use crate::host::channel::server::{Heard, Server};
