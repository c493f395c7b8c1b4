//! `notify`: a test of the notices, and the sending of those that are due.

use crate::cmd::cli::{Command, Flag, FlagChoice, Group, Name};
use crate::cmd::out::say;
use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult};
use crate::host::herdr::survey::survey;
use crate::host::notifier::{self, Unsent};
use crate::host::state::log::Log;
use crate::host::state::{LOG, daemon_lock, notices};
use crate::host::{local_time, settings};
use crate::notice::{self, Notice};
use crate::stored::settings::Notifier;
use crate::sys::clock;
use crate::wire::server::SessionName;

pub const COMMAND: Command = Command {
    name: Name::Word("notify"),
    group: Group::Diagnose,
    summary: "Try the notices out",
    about: "\
With --test, sends a notice in the way that `configure --notify` has chosen,
and says what stands in its way.",
    parameters: &[&WHICH],
    run: |env, args| match args.choice(&WHICH) {
        Some(run) => run(env),
        None => Err(args.usage_error("expected --test")),
    },
};

const WHICH: FlagChoice<fn(&Env) -> CommandResult> =
    FlagChoice(&[(Flag::new("test", "Send one now"), test), (Flag::internal("due"), send_due)]);

fn test(env: &Env) -> CommandResult {
    let chosen = settings::read(env)?.notify;
    match send(env, &chosen, &Notice::for_a_test()) {
        // Herdr says that it has shown a toast in its own window even when no client is there to see it.
        Ok(()) if chosen == Notifier::Toast => {
            say("Herdr has taken a toast. It shows only in an attached client.")?
        }
        Ok(()) => say(&format!("A notice went out through {chosen}."))?,
        Err(Unsent::NoClient) => {
            return Err(CommandError::new("no notice: a toast needs a client that is attached"));
        }
        Err(Unsent::Failed(why)) => return Err(CommandError::new(format!("no notice: {why}"))),
    }
    if daemon_lock::holder(env).is_none() {
        return Err(CommandError::new(
            "no others will follow until the daemon runs; `gentle-status` starts it",
        ));
    }
    Ok(())
}

/// It is noted as announced before it is sent, so that nothing rings twice.
fn send_due(env: &Env) -> CommandResult {
    let settings = settings::read(env)?;
    let lock = notices::lock(&env.state)?;
    let survey = survey(env).map_err(CommandError::new)?;
    let (zone, now) = (local_time::zone(), clock::now().wall);
    let mut announced = notices::read(&env.state);
    let due = notice::take_due(&survey.cards(now), &mut announced, &settings, now, zone);
    notices::store(&env.state, &announced)?;
    drop(lock);
    let Some(mut due) = due else { return Ok(()) };
    if let Some(session) = env.session_name().filter(|session| *session != SessionName::default()) {
        due.body += &format!("\nHerdr session {session}");
    }
    if let Err(Unsent::Failed(why)) = send(env, &settings.notify, &due) {
        let mut log = Log::new(env.state.own(LOG), "[gentle-status]", env.daemon_verbosity());
        log.once(&format!("a notice was lost: {why}"));
    }
    Ok(())
}

/// Leaves word for `doctor` of how it went.
fn send(env: &Env, chosen: &Notifier, notice: &Notice) -> Result<(), Unsent> {
    let sent = notifier::send(env, chosen, notice);
    let failure = match &sent {
        Err(Unsent::Failed(why)) if *chosen != Notifier::Off => Some(why.clone()),
        _ => None,
    };
    if let Ok(_lock) = notices::lock(&env.state) {
        let mut announced = notices::read(&env.state);
        if std::mem::replace(&mut announced.failure, failure.clone()) != failure {
            // The caller has its own way to tell of a failure.
            let _ = notices::store(&env.state, &announced);
        }
    }
    sent
}
