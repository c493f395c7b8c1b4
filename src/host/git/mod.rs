//! Running git for a command. An agent can write its repository's config, so no program that this names is ever run.

pub mod diff;

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use crate::host::env::Env;
use crate::host::error::{CommandError, shown};
use crate::sys::child;
use crate::wire::git::{BranchName, Revision, complaint};

/// A large repository on a cold disk takes many seconds.
const ANSWERS_WITHIN: Duration = Duration::from_secs(60);

/// A hook of git's that runs us has these set for its own repository.
const REPOSITORY_VARIABLES: [&str; 5] =
    ["GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY"];

/// A folder in some checkout. Its questions read only the refs, the objects and the config.
#[derive(Clone, Copy)]
pub struct Repository<'a> {
    pub env: &'a Env,
    pub folder: &'a Path,
}

impl Repository<'_> {
    /// The commit's id. The error says that there is none, or why git cannot tell.
    pub fn commit(&self, revision: &Revision) -> Result<String, CommandError> {
        let name = revision.as_str();
        self.ask(&["rev-parse", "--verify", "--quiet", &format!("{name}^{{commit}}")]).map_err(|why| {
            let why = if why.is_empty() { why } else { format!(": {why}") };
            CommandError::new(format!("the repository in {} has no commit {name}{why}", shown(self.folder)))
        })
    }

    pub fn has_branch(&self, branch: &BranchName) -> bool {
        self.ask(&["show-ref", "--verify", &format!("refs/heads/{}", branch.as_str())]).is_ok()
    }

    /// Git keeps a branch that some worktree has checked out.
    pub fn delete_branch(&self, branch: &BranchName) -> Result<(), String> {
        self.ask(&["branch", "--delete", "--force", branch.as_str()]).map(drop)
    }

    /// Gives what git has printed, or else its complaint.
    pub fn ask(&self, args: &[&str]) -> Result<String, String> {
        let printed = output_of(self.git().args(args), b"")?;
        Ok(String::from_utf8_lossy(&printed).trim_end_matches('\n').to_owned())
    }

    /// A partial clone would fetch a missing object, through whatever program its config names.
    fn git(&self) -> Command {
        let mut command = Command::new(self.env.git());
        command.arg("-C").arg(self.folder);
        command.args(["-c", "core.fsmonitor=", "-c", "core.hooksPath=/dev/null"]);
        command.envs([("GIT_ALLOW_PROTOCOL", ""), ("GIT_NO_LAZY_FETCH", "1"), ("LC_ALL", "C")]);
        for variable in REPOSITORY_VARIABLES {
            command.env_remove(variable);
        }
        command
    }
}

fn output_of(git: &mut Command, input: &[u8]) -> Result<Vec<u8>, String> {
    match child::run_with_input(git, input, ANSWERS_WITHIN) {
        Ok(output) if output.success => Ok(output.stdout),
        Ok(output) => Err(complaint(&output.stderr).trim_start_matches("fatal: ").to_owned()),
        Err(error) => Err(format!("git: {error}")),
    }
}
