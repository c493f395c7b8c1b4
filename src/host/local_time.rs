//! The user's time zone. No crate of ours knows its rules, and `date` does.

use std::process::Command;
use std::time::Duration;

use crate::sys::child;
use crate::time::Zone;

pub fn zone() -> Zone {
    let output = child::run(Command::new("date").arg("+%z"), Duration::from_secs(1)).unwrap_or_default();
    Zone::parse(String::from_utf8_lossy(&output.stdout).trim())
}
