//! Finding the agent that a command names, by its pane's id or by its name.

use std::fmt;

use crate::agent::Agent;
use crate::stored::record::RecordId;
use crate::text::{ShortText, harmless};

/// A pane's id or an agent's name, as the user typed it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target(ShortText);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TargetError {
    NotFound(Target),
    /// Each candidate is its pane's id and its workspace.
    Ambiguous(Target, Vec<String>),
}

impl Target {
    /// A relative path is a mistake, such as an argument that was meant for `open`.
    pub fn parse(typed: &str) -> Option<Target> {
        if typed.starts_with("./") || typed.starts_with("../") {
            return None;
        }
        ShortText::new(typed).map(Target)
    }

    pub fn as_str(&self) -> &str {
        self.0.as_str()
    }

    pub fn names(&self, name: &ShortText) -> bool {
        loosely(name) == loosely(&self.0)
    }

    /// An id wins over a name, a name that is shown over one that is not, and a name as it was typed over one
    /// in another case or with other spacing.
    pub fn find<'a>(&self, agents: &'a [Agent]) -> Result<&'a Agent, TargetError> {
        let has_id =
            |agent: &&Agent| agent.pane_id.as_str() == self.as_str() || agent.exact_target() == self.as_str();
        if let Some(agent) = agents.iter().find(has_id) {
            return Ok(agent);
        }
        let tests: [&dyn Fn(&Agent) -> bool; 4] = [
            &|agent| agent.name.as_ref() == Some(&self.0),
            &|agent| agent.name.as_ref().is_some_and(|name| self.names(name)),
            &|agent| agent.local.aliases.contains(&self.0),
            &|agent| agent.local.aliases.iter().any(|name| self.names(name)),
        ];
        let mut found =
            tests.iter().map(|test| agents.iter().filter(|agent| test(agent)).collect::<Vec<_>>());
        let named = found.find(|named| !named.is_empty()).unwrap_or_default();
        match named[..] {
            [] => Err(TargetError::NotFound(self.clone())),
            [agent] => Ok(agent),
            _ => {
                let describe =
                    |agent: &&Agent| format!("{} in {}", agent.pane_id, harmless(&agent.workspace));
                Err(TargetError::Ambiguous(self.clone(), named.iter().map(describe).collect()))
            }
        }
    }
}

/// `whois` prints one space for several, and a name that is copied from there must work.
fn loosely(name: &ShortText) -> String {
    name.as_str().to_lowercase().split_whitespace().collect::<Vec<_>>().join(" ")
}

impl fmt::Display for TargetError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotFound(target) if RecordId::parse(target.as_str()).is_some() => {
                f.write_str("that session has been ended, reloaded or switched")
            }
            Self::NotFound(target) => {
                write!(
                    f,
                    "no agent has the name or pane {}; `gentle-status whois --all` lists them",
                    target.as_str()
                )
            }
            Self::Ambiguous(target, candidates) => {
                write!(
                    f,
                    "several agents are called {}, so give a pane: {}",
                    target.as_str(),
                    candidates.join(", ")
                )
            }
        }
    }
}
