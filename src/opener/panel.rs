//! Which panel a folder opens in, and in which of its panes Pi starts. A panel is a Herdr workspace.

use crate::wire::herdr::{HerdrError, Pane, Worktrees};

/// What a folder is to git.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FolderKind {
    /// The root of a linked worktree. Only this kind gets a worktree panel.
    Worktree,
    /// The root of a repository's primary checkout.
    Primary,
    /// Any other folder, inside a repository or not.
    Generic,
}

/// The folder in which Pi is to start. Its path is absolute and has no symlink in it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Folder {
    pub path: String,
    pub kind: FolderKind,
    pub branch: Option<String>,
    /// Herdr opens and makes worktrees only from there. `None` outside a repository.
    pub main_checkout: Option<String>,
}

impl Folder {
    /// `worktrees` is `None` outside a repository. `leads_here` says whether a path that git reports is
    /// this same folder, since it may go through a symlink.
    pub fn new(path: &str, worktrees: Option<Worktrees>, leads_here: impl Fn(&str) -> bool) -> Folder {
        let (main_checkout, checkouts) = worktrees.map(|it| (it.repository, it.checkouts)).unzip();
        let checkout = checkouts.into_iter().flatten().find(|checkout| leads_here(&checkout.path));
        let kind = match &checkout {
            Some(checkout) if checkout.is_linked_worktree => FolderKind::Worktree,
            Some(_) => FolderKind::Primary,
            None => FolderKind::Generic,
        };
        Folder {
            path: path.to_owned(),
            kind,
            branch: checkout.and_then(|checkout| checkout.branch),
            main_checkout,
        }
    }

    /// The branch of a linked worktree. A primary checkout's says little of the work in it.
    pub fn worktree_branch(&self) -> Option<&str> {
        match self.kind {
            FolderKind::Worktree => self.branch.as_deref(),
            FolderKind::Primary | FolderKind::Generic => None,
        }
    }
}

/// Where Pi starts, once Herdr has been asked to open a worktree's panel.
#[derive(Debug)]
pub enum Placement {
    /// The panel is new, and this is its only pane.
    FirstPane(Box<Pane>),
    /// The panel was open already. Pi takes the first candidate whose shell is at its prompt in the
    /// folder, or else a new tab. No candidate has an agent in it.
    FreeShellOrNewTab { workspace_id: String, candidates: Vec<Pane> },
    /// Herdr refused, for the reason in `fallback`, so the worktree gets a normal panel.
    NormalPanel { fallback: String },
}

impl Placement {
    /// `opened` is Herdr's answer. That is a pane of the panel even if the panel was open already and the
    /// pane is in use, so only the panes from `before` the request tell the two cases apart.
    ///
    /// Any error but a refusal is passed on, because Herdr may still open the panel.
    pub fn for_worktree(
        before: Vec<Pane>,
        opened: Result<Pane, HerdrError>,
    ) -> Result<Placement, HerdrError> {
        let opened = match opened {
            Ok(pane) => pane,
            Err(refusal @ HerdrError::Refused { .. }) => {
                return Ok(Placement::NormalPanel { fallback: refusal.to_string() });
            }
            Err(failure) => return Err(failure),
        };
        let mut candidates = before;
        candidates.retain(|pane| pane.workspace_id == opened.workspace_id);
        if candidates.is_empty() {
            return Ok(Placement::FirstPane(Box::new(opened)));
        }
        candidates.retain(|pane| pane.agent.is_none());
        candidates.sort_by(|one, other| one.pane_id.natural_order().cmp(&other.pane_id.natural_order()));
        Ok(Placement::FreeShellOrNewTab { workspace_id: opened.workspace_id, candidates })
    }
}

/// The pane that was found or made for Pi.
#[derive(Debug)]
pub struct ChosenPane {
    pub pane: Pane,
    /// Why a linked worktree is in a normal panel, if it is.
    pub fallback: Option<String>,
}
