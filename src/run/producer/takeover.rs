//! Finding and locking the record that a new producer is to carry on. That can need Herdr, or the end of the last
//! producer, and neither may hold the loop up.

use std::time::Duration;

use crate::host::env::Env;
use crate::host::herdr::Call;
use crate::host::state::records::{self, Listed};
use crate::producer::WantedRecord;
use crate::stored::record::{Extent, Header, Record, Writer};
use crate::sys::lock::Lock;
use crate::sys::poll::{Interest, Pollable, Ready};
use crate::time::Boot;
use crate::wire::herdr::{PaneId, Reply, Request};

/// Herdr's list only breaks a tie, so a slow Herdr is not waited for.
const LISTED_WITHIN: Duration = Duration::from_secs(1);
/// The pane's last producer gives the record up within a second of a hang-up. One that keeps it for longer
/// belongs to another Pi that lives, such as one that Ctrl+Z has stopped.
const RELEASED_WITHIN: Duration = Duration::from_millis(1500);
const TRY_LOCK_EVERY: Duration = Duration::from_millis(10);

/// A takeover ends well before the extension would take the producer for hung.
pub struct Takeover {
    wanted: WantedRecord,
    listed: Vec<Listed>,
    stored: Vec<(Header, Writer)>,
    listing: Option<Call>,
    open_panes: Vec<PaneId>,
    next_try: Boot,
    gives_up_at: Boot,
}

/// With no record, a new one is to be begun.
#[derive(Default)]
pub struct TakenOver {
    pub record: Option<Record>,
    pub lock: Option<Lock>,
}

impl Takeover {
    /// No lock of an earlier record may be held, since looking at its file would free it.
    pub fn begin(env: &Env, now: Boot, wanted: WantedRecord) -> Takeover {
        records::prune(&env.state);
        let paths = records::list(&env.state);
        let listed = paths.iter().filter_map(|path| Listed::of(path));
        let listed: Vec<Listed> = listed.filter(|it| it.session == wanted.session && !it.is_closed).collect();
        let stored: Vec<(Header, Writer)> = listed.iter().filter_map(Listed::header).collect();

        let listing = wanted.depends_on_open_panes(&stored).then(|| env.herdr.call(Request::ListPanes));
        let next_try = if listing.is_some() { now + LISTED_WITHIN } else { now };
        let gives_up_at = now + RELEASED_WITHIN;
        Takeover { wanted, listed, stored, listing, open_panes: Vec::new(), next_try, gives_up_at }
    }

    /// `None` while another producer has the lock.
    fn try_to_lock(&mut self) -> Option<TakenOver> {
        let id = self.wanted.choose(&self.stored, &self.open_panes);
        let Some(chosen) = self.listed.iter().find(|it| Some(it.id) == id) else {
            return Some(TakenOver::default());
        };
        let lock = Lock::try_take(&chosen.path).map(|lock| lock.filter(Lock::is_intact)).transpose()?.ok();
        let record =
            lock.as_ref().and_then(|lock| chosen.read_from(lock.file(), Extent::Whole, records::this_boot()));
        Some(TakenOver { lock: lock.filter(|_| record.is_some()), record })
    }
}

impl Pollable for Takeover {
    type Output = TakenOver;

    fn interest<'a>(&'a self, interest: &mut Interest<'a>) {
        self.listing.iter().for_each(|call| call.interest(interest));
        interest.until(Some(self.next_try));
    }

    fn advance(&mut self, ready: &Ready, now: Boot) -> Option<TakenOver> {
        if let Some(answer) = self.listing.as_mut().and_then(|call| call.advance(ready, now)) {
            let panes = answer.as_ref().map_or(&[][..], Reply::panes);
            self.open_panes = panes.iter().map(|pane| pane.pane_id.clone()).collect();
        } else if now < self.next_try {
            return None;
        }
        self.listing = None;
        self.next_try = now + TRY_LOCK_EVERY;
        self.try_to_lock().or_else(|| (self.gives_up_at <= now).then(TakenOver::default))
    }
}
