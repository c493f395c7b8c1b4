//! The requests that the extension replies to at once: for an answer, and to pass a key.

use std::collections::VecDeque;

use crate::channel::{DialogId, Keystroke, Reading, Refusal, Reply, Scope};
use crate::producer::action::{Action, Caller};
use crate::producer::requests::situation::{PI_REPLIES_WITHIN, Situation};
use crate::producer::session::changes::MAX_FILES;
use crate::stored::record::RunId;
use crate::text::ShortText;
use crate::time::Boot;
use crate::wire::fact::PiReply;
use crate::wire::notice::Notice;

/// A script asks for its run's answer as soon as that has ended, and no more prompts can be held than this.
const RUNS_KEPT: usize = 128;
/// A unit of JavaScript's takes at most three bytes.
const BYTES_PER_CHAR: usize = 3;
/// Some of the paths are of files that have not changed in the end.
const MAX_PATHS: usize = 4 * MAX_FILES;

#[derive(Debug)]
struct Asked {
    caller: Caller,
    /// `None` for a key.
    scope: Option<Scope>,
    reply_by: Boot,
    text: Option<String>,
    paths: Vec<String>,
}

#[derive(Debug, Default)]
pub struct Reads {
    asked: Vec<Asked>,
    /// Where in the session each of the latest runs ended.
    leaves: VecDeque<(RunId, String)>,
}

impl Reads {
    pub fn note_leaf(&mut self, run: Option<RunId>, leaf: Option<String>) {
        let Some((run, leaf)) = run.zip(leaf) else { return };
        self.leaves.retain(|(known, _)| *known != run);
        self.leaves.truncate(RUNS_KEPT - 1);
        self.leaves.push_front((run, leaf));
    }

    pub fn read(
        &mut self,
        at: Situation<'_>,
        caller: Caller,
        scope: Scope,
        run: Option<RunId>,
        out: &mut Vec<Action>,
    ) -> Result<(), Refusal> {
        let leaf = self.leaves.iter().find(|(known, _)| Some(*known) == run).map(|(_, leaf)| leaf.clone());
        if leaf.is_none() && run.is_some() && run != at.record.latest().run {
            return Err(Refusal::RunForgotten);
        }
        let (max_chars, with_paths) = (scope.max_chars(), scope != Scope::Glance);
        out.push(Action::Tell(Notice::Read { id: caller.0, leaf, max_chars, with_paths }));
        self.await_reply(at.now, caller, Some(scope));
        Ok(())
    }

    pub fn pass_key(
        &mut self,
        at: Situation<'_>,
        caller: Caller,
        dialog: DialogId,
        key: &Keystroke,
        out: &mut Vec<Action>,
    ) -> Result<(), Refusal> {
        if !at.asks() {
            return Err(Refusal::DialogClosed);
        }
        out.push(Action::Tell(Notice::Key { id: caller.0, dialog: dialog.0, key: key.as_str().to_owned() }));
        self.await_reply(at.now, caller, None);
        Ok(())
    }

    pub fn handle_reply(&mut self, at: Situation<'_>, reply: &PiReply, out: &mut Vec<Action>) {
        let Some(place) = self.asked.iter().position(|asked| asked.caller.0 == reply.id) else { return };
        self.asked[place].take_part(reply);
        if reply.goes_on {
            return;
        }
        let asked = self.asked.swap_remove(place);
        let dialog = reply.dialog.filter(|_| at.asks()).map(DialogId);
        let reply = match asked.scope {
            None if reply.declined => Reply::Refused { why: Refusal::DialogClosed },
            None => Reply::Passed { dialog },
            Some(scope) => Reply::Read(Reading {
                answer: asked.text,
                is_of_an_earlier_prompt: reply.is_of_an_earlier_prompt,
                is_cut: reply.is_cut,
                files: if scope == Scope::Glance { Vec::new() } else { at.changes.files(&asked.paths) },
                dialog,
                title: reply.title.as_deref().filter(|_| at.asks()).and_then(ShortText::new),
            }),
        };
        out.push(Action::Reply(asked.caller, reply));
    }

    pub fn poll(&mut self, now: Boot, out: &mut Vec<Action>) {
        for late in self.asked.extract_if(.., |asked| asked.reply_by <= now) {
            out.push(late.refusal(Refusal::NoAnswer));
        }
    }

    pub fn deadline(&self) -> Option<Boot> {
        self.asked.iter().map(|asked| asked.reply_by).min()
    }

    pub fn close(self, out: &mut Vec<Action>) {
        out.extend(self.asked.iter().map(|asked| asked.refusal(Refusal::SessionEnded)));
    }

    fn await_reply(&mut self, now: Boot, caller: Caller, scope: Option<Scope>) {
        let reply_by = now + PI_REPLIES_WITHIN;
        self.asked.push(Asked { caller, scope, reply_by, text: None, paths: Vec::new() });
    }
}

impl Asked {
    fn take_part(&mut self, part: &PiReply) {
        let max_bytes = self.scope.map_or(0, Scope::max_chars) * BYTES_PER_CHAR;
        if let Some(more) = &part.text {
            let text = self.text.get_or_insert_default();
            if text.len() + more.len() <= max_bytes {
                text.push_str(more);
            }
        }
        self.paths.extend(part.paths.iter().take(MAX_PATHS - self.paths.len()).cloned());
    }

    /// Pi may yet find a key that it has been too busy for.
    fn refusal(&self, why: Refusal) -> Action {
        Action::refusal(self.caller, if self.scope.is_some() { why } else { Refusal::CutOff })
    }
}
