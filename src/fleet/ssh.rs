//! How the user's `ssh` is run, and what its failures mean.

use std::time::Duration;

use crate::text::plain;
use crate::wire::server::Host;

/// A login through a jump host on a slow line takes a few seconds.
pub const GREETS_WITHIN: Duration = Duration::from_secs(20);
/// A master connection that works has started the command by then, so a direct login is tried beside a slower one.
pub const MASTER_ANSWERS_WITHIN: Duration = Duration::from_millis(1500);
/// No login script prints more.
pub const MAX_NOISE_BYTES: usize = 256 << 10;

const MAX_INVITATION_CHARS: usize = 400;

const SSHS_OWN_CODE: i32 = 255;

pub const NO_ANSWER: &str = "no answer";
pub const STALE_MASTER: &str = "no answer through ssh's master connection, which `ssh -O exit HOST` ends";
pub const UNREADABLE: &str = "it sends what cannot be read";
pub const ANOTHER_RELEASE: &str =
    "it has another release; update and run `gentle-status setup` on the older machine";
const REFUSED: &str = "it asks for a password, or refuses your key";

/// The command is the same text every time. bash, zsh, fish and csh all pass what is in these quotes to `sh` unchanged.
const REMOTE_COMMAND: &str = r#"sh -c 'PATH="$HOME/.local/bin:$PATH"; echo; exec gentle-status link'"#;

/// Set for `ssh`, which then runs our program to ask for a password. A jump host's own `ssh` does not inherit
/// `BatchMode`, and sends an empty password whenever its helper gives none.
pub const ASKPASS_VARIABLE: &str = "GENTLE_STATUS_ASKPASS";
/// What our program says in that case, in the words of `ssh`.
pub const DENIED: &str = "Permission denied";

/// One run of `ssh`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ssh {
    /// As the user has configured it, and so through their master connection if they have one.
    Login,
    /// Exits 0 if there is such a master. That says nothing of whether its own line still works.
    MasterCheck,
    DirectLogin,
}

impl Ssh {
    /// `ssh` never prompts, forwards no port and no agent, and leaves no master behind.
    pub fn arguments(self, host: &Host) -> Vec<&str> {
        let options = [
            "BatchMode=yes",
            "ClearAllForwardings=yes",
            "ConnectTimeout=10",
            "ControlMaster=no",
            // Below this, `ssh` hides the banner in which a server can name an address to sign in at.
            "LogLevel=INFO",
            "PermitLocalCommand=no",
            "RemoteCommand=none",
        ];
        let own: &[&str] = match self {
            Ssh::Login => &["--", host.as_str(), REMOTE_COMMAND],
            Ssh::MasterCheck => &["-O", "check", "--", host.as_str()],
            Ssh::DirectLogin => &["-S", "none", "--", host.as_str(), REMOTE_COMMAND],
        };
        let options = options.into_iter().flat_map(|option| ["-o", option]);
        ["-T", "-a", "-x"].into_iter().chain(options).chain(own.iter().copied()).collect()
    }
}

/// Whether the answer to this prompt would go to the server. A key's passphrase or PIN does not.
pub fn asks_for_a_password(prompt: &str) -> bool {
    // The server's own prompts begin with `(user@host)`.
    prompt.starts_with('(') || prompt.trim_end().ends_with("password:")
}

/// What has come on standard error. The last line says most, unless an earlier one has named a known trouble.
#[derive(Debug, Default)]
pub struct Complaints {
    known: Option<&'static str>,
    last: String,
    /// A line with an address, as from a server that wants the user to sign in with a browser.
    invitation: Option<String>,
}

impl Complaints {
    pub fn add(&mut self, line: String) {
        let troubles = [
            (DENIED, REFUSED),
            ("authentication failures", REFUSED),
            ("HOST IDENTIFICATION HAS CHANGED", "its host key has changed; ssh there to see why"),
            ("Host key verification failed", "its host key is not known; ssh there once"),
        ];
        self.known =
            self.known.or(troubles.iter().find(|(said, _)| line.contains(said)).map(|(_, why)| *why));
        if line.contains("https://") {
            self.invitation = Some(plain(line.trim(), MAX_INVITATION_CHARS));
        }
        self.last = line;
    }

    /// Output shows that the login has worked, so the troubles so far were a login script's.
    pub fn handle_output(&mut self) {
        (self.known, self.invitation) = (None, None);
    }

    pub fn is_refusal(&self) -> bool {
        self.known == Some(REFUSED)
    }

    pub fn invitation(&self) -> Option<&str> {
        self.invitation.as_deref()
    }

    /// Why a link has ended with this exit code.
    pub fn explain(&self, code: Option<i32>) -> String {
        match (code, self.known) {
            // The first releases have no `link`.
            (Some(2), _) => ANOTHER_RELEASE.to_owned(),
            (Some(127), _) => "it lacks gentle-status".to_owned(),
            (Some(SSHS_OWN_CODE), Some(why)) => why.to_owned(),
            _ if self.last.trim().is_empty() => "the link was cut".to_owned(),
            _ => quoted(&self.last),
        }
    }
}

/// Another program's complaint, made short and safe for a terminal.
pub fn quoted(complaint: &str) -> String {
    plain(complaint.trim_start_matches("gentle-status: "), 120)
}
