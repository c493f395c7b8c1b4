//! Having Herdr make a branch with a worktree and a workspace of its own.

use std::path::Path;

use crate::cmd::open::panel::find_folder;
use crate::host::env::Env;
use crate::host::error::{CommandError, shown};
use crate::host::git::Repository;
use crate::opener::panel::{ChosenPane, Folder};
use crate::wire::git::{BranchName, Revision};
use crate::wire::herdr::Request;

/// `within` is any folder of the repository. All that can be checked is, before anything is made.
pub fn create(
    env: &Env,
    within: &Folder,
    branch: &BranchName,
    base: &Revision,
) -> Result<(Folder, ChosenPane), CommandError> {
    let cannot = |why: &str| CommandError::new(format!("cannot make the branch {}: {why}", branch.as_str()));
    let Some(main_checkout) = &within.main_checkout else {
        return Err(cannot(&format!("{} is in no git repository", shown(Path::new(&within.path)))));
    };
    let repository = Repository { env, folder: Path::new(main_checkout) };
    repository.commit(base).map_err(|error| cannot(&error.message))?;
    if repository.has_branch(branch) {
        return Err(cannot("it exists already; choose another name, or open its worktree without --branch"));
    }
    let request = Request::CreateWorktree {
        repository: main_checkout.clone(),
        branch: branch.clone(),
        base: base.clone(),
    };
    let pane = env.herdr.ask_pane(request).map_err(|failure| {
        // Git makes the branch first, and leaves it if the worktree then fails, as when its folder is taken.
        let is_left = failure.has_code("worktree_create_failed")
            && repository.has_branch(branch)
            && repository.delete_branch(branch).is_err();
        cannot(&format!("{failure}{}", if is_left { "; git has kept the branch" } else { "" }))
    })?;
    let folder = find_folder(env, Path::new(pane.cwd.as_deref().unwrap_or_default()))?;
    Ok((folder, ChosenPane { pane, fallback: None }))
}
