//! Carrying out a verb. Each error says why nothing was done.

use std::time::Duration;

use crate::agent::request::{CommandLine, Outcome, RequestKind};
use crate::agent::{Agent, AgentKey};
use crate::board::answering::Answering;
use crate::board::commands::OutputUse;
use crate::board::line::Line;
use crate::board::mode::Mode;
use crate::board::prompting::Prompting;
use crate::board::state::{Board, Dismissal, Purpose};
use crate::board::task::TaskForm;
use crate::board::verb::Verb;
use crate::channel::{Refusal, Reply, Request};
use crate::retry;
use crate::time::Boot;

/// The key of `setup --keys` snoozes for as long.
const SNOOZED_FOR: Duration = Duration::from_secs(30 * 60);

impl Board {
    pub(super) fn act(&mut self, now: Boot, verb: Verb, agents: Vec<Agent>) -> Result<(), String> {
        self.commands.failures.clear();
        self.history.begin_a_field();
        match (verb, &agents[..]) {
            (Verb::NewTask, _) => self.offer_task(agents.first()),
            (_, []) => return Err("No agent is selected".to_owned()),
            (_, [_, _, ..]) if verb.takes_one_agent() => {
                return Err("That is for one agent at a time".to_owned());
            }
            (Verb::Prompt | Verb::Steer, _) => return self.offer_prompt(agents, verb == Verb::Steer),
            (Verb::TakeBack, [agent, ..]) => {
                let request =
                    agent.ask(Request::TakeBack).map_err(|why| format!("Nothing to withdraw: {why}"))?;
                self.requests.push((Purpose::TakeBack(agent.key()), request));
            }
            (Verb::Answer, [agent, ..]) => {
                self.mode = Mode::Answering(Answering::begin(agent)?);
                self.list.show_key(&agent.key());
                self.answering_generation += 1;
                self.screen.ask_again_for_a_missing_dialog(now);
                self.check_answering(now);
            }
            (Verb::Read, [agent, ..]) => {
                self.list.show_key(&agent.key());
                self.zoom();
            }
            (Verb::Diff, [agent, ..]) => {
                return self.run_for(agent, &["diff"], "Comparing", OutputUse::Paged);
            }
            (Verb::Abort | Verb::Close, _) => self.mode = Mode::Confirming(verb, agents),
            (Verb::Retry, _) => return self.offer_retry(now, &agents),
            (Verb::KeepTrying, _) => return self.keep_trying(),
            (Verb::Dismiss | Verb::Snooze | Verb::MarkUnread, _) => self.mark(verb, &agents),
            (Verb::MarkAll, _) => self.list.toggle_all_marks(),
        }
        Ok(())
    }

    pub(super) fn send_prompt(&mut self) -> Result<(), String> {
        let Mode::Prompting(Prompting { agents, line, steers }) = &self.mode else { return Ok(()) };
        for agent in agents {
            let (number, request) =
                self.outgoing.send(agent, line, *steers).map_err(|why| format!("Not sent: {why}"))?;
            self.requests.push((Purpose::Prompt(number), request));
        }
        self.history.add(line);
        self.mode = Mode::List;
        self.move_on();
        Ok(())
    }

    /// The text goes into the prompt's field, or waits as that agent's draft if the user is typing elsewhere.
    pub(super) fn handle_taken_back(&mut self, agent_key: AgentKey, outcome: Outcome) -> Result<(), String> {
        let text = match outcome {
            Outcome::Reply(Reply::TakenBack { text }) => text.ok_or("No prompt's text is kept for it")?,
            other => return Err(format!("Not withdrawn: {}", other.complaint().unwrap_or_default())),
        };
        self.outgoing.keep_draft(agent_key.clone(), Line::of(text.as_str().to_owned()));
        match (&self.mode, self.list.find(&agent_key)) {
            (Mode::List, Some(agent)) if !agent.asks() => self.offer_prompt(vec![agent.clone()], false),
            _ => Ok(()),
        }
    }

    pub(super) fn start_task(&mut self) -> Result<(), String> {
        let Mode::NewTask(form) = &mut self.mode else { return Ok(()) };
        let (server, line) = form.command().map_err(|why| format!("Not started: {why}"))?;
        self.commands.start(
            server,
            line,
            format!("Starting {}", form.called()),
            OutputUse::Task(form.clone()),
        )?;
        if !form.prompt().is_empty() {
            self.history.add(form.prompt());
        }
        self.mode = Mode::List;
        Ok(())
    }

    pub(super) fn abort(&mut self, agents: &[Agent]) -> Result<(), String> {
        self.list.clear_marks();
        agents.iter().try_for_each(|agent| self.run_for(agent, &["abort"], "Aborting", OutputUse::Told))
    }

    pub(super) fn close(&mut self, agents: &[Agent], is_forced: bool) -> Result<(), String> {
        let words: &[&str] = if is_forced { &["close", "--force"] } else { &["close"] };
        self.list.clear_marks();
        agents.iter().try_for_each(|agent| self.run_for(agent, words, "Closing", OutputUse::Told))
    }

    pub(super) fn retry(&mut self, now: Boot, agent_keys: &[AgentKey]) {
        let agents: Vec<&Agent> =
            agent_keys.iter().filter_map(|agent_key| self.list.find(agent_key)).collect();
        self.outgoing.retry(now, &agents);
        self.move_on();
    }

    /// A dismissal that a later run has overtaken is passed over, since there is nothing to bring back.
    pub(super) fn undo_dismissal(&mut self) {
        while let Some(Dismissal { agent_key, run }) = self.dismissals.pop() {
            if let Some(agent) =
                self.list.find(&agent_key).filter(|agent| agent.run == run && !agent.is_working())
            {
                self.requests.push((Purpose::Mark, agent.request(RequestKind::MarkUnread(agent.run))));
                return self.list.select_key(&agent_key);
            }
        }
        self.refusal = Some("There is no dismissal to undo".to_owned());
    }

    fn mark(&mut self, verb: Verb, agents: &[Agent]) {
        let is_awake = |agent: &Agent| agent.snoozed_until().is_none();
        let span = if agents.iter().any(is_awake) { SNOOZED_FOR } else { Duration::ZERO };
        for agent in agents {
            let (purpose, kind) = match verb {
                Verb::Snooze => (Purpose::Mark, RequestKind::Snooze(agent.need_id, span)),
                Verb::MarkUnread => (Purpose::Mark, RequestKind::MarkUnread(agent.run)),
                _ => {
                    let dismissal = Dismissal { agent_key: agent.key(), run: agent.run };
                    (Purpose::Dismissal(dismissal), RequestKind::Dismiss(agent.need_id))
                }
            };
            self.requests.push((purpose, agent.request(kind)));
        }
        let puts_off =
            verb == Verb::Snooze && !span.is_zero() && agents.iter().any(|agent| agent.need_id.is_some());
        if verb == Verb::Dismiss || puts_off { self.move_on() } else { self.list.clear_marks() }
    }

    fn offer_prompt(&mut self, agents: Vec<Agent>, steers: bool) -> Result<(), String> {
        for agent in &agents {
            let address = if agent.asks() { Err(Refusal::Asks) } else { agent.address() };
            address.map_err(|why| format!("No prompt for {}: {why}", agent.called()))?;
        }
        let line = agents.first().map(|first| self.outgoing.take_draft(&first.key())).unwrap_or_default();
        self.mode = Mode::Prompting(Prompting { agents, line, steers });
        Ok(())
    }

    fn offer_task(&mut self, beside: Option<&Agent>) {
        let folder =
            beside.map_or(&self.users_folder, |agent| agent.main_checkout.as_ref().unwrap_or(&agent.folder));
        let new =
            || TaskForm::new(beside.and_then(|agent| agent.server.as_ref()), folder, self.is_everywhere);
        self.mode = Mode::NewTask(Box::new(self.commands.unstarted_tasks.pop().unwrap_or_else(new)));
    }

    /// One agent brings the others of its outage along, or those that were interrupted like it.
    fn offer_retry(&mut self, now: Boot, agents: &[Agent]) -> Result<(), String> {
        for agent in agents {
            let is_retrying =
                self.outgoing.is_retrying(&agent.key()).then_some("it is being retried already");
            if let Some(why) = retry::why_not(agent).or(is_retrying) {
                return Err(format!("No retry for {}: {why}", agent.called()));
            }
        }
        let chosen: Vec<AgentKey> = agents.iter().map(Agent::key).collect();
        let can_carry_on = |agent: &Agent| agent.is_interrupted() && agent.calls() && agent.channel.is_some();
        let goes_along = |other: &&Agent| {
            let is_alike =
                agents[0].shares_cause_with(other) || (can_carry_on(&agents[0]) && can_carry_on(other));
            is_alike && !self.outgoing.is_retrying(&other.key())
        };
        let outage: Vec<AgentKey> = self.list.all().iter().filter(goes_along).map(Agent::key).collect();
        match &chosen[..] {
            [one] if outage.len() > 1 => self.mode = Mode::Retrying { chosen: one.clone(), outage },
            _ => self.retry(now, &chosen),
        }
        Ok(())
    }

    /// The tab is on the board's own server, where the user can close it.
    fn keep_trying(&mut self) -> Result<(), String> {
        let flags = ["--all", "--in-a-tab"].into_iter().chain(self.is_everywhere.then_some("--everywhere"));
        let line = CommandLine::of("retry", flags);
        self.commands.start(None, line, "Opening a tab".to_owned(), OutputUse::Told)
    }

    /// `words` are the command's own word and its flags.
    fn run_for(
        &mut self,
        agent: &Agent,
        words: &[&str],
        doing: &str,
        output_use: OutputUse,
    ) -> Result<(), String> {
        let target = agent.exact_target();
        let line = CommandLine::of(words[0], words[1..].iter().copied().chain(["--", &target]));
        self.commands.start(agent.server.clone(), line, format!("{doing} {}", agent.called()), output_use)
    }
}
