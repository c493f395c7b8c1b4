//! The loop of `retry`. It sleeps until a Pi replies, an agent changes or the next try is due.

use crate::attention::card::Seat;
use crate::attention::survey::Survey;
use crate::fleet::News;
use crate::host::env::Env;
use crate::host::error::CommandResult;
use crate::host::fleet::Fleet;
use crate::retry::{Action, Report, Retry};
use crate::sys::clock;
use crate::sys::poll::{Interest, Poller};

pub fn run(
    env: &Env,
    survey: Survey,
    mut retry: Retry,
    mut tell: impl FnMut(Report) -> CommandResult,
) -> CommandResult {
    let mut poller = Poller::new()?;
    let mut fleet: Fleet<Seat> = Fleet::new(env, Some(survey));
    loop {
        let now = clock::now();
        while let Some(action) = retry.poll(now) {
            match action {
                Action::Order(order) => fleet.take_order(now, order.seat.clone(), order),
                Action::Tell(report) => tell(report)?,
            }
        }
        if retry.is_over() {
            return Ok(());
        }
        fleet.start_requests(now);
        let mut interest = Interest::default();
        fleet.interest(&mut interest);
        interest.until(retry.deadline());
        let ready = poller.wait(interest)?;
        let now = clock::now();
        for news in fleet.advance(&ready, now) {
            match news {
                News::Cards { cards, .. } => retry.handle_cards(&cards),
                News::Outcome(seat, outcome) => retry.handle_outcome(now, &seat, outcome),
                // A retry goes straight to its Pi.
                News::Absent(_) | News::Gone(_) => {}
            }
        }
    }
}
