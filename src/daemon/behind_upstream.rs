//! `↑N`: how far each folder's branch is behind its upstream.
//!
//! Git runs only when one of the files that decide the answer has changed, so idle worktrees cost a
//! few `stat` calls and no process.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::daemon::action::{Action, Actions};
use crate::time::{Backoff, Boot};
use crate::wire::git::{self, Checkout};

const MAX_FOLDERS: usize = 1024;

/// The driver kills a git that runs for longer, or prints more.
pub const GIT_WITHIN: Duration = Duration::from_secs(2);
pub const MAX_GIT_BYTES: usize = 64 << 10;

/// More than one, so that a hung checkout does not hold up the others' markers.
const MAX_RUNNING: usize = 4;

/// Git runs this often regardless, for changes that touch no file we know of.
const DISTRUST_AFTER: Duration = Duration::from_secs(1800);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum GitOutcome {
    /// What it printed, whatever its exit code.
    Exited { stdout: Vec<u8>, stderr: Vec<u8> },
    /// Git hung, or could not be started.
    Failed(String),
}

/// Where a folder is in its check. The steps follow each other in this order.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Step {
    Waiting {
        until: Boot,
    },
    /// The watched files are being stamped. If none has changed, the check ends here.
    Comparing,
    Queued,
    /// Git is saying which files to watch.
    Locating,
    /// The files are stamped before the count, so that a change during the count is not missed.
    Stamping,
    Counting,
}

#[derive(Debug)]
struct Folder {
    step: Step,
    /// `None` until git has first answered.
    behind: Option<u64>,
    checkout: Option<Checkout>,
    stamp: Option<u64>,
    answered_at: Option<Boot>,
    failures: u32,
}

/// The `↑N` of each folder that has a row. A folder has at most one git or stamp under way.
#[derive(Debug)]
pub struct BehindUpstream {
    every: Duration,
    folders: BTreeMap<String, Folder>,
}

impl BehindUpstream {
    pub fn new(every: Duration) -> BehindUpstream {
        BehindUpstream { every, folders: BTreeMap::new() }
    }

    pub fn behind(&self, folder: &str) -> Option<u64> {
        self.folders.get(folder)?.behind
    }

    /// `None` until git has first answered, and while it fails.
    pub fn checkout(&self, folder: &str) -> Option<&Checkout> {
        self.folders.get(folder)?.checkout.as_ref()
    }

    /// Makes the folder's next check due now, unless git has been failing there.
    pub fn end_wait(&mut self, now: Boot, path: &str) {
        if let Some(folder) = self.folders.get_mut(path)
            && folder.is_waiting()
            && folder.failures == 0
        {
            folder.step = Step::Waiting { until: now };
        }
    }

    /// Call for each row that is drawn, so a check needs no wake-up of its own.
    pub fn check_if_due(&mut self, now: Boot, path: &str, actions: &mut Actions) {
        let Some(folder) = self.folders.get_mut(path) else {
            if self.folders.len() < MAX_FOLDERS && path.starts_with('/') {
                self.folders.insert(path.to_owned(), Folder::queued());
            }
            return;
        };
        if !matches!(folder.step, Step::Waiting { until } if until <= now) {
            return;
        }
        let is_trusted = folder.answered_at.is_some_and(|at| now < at + DISTRUST_AFTER);
        match &folder.checkout {
            Some(checkout) if is_trusted && folder.stamp.is_some() => {
                folder.step = Step::Comparing;
                actions.push(stamp(path, checkout.watched_files.clone()));
            }
            _ => folder.step = Step::Queued,
        }
    }

    pub fn retain(&mut self, in_use: impl Fn(&str) -> bool) {
        self.folders.retain(|path, folder| folder.is_running() || in_use(path));
    }

    pub fn is_busy(&self) -> bool {
        !self.folders.values().all(Folder::is_waiting)
    }

    pub fn poll(&mut self, actions: &mut Actions) {
        let running = self.folders.values().filter(|folder| folder.is_running()).count();
        let queued = self.folders.iter_mut().filter(|(_, folder)| folder.step == Step::Queued);
        for (path, folder) in queued.take(MAX_RUNNING.saturating_sub(running)) {
            folder.step = Step::Locating;
            actions.push(Action::Git { folder: path.clone(), args: git::LOCATE });
        }
    }

    /// Returns the folder's figure if it has changed.
    pub fn handle_stamp(
        &mut self,
        now: Boot,
        path: &str,
        stamp: Option<u64>,
        actions: &mut Actions,
    ) -> Option<u64> {
        let folder = self.folders.get_mut(path)?;
        let unchanged = folder.stamp == stamp;
        folder.stamp = stamp;
        match folder.step {
            Step::Comparing if unchanged => folder.step = Step::Waiting { until: now + self.every },
            Step::Comparing => folder.step = Step::Queued,
            _ if folder.checkout.as_ref().is_some_and(|checkout| checkout.has_upstream) => {
                folder.step = Step::Counting;
                actions.push(Action::Git { folder: path.to_owned(), args: git::COUNT_BEHIND });
            }
            _ => return folder.finish_check(now, self.every, 0),
        }
        None
    }

    /// Returns the folder's figure if it has changed.
    pub fn handle_git(
        &mut self,
        now: Boot,
        path: &str,
        outcome: GitOutcome,
        actions: &mut Actions,
    ) -> Option<u64> {
        let folder = self.folders.get_mut(path)?;
        let complaint = match outcome {
            GitOutcome::Failed(cause) => {
                actions.log(format!("no ↑N for {path}: git failed: {cause}"));
                return folder.back_off(now, self.every);
            }
            GitOutcome::Exited { stdout, stderr } if folder.step == Step::Locating => {
                match Checkout::parse(Path::new(path), &stdout, &stderr) {
                    Ok(checkout) => {
                        actions.push(stamp(path, checkout.watched_files.clone()));
                        folder.checkout = Some(checkout);
                        folder.step = Step::Stamping;
                        return None;
                    }
                    Err(complaint) => complaint,
                }
            }
            GitOutcome::Exited { stdout, stderr } => match git::parse_count(&stdout) {
                Some(behind) => return folder.finish_check(now, self.every, behind.into()),
                None => git::complaint(&stderr),
            },
        };
        actions.log(format!("no ↑N for {path}: git says: {complaint}"));
        // No watched file tells when git will accept the repository, so the next check asks git again.
        folder.checkout = None;
        folder.finish_check(now, self.every, 0)
    }
}

impl Folder {
    fn queued() -> Folder {
        Folder {
            step: Step::Queued,
            behind: None,
            checkout: None,
            stamp: None,
            answered_at: None,
            failures: 0,
        }
    }

    fn is_waiting(&self) -> bool {
        matches!(self.step, Step::Waiting { .. })
    }

    fn is_running(&self) -> bool {
        matches!(self.step, Step::Locating | Step::Stamping | Step::Counting)
    }

    fn finish_check(&mut self, now: Boot, every: Duration, behind: u64) -> Option<u64> {
        self.step = Step::Waiting { until: now + every };
        self.answered_at = Some(now);
        self.failures = 0;
        self.set_behind(behind)
    }

    fn back_off(&mut self, now: Boot, every: Duration) -> Option<u64> {
        self.step =
            Step::Waiting { until: now + Backoff::new(every, DISTRUST_AFTER).pause_after(self.failures) };
        self.checkout = None;
        self.failures = self.failures.saturating_add(1);
        self.set_behind(0)
    }

    /// Returns the figure if it has changed.
    fn set_behind(&mut self, behind: u64) -> Option<u64> {
        if self.behind == Some(behind) {
            return None;
        }
        self.behind = Some(behind);
        self.behind
    }
}

fn stamp(folder: &str, files: Vec<PathBuf>) -> Action {
    Action::Stamp { folder: folder.to_owned(), files }
}
