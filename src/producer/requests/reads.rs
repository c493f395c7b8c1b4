//! The requests that the extension replies to as soon as Pi lets it. Each caller decides how long it waits.

use crate::channel::{Dialog, DialogId, Keystroke, Reading, Refusal, Reply, Scope};
use crate::producer::interface::{Action, Caller};
use crate::producer::requests::situation::Situation;
use crate::producer::session::changes::MAX_FILES;
use crate::stored::record::RunOutcome;
use crate::text::{ShortText, shell_word};
use crate::wire::fact::PiReply;
use crate::wire::launch::Launch;
use crate::wire::to_extension::ToExtension;

/// A unit of JavaScript's takes at most three bytes.
const BYTES_PER_CHAR: usize = 3;
/// Colours, frames and indents make a rendered answer longer than its source.
const RENDERING_GROWTH: usize = 32;
/// Some of the paths are of files that have not changed in the end.
const MAX_PATHS: usize = 4 * MAX_FILES;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Read(Scope),
    Knock,
    Dialog,
    Key,
    Quit,
}

#[derive(Debug)]
struct PendingRead {
    caller: Caller,
    kind: Kind,
    text: Option<String>,
    paths: Vec<String>,
}

#[derive(Debug, Default)]
pub struct Reads(Vec<PendingRead>);

impl Reads {
    pub fn read(
        &mut self,
        at: Situation<'_>,
        caller: Caller,
        scope: Scope,
        message: Option<u64>,
        out: &mut Vec<Action>,
    ) -> Result<(), Refusal> {
        let answer = match message.map(|message| at.record.answer_to(message)) {
            None => None,
            Some(None) => return Err(Refusal::AnswerForgotten),
            Some(Some(None)) => {
                out.push(Action::Reply(caller, Reply::Read(Reading::default())));
                return Ok(());
            }
            Some(Some(answer)) => answer,
        };
        let has_finished =
            at.record.latest().ending.is_some_and(|it| it.outcome == Some(RunOutcome::Finished));
        let (max_chars, with_paths) = (scope.max_chars(), scope != Scope::Glance && message.is_none());
        let width = scope.rendered_width();
        let notice = ToExtension::Read { id: caller.0, answer, has_finished, max_chars, with_paths, width };
        self.ask(caller, Kind::Read(scope), notice, out)
    }

    pub fn knock(&mut self, caller: Caller, out: &mut Vec<Action>) -> Result<(), Refusal> {
        self.ask(caller, Kind::Knock, ToExtension::Knock { id: caller.0 }, out)
    }

    pub fn read_dialog(&mut self, caller: Caller, out: &mut Vec<Action>) -> Result<(), Refusal> {
        self.ask(
            caller,
            Kind::Dialog,
            ToExtension::Dialog { id: caller.0, max_chars: Dialog::MAX_CHARS },
            out,
        )
    }

    pub fn pass_key(
        &mut self,
        at: Situation<'_>,
        caller: Caller,
        DialogId(dialog): DialogId,
        key: &Keystroke,
        out: &mut Vec<Action>,
    ) -> Result<(), Refusal> {
        if !at.asks() {
            return Err(Refusal::DialogClosed);
        }
        let key = key.as_str().to_owned();
        self.ask(
            caller,
            Kind::Key,
            ToExtension::Key { id: caller.0, dialog, key, max_chars: Dialog::MAX_CHARS },
            out,
        )
    }

    pub fn quit(&mut self, caller: Caller, is_forced: bool, out: &mut Vec<Action>) -> Result<(), Refusal> {
        self.ask(caller, Kind::Quit, ToExtension::Quit { id: caller.0, is_forced }, out)
    }

    pub fn handle_reply(&mut self, at: Situation<'_>, reply: &PiReply, out: &mut Vec<Action>) {
        let Some(place) = self.0.iter().position(|asked| asked.caller.0 == reply.id) else { return };
        self.0[place].take_part(reply);
        if reply.goes_on {
            return;
        }
        let PendingRead { caller, kind, text, paths } = self.0.swap_remove(place);
        let reply = match kind {
            Kind::Knock => Reply::Alive,
            Kind::Quit if reply.has_draft => Reply::Refused { why: Refusal::HasDraft },
            Kind::Quit if reply.declined => Reply::Refused { why: Refusal::Works },
            Kind::Quit => Reply::Quitting { resume: text.and_then(|session| resume_command(at, session)) },
            Kind::Key if reply.declined => Reply::Refused { why: Refusal::DialogClosed },
            Kind::Read(_) if reply.declined => Reply::Refused { why: Refusal::AnswerForgotten },
            Kind::Dialog | Kind::Key => {
                let drawn = reply.dialog.zip(text).filter(|_| at.asks());
                Reply::Dialog { dialog: drawn.map(|(id, text)| Dialog { id: DialogId(id), text }) }
            }
            Kind::Read(scope) => Reply::Read(Reading {
                answer: text,
                is_of_an_earlier_prompt: reply.is_of_an_earlier_prompt,
                is_cut: reply.is_cut,
                files: if scope == Scope::Glance { Vec::new() } else { at.changes.files(&paths) },
                title: reply.title.as_deref().filter(|_| at.asks()).and_then(ShortText::new),
            }),
        };
        out.push(Action::Reply(caller, reply));
    }

    /// Gives what to tell the caller, if it had a request here.
    pub fn withdraw(&mut self, caller: Caller) -> Option<Refusal> {
        let place = self.0.iter().position(|asked| asked.caller == caller)?;
        Some(self.0.swap_remove(place).refusal(Refusal::NoAnswer))
    }

    pub fn close(self, out: &mut Vec<Action>) {
        out.extend(
            self.0.iter().map(|asked| Action::refusal(asked.caller, asked.refusal(Refusal::SessionEnded))),
        );
    }

    fn ask(
        &mut self,
        caller: Caller,
        kind: Kind,
        notice: ToExtension,
        out: &mut Vec<Action>,
    ) -> Result<(), Refusal> {
        out.push(Action::Tell(notice));
        self.0.push(PendingRead { caller, kind, text: None, paths: Vec::new() });
        Ok(())
    }
}

impl PendingRead {
    fn take_part(&mut self, part: &PiReply) {
        let max_chars = match self.kind {
            Kind::Read(scope @ Scope::Preview { .. }) => scope.max_chars() * RENDERING_GROWTH,
            Kind::Read(scope) => scope.max_chars(),
            _ => Dialog::MAX_CHARS,
        };
        if let Some(more) = &part.text {
            let text = self.text.get_or_insert_default();
            if text.len() + more.len() <= max_chars * BYTES_PER_CHAR {
                text.push_str(more);
            }
        }
        self.paths.extend(part.paths.iter().take(MAX_PATHS - self.paths.len()).cloned());
    }

    /// Pi may yet carry out what it has been too busy for.
    fn refusal(&self, why: Refusal) -> Refusal {
        if matches!(self.kind, Kind::Key | Kind::Quit) { Refusal::CutOff } else { why }
    }
}

fn resume_command(at: Situation<'_>, session: String) -> Option<String> {
    let pi = at.launch.unwrap_or(&Launch::bare_pi()).line(&["--session".to_owned(), session], shell_word)?;
    Some(format!("cd {} && {pi}", shell_word(at.folder)))
}
