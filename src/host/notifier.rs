//! Sending one notice.

use std::io;
use std::process::Command;
use std::time::Duration;

use crate::edit::config::toasts::Toasts;
use crate::host::env::Env;
use crate::host::install::config_file;
use crate::notice::Notice;
use crate::stored::notices::{Announced, Trial};
use crate::stored::settings::Notifier;
use crate::sys::poll::wait_for;
use crate::sys::{child, clock};
use crate::text::harmless;
use crate::wire::herdr::{Reply, Request};
use crate::wire::json_line;

const ENDS_WITHIN: Duration = Duration::from_secs(30);
/// Herdr shows one toast at a time, for some seconds.
const TOAST_IS_FREE_WITHIN: Duration = Duration::from_secs(15);

pub const NOTICES_ARE_OFF: &str = "notices are off; `gentle-status configure --notify` chooses a way";
/// Nothing is wrong then, and nobody is there to see it.
pub const NO_CLIENT: &str = "a toast needs a client that is attached";
const TOASTS_ARE_OFF: &str =
    "Herdr's toasts are off; set delivery = \"herdr\" under [ui.toast] in its config.toml";

/// The error says why it has not gone out.
pub fn send(env: &Env, notifier: &Notifier, notice: &Notice) -> Result<(), String> {
    match notifier {
        Notifier::Off => Err(NOTICES_ARE_OFF.to_owned()),
        Notifier::Toast => toast(env, notice),
        Notifier::Desktop => {
            // A notification server reads markup in the body.
            let body = notice.body.replace('&', "&amp;").replace('<', "&lt;").replace('\\', "\\\\");
            let mut command = Command::new("notify-send");
            run("notify-send", command.args(["--app-name=Herdr", "--", &notice.title, &body]), &[])
        }
        Notifier::Program(path) => run(path, &mut Command::new(path), &json_line(notice)),
    }
}

/// Has the daemon send a notice. Its surroundings decide whether one works, and they
/// are not those of this shell.
pub fn try_out(env: &Env, trial: Trial) -> Result<(), String> {
    let want = |announced: &mut Announced| {
        (announced.trial, announced.next_at) = (Some(trial), Some(clock::now().wall));
        Ok(())
    };
    env.state.update_announced(want).map_err(|failed| failed.message)?;
    let outcome = || match env.state.announced().trial? {
        Trial::Wanted | Trial::WantedOnDesktop | Trial::Sending => None,
        Trial::Sent => Some(Ok(())),
        Trial::Failed(why) => Some(Err(why)),
    };
    wait_for(ENDS_WITHIN + TOAST_IS_FREE_WITHIN, outcome)
        .unwrap_or(Err("the daemon has not sent it".to_owned()))
}

/// From 0.9 Herdr's answer does not tell, since it is the client that drops a toast.
pub fn what_keeps_toasts_off(env: &Env) -> Option<&'static str> {
    let config = config_file::read(env).ok()?;
    (Toasts::parse(&config).ok()?.are_on() != Some(true)).then_some(TOASTS_ARE_OFF)
}

fn toast(env: &Env, notice: &Notice) -> Result<(), String> {
    let body = notice.body.replace('\n', "; ");
    let request = Request::Toast { title: notice.title.clone(), body, is_pressing: notice.is_pressing };
    let answer = wait_for(TOAST_IS_FREE_WITHIN, || match env.herdr.ask(request.clone()) {
        Ok(Reply::NoToast(reason)) if reason == "busy" || reason == "rate_limited" => None,
        answer => Some(answer),
    });
    let why = match answer {
        Some(Ok(Reply::NoToast(reason))) if reason == "no_foreground_client" => NO_CLIENT.to_owned(),
        Some(Ok(Reply::NoToast(reason))) if reason == "disabled" => TOASTS_ARE_OFF.to_owned(),
        Some(Ok(Reply::NoToast(reason))) => format!("Herdr did not show it ({reason})"),
        Some(Ok(_)) => {
            return what_keeps_toasts_off(env).map_or(Ok(()), |why| Err(why.to_owned()));
        }
        Some(Err(failure)) => failure.to_string(),
        None => "Herdr was showing other toasts".to_owned(),
    };
    Err(why)
}

fn run(program: &str, command: &mut Command, input: &[u8]) -> Result<(), String> {
    let why = match child::run_for_its_effect(command, input, ENDS_WITHIN) {
        Ok(output) if output.success => return Ok(()),
        Ok(output) => format!("failed: {}", harmless(&output.complaint())),
        Err(error) if error.kind() == io::ErrorKind::NotFound => "was not found".to_owned(),
        Err(error) if error.kind() == io::ErrorKind::TimedOut => "hung, and was killed".to_owned(),
        Err(error) => format!("could not be run: {error}"),
    };
    Err(format!("{program} {why}"))
}
