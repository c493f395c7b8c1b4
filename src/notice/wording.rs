//! What a notice says: who, and why. It carries no question, no answer and no summary.

use serde::Serialize;
use serde_json::Value as Json;

use crate::agent::outage::{self, Outage};
use crate::agent::{Agent, Need};
use crate::inbox::Pending;
use crate::output::json::AgentJson;
use crate::text::harmless;
use crate::time::{Wall, Zone, span_text};
use crate::wire::fact::IdHash;

/// A phone shows about this many.
const MAX_NAMES: usize = 8;
const MAX_LINES: usize = 8;

/// A program is given this as one line. A field may be added but never renamed or removed.
#[derive(Clone, Debug, Serialize)]
pub struct Notice {
    pub title: String,
    pub body: String,
    agents: Vec<Json>,
    /// An agent cannot go on without the user.
    #[serde(skip)]
    pub is_pressing: bool,
    #[serde(skip)]
    pub(super) need_ids: Vec<IdHash>,
}

/// What is said of one or more agents at once.
struct Sentence<'a> {
    agents: Vec<&'a Agent>,
    of_one: String,
    of_many: String,
}

impl Notice {
    pub fn of(new: &[&Agent], reminded: &[&Agent], now: Wall, zone: Zone) -> Notice {
        let mut sentences: Vec<Sentence<'_>> = Vec::new();
        let news =
            outage::group(new.iter().copied()).into_iter().map(|group| Sentence::of_news(group, now, zone));
        let reminders =
            outage::group(reminded.iter().copied()).into_iter().map(|group| Sentence::of_wait(group, now));
        for sentence in news.chain(reminders) {
            match sentences.iter_mut().find(|other| other.of_many == sentence.of_many) {
                Some(other) => other.agents.extend(sentence.agents),
                None => sentences.push(sentence),
            }
        }
        let agents = || new.iter().chain(reminded);
        let (title, body) = match &sentences[..] {
            [only] => (only.headline(), only.places()),
            all => {
                let lines: Vec<String> = all.iter().take(MAX_LINES).map(Sentence::line).collect();
                let (first, others) = all.split_first().unzip();
                let more: usize = others.into_iter().flatten().map(|other| other.agents.len()).sum();
                (
                    format!("{}, and {more} more", first.map(Sentence::headline).unwrap_or_default()),
                    lines.join("\n"),
                )
            }
        };
        Notice {
            title,
            body,
            agents: agents().map(|agent| without_summary(agent, now)).collect(),
            is_pressing: agents().any(|agent| agent.need() != Some(Need::Finish)),
            need_ids: agents().filter_map(|agent| agent.need_id).collect(),
        }
    }

    pub fn for_a_test() -> Notice {
        let body = "This is how you will hear of an agent that needs you.".to_owned();
        Notice {
            title: "Notices work".to_owned(),
            body,
            agents: Vec::new(),
            is_pressing: true,
            need_ids: Vec::new(),
        }
    }
}

impl<'a> Sentence<'a> {
    fn of_news(group: Outage<'a>, now: Wall, zone: Zone) -> Sentence<'a> {
        let failed = group.failed(now, zone);
        let (of_one, of_many) = match group.agents.first().map(|agent| (agent.need(), agent.pending())) {
            Some((Some(Need::Question), _)) => ("has a question", "have a question"),
            Some((Some(Need::Failure), Some(Pending::Interruption))) => {
                ("was interrupted", "were interrupted")
            }
            Some((Some(Need::Failure), _)) => (failed.as_str(), failed.as_str()),
            Some((Some(Need::Finish), _)) => ("is done", "are done"),
            _ => ("has gone quiet", "have gone quiet"),
        };
        Sentence { agents: group.agents, of_one: of_one.to_owned(), of_many: of_many.to_owned() }
    }

    fn of_wait(group: Outage<'a>, now: Wall) -> Sentence<'a> {
        let since = group.agents.iter().filter_map(|agent| agent.waits_since()).min().unwrap_or(now);
        let span = span_text(now.since(since));
        Sentence {
            agents: group.agents,
            of_one: format!("has waited {span}"),
            of_many: format!("have waited {span}"),
        }
    }

    /// Such as `login failed: 401` or `6 agents failed: 429`.
    fn headline(&self) -> String {
        match self.agents[..] {
            [only] => format!("{} {}", harmless(only.called()), self.of_one),
            _ => format!("{} agents {}", self.agents.len(), self.of_many),
        }
    }

    fn line(&self) -> String {
        if self.agents.len() == 1 { self.headline() } else { format!("{} {}", self.names(), self.of_many) }
    }

    fn places(&self) -> String {
        let [only] = self.agents[..] else { return self.names() };
        let why = match (only.need(), only.cause()) {
            (Some(Need::Question), _) => "It is waiting for your answer".to_owned(),
            (Some(Need::Failure), Some(cause)) => format!("It has stopped on an error ({cause})"),
            (Some(Need::Failure), None) => "Its run was cut short".to_owned(),
            (Some(Need::Finish), _) => "Its work is ready for you".to_owned(),
            (None, _) => "It shows no sign of life".to_owned(),
        };
        format!("{why} in {}.", harmless(&only.workspace))
    }

    fn names(&self) -> String {
        let mut names: Vec<String> =
            self.agents.iter().take(MAX_NAMES).map(|agent| harmless(agent.called())).collect();
        if self.agents.len() > MAX_NAMES {
            names.push(format!("{} more", self.agents.len() - MAX_NAMES));
        }
        names.join(", ")
    }
}

fn without_summary(agent: &Agent, now: Wall) -> Json {
    let mut json = serde_json::json!(AgentJson::of(agent, now));
    if let Some(fields) = json.as_object_mut() {
        fields.remove("summary");
    }
    json
}
