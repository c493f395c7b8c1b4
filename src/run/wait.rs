//! Declaring a wait, and the loop of one or more. It sleeps until a record or Herdr has news, or until the next deadline.

use std::io;
use std::time::Duration;

use crate::agent::Agent;
use crate::agent::circle::WaitsFor;
use crate::agent::survey::Survey;
use crate::agent::target::Target;
use crate::agent::watch::WatchFilter;
use crate::channel::Request;
use crate::host::channel::ChannelCall;
use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult};
use crate::host::herdr::feed::{SurveyFeed, Update};
use crate::host::herdr::survey::{self, read_files};
use crate::host::processes::{holds_stopped_pi, pi_at};
use crate::host::state::waits::{self, DeclaredWait};
use crate::stored::record::RecordId;
use crate::sys::poll::{Interest, Pollable, Poller, Ready};
use crate::sys::{clock, process};
use crate::time::take_due;
use crate::wait::{Action, Remark, Verdict, Wait};

/// Each wait has a label of the caller's.
pub struct Waiting<'a, Label> {
    env: &'a Env,
    feed: SurveyFeed,
    /// Each with its knock, while that is under way.
    waits: Vec<(Label, Wait, Option<ChannelCall>)>,
    /// Herdr is read this often even if nothing has announced a change.
    pub look_every: Option<Duration>,
}

impl<'a, Label> Waiting<'a, Label> {
    pub fn new(env: &'a Env, survey: Survey, waits: Vec<(Label, Wait)>) -> Waiting<'a, Label> {
        let waits = waits.into_iter().map(|(label, wait)| (label, wait, None)).collect();
        Waiting { env, feed: SurveyFeed::new(env, survey), waits, look_every: None }
    }

    /// Blocks until one of the waits has ended. There must be one left.
    pub fn next_to_end(
        &mut self,
        tell: impl Fn(&Wait, Remark) -> CommandResult,
    ) -> Result<(Label, Wait, Verdict), CommandError> {
        let mut poller = Poller::new()?;
        let stdout = io::stdout();
        let mut look_at = None;
        loop {
            let now = clock::boot();
            for (place, (_, wait, knock)) in self.waits.iter_mut().enumerate() {
                while let Some(action) = wait.poll(now) {
                    match action {
                        Action::End(verdict) => {
                            let (label, wait, _) = self.waits.remove(place);
                            return Ok((label, wait, verdict));
                        }
                        Action::Tell(remark) => tell(wait, remark)?,
                        Action::Knock(address) => {
                            let call = ChannelCall::start(&self.env.herdr, address, Request::Knock);
                            *knock = Some(call.waiting_until(wait.times_out_at()));
                        }
                        Action::Look => self.feed.read_again(now),
                    }
                }
            }
            if take_due(&mut look_at, now) {
                self.feed.read_again(now);
            }
            look_at = look_at.or(self.look_every.map(|span| now + span));
            self.feed.survey.followed = self.waits.iter().map(|(_, wait, _)| wait.agent().place()).collect();
            self.feed.start_requests(now);
            let mut interest = Interest::default();
            self.feed.interest(&mut interest);
            interest.hangup(&stdout);
            for (_, wait, knock) in &self.waits {
                interest.until(wait.deadline());
                knock.iter().for_each(|knock| knock.interest(&mut interest));
            }
            interest.until(look_at);
            let ready = poller.wait(interest)?;
            if ready.has(&stdout) {
                return Err(CommandError::new("stopped waiting, because nothing reads the output any more"));
            }
            self.advance(&ready);
        }
    }

    fn advance(&mut self, ready: &Ready) {
        let now = clock::now();
        for (_, wait, knock) in &mut self.waits {
            if knock.take_if(|knock| knock.advance(ready, now.boot).is_some()).is_some() {
                read_files(self.env, &mut self.feed.survey);
                wait.handle_files(now, &self.feed.survey);
                wait.handle_knock_answered(now.boot);
            }
        }
        let waits = || self.waits.iter().map(|(_, wait, _)| wait);
        let filter = waits().map(Wait::filter).fold(WatchFilter::Sessions(Vec::new()), WatchFilter::and);
        let news_in = |survey: &Survey, pane: &_| waits().find_map(|wait| wait.news_in(survey, pane, now));
        let Some(update) = self.feed.advance(ready, now.boot, &filter, news_in) else { return };
        for (_, wait, _) in &mut self.waits {
            match &update {
                Update::Herdr(_) => {
                    wait.handle_survey(now, &self.feed.survey, |pane| holds_stopped_pi(&self.env.herdr, pane))
                }
                Update::Files(_) => wait.handle_files(now, &self.feed.survey),
                Update::Failed(failure) => wait.handle_no_answer(now.boot, failure.is_unreachable()),
            }
        }
    }
}

/// Refuses a wait for `agent` that would keep it from ever finishing. The wait is declared before the others are
/// read, so of two that begin at once at least one sees the other.
pub fn declare(env: &Env, survey: &Survey, agent: &Agent) -> Result<DeclaredWait, CommandError> {
    let (Some(waiter), Some(target)) = (agent_that_runs_us(env, survey), agent.channel) else {
        return Ok(DeclaredWait::default());
    };
    if waiter == target.record {
        return Err(CommandError::new(format!(
            "{} runs this command, so it cannot finish while the command waits; put `setsid -f` before the \
             command to let it go on alone",
            agent.described()
        )));
    }
    let wait = WaitsFor { waiter, target: target.record };
    let declared = waits::hold(&env.state, wait);
    if wait.closes_a_circle(&waits::of_others(&env.state)) {
        return Err(CommandError::new(format!(
            "{} is waiting for this agent, so neither could ever finish; say it in this agent's answer instead",
            agent.described()
        )));
    }
    Ok(declared)
}

/// The agent of our pane, if it is at work and we descend from its Pi.
fn agent_that_runs_us(env: &Env, survey: &Survey) -> Option<RecordId> {
    let own = survey::find(env, survey, &Target::parse(env.pane()?.as_str())?, clock::now().wall).ok()?;
    let address =
        own.channel.filter(|_| own.local.record.as_ref().is_some_and(|it| it.latest().is_at_work()))?;
    process::descends_from(pi_at(&env.state, address)?).then_some(address.record)
}
