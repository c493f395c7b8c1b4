//! What `retry` sends, to whom, and when.

use std::time::Duration;

use gentle_status::agent::AgentKey;
use gentle_status::agent::request::{Outcome, RequestKind};
use gentle_status::producer::Caller;
use gentle_status::retry::{self, Action, Retry};
use gentle_status::time::Zone;
use rig::facts::*;
use serde_json::{Value, json};

use crate::board_actions::{add, add_limited, limited};
use crate::sim::Sim;

struct Command {
    retry: Retry,
    calls: Vec<(usize, Caller, AgentKey)>,
    said: Vec<String>,
    has_failed: bool,
}

impl Command {
    fn all(sim: &mut Sim, keep_trying_s: Option<u64>) -> Command {
        let agents = sim.survey().agents(sim.now.wall);
        let (chosen, _) = retry::choose_all(&agents, false);
        let retry = Retry::new(sim.now.boot, &chosen, keep_trying_s.map(Duration::from_secs));
        let mut command = Command { retry, calls: Vec::new(), said: Vec::new(), has_failed: false };
        command.pass_secs(sim, 1);
        command
    }

    fn pass_secs(&mut self, sim: &mut Sim, seconds: u64) {
        for _ in 0..seconds * 10 {
            self.retry.handle_agents(&sim.survey().agents(sim.now.wall));
            for (pi, caller, agent_key) in &self.calls {
                for reply in sim.take_replies(*pi, *caller) {
                    self.retry.handle_outcome(sim.now, agent_key, Outcome::Reply(reply));
                }
            }
            while let Some(action) = self.retry.poll(sim.now) {
                match action {
                    Action::Tell(report) => {
                        self.has_failed |= report.result.is_failure();
                        self.said.push(report.line(sim.now.wall, Zone::parse("+0000")));
                    }
                    Action::Request(order) => {
                        let RequestKind::Ask(address, request) = order.kind else { panic!("{order:?}") };
                        let pi = (0..sim.pis.len())
                            .find(|pi| sim.pane(*pi).id == order.agent_key.pane.as_str())
                            .unwrap();
                        self.calls.push((pi, sim.call(pi, address, &request), order.agent_key));
                    }
                }
            }
            sim.pass_ms(100);
        }
    }

    fn tell(&mut self, sim: &mut Sim, pi: usize, facts: Vec<Value>) {
        sim.tell_all(pi, facts);
        self.pass_secs(sim, 1);
    }
}

fn three_in_an_outage() -> Sim {
    let mut sim = Sim::new();
    for name in ["a", "b", "c"] {
        add_limited(&mut sim, name, "provider", None);
    }
    sim
}

fn tries(sim: &Sim) -> Vec<usize> {
    sim.pis.iter().map(|pi| pi.extension.prompts.len()).collect()
}

#[test]
fn one_of_each_outage_goes_first_and_its_failure_leaves_the_others_alone() {
    let mut sim = three_in_an_outage();
    let other = add_limited(&mut sim, "d", "another", None);
    let mut command = Command::all(&mut sim, None);
    assert_eq!(tries(&sim), [1, 0, 0, 1]);
    command.tell(&mut sim, other, vec![bare("responded"), reply("toolUse")]);
    command.tell(&mut sim, 0, limited("provider", None));
    let expected = [
        "d (w5:p1) carries on",
        "a (w2:p1) failed again: 429",
        "b (w3:p1) is left alone, since the outage goes on",
        "c (w4:p1) is left alone, since the outage goes on",
    ];
    assert_eq!((command.said, tries(&sim)), (expected.map(String::from).into(), vec![1, 0, 0, 1]));
    assert!(command.has_failed && command.retry.is_over());
}

#[test]
fn keeping_on_waits_for_the_providers_time_or_else_backs_off_and_another_goes_first_each_time() {
    let mut sim = three_in_an_outage();
    let mut command = Command::all(&mut sim, Some(600));
    for (pi, limit, pause, tried) in
        [(0, Some(40), 40, [1, 0, 0]), (1, None, 10, [1, 1, 0]), (2, None, 20, [1, 1, 1])]
    {
        command.tell(&mut sim, pi, limited("provider", limit));
        command.pass_secs(&mut sim, pause - 2);
        assert_eq!(tries(&sim), tried);
        command.pass_secs(&mut sim, 2);
    }
    command.tell(&mut sim, 0, vec![bare("responded")]);
    assert_eq!(tries(&sim), [2, 2, 2]);
    (0..2).for_each(|pi| command.tell(&mut sim, pi, vec![reply("stop"), settle()]));
    command.tell(&mut sim, 2, limited("provider", Some(4 * 3600)));
    assert!(command.has_failed && command.retry.is_over(), "{:?}", command.said);
    assert!(command.said.last().unwrap().contains("429, until 12:0"), "{:?}", command.said);
}

#[test]
fn anothers_answer_does_not_end_the_pause_that_a_provider_has_asked_for() {
    let mut sim = three_in_an_outage();
    let mut command = Command::all(&mut sim, Some(600));
    command.tell(&mut sim, 0, vec![bare("responded")]);
    command.tell(&mut sim, 0, limited("provider", Some(60)));
    command.tell(&mut sim, 1, vec![bare("responded")]);
    assert_eq!(tries(&sim), [1, 1, 1]);
}

#[test]
fn an_answer_that_begins_and_then_fails_is_no_recovery() {
    for status in [429, 529] {
        let mut sim = Sim::new();
        add(&mut sim, "a", vec![turn(), failed_with(status), settle()]);
        let mut command = Command::all(&mut sim, None);
        command.tell(&mut sim, 0, vec![bare("responded"), failed_with(529), settle()]);
        assert_eq!(
            (command.said.concat().as_str(), command.has_failed),
            ("a (w2:p1) failed again: 529", true)
        );
    }
}

#[test]
fn failures_of_one_provider_with_no_known_cause_are_one_outage() {
    let mut sim = Sim::new();
    for name in ["a", "b"] {
        add(&mut sim, name, vec![turn(), with(reply("error"), json!({ "provider": "acme" })), settle()]);
    }
    Command::all(&mut sim, None);
    assert_eq!(tries(&sim), [1, 0]);
}

#[test]
fn an_agent_that_a_delegate_wakes_and_that_fails_again_is_still_tried() {
    let mut sim = Sim::new();
    add_limited(&mut sim, "a", "provider", None);
    let mut command = Command::all(&mut sim, Some(600));
    command.tell(&mut sim, 0, limited("provider", Some(20)));
    command.tell(&mut sim, 0, [woken(), limited("provider", None)].concat());
    command.pass_secs(&mut sim, 20);
    assert_eq!(tries(&sim), [2], "{:?}", command.said);
}

#[test]
fn of_two_retries_at_once_each_tells_how_the_one_try_fared() {
    for (facts, has_failed) in [(limited("provider", None), true), (vec![reply("stop"), settle()], false)] {
        let mut sim = Sim::new();
        add_limited(&mut sim, "a", "provider", None);
        sim.pis[0].extension.is_slow = true;
        let [mut first, mut second] = [(); 2].map(|()| Command::all(&mut sim, None));
        sim.pis[0].extension.is_slow = false;
        sim.read_requests(0);
        first.pass_secs(&mut sim, 1);
        first.tell(&mut sim, 0, facts);
        second.pass_secs(&mut sim, 1);
        assert!(first.retry.is_over() && second.retry.is_over());
        assert_eq!((tries(&sim), first.has_failed, second.has_failed), (vec![1], has_failed, has_failed));
    }
}

#[test]
fn the_failed_tries_of_a_retry_are_no_news() {
    let mut sim = Sim::new();
    sim.switch_notices_on();
    add_limited(&mut sim, "a", "provider", None);
    let mut command = Command::all(sim.pass_secs(40), Some(600));
    for _ in 0..3 {
        command.tell(&mut sim, 0, limited("provider", Some(60)));
        command.pass_secs(&mut sim, 61);
    }
    assert_eq!((tries(&sim), sim.notices.len(), sim.phone().as_str()), (vec![4], 1, ""));
}

#[test]
fn an_agent_that_the_user_has_touched_meanwhile_is_dropped() {
    let mut sim = three_in_an_outage();
    add_limited(&mut sim, "d", "provider", None);
    // Only the first key after a failure is recorded, so the second is known to the producer alone.
    sim.tell(2, key());
    let mut command = Command::all(sim.pass_secs(1), Some(600));
    command.tell(&mut sim, 0, limited("provider", None));
    sim.dismiss(1).unwrap();
    command.tell(&mut sim, 2, vec![key()]);
    command.tell(&mut sim, 0, vec![key()]);
    command.pass_secs(&mut sim, 10);
    command.tell(&mut sim, 3, vec![reply("toolUse")]);
    command.pass_secs(&mut sim, 1);
    assert_eq!(tries(&sim), [1, 0, 0, 1]);
    assert!(!command.has_failed && command.retry.is_over(), "{:?}", command.said);
}

#[test]
fn an_agent_whose_tokens_lag_behind_its_failure_is_not_taken_for_dismissed() {
    let mut sim = Sim::new();
    let pi = add(&mut sim, "a", vec![turn()]);
    let panes_at_work = sim.survey().herdr;
    sim.tell_all(pi, limited("provider", None));
    let mut survey = sim.pass_secs(1).survey();
    let agents = survey.agents(sim.now.wall);
    survey.herdr = panes_at_work;
    let lagging = survey.agents(sim.now.wall);
    assert_eq!(retry::choose_all(&lagging, false).0.len(), 1);

    let mut retry = Retry::new(sim.now.boot, &[&agents[0]], Some(Duration::from_secs(60)));
    retry.handle_agents(&lagging);
    assert!(matches!(retry.poll(sim.now), Some(Action::Request(_))));
}

#[test]
fn a_dismissed_failure_is_passed_over_while_its_session_is_compacted() {
    let mut sim = Sim::new();
    add_limited(&mut sim, "a", "provider", None);
    sim.pass_secs(1).dismiss(0).unwrap();
    sim.pass_secs(3).tell(0, json!({ "type": "compact_start", "reason": "manual" }));
    let agents = sim.pass_secs(1).survey().agents(sim.now.wall);
    assert!(agents[0].is_working());
    let (chosen, skipped) = retry::choose_all(&agents, false);
    assert_eq!((chosen.len(), skipped[0].why), (0, "it was dismissed"));
}

#[test]
fn after_a_broken_stream_only_a_whole_answer_lets_the_others_follow() {
    let mut sim = Sim::new();
    for name in ["a", "b"] {
        add(&mut sim, name, vec![turn(), connection_lost(), settle()]);
    }
    let mut command = Command::all(&mut sim, None);
    command.tell(&mut sim, 0, vec![bare("responded")]);
    assert_eq!(tries(&sim), [1, 0]);
    command.tell(&mut sim, 0, vec![reply("toolUse")]);
    assert_eq!(tries(&sim), [1, 1]);
}

#[test]
fn a_pi_that_has_gone_is_reported_and_the_next_goes_first() {
    let mut sim = three_in_an_outage();
    sim.crash(0);
    let command = Command::all(sim.pass_secs(5), None);
    assert_eq!(tries(&sim), [0, 1, 0]);
    assert_eq!(command.said, ["a (w2:p1) was not brought back: its Pi has gone"]);
}

#[test]
fn all_skips_and_lists_what_a_retry_would_not_mend_or_the_user_has_put_away() {
    let mut sim = Sim::new();
    add(&mut sim, "stopped", [vec![turn()], aborted_with_no_key()].concat());
    add(&mut sim, "keyless", [entered(), vec![bare("prompt_refused")]].concat());
    add(&mut sim, "full", vec![turn(), with(reply("error"), json!({ "cause": "too long" })), settle()]);
    let dismissed = add_limited(&mut sim, "dismissed", "a", None);
    sim.dismiss(dismissed).unwrap();
    let interrupted = add(&mut sim, "interrupted", vec![turn()]);
    sim.crash(interrupted);
    sim.relaunch(interrupted, start("interrupted", "startup"));
    add_limited(&mut sim, "limited", "a", Some(90));
    let agents = sim.pass_secs(5).survey().agents(sim.now.wall);
    let names = |takes_interruptions| {
        let (chosen, skipped) = retry::choose_all(&agents, takes_interruptions);
        let chosen: Vec<&str> = chosen.iter().map(|agent| agent.called()).collect();
        (chosen.join(" "), skipped.len())
    };
    assert_eq!(
        (names(false), names(true)),
        (("limited".to_owned(), 5), ("interrupted limited".to_owned(), 4))
    );
    let limited = json!(agents.iter().find(|agent| agent.called() == "limited"));
    assert_eq!(limited["retry_at"].as_u64(), limited["since"].as_u64().map(|since| since + 90_000));
}

#[test]
fn a_failure_that_a_full_disk_kept_from_the_record_is_reported_and_not_left_to_the_user() {
    let mut sim = Sim::new();
    let api = add(&mut sim, "api", vec![turn()]);
    sim.is_disk_full = true;
    sim.tell_all(api, limited("one", None));
    let mut command = Command::all(sim.pass_secs(2), None);
    command.pass_secs(&mut sim, 1);
    assert!(command.said.concat().contains("was not brought back: its record could not be written"));
}
