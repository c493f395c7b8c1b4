//! What can be done to the chosen agents, and the menu that gives each a letter.

use crate::agent::{Agent, Need};
use crate::text::{clip, fit};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verb {
    Prompt,
    Steer,
    TakeBack,
    Answer,
    Read,
    Diff,
    Abort,
    Close,
    Retry,
    KeepTrying,
    Dismiss,
    Snooze,
    MarkUnread,
    NewTask,
    MarkAll,
}

const MENU: [(char, Verb, &str); 15] = [
    ('p', Verb::Prompt, "prompt"),
    ('s', Verb::Steer, "steer it now"),
    ('w', Verb::TakeBack, "withdraw a prompt"),
    ('q', Verb::Answer, "answer its question"),
    ('r', Verb::Read, "read at full size"),
    ('d', Verb::Diff, "diff"),
    ('a', Verb::Abort, "abort its run"),
    ('c', Verb::Close, "close"),
    ('t', Verb::Retry, "retry"),
    ('k', Verb::KeepTrying, "keep trying, in a tab"),
    ('x', Verb::Dismiss, "dismiss"),
    ('z', Verb::Snooze, "snooze or wake"),
    ('u', Verb::MarkUnread, "mark unread"),
    ('n', Verb::NewTask, "new task"),
    ('m', Verb::MarkAll, "mark all, or none"),
];

/// The longest item fits, with its letter and a gap.
const ITEM_WIDTH: usize = 25;

/// A longer list of names is counted.
const MAX_NAMED: usize = 4;

impl Verb {
    /// A letter works even if its verb is not listed, since the agent may have changed while the user typed.
    pub fn of_letter(typed: char) -> Option<Verb> {
        MENU.iter().find(|(letter, ..)| *letter == typed).map(|(_, verb, _)| *verb)
    }

    pub fn takes_one_agent(self) -> bool {
        matches!(self, Verb::Answer | Verb::Read | Verb::Diff | Verb::TakeBack)
    }

    fn is_listed_for(self, agents: &[Agent]) -> bool {
        let is_of_use = |agent: &Agent| match self {
            Verb::Prompt => agent.channel.is_some() && !agent.asks(),
            Verb::Steer => agent.channel.is_some() && agent.is_working(),
            Verb::TakeBack => agent.queued.count > 0 || agent.queued.dropped.is_some(),
            Verb::Answer => agent.asks(),
            Verb::Abort => agent.channel.is_some() && (agent.is_working() || agent.asks()),
            Verb::Close => agent.channel.is_some() || agent.kind.is_none(),
            Verb::Retry => agent.was_cut_short(),
            Verb::KeepTrying => agent.need() == Some(Need::Failure) && !agent.is_interrupted(),
            Verb::Dismiss => agent.need().is_some() && !agent.asks(),
            Verb::Snooze => agent.need_id.is_some(),
            Verb::MarkUnread => agent.need().is_none() && !agent.is_working(),
            Verb::Read | Verb::Diff | Verb::NewTask | Verb::MarkAll => true,
        };
        self == Verb::NewTask
            || (agents.iter().any(is_of_use) && (agents.len() == 1 || !self.takes_one_agent()))
    }
}

pub fn menu_rows(agents: &[Agent], width: usize) -> Vec<String> {
    let listed = MENU.iter().filter(|(_, verb, _)| verb.is_listed_for(agents));
    let items: Vec<String> =
        listed.map(|(letter, _, text)| fit(&format!("{letter}  {text}"), ITEM_WIDTH)).collect();
    items.chunks((width / ITEM_WIDTH).max(1)).map(|row| clip(row.concat().trim_end(), width)).collect()
}

/// Such as `api, web`, or `7 agents`.
pub fn names_of(agents: &[Agent]) -> String {
    if agents.len() > MAX_NAMED {
        return format!("{} agents", agents.len());
    }
    agents.iter().map(Agent::called).collect::<Vec<_>>().join(", ")
}
