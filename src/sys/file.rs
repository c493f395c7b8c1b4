//! Bounded reads, atomic writes, and cheap ways to tell that a file has changed.

use std::fs::{self, DirBuilder, File, OpenOptions, Permissions};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use rustix::fs::{Access, AtFlags, CWD, OFlags, StatxFlags};

/// The kernel follows at most this many symlinks in one path.
const MAX_LINKS: usize = 40;

/// A staged file is named after its target, then this, then the id of the process that writes it.
pub const STAGED_INFIX: &str = ".tmp-";

/// Opens a regular file. `None` if there is none; a FIFO in its place is an error, not a hang.
pub fn open(path: &Path) -> io::Result<Option<File>> {
    match OpenOptions::new().read(true).custom_flags(OFlags::NONBLOCK.bits().cast_signed()).open(path) {
        Ok(file) if file.metadata()?.is_file() => Ok(Some(file)),
        Ok(_) => Err(io::Error::other("it is not a regular file")),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        Err(error) => Err(error),
    }
}

pub fn read(path: &Path, max_bytes: u64) -> io::Result<Option<Vec<u8>>> {
    open(path)?.map(|file| read_whole(&file, max_bytes)).transpose()
}

pub fn read_whole(file: &File, max_bytes: u64) -> io::Result<Vec<u8>> {
    let bytes = read_start(file, max_bytes + 1)?;
    if bytes.len() as u64 > max_bytes {
        return Err(io::Error::new(ErrorKind::FileTooLarge, format!("it is larger than {max_bytes} bytes")));
    }
    Ok(bytes)
}

pub fn read_start(file: &File, max_bytes: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(file.metadata()?.len().min(max_bytes) as usize);
    file.take(max_bytes).read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub fn open_for_append(path: &Path) -> io::Result<File> {
    let never_block = OFlags::NONBLOCK.bits().cast_signed();
    OpenOptions::new().append(true).create(true).mode(0o600).custom_flags(never_block).open(path)
}

/// Whether a file that is still open has been removed from its folder.
pub fn is_removed(file: &File) -> io::Result<bool> {
    Ok(file.metadata()?.nlink() == 0)
}

/// A file that is already gone is no error.
pub fn remove(path: &Path) -> io::Result<()> {
    fs::remove_file(path)
        .or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

pub fn make_symlink(link: &Path, target: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

pub fn make_private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

pub fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// Where a path really leads, whether or not the file or its folders exist yet.
pub fn resolve(path: &Path) -> PathBuf {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        let Ok(target) = fs::read_link(&path) else { break };
        path = path.parent().unwrap_or(Path::new("")).join(target);
    }
    let real = |known: &Path| {
        Some(known.canonicalize().ok()?.join(path.strip_prefix(known).ok()?).components().collect())
    };
    path.ancestors().find_map(real).unwrap_or(path)
}

/// A rename could replace a read-only file, and root could write to it. Neither was the user's wish.
pub fn is_replaceable(path: &Path) -> bool {
    let target = resolve(path);
    let writable = |path: &Path| {
        path.metadata().is_ok_and(|metadata| !metadata.permissions().readonly())
            && rustix::fs::access(path, Access::WRITE_OK).is_ok()
    };
    let folder = target.ancestors().skip(1).find(|folder| folder.exists());
    folder.is_some_and(|folder| folder.is_dir() && writable(folder))
        && (!target.exists() || writable(&target))
}

/// Whether users other than its owner and group can put files in it.
pub fn is_shared_folder(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| metadata.mode() & 0o002 != 0)
}

/// The names in a folder that `wanted` accepts, in order. A folder that cannot be read has none.
pub fn list(folder: &Path, wanted: impl Fn(&str) -> bool) -> Vec<PathBuf> {
    const MAX_ENTRIES: usize = 65_536;
    let entries = fs::read_dir(folder).into_iter().flatten().flatten().take(MAX_ENTRIES);
    let mut paths: Vec<PathBuf> =
        entries.filter(|it| it.file_name().to_str().is_some_and(&wanted)).map(|it| it.path()).collect();
    paths.sort();
    paths
}

/// Changes when any of the files is written, replaced, made or removed.
pub fn stamp<P: AsRef<Path>>(paths: impl IntoIterator<Item = P>) -> u64 {
    let mut hasher = DefaultHasher::new();
    for path in paths {
        let found = rustix::fs::statx(CWD, path.as_ref(), AtFlags::empty(), StatxFlags::BASIC_STATS).ok();
        let version = found.map(|it| (it.stx_ino, it.stx_size, it.stx_mtime.tv_sec, it.stx_mtime.tv_nsec));
        version.hash(&mut hasher);
    }
    hasher.finish()
}

/// Linux caches a file in pieces as large as the writes that made it, and maps a whole piece at once. So a
/// binary that was written in one go is all resident when it runs.
const LONGEST_WRITE: usize = 64 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Durability {
    /// On the disk before it takes the old content's place.
    Synced,
    /// Whole if the process dies, which is enough for what does not outlast a reboot.
    Cached,
}

/// New content beside the file that it will replace. Dropping it leaves the file as it was.
pub struct Staged {
    temporary: PathBuf,
    target: PathBuf,
}

impl Staged {
    /// Goes through symlinks, and keeps an existing file's mode and owner.
    pub fn new(path: &Path, content: &[u8], new_mode: u32, durability: Durability) -> io::Result<Staged> {
        let target = if path.is_symlink() { resolve(path) } else { path.to_owned() };
        let staged = Staged {
            temporary: with_suffix(&target, &format!("{STAGED_INFIX}{}", std::process::id())),
            target,
        };
        remove(&staged.temporary)?;
        let existing = staged.target.metadata().ok();
        let mode = if existing.is_some() { 0o600 } else { new_mode };
        let mut file = OpenOptions::new().write(true).create_new(true).mode(mode).open(&staged.temporary)?;
        for piece in content.chunks(LONGEST_WRITE) {
            file.write_all(piece)?;
        }
        if let Some(existing) = existing {
            // Only root may give a file away, and only root needs to.
            let _ = fchown(&file, Some(existing.uid()), Some(existing.gid()));
            file.set_permissions(Permissions::from_mode(existing.mode()))?;
        }
        if durability == Durability::Synced {
            file.sync_all()?;
        }
        Ok(staged)
    }

    pub fn path(&self) -> &Path {
        &self.temporary
    }

    pub fn commit(self) -> io::Result<()> {
        fs::rename(&self.temporary, &self.target)
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.temporary);
    }
}

/// Replaces a private file of our own.
pub fn replace(path: &Path, content: &[u8], durability: Durability) -> io::Result<()> {
    Staged::new(path, content, 0o600, durability)?.commit()
}

/// Replaces `copy` in one step, making its folder if need be. The file is never held in memory.
pub fn copy_over(original: &Path, copy: &Path) -> io::Result<()> {
    copy.parent().map(fs::create_dir_all).transpose()?;
    let staged = Staged::new(copy, b"", 0o600, Durability::Cached)?;
    fs::copy(original, staged.path())?;
    File::open(staged.path())?.sync_all()?;
    staged.commit()
}

/// Neither file is held in memory.
pub fn have_same_content(one: &Path, other: &Path) -> io::Result<bool> {
    let (Some(one), Some(mut other)) = (open(one)?, open(other)?) else { return Ok(false) };
    if one.metadata()?.len() != other.metadata()?.len() {
        return Ok(false);
    }
    let mut one = BufReader::new(one);
    let mut others_part = Vec::new();
    loop {
        let part = one.fill_buf()?;
        others_part.resize(part.len(), 0);
        other.read_exact(&mut others_part)?;
        if part.is_empty() || part != others_part {
            return Ok(part.is_empty());
        }
        one.consume(others_part.len());
    }
}
