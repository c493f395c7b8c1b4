//! When the user is called, and for what. A notice is for what has stayed unread, and counts once it has
//! gone out.

mod wording;

use std::time::Duration;

use crate::agent::{Agent, Need};
pub use crate::notice::wording::Notice;
use crate::stored::detail::QUIET_AFTER;
use crate::stored::notices::{Announced, AnnouncedItem, Unsent};
use crate::stored::settings::Settings;
use crate::time::{Backoff, ClockStep, Now, Wall, Zone};
use crate::wire::fact::IdHash;
use crate::wire::herdr::MAX_PANES;

/// What comes due this soon after a notice would is waited for, so that a burst is one notice.
const GATHERS_FOR: Duration = Duration::from_secs(5);
/// Nothing is kept back for longer.
const LONGEST_GATHERING: Duration = Duration::from_secs(15);
/// Each reminder waits twice as long as the last, up to this.
const LONGEST_PAUSE: Duration = Duration::from_secs(8 * 3600);
/// The daemon stores an agent's age within this time.
const AGE_IS_KNOWN_WITHIN: Duration = Duration::from_secs(1);
/// A sender that has said nothing for this long has been killed. It gives its notifier half of that.
const SENT_WITHIN: Duration = Duration::from_secs(60);
const LONGEST_RETRY: Duration = Duration::from_secs(300);
/// The pauses after a notice that has not gone out.
const RETRIES: Backoff = Backoff::new(Duration::from_secs(5), LONGEST_RETRY);
/// The time of a key is rounded up by less than this. One that is further ahead is from before the clock was set.
const KEY_IS_AHEAD_BY: Duration = Duration::from_secs(2);

/// One agent that will be announced if it stays as it is.
struct Call<'a> {
    agent: &'a Agent,
    need_id: IdHash,
    earlier: Option<AnnouncedItem>,
    due_at: Wall,
    /// The user has just pressed a key there, or its notice is being sent or waits to be sent again.
    must_wait: bool,
}

impl Call<'_> {
    fn reminders(&self) -> u32 {
        self.earlier
            .map_or(0, |earlier| earlier.reminders.saturating_add(u32::from(earlier.unsent.is_none())))
    }
}

/// Call first. It puts the stored times on today's clock, which may have been set since they were.
pub fn follow_clock(announced: &mut Announced, now: Now, boot: IdHash) {
    let last_run = announced.ran_at.zip(announced.ran_up.filter(|(then, _)| *then == boot));
    let step = last_run
        .and_then(|(wall, (_, up))| ClockStep::since(Now { wall, boot: up }, now))
        .unwrap_or_default();
    for item in &mut announced.items {
        item.at = item.at.shifted(step).min(now.wall);
        if let Some(unsent) = &mut item.unsent {
            unsent.again_at = unsent.again_at.shifted(step).min(now.wall + LONGEST_RETRY);
        }
    }
    announced.ran_at = Some(now.wall);
    announced.ran_up = Some((boot, now.boot));
}

/// Gives the notice that is due, and notes in `announced` that it is being sent. Follow it with [`note_outcome`].
pub fn take_due(
    agents: &[Agent],
    announced: &mut Announced,
    settings: &Settings,
    now: Wall,
    zone: Zone,
) -> Option<Notice> {
    let waiting = calls(agents, announced, settings, now);
    let mut notice = None;
    if next_at(&waiting).is_some_and(|at| at <= now) {
        let is_due = |call: &&Call<'_>| {
            let is_alike = |other: &Call<'_>| {
                (other.reminders() > 0) == (call.reminders() > 0) && other.agent.shares_cause_with(call.agent)
            };
            call.due_at <= now
                || (!call.must_wait && waiting.iter().any(|other| other.due_at <= now && is_alike(other)))
        };
        let (reminded, new): (Vec<_>, Vec<_>) =
            waiting.iter().filter(is_due).partition(|call| call.reminders() > 0);
        for call in new.iter().chain(&reminded) {
            let failures =
                call.earlier.and_then(|earlier| earlier.unsent).map_or(0, |unsent| unsent.failures);
            let unsent = Some(Unsent { failures, again_at: now + SENT_WITHIN });
            announced.items.retain(|item| item.need_id != call.need_id);
            announced.items.push(AnnouncedItem {
                need_id: call.need_id,
                at: now,
                reminders: call.reminders(),
                unsent,
            });
        }
        announced.items.drain(..announced.items.len().saturating_sub(2 * MAX_PANES));
        let [new, reminded] =
            [new, reminded].map(|calls| calls.iter().map(|call| call.agent).collect::<Vec<_>>());
        notice = Some(Notice::of(&new, &reminded, now, zone));
    }
    announced.next_at = next_at(&calls(agents, announced, settings, now));
    notice
}

/// `agents` are those that the notice was made from. Another sender may know of later ones, so its time stands too.
pub fn note_outcome(
    notice: &Notice,
    has_gone_out: bool,
    agents: &[Agent],
    announced: &mut Announced,
    settings: &Settings,
    now: Wall,
) {
    for item in announced.items.iter_mut().filter(|item| notice.need_ids.contains(&item.need_id)) {
        item.unsent = item.unsent.filter(|_| !has_gone_out).map(|Unsent { failures, .. }| Unsent {
            failures: failures.saturating_add(1),
            again_at: now + RETRIES.pause_after(failures),
        });
    }
    let own = next_at(&calls(agents, announced, settings, now));
    announced.next_at = announced.next_at.into_iter().chain(own).min();
}

/// In the order of `agents`.
fn calls<'a>(agents: &'a [Agent], announced: &Announced, settings: &Settings, now: Wall) -> Vec<Call<'a>> {
    let call = |agent: &'a Agent| {
        let need_id = agent.need_id?;
        let earlier = announced.items.iter().find(|item| item.need_id == need_id).copied();
        let snooze = agent.snooze.filter(|until| earlier.is_none_or(|earlier| earlier.at < *until));
        let due_at = match (snooze, earlier) {
            (Some(until), _) => until,
            (None, Some(AnnouncedItem { unsent: Some(unsent), .. })) => unsent.again_at,
            (None, None) => unread_since(agent, now) + settings.notify_after()?,
            (None, Some(earlier)) if matches!(agent.need(), Some(Need::Question | Need::Failure)) => {
                let pause = settings.remind()?;
                earlier.at + Backoff::new(pause, LONGEST_PAUSE.max(pause)).pause_after(earlier.reminders)
            }
            (None, Some(_)) => return None,
        };
        let touched_at =
            agent.touched_at.filter(|at| *at <= now + KEY_IS_AHEAD_BY && agent.need() != Some(Need::Finish));
        let attended_until = touched_at.unwrap_or_default() + settings.notify_after()?;
        let must_wait = now < attended_until || earlier.is_some_and(|earlier| earlier.unsent.is_some());
        Some(Call { agent, need_id, earlier, due_at: due_at.max(attended_until), must_wait })
    };
    agents.iter().filter_map(call).collect()
}

fn unread_since(agent: &Agent, now: Wall) -> Wall {
    if agent.is_quiet() {
        return agent.alive_at().unwrap_or(now) + QUIET_AFTER;
    }
    agent.waits_since().unwrap_or(now + AGE_IS_KNOWN_WITHIN)
}

fn next_at(calls: &[Call<'_>]) -> Option<Wall> {
    let mut times: Vec<Wall> = calls.iter().map(|call| call.due_at).collect();
    times.sort_unstable();
    let first = *times.first()?;
    let mut last = first;
    for time in times {
        if time <= last + GATHERS_FOR && time <= first + LONGEST_GATHERING {
            last = time;
        }
    }
    Some(last)
}
