//! The far end of a link. It tells only what has changed, so a machine at rest sends nothing but beats.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::attention::card::Card;
use crate::fleet::news::News;
use crate::fleet::protocol::Told;
use crate::wire::server::{ServerName, SessionName};

pub const BEAT_EVERY: Duration = Duration::from_secs(3);
/// Three beats, and time for the last to arrive.
pub const HEARD_WITHIN: Duration = Duration::from_secs(3 * BEAT_EVERY.as_secs() + 1);

#[derive(Default)]
pub struct Teller(BTreeMap<SessionName, Vec<Card>>);

impl Teller {
    /// Each server goes by the name of its session.
    pub fn tell(&mut self, news: News<u64>) -> Option<Told> {
        let session_of = |server: Option<ServerName>| SessionName::parse(server?.as_str());
        match news {
            News::Cards { server, cards, .. } => self.tell_cards(session_of(server)?, cards),
            News::Absent(absence) => {
                let session = session_of(absence.server)?;
                self.0.remove(&session);
                Some(Told::Absent { session, why: absence.why })
            }
            News::Gone(server) => {
                let session = session_of(Some(server))?;
                self.0.remove(&session);
                Some(Told::Gone { session })
            }
            News::Outcome(id, outcome) => Some(Told::Outcome { id, outcome }),
        }
    }

    fn tell_cards(&mut self, session: SessionName, cards: Vec<Card>) -> Option<Told> {
        let timeless: Vec<Card> = cards.iter().map(Card::timeless).collect();
        let earlier = self.0.get(&session);
        if earlier == Some(&timeless) {
            return None;
        }
        let known: BTreeMap<_, _> = earlier.into_iter().flatten().map(|card| (&card.pane_id, card)).collect();
        let changed = timeless.iter().filter(|card| known.get(&card.pane_id) != Some(card));
        let changed = changed.map(|card| (card.clone(), card.back.clone())).collect();
        self.0.insert(session.clone(), timeless);
        Some(Told::Cards { session, panes: cards.into_iter().map(|card| card.pane_id).collect(), changed })
    }
}
