//! Finding the Herdr sessions of this machine, as they start.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::host::env::Env;
use crate::sys::file;
use crate::time::{Boot, Due};
use crate::wire::server::SessionName;

/// A look costs a listing of one folder.
const LOOK_EVERY: Duration = Duration::from_secs(2);

pub struct SessionWatch {
    takes_own: bool,
    /// Changes when a session's socket is made anew.
    stamps: BTreeMap<SessionName, u64>,
    next_look: Due,
}

impl SessionWatch {
    pub fn new(takes_own: bool) -> SessionWatch {
        SessionWatch { takes_own, stamps: BTreeMap::new(), next_look: Due::Now }
    }

    pub fn has_looked(&self) -> bool {
        self.next_look != Due::Now
    }

    pub fn deadline(&self) -> Boot {
        self.next_look.deadline()
    }

    /// The sessions that have got a socket since the last look.
    pub fn poll(&mut self, now: Boot, env: &Env) -> Vec<(SessionName, Env)> {
        let mut started = Vec::new();
        if !self.next_look.has_come(now) {
            return started;
        }
        self.next_look = Due::At(now + LOOK_EVERY);
        for server in env.all_servers().into_iter().skip(usize::from(!self.takes_own)) {
            let Some(session) = server.session_name().filter(|_| server.herdr.socket.exists()) else {
                continue;
            };
            let stamp = file::stamp([&server.herdr.socket]);
            if self.stamps.insert(session.clone(), stamp) != Some(stamp) {
                started.push((session, server));
            }
        }
        started
    }
}
