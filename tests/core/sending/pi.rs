//! A Pi with its user, its hooks and a model, which knows whose message each answer is for.

use std::collections::{BTreeMap, VecDeque};

use rig::facts::*;
use serde_json::{Value, json};

use crate::sim::Sim;

/// How the work for one message has ended: a word of `wait`, and the answer.
pub type Ending = (&'static str, Option<String>);

#[derive(Debug)]
pub struct Message {
    pub text: String,
    /// The id of its request, or zero once the producer that knows it has gone.
    pub sent: Option<u64>,
    pub input: Value,
}

#[derive(Default)]
pub struct Pi {
    pub is_running: bool,
    /// A call for a dialog is open, whether or not that dialog has the keyboard.
    pub asks: bool,
    /// What a hook is still looking at.
    pub delayed: VecDeque<Message>,
    /// Every message that has reached the model, in order.
    pub heard: Vec<String>,
    pub endings: BTreeMap<String, Ending>,
    queued: VecDeque<Message>,
    unanswered: Vec<String>,
    /// The open delegate's id, and the message that it works for.
    delegate: Option<(String, String)>,
    serial: u64,
}

impl Pi {
    pub fn has_settled(&self) -> bool {
        !self.is_running && !self.asks && self.delegate.is_none()
    }

    pub fn can_be_cut_short(&self) -> bool {
        self.is_running && !self.asks && self.delegate.is_none() && self.queued.is_empty()
    }

    pub fn forget_requests(&mut self) {
        self.delayed
            .iter_mut()
            .chain(&mut self.queued)
            .for_each(|message| message.sent = message.sent.map(|_| 0));
    }

    pub fn hear_the_user(&mut self, sim: &mut Sim) {
        if !self.asks {
            self.serial += 1;
            sim.tell_all(0, entered());
            self.take(
                sim,
                Message { text: format!("<user {}>", self.serial), sent: None, input: users_input() },
            );
        }
    }

    /// It has passed every hook.
    pub fn take(&mut self, sim: &mut Sim, message: Message) {
        self.queued.push_back(message);
        if !self.is_running {
            self.is_running = true;
            sim.tell(0, turn());
            self.hear_next(sim);
        }
    }

    /// The model makes a remark and calls a tool, after which a queued message steers it.
    pub fn take_a_step(&mut self, sim: &mut Sim, launches_a_delegate: bool) {
        if !self.is_running || self.asks {
            return;
        }
        say(sim, "toolUse", "Let me look first.".to_owned());
        if launches_a_delegate
            && self.delegate.is_none()
            && let Some(owner) = self.unanswered.pop_if(|last| Some(&*last) == self.heard.last())
        {
            self.serial += 1;
            let id = format!("task {}", self.serial);
            sim.tell_all(0, background(&id, WORKER));
            self.delegate = Some((id, owner));
        }
        self.hear_next(sim);
    }

    /// A queued message follows in the same run.
    pub fn answer(&mut self, sim: &mut Sim) {
        if !self.is_running || self.asks {
            return;
        }
        let answer = format!("The answer to {:?}.", self.unanswered);
        say(sim, "stop", answer.clone());
        self.end_work(("done", Some(answer)));
        if !self.hear_next(sim) {
            sim.tell(0, settle());
            self.is_running = false;
        }
    }

    pub fn wake_up(&mut self, sim: &mut Sim) {
        let Some((id, owner)) = self.delegate.take_if(|_| !self.is_running) else { return };
        sim.tell_all(0, [message(&id, WORKER, "completed")].into_iter().chain(woken()));
        self.unanswered.push(owner);
        self.is_running = true;
    }

    pub fn cut_short(&mut self, sim: &mut Sim, word: &'static str, facts: Vec<Value>) {
        sim.tell_all(0, facts);
        self.end_work((word, None));
        self.is_running = false;
    }

    /// One dialog may take another's place with no word of it, and none is said when one is hidden or shown.
    pub fn set_dialog(&mut self, sim: &mut Sim, is_open: bool, has_the_keyboard: bool) {
        match (std::mem::replace(&mut self.asks, is_open), is_open) {
            (false, true) => sim.tell(0, agents_dialog()),
            (true, false) => sim.tell(0, bare("dialog_close")),
            _ => {}
        }
        self.serial += 1;
        sim.pis[0].extension.dialog = has_the_keyboard.then_some(self.serial);
    }

    fn hear_next(&mut self, sim: &mut Sim) -> bool {
        let Some(Message { text, sent, input }) = self.queued.pop_front() else { return false };
        sim.tell(0, with(heard(input), json!({ "sent": sent })));
        self.heard.push(text.clone());
        self.unanswered.push(text);
        true
    }

    fn end_work(&mut self, ending: Ending) {
        self.endings.extend(self.unanswered.drain(..).map(|text| (text, ending.clone())));
    }
}

fn say(sim: &mut Sim, stop_reason: &str, text: String) {
    let extension = &mut sim.pis[0].extension;
    let id = extension.answers.len();
    extension.answers.push(text.clone());
    extension.answer = Some(text);
    sim.tell(0, with(reply(stop_reason), json!({ "answer": id })));
}
