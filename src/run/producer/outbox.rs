//! Lines for the extension. A Pi that is too busy to read them never blocks the producer.

use std::collections::VecDeque;
use std::io::{self, Stdout};
use std::mem::discriminant;

use crate::producer::Caller;
use crate::sys::poll::{Interest, Ready};
use crate::sys::terminal;
use crate::wire::json_line;
use crate::wire::to_extension::ToExtension;

/// The outbox holds one line of each kind and one for each caller, however long Pi leaves them unread.
pub struct Outbox {
    stdout: Stdout,
    writing: Vec<u8>,
    queued: VecDeque<ToExtension>,
}

impl Outbox {
    pub fn new() -> Outbox {
        Outbox { stdout: io::stdout(), writing: Vec::new(), queued: VecDeque::new() }
    }

    pub fn push(&mut self, notice: ToExtension) {
        if notice.caller().is_none() {
            self.queued.retain(|queued| discriminant(queued) != discriminant(&notice));
        }
        self.queued.push_back(notice);
    }

    /// The caller has had its last reply, so what has not reached Pi by now never should.
    pub fn withdraw(&mut self, caller: Caller) {
        self.queued.retain(|queued| queued.caller() != Some(caller.0));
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
        match terminal::write_some(&self.stdout, &self.writing) {
            Ok(count) => {
                self.writing.drain(..count);
            }
            // Pi has gone, and the end of input will say so.
            Err(_) => self.writing.clear(),
        }
    }
}
