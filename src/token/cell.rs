//! The daemon's tokens: the states, and the names that it may write and sweep.

use serde::{Deserialize, Serialize};

pub const ADDED: &str = "gentle_changes_added";
pub const DELETED: &str = "gentle_changes_deleted";
pub const BEHIND: &str = "gentle_changes_pull";
pub const AGE: &str = "gentle_age";
pub const SUMMARY: &str = "gentle_changes_summary";
pub const AGENT: &str = "gentle_agent";
pub const PROJECT: &str = "gentle_project";
/// The project of an agent that has no name, for a layout that has no room for both.
pub const PLACE: &str = "gentle_place";
/// What the `need` view sorts by. Under the `active` view, only an agent that needs the user has it.
pub const ORDER: &str = "gentle_order";

/// A row shows at most this many tokens: a word, three counts and an age.
pub const VISIBLE_SLOTS: usize = 5;

/// The six names that carry a value while a pane is in one state.
#[derive(Clone, Copy, Debug)]
pub struct Family {
    /// The sidebar shows only this one. Herdr colours a token by its name, so each state has its own.
    pub title: &'static str,
    pub state: &'static str,
    pub agent: &'static str,
    pub icon: &'static str,
    pub heading: &'static str,
    pub row: &'static str,
}

impl Family {
    fn names(self) -> [&'static str; 6] {
        [self.title, self.state, self.agent, self.icon, self.heading, self.row]
    }
}

macro_rules! family {
    ($key:literal) => {
        Family {
            title: concat!("gentle_title_", $key),
            state: concat!("gentle_state_", $key),
            agent: concat!("gentle_agent_", $key),
            icon: concat!("gentle_icon_", $key),
            heading: concat!("gentle_heading_", $key),
            row: concat!("gentle_row_", $key),
        }
    };
}

macro_rules! states {
    ($($state:ident = $key:literal,)*) => {
        /// What a row shows, by its machine key.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        pub enum State {
            $(#[serde(rename = $key)] $state,)*
        }

        impl State {
            /// In the order of the sidebar's cells.
            pub const ALL: [State; 11] = [$(Self::$state,)*];

            pub fn key(self) -> &'static str {
                match self { $(Self::$state => $key,)* }
            }

            pub fn family(self) -> Family {
                match self { $(Self::$state => family!($key),)* }
            }
        }
    };
}

states! {
    Working = "working",
    Orchestrating = "orchestrating",
    Explorer = "explorer",
    Worker = "worker",
    Verify = "verify",
    Judge = "judge",
    Ask = "ask",
    Review = "review",
    Error = "error",
    Done = "done",
    Idle = "idle",
}

impl State {
    /// The word that people see, where no delegate's name takes its place.
    pub fn word(self) -> &'static str {
        match self {
            Self::Orchestrating => "gentle",
            Self::Review => "rdd",
            Self::Error => "blocked",
            _ => self.key(),
        }
    }

    /// The word that `--words plain` gives it.
    pub fn plain_word(self) -> &'static str {
        match self {
            Self::Orchestrating => "working",
            Self::Error => "failed",
            _ => self.key(),
        }
    }

    pub fn icon(self) -> &'static str {
        match self {
            Self::Ask | Self::Error => "?",
            Self::Done => "✓",
            Self::Idle => "○",
            _ => "●",
        }
    }

    /// Something is going on that needs nobody.
    pub fn is_work(self) -> bool {
        self.is_unfinished() && !matches!(self, Self::Ask | Self::Error)
    }

    pub fn is_unfinished(self) -> bool {
        !matches!(self, Self::Done | Self::Idle)
    }
}

/// Returns `name` as a static string if the daemon owns that token. Herdr does not record who wrote
/// a token, so the daemon clears only the names listed here, and never goes by prefix.
pub fn owned(name: &str) -> Option<&'static str> {
    const SINGLES: [&str; 9] = [ADDED, DELETED, BEHIND, AGE, SUMMARY, AGENT, PROJECT, PLACE, ORDER];
    const RETIRED_BADGE: &str = "gentle_badge";
    const RETIRED_FAMILY: Family = family!("working_subs");
    let state = State::ALL
        .into_iter()
        .find(|state| name.ends_with(state.key()) && state.family().names().contains(&name));
    let family = state.map_or(RETIRED_FAMILY, State::family);
    family.names().into_iter().chain(SINGLES).chain([RETIRED_BADGE]).find(|owned| *owned == name)
}

/// A choice among the tokens that none of our layouts uses, which are for people who write their own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Unwired(u64);

impl Unwired {
    pub const ALL: Unwired = Unwired(u64::MAX);

    /// A comment counts too, since a window on another machine may draw with a config that we cannot see.
    pub fn named_in(config: &str) -> Unwired {
        let words = config.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        Unwired(words.filter_map(Unwired::bit_of).fold(0, |all, bit| all | bit))
    }

    pub fn has(self, name: &str) -> bool {
        self.0 != 0 && Unwired::bit_of(name).is_some_and(|bit| self.0 & bit != 0)
    }

    fn bit_of(name: &str) -> Option<u64> {
        let of_states = State::ALL.into_iter().flat_map(|state| state.family().names().into_iter().skip(1));
        Some(1 << of_states.chain([AGENT, PROJECT, SUMMARY]).position(|unwired| unwired == name)?)
    }
}

/// Whether one of our layouts shows the token called `name`.
pub fn is_visible(name: &str) -> bool {
    [ADDED, DELETED, BEHIND, AGE, PLACE].contains(&name)
        || State::ALL.iter().any(|state| state.family().title == name)
}

/// The state of a pane's agent, whichever agent that is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum AgentState {
    Interrupted,
    #[serde(untagged)]
    In(State),
}
