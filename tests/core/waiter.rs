//! A wait beside the simulator. It hears only what its real loop would: Herdr is read when the wait asks, or
//! when something that it minds has changed, and the files when a record that it minds has.

use gentle_status::agent::survey::Survey;
use gentle_status::agent::watch::WatchFilter;
use gentle_status::channel::Request;
use gentle_status::producer::Caller;
use gentle_status::stored::record::Writer;
use gentle_status::time::Boot;
use gentle_status::wait::{Action, Remark, Report, Verdict, Wait, WaitOptions};

use crate::sim::Sim;

const STEP_MS: u64 = 10;

pub struct Waiter {
    pub wait: Wait,
    pub remarks: Vec<Remark>,
    pub herdr_reads: usize,
    wait_options: WaitOptions,
    pi: usize,
    survey: Survey,
    began: Boot,
    ended: Option<(Verdict, Boot)>,
    knock: Option<Caller>,
    herdr_seen: String,
    records_seen: Vec<(usize, Writer)>,
}

impl Waiter {
    pub fn start(sim: &mut Sim, pi: usize, wait_options: WaitOptions) -> Waiter {
        let wait = Wait::new(sim.now.boot, sim.agent(pi), wait_options.clone()).unwrap();
        let mut waiter = Waiter {
            wait,
            remarks: Vec::new(),
            herdr_reads: 0,
            wait_options,
            pi,
            survey: sim.survey(),
            began: sim.now.boot,
            ended: None,
            knock: None,
            herdr_seen: String::new(),
            records_seen: Vec::new(),
        };
        waiter.herdr_seen = waiter.herdr_as_minded(sim);
        waiter.turn(sim);
        waiter
    }

    pub fn pass_ms(&mut self, sim: &mut Sim, mut millis: u64) {
        while millis > 0 && self.ended.is_none() {
            let step = millis.min(STEP_MS);
            millis -= step;
            self.turn(sim.pass_ms(step));
        }
        sim.pass_ms(millis);
    }

    pub fn word(&self) -> Option<&'static str> {
        self.ended.map(|(verdict, _)| verdict.word())
    }

    pub fn verdict(&self) -> Option<Verdict> {
        self.ended.map(|(verdict, _)| verdict)
    }

    pub fn report(&self) -> Report {
        self.wait.report(self.verdict().unwrap())
    }

    /// The word, the exit code and the time, such as `done 0 at 1.5`.
    pub fn result(&self) -> String {
        let Some((verdict, at)) = self.ended else { return "still waiting".to_owned() };
        let code = u8::from(!verdict.is_success(&self.wait_options));
        format!("{} {code} at {:.1}", verdict.word(), at.since(self.began).as_secs_f64())
    }

    fn turn(&mut self, sim: &mut Sim) {
        let filter = self.wait.filter();
        let minded = sim.records.iter().filter(|stored| filter.minds_records_of(stored.session));
        let records: Vec<_> = minded.map(|stored| (stored.bytes.len(), sim.writer(stored))).collect();
        if records != self.records_seen {
            self.records_seen = records;
            self.survey.files = sim.files_of(&self.survey);
            self.wait.handle_files(sim.now, &self.survey);
        }
        if self.herdr_as_minded(sim) != self.herdr_seen {
            self.read_herdr(sim);
        }
        if self.knock.take_if(|knock| !sim.take_replies(self.pi, *knock).is_empty()).is_some() {
            self.wait.handle_knock_answered(sim.now.boot);
        }
        while self.ended.is_none()
            && let Some(action) = self.wait.poll(sim.now.boot)
        {
            match action {
                Action::Knock(address) => self.knock = Some(sim.call(self.pi, address, &Request::Knock)),
                Action::Look => self.read_herdr(sim),
                Action::Tell(remark) => self.remarks.push(remark),
                Action::End(verdict) => self.ended = Some((verdict, sim.now.boot)),
            }
        }
    }

    fn read_herdr(&mut self, sim: &mut Sim) {
        self.herdr_reads += 1;
        self.survey = sim.survey();
        self.wait.handle_survey(sim.now, &self.survey, |_| sim.pis[self.pi].stopped);
        self.herdr_seen = self.herdr_as_minded(sim);
    }

    /// What an event, a lost stream or the daemon's files would tell of.
    fn herdr_as_minded(&self, sim: &Sim) -> String {
        let panes = sim
            .herdr
            .panes
            .iter()
            .map(|pane| (&pane.id, pane.agent(), sim.herdr.record(pane.key)["terminal_id"].take()));
        let roster = format!("{:?}", panes.collect::<Vec<_>>());
        if self.wait.filter() != WatchFilter::Everything {
            return roster;
        }
        format!("{roster} {} {:?} {:?}", sim.tokens_of(self.pi), sim.timeline, sim.ledger)
    }
}
