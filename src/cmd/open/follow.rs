//! Following an opened session to its outcome, and bringing a delegate's answer back.

use std::time::Duration;

use crate::agent::Agent;
use crate::agent::survey::Survey;
use crate::channel::TakenBy;
use crate::cmd::cli::Format;
use crate::cmd::out::{complain, say, say_json};
use crate::host::channel;
use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult};
use crate::host::herdr::survey::follow;
use crate::host::state::marks;
use crate::inbox::Pending;
use crate::opener::output::{Answer, Ended, Noticed, SessionOutcome};
use crate::run::wait::Waiting;
use crate::stored::record::RecordId;
use crate::sys::clock;
use crate::wait::{SitsThrough, Wait, WaitOptions, Wanted};
use crate::wire::herdr::{PaneId, Place};

/// How long the command stays with the session.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Until {
    Opened,
    EndedOrNeverStarted,
    Ended,
    /// The session is the caller's delegate, until its run ends in any way or the user prompts it.
    Answered,
}

impl Until {
    /// With `Ended` the tool follows a session from the background.
    pub fn keeps_its_caller_waiting(self) -> bool {
        matches!(self, Until::EndedOrNeverStarted | Until::Answered)
    }
}

pub struct Following {
    pub until: Until,
    pub timeout: Option<Duration>,
    pub format: Format,
    pub is_resumed: bool,
    /// Where a run has taken the prompt, if there was one and that is known.
    pub taken: Option<TakenBy>,
}

impl Following {
    /// `survey` is from before the prompt. Prints the outcome, and succeeds only if the session has finished.
    pub fn run(&self, env: &Env, mut survey: Survey, pane: &PaneId) -> CommandResult {
        let place = Place { pane: pane.clone(), terminal: None };
        let now = clock::now();
        let agent = if self.taken.is_some() {
            follow(env, &mut survey, place)
        } else {
            survey.agent_at(&place, now.wall)
        };
        let Some(agent) = agent else {
            let outcome = SessionOutcome::Vanished;
            return self.conclude(&Ended {
                outcome,
                pane_id: pane.clone(),
                seen_working: false,
                cause: None,
                answer: None,
            });
        };
        let record = agent.channel.map(|address| address.record);
        let wait = Wait::for_prompt(now.boot, agent, self.wait_options(env));
        let mut waiting = Waiting::new(env, survey, vec![((), wait)]);
        waiting.look_every = env.watch_times().interval;
        let ((), wait, verdict) = waiting.next_to_end(|wait, notice| {
            self.tell(&Noticed { notice, pane_id: wait.agent().pane_id.clone() })
        })?;

        let (agent, seen_working) = (wait.agent(), wait.seen_working());
        let outcome = SessionOutcome::of(verdict, seen_working);
        let is_answered = self.until == Until::Answered && outcome == SessionOutcome::Finished;
        let answer = is_answered.then(|| self.answer(env, agent, record));
        let cause = wait.report(verdict).cause;
        let ended = Ended { outcome, pane_id: agent.pane_id.clone(), seen_working, cause, answer };
        self.conclude(&ended)?;
        match (self.taken, ended.answer) {
            (Some(taken), Some(Answer::Text { .. })) => mark_as_read(env, agent, taken),
            _ => Ok(()),
        }
    }

    fn answer(&self, env: &Env, agent: &Agent, record: Option<RecordId>) -> Answer {
        let Some(taken) = self.taken else {
            return Answer::Unreadable { error: "no run is known to have taken the prompt".to_owned() };
        };
        match channel::read_answer(env, agent, record, Some(taken.message), None) {
            Ok(reading) => Answer::of(reading.latest_answer().unwrap_or_default()),
            Err(why) => Answer::Unreadable { error: why.to_string() },
        }
    }

    fn wait_options(&self, env: &Env) -> WaitOptions {
        let mut times = env.watch_times();
        times.limit = self.timeout.unwrap_or(times.limit);
        let sits_through = match self.until {
            Until::Answered => SitsThrough::Questions,
            Until::EndedOrNeverStarted => SitsThrough::AbortedRuns,
            Until::Opened | Until::Ended => SitsThrough::LateStart,
        };
        let options = times.wait_options(sits_through, self.is_resumed);
        let wanted = if self.until == Until::Answered { Wanted::Delegated } else { Wanted::Message };
        WaitOptions { wanted: self.taken.map_or(options.wanted, wanted), ..options }
    }

    fn tell(&self, noticed: &Noticed) -> CommandResult {
        match (self.until, self.format) {
            (Until::EndedOrNeverStarted, _) => {
                complain(&noticed.text());
                Ok(())
            }
            (_, Format::Json) => say_json(noticed),
            (_, Format::Text) => say(&noticed.text()),
        }
    }

    fn conclude(&self, ended: &Ended) -> CommandResult {
        match self.format {
            Format::Text => say(&ended.text())?,
            Format::Json => say_json(ended)?,
        }
        if ended.outcome == SessionOutcome::Finished { Ok(()) } else { Err(CommandError::silently()) }
    }
}

/// A run that goes on with another prompt leaves a finish that is the user's to read.
fn mark_as_read(env: &Env, agent: &Agent, taken: TakenBy) -> CommandResult {
    let is_its_finish = agent.pending() == Some(Pending::Finish) && agent.run == Some(taken.run);
    if is_its_finish { marks::mark_read(&env.state, agent) } else { Ok(()) }
}
