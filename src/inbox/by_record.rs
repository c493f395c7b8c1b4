//! When a record is believed, and what it says has been left for the user.

use std::rc::Rc;

use crate::inbox::files::KeptRecord;
use crate::inbox::{Item, Pending};
use crate::row::Assessment;
use crate::stored::ledger::Interruption;
use crate::stored::mark::{Mark, Subject};
use crate::stored::record::{Latest, Record, RunOutcome, Writer};
use crate::token::FreshTokens;
use crate::wire::herdr::Pane;

/// A record that a producer keeps is the whole truth. Any other yields to a live token. If its Pi has
/// gone with something open, it gains the entry that the next producer will write.
pub fn believed(
    kept: &KeptRecord,
    pane: &Pane,
    assessment: &Assessment,
    crash: Option<&Interruption>,
) -> Option<Rc<Record>> {
    let KeptRecord { record, writer } = kept;
    let latest = record.latest();
    let is_believed = match writer {
        Writer::Live => true,
        Writer::Failing => false,
        Writer::Gone if assessment.fresh.any_fresh() => agrees(latest, &assessment.fresh),
        Writer::Gone if !latest.is_open() => true,
        Writer::Gone if is_same_pi(record, pane) => false,
        Writer::Gone => return Some(Rc::new(record.cut_off(crash.map(|it| it.interrupted_at)))),
    };
    is_believed.then(|| record.clone())
}

/// `position` of a mark is the last entry that the user knew of.
pub fn item(latest: &Latest, mark: Option<&Mark>) -> Option<Item> {
    if latest.running_since.is_some() {
        return None;
    }
    let ended = latest.ending.map_or(0, |ending| ending.number);
    let marked = mark.and_then(|mark| match mark.subject {
        Subject::Record { position, .. } if position >= ended.max(latest.left) => {
            Some((position, mark.is_read))
        }
        _ => None,
    });
    let pending = match latest.ending.map(|ending| ending.outcome) {
        Some(None) => Pending::Interruption,
        Some(Some(RunOutcome::Failed(failure))) => Pending::Failure(failure.cause),
        Some(Some(RunOutcome::Finished)) => Pending::Finish,
        // An agent that has left nothing gets a finish by being marked unread.
        Some(Some(RunOutcome::Aborted)) | None => marked.map(|_| Pending::Finish)?,
    };
    let (unread_from, is_dismissed) = marked.unwrap_or((ended, false));
    let is_read = is_dismissed || (pending == Pending::Finish && latest.key > unread_from);
    Some(Item { pending, is_read })
}

fn agrees(latest: &Latest, fresh: &FreshTokens) -> bool {
    let has_finished = latest.ending.is_some_and(|ending| ending.outcome == Some(RunOutcome::Finished));
    if fresh.ask.is_some() != latest.question.is_some() {
        false
    } else if fresh.error.is_some() {
        latest.has_failed()
    } else if fresh.done.is_some() {
        has_finished
    } else {
        fresh.orchestrating == latest.is_at_work()
    }
}

/// Herdr unbinds a pane when its Pi exits, and gives it a new terminal at a restart.
fn is_same_pi(record: &Record, pane: &Pane) -> bool {
    pane.session().is_some() && record.header.place.as_ref().is_some_and(|place| place.has_terminal_of(pane))
}
