//! Carrying one message at a time to Moshi. Failures are silent: an absent Moshi costs nothing.

use std::process::Command;
use std::time::Duration;

use crate::host::env::Env;
use crate::host::moshi;
use crate::run::producer::outbox::Outbox;
use crate::sys::child::Child;
use crate::sys::clock;
use crate::sys::poll::{Interest, Pollable, Ready};
use crate::sys::socket::Exchange;
use crate::time::Boot;
use crate::wire::moshi::{Message, Subject, Terminal};

const TMUX_WITHIN: Duration = Duration::from_millis(200);

pub struct PhoneLine {
    terminal: Terminal,
    /// tmux is asked once, and only when there is something to send.
    asked_tmux: bool,
    tmux: Option<Child>,
    waiting: Option<(Message, Subject)>,
    exchange: Option<Exchange>,
}

impl PhoneLine {
    pub fn new(terminal: Terminal) -> PhoneLine {
        PhoneLine { terminal, asked_tmux: false, tmux: None, waiting: None, exchange: None }
    }

    pub fn push(&mut self, message: Message, subject: Subject) {
        self.waiting = Some((message, subject));
        if !self.terminal.tmux_socket.is_empty() && !self.asked_tmux {
            self.asked_tmux = true;
            let mut tmux = Command::new("tmux");
            tmux.args(["display-message", "-p"]);
            if !self.terminal.tmux_pane.is_empty() {
                tmux.args(["-t", &self.terminal.tmux_pane]);
            }
            self.tmux = Some(Child::spawn(tmux.arg(Terminal::TMUX_FORMAT), TMUX_WITHIN, 4096));
        }
    }

    pub fn interest<'a>(&'a self, interest: &mut Interest<'a>) {
        if let Some(tmux) = &self.tmux {
            tmux.interest(interest);
        }
        if let Some(exchange) = &self.exchange {
            exchange.interest(interest);
        }
    }

    /// Says whether the message has been dealt with. It waits until the checkpoint has left the outbox.
    pub fn advance(&mut self, env: &Env, ready: &Ready, now: Boot, outbox: &Outbox) -> bool {
        if let Some(tmux) = &mut self.tmux
            && let Some(output) = tmux.advance(ready, now)
        {
            self.terminal.learn_from_tmux(&output.unwrap_or_default().stdout);
            self.tmux = None;
        }
        if let Some(exchange) = &mut self.exchange
            && exchange.advance(ready, now).is_some()
        {
            self.exchange = None;
            return true;
        }
        if !outbox.is_empty() || self.tmux.is_some() {
            return false;
        }
        let Some((message, subject)) = self.waiting.take() else { return false };
        if env.state.moshi().enabled {
            let line = |message: &Message| message.line(&subject, &self.terminal, clock::now().wall);
            self.exchange = moshi::send(env, line(&message));
            let closing = (message != Message::Closed).then(|| line(&Message::Closed));
            if self.exchange.is_some() || closing.is_none() {
                moshi::leave_closing_line(env, &subject.session_id, closing.as_deref());
            }
        }
        self.exchange.is_none()
    }
}
