//! Saying one line to someone who pressed a key, and so sees no output.

use std::time::Duration;

use super::env::Env;
use super::out::{Done, Failed};
use crate::sys::terminal::{self, FullScreen};
use crate::text;
use crate::wire::herdr::{Reply, Request};

/// The popup takes every key while it is open, so this is only just long enough to read it.
const SHOWN_FOR: Duration = Duration::from_secs(1);

/// Herdr's own notifications are off unless the user has switched them on.
pub fn make(env: &Env, remark: &str) {
    if let Ok(Reply::NotificationsOff) = env.herdr.ask(Request::Notify(remark.to_owned())) {
        let _ = env.herdr.ask(Request::OpenRemark(remark.to_owned()));
    }
}

/// Runs inside the popup.
pub fn show(env: &Env) -> Done {
    let (remark, (width, _)) = env
        .remark()
        .zip(terminal::size())
        .ok_or_else(|| Failed::new("`next` and `back` start this in a Herdr popup"))?;
    let screen = FullScreen::enter()?;
    screen.write(format!("\x1b[H{}", text::clip(&format!(" {remark}"), width)).as_bytes())?;
    std::thread::sleep(SHOWN_FOR);
    Ok(())
}
