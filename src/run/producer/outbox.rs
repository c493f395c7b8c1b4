//! Lines for the extension. A Pi that is too busy to read them never blocks the producer.

use std::collections::VecDeque;
use std::io::{self, Stdout};
use std::mem::discriminant;

use crate::sys::poll::{Interest, Ready};
use crate::sys::stdio;
use crate::wire::json_line;
use crate::wire::notice::Notice;

/// More than the channel has callers, so only a Pi that has stopped reading reaches it.
const MAX_QUEUED: usize = 256;

pub struct Outbox {
    stdout: Stdout,
    writing: Vec<u8>,
    queued: VecDeque<Notice>,
}

impl Outbox {
    pub fn new() -> Outbox {
        Outbox { stdout: io::stdout(), writing: Vec::new(), queued: VecDeque::new() }
    }

    pub fn push(&mut self, notice: Notice) {
        if notice.is_replaceable() {
            self.queued.retain(|queued| discriminant(queued) != discriminant(&notice));
        } else if self.queued.len() >= MAX_QUEUED {
            // Its caller is told in time that Pi has not answered.
            return;
        }
        self.queued.push_back(notice);
    }

    pub fn is_empty(&self) -> bool {
        self.writing.is_empty() && self.queued.is_empty()
    }

    pub fn interest<'a>(&'a self, interest: &mut Interest<'a>) {
        if !self.is_empty() {
            interest.writable(&self.stdout);
        }
    }

    pub fn advance(&mut self, ready: &Ready) {
        if !ready.has(&self.stdout) {
            return;
        }
        if self.writing.is_empty() {
            self.writing = self.queued.drain(..).flat_map(|notice| json_line(&notice)).collect();
        }
        match stdio::write_some(&self.stdout, &self.writing) {
            Ok(count) => {
                self.writing.drain(..count);
            }
            // Pi has gone, and the end of input will say so.
            Err(_) => self.writing.clear(),
        }
    }
}
