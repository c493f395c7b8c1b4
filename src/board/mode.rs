//! What the keys do at the moment, and the legend that says so.

use crate::agent::{Agent, AgentKey, Need};
use crate::board::answering::Answering;
use crate::board::dialog::Readiness;
use crate::board::prompting::Prompting;
use crate::board::task::TaskForm;
use crate::board::verb::{Verb, names_of};
use crate::text::{clip, columns};

#[derive(Debug, Default)]
pub enum Mode {
    #[default]
    List,
    Help,
    Answering(Answering),
    /// These two have the agents as they were shown, so that no verb reaches a session that has taken one's place.
    Menu(Vec<Agent>),
    Confirming(Verb, Vec<Agent>),
    Prompting(Prompting),
    NewTask(Box<TaskForm>),
    /// The user is asked whether to retry one agent, or all that were cut short with it.
    Retrying {
        chosen: AgentKey,
        outage: Vec<AgentKey>,
    },
}

pub const HELP: [&str; 20] = [
    ";          List all that you can do to it",
    ">          Read it at full size, and its diff",
    "Space      Mark it, to act on several",
    "Any text   Filter the list; Ctrl+U clears",
    "↑ ↓ Tab    Select; also PgUp PgDn Home End",
    "Enter      Go to the agent",
    "← →        Scroll its answer or its question",
    "Ctrl+A     Answer its question here",
    "Ctrl+G     In a question, send it Esc",
    "Ctrl+S     Send it a prompt",
    "Ctrl+J     In a prompt, begin a new line",
    "Ctrl+T     Retry it, or its whole outage",
    "Ctrl+X     Dismiss it; also Delete",
    "Ctrl+Z     Undo a dismissal",
    "Ctrl+L     Snooze it for 30m, or wake it",
    "Ctrl+R     Mark it unread",
    "Mouse      Click to select, again to go",
    "Esc        Go back one step, or close",
    "Ctrl+Q     Close, from anywhere",
    "?          Show these keys",
];

/// What the legend is about.
pub struct Listing<'a> {
    pub selected: Option<&'a Agent>,
    /// Such as `3/40`, if the list or an answer at full size does not fit.
    pub position: Option<String>,
    pub marked: usize,
    pub space_goes_to_filter: bool,
    pub is_zoomed: bool,
    pub can_answer: bool,
    pub can_scroll: bool,
    pub can_undo: bool,
    pub readiness: Readiness,
    /// A message that takes the place of the hints.
    pub trouble: Option<&'a str>,
}

const BETWEEN: &str = " · ";

impl Mode {
    /// The hints that matter least are left out first. What Esc does never is, since one too many reaches the
    /// agent under the board.
    pub fn legend(&self, listing: &Listing<'_>, width: usize) -> String {
        let escape = match self {
            Mode::List if listing.is_zoomed => "Esc back",
            Mode::List if listing.marked > 0 => "Esc unmarks",
            Mode::List => "Esc close",
            Mode::Help | Mode::Menu(_) | Mode::Confirming(..) | Mode::Retrying { .. } => "Esc back",
            Mode::Answering(_) => "Esc leaves",
            Mode::Prompting(_) | Mode::NewTask(_) => "Esc puts it aside",
        };
        if let Some(trouble) = listing.trouble {
            let room = width.saturating_sub(columns(BETWEEN) + columns(escape));
            return clip(&[&clip(trouble, room), escape].join(BETWEEN), width);
        }
        let mut hints = self.hints(listing);
        let kept: &[&str] = if matches!(self, Mode::List) { &[escape, "? keys"] } else { &[escape] };
        loop {
            let legend = hints
                .iter()
                .map(String::as_str)
                .chain(kept.iter().copied())
                .collect::<Vec<_>>()
                .join(BETWEEN);
            if columns(&legend) <= width || hints.pop().is_none() {
                return clip(&legend, width);
            }
        }
    }

    fn hints(&self, listing: &Listing<'_>) -> Vec<String> {
        let hints: &[&str] = match self {
            Mode::List if listing.is_zoomed => return zoomed_hints(listing),
            Mode::List => return list_hints(listing),
            Mode::Help => &["Any key returns"],
            Mode::Answering(answering) => match listing.readiness {
                _ if !answering.has_its_dialog() => &["Reading the dialog"],
                Readiness::ScrollDown => &["PgDn to its end before you answer"],
                Readiness::ScrollUp => &["PgUp to see the rest before you answer"],
                Readiness::TakesKeys | Readiness::Undrawn => {
                    &["Your keys go to this dialog", "Ctrl+G sends it Esc"]
                }
            },
            Mode::Menu(agents) if agents.is_empty() => &["Press a letter"],
            Mode::Menu(agents) => &[&format!("Press a letter for {}", names_of(agents))],
            Mode::Confirming(Verb::Close, agents) => {
                &[&format!("Enter closes {} if at rest", names_of(agents)), "f forces it"]
            }
            Mode::Confirming(_, agents) => &[&format!("Enter aborts {}", names_of(agents))],
            Mode::Prompting(prompting) => {
                let other_way = if prompting.steers { "Ctrl+S after its run" } else { "Ctrl+S now" };
                &["Enter sends", "Ctrl+J new line", other_way, "↑ earlier prompts"]
            }
            Mode::NewTask(form) if form.is_at_its_prompt() => {
                &["Enter starts it", "Ctrl+J new line", "↑ other fields"]
            }
            Mode::NewTask(_) => &["New task, in a worktree unless the branch is empty", "↑ ↓ other fields"],
            Mode::Retrying { outage, .. } => {
                &[&format!("Enter retry all {}", outage.len()), "Ctrl+T only this"]
            }
        };
        hints.iter().chain(&["Ctrl+Q closes"]).map(|hint| (*hint).to_owned()).collect()
    }
}

fn list_hints(listing: &Listing<'_>) -> Vec<String> {
    let own: &[&str] = match listing.selected {
        _ if listing.marked > 0 => &[&format!("{} marked", listing.marked)],
        Some(agent) if agent.snoozed_until().is_some() => &["Ctrl+L wake"],
        Some(agent) if agent.asks() && listing.can_answer => &["Ctrl+A answer"],
        Some(agent) if agent.asks() => &["Answer it in its pane"],
        Some(agent) if agent.need() == Some(Need::Failure) => &["Ctrl+T retry", "Ctrl+X dismiss"],
        Some(agent) if agent.need().is_some() => &["Ctrl+S prompt", "Ctrl+X dismiss"],
        Some(agent) if agent.is_working() => &["Ctrl+S prompt"],
        Some(_) => &["Ctrl+S prompt", "Ctrl+R unread"],
        None => &[],
    };
    let mut hints: Vec<&str> = listing.position.as_deref().into_iter().chain(own.iter().copied()).collect();
    hints.push("; actions");
    hints.extend(listing.can_undo.then_some("Ctrl+Z undo"));
    if listing.selected.is_some() {
        hints.push("> read");
        hints.extend(listing.can_scroll.then_some("←→ scroll"));
        hints.extend([
            if listing.space_goes_to_filter { "Space twice marks" } else { "Space mark" },
            "Enter jump",
        ]);
    }
    hints.into_iter().map(str::to_owned).collect()
}

fn zoomed_hints(listing: &Listing<'_>) -> Vec<String> {
    let answer = listing.selected.is_some_and(Agent::asks).then_some("Ctrl+A answer");
    let scroll = listing.can_scroll.then_some("↑↓ Space scroll");
    let hints =
        [listing.position.as_deref(), answer, Some("d diff"), Some("; actions"), Some("Tab next"), scroll];
    hints.into_iter().flatten().map(str::to_owned).collect()
}
