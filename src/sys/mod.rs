//! Linux, with no knowledge of the product.

pub mod child;
pub mod clock;
pub mod file;
pub mod lines;
pub mod lock;
pub mod poll;
pub mod process;
pub mod signals;
pub mod socket;
pub mod terminal;
pub mod watch;
