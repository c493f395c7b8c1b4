//! Random minutes in which scripts send prompts and the board passes keys, while the user works in the same Pi
//! and either side is killed, reloaded or replaced. Pi reads its requests at random moments.

use fastrand::Rng;
use gentle_status::channel::{Prompt, Refusal, Reply, Request};
use gentle_status::producer::Caller;
use gentle_status::stored::record::RunId;
use rig::facts::*;
use serde_json::Value;

use crate::console::Console;
use crate::seeds::for_each_seed;
use crate::sim::{Sim, taking_requests};

#[derive(Debug)]
struct Send {
    caller: Caller,
    text: String,
    session: u32,
    last_reply: Option<Reply>,
    arrivals: u32,
}

struct Scene {
    rng: Rng,
    sim: Sim,
    console: Console,
    sends: Vec<Send>,
    session: u32,
    is_running: bool,
    dialogs: u64,
    /// The dialog that the preview showed when the user last began to answer, as far as the user knows.
    answered: Option<u64>,
}

impl Scene {
    fn new(seed: u64, narrates: bool) -> Scene {
        let mut sim = Sim::new();
        sim.narrates = narrates;
        sim.add_pi(taking_requests("0", "startup"));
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
            self.end_run(vec![reply("stop"), settle()]);
            self.let_pi_read();
            self.sim.pass_ms(100);
        }
        self.check_what_the_senders_were_told();
    }

    fn take_a_step(&mut self) {
        match self.rng.u8(..24) {
            0..=4 => self.send(),
            5 => {
                if let Some(send) = self.rng.choice(&self.sends).filter(|send| send.last_reply.is_none()) {
                    self.sim.hang_up_on(0, send.caller);
                }
            }
            6..=8 => self.end_run(vec![reply("stop"), settle()]),
            9 => self.end_run(vec![failed_with(429), settle()]),
            10 => self.end_run(escaped()),
            11 if !self.is_running && !self.asks() => {
                self.tell([entered(), prompt_taken()].concat());
                self.is_running = true;
            }
            12 | 13 if self.is_running => self.set_dialog(true),
            14 => self.set_dialog(false),
            15 => self.kill_producer(),
            16 if !self.is_running && !self.asks() => self.switch_session(),
            17 => drop(self.sim.pass_secs(4)),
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
        self.sends.push(Send { caller, text, session: self.session, last_reply: None, arrivals: 0 });
        if self.asks() {
            self.hear_replies();
            assert_eq!(self.sends.last().unwrap().last_reply, Some(Reply::Refused { why: Refusal::Asks }));
        }
    }

    fn end_run(&mut self, facts: Vec<Value>) {
        if self.is_running && !self.asks() {
            self.tell(facts);
            self.is_running = false;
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
        self.hear_replies();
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
        let is_new = self.rng.bool();
        self.session += u32::from(is_new);
        self.sim.switch(0, taking_requests(&self.session.to_string(), if is_new { "new" } else { "reload" }));
    }

    fn press(&mut self, key: &str) {
        crate::board::press(&self.sim, &mut self.console.board, key);
        self.note_what_is_answered();
    }

    fn note_what_is_answered(&mut self) {
        let shown = self.console.shown(&self.sim);
        let on_preview =
            shown.split_once("│ Dialog ").and_then(|(_, rest)| rest.split('.').next()?.parse().ok());
        let takes_keys = shown.contains("Your keys go to this dialog");
        if takes_keys && self.answered.is_none_or(|dialog| Some(dialog) != on_preview) {
            self.answered = on_preview;
        }
    }

    fn let_pi_read(&mut self) {
        self.console.turn(&mut self.sim);
        self.note_what_is_answered();
        self.hear_replies();
        self.sim.read_requests(0);
        for text in std::mem::take(&mut self.sim.pis[0].extension.prompts) {
            assert!(!self.is_running && !self.asks(), "{text} has no run of its own");
            let send = self.sends.iter_mut().find(|send| send.text == text).unwrap();
            assert_eq!(send.session, self.session, "{text} has reached another session");
            send.arrivals += 1;
            self.is_running = true;
        }
        for (dialog, key) in std::mem::take(&mut self.sim.pis[0].extension.keys) {
            assert_eq!(
                Some(dialog),
                self.answered,
                "{key:?} has reached a dialog that the user was not answering"
            );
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

    fn check_what_the_senders_were_told(&self) {
        let mut runs: Vec<RunId> = Vec::new();
        for send in &self.sends {
            let is_right = match &send.last_reply {
                Some(Reply::Taken { run }) => {
                    assert!(!runs.contains(run), "two prompts share a run: {send:?}");
                    runs.push(*run);
                    send.arrivals == 1
                }
                Some(Reply::Refused { why }) => send.arrivals <= u32::from(why.may_have_arrived()),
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
