//! The steps that leave our daemon running beside each running Herdr.

use std::path::Path;

use crate::cmd::plan::Plan;
use crate::host::daemon_control;
use crate::host::env::Env;
use crate::host::error::shown;
use crate::host::install::config_reload::reload;
use crate::host::state::daemon_lock;
use crate::wire::herdr::HerdrError;

pub fn plan_daemons<'a>(env: &'a Env, plan: &mut Plan<'a>, binary: &Path) {
    let mut any_running = false;
    for server in env.all_servers() {
        if let Some(pid) = daemon_lock::node_daemon(&server) {
            let server = server.clone();
            plan.step(format!("stop the Node plugin's daemon (pid {pid})"), move || {
                daemon_control::stop(&server).map(drop)
            });
        }
        let running = server.herdr.is_running();
        any_running |= running;
        if running && daemon_lock::holder(&server).is_none() {
            let binary = binary.to_owned();
            plan.step(format!("start the daemon for {}", shown(&server.herdr.socket)), move || {
                daemon_control::ensure_from(&server, &binary).map(drop)
            });
        }
    }
    if env.herdr.has_too_long_a_path() {
        plan.left.push(format!("Set HERDR_SOCKET_PATH, because {}.", HerdrError::SocketPathTooLong));
    } else if !any_running {
        plan.left.push("Start Herdr; it starts the daemon.".to_owned());
    }
    if !any_running {
        return;
    }
    // Herdr reloads even if nothing is new, since the user may have pasted the rows, or an earlier run
    // may have failed here.
    plan.step("have Herdr read its config".to_owned(), || {
        daemon_control::wake_daemons(env);
        reload(env).map(drop)
    });
}
