//! When the board reads Herdr.

use gentle_status::agent::watch::{Action, PaneNews, ReadSchedule, Wakeups};
use gentle_status::time::Boot;
use gentle_status::wire::herdr::Event;
use serde_json::json;

fn ms(millis: u64) -> Boot {
    Boot(millis * 1000)
}

/// A schedule that subscribed and finished its first read at time zero.
fn subscribed() -> ReadSchedule {
    let mut schedule = ReadSchedule::default();
    assert_eq!(schedule.poll(ms(0)), Some(Action::Subscribe));
    schedule.handle_event(ms(0), &Event::Subscribed, |_| None);
    assert_eq!(schedule.poll(ms(0)), Some(Action::Read));
    schedule.handle_read_finished(ms(0), Wakeups::Expected);
    schedule
}

#[test]
fn a_quiet_board_sleeps_until_an_update_matters_and_then_reads_at_once() {
    let mut schedule = subscribed();
    let updated = |pane: &str, revision: u64| {
        Event::Updated(serde_json::from_value(json!({ "pane_id": pane, "revision": revision })).unwrap())
    };
    schedule.handle_event(ms(5000), &updated("w1:p1", 1), |_| None);
    assert_eq!(schedule.deadline(), None);
    schedule.handle_event(ms(6000), &updated("w1:p1", 2), |_| Some(PaneNews::Tokens));
    assert!(matches!(schedule.poll(ms(6000)), Some(Action::ReadPane(pane)) if pane.as_str() == "w1:p1"));
    schedule.handle_read_finished(ms(6000), Wakeups::Expected);

    // A read has overtaken the first of these, and the second announces a name.
    schedule.handle_event(ms(7000), &updated("w1:p1", 3), |_| Some(PaneNews::SameRevision));
    assert_eq!(schedule.deadline(), None);
    schedule.handle_event(ms(7000), &updated("w1:p1", 3), |_| Some(PaneNews::SameRevision));
    assert_eq!(schedule.poll(ms(7000)), Some(Action::Read));
    schedule.handle_read_finished(ms(7000), Wakeups::Expected);

    for pane in ["w2:p1", "w3:p1"] {
        schedule.handle_event(ms(8000), &updated(pane, 1), |_| Some(PaneNews::Tokens));
    }
    assert_eq!(schedule.poll(ms(8000)), Some(Action::Read));
}

#[test]
fn a_burst_of_changes_is_read_four_times_a_second_and_its_last_change_is_not_missed() {
    let mut schedule = subscribed();
    let mut reads = Vec::new();
    for at in (1000..3000).step_by(10) {
        if at <= 1600 {
            schedule.handle_change(ms(at));
        }
        if schedule.poll(ms(at)) == Some(Action::Read) {
            reads.push(at);
            schedule.handle_read_finished(ms(at), Wakeups::Expected);
        }
    }
    assert_eq!(reads, [1000, 1250, 1500, 1750]);
}

#[test]
fn a_change_during_a_slow_read_is_read_after_it() {
    let mut schedule = subscribed();
    schedule.handle_change(ms(1000));
    assert_eq!(schedule.poll(ms(1000)), Some(Action::Read));
    schedule.handle_change(ms(1100));
    assert_eq!((schedule.poll(ms(3000)), schedule.deadline()), (None, None));
    schedule.handle_read_finished(ms(3000), Wakeups::Expected);
    assert_eq!(schedule.poll(ms(3000)), Some(Action::Read));
}

#[test]
fn replayed_events_cost_one_read_and_never_put_off_a_real_change() {
    let mut schedule = subscribed();
    for at in (100..=1000).step_by(100) {
        schedule.handle_event(ms(at), &Event::Regrouped, |_| None);
        assert_eq!(schedule.poll(ms(at)), None);
    }
    assert_eq!(schedule.deadline(), Some(ms(1300)));
    schedule.handle_change(ms(1100));
    schedule.handle_event(ms(1100), &Event::Regrouped, |_| None);
    assert_eq!(schedule.poll(ms(1100)), Some(Action::Read));
}

#[test]
fn it_polls_only_while_wakeups_are_missing() {
    let mut schedule = subscribed();
    schedule.handle_change(ms(1000));
    assert_eq!(schedule.poll(ms(1000)), Some(Action::Read));
    schedule.handle_read_finished(ms(1000), Wakeups::Missing);
    assert_eq!(schedule.deadline(), Some(ms(3000)));
    assert_eq!(schedule.poll(ms(3000)), Some(Action::Read));
    schedule.handle_read_finished(ms(3000), Wakeups::Expected);
    assert_eq!(schedule.deadline(), None);
}

#[test]
fn after_the_stream_ends_it_reads_at_once_and_polls_while_it_tries_to_subscribe_again() {
    let mut schedule = subscribed();
    schedule.handle_stream_ended(ms(10_000));
    let mut reads = Vec::new();
    let mut attempts = Vec::new();
    for at in (10_000..=17_000).step_by(100) {
        while let Some(action) = schedule.poll(ms(at)) {
            match action {
                Action::Subscribe => {
                    attempts.push(at);
                    schedule.handle_subscribe_failed(ms(at));
                }
                Action::ReadPane(pane) => panic!("only {pane} was read"),
                Action::Read => {
                    reads.push(at);
                    schedule.handle_read_finished(ms(at), Wakeups::Expected);
                }
            }
        }
    }
    assert_eq!(reads, [10_000, 12_000, 14_000, 16_000]);
    assert_eq!(attempts, [11_000, 13_000, 17_000]);
}
