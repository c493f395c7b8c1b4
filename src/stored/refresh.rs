//! The files through which the daemon is found and woken: its pidfile, and the refresh requests.

use crate::wire::from_json_text;
use crate::wire::herdr::PaneId;

/// About 5,000 requests. A file this large asks for everything, so writers stop adding to it.
pub const MAX_BYTES: u64 = 64 << 10;

/// What the file asks the daemon to read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Refresh {
    Panes(Vec<PaneId>),
    Everything,
}

pub fn pane_line(pane: &PaneId) -> String {
    format!("pane {pane}\n")
}

impl Refresh {
    /// Anything but pane lines, such as the Node producer's timestamp, asks for everything.
    pub fn parse(bytes: &[u8]) -> Refresh {
        let named = |line: &str| PaneId::parse(line.strip_prefix("pane ")?.strip_suffix('\n')?);
        let text =
            std::str::from_utf8(bytes).ok().filter(|text| (1..MAX_BYTES).contains(&(text.len() as u64)));
        let panes = text.and_then(|text| text.split_inclusive('\n').map(named).collect());
        panes.map_or(Refresh::Everything, Refresh::Panes)
    }
}

/// The pane that an event hook was run for, from `HERDR_PLUGIN_EVENT_JSON`.
pub fn hook_pane(event_json: &str) -> Option<PaneId> {
    let event: serde_json::Value = from_json_text(event_json).ok()?;
    PaneId::parse(event.get("data")?.get("pane_id")?.as_str()?)
}

/// Never 0 or 1, and never negative, because signalling those reaches far more than one process.
pub fn parse_pid(bytes: &[u8]) -> Option<u32> {
    let text = std::str::from_utf8(bytes).ok()?.trim();
    if !text.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let pid: i32 = text.parse().ok()?;
    pid.try_into().ok().filter(|pid| *pid > 1)
}
