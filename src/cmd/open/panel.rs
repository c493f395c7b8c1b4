//! Finding or making the pane in which Pi is to start.

use std::path::Path;

use crate::cmd::open::start::processes;
use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult, shown};
use crate::opener::panel::{ChosenPane, Folder, FolderKind, Placement};
use crate::wire::herdr::{HerdrError, Pane, Reply, Request};

fn is_same_folder(reported: &str, real: &str) -> bool {
    Path::new(reported).canonicalize().is_ok_and(|reported| reported == Path::new(real))
}

/// The path is resolved first, because Herdr opens `$HOME` in place of a folder that does not exist, and
/// opens a second panel for a symlink.
pub fn find_folder(env: &Env, typed: &Path) -> Result<Folder, CommandError> {
    let real = env
        .expand(typed)
        .unwrap_or_default()
        .canonicalize()
        .map_err(|error| CommandError::file("open", typed, error))?;
    if !real.is_dir() {
        return Err(CommandError::file("open", typed, "it is not a folder"));
    }
    let path =
        real.to_str().ok_or_else(|| CommandError::file("open", &real, "Herdr takes only UTF-8 paths"))?;
    let worktrees = match env.herdr.ask(Request::ListWorktrees { cwd: path.to_owned() }) {
        Ok(Reply::Worktrees(worktrees)) => Some(worktrees),
        Ok(_) | Err(HerdrError::Refused { .. }) => None,
        Err(failure) => return Err(CommandError::new(failure)),
    };
    Ok(Folder::new(path, worktrees, |checkout| is_same_folder(checkout, path)))
}

pub fn open_panel(env: &Env, folder: &Folder, wants_tab: bool) -> Result<ChosenPane, HerdrError> {
    let path = &folder.path;
    if wants_tab && let Some(workspace) = workspace_in(env, path)? {
        let pane = env.herdr.ask_pane(Request::CreateTab { workspace, cwd: path.clone() })?;
        return Ok(ChosenPane { pane, fallback: None });
    }
    let (FolderKind::Worktree, Some(repository)) = (&folder.kind, &folder.main_checkout) else {
        return Ok(ChosenPane { pane: open_normal_panel(env, path)?, fallback: None });
    };
    let before = env.herdr.ask_panes(Request::ListPanes)?;
    let opened =
        env.herdr.ask_pane(Request::OpenWorktree { repository: repository.clone(), path: path.clone() });
    Ok(match Placement::for_worktree(before, opened)? {
        Placement::FirstPane(pane) => ChosenPane { pane: *pane, fallback: None },
        Placement::FreeShellOrNewTab { workspace_id, candidates } => {
            ChosenPane { pane: free_shell_or_new_tab(env, workspace_id, candidates, path)?, fallback: None }
        }
        Placement::NormalPanel { fallback } => {
            ChosenPane { pane: open_normal_panel(env, path)?, fallback: Some(fallback) }
        }
    })
}

/// Herdr keeps no folder for a workspace. One whose first pane is in the folder comes before any other.
fn workspace_in(env: &Env, path: &str) -> Result<Option<String>, HerdrError> {
    let panes = env.herdr.ask_panes(Request::ListPanes)?;
    let is_in_folder = |pane: &&Pane| pane.cwd.as_deref().is_some_and(|folder| is_same_folder(folder, path));
    let is_first = |pane: &&Pane| {
        panes.iter().find(|other| other.workspace_id == pane.workspace_id).map(|it| &it.pane_id)
            == Some(&pane.pane_id)
    };
    let found = panes.iter().filter(is_in_folder).min_by_key(|pane| !is_first(pane));
    Ok(found.map(|pane| pane.workspace_id.clone()))
}

fn open_normal_panel(env: &Env, path: &str) -> Result<Pane, HerdrError> {
    env.herdr.ask_pane(Request::CreateWorkspace { cwd: path.to_owned() })
}

fn free_shell_or_new_tab(
    env: &Env,
    workspace_id: String,
    candidates: Vec<Pane>,
    path: &str,
) -> Result<Pane, HerdrError> {
    for pane in candidates {
        let is_in_folder = pane.directory().is_some_and(|folder| is_same_folder(folder, path));
        if is_in_folder && processes(env, &pane.pane_id).is_at_prompt() {
            return Ok(pane);
        }
    }
    env.herdr.ask_pane(Request::CreateTab { workspace: workspace_id, cwd: path.to_owned() })
}

pub fn check_pane_is_in(env: &Env, opened: &Pane, path: &str) -> CommandResult {
    let pane = env.herdr.ask_pane(Request::GetPane(opened.pane_id.clone())).map_err(CommandError::new)?;
    let folder = pane.directory().unwrap_or_default();
    if pane.workspace_id == opened.workspace_id && is_same_folder(folder, path) {
        return Ok(());
    }
    Err(CommandError::new(format!(
        "Herdr opened pane {} in {} and not in {}, so Pi was not started",
        pane.pane_id,
        shown(Path::new(folder)),
        shown(Path::new(path))
    )))
}
