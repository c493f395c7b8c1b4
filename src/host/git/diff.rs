//! What a checkout has changed, committed or not, with its untracked files.
//!
//! A diff reads the work tree through the filters that the config names. So git is given a repository of ours, which
//! borrows the real one's objects and has a copy of its index, but not its config. All that git writes goes there.

use std::fs::{self, DirBuilder, File};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::host::error::{CommandError, shown};
use crate::host::git::{Repository, output_of};
use crate::sys::{file, process};
use crate::text::hex;
use crate::wire::git::Revision;

/// The settings of a repository that decide what counts as a change. None of them names a program.
const SETTINGS_KEPT: &str = r"^core\.(filemode|symlinks|ignorecase|autocrlf|eol|excludesfile)$";

/// Asking a submodule whether it is dirty would run git there, with that repository's config.
const DIFF: [&str; 6] = [
    "diff",
    "--no-color",
    "--no-ext-diff",
    "--no-textconv",
    "--ignore-submodules=dirty",
    "--submodule=short",
];

/// What the work tree is compared with.
pub struct Base {
    id: String,
    /// Such as `1a2b3c4d, where this worktree left the main checkout`.
    pub described: String,
}

/// Its folder is removed when it is dropped.
pub struct ScratchRepository<'a> {
    real: Repository<'a>,
    folder: PathBuf,
    work_tree: PathBuf,
    objects: PathBuf,
    is_linked_worktree: bool,
    settings: Vec<String>,
}

impl<'a> ScratchRepository<'a> {
    pub fn of(real: Repository<'a>) -> Result<ScratchRepository<'a>, CommandError> {
        let cannot = |why: &str| CommandError::new(format!("cannot compare {}: {why}", shown(real.folder)));
        let located = real.ask(&[
            "rev-parse",
            "--show-toplevel",
            "--git-dir",
            "--git-common-dir",
            "--show-object-format",
        ]);
        let located = located.map_err(|why| cannot(&why))?;
        let [work_tree, own, common, object_format] = located.lines().collect::<Vec<_>>()[..] else {
            return Err(cannot("git did not say where its repository is"));
        };
        let [own, common] = [own, common].map(|path| file::resolve(&real.folder.join(path)));
        let settings = real.ask(&["config", "--get-regexp", SETTINGS_KEPT]).unwrap_or_default();
        let folder =
            real.env.temporary_folder().join(format!("gentle-diff-{}", hex(&process::random::<8>()?)));
        DirBuilder::new()
            .mode(0o700)
            .create(&folder)
            .map_err(|error| CommandError::file("make", &folder, error))?;
        let scratch = ScratchRepository {
            real,
            folder,
            work_tree: work_tree.into(),
            objects: common.join("objects"),
            is_linked_worktree: own != common,
            settings: settings.lines().map(|line| line.replacen(' ', "=", 1)).collect(),
        };
        scratch.fill(&own, &common, object_format).map_err(|error| cannot(&error.to_string()))?;
        scratch.add_untracked_files().map_err(|why| cannot(&format!("its untracked files: {why}")))?;
        Ok(scratch)
    }

    /// `session_began` is a date as git reads it.
    pub fn base(&self, asked: Option<&Revision>, session_began: Option<&str>) -> Result<Base, CommandError> {
        let base = |id: String, what: &str| Base { described: format!("{id:.8}, {what}"), id };
        if let Some(revision) = asked {
            return Ok(base(self.real.commit(revision)?, &format!("which is {}", revision.as_str())));
        }
        if self.is_linked_worktree
            && let Ok(id) = self.real.ask(&["merge-base", "HEAD", "main-worktree/HEAD"])
        {
            return Ok(base(id, "where this worktree left the main checkout"));
        }
        match (
            session_began.and_then(|date| Some((date, self.head_at(date)?))),
            self.real.commit(&Revision::head()),
        ) {
            (Some((date, id)), _) if self.has_a_commit_before(&id, date) => {
                Ok(base(id, "which was HEAD when the session began"))
            }
            (None, Ok(id)) => Ok(base(id, "which is HEAD")),
            _ => Ok(Base { id: self.id_of_empty("tree")?, described: "an empty repository".to_owned() }),
        }
    }

    /// `options` choose git's format.
    pub fn diff(&self, base: &Base, options: &[&str]) -> Result<String, String> {
        let printed = output_of(self.git().args(DIFF).args(options).args([&base.id, "--"]), b"")?;
        Ok(String::from_utf8_lossy(&printed).into_owned())
    }

    /// Submodules and other repositories in the work tree, whose own files no diff of this one has.
    pub fn inner_repositories(&self) -> Result<Vec<String>, String> {
        let listed = ["ls-files", "-z", "--stage", "--others", "--exclude-standard"];
        let listed = output_of(self.git().args(listed), b"")?;
        let inner = String::from_utf8_lossy(&listed)
            .split('\0')
            .filter_map(|entry| match entry.strip_prefix("160000 ") {
                Some(submodule) => Some(submodule.split_once('\t')?.1.to_owned()),
                None => entry.strip_suffix('/').map(str::to_owned),
            })
            .collect();
        Ok(inner)
    }

    /// For a date before its reflog, git gives the first `HEAD` that it knows of, which may be the session's own work.
    fn has_a_commit_before(&self, id: &str, date: &str) -> bool {
        self.real
            .ask(&["rev-list", "-1", &format!("--before={date}"), id, "--"])
            .is_ok_and(|it| !it.is_empty())
    }

    fn head_at(&self, date: &str) -> Option<String> {
        self.real.commit(&Revision::parse(&format!("HEAD@{{{date}}}"))?).ok()
    }

    fn fill(&self, own: &Path, common: &Path, object_format: &str) -> io::Result<()> {
        let config =
            format!("[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = {object_format}\n");
        fs::write(self.folder.join("config"), config)?;
        fs::write(self.folder.join("HEAD"), "ref: refs/heads/none\n")?;
        fs::create_dir(self.folder.join("refs"))?;
        file::make_symlink(&self.folder.join("info"), &common.join("info"))?;
        for index in file::list(own, |name| name == "index" || name.starts_with("sharedindex.")) {
            let Some(mut original) = file::open(&index)? else { continue };
            let mut copy = File::create(self.folder.join(index.file_name().unwrap_or_default()))?;
            io::copy(&mut original, &mut copy)?;
            // Git reads every file that is no older than its index, since such a one may have changed unseen.
            copy.set_modified(original.metadata()?.modified()?)?;
        }
        Ok(())
    }

    /// Each is entered as empty, so git reads it from the work tree. A name that ends in `/` is another repository.
    fn add_untracked_files(&self) -> Result<(), String> {
        let empty = self.id_of_empty("blob").map_err(|error| error.message)?;
        let untracked =
            output_of(self.git().args(["ls-files", "-z", "--others", "--exclude-standard"]), b"")?;
        let files = untracked.split_inclusive(|byte| *byte == 0).filter(|name| !name.ends_with(b"/\0"));
        let entries: Vec<u8> =
            files.flat_map(|name| [b"100644 ", empty.as_bytes(), b"\t", name].concat()).collect();
        output_of(self.git().args(["update-index", "-z", "--index-info"]), &entries).map(drop)
    }

    fn id_of_empty(&self, kind: &str) -> Result<String, CommandError> {
        let id = output_of(self.git().args(["hash-object", "--stdin", "-t", kind]), b"")
            .map_err(CommandError::new)?;
        Ok(String::from_utf8_lossy(&id).trim_end().to_owned())
    }

    fn git(&self) -> Command {
        let mut command = Repository { folder: &self.work_tree, ..self.real }.git();
        for setting in self.settings.iter().map(String::as_str).chain(["core.quotepath=false"]) {
            command.args(["-c", setting]);
        }
        command.env("GIT_DIR", &self.folder).env("GIT_WORK_TREE", &self.work_tree);
        command.env("GIT_OBJECT_DIRECTORY", &self.objects);
        command
    }
}

impl Drop for ScratchRepository<'_> {
    fn drop(&mut self) {
        // A folder that cannot be removed only takes up room.
        let _ = fs::remove_dir_all(&self.folder);
    }
}
