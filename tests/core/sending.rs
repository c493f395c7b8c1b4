//! Random minutes in which scripts send prompts and the board passes keys, while the user works in the same Pi
//! and either side is killed, reloaded or replaced. Pi reads its requests at random moments.

use std::collections::VecDeque;

use fastrand::Rng;
use gentle_status::channel::{Prompt, Refusal, Reply, Request};
use gentle_status::producer::Caller;
use gentle_status::stored::record::RunId;
use gentle_status::wire::notice::Notice;
use rig::facts::*;
use serde_json::Value;

use crate::console::Console;
use crate::seeds::for_each_seed;
use crate::sim::Sim;

#[derive(Debug)]
struct Send {
    caller: Caller,
    text: String,
    session: u32,
    last_reply: Option<Reply>,
    arrivals: u32,
    /// It was sent during the run that is still going on.
    waits_for_this_run: bool,
    /// It was withdrawn in time, or the run that it waited for did not finish.
    must_not_arrive: bool,
    /// Pi has hung, or the producer has ended, before its last reply.
    may_be_cut_off: bool,
}

struct Scene {
    rng: Rng,
    sim: Sim,
    console: Console,
    sends: Vec<Send>,
    session: u32,
    is_running: bool,
    dialogs: u64,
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
        let rng = Rng::with_seed(seed);
        Scene {
            rng,
            sim,
            console,
            sends: Vec::new(),
            session: 0,
            is_running: false,
            dialogs: 0,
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
        }
        for _ in 0..4 * self.sends.len() + 8 {
            self.set_dialog(false);
            self.finish_run();
            self.let_pi_read();
            self.sim.pass_ms(100);
        }
        self.check_that_a_prompt_and_a_key_still_arrive();
        self.check_what_the_senders_were_told();
    }

    fn take_a_step(&mut self) {
        match self.rng.u8(..24) {
            0..=4 => self.send(),
            5 => self.withdraw(),
            6..=8 => self.finish_run(),
            9 => self.cut_run_short(vec![failed_with(429), settle()]),
            10 => self.cut_run_short(escaped()),
            11 if !self.is_running && !self.asks() => {
                self.tell([entered(), prompt_taken()].concat());
                self.is_running = true;
            }
            12 | 13 if self.is_running => self.set_dialog(true),
            14 => self.set_dialog(false),
            15 => self.kill_producer(),
            16 if !self.is_running && !self.asks() => self.switch_session(),
            17 => self.hang(),
            18..=20 => self.press("\x01"),
            _ => {
                let key = ["y", "\r", "\x1b[B"][self.rng.usize(..3)];
                self.press(key);
            }
        }
    }

    fn asks(&self) -> bool {
        self.sim.pis[0].extension.dialog.is_some()
    }

    fn tell(&mut self, facts: Vec<Value>) {
        facts.into_iter().for_each(|fact| self.sim.tell(0, fact));
    }

    fn send(&mut self) {
        let Some(address) = self.sim.pis[0].extension.address else { return };
        let text = format!("prompt {}", self.sends.len());
        let caller = self.sim.call(0, address, &Request::Prompt { text: Prompt::parse(&text).unwrap() });
        self.sends.push(Send {
            caller,
            text,
            session: self.session,
            last_reply: None,
            arrivals: 0,
            waits_for_this_run: self.is_running,
            must_not_arrive: false,
            may_be_cut_off: false,
        });
        if self.asks() {
            self.hear_replies();
            assert_eq!(self.sends.last().unwrap().last_reply, Some(Reply::Refused { why: Refusal::Asks }));
        }
    }

    fn withdraw(&mut self) {
        self.hear_replies();
        let unread = &self.sim.pis[0].extension.unread;
        let is_pi_about_to_take_one =
            !self.is_running && unread.iter().any(|request| matches!(request, Notice::Prompt { .. }));
        let open = self.sends.iter_mut().filter(|send| send.last_reply.is_none());
        let Some(send) = self.rng.choice(open.collect::<Vec<_>>()) else { return };
        send.must_not_arrive |= !is_pi_about_to_take_one;
        self.sim.hang_up_on(0, send.caller);
    }

    fn finish_run(&mut self) {
        self.end_run(vec![reply("stop"), settle()]);
    }

    fn cut_run_short(&mut self, facts: Vec<Value>) {
        if !self.asks() {
            for send in &mut self.sends {
                send.must_not_arrive |= send.waits_for_this_run;
            }
        }
        self.end_run(facts);
    }

    fn end_run(&mut self, facts: Vec<Value>) {
        if self.is_running && !self.asks() {
            self.tell(facts);
            self.is_running = false;
            for send in &mut self.sends {
                send.waits_for_this_run = false;
            }
        }
    }

    fn hang(&mut self) {
        self.excuse_the_open_sends();
        self.sim.pass_secs(4);
    }

    fn excuse_the_open_sends(&mut self) {
        self.hear_replies();
        for send in &mut self.sends {
            send.may_be_cut_off |= send.last_reply.is_none();
        }
    }

    /// One dialog may take another's place with no word of it.
    fn set_dialog(&mut self, is_open: bool) {
        match (self.asks(), is_open) {
            (false, true) => self.tell(vec![agents_dialog()]),
            (true, false) => self.tell(vec![bare("dialog_close")]),
            _ => {}
        }
        self.dialogs += 1;
        self.sim.pis[0].extension.dialog = is_open.then_some(self.dialogs);
    }

    /// What it had written by then still reaches Pi.
    fn kill_producer(&mut self) {
        self.excuse_the_open_sends();
        self.sim.kill_producer(0);
        self.let_pi_read();
        for send in &mut self.sends {
            send.last_reply.get_or_insert(Reply::Refused { why: Refusal::CutOff });
        }
        self.sim.revive_producers();
        self.console = Console::open(&mut self.sim, (80, 24));
        self.answered = None;
    }

    fn switch_session(&mut self) {
        self.excuse_the_open_sends();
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
            shown.split_once("│ Dialog ").and_then(|(_, rest)| rest.split('.').next()?.parse().ok());
        let takes_keys = shown.contains("Your keys go to this dialog");
        self.answered = if takes_keys { self.answered.or(on_preview) } else { None };
    }

    fn let_pi_read(&mut self) {
        self.console.turn(&mut self.sim);
        self.note_what_is_answered();
        self.hear_replies();
        self.sim.read_requests(0);
        for text in std::mem::take(&mut self.sim.pis[0].extension.prompts) {
            assert!(!self.is_running && !self.asks(), "{text} has no run of its own");
            let place = self.sends.iter().position(|send| send.text == text).unwrap();
            assert!(self.sends[place..].iter().all(|send| send.arrivals == 0), "{text} is out of turn");
            let send = &mut self.sends[place];
            assert!(!send.must_not_arrive, "{send:?} has arrived");
            assert_eq!(send.session, self.session, "{text} has reached another session");
            send.arrivals += 1;
            self.is_running = true;
        }
        for (dialog, key) in std::mem::take(&mut self.sim.pis[0].extension.keys) {
            let place = self.typed.iter().position(|typed| *typed == (dialog, key.as_str()));
            let place =
                place.unwrap_or_else(|| panic!("{key:?} was not typed for dialog {dialog}, or not then"));
            self.typed.drain(..=place);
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

    fn check_that_a_prompt_and_a_key_still_arrive(&mut self) {
        self.send();
        self.keep_up();
        assert!(self.is_running, "{:?} has not arrived", self.sends.last());

        self.console = Console::open(&mut self.sim, (80, 24));
        self.set_dialog(true);
        self.keep_up();
        self.press("\x01");
        self.keep_up();
        self.typed.clear();
        self.press("y");
        assert_eq!(self.typed.len(), 1, "the board takes no keys");
        self.keep_up();
        assert_eq!(self.typed, []);
    }

    fn keep_up(&mut self) {
        for _ in 0..4 {
            self.sim.pass_ms(100);
            self.let_pi_read();
        }
    }

    fn check_what_the_senders_were_told(&self) {
        let mut runs: Vec<RunId> = Vec::new();
        for send in &self.sends {
            let is_right = match &send.last_reply {
                Some(Reply::Taken { run }) => {
                    assert!(!runs.contains(run), "two prompts share a run: {send:?}");
                    runs.push(*run);
                    send.arrivals == 1
                }
                Some(Reply::Refused { why }) if why.may_have_arrived() => send.may_be_cut_off,
                Some(Reply::Refused { .. }) => send.arrivals == 0,
                _ => false,
            };
            assert!(is_right, "{send:?}");
        }
    }
}

#[test]
fn a_prompt_arrives_once_or_its_sender_is_told_and_a_key_reaches_only_the_dialog_on_the_preview() {
    for_each_seed(|seed, narrates| Scene::new(seed, narrates).go_through());
}
