//! The far end of a link. It tells only what has changed, so a machine at rest sends nothing but beats.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::agent::card::Card;
use crate::fleet::news::FleetEvent;
use crate::fleet::protocol::FromRemote;
use crate::wire::server::{ServerName, SessionName};

pub const BEAT_EVERY: Duration = Duration::from_secs(3);
/// Three beats, and time for the last to arrive.
pub const HEARD_WITHIN: Duration = Duration::from_secs(3 * BEAT_EVERY.as_secs() + 1);

#[derive(Default)]
pub struct AgentDiffer(BTreeMap<SessionName, Vec<Card>>);

impl AgentDiffer {
    /// Each server goes by the name of its session.
    pub fn tell(&mut self, news: FleetEvent<u64>) -> Option<FromRemote> {
        let session_of = |server: Option<ServerName>| SessionName::parse(server?.as_str());
        match news {
            FleetEvent::Cards { server, cards, .. } => self.tell_cards(session_of(server)?, cards),
            FleetEvent::Absent(absence) => {
                let session = session_of(absence.server)?;
                self.0.remove(&session);
                Some(FromRemote::Absent { session, why: absence.why })
            }
            FleetEvent::Gone(server) => {
                let session = session_of(Some(server))?;
                self.0.remove(&session);
                Some(FromRemote::Gone { session })
            }
            FleetEvent::Outcome(id, outcome) => Some(FromRemote::Outcome { id, outcome }),
        }
    }

    fn tell_cards(&mut self, session: SessionName, cards: Vec<Card>) -> Option<FromRemote> {
        let timeless: Vec<Card> = cards.iter().map(Card::timeless).collect();
        let earlier = self.0.get(&session);
        if earlier == Some(&timeless) {
            return None;
        }
        let known: BTreeMap<_, _> = earlier.into_iter().flatten().map(|card| (&card.pane_id, card)).collect();
        let changed = timeless.iter().filter(|card| known.get(&card.pane_id) != Some(card));
        let changed = changed.map(|card| (card.clone(), card.back.clone())).collect();
        self.0.insert(session.clone(), timeless);
        Some(FromRemote::Cards {
            session,
            panes: cards.into_iter().map(|card| card.pane_id).collect(),
            changed,
        })
    }
}
