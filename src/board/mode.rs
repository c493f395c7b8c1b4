//! What the keys do at the moment, and the legend that says so.

use crate::attention::card::{Card, Seat};
use crate::board::answering::Answering;
use crate::board::line::Line;
use crate::inbox::Need;
use crate::text::{clip, columns};

#[derive(Debug, Default)]
pub enum Mode {
    #[default]
    List,
    Help,
    Answering(Answering),
    /// The card is the agent as it was, so that the prompt cannot reach a session that has taken its place.
    Prompting(Box<Card>, Line),
    /// The user is asked whether to retry one agent, or all of its outage.
    Retrying {
        chosen: Seat,
        outage: Vec<Seat>,
    },
}

pub const HELP: [&str; 14] = [
    "Any text   Filter the list; Ctrl+U clears",
    "↑ ↓ Tab    Select; also PgUp PgDn Home End",
    "Enter      Go to the agent",
    "← →        Scroll its answer",
    "Ctrl+A     Answer its question here",
    "Ctrl+S     Send it a prompt",
    "Ctrl+T     Retry it, or its whole outage",
    "Ctrl+X     Dismiss it; also Delete",
    "Ctrl+Z     Undo a dismissal",
    "Ctrl+L     Snooze it for 30m, or wake it",
    "Ctrl+R     Mark it unread",
    "Mouse      Click to select, again to go",
    "Esc        Leave a question, or close",
    "?          Show these keys",
];

/// What the list's legend is about.
pub struct Listing<'a> {
    pub selected: Option<&'a Card>,
    /// Such as `3/40`, if the list does not fit.
    pub position: Option<String>,
    pub can_scroll: bool,
    pub can_undo: bool,
}

impl Mode {
    pub fn legend(&self, listing: &Listing<'_>, width: usize) -> String {
        let hints = |hints: &[&str]| hints.iter().map(|hint| (*hint).to_owned()).collect();
        let parts: Vec<String> = match self {
            Mode::List => return list_legend(listing, width),
            Mode::Help => hints(&["Any key returns"]),
            Mode::Answering(answering) if answering.takes_keys() => {
                hints(&["Your keys go to this dialog", "Esc leaves"])
            }
            Mode::Answering(_) => hints(&["Reading the dialog", "Esc leaves"]),
            Mode::Prompting(card, line) => {
                let start = format!("{}: ", clip(card.called(), width / 4));
                return clip(&start, width) + &line.shown(width.saturating_sub(columns(&start)));
            }
            Mode::Retrying { outage, .. } => {
                vec![
                    format!("Enter retry all {}", outage.len()),
                    "Ctrl+T only this".to_owned(),
                    "Esc".to_owned(),
                ]
            }
        };
        clip(&parts.join(" · "), width)
    }
}

/// The hints that matter least are left out first, and `?` never is.
fn list_legend(listing: &Listing<'_>, width: usize) -> String {
    let own: &[&str] = match listing.selected {
        Some(card) if card.back.is_read_only => &["Older release: read-only"],
        Some(card) if card.snoozed_until.is_some() => &["Ctrl+L wake"],
        Some(card) if card.asks() => &["Ctrl+A answer"],
        Some(card) if card.needs == Some(Need::Failure) => &["Ctrl+T retry", "Ctrl+X dismiss"],
        Some(card) if card.needs.is_some() => &["Ctrl+S prompt", "Ctrl+X dismiss"],
        Some(card) if card.back.is_working => &["Ctrl+S prompt"],
        Some(_) => &["Ctrl+S prompt", "Ctrl+R unread"],
        None => &[],
    };
    let mut hints: Vec<&str> = listing.position.as_deref().into_iter().chain(own.iter().copied()).collect();
    hints.extend(listing.can_scroll.then_some("←→ scroll"));
    hints.extend(listing.can_undo.then_some("Ctrl+Z undo"));
    hints.extend(["Enter jump", "Esc close"]);
    loop {
        let legend = hints.iter().chain(&["? keys"]).copied().collect::<Vec<_>>().join(" · ");
        if columns(&legend) <= width || hints.pop().is_none() {
            return clip(&legend, width);
        }
    }
}
