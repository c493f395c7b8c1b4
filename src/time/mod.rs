//! Time as plain values. Only `sys/clock.rs` reads the clocks.

mod clock;
mod schedule;
mod text;

pub use clock::{Boot, ClockStep, ClockWatch, Moment, Now, Wall};
pub use schedule::{Backoff, Due, Paced, earliest, take_due};
pub use text::{Zone, age_changes_in, age_text, parse_span, span_text};
