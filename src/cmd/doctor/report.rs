//! What `doctor` has found, and how it is shown.

use serde::Serialize;

use crate::style::{Hue, Palette, paint};
use crate::text::harmless;

/// The two remedies that mend most things.
pub const SETUP: &str = "gentle-status setup";
pub const ENABLE: &str = "gentle-status sidebar enable";

/// The link in the chain that a finding is about. Scripts read these names in the JSON output.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Check {
    Mode,
    Herdr,
    Plugin,
    Daemon,
    Rows,
    Keys,
    Preferences,
    Notices,
    Extension,
    Pi,
    /// Something besides our producer reports on a Pi.
    Publisher,
    Panes,
    Producer,
    Tokens,
    Ledger,
    Records,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Level {
    Pass,
    Info,
    Warn,
    Fail,
}

#[derive(Serialize)]
struct Finding {
    level: Level,
    check: Check,
    message: String,
    remedy: Option<String>,
}

/// The findings, in the order in which they were made. Every warning and failure has a remedy.
#[derive(Default, Serialize)]
pub struct Report(Vec<Finding>);

impl Report {
    pub fn pass(&mut self, check: Check, message: impl Into<String>) {
        self.add(Level::Pass, check, message.into(), None);
    }

    pub fn info(&mut self, check: Check, message: impl Into<String>) {
        self.add(Level::Info, check, message.into(), None);
    }

    pub fn warn(&mut self, check: Check, message: impl Into<String>, remedy: impl Into<String>) {
        self.add(Level::Warn, check, message.into(), Some(remedy.into()));
    }

    pub fn fail(&mut self, check: Check, message: impl Into<String>, remedy: impl Into<String>) {
        self.add(Level::Fail, check, message.into(), Some(remedy.into()));
    }

    fn add(&mut self, level: Level, check: Check, message: String, remedy: Option<String>) {
        self.0.push(Finding { level, check, message, remedy });
    }

    pub fn failures(&self) -> usize {
        self.0.iter().filter(|finding| finding.level == Level::Fail).count()
    }

    pub fn painted_lines(&self, palette: Palette) -> Vec<String> {
        let mut lines = Vec::new();
        for finding in &self.0 {
            let (word, hue) = match finding.level {
                Level::Pass => ("pass:", Hue::Green),
                Level::Info => ("info:", Hue::Blue),
                Level::Warn => ("warn:", Hue::Orange),
                Level::Fail => ("fail:", Hue::Red),
            };
            lines.push(format!("{} {}", paint(palette, hue, word), harmless(&finding.message)));
            if let Some(remedy) = &finding.remedy {
                lines.push(format!("remedy: {}", harmless(remedy)));
            }
        }
        lines
    }
}
