//! Checks of each Pi pane: that a producer follows it, and that its tokens have room.

use crate::agent::Agent;
use crate::cmd::doctor::report::{Check, Report, SETUP};
use crate::host::channel;
use crate::host::env::Env;
use crate::host::herdr::survey::survey;
use crate::host::state::guests;
use crate::stored::guest::{GuestNote, Silence};
use crate::sys::clock;
use crate::text::counted;
use crate::token::{PANE_SLOTS, TokenError};
use crate::wire::herdr::{Pane, Reply, Request};
use crate::wire::pi::shows_trust_prompt;

pub fn check_panes(env: &Env, report: &mut Report, panes: &[Pane]) {
    let now = clock::now().wall;
    let pi_panes: Vec<&Pane> = panes.iter().filter(|pane| pane.is_pi()).collect();
    let active = pi_panes.iter().filter(|pane| pane.fresh(now).any_fresh()).count();
    match pi_panes.len() {
        0 => report.info(Check::Panes, "no Pi is running in Herdr"),
        all => report.pass(
            Check::Panes,
            format!(
                "Herdr runs {}, and {active} reported in the last minute; an idle Pi is silent",
                counted(all, "Pi")
            ),
        ),
    }
    let guests = guests::living(&env.state);
    for pane in pi_panes {
        check_producer(env, report, pane, &guests);
        check_tokens(report, pane);
    }
    check_silent_pis(report, &guests);
    for agent in survey(env).unwrap_or_default().agents(now) {
        check_rivals(env, report, &agent);
        check_release(env, report, &agent);
    }
    for pane in panes.iter().filter(|pane| pane.agent.as_deref() == Some("gentle-shell")) {
        let message = format!(
            "Gentle Shell reports {} to Herdr itself, and our extension is not reporting from it",
            pane.pane_id
        );
        report.warn(Check::Publisher, message, format!("{SETUP}, then /reload in that pane"));
    }
}

/// An idle producer writes nothing, so only the process list can show that it is there.
fn check_producer(env: &Env, report: &mut Report, pane: &Pane, guests: &[GuestNote]) {
    let Ok(Reply::Processes(processes)) = env.herdr.ask(Request::ProcessInfo(pane.pane_id.clone())) else {
        return;
    };
    let id = &pane.pane_id;
    let fresh = pane.fresh(clock::now().wall);
    let is_guest = guests.iter().any(|guest| guest.pane == *id && guest.silent_because.is_none());
    let present = processes.has_producer() || is_guest || fresh.any_fresh();
    if !fresh.any_fresh() && shows_trust_prompt(&env.herdr.screen(id)) {
        report.info(Check::Producer, format!("the Pi in {id} asks whether to trust its folder"));
    } else if !present {
        report.warn(
            Check::Producer,
            format!("our extension is not reporting from the Pi in {id}"),
            format!("type /reload in {id}"),
        );
    } else if pane.session().is_none() {
        report.warn(
            Check::Producer,
            format!("Herdr does not know which Pi session runs in {id}"),
            format!("type /reload in {id}"),
        );
    } else if fresh.dropped.iter().any(|(_, refusal)| *refusal == TokenError::OtherSession) {
        let message = format!("another Pi session is also reporting to {id}");
        report.warn(Check::Producer, message, format!("gentle-status trace {id}"));
    }
}

/// Gentle Shell's launcher names every loose extension when it takes over from another copy of Gentle Shell.
fn check_rivals(env: &Env, report: &mut Report, agent: &Agent) {
    let rivals = agent.local.rivals.unwrap_or_default();
    let mut warn = |whose: &str, file: &str| {
        let message = format!(
            "the Pi in {} was started with -e for {whose}, as `gentle-shell` can do, so that runs beside ours",
            agent.pane_id
        );
        report.warn(
            Check::Publisher,
            message,
            format!("move {file} out of that Pi's folder of extensions, and start Pi again"),
        );
    };
    if rivals.herdrs {
        warn("Herdr's own Pi extension", "herdr-agent-state.ts");
    }
    if rivals.moshis && env.state.moshi().enabled {
        warn("Moshi's own hook", "moshi-hooks.ts");
    }
}

fn check_release(env: &Env, report: &mut Report, agent: &Agent) {
    if agent.channel.is_some_and(|address| channel::is_of_another_release(&env.herdr, address)) {
        let id = &agent.pane_id;
        let message =
            format!("the Pi in {id} runs another release of our extension, and takes no prompts or keys");
        report.warn(Check::Producer, message, format!("type /reload in {id}"));
    }
}

fn check_silent_pis(report: &mut Report, guests: &[GuestNote]) {
    for GuestNote { pane, silent_because } in guests {
        match silent_because {
            None => {}
            Some(reason @ Silence::NoPiSeen) => {
                let remedy = "if it runs there in a sandbox or a wrapper, start that with HERDR_AGENT=pi";
                report.warn(Check::Producer, reason.explain(pane), remedy);
            }
            Some(reason) => report.info(Check::Producer, reason.explain(pane)),
        }
    }
}

fn check_tokens(report: &mut Report, pane: &Pane) {
    let id = &pane.pane_id;
    if pane.tokens.is_short_of_slots() {
        let foreign = pane.tokens.slots_of_others();
        let message = format!(
            "the row of {id} may lose its counts: other plugins hold {foreign} of the {PANE_SLOTS} values that Herdr keeps for a pane"
        );
        report.warn(
            Check::Tokens,
            message,
            format!("herdr pane get {id}, then: herdr plugin disable <the plugin that writes them>"),
        );
    }
    if pane.tokens.names().any(|name| {
        name == "pi_subagents_work_v1" || name.starts_with("title_") || name.starts_with("state_")
    }) {
        report.info(
            Check::Tokens,
            format!("{id} holds values that seem to come from the plugin herdr-pi-tree; they are ignored"),
        );
    }
}
