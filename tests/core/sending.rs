//! Random minutes in which scripts send, queue and steer prompts and the board passes keys. The user works in the same Pi, its
//! hooks take or delay prompts, dialogs hide, delegates wake it, and either side is killed, reloaded or replaced.
//! Pi reads its requests at random moments.

mod pi;

use std::collections::VecDeque;

use fastrand::Rng;
use gentle_status::channel::{Prompt, PromptOptions, Refusal, Reply, Request, Scope, TakenBy};
use gentle_status::producer::Caller;
use gentle_status::wait::{WaitOptions, Wanted};
use gentle_status::wire::to_extension::ToExtension;
use rig::facts::*;
use serde_json::Value;

use crate::console::Console;
use crate::seeds::for_each_seed;
use crate::sending::pi::{Message, Pi};
use crate::sim::Sim;
use crate::waiter::Waiter;

#[derive(Debug)]
struct Send {
    caller: Caller,
    text: String,
    session: u32,
    steers: bool,
    last_reply: Option<Reply>,
    is_given: bool,
    /// It was withdrawn in time, or the run that it waited for did not finish.
    must_not_be_given: bool,
    /// Each refusal for which something has happened since it was sent.
    true_reasons: Vec<Refusal>,
    has_had_its_answer: bool,
}

impl Send {
    /// Its sender has gone, and nothing has happened for which the producer may drop it.
    fn is_queued(&self) -> bool {
        self.last_reply == Some(Reply::Queued) && !self.is_given && self.true_reasons.is_empty()
    }
}

struct Scene {
    rng: Rng,
    sim: Sim,
    pi: Pi,
    console: Console,
    sends: Vec<Send>,
    session: u32,
    has_hooks: bool,
    /// The dialog that the preview showed when the board began to take keys, for as long as it takes them.
    answered: Option<u64>,
    /// Each key that has not arrived, with the dialog that it was meant for.
    typed: VecDeque<(u64, &'static str)>,
}

impl Scene {
    fn new(seed: u64, narrates: bool) -> Scene {
        let mut sim = Sim::new();
        sim.narrates = narrates;
        sim.add_pi(start("0", "startup"));
        let console = Console::open(sim.pass_secs(2), (80, 24));
        sim.pis[0].extension.is_slow = true;
        sim.pis[0].extension.given = Some(Vec::new());
        Scene {
            rng: Rng::with_seed(seed),
            sim,
            pi: Pi::default(),
            console,
            sends: Vec::new(),
            session: 0,
            has_hooks: true,
            answered: None,
            typed: VecDeque::new(),
        }
    }

    fn go_through(mut self) {
        for _ in 0..80 {
            self.take_a_step();
            for _ in 0..self.rng.u8(..4) {
                self.let_pi_read();
            }
            self.check_answers();
        }
        self.has_hooks = false;
        self.pi.set_dialog(&mut self.sim, false, false);
        for _ in 0..4 * self.sends.len() + 24 {
            self.let_a_hook_finish();
            self.pi.answer(&mut self.sim);
            self.pi.wake_up(&mut self.sim);
            self.let_pi_read();
            self.sim.pass_secs(1);
            self.check_answers();
        }
        self.check_that_a_prompt_and_a_key_still_arrive();
        self.check_what_the_senders_were_told();
    }

    fn take_a_step(&mut self) {
        match self.rng.u8(..36) {
            0..=4 => {
                let (steers, outlives_sender) = (self.rng.u8(..4) == 0, self.rng.u8(..3) == 0);
                self.send(PromptOptions { steers, outlives_sender, ..PromptOptions::default() });
            }
            5 => self.withdraw(),
            6..=10 => self.pi.answer(&mut self.sim),
            11 => self.cut_run_short("failed", Refusal::RunFailed, vec![failed_with(429), settle()]),
            12 => self.cut_run_short("idle", Refusal::RunAborted, escaped()),
            13..=15 => self.pi.hear_the_user(&mut self.sim),
            16 | 17 => self.pi.take_a_step(&mut self.sim, self.rng.bool()),
            18 | 19 => self.pi.wake_up(&mut self.sim),
            20 | 21 => self.let_a_hook_finish(),
            22 | 23 if self.pi.is_running => self.pi.set_dialog(&mut self.sim, true, self.rng.u8(..3) > 0),
            24..=26 => self.pi.set_dialog(&mut self.sim, false, false),
            27 => self.kill_producer(),
            28 if self.pi.has_settled() && self.pi.delayed.is_empty() => self.switch_session(),
            29 => self.hang(),
            30..=32 => self.press("\x01"),
            _ => {
                let key = ["y", "\r", "\x1b[B"][self.rng.usize(..3)];
                self.press(key);
            }
        }
    }

    fn send(&mut self, options: PromptOptions) {
        let Some(address) = self.sim.pis[0].extension.address else { return };
        let text = format!("<prompt {}>", self.sends.len());
        let request = Request::Prompt {
            text: Prompt::parse(&text).unwrap(),
            options: PromptOptions { has_timeout: true, ..options },
        };
        self.sends.push(Send {
            caller: self.sim.call(0, address, &request),
            text,
            session: self.session,
            steers: options.steers,
            last_reply: None,
            is_given: false,
            must_not_be_given: self.pi.asks,
            true_reasons: self.pi.asks.then_some(Refusal::Asks).into_iter().collect(),
            has_had_its_answer: false,
        });
    }

    fn open_sends(&mut self) -> impl Iterator<Item = &mut Send> {
        self.hear_replies();
        self.sends.iter_mut().filter(|send| send.last_reply.is_none() || send.is_queued())
    }

    fn is_on_its_way_to_pi(&self, caller: Caller) -> bool {
        let mut unread = self.sim.pis[0].extension.unread.iter();
        unread.any(|request| matches!(request, ToExtension::Prompt { id, .. } if *id == caller.0))
    }

    fn withdraw(&mut self) {
        let open: Vec<Caller> =
            self.open_sends().filter(|send| !send.is_queued()).map(|send| send.caller).collect();
        let Some(caller) = self.rng.choice(open) else { return };
        let is_too_late = self.is_on_its_way_to_pi(caller);
        let send = self.sends.iter_mut().find(|send| send.caller == caller).unwrap();
        send.must_not_be_given |= !is_too_late;
        send.true_reasons.push(if is_too_late { Refusal::CutOff } else { Refusal::Withdrawn });
        send.true_reasons.extend(
            (send.steers && send.is_given)
                .then_some([Refusal::NotYetTaken, Refusal::NotTaken])
                .into_iter()
                .flatten(),
        );
        self.sim.hang_up_on(0, caller);
    }

    fn cut_run_short(&mut self, word: &'static str, why: Refusal, facts: Vec<Value>) {
        if self.pi.can_be_cut_short() {
            let open: Vec<Caller> = self.open_sends().map(|send| send.caller).collect();
            let held: Vec<Caller> = open.into_iter().filter(|it| !self.is_on_its_way_to_pi(*it)).collect();
            for send in self.sends.iter_mut().filter(|send| held.contains(&send.caller)) {
                send.must_not_be_given = true;
                send.true_reasons.push(why);
            }
            self.pi.cut_short(&mut self.sim, word, facts);
        }
    }

    fn let_a_hook_finish(&mut self) {
        if let Some(message) = self.pi.delayed.pop_front() {
            self.pi.take(&mut self.sim, message);
        }
    }

    fn hang(&mut self) {
        self.sim.pass_secs(self.rng.u64(4..15));
    }

    /// What it had written by then still reaches Pi.
    fn kill_producer(&mut self) {
        for send in self.open_sends() {
            send.true_reasons.push(Refusal::CutOff);
            send.last_reply = Some(Reply::Refused { why: Refusal::CutOff });
        }
        self.sim.kill_producer(0);
        self.let_pi_read();
        self.pi.forget_requests();
        self.sim.revive_producers();
        self.console = Console::open(&mut self.sim, (80, 24));
        self.answered = None;
    }

    fn switch_session(&mut self) {
        let open: Vec<Caller> = self.open_sends().map(|send| send.caller).collect();
        for caller in open {
            let why = if self.is_on_its_way_to_pi(caller) { Refusal::CutOff } else { Refusal::SessionEnded };
            self.sends
                .iter_mut()
                .filter(|send| send.caller == caller)
                .for_each(|send| send.true_reasons.push(why));
        }
        let is_new = self.rng.bool();
        self.session += u32::from(is_new);
        self.sim.switch(0, start(&self.session.to_string(), if is_new { "new" } else { "reload" }));
    }

    fn press(&mut self, key: &'static str) {
        self.typed.extend(self.answered.map(|dialog| (dialog, key)));
        crate::board::press(&self.sim, &mut self.console.board, key);
        self.note_what_is_answered();
    }

    fn note_what_is_answered(&mut self) {
        let shown = self.console.shown(&self.sim);
        let on_preview =
            shown.split_once("Dialog ").and_then(|(_, rest)| rest.split('.').next()?.parse().ok());
        let takes_keys = shown.contains("Your keys go to this dialog");
        self.answered = if takes_keys { self.answered.or(on_preview) } else { None };
    }

    fn let_pi_read(&mut self) {
        self.console.turn(&mut self.sim);
        self.note_what_is_answered();
        self.hear_replies();
        self.sim.read_requests(0);
        for (id, text) in self.sim.pis[0].extension.given.replace(Vec::new()).unwrap() {
            self.give_to_hooks(Message { text, sent: Some(id), input: extensions_input() });
        }
        for (dialog, key) in std::mem::take(&mut self.sim.pis[0].extension.keys) {
            let place = self.typed.iter().position(|typed| *typed == (dialog, key.as_str()));
            let place =
                place.unwrap_or_else(|| panic!("{key:?} was not typed for dialog {dialog}, or not then"));
            self.typed.drain(..=place);
        }
    }

    fn give_to_hooks(&mut self, message: Message) {
        let place = self.sends.iter().position(|send| send.text == message.text).unwrap();
        let steers = self.sends[place].steers;
        assert!(self.pi.has_settled() || (steers && !self.pi.asks), "{message:?} was given to a busy Pi");
        let mut later = self.sends[place..].iter().filter(|send| steers || !send.steers);
        assert!(later.all(|send| !send.is_given), "{message:?} is out of turn");
        let send = &mut self.sends[place];
        assert!(!send.must_not_be_given, "{send:?} was given to Pi");
        assert_eq!(send.session, self.session, "{message:?} has reached another session");
        send.is_given = true;
        self.sim.tell(0, with(bare("input"), extensions_input()));
        let untaken =
            &[Refusal::NotTaken, Refusal::NotYetTaken, Refusal::BackInEditor][..if steers { 3 } else { 1 }];
        match self.rng.u8(..6) {
            0 if self.has_hooks => send.true_reasons.extend(untaken),
            1 if self.has_hooks => {
                send.true_reasons.extend(untaken);
                self.pi.delayed.push_back(message);
            }
            _ => self.pi.take(&mut self.sim, message),
        }
    }

    fn hear_replies(&mut self) {
        self.sim.pass_ms(1);
        for send in &mut self.sends {
            for reply in self.sim.take_replies(0, send.caller).into_iter().filter(Reply::is_last) {
                assert_eq!(send.last_reply.replace(reply), None, "{} has had two last replies", send.text);
            }
        }
    }

    /// Each sender goes on as `send --print` does, however much has followed its own work.
    fn check_answers(&mut self) {
        self.hear_replies();
        for place in 0..self.sends.len() {
            let send = &self.sends[place];
            let Some(Reply::Taken(taken)) = send.last_reply else { continue };
            assert!(self.pi.heard.contains(&send.text), "no run has taken {send:?}");
            if send.has_had_its_answer || !self.pi.has_settled() || send.session != self.session {
                continue;
            }
            let right = self.pi.endings[&send.text].clone();
            let wait_options = WaitOptions { wanted: Wanted::Message(taken), ..WaitOptions::default() };
            let mut waiter = Waiter::start(&mut self.sim, 0, wait_options);
            waiter.pass_ms(&mut self.sim, if waiter.word().is_some() { 0 } else { 1500 });
            let answer = if waiter.word() == Some("done") { self.read_answer(taken) } else { None };
            assert_eq!((waiter.word().unwrap_or("still waiting"), answer), right, "{:?}", self.sends[place]);
            self.sends[place].has_had_its_answer = true;
        }
    }

    fn read_answer(&mut self, taken: TakenBy) -> Option<String> {
        let request = Request::Read { scope: Scope::Whole, message: Some(taken.message) };
        let caller = self.sim.call(0, self.sim.pis[0].extension.address?, &request);
        self.let_pi_read();
        match self.sim.pass_ms(1).take_replies(0, caller).pop()? {
            Reply::Read(reading) => reading.answer,
            _ => None,
        }
    }

    fn check_that_a_prompt_and_a_key_still_arrive(&mut self) {
        self.send(PromptOptions::default());
        self.keep_up();
        assert!(self.pi.is_running, "{:?} has not arrived", self.sends.last());

        for has_the_keyboard in [false, true] {
            self.console = Console::open(&mut self.sim, (80, 24));
            self.pi.set_dialog(&mut self.sim, true, has_the_keyboard);
            self.keep_up();
            self.press("\x01");
            self.keep_up();
            self.typed.clear();
            self.press("y");
            assert_eq!(self.typed.len(), usize::from(has_the_keyboard), "{}", self.console.shown(&self.sim));
            self.keep_up();
            assert_eq!(self.typed, []);
        }
    }

    fn keep_up(&mut self) {
        for _ in 0..4 {
            self.sim.pass_ms(100);
            self.let_pi_read();
        }
    }

    fn check_what_the_senders_were_told(&self) {
        for send in &self.sends {
            let is_right = match &send.last_reply {
                Some(Reply::Taken(_)) => self.pi.heard.contains(&send.text),
                Some(Reply::Queued) => !send.is_queued(),
                Some(Reply::Refused { why }) => {
                    send.true_reasons.contains(why) && (why.may_have_arrived() || !send.is_given)
                }
                _ => false,
            };
            assert!(is_right, "{send:?}");
        }
    }
}

#[test]
fn a_sender_gets_its_own_answer_or_the_true_reason_and_a_key_reaches_only_the_dialog_on_the_preview() {
    for_each_seed(&[], |seed, narrates| Scene::new(seed, narrates).go_through());
}
