//! What several commands take.

use std::time::Duration;

use crate::agent::target::Target;
use crate::cmd::cli::args::TARGET_NAME;
use crate::cmd::cli::parameter::{Flag, Positional, Value};
use crate::time::parse_span;

pub const TARGET: Positional<Target> = target("TARGET");
pub const OPTIONAL_TARGET: Positional<Target> = target("[TARGET]");

const fn target(placeholder: &'static str) -> Positional<Target> {
    let expected = "an agent's name, or a pane id such as w1:p1; `gentle-status whois` lists them";
    Positional {
        name: TARGET_NAME,
        value: Value::Free { placeholder, expected, parse: |typed| Target::parse(typed.to_str()?) },
    }
}

pub const DURATION: Value<Duration> = Value::Free {
    placeholder: "DURATION",
    expected: "a time such as 30s, 10m, 1h30m or 2d",
    parse: |typed| parse_span(typed.to_str()?),
};

pub const EVERYWHERE: Flag =
    Flag::new("everywhere", "Every Herdr session, on this machine and those of `machines`");
