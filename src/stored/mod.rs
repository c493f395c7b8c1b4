//! Our own files.

pub mod activity;
pub mod changes;
pub mod choices;
pub mod clock;
pub mod counts;
pub mod detail;
pub mod guest;
pub mod ledger;
pub mod mark;
pub mod notices;
pub mod old_inbox;
pub mod perf;
pub mod preferences;
pub mod record;
pub mod refresh;
pub mod settings;
pub mod timeline;
pub mod versioned;
