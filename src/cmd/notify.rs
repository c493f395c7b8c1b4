//! `notify`: a test of the notices, and the sending of those that are due.

use crate::cmd::cli::{Command, Flag, FlagChoice, Group, Name};
use crate::cmd::out::say;
use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult};
use crate::host::herdr::survey::survey;
use crate::host::state::log::Log;
use crate::host::state::{LOG, daemon_lock, records};
use crate::host::{local_time, notifier, settings};
use crate::notice::{self, Notice};
use crate::stored::notices::{Announced, Trial};
use crate::stored::settings::Notifier;
use crate::sys::clock;
use crate::wire::server::SessionName;

pub const COMMAND: Command = Command {
    name: Name::Word("notify"),
    group: Group::Diagnose,
    summary: "Try the notices out",
    about: "\
With --test, has the daemon send a notice in the way that `configure --notify`
has chosen, and says what stands in its way.",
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
    let sent = if chosen == Notifier::Off {
        Err(notifier::NOTICES_ARE_OFF.to_owned())
    } else if daemon_lock::holder(env).is_none() {
        Err("only the daemon sends them, and `gentle-status` starts it".to_owned())
    } else {
        let sent = notifier::try_out(env, Trial::Wanted);
        env.state.update_announced(|announced| {
            note_for_doctor(announced, &sent);
            Ok(())
        })?;
        sent
    };
    match sent {
        // Herdr says that it has shown a toast in its own window even when no client is there to see it.
        Ok(()) if chosen == Notifier::Toast => {
            say("Herdr has taken a toast. It shows only in an attached client.")
        }
        Ok(()) => say(&format!("A notice went out through {chosen}.")),
        Err(why) => Err(CommandError::new(format!("no notice: {why}"))),
    }
}

/// The lock is not held while a notifier runs, so one that hangs holds no other notice up.
fn send_due(env: &Env) -> CommandResult {
    let settings = settings::read(env)?;
    let (agents, due, trial) = env.state.update_announced(|announced| {
        let survey = survey(env).map_err(CommandError::new)?;
        let (zone, now) = (local_time::zone(), clock::now());
        let agents = survey.agents(now.wall);
        notice::follow_clock(announced, now, records::this_boot());
        let due = notice::take_due(&agents, announced, &settings, now.wall, zone);
        let trial = match announced.trial {
            Some(Trial::Wanted) => Some(settings.notify.clone()),
            Some(Trial::WantedOnDesktop) => Some(Notifier::Desktop),
            _ => None,
        };
        if trial.is_some() {
            announced.trial = Some(Trial::Sending);
        }
        Ok((agents, due, trial))
    })?;
    if let Some(mut due) = due {
        if let Some(session) = env.session_name().filter(|session| *session != SessionName::default()) {
            due.body += &format!("\nHerdr session {session}");
        }
        let sent = notifier::send(env, &settings.notify, &due);
        let failure = env.state.update_announced(|announced| {
            notice::note_outcome(&due, sent.is_ok(), &agents, announced, &settings, clock::now().wall);
            note_for_doctor(announced, &sent);
            Ok(announced.failure.clone())
        })?;
        if let Some(why) = failure {
            let mut log = Log::new(env.state.path(LOG), "[gentle-status]", env.daemon_verbosity());
            log.once(&format!("a notice has not gone out, and will be tried again: {why}"));
        }
    }
    if let Some(way) = trial {
        let sent = notifier::send(env, &way, &Notice::for_a_test());
        env.state.update_announced(|announced| {
            announced.trial = Some(sent.map_or_else(Trial::Failed, |()| Trial::Sent));
            Ok(())
        })?;
    }
    Ok(())
}

fn note_for_doctor(announced: &mut Announced, sent: &Result<(), String>) {
    announced.failure = sent.clone().err().filter(|why| why != notifier::NO_CLIENT);
}
