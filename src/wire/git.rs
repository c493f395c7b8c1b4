//! The names that git takes, and the daemon's two questions to it. Neither of those writes to the repository or reads
//! the work tree.

use std::path::{Path, PathBuf};

use crate::text::{ShortText, steers_terminal};

/// Herdr makes the name of a folder from a branch's, and that has at most 255 bytes.
const MAX_NAME_BYTES: usize = 200;

/// A commit, in any of git's ways to name one. It cannot pass for an option.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Revision(String);

impl Revision {
    pub fn parse(text: &str) -> Option<Revision> {
        let is_valid = !text.is_empty() && !text.starts_with('-') && !text.contains(char::is_control);
        is_valid.then(|| Revision(text.to_owned()))
    }

    pub fn head() -> Revision {
        Revision("HEAD".to_owned())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// What `git check-ref-format --branch` takes for a new branch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BranchName(String);

impl BranchName {
    pub fn parse(text: &str) -> Option<BranchName> {
        let is_forbidden = |c: char| steers_terminal(c) || c.is_whitespace() || "~^:?*[\\".contains(c);
        let is_bad_part = |part: &str| part.is_empty() || part.starts_with('.') || part.ends_with(".lock");
        let is_bad = text.len() > MAX_NAME_BYTES
            || matches!(text, "HEAD" | "@")
            || text.starts_with('-')
            || text.ends_with('.')
            || text.contains("..")
            || text.contains("@{")
            || text.contains(is_forbidden)
            || text.split('/').any(is_bad_part);
        (!is_bad).then(|| BranchName(text.to_owned()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// Prints what it can before it fails on a branch that has no upstream.
pub const LOCATE: &[&str] = &[
    "rev-parse",
    "--path-format=absolute",
    "--git-dir",
    "--git-common-dir",
    "--symbolic-full-name",
    "HEAD",
    "@{upstream}",
];
pub const COUNT_BEHIND: &[&str] = &["rev-list", "--count", "HEAD..@{upstream}"];

/// What [`LOCATE`] found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Checkout {
    /// The count can change only when one of these files does.
    pub watched_files: Vec<PathBuf>,
    pub has_upstream: bool,
    /// `None` outside a repository, on a detached `HEAD` and before the first commit.
    pub branch: Option<ShortText>,
}

impl Checkout {
    /// The error is git's reason for refusing a repository, such as one that another user owns.
    pub fn parse(directory: &Path, stdout: &[u8], stderr: &[u8]) -> Result<Checkout, String> {
        // A `git init` in any folder above this one can change which repository it belongs to.
        let mut watched_files: Vec<PathBuf> =
            directory.ancestors().map(|folder| folder.join(".git/HEAD")).collect();
        let stdout = String::from_utf8_lossy(stdout);
        // A git before 2.31 prints an option that it does not know, and relative paths.
        let mut lines = stdout.lines().filter(|line| !line.starts_with("--"));
        let (Some(own), Some(common)) = (lines.next(), lines.next()) else {
            let complaint = complaint(stderr);
            if !complaint.is_empty() && !complaint.contains("not a git repository") {
                return Err(complaint);
            }
            watched_files.push(directory.join(".git"));
            return Ok(Checkout { watched_files, has_upstream: false, branch: None });
        };
        let own = directory.join(own);
        let common = directory.join(common);
        let refs: Vec<&str> = lines.take(2).filter(|line| line.starts_with("refs/")).collect();
        let has_upstream = refs.len() == 2;
        let branch = refs.first().and_then(|head| ShortText::new(head.strip_prefix("refs/heads/")?));
        // With the reftable format, a linked worktree keeps its `HEAD` in a table of its own.
        watched_files.extend(["HEAD", "reftable", "config.worktree"].map(|name| own.join(name)));
        watched_files.extend(
            ["config", "packed-refs", "reftable"].into_iter().chain(refs).map(|name| common.join(name)),
        );
        if !has_upstream {
            // An upstream that is configured but not fetched yet has no name to watch; a fetch shows here.
            watched_files.push(own.join("FETCH_HEAD"));
        }
        Ok(Checkout { watched_files, has_upstream, branch })
    }
}

/// The first line says what is wrong; the rest is advice.
pub fn complaint(stderr: &[u8]) -> String {
    String::from_utf8_lossy(stderr).lines().next().unwrap_or_default().to_owned()
}

pub fn parse_count(output: &[u8]) -> Option<u32> {
    std::str::from_utf8(output).ok()?.trim().parse().ok()
}
