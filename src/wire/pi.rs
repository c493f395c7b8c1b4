//! What we ask of the `pi` command, and what shows on its screen.

use serde_json::Value as Json;

use crate::text::last_part;

/// The first Pi that reports its dialogs. `extensions/register.ts` has the same figure.
pub const OLDEST_VERSION: [u64; 3] = [0, 84, 4];

/// Loads the extensions, answers one request and exits. Nothing is fetched, and no session is saved.
pub const LIST_COMMANDS_ARGS: [&str; 4] = ["--mode", "rpc", "--no-session", "--offline"];
pub const LIST_COMMANDS_REQUEST: &[u8] = b"{\"type\":\"get_commands\"}\n";

/// Our extension registers this only once it has found that it can run.
const OUR_COMMAND: &str = "herdr-gentle:customize";

/// `None` if Pi did not answer. Other extensions may print lines of their own around the answer.
pub fn lists_our_command(output: &[u8]) -> Option<bool> {
    let mut lines =
        output.split(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice::<Json>(line).ok());
    let answer = lines.find(|line| line["command"] == "get_commands")?;
    let commands = answer["data"]["commands"].as_array()?;
    // Pi numbers a name that two extensions have registered.
    Some(
        commands
            .iter()
            .any(|command| command["name"].as_str().is_some_and(|name| name.starts_with(OUR_COMMAND))),
    )
}

pub fn shows_trust_prompt(screen: &str) -> bool {
    screen.contains("Trust project folder?")
}

/// When a session began, as a date for git. Pi names its file like `2027-01-03T02-41-57-123Z_<id>.jsonl`.
pub fn start_of_session(file: &str) -> Option<String> {
    let (day, time) = last_part(file)?.get(..19)?.split_once('T')?;
    let is_a_date =
        day.len() == 10 && [day, time].concat().bytes().all(|byte| byte.is_ascii_digit() || byte == b'-');
    is_a_date.then(|| format!("{day} {} +0000", time.replace('-', ":")))
}
