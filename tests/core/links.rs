//! Following another machine: its two ends, with the simulator as the far one.

use std::time::Duration;

use gentle_status::agent::request::{Outcome, RequestKind, ServerRequest};
use gentle_status::board::Board;
use gentle_status::channel::{Prompt, Request};
use gentle_status::fleet::link::{Action, Link};
use gentle_status::fleet::protocol::{AgentDiffer, FromRemote, Heartbeat};
use gentle_status::fleet::ssh::Ssh;
use gentle_status::fleet::{FleetEvent, Overview};
use gentle_status::output::summary::Tally;
use gentle_status::time::{Now, Wall};
use gentle_status::wire::server::{Host, Machine, MachineName, ServerName, SessionName};
use rig::facts::*;
use serde_json::json;

use crate::board::{press, screen};
use crate::board_actions::add;
use crate::sim::Sim;

fn machine(name: &str) -> Machine {
    Machine { name: MachineName::parse(name).unwrap(), host: Host::parse(name).unwrap() }
}

struct Watcher {
    link: Link<u8>,
    differ: AgentDiffer,
    now: Now,
    overview: Overview,
    logins: usize,
    outcomes: Vec<Outcome>,
}

impl Watcher {
    /// Its clock is an hour ahead of the machine's.
    fn greeted(sim: &mut Sim) -> Watcher {
        let now = Now { wall: Wall(sim.now.wall.0 + 3_600_000), ..sim.now };
        let (differ, overview) = Default::default();
        let link = Link::watching(machine("box"), None);
        let mut watcher = Watcher { link, differ, now, overview, logins: 0, outcomes: Vec::new() };
        watcher.pass_secs(0);
        watcher.hear("Welcome to \x1b[1mbox");
        watcher.tell(&FromRemote::Hello { now: sim.now.wall, protocol: gentle_status::wire::fact::PROTOCOL });
        watcher.follow(sim);
        watcher.tell(&FromRemote::Settled);
        watcher
    }

    /// Gives the bytes that this took.
    fn follow(&mut self, sim: &mut Sim) -> usize {
        let (server, agents) = (ServerName::parse("default"), sim.survey().agents(sim.now.wall));
        let told = self.differ.message_for(FleetEvent::Agents { server, agents, daemon_is_running: true });
        told.map_or(0, |told| self.tell(&told))
    }

    fn tell(&mut self, told: &FromRemote) -> usize {
        let line = json!(told).to_string();
        self.hear(&line);
        line.len()
    }

    fn hear(&mut self, line: &str) {
        self.link.handle_bytes(self.now.boot, Ssh::Login);
        self.link.handle_line(self.now, Ssh::Login, Some(line.as_bytes()));
        self.pass_secs(0);
    }

    fn pass_secs(&mut self, seconds: u64) -> &mut Watcher {
        for step in 0..=seconds {
            let span = Duration::from_secs(step.min(1));
            self.now = Now { boot: self.now.boot + span, wall: self.now.wall + span };
            while let Some(action) = self.link.poll(self.now.boot) {
                match action {
                    Action::Start(Ssh::Login) => self.logins += 1,
                    Action::Emit(news) => {
                        self.outcomes.extend(self.overview.take(news).map(|(_, outcome)| outcome))
                    }
                    _ => {}
                }
            }
        }
        self
    }

    fn shown(&self) -> String {
        let agents = self
            .overview
            .agents()
            .into_iter()
            .map(|agent| format!("{}/{}={}", agent.server.unwrap(), agent.workspace, agent.label));
        let absences = self.overview.absences().into_iter().map(|absence| absence.line(self.now.wall));
        agents.chain(absences).collect::<Vec<_>>().join(" ")
    }
}

fn two_agents() -> Sim {
    let mut sim = Sim::new();
    add(&mut sim, "api", vec![turn(), failed_with(401), settle()]);
    add(&mut sim, "web", vec![turn(), reply("stop"), settle()]);
    sim
}

#[test]
fn only_a_change_travels_and_ages_are_right_whatever_the_other_clock_says() {
    let mut sim = two_agents();
    let mut watcher = Watcher::greeted(&mut sim);
    assert_eq!(watcher.shown(), "box/api=blocked box/web=done");
    assert_eq!(watcher.now.wall.since(watcher.overview.agents()[0].since.unwrap()), Duration::from_secs(4));
    assert_eq!(watcher.follow(sim.pass_secs(120)), 0);
    sim.tell(1, asking(true));
    let bytes = watcher.follow(sim.pass_secs(1));
    assert_eq!(watcher.shown(), "box/web=ask box/api=blocked");
    assert!(bytes < 1200, "{bytes}");
}

#[test]
fn a_link_that_hangs_shows_no_old_word_and_a_prompt_on_it_is_in_doubt_and_never_repeated() {
    let mut sim = two_agents();
    let mut watcher = Watcher::greeted(&mut sim);
    let agent = watcher.overview.agents().remove(1);
    let send = || {
        let prompt = Request::Prompt { text: Prompt::parse("go").unwrap(), options: Default::default() };
        ServerRequest::Agent(agent.pane_id.clone(), RequestKind::Ask(agent.channel.unwrap(), prompt))
    };
    watcher.link.submit(watcher.now.boot, 0, SessionName::default(), send());
    assert_eq!(watcher.pass_secs(9).shown(), "box/api=blocked box/web=done");
    assert_eq!(watcher.pass_secs(1).shown(), "box: no answer; last heard <1m ago");
    watcher.link.submit(watcher.now.boot, 1, SessionName::default(), send());
    let lost = |has_begun| Outcome::Lost { why: "no answer".to_owned(), has_begun };
    assert_eq!(watcher.pass_secs(0).outcomes, [lost(true), lost(false)]);

    let mut tally = Tally::default();
    tally.add_machine("box", &watcher.link.cached_counts(watcher.now.wall), watcher.now.wall);
    assert_eq!(tally.line().unwrap(), "box ?");
    assert!((60..80).contains(&watcher.pass_secs(3600).logins), "{}", watcher.logins);
}

#[test]
fn a_machine_that_refuses_the_login_is_not_hammered() {
    let mut watcher = Watcher::greeted(&mut Sim::new());
    watcher.link.handle_exit(watcher.now.boot, Ssh::Login, Some(255));
    watcher
        .pass_secs(1)
        .link
        .handle_complaint(Ssh::Login, "me@box: Permission denied (publickey).".to_owned());
    watcher.link.handle_exit(watcher.now.boot, Ssh::Login, Some(255));
    assert_eq!(
        watcher.pass_secs(299).shown(),
        "box: it asks for a password, or refuses your key; last heard 5m ago"
    );
    assert_eq!((watcher.logins, watcher.pass_secs(1).logins), (2, 3));
}

#[test]
fn an_old_count_says_that_it_is_old() {
    let mut sim = two_agents();
    let watcher = Watcher::greeted(&mut sim);
    let word = watcher.link.cached_counts(watcher.now.wall);
    let line = |seconds| {
        let mut tally = Tally::default();
        tally.add_machine("box", &word, watcher.now.wall + Duration::from_secs(seconds));
        tally.line().unwrap()
    };
    assert_eq!([line(30), line(130)], ["1 failed · 1 done", "1 failed · 1 done · box 2m old"]);
}

#[test]
fn a_first_answer_takes_the_selection_only_until_the_user_has_pressed_a_key() {
    let mut sim = two_agents();
    let mut board = Board::default();
    let arrive = |board: &mut Board, sim: &mut Sim, server: &str| {
        let server = ServerName::parse(server);
        let mut agents = sim.survey().agents(sim.now.wall);
        agents.iter_mut().for_each(|agent| agent.server = server.clone());
        board.handle_event(sim.now, FleetEvent::Agents { server, agents, daemon_is_running: true });
        screen(sim, board, (80, 24)).lines().find(|line| line.starts_with('▸')).unwrap().to_owned()
    };
    arrive(&mut board, &mut sim, "c");
    assert!(arrive(&mut board, &mut sim, "b").contains(" b "));
    press(&sim, &mut board, "\x1b[A");
    assert!(arrive(&mut board, &mut sim, "a").contains(" b "));
}

#[test]
fn no_host_passes_for_an_option_and_a_machine_wins_over_a_session_of_its_name() {
    for host in ["-oProxyCommand=x", "me@-oX", "ssh://-x", "a b", "a;b", "$(x)", "`x`", ""] {
        assert_eq!(Host::parse(host), None, "{host}");
    }
    let machines = [machine("box")];
    let attach = |name: &str| Some(ServerName::parse(name)?.locate(&machines)?.attach_command());
    let commands = ["box", "box:work", "local:box", "work"].map(|name| attach(name).unwrap());
    assert_eq!(
        commands,
        [
            "herdr --remote box",
            "herdr --remote box --session work",
            "herdr --session box",
            "herdr --session work"
        ]
    );
    assert_eq!(attach("other:work"), None);
}

#[test]
fn the_count_lacks_a_machine_whose_herdr_is_not_running() {
    let mut watcher = Watcher::greeted(&mut two_agents());
    watcher.tell(&FromRemote::Gone { session: SessionName::default() });
    let mut tally = Tally::default();
    tally.add_machine("box", &watcher.link.cached_counts(watcher.now.wall), watcher.now.wall);
    assert_eq!(tally.line().unwrap(), "box ?");
}

#[test]
fn a_machine_whose_agent_cannot_be_read_says_so_and_shows_no_earlier_word() {
    let mut sim = two_agents();
    let mut watcher = Watcher::greeted(&mut sim);
    let mut agent = json!(sim.survey().agents(sim.now.wall)[0]);
    agent["rank"] = json!("unheard of");
    let changes = json!({ "session": "default", "panes": ["w2:p1", "w3:p1"], "changed": [agent] });
    watcher.hear(&json!({ "agents": changes }).to_string());
    assert_eq!(watcher.shown(), "box: it sends what cannot be read; last heard <1m ago");
}

#[test]
fn the_far_end_stops_before_the_near_end_gives_up_whenever_the_line_falls_silent() {
    let start = Sim::new().now.boot;
    let at = |ms| start + Duration::from_millis(ms);
    // At worst the far end has just had a beat, and the near end was about to get one.
    let (near, far) = (Heartbeat::at_near_end(at(0)), Heartbeat::at_far_end(at(3000)));
    assert!((3000..20_000).all(|ms| far.is_silent(at(ms)) || !near.is_silent(at(ms))));
    assert!(!far.is_silent(at(9000)) && near.is_silent(at(10_000)));
}
