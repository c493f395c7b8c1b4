//! `whois`: the agents, listed once.

use crate::cmd::cli::{Args, Command, Flag, Group, Name};
use crate::cmd::out::{say, say_indented_json, say_painted};
use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult};
use crate::host::herdr::survey::survey;
use crate::host::install::config_file::terminal_palette;
use crate::output::json::AgentsJson;
use crate::output::whois::{self, Scope};
use crate::sys::clock;
use crate::text::ShortText;

pub const COMMAND: Command = Command {
    name: Name::Word("whois"),
    group: Group::Diagnose,
    summary: "List the agents once",
    about: "Lists the Pi panes with their state and time in it. Changes nothing.",
    parameters: &[&ALL, &JSON, &TARGETS],
    run: whois,
};

const ALL: Flag = Flag::new("all", "Other agents too");
/// For the completions.
const TARGETS: Flag = Flag::internal("targets");
const JSON: Flag = Flag::new("json", "Print the list as JSON");

fn whois(env: &Env, args: &Args) -> CommandResult {
    let survey =
        survey(env).map_err(|failure| CommandError::new(format!("cannot list Herdr's panes: {failure}")))?;
    let now = clock::now().wall;
    let agents = survey.agents(now);
    if args.has(&TARGETS) {
        return agents.iter().try_for_each(|agent| {
            say(agent.name.as_ref().map_or(agent.pane_id.as_str(), ShortText::as_str))
        });
    }
    let listed = whois::listed(agents, if args.has(&ALL) { Scope::All } else { Scope::Pi });
    if args.has(&JSON) {
        return say_indented_json(&AgentsJson::of(&listed, None, now));
    }
    say_painted(&whois::table(&listed, now, env.columns().unwrap_or(80), terminal_palette(env)))
}
