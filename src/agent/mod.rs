//! Which agents need the user.
//!
//! [`schedule`] says when to read Herdr. One read gives a [`survey`], which lists each [`agent`] in order
//! of need. An agent's [`card`] is what the board and the scripts are shown of it, and an [`order`] is what
//! they can have done to it.

pub mod agent;
pub mod card;
pub mod changes;
pub mod outage;
pub mod progress;
pub mod request;
pub mod round;
pub mod schedule;
pub mod survey;
pub mod target;
