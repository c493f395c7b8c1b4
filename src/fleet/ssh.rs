//! How the user's `ssh` is run, and what its failures mean.

use std::time::Duration;

use crate::text::plain;
use crate::wire::server::Host;

/// A login through a jump host on a slow line takes a few seconds.
pub const GREETS_WITHIN: Duration = Duration::from_secs(20);
/// No login script prints more.
pub const MAX_NOISE_BYTES: usize = 256 << 10;

pub const NO_ANSWER: &str = "no answer";
pub const UNREADABLE: &str = "it sends what cannot be read";
pub const ANOTHER_RELEASE: &str =
    "it has another release; update and run `gentle-status setup` on the older machine";
const REFUSED: &str = "it asks for a password, or refuses your key";

/// It is the same text every time. bash, zsh, fish and csh all pass what is in these quotes to `sh` unchanged.
const REMOTE_COMMAND: &str = r#"sh -c 'PATH="$HOME/.local/bin:$PATH"; echo; exec gentle-status link'"#;

/// A jump host's own `ssh` does not inherit `BatchMode`, and with these it cannot prompt either.
pub const VARIABLES: [(&str, &str); 2] = [("SSH_ASKPASS", "false"), ("SSH_ASKPASS_REQUIRE", "force")];

/// It never prompts, forwards no port, and leaves no master behind, though it uses one that the user has.
pub fn arguments(host: &Host) -> Vec<&str> {
    let options = [
        "BatchMode=yes",
        "ClearAllForwardings=yes",
        "ConnectTimeout=10",
        "ControlMaster=no",
        "PermitLocalCommand=no",
        "RemoteCommand=none",
        "ServerAliveCountMax=2",
        "ServerAliveInterval=5",
    ];
    let options = options.into_iter().flat_map(|option| ["-o", option]);
    ["-T", "-x"].into_iter().chain(options).chain(["--", host.as_str(), REMOTE_COMMAND]).collect()
}

/// Why a link has ended, from the exit code and the last line on standard error.
pub fn explain(code: Option<i32>, complaint: &str) -> String {
    match code {
        // The first releases have no `link`.
        Some(2) => ANOTHER_RELEASE.to_owned(),
        Some(127) => "it lacks gentle-status".to_owned(),
        _ if complaint.contains("Permission denied") || complaint.contains("authentication failures") => {
            REFUSED.to_owned()
        }
        _ if complaint.contains("Host key verification failed") => {
            "its host key is not known; ssh there once".to_owned()
        }
        _ if complaint.trim().is_empty() => "the link was cut".to_owned(),
        _ => plain(complaint.trim_start_matches("gentle-status: "), 120),
    }
}

pub fn is_refusal(why: &str) -> bool {
    why == REFUSED
}
