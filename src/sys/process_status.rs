//! What the system says of one process.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RunState {
    /// Running, or waiting for something.
    Running,
    /// Stopped by a signal, as after Ctrl+Z.
    Stopped,
    /// The process has exited, and its parent has not yet collected it.
    Exited,
}

/// One entry of the process table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ProcessStatus {
    pub name: Vec<u8>,
    pub state: RunState,
    /// Zero if it has none that we can see.
    pub parent: u32,
    pub group: u32,
    /// The leader of its terminal's session. `None` if we cannot see it, as from inside a container.
    pub session: Option<u32>,
    /// The group that has its terminal, if it has one.
    pub foreground: Option<u32>,
}
