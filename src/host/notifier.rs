//! Sending one notice.

use std::io;
use std::process::Command;
use std::time::Duration;

use crate::edit::config::Config;
use crate::host::env::Env;
use crate::host::install::config_file;
use crate::notice::Notice;
use crate::stored::settings::Notifier;
use crate::sys::child::{self, Output};
use crate::sys::poll::wait_for;
use crate::text::harmless;
use crate::wire::herdr::{Reply, Request};
use crate::wire::json_line;

const ENDS_WITHIN: Duration = Duration::from_secs(30);
/// Herdr shows one toast at a time, for some seconds.
const TOAST_IS_FREE_WITHIN: Duration = Duration::from_secs(15);

const TOASTS_ARE_OFF: &str =
    "Herdr's toasts are off; set delivery = \"herdr\" under [ui.toast] in its config.toml";

pub enum Unsent {
    /// Nothing is wrong, and nobody is there to see it.
    NoClient,
    Failed(String),
}

pub fn send(env: &Env, notifier: &Notifier, notice: &Notice) -> Result<(), Unsent> {
    match notifier {
        Notifier::Off => {
            Err(Unsent::Failed("notices are off; `gentle-status configure --notify` chooses a way".into()))
        }
        Notifier::Toast => toast(env, notice),
        Notifier::Desktop => {
            // A notification server reads markup in the body.
            let body = notice.body.replace('&', "&amp;").replace('<', "&lt;").replace('\\', "\\\\");
            let mut command = Command::new("notify-send");
            ran(
                "notify-send",
                child::run(command.args(["--app-name=Herdr", "--", &notice.title, &body]), ENDS_WITHIN),
            )
        }
        Notifier::Program(path) => {
            ran(path, child::run_with_input(&mut Command::new(path), &json_line(notice), ENDS_WITHIN))
        }
    }
}

/// From 0.9 Herdr's answer does not tell, since it is the client that drops a toast.
pub fn what_keeps_toasts_off(env: &Env) -> Option<&'static str> {
    let config = config_file::read(env).ok()?;
    (!Config::parse(&config).ok()?.shows_toasts()).then_some(TOASTS_ARE_OFF)
}

fn toast(env: &Env, notice: &Notice) -> Result<(), Unsent> {
    let body = notice.body.replace('\n', "; ");
    let request = Request::Toast { title: notice.title.clone(), body, is_pressing: notice.is_pressing };
    let answer = wait_for(TOAST_IS_FREE_WITHIN, || match env.herdr.ask(request.clone()) {
        Ok(Reply::NoToast(reason)) if reason == "busy" || reason == "rate_limited" => None,
        answer => Some(answer),
    });
    let why = match answer {
        Some(Ok(Reply::NoToast(reason))) if reason == "no_foreground_client" => return Err(Unsent::NoClient),
        Some(Ok(Reply::NoToast(reason))) if reason == "disabled" => TOASTS_ARE_OFF.to_owned(),
        Some(Ok(Reply::NoToast(reason))) => format!("Herdr did not show it ({reason})"),
        Some(Ok(_)) => {
            return what_keeps_toasts_off(env).map_or(Ok(()), |why| Err(Unsent::Failed(why.to_owned())));
        }
        Some(Err(failure)) => failure.to_string(),
        None => "Herdr was showing other toasts".to_owned(),
    };
    Err(Unsent::Failed(why))
}

fn ran(program: &str, output: io::Result<Output>) -> Result<(), Unsent> {
    let why = match output {
        Ok(output) if output.success => return Ok(()),
        Ok(output) => format!("failed: {}", harmless(&output.complaint())),
        Err(error) if error.kind() == io::ErrorKind::NotFound => "was not found".to_owned(),
        Err(error) if error.kind() == io::ErrorKind::TimedOut => "hung, and was killed".to_owned(),
        Err(error) => format!("could not be run: {error}"),
    };
    Err(Unsent::Failed(format!("{program} {why}")))
}
