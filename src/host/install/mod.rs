//! Putting the plugin, the extension and our rows in place, and taking them out again.

pub mod config_file;
pub mod config_keys;
pub mod exclusion;
pub mod leftovers;
pub mod payload;
pub mod pi_command;
pub mod pi_home;
pub mod pi_settings;
pub mod plugin;
pub mod steady_copy;
pub mod units;
