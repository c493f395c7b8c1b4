//! The channel's callers, and the part of the extension that carries out their requests.

use std::collections::VecDeque;

use gentle_status::channel::{Address, Refusal, Reply, Request};
use gentle_status::producer::Caller;
use gentle_status::wire::json_line;
use gentle_status::wire::to_extension::ToExtension;
use rig::facts::*;
use serde_json::{Value, json};

use crate::sim::Sim;

#[derive(Default)]
pub struct Extension {
    pub address: Option<Address>,
    pub replies: Vec<(Caller, Reply)>,
    /// Pi reads no request until `Sim::read_requests` is called.
    pub is_slow: bool,
    pub unread: VecDeque<ToExtension>,
    /// The dialog that has the keyboard. One that is hidden or still loading has none.
    pub dialog: Option<u64>,
    /// Its lines after the first, which names it.
    pub dialog_text: String,
    pub title: Option<String>,
    /// The session's last answer.
    pub answer: Option<String>,
    /// Every answer, with its place as its id.
    pub answers: Vec<String>,
    /// With this, no run begins by itself. The test finds each prompt here, with its request's id.
    pub given: Option<Vec<(u64, String)>>,
    /// The templates, skills and commands that Pi has.
    pub commands: Vec<&'static str>,
    /// All that has reached Pi. Each key is with the dialog that got it.
    pub prompts: Vec<String>,
    pub keys: Vec<(u64, String)>,
}

impl Extension {
    fn drawn_dialog(&self) -> Value {
        let drawn = |id| json!({ "dialog": id, "text": format!("Dialog {id}.{}", self.dialog_text) });
        self.dialog.map_or(json!({}), drawn)
    }

    pub(super) fn forget_producer(&mut self) {
        self.address = None;
        self.unread.clear();
    }
}

impl Sim {
    /// The request goes through its wire format.
    pub fn call(&mut self, pi: usize, address: Address, request: &Request) -> Caller {
        self.serial += 1;
        let (caller, it) = (Caller(self.serial), &mut self.pis[pi]);
        match it.producer.as_mut().filter(|_| it.extension.address == Some(address)) {
            Some(producer) => producer.handle_request(self.now, caller, Request::parse(&json_line(request))),
            None => it.extension.replies.push((caller, Reply::Refused { why: Refusal::Gone })),
        }
        it.has_input = true;
        caller
    }

    pub fn hang_up_on(&mut self, pi: usize, caller: Caller) {
        self.pis[pi].producer.iter_mut().for_each(|producer| producer.handle_hang_up(caller));
        self.pis[pi].has_input = true;
    }

    pub fn take_replies(&mut self, pi: usize, caller: Caller) -> Vec<Reply> {
        let replies = self.pis[pi].extension.replies.extract_if(.., |(to, _)| *to == caller);
        replies.map(|(_, reply)| Reply::parse(&json_line(&reply)).unwrap()).collect()
    }

    pub(super) fn give_to_extension(&mut self, pi: usize, request: ToExtension) {
        self.pis[pi].extension.unread.push_back(request);
        if !self.pis[pi].extension.is_slow {
            self.read_requests(pi);
        }
    }

    pub fn read_requests(&mut self, pi: usize) {
        while let Some(request) = self.pis[pi].extension.unread.pop_front() {
            let (written, extension) = (self.pis[pi].written, &mut self.pis[pi].extension);
            let (id, fields) = match request {
                ToExtension::Prompt { id, text, lines, .. } if lines == written => {
                    let mut facts = vec![json!({ "type": "sent", "id": id })];
                    if let Some(given) = &mut extension.given {
                        given.push((id, text));
                    } else {
                        extension.prompts.push(text);
                        let heard = with(heard(extensions_input()), json!({ "sent": id }));
                        facts.extend([with(bare("input"), extensions_input()), turn(), heard]);
                    }
                    self.tell_all(pi, facts);
                    (id, json!({}))
                }
                ToExtension::Key { id, dialog, key, .. } if Some(dialog) == extension.dialog => {
                    extension.keys.push((dialog, key));
                    (id, extension.drawn_dialog())
                }
                ToExtension::Prompt { id, .. } | ToExtension::Key { id, .. } => {
                    (id, json!({ "declined": true }))
                }
                ToExtension::Read { id, answer, .. } => {
                    let text =
                        answer.map_or(extension.answer.as_ref(), |it| extension.answers.get(it.0 as usize));
                    (id, json!({ "text": text, "title": extension.title }))
                }
                ToExtension::FindCommand { id, name } => {
                    (id, json!({ "declined": !extension.commands.contains(&name.as_str()) }))
                }
                ToExtension::Dialog { id, .. } => (id, extension.drawn_dialog()),
                ToExtension::Knock { id } => (id, json!({ "is_alive": true })),
                other => panic!("{other:?} is no request"),
            };
            self.pis[pi].write(self.now, &with(json!({ "type": "reply", "id": id }), fields));
        }
    }
}
