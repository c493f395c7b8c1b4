//! What is really going on in one Pi, kept apart from the producer's account of it.

use fastrand::Rng;
use gentle_status::wire::fact::IdHash;
use gentle_status::wire::presence::Presence;
use rig::facts::*;
use serde_json::{Value, json};

/// Each agent's name, and its word.
const AGENTS: [(&str, &str); 3] = [(WORKER, "worker"), (EXPLORER, "explorer"), ("Db Scout", "db-scout")];

/// Other extensions that have delegates. Each sends its own list.
const EXTENSIONS: [&str; 2] = ["one", "another"];

/// How this Pi's Gentle Shell makes known that a background delegate has ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Source {
    Messages,
    Bus,
    Presence,
}

struct Delegate {
    id: String,
    agent: &'static str,
    word: &'static str,
    /// The principal waits for its result.
    blocks: bool,
    /// `None` for one of Gentle Shell's.
    extension: Option<&'static str>,
}

impl Delegate {
    fn task(&self, status: &str) -> Value {
        task(&self.id, self.agent, status)
    }
}

/// What a Pi loses when it ends or changes its session.
#[derive(Default)]
struct Work {
    running: bool,
    asking: bool,
    reviewing: bool,
    /// A dialog of the running agent is open, and nothing else happens until it is answered.
    has_dialog: bool,
    is_compacting: bool,
    failed: bool,
    finished: bool,
    /// A job that this turn started. One from an earlier turn runs on, and holds nothing.
    has_job: bool,
    earlier_jobs: usize,
    /// The question has outlived a prompt or an abort, so it ends with the last delegate.
    question_is_overdue: bool,
    /// Oldest first. At most one blocks, and only while the principal runs.
    delegates: Vec<Delegate>,
}

pub struct Truth {
    pub session: String,
    pub source: Source,
    /// How many runs have finished, and how many questions were asked, over all sessions.
    pub finishes: usize,
    pub questions: usize,
    work: Work,
    /// Whether the last run of an earlier Pi failed, which stays on an idle row. It is `None` if that Pi went
    /// while it had no producer to write its last runs down.
    old_failure: Option<bool>,
    added: usize,
    serial: u64,
}

impl Truth {
    pub fn new(session: String, source: Source) -> Truth {
        Truth {
            session,
            source,
            finishes: 0,
            questions: 0,
            work: Work::default(),
            old_failure: Some(false),
            added: 0,
            serial: 0,
        }
    }

    pub fn is_open(&self) -> bool {
        let work = &self.work;
        work.running || work.asking || work.has_job || !work.delegates.is_empty()
    }

    pub fn is_asking(&self) -> bool {
        self.work.asking || self.work.has_dialog
    }

    pub fn has_job(&self) -> bool {
        self.work.has_job
    }

    pub fn delegate_count(&self) -> usize {
        self.work.delegates.len()
    }

    pub fn word(&self) -> String {
        let work = &self.work;
        let counted = |delegate: &Delegate| match work.delegates.len() {
            1 => delegate.word.to_owned(),
            count => format!("{} ({count})", delegate.word),
        };
        if work.failed {
            "blocked".to_owned()
        } else if self.is_asking() {
            "ask".to_owned()
        } else if work.reviewing {
            "rdd".to_owned()
        } else if let Some(at) = self.blocking() {
            counted(&work.delegates[at])
        } else if work.running || work.is_compacting {
            "gentle".to_owned()
        } else if let Some(oldest) = work.delegates.first() {
            counted(oldest)
        } else if work.has_job {
            "gentle".to_owned()
        } else if work.finished {
            "done".to_owned()
        } else {
            "idle".to_owned()
        }
    }

    pub fn row(&self) -> String {
        if self.added > 0 { format!("{} · +{}", self.word(), self.added) } else { self.word() }
    }

    pub fn allows_row(&self, row: &str) -> bool {
        let with_failure = self.row().replace("idle", "blocked");
        (self.old_failure != Some(true) && row == self.row())
            || (self.old_failure != Some(false) && row == with_failure)
    }

    /// Pi refuses it during a run, and it ends whatever its extensions had going.
    pub fn reload(&mut self) -> bool {
        if self.is_open() || self.work.is_compacting {
            return false;
        }
        self.work = Work { failed: self.work.failed, ..Work::default() };
        true
    }

    /// These edits of Pi's own tools never reached a producer, and nothing else has a record of them.
    pub fn lose_edits(&mut self, count: usize) {
        self.added -= count;
    }

    pub fn native(&self) -> &'static str {
        if self.is_asking() {
            "blocked"
        } else if self.is_open() {
            "working"
        } else {
            "idle"
        }
    }

    /// What Gentle Shell's presence files say now.
    pub fn presence(&self) -> Option<Presence> {
        if self.source != Source::Presence {
            return None;
        }
        let tasks = serde_json::from_value(json!(self.running_tasks())).unwrap();
        Some(Presence { publisher: IdHash::of(&self.session), generation: self.serial, tasks })
    }

    /// Pi's work is lost; its session and totals are not.
    pub fn start_over(&mut self, was_witnessed: bool) {
        if !was_witnessed {
            self.old_failure = None;
        } else if self.work.failed {
            // A question that is cut off leaves an interruption, which comes after the failure.
            self.old_failure = Some(!self.work.asking);
        }
        self.work = Work::default();
    }

    pub fn begin_new_session(&mut self) {
        self.work = Work::default();
        self.session.push('x');
        self.added = 0;
        self.old_failure = Some(false);
    }

    /// Does one random thing that is possible now, and gives the lines that the extension sends for it.
    pub fn act(&mut self, rng: &mut Rng) -> Vec<Value> {
        let was_asking = self.work.asking;
        let mut facts = self.choose_and_act(rng);
        // Presence tells of a delegate's end late, so when that drops a question cannot be foretold.
        if was_asking && !self.work.asking && self.source == Source::Presence {
            facts.push(asking(false));
        }
        facts
    }

    fn choose_and_act(&mut self, rng: &mut Rng) -> Vec<Value> {
        self.serial += 1;
        match rng.u8(..13) {
            _ if self.work.has_dialog => self.open_or_close_dialog(),
            _ if self.work.is_compacting => self.start_or_end_compaction(),
            11 if self.work.running && !self.work.asking => self.open_or_close_dialog(),
            11 if !self.is_open() && !self.work.finished => self.start_or_end_compaction(),
            12 if self.work.running => vec![failed_with(503), turn()],
            0..=1 if self.work.asking => self.answer(),
            2..=3 if self.delegate_count() > 0 => self.end_delegate(rng.usize(..self.delegate_count())),
            4 if self.work.has_job || self.work.running => self.start_or_end_job(),
            _ if !self.work.running && rng.u8(..4) == 0 => self.begin_run(woken()),
            _ if !self.work.running => self.take_prompt(),
            0 => self.ask(),
            1 => self.start_or_end_review(),
            2 | 5 => self.launch_in_background(rng),
            3 if rng.bool() => self.edit(),
            3 => self.edit_with_pis_own_tool(),
            other => match (self.blocking(), other) {
                // A run cannot end while it waits for a delegate.
                (Some(at), _) => self.end_delegate(at),
                (None, 6) => self.launch_and_wait(rng),
                (None, 7) => self.fail(),
                (None, 8) => self.abort(),
                (None, _) => self.finish(),
            },
        }
    }

    /// What the other extensions answer when they are asked for their lists.
    pub fn lists(&self) -> Vec<Value> {
        let has_any = |name: &&str| self.work.delegates.iter().any(|it| it.extension == Some(name));
        EXTENSIONS.into_iter().filter(has_any).map(|name| self.list_of(name)).collect()
    }

    fn list_of(&self, extension: &str) -> Value {
        let own = self.work.delegates.iter().filter(|delegate| delegate.extension == Some(extension));
        let mode =
            |delegate: &Delegate| json!({ "mode": if delegate.blocks { "task" } else { "background" } });
        delegates(extension, &own.map(|it| with(it.task("running"), mode(it))).collect::<Vec<_>>())
    }

    fn take_prompt(&mut self) -> Vec<Value> {
        self.work.earlier_jobs += usize::from(self.work.has_job);
        self.work.has_job = false;
        self.user_moves_on();
        self.begin_run(prompt())
    }

    fn user_moves_on(&mut self) {
        self.work.question_is_overdue = true;
        self.drop_overdue_question();
    }

    fn drop_overdue_question(&mut self) {
        if self.work.question_is_overdue && self.work.delegates.is_empty() {
            self.work.asking = false;
        }
    }

    fn begin_run(&mut self, facts: Vec<Value>) -> Vec<Value> {
        self.work.running = true;
        self.old_failure = Some(false);
        self.work.failed = false;
        self.work.finished = false;
        facts
    }

    fn end_run(&mut self) {
        self.work.running = false;
        self.work.reviewing = false;
    }

    fn finish(&mut self) -> Vec<Value> {
        self.end_run();
        self.work.finished = true;
        self.finishes += 1;
        vec![reply("stop"), settle()]
    }

    fn fail(&mut self) -> Vec<Value> {
        self.end_run();
        self.work.failed = true;
        vec![reply("error"), settle()]
    }

    fn abort(&mut self) -> Vec<Value> {
        self.end_run();
        self.user_moves_on();
        escaped()
    }

    fn ask(&mut self) -> Vec<Value> {
        self.work.asking = true;
        self.work.question_is_overdue = false;
        self.questions += 1;
        vec![asking(true)]
    }

    fn answer(&mut self) -> Vec<Value> {
        self.work.asking = false;
        vec![asking(false)]
    }

    fn open_or_close_dialog(&mut self) -> Vec<Value> {
        self.work.has_dialog = !self.work.has_dialog;
        self.questions += usize::from(self.work.has_dialog);
        vec![if self.work.has_dialog { agents_dialog() } else { bare("dialog_close") }]
    }

    fn start_or_end_compaction(&mut self) -> Vec<Value> {
        self.work.is_compacting = !self.work.is_compacting;
        let start = json!({ "type": "compact_start", "reason": "manual" });
        vec![if self.work.is_compacting { start } else { bare("compact_end") }]
    }

    fn start_or_end_job(&mut self) -> Vec<Value> {
        self.work.has_job = !self.work.has_job;
        vec![jobs(&self.session, usize::from(self.work.has_job) + self.work.earlier_jobs)]
    }

    fn start_or_end_review(&mut self) -> Vec<Value> {
        self.work.reviewing = !self.work.reviewing;
        vec![if self.work.reviewing { capture("review") } else { end("review") }]
    }

    fn edit(&mut self) -> Vec<Value> {
        self.added += 2;
        vec![edit(&self.session, &format!("n{}", self.serial), 2, 0)]
    }

    fn edit_with_pis_own_tool(&mut self) -> Vec<Value> {
        self.added += 1;
        let name = format!("n{}", self.serial);
        vec![own_edit(&name, &name, "", "new\n")]
    }

    fn new_delegate(&self, rng: &mut Rng) -> Delegate {
        let (agent, word) = AGENTS[rng.usize(..AGENTS.len())];
        let extension = EXTENSIONS.get(rng.usize(..2 * EXTENSIONS.len())).copied();
        Delegate { id: format!("n{}", self.serial), agent, word, blocks: false, extension }
    }

    fn launch_in_background(&mut self, rng: &mut Rng) -> Vec<Value> {
        let delegate = self.new_delegate(rng);
        if let Some(extension) = delegate.extension {
            self.work.delegates.push(delegate);
            return vec![self.list_of(extension)];
        }
        let [call, answer] = background(&delegate.id, delegate.agent);
        self.work.delegates.push(delegate);
        [call].into_iter().chain(self.bus_list()).chain([answer]).collect()
    }

    fn launch_and_wait(&mut self, rng: &mut Rng) -> Vec<Value> {
        let delegate = Delegate { blocks: true, ..self.new_delegate(rng) };
        if let Some(extension) = delegate.extension {
            self.work.delegates.push(delegate);
            return vec![self.list_of(extension)];
        }
        let mut call = launch(&delegate.id, delegate.agent);
        if rng.bool() {
            call["mode"] = json!("task");
        }
        self.work.delegates.push(delegate);
        [call].into_iter().chain(self.bus_list()).collect()
    }

    fn end_delegate(&mut self, at: usize) -> Vec<Value> {
        let delegate = self.work.delegates.remove(at);
        self.drop_overdue_question();
        if let Some(extension) = delegate.extension {
            return vec![self.list_of(extension)];
        }
        let mut facts = Vec::from_iter(self.bus_list());
        if delegate.blocks {
            facts.push(result(&delegate.id, delegate.task("completed")));
        } else if self.source == Source::Messages {
            facts.push(message(&delegate.id, delegate.agent, "completed"));
        }
        facts
    }

    fn blocking(&self) -> Option<usize> {
        self.work.delegates.iter().position(|delegate| delegate.blocks)
    }

    fn running_tasks(&self) -> Vec<Value> {
        let own = self.work.delegates.iter().filter(|delegate| delegate.extension.is_none());
        own.map(|delegate| delegate.task("running")).collect()
    }

    /// The bus lists the newest first.
    fn bus_list(&self) -> Option<Value> {
        if self.source != Source::Bus {
            return None;
        }
        let mut listed = self.running_tasks();
        listed.reverse();
        Some(tasks(&self.session, &listed))
    }
}
