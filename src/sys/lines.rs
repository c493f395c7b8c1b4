//! Lines from a descriptor, with a limit on their length.

use std::io;
use std::os::fd::AsFd;

use rustix::buffer::spare_capacity;
use rustix::io::Errno;

const CHUNK: usize = 16 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TooLong;

/// Splits input into lines. It holds no more than one line of `max_bytes` and one read.
pub struct Lines {
    buffer: Vec<u8>,
    max_bytes: usize,
    /// Where the next line begins, and how far it is known to hold no newline.
    start: usize,
    searched: usize,
    skipping: bool,
}

impl Lines {
    pub fn new(max_bytes: usize) -> Lines {
        Lines { buffer: Vec::new(), max_bytes, start: 0, searched: 0, skipping: false }
    }

    /// Reads once, from a descriptor that is ready. `Ok(false)` is the end of input.
    pub fn fill(&mut self, source: impl AsFd) -> io::Result<bool> {
        self.buffer.reserve(CHUNK);
        match rustix::io::read(source, spare_capacity(&mut self.buffer)) {
            Ok(count) => Ok(count > 0),
            Err(Errno::AGAIN | Errno::INTR) => Ok(true),
            Err(error) => Err(error.into()),
        }
    }

    /// The next whole line, without its newline. A line over the limit is reported once, as soon as
    /// that is known, and its rest is passed over.
    pub fn next_line(&mut self) -> Option<Result<&[u8], TooLong>> {
        while let Some(offset) = self.buffer[self.searched..].iter().position(|byte| *byte == b'\n') {
            let line = self.start..self.searched + offset;
            self.start = line.end + 1;
            self.searched = self.start;
            if self.skipping {
                self.skipping = false;
            } else {
                return Some(if line.len() > self.max_bytes { Err(TooLong) } else { Ok(&self.buffer[line]) });
            }
        }
        let overflowed = !self.skipping && self.buffer.len() - self.start > self.max_bytes;
        self.skipping |= overflowed;
        self.buffer.drain(..if self.skipping { self.buffer.len() } else { self.start });
        self.start = 0;
        self.searched = self.buffer.len();
        if self.buffer.is_empty() {
            self.buffer.shrink_to(CHUNK);
        }
        overflowed.then_some(Err(TooLong))
    }

    pub fn unread_bytes(&self) -> usize {
        self.buffer.len() - self.start
    }

    /// For a source that is not read line by line.
    pub fn take_all(&mut self) -> Vec<u8> {
        std::mem::replace(self, Lines::new(self.max_bytes)).buffer
    }

    /// For a source of one line, which can be large: hands the buffer over rather than a copy.
    pub fn take_only_line(&mut self) -> Option<Result<Vec<u8>, TooLong>> {
        let length = self.next_line()?.map(<[u8]>::len);
        let mut line = std::mem::replace(self, Lines::new(self.max_bytes)).buffer;
        let Ok(length) = length else { return Some(Err(TooLong)) };
        line.truncate(length);
        Some(Ok(line))
    }
}
