//! When a request is sent twice, and when Herdr's command is tried.

use std::time::Duration;

use gentle_status::delivery::{AnswerTimes, Delivery, Step, TimeoutPolicy};
use gentle_status::time::Boot;
use gentle_status::wire::herdr::{HerdrError, PaneId, Reply, Request};

const DESCHEDULED: Duration = Duration::from_micros(200);

fn read() -> Request {
    Request::GetPane(PaneId::parse("w1:p1").unwrap())
}

/// Herdr answers the first copy after `first_ms`, and any other after `usual_ms`. Gives the number
/// of copies sent and the milliseconds until the answer.
fn deliver(request: Request, times: &mut AnswerTimes, first_ms: u64, usual_ms: u64) -> (usize, u64) {
    let mut delivery = Delivery::new(Boot(0), request, TimeoutPolicy::Lane, times);
    let mut copies: Vec<(u64, u64)> = Vec::new();
    for ms in 0.. {
        if let Some((_, took)) = copies.iter().find(|(sent, took)| sent + took == ms) {
            delivery.handle_answer(Ok(Reply::Ok), Duration::from_millis(*took), times);
        }
        match delivery.poll(Boot(ms * 1000)) {
            Some(Step::Send) => {
                copies.push((ms, if copies.is_empty() { first_ms } else { usual_ms }));
                delivery.handle_sent(Boot(ms * 1000), DESCHEDULED);
            }
            Some(_) => return (copies.len(), ms),
            None => {}
        }
    }
    unreachable!()
}

#[test]
fn a_herdr_that_is_merely_slow_gets_each_request_once() {
    for usual_ms in [1, 12, 40] {
        let mut times = AnswerTimes::default();
        for _ in 0..20 {
            assert_eq!(deliver(read(), &mut times, usual_ms, usual_ms), (1, usual_ms));
        }
    }
    let mut times = AnswerTimes::default();
    deliver(read(), &mut times, 150, 150);
    assert_eq!(deliver(read(), &mut times, 150, 150), (1, 150));
}

#[test]
fn the_stall_of_100_ms_is_overtaken_by_a_second_copy_unless_the_request_must_go_once() {
    for (usual_ms, answered_after) in [(1, 4), (12, 36)] {
        let mut times = AnswerTimes::default();
        deliver(read(), &mut times, usual_ms, usual_ms);
        for _ in 0..20 {
            assert_eq!(deliver(read(), &mut times, 100, usual_ms), (2, answered_after));
        }
        assert_eq!(deliver(Request::ReloadConfig, &mut times, 100, usual_ms), (1, 100));
    }
}

#[test]
fn the_command_is_tried_once_after_the_socket_but_not_by_a_daemon_that_waits_for_herdr() {
    let gone = || HerdrError::Unreachable("there is no socket".to_owned());
    let begin = |policy| {
        let mut delivery = Delivery::new(Boot(0), read(), policy, &AnswerTimes::default());
        assert!(matches!(delivery.poll(Boot(0)), Some(Step::Send)));
        delivery
    };
    let mut delivery = begin(TimeoutPolicy::Lane);
    delivery.handle_not_sent(gone());
    assert!(
        matches!(delivery.poll(Boot(0)), Some(Step::RunCommand(args)) if args == ["pane", "get", "w1:p1"])
    );
    delivery.handle_command(None);
    assert!(matches!(delivery.poll(Boot(0)), Some(Step::Finish(Err(failure))) if failure == gone()));

    let mut delivery = begin(TimeoutPolicy::SupervisedLane);
    delivery.handle_not_sent(gone());
    assert!(matches!(delivery.poll(Boot(0)), Some(Step::Finish(Err(_)))));

    let mut delivery = begin(TimeoutPolicy::Command);
    delivery.handle_sent(Boot(0), Duration::ZERO);
    assert_eq!(delivery.deadline(), Some(Boot(2_000_000)));
    assert!(matches!(delivery.poll(Boot(2_000_000)), Some(Step::RunCommand(_))));
}

#[test]
fn a_lane_adds_nothing_to_the_queue_of_an_overloaded_herdr() {
    let mut times = AnswerTimes::default();
    for _ in 0..9 {
        deliver(read(), &mut times, 1, 1);
    }
    assert_eq!(deliver(read(), &mut times, 30_000, 30_000), (2, 30_000));
    assert_eq!(deliver(read(), &mut times, 30_000, 30_000), (1, 30_000));
    assert_eq!(deliver(read(), &mut times, 90_000, 90_000), (1, 60_000));

    let mut delivery = Delivery::new(Boot(0), read(), TimeoutPolicy::Lane, &times);
    delivery.poll(Boot(0));
    delivery.handle_not_sent(HerdrError::NoReply("it accepts no more connections".to_owned()));
    assert!(matches!(delivery.poll(Boot(0)), Some(Step::Finish(Err(_)))));
}

#[test]
fn a_herdr_that_is_stopping_has_not_refused_the_request() {
    let stopping = br#"{"id":"","error":{"code":"server_unavailable","message":"server is shutting down"}}"#;
    let failure = read().read_reply(stopping).unwrap_err();
    assert_eq!(failure, HerdrError::NoReply("server is shutting down".to_owned()));
}
