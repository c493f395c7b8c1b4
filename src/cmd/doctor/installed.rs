//! Whether there is any installation to check.

use crate::host::env::Env;
use crate::host::install::pi_home::{self, PiHome};
use crate::host::install::plugin;
use crate::host::state::daemon_lock;
use crate::wire::herdr::PLUGIN_ID;

pub fn is_anything_installed(env: &Env) -> bool {
    env.install_folder().exists()
        || pi_home::find_all(env).iter().any(PiHome::has_our_extension)
        || daemon_lock::holder(env).is_some()
        || plugin::plugins(env).is_ok_and(|all| all.iter().any(|plugin| plugin.plugin_id == PLUGIN_ID))
}
