//! Finding the Herdr sessions of this machine, as they start.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::host::env::Env;
use crate::sys::file;
use crate::time::Boot;
use crate::wire::server::{Machine, ServerName, SessionName};

/// A look costs a listing of one folder.
const LOOK_EVERY: Duration = Duration::from_secs(2);

pub struct SessionWatch {
    servers_of: Env,
    takes_own: bool,
    /// A session that has a machine's name is called something else.
    machines: Vec<Machine>,
    /// Changes when a session's socket is made anew.
    stamps: BTreeMap<SessionName, u64>,
    pub look_at: Boot,
}

impl SessionWatch {
    pub fn new(env: &Env, takes_own: bool, machines: &[Machine]) -> SessionWatch {
        let (servers_of, machines) = (env.clone(), machines.to_vec());
        SessionWatch { servers_of, takes_own, machines, stamps: BTreeMap::new(), look_at: Boot::default() }
    }

    /// The sessions that have got a socket since the last look.
    pub fn poll(&mut self, now: Boot) -> Vec<(ServerName, Env)> {
        let mut started = Vec::new();
        if now < self.look_at {
            return started;
        }
        self.look_at = now + LOOK_EVERY;
        for server in self.servers_of.all_servers().into_iter().skip(usize::from(!self.takes_own)) {
            let Some(session) = server.session_name().filter(|_| server.herdr.socket.exists()) else {
                continue;
            };
            let stamp = file::stamp([&server.herdr.socket]);
            if self.stamps.insert(session.clone(), stamp) != Some(stamp) {
                started.push((ServerName::of_local(&session, &self.machines), server));
            }
        }
        started
    }
}
