//! When a record is believed, and what it says has been left for the user.

use std::rc::Rc;

use crate::inbox::files::KeptRecord;
use crate::inbox::item::{Item, Left};
use crate::row::Assessment;
use crate::stored::ledger::Interruption;
use crate::stored::mark::{Mark, Subject};
use crate::stored::record::{Latest, Outcome, Record, Witness};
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
    let KeptRecord { record, witness } = kept;
    let latest = record.latest();
    let is_believed = match witness {
        Witness::Present => true,
        Witness::Behind => false,
        Witness::Absent if assessment.fresh.any_fresh() => agrees(latest, &assessment.fresh),
        Witness::Absent if !latest.is_open() => true,
        Witness::Absent if is_same_pi(record, pane) => false,
        Witness::Absent => return Some(Rc::new(record.cut_off(crash.map(|it| it.interrupted_at)))),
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
    let left = match latest.ending.map(|ending| ending.outcome) {
        Some(None) => Left::Interruption,
        Some(Some(Outcome::Failed(failure))) => Left::Failure(failure.cause),
        Some(Some(Outcome::Finished)) => Left::Finish,
        // An agent that has left nothing gets a finish by being marked unread.
        Some(Some(Outcome::Aborted)) | None => marked.map(|_| Left::Finish)?,
    };
    let (unread_from, is_dismissed) = marked.unwrap_or((ended, false));
    let is_read = is_dismissed || (left == Left::Finish && latest.key > unread_from);
    Some(Item { left, is_read })
}

fn agrees(latest: &Latest, fresh: &FreshTokens) -> bool {
    let has_finished = latest.ending.is_some_and(|ending| ending.outcome == Some(Outcome::Finished));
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
