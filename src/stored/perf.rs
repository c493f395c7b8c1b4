//! The performance trace: a line of counts and times for each frame, and their summary.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::time::Wall;
use crate::wire::json_line;

/// The trace is rotated at this size, and one older file is kept.
pub const MAX_PERF_BYTES: u64 = 256 << 10;

/// What one read of Herdr cost, and what came of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Frame {
    /// Every pane was read, rather than one.
    pub full: bool,
    pub took: Duration,
    pub panes: usize,
    /// How many tokens were set or cleared.
    pub tokens: usize,
}

/// One line of the trace.
#[derive(Debug, Serialize, Deserialize)]
struct FrameLine {
    at: String,
    kind: String,
    ms: f64,
    panes: u32,
    tokens: u32,
    /// Tells one daemon's records from another's.
    #[serde(default)]
    run: serde_json::Value,
    /// The Node plugin's records have none, and are all of full frames.
    #[serde(default)]
    one_pane: bool,
}

pub fn line(frame: Frame, now: Wall, run: u32) -> Vec<u8> {
    let count = |count: usize| count.try_into().unwrap_or(u32::MAX);
    json_line(&FrameLine {
        at: now.iso(),
        kind: "daemon".to_owned(),
        ms: frame.took.as_micros() as f64 / 1000.0,
        panes: count(frame.panes),
        tokens: count(frame.tokens),
        run: run.into(),
        one_pane: !frame.full,
    })
}

/// The times and counts of one kind of read. All are zero if there was none.
#[derive(Debug, Default, PartialEq, Serialize)]
pub struct Figures {
    pub frames: usize,
    pub median_ms: f64,
    pub p95_ms: f64,
    pub max_ms: f64,
    pub most_panes: u32,
    pub tokens: u64,
}

impl Figures {
    fn of(mut frames: Vec<&FrameLine>) -> Figures {
        frames.sort_by(|one, other| one.ms.total_cmp(&other.ms));
        let percentile = |percent: usize| {
            let rank = (frames.len() * percent).div_ceil(100).saturating_sub(1);
            frames.get(rank).map_or(0.0, |record| record.ms)
        };
        Figures {
            frames: frames.len(),
            median_ms: percentile(50),
            p95_ms: percentile(95),
            max_ms: percentile(100),
            most_panes: frames.iter().map(|record| record.panes).max().unwrap_or(0),
            tokens: frames.iter().map(|record| u64::from(record.tokens)).sum(),
        }
    }
}

/// What `perf` prints.
#[derive(Debug, PartialEq, Serialize)]
pub struct Summary {
    pub from: String,
    pub to: String,
    pub full: Figures,
    pub one_pane: Figures,
    pub unreadable_lines: usize,
}

impl Summary {
    /// `None` if `log` holds no record.
    pub fn of(log: &[u8]) -> Option<Summary> {
        let lines = || log.split(|byte| *byte == b'\n').filter(|line| !line.trim_ascii().is_empty());
        let records: Vec<FrameLine> = lines().filter_map(|line| serde_json::from_slice(line).ok()).collect();
        let (one_pane, full): (Vec<&FrameLine>, Vec<&FrameLine>) =
            records.iter().partition(|record| record.one_pane);
        Some(Summary {
            from: records.first()?.at.clone(),
            to: records.last()?.at.clone(),
            full: Figures::of(full),
            one_pane: Figures::of(one_pane),
            unreadable_lines: lines().count() - records.len(),
        })
    }
}
