//! Linux, behind typed calls. Nothing here knows about Pi, Herdr or the daemon, and no other module
//! uses `/proc`, `std::os` or a system call crate.

pub mod child;
pub mod clock;
pub mod file;
pub mod lines;
pub mod lock;
pub mod mounts;
pub mod poll;
pub mod process;
pub mod signals;
pub mod socket;
pub mod terminal;
pub mod watch;
