//! The loop of `wait`. It sleeps until a new survey comes, or until the wait's next deadline.

use std::io;

use crate::host::env::Env;
use crate::host::herdr::survey::SurveyFeed;
use crate::host::processes::holds_stopped_pi;
use crate::sys::clock;
use crate::sys::poll::{Interest, Poller};
use crate::wait::{Action, Outcome, Wait};

pub fn run(env: &Env, wait: &mut Wait) -> io::Result<Outcome> {
    let mut feed = SurveyFeed::new(env);
    let mut poller = Poller::new()?;
    loop {
        let now = clock::boot();
        match wait.poll(now) {
            Some(Action::End(outcome)) => return Ok(outcome),
            Some(Action::Look) => feed.read_again(now),
            None => {}
        }
        feed.start_requests(now);
        let mut interest = Interest::default();
        feed.interest(&mut interest);
        interest.until(wait.deadline());
        let ready = poller.wait(interest)?;

        let now = clock::now();
        match feed.advance(&ready, now.boot, |pane| wait.is_news(pane, now.wall)) {
            Some(Ok(update)) => {
                wait.handle_survey(now, &update.survey, |pane| holds_stopped_pi(&env.herdr, pane));
            }
            Some(Err(_)) => wait.handle_no_answer(now.boot),
            None => {}
        }
    }
}
