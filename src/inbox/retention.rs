//! Which of the files that no producer keeps are removed.

use std::time::Duration;

/// A day with thirty agents leaves about a hundred.
pub const MAX_LEFT_BEHIND: usize = 256;
const MAX_AGE: Duration = Duration::from_secs(30 * 24 * 3600);

/// A record or a mark that no producer keeps.
pub struct LeftBehind<File> {
    pub file: File,
    /// Only the log reads the record of a closed pane, while another may still hold what waits for the user.
    pub is_closed: bool,
    pub age: Duration,
}

pub fn to_remove<File>(mut files: Vec<LeftBehind<File>>) -> impl Iterator<Item = File> {
    files.sort_by_key(|left| (left.is_closed, left.age));
    let surplus =
        files.into_iter().enumerate().filter(|(place, left)| *place >= MAX_LEFT_BEHIND || left.age > MAX_AGE);
    surplus.map(|(_, left)| left.file)
}
