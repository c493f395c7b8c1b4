//! The logs of several servers. Each is read by a process of its own, so that none delays another.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::cmd::cli::{Args, EVERYWHERE, Flag};
use crate::cmd::remote;
use crate::fleet::ssh::{self, UNREADABLE};
use crate::host::env::Env;
use crate::host::error::CommandError;
use crate::host::fleet::ONE_LOOK_TAKES;
use crate::host::fleet::relay::{Relayed, Relays};
use crate::host::settings;
use crate::host::state::machines;
use crate::output::log_table::Row;
use crate::sys::clock;
use crate::wire::from_json_text;
use crate::wire::server::{Absence, Location, Machine, ServerName, SessionName};

/// The machine that asks needs the rest of its own time for the login.
const SESSIONS_ANSWER_WITHIN: Duration = Duration::from_secs(3);

/// Another machine's `--everywhere` passes this.
pub const SESSIONS: Flag = Flag::internal("sessions");

/// Scripts read it, so a field may be added but never renamed or removed.
#[derive(Default, Serialize, Deserialize)]
pub struct LogJson {
    pub changes: Vec<Row>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub absent: Option<Vec<Absence>>,
}

enum Source {
    Own,
    Session(SessionName, ServerName),
    Machine(Machine),
}

/// For the far end of a link, where each session goes by its name.
pub fn of_sessions(env: &Env, args: &Args) -> Result<LogJson, CommandError> {
    gather(env, args, &sessions(&env.all_servers(), &[]), SESSIONS_ANSWER_WITHIN)
}

pub fn of_all(env: &Env, args: &Args) -> Result<LogJson, CommandError> {
    let machines = settings::read(env)?.machines;
    let mut sources = vec![Source::Own];
    sources.extend(sessions(&env.all_servers()[1..], &machines));
    sources.extend(machines.into_iter().map(Source::Machine));
    gather(env, args, &sources, ONE_LOOK_TAKES)
}

fn sessions(servers: &[Env], machines: &[Machine]) -> Vec<Source> {
    let source = |session: SessionName| {
        let name = ServerName::of_local(&session, machines);
        Source::Session(session, name)
    };
    servers.iter().filter(|it| it.herdr.socket.exists()).filter_map(Env::session_name).map(source).collect()
}

fn gather(env: &Env, args: &Args, sources: &[Source], limit: Duration) -> Result<LogJson, CommandError> {
    let mut relays = Vec::new();
    for source in sources {
        relays.push((source, remote::start(env, source.location().as_ref(), "log", source.words(args))?));
    }
    let mut relays = Relays::new(relays)?;
    relays.ends_at = Some(clock::boot() + limit);
    let (mut changes, mut absent) = (Vec::new(), Vec::new());
    while let words = relays.next_words()?
        && !words.is_empty()
    {
        for (source, relayed) in words {
            let why = match relayed {
                // The complaint has the same words.
                Relayed::Line(line) if line.starts_with(r#"{"error":"#) => continue,
                Relayed::Line(line) => match source.read(&line) {
                    Some(log) => {
                        changes.extend(log.changes);
                        absent.extend(log.absent.unwrap_or_default());
                        continue;
                    }
                    None => UNREADABLE.to_owned(),
                },
                Relayed::Complaint(line) => ssh::quoted(&line),
                Relayed::Lost { why, .. } => why,
                Relayed::Ended(_) => continue,
            };
            let absence = source.absence(env, why);
            absent.retain(|earlier: &Absence| earlier.server != absence.server);
            absent.push(absence);
        }
    }
    Ok(LogJson { changes, absent: Some(absent) })
}

impl Source {
    fn location(&self) -> Option<Location> {
        match self {
            Source::Own => None,
            Source::Session(session, _) => Some(Location { machine: None, session: session.clone() }),
            Source::Machine(machine) => {
                Some(Location { machine: Some(machine.clone()), session: SessionName::default() })
            }
        }
    }

    fn words(&self, args: &Args) -> Vec<String> {
        let [everywhere, sessions] = [EVERYWHERE, SESSIONS].map(|flag| format!("--{}", flag.name));
        let mut words = args.with_targets(&[]);
        words.retain(|word| *word != everywhere && *word != sessions);
        words.insert(0, "--json".to_owned());
        if matches!(self, Source::Machine(_)) {
            words.insert(0, sessions);
        }
        words
    }

    /// Each server gets the name that it has here.
    fn read(&self, line: &str) -> Option<LogJson> {
        let rename = |server: Option<ServerName>| match self {
            Source::Own => Some(None),
            Source::Session(_, name) => Some(Some(name.clone())),
            Source::Machine(machine) => Some(Some(machine.server(&SessionName::parse(server?.as_str())?))),
        };
        let LogJson { changes, absent } = from_json_text(line).ok()?;
        let changes = changes.into_iter().map(|row| Some(Row { server: rename(row.server)?, ..row }));
        let absent = absent.into_iter().flatten().map(|absence| {
            Some(Absence {
                server: rename(absence.server)?,
                why: ssh::quoted(&absence.why),
                last_heard: None,
            })
        });
        Some(LogJson {
            changes: changes.collect::<Option<_>>()?,
            absent: Some(absent.collect::<Option<_>>()?),
        })
    }

    fn absence(&self, env: &Env, why: String) -> Absence {
        match self {
            Source::Own => Absence { server: None, why: format!("this server: {why}"), last_heard: None },
            Source::Session(_, name) => Absence { server: Some(name.clone()), why, last_heard: None },
            Source::Machine(machine) => Absence {
                server: Some(machine.server(&SessionName::default())),
                why,
                last_heard: machines::read(&env.state, machine).heard_at,
            },
        }
    }
}
