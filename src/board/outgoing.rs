//! The prompts and the retries that are on their way. A prompt that does not arrive is kept as a draft, and one
//! that has to wait is kept by its agent's producer.

use std::collections::BTreeMap;

use crate::agent::request::{AgentRequest, Outcome};
use crate::agent::{Agent, AgentKey};
use crate::board::line::Line;
use crate::channel::{Prompt, PromptOptions, Request};
use crate::retry::{self, Report, Retry, RetryResult};
use crate::style::Hue;
use crate::time::{Boot, Now, Wall, Zone, earliest};

/// A whole board of marked agents fits.
const MAX_SENDING: usize = 512;

/// A line between the filter and the list.
pub type Banner = (Hue, String);

#[derive(Debug)]
struct Sending {
    agent_key: AgentKey,
    called: String,
    line: Line,
}

#[derive(Debug)]
struct Draft {
    line: Line,
    /// Why it has come back, if it was sent.
    complaint: Option<String>,
}

/// What went wrong in the latest retry.
#[derive(Debug)]
struct Setback {
    first_failure: Report,
    /// How many agents were not tried, because their outage goes on.
    left_alone: usize,
}

#[derive(Debug, Default)]
pub struct Outgoing {
    sending: BTreeMap<u64, Sending>,
    sent: u64,
    drafts: BTreeMap<AgentKey, Draft>,
    retries: Vec<Retry>,
    setback: Option<Setback>,
}

impl Outgoing {
    pub fn take_draft(&mut self, agent_key: &AgentKey) -> Line {
        self.drafts.remove(agent_key).map(|draft| draft.line).unwrap_or_default()
    }

    pub fn keep_draft(&mut self, agent_key: AgentKey, line: Line) {
        if !line.is_empty() {
            self.put_back(agent_key, line, None);
        }
    }

    /// Answer the request with [`handle_prompt`](Self::handle_prompt), under the number that comes with it.
    pub fn send(&mut self, agent: &Agent, line: &Line, steers: bool) -> Result<(u64, AgentRequest), String> {
        if self.sending.len() >= MAX_SENDING {
            return Err("too many prompts are on their way already".to_owned());
        }
        let typed = line.text();
        let text = Prompt::parse(&typed).map_err(|why| why.to_string())?;
        let options = PromptOptions {
            steers,
            expands: typed.starts_with('/'),
            outlives_sender: true,
            ..PromptOptions::default()
        };
        let request = agent.ask(Request::Prompt { text, options }).map_err(|why| why.to_string())?;
        self.sent += 1;
        let called = agent.called().to_owned();
        self.sending.insert(self.sent, Sending { agent_key: agent.key(), called, line: line.clone() });
        Ok((self.sent, request))
    }

    pub fn handle_prompt(&mut self, number: u64, outcome: &Outcome) {
        if outcome.is_last()
            && let Some(Sending { agent_key, called, line }) = self.sending.remove(&number)
            && let Some(why) = outcome.complaint()
        {
            let verdict = if outcome.is_in_doubt() { "May not have reached" } else { "Not sent to" };
            self.put_back(
                agent_key,
                line,
                Some(format!("{verdict} {called}: {why}. Ctrl+S there has the text")),
            );
        }
    }

    pub fn retry(&mut self, now: Boot, agents: &[&Agent]) {
        self.setback = None;
        self.retries.push(Retry::new(now, agents, None));
    }

    pub fn handle_retry(&mut self, now: Now, agent_key: &AgentKey, outcome: &Outcome) {
        for retry in &mut self.retries {
            retry.handle_outcome(now, agent_key, outcome.clone());
        }
    }

    pub fn handle_agents(&mut self, agents: &[Agent]) {
        for retry in &mut self.retries {
            retry.handle_agents(agents);
        }
        if !agents.iter().any(Agent::was_cut_short) && self.retries.is_empty() {
            self.setback = None;
        }
    }

    /// Answer each with [`handle_retry`](Self::handle_retry).
    pub fn poll_retries(&mut self, now: Now) -> Vec<AgentRequest> {
        let mut requests = Vec::new();
        for retry in &mut self.retries {
            while let Some(action) = retry.poll(now) {
                match action {
                    retry::Action::Request(request) => requests.push(request),
                    retry::Action::Tell(report) if report.result == RetryResult::LeftAlone => {
                        if let Some(setback) = &mut self.setback {
                            setback.left_alone += 1;
                        }
                    }
                    retry::Action::Tell(report) if report.result.is_failure() => {
                        self.setback.get_or_insert(Setback { first_failure: report, left_alone: 0 });
                    }
                    retry::Action::Tell(_) => {}
                }
            }
        }
        self.retries.retain(|retry| !retry.is_over());
        requests
    }

    pub fn deadline(&self) -> Option<Boot> {
        earliest(self.retries.iter().map(Retry::deadline))
    }

    pub fn is_for(&self, agent_key: &AgentKey) -> bool {
        self.sending.values().any(|sending| sending.agent_key == *agent_key) || self.is_retrying(agent_key)
    }

    pub fn is_retrying(&self, agent_key: &AgentKey) -> bool {
        self.retries.iter().flat_map(Retry::agent_keys).any(|other| other == *agent_key)
    }

    /// Whether closing the board would drop something.
    pub fn has_unfinished(&self) -> bool {
        !self.sending.is_empty() || !self.retries.is_empty()
    }

    /// How many things have gone wrong that the user has yet to deal with.
    pub fn count_setbacks(&self) -> usize {
        self.drafts.values().filter(|draft| draft.complaint.is_some()).count()
            + usize::from(self.setback.is_some())
    }

    pub fn banners(&self, agents: &[Agent], now: Wall, zone: Zone) -> Vec<Banner> {
        let of_retry = self.setback.as_ref().map(|setback| match setback.left_alone {
            0 => setback.first_failure.line(now, zone),
            others => format!("{}; {others} not tried", setback.first_failure.line(now, zone)),
        });
        let setbacks = self.drafts.values().filter_map(|draft| draft.complaint.clone()).chain(of_retry);
        let dropped = agents.iter().filter_map(|agent| {
            let why = agent.queued.dropped.as_ref()?.as_str();
            Some(format!("Not sent to {}: {why}. Press ; and then w there for the text", agent.called()))
        });
        let mut banners: Vec<Banner> = setbacks.chain(dropped).map(|setback| (Hue::Red, setback)).collect();
        let count_of = |agent: &Agent| match agent.queued.count {
            0 => None,
            1 => Some(agent.called().to_owned()),
            count => Some(format!("{} ({count})", agent.called())),
        };
        let queued: Vec<String> = agents.iter().filter_map(count_of).collect();
        if !queued.is_empty() {
            banners.push((Hue::Grey, format!("Prompts are queued for {}", queued.join(", "))));
        }
        let retried = self.retries.iter().flat_map(Retry::agent_keys).count();
        if retried > 0 {
            banners.push((Hue::Amber, format!("Retrying {retried}")));
        }
        banners
    }

    /// A second text for one agent joins the first, so that neither is lost.
    fn put_back(&mut self, agent_key: AgentKey, mut line: Line, complaint: Option<String>) {
        let earlier = self.drafts.remove(&agent_key);
        if let Some(earlier) = &earlier {
            line = earlier.line.followed_by(&line);
        } else if self.drafts.len() >= MAX_SENDING {
            self.drafts.pop_first();
        }
        let complaint = complaint.or(earlier.and_then(|earlier| earlier.complaint));
        self.drafts.insert(agent_key, Draft { line, complaint });
    }
}
