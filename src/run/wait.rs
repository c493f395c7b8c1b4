//! The loop of a wait. It sleeps until a record or Herdr has news, or until the wait's next deadline.

use std::io;
use std::time::Duration;

use crate::attention::survey::Survey;
use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult};
use crate::host::herdr::feed::{SurveyFeed, Update};
use crate::host::processes::holds_stopped_pi;
use crate::stored::record::Extent;
use crate::sys::clock;
use crate::sys::poll::{Interest, Poller};
use crate::time::take_due;
use crate::wait::{Action, Remark, Verdict, Wait};

/// With `look_every`, Herdr is read that often even if nothing has announced a change.
pub fn run(
    env: &Env,
    survey: Survey,
    wait: &mut Wait,
    look_every: Option<Duration>,
    tell: impl Fn(&Wait, Remark) -> CommandResult,
) -> Result<Verdict, CommandError> {
    let mut feed = SurveyFeed::new(env, survey, Extent::Whole);
    let mut poller = Poller::new()?;
    let stdout = io::stdout();
    let mut look_at = None;
    loop {
        let now = clock::boot();
        while let Some(action) = wait.poll(now) {
            match action {
                Action::End(verdict) => return Ok(verdict),
                Action::Tell(remark) => tell(wait, remark)?,
                Action::Look => feed.read_again(now),
            }
        }
        if take_due(&mut look_at, now) {
            feed.read_again(now);
        }
        look_at = look_at.or(look_every.map(|span| now + span));
        feed.start_requests(now);
        let mut interest = Interest::default();
        feed.interest(&mut interest);
        interest.hangup(&stdout);
        interest.until(wait.deadline());
        interest.until(look_at);
        let ready = poller.wait(interest)?;
        if ready.has(&stdout) {
            return Err(CommandError::new("stopped waiting, because nothing reads the output any more"));
        }
        let now = clock::now();
        match feed.advance(&ready, now.boot, &wait.concern(), |survey, pane| wait.is_news(survey, pane, now))
        {
            Some(Update::All) => {
                wait.handle_survey(now, &feed.survey, |pane| holds_stopped_pi(&env.herdr, pane))
            }
            Some(Update::Files) => wait.handle_files(now, &feed.survey),
            Some(Update::Failed(_)) => wait.handle_no_answer(now.boot),
            None => {}
        }
    }
}
