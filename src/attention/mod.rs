//! Which agents need the user.
//!
//! [`schedule`] says when to read Herdr. One read gives a [`survey`], which lists each [`agent`] in order
//! of need. `board`, `wait` and `listing` turn that list into what a command shows or does.

pub mod agent;
pub mod changes;
pub mod progress;
pub mod round;
pub mod schedule;
pub mod survey;
pub mod target;
