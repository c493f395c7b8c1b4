//! Changing the sidebar's view at the user's word. The daemon keeps it in force afterwards.

use crate::host::env::Env;
use crate::stored::preferences::View;
use crate::wire::herdr::{Reply, Request, ViewInForce};

/// Puts `view` in force on each running Herdr, and returns what the user should hear of that.
/// [`View::All`] takes only our own view away; the others replace anyone's.
pub fn set_everywhere(env: &Env, view: View) -> Vec<String> {
    let mut notes = Vec::new();
    for server in env.all_servers().iter().filter(|server| server.herdr.is_running()) {
        let before = server.herdr.ask(Request::AskView);
        match (server.herdr.ask(Request::SetView(view)), before) {
            (Err(failure), _) => notes.push(format!("Herdr did not take the view: {failure}")),
            (Ok(_), Ok(Reply::View(ViewInForce::Foreign(source)))) => {
                let fate = if view == View::All { "was left" } else { "was replaced" };
                notes.push(format!("the view of {source} {fate}"));
            }
            (Ok(_), _) => {}
        }
    }
    notes
}
