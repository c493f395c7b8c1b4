//! The loop of one or more waits. It sleeps until a record or Herdr has news, or until the next deadline.

use std::io;
use std::time::Duration;

use crate::attention::changes::Concern;
use crate::attention::survey::Survey;
use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult};
use crate::host::herdr::feed::{SurveyFeed, Update};
use crate::host::processes::holds_stopped_pi;
use crate::stored::record::Extent;
use crate::sys::clock;
use crate::sys::poll::{Interest, Poller, Ready};
use crate::time::{earliest, take_due};
use crate::wait::{Action, Remark, Verdict, Wait};

/// Each wait has a label of the caller's.
pub struct Waiting<'a, Label> {
    env: &'a Env,
    feed: SurveyFeed,
    waits: Vec<(Label, Wait)>,
    /// Herdr is read this often even if nothing has announced a change.
    pub look_every: Option<Duration>,
}

impl<'a, Label> Waiting<'a, Label> {
    pub fn new(env: &'a Env, survey: Survey, waits: Vec<(Label, Wait)>) -> Waiting<'a, Label> {
        Waiting { env, feed: SurveyFeed::new(env, survey, Extent::Whole), waits, look_every: None }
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
            for (place, (_, wait)) in self.waits.iter_mut().enumerate() {
                while let Some(action) = wait.poll(now) {
                    match action {
                        Action::End(verdict) => {
                            let (label, wait) = self.waits.remove(place);
                            return Ok((label, wait, verdict));
                        }
                        Action::Tell(remark) => tell(wait, remark)?,
                        Action::Look => self.feed.read_again(now),
                    }
                }
            }
            if take_due(&mut look_at, now) {
                self.feed.read_again(now);
            }
            look_at = look_at.or(self.look_every.map(|span| now + span));
            self.feed.start_requests(now);
            let mut interest = Interest::default();
            self.feed.interest(&mut interest);
            interest.hangup(&stdout);
            interest.until(earliest(self.waits.iter().map(|(_, wait)| wait.deadline())));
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
        let waits = || self.waits.iter().map(|(_, wait)| wait);
        let concern = waits().map(Wait::concern).fold(Concern::Records(Vec::new()), Concern::and);
        let matters = |survey: &Survey, pane: &_| waits().any(|wait| wait.is_news(survey, pane, now));
        let Some(update) = self.feed.advance(ready, now.boot, &concern, matters) else { return };
        for (_, wait) in &mut self.waits {
            match update {
                Update::All => {
                    wait.handle_survey(now, &self.feed.survey, |pane| holds_stopped_pi(&self.env.herdr, pane))
                }
                Update::Files => wait.handle_files(now, &self.feed.survey),
                Update::Failed(_) => wait.handle_no_answer(now.boot),
            }
        }
    }
}
