//! The way from a core to the model Herdr and back. The product's own [`Delivery`] decides when a
//! request is sent again, tried through Herdr's command, or given up. Each copy has its own [`Fate`].

use std::fmt;
use std::time::Duration;

use gentle_status::delivery::{ANSWER_WITHIN, AnswerTimes, COMMAND_WITHIN, Delivery, Step, TimeoutPolicy};
use gentle_status::stored::record::Extent;
use gentle_status::time::{Boot, earliest};
use gentle_status::wire::herdr::{self, HerdrError, HerdrResult, Reply, Request};
use rig::model::envelope;
use serde_json::{Value, json};

use crate::sim::{Arrival, Fate, HOP, Sender, Sent, Sim};

/// Long enough between the connect and the write that Herdr may have missed the request.
const SLOW_OPENING: Duration = Duration::from_millis(1);

/// One request that its sender still waits for.
pub struct Call {
    by: Sender,
    delivery: Delivery,
}

#[derive(Clone, Copy, Debug)]
pub enum Route {
    Socket,
    Command,
}

/// One copy of a request. It travels on even when nobody waits for its answer any more.
#[derive(Clone, Copy)]
pub struct Attempt {
    call: u64,
    route: Route,
    sent_at: Boot,
}

impl Sim {
    pub(super) fn send(&mut self, by: Sender, request: Request) {
        self.sent.push(self.describe(by, &request));
        let times = self.answer_times.entry(process_of(by)).or_default();
        let delivery = Delivery::new(self.now.boot, request, TimeoutPolicy::Lane, times);
        self.serial += 1;
        self.calls.insert(self.serial, Call { by, delivery });
        self.advance_call(self.serial);
    }

    pub(super) fn advance_calls(&mut self) {
        let numbers: Vec<u64> = self.calls.keys().copied().collect();
        for number in numbers {
            let by = self.calls[&number].by;
            if !self.is_alive(by) {
                self.calls.remove(&number);
            } else if !self.is_stopped(by) {
                self.advance_call(number);
            }
        }
    }

    pub(super) fn next_call_deadline(&self) -> Option<Boot> {
        let running = self.calls.values().filter(|call| !self.is_stopped(call.by));
        earliest(running.map(|call| call.delivery.deadline()))
    }

    pub(super) fn answer_request(&mut self, attempt: Attempt, sent: &Sent, server: u64) {
        let outcome = if server != self.server {
            None
        } else if sent.method == "plugin.list" {
            Some(Ok(herdr::Reply::Plugins(Vec::new())))
        } else {
            let answer = self.herdr.answer(sent.method, &sent.params, self.now.boot.0 / 1000);
            let line = envelope(&json!("x"), answer).to_string();
            self.calls.get(&attempt.call).map(|call| call.delivery.request().read_reply(line.as_bytes()))
        };
        self.post(HOP, Arrival::Reply(attempt, outcome));
    }

    /// `outcome` is `None` if the connection or the command ended with no answer.
    pub(super) fn take_reply(&mut self, attempt: Attempt, outcome: Option<HerdrResult>) {
        let Some(call) = self.calls.get_mut(&attempt.call) else { return };
        match (attempt.route, outcome) {
            (Route::Command, outcome) => call.delivery.handle_command(outcome),
            (Route::Socket, None) => call.delivery.handle_no_answer(HerdrError::NoReply("closed".to_owned())),
            (Route::Socket, Some(outcome)) => {
                let times: &mut AnswerTimes = self.answer_times.entry(process_of(call.by)).or_default();
                call.delivery.handle_answer(outcome, self.now.boot.since(attempt.sent_at), times);
            }
        }
    }

    fn advance_call(&mut self, number: u64) {
        let now = self.now.boot;
        while let Some(call) = self.calls.get_mut(&number)
            && let Some(step) = call.delivery.poll(now)
        {
            match step {
                Step::Send => {
                    let opening_took = if self.resends { SLOW_OPENING } else { Duration::ZERO };
                    call.delivery.handle_sent(now, opening_took);
                    self.attempt(number, Route::Socket);
                }
                Step::RunCommand(_) if self.has_herdr_command => {
                    let attempt = self.attempt(number, Route::Command);
                    self.post(COMMAND_WITHIN, Arrival::Reply(attempt, None));
                }
                Step::RunCommand(_) => call.delivery.handle_command(None),
                Step::Finish(outcome) => {
                    let by = call.by;
                    self.calls.remove(&number);
                    self.hand_to_core(by, outcome);
                }
            }
        }
    }

    fn attempt(&mut self, number: u64, route: Route) -> Attempt {
        let call = &self.calls[&number];
        let sent = self.describe(call.by, call.delivery.request());
        let fate = (self.fate)(&sent);
        self.narrate(|| {
            format!("{} {route:?} {fate:?} {} {}", process_of(sent.by), sent.method, sent.params)
        });
        let attempt = Attempt { call: number, route, sent_at: self.now.boot };
        let request = Arrival::Request { attempt, sent, server: self.server };
        match fate {
            Fate::Arrives => self.post(HOP, request),
            Fate::Late(after) => self.post(after, request),
            Fate::Lost => self.post(ANSWER_WITHIN, Arrival::Reply(attempt, None)),
            Fate::Ignored => self.post(HOP, Arrival::Reply(attempt, Some(Ok(herdr::Reply::Ok)))),
            Fate::Refused => {
                let refusal = HerdrError::Refused { code: "busy".into(), message: String::new() };
                self.post(HOP, Arrival::Reply(attempt, Some(Err(refusal))));
            }
        }
        attempt
    }

    fn describe(&self, by: Sender, request: &Request) -> Sent {
        let params = serde_json::from_slice::<Value>(&request.line()).unwrap()["params"].take();
        Sent { by, at: self.now.boot, method: request.method(), params }
    }

    fn hand_to_core(&mut self, by: Sender, outcome: HerdrResult) {
        match by {
            Sender::Pi(pi, _, lane) => {
                self.pis[pi].unread.push((lane, outcome));
                self.pis[pi].has_input = true;
            }
            Sender::Daemon(_, request) => {
                let panes = outcome.as_ref().map_or(&[][..], Reply::panes);
                let linked = self.daemon.as_ref().unwrap().linked_records();
                let files = (!panes.is_empty()).then(|| self.files(panes, &linked, Extent::LastRun));
                let daemon = self.daemon.as_mut().unwrap();
                daemon.handle_conditions(self.conditions.clone());
                files.into_iter().for_each(|files| daemon.handle_files(files));
                daemon.handle_reply(self.now, request, outcome);
                self.daemon_has_input = true;
            }
        }
    }

    fn is_alive(&self, by: Sender) -> bool {
        match by {
            Sender::Pi(pi, life, _) => self.pis[pi].producer.is_some() && self.pis[pi].life == life,
            Sender::Daemon(life, _) => self.daemon.is_some() && self.daemon_life == life,
        }
    }

    fn is_stopped(&self, by: Sender) -> bool {
        matches!(by, Sender::Pi(pi, ..) if self.pis[pi].stopped)
    }
}

/// Each process learns for itself how fast Herdr answers.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum Process {
    Daemon { life: u32 },
    Producer { pi: usize, life: u32 },
}

impl fmt::Display for Process {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Process::Daemon { life } => write!(out, "daemon {life}"),
            Process::Producer { pi, life } => write!(out, "producer {life} of Pi {pi}"),
        }
    }
}

fn process_of(sender: Sender) -> Process {
    match sender {
        Sender::Daemon(life, _) => Process::Daemon { life },
        Sender::Pi(pi, life, _) => Process::Producer { pi, life },
    }
}
