//! The formats of `/proc/<pid>/stat` and `/proc/<pid>/cmdline`. Only `sys` and the tests use these.

use crate::sys::process_status::{ProcessStatus, RunState};

pub fn parse_stat(bytes: &[u8]) -> Option<ProcessStatus> {
    // The name is the process's own choice and may hold spaces and brackets.
    let open = bytes.iter().position(|byte| *byte == b'(')?;
    let close = bytes.iter().rposition(|byte| *byte == b')')?;
    let name = bytes.get(open + 1..close)?.to_vec();
    let mut fields = std::str::from_utf8(bytes.get(close + 1..)?).ok()?.split_ascii_whitespace();
    let state = match fields.next()?.parse().ok()? {
        'T' => RunState::Stopped,
        'Z' => RunState::Exited,
        _ => RunState::Running,
    };
    let parent = fields.next()?.parse().ok()?;
    let group = fields.next()?.parse().ok()?;
    // The kernel writes 0 for a leader outside this PID namespace, and -1 for no foreground group.
    let session: u32 = fields.next()?.parse().ok()?;
    let foreground = fields.nth(1)?.parse().ok();
    Some(ProcessStatus { name, state, parent, group, session: (session != 0).then_some(session), foreground })
}

pub fn parse_cmdline(bytes: &[u8]) -> Vec<Vec<u8>> {
    let bytes = bytes.strip_suffix(b"\0").unwrap_or(bytes);
    bytes.split(|byte| *byte == 0).map(<[u8]>::to_vec).collect()
}
