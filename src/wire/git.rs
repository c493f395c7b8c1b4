//! The two questions that we put to git. Neither writes to the repository or reads the work tree.

use std::path::{Path, PathBuf};

/// Prints what it can before it fails on a branch that has no upstream.
pub const LOCATE: &[&str] =
    &["rev-parse", "--git-dir", "--git-common-dir", "--symbolic-full-name", "HEAD", "@{upstream}"];
pub const COUNT_BEHIND: &[&str] = &["rev-list", "--count", "HEAD..@{upstream}"];

/// What [`LOCATE`] found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Checkout {
    /// The count can change only when one of these files does.
    pub witnesses: Vec<PathBuf>,
    pub has_upstream: bool,
}

impl Checkout {
    pub fn parse(directory: &Path, output: &[u8]) -> Checkout {
        let output = String::from_utf8_lossy(output);
        let mut lines = output.lines();
        let (Some(own), Some(common)) = (lines.next(), lines.next()) else {
            return Checkout { witnesses: vec![directory.join(".git")], has_upstream: false };
        };
        let (own, common) = (directory.join(own), directory.join(common));
        let refs: Vec<&str> = lines.take(2).filter(|line| line.starts_with("refs/")).collect();
        let has_upstream = refs.len() == 2;
        // An upstream that is configured but not fetched yet has no name to watch; a fetch shows here.
        let fetched = (!has_upstream).then(|| own.join("FETCH_HEAD"));
        let shared =
            ["config", "packed-refs", "reftable"].into_iter().chain(refs).map(|name| common.join(name));
        Checkout { witnesses: shared.chain([own.join("HEAD")]).chain(fetched).collect(), has_upstream }
    }
}

pub fn parse_count(output: &[u8]) -> Option<u32> {
    std::str::from_utf8(output).ok()?.trim().parse().ok()
}
