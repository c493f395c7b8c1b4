//! What the commands would see and do at this moment.

use std::time::Duration;

use gentle_status::agent::Agent;
use gentle_status::agent::request::NotMarked;
use gentle_status::agent::survey::Survey;
use gentle_status::daemon::Notices;
use gentle_status::inbox::KeptRecord;
use gentle_status::notice;
use gentle_status::output::log::Log;
use gentle_status::output::trace::{Sidebar, Trace};
use gentle_status::stored::mark::Mark;
use gentle_status::stored::record::{Extent, Record};
use gentle_status::stored::settings::Notifier;
use gentle_status::time::{Wall, Zone};
use gentle_status::wire::herdr::PaneId;
use serde_json::{Value, json};

use crate::sim::{Arrival, Sim};

impl Sim {
    pub fn survey(&mut self) -> Survey {
        let mut answer = self.herdr.answer("session.snapshot", &json!({}), 0).unwrap();
        let mut survey = Survey {
            read_at: Some(self.now.wall),
            herdr: serde_json::from_str(&answer["snapshot"].take().to_string()).unwrap(),
            timeline: self.timeline.clone(),
            ledger: self.ledger.clone(),
            preferences: self.conditions.preferences,
            ..Survey::default()
        };
        survey.files = self.files_of(&survey);
        survey
    }

    pub fn agent(&mut self, pi: usize) -> Agent {
        let survey = self.survey();
        let pane = survey.herdr.panes.iter().find(|pane| pane.pane_id.as_str() == self.pane(pi).id);
        survey.agent(pane.unwrap(), self.now.wall)
    }

    pub fn trace(&mut self, pi: usize, sidebar: Sidebar) -> Value {
        let (agent, survey) = (self.agent(pi), self.survey());
        let pane = agent.place().find(&survey.herdr.panes).unwrap();
        json!(Trace::new(&agent, pane, sidebar, survey.preferences.words, &Default::default(), self.now.wall))
    }

    pub fn dismiss(&mut self, pi: usize) -> Result<(), NotMarked> {
        let mark = self.agent(pi).dismissal()?;
        self.mark(pi, mark);
        Ok(())
    }

    pub fn mark_unread(&mut self, pi: usize) -> Result<(), NotMarked> {
        let mark = self.agent(pi).unread_mark()?;
        self.mark(pi, mark);
        Ok(())
    }

    pub fn snooze(&mut self, pi: usize, seconds: u64) -> Result<(), NotMarked> {
        let mark = self.agent(pi).snooze_mark(self.now.wall + Duration::from_secs(seconds))?;
        self.mark(pi, mark);
        Ok(())
    }

    pub fn switch_notices_on(&mut self) {
        self.settings.notify = Notifier::Toast;
        self.conditions.notices = self.settings.notify_after().map(|after| Notices {
            after,
            settings: 1,
            next_at: None,
            ran_at: None,
        });
    }

    /// What `notify --due` does.
    pub(super) fn notify(&mut self) {
        if self.is_disk_full {
            return;
        }
        let agents = self.survey().agents(self.now.wall);
        notice::follow_clock(&mut self.announced, self.now, super::disk::boot());
        let due = notice::take_due(
            &agents,
            &mut self.announced,
            &self.settings,
            self.now.wall,
            Zone::parse("+0000"),
        );
        if let Some(due) = due {
            let has_gone_out = !self.is_notifier_offline;
            notice::note_outcome(
                &due,
                has_gone_out,
                &agents,
                &mut self.announced,
                &self.settings,
                self.now.wall,
            );
            self.notices.extend(has_gone_out.then_some((self.now.boot, due)));
        }
        let notices = self.conditions.notices.as_mut().unwrap();
        (notices.next_at, notices.ran_at) = (self.announced.next_at, self.announced.ran_at);
        self.daemon.as_mut().unwrap().handle_conditions(self.conditions.clone());
    }

    /// The lines of `log --json`, once `choose` has had its pick.
    pub fn log(&mut self, choose: impl FnOnce(&mut Log<'_>)) -> Vec<Value> {
        let (mut survey, records) = (self.survey(), self.all_records());
        let last_run = |kept: &KeptRecord| KeptRecord {
            record: Record::parse(&kept.record.format(), Extent::LastRun).unwrap().into(),
            ..*kept
        };
        let last_runs: Vec<KeptRecord> = records.iter().map(last_run).collect();
        survey.files.records = survey.files.records.iter().map(last_run).collect();
        let agents = survey.all_panes(self.now.wall);
        let mut log = Log::new(&last_runs, &self.activity, &agents);
        log.add_earlier_runs(usize::MAX, Wall::default(), |header| {
            records.iter().find(|kept| kept.record.header.id == header.id).map(|kept| kept.record.clone())
        });
        choose(&mut log);
        serde_json::from_value(json!(log.rows().collect::<Vec<_>>())).unwrap()
    }

    pub fn log_of(&mut self, pi: usize) -> Vec<String> {
        let lines = self.log(|_| ()).into_iter().filter(|line| line["pane_id"] == self.pane(pi).id);
        lines.map(|line| line["display"].as_str().unwrap().to_owned()).collect()
    }

    fn mark(&mut self, pi: usize, mark: Mark) {
        self.store_mark(mark);
        self.post(Duration::ZERO, Arrival::Refresh(PaneId::parse(&self.pane(pi).id).unwrap()));
    }
}
