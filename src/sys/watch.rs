//! Hearing of files being written in a folder.

use std::io;
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::path::Path;

use rustix::fs::inotify::{self, CreateFlags, WatchFlags};

use crate::sys::poll::{Interest, Ready};

/// Becomes readable when a file in one folder has been written or replaced.
pub struct FolderWatch(OwnedFd);

impl FolderWatch {
    pub fn new(folder: &Path) -> io::Result<FolderWatch> {
        let watch = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK)?;
        inotify::add_watch(&watch, folder, WatchFlags::CLOSE_WRITE | WatchFlags::MOVED_TO)?;
        Ok(FolderWatch(watch))
    }

    /// Also hears of another folder, and there of each append to a file that stays open, and of each removal.
    pub fn add_closely(&self, folder: &Path) -> io::Result<()> {
        let flags = WatchFlags::CLOSE_WRITE | WatchFlags::MOVED_TO | WatchFlags::MODIFY | WatchFlags::DELETE;
        inotify::add_watch(&self.0, folder, flags)?;
        Ok(())
    }

    pub fn interest<'a>(&'a self, interest: &mut Interest<'a>) {
        interest.readable(&self.0);
    }

    /// The names of the files that have been written or replaced. `None` stands for an overflow.
    pub fn written(&self, ready: &Ready) -> Vec<Option<String>> {
        let mut names = Vec::new();
        if !ready.has(&self.0) {
            return names;
        }
        let mut buffer = [MaybeUninit::uninit(); 4096];
        let mut events = inotify::Reader::new(&self.0, &mut buffer);
        while let Ok(event) = events.next() {
            names.push(event.file_name().map(|name| name.to_string_lossy().into_owned()));
            if events.is_buffer_empty() {
                break;
            }
        }
        names
    }
}
