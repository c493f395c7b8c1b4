//! The board's loop. It sleeps until a key, a signal or news of the agents comes, or until an age changes.

use std::io;
use std::time::Duration;

use crate::agent::AgentKey;
use crate::agent::request::ServerRequest;
use crate::board::draw::DrawnLines;
use crate::board::keys::KeyDecoder;
use crate::board::{Board, Exit, Looks, Purpose, Size};
use crate::host::env::Env;
use crate::host::fleet::Fleet;
use crate::host::pager;
use crate::output::diff::painted;
use crate::sys::clock;
use crate::sys::poll::{Interest, Pollable, Ready};
use crate::sys::signals::{Cue, SignalPipe};
use crate::sys::terminal::{self, FullScreen};
use crate::time::{Now, Wall};

/// For a terminal that does not tell its size.
const DEFAULT_SIZE: Size = Size { width: 80, height: 24 };

/// Nobody has read a page and left it this soon.
const UNREAD_IF_WITHIN: Duration = Duration::from_millis(400);

/// Shows the board until the user leaves it. A jump is always to an agent of the command's own server.
pub fn run(env: &Env, board: Board, fleet: Fleet<Purpose>, looks: Looks) -> io::Result<Exit> {
    let board_loop = BoardLoop {
        env,
        board,
        looks,
        drawn: DrawnLines::default(),
        stdin: io::stdin(),
        keys: KeyDecoder::default(),
        quit: SignalPipe::new(Cue::EndOrQuit)?,
        resized: SignalPipe::new(Cue::Resized)?,
        fleet,
    };
    board_loop.run()
}

/// Connects a [`Board`] to the terminal and to Herdr. Its signal handlers are in place before it takes
/// over the terminal, so the terminal is given back even when a signal ends the board.
struct BoardLoop<'a> {
    env: &'a Env,
    board: Board,
    looks: Looks,
    drawn: DrawnLines,
    stdin: io::Stdin,
    keys: KeyDecoder,
    quit: SignalPipe,
    resized: SignalPipe,
    fleet: Fleet<Purpose>,
}

impl BoardLoop<'_> {
    fn run(mut self) -> io::Result<Exit> {
        let screen = FullScreen::enter()?;
        screen.ask_for_mouse_and_pastes()?;
        loop {
            if let Some(diff) = self.board.poll_page()
                && let Some(exit) = self.page(&screen, &diff)?
            {
                return Ok(exit);
            }
            let now = clock::now();
            self.submit_requests(now);
            if let Some(exit) = self.board.poll_exit() {
                return Ok(exit);
            }
            self.draw(&screen, now.wall)?;
            // What is to be read depends on what has been drawn.
            self.submit_requests(now);
            let mut interest = Interest::default();
            interest.readable(&self.stdin);
            self.quit.interest(&mut interest);
            self.resized.interest(&mut interest);
            interest.until(self.board.deadline(now));
            interest.until(self.keys.deadline());
            let (ready, events) = self.fleet.wait(interest)?;

            let now = clock::now();
            match self.read_keys(&ready, now) {
                Some(Exit::Jump(AgentKey { server: Some(server), pane })) => {
                    let command = self.fleet.locate(&server).map(|location| location.attach_command());
                    self.board
                        .say(format!("To get there: {}, then pane {pane}", command.unwrap_or_default()));
                }
                Some(exit) => return Ok(exit),
                None => {}
            }
            if self.quit.raised(&ready) {
                return Ok(Exit::Close);
            }
            if self.resized.raised(&ready) {
                self.drawn.forget();
            }
            for event in events {
                self.board.handle_event(now, event);
            }
        }
    }

    fn submit_requests(&mut self, now: Now) {
        for (purpose, request) in self.board.poll(now) {
            self.fleet.submit(now, purpose, request);
        }
        for (purpose, server, line) in self.board.poll_commands() {
            self.fleet.submit_to(now, purpose, server, ServerRequest::Command(line));
        }
    }

    fn page(&mut self, screen: &FullScreen, diff: &str) -> io::Result<Option<Exit>> {
        screen.lend();
        let began = clock::boot();
        let text = painted(diff, self.looks.palette);
        let Some(exit) = self.wait_behind(&mut pager::start(self.env, &text, "R")?)? else {
            return Ok(Some(Exit::Close));
        };
        let has_failed = !exit?.success();
        if has_failed {
            screen.write(text.as_bytes())?;
        }
        // Nothing tells whether a pager waits for the user, as `cat` and `less -F` do not.
        if (has_failed || clock::boot().since(began) < UNREAD_IF_WITHIN)
            && self.wait_behind(&mut screen.ask_for_any_key()?)?.is_none()
        {
            return Ok(Some(Exit::Close));
        }
        screen.take_over()?;
        screen.ask_for_mouse_and_pastes()?;
        self.drawn.forget();
        Ok(None)
    }

    /// The servers are still followed while another has the terminal, or their links would fall silent. `None` if a
    /// signal tells us to end.
    fn wait_behind<P: Pollable>(&mut self, other: &mut P) -> io::Result<Option<P::Output>> {
        loop {
            let now = clock::now();
            self.submit_requests(now);
            let mut interest = Interest::default();
            other.interest(&mut interest);
            self.quit.interest(&mut interest);
            interest.until(self.board.deadline(now));
            let (ready, events) = self.fleet.wait(interest)?;
            events.into_iter().for_each(|event| self.board.handle_event(clock::now(), event));
            let output = other.advance(&ready, clock::boot());
            if output.is_some() || self.quit.raised(&ready) {
                return Ok(output);
            }
        }
    }

    fn read_keys(&mut self, ready: &Ready, now: Now) -> Option<Exit> {
        if !ready.has(&self.stdin) {
            let press = self.keys.poll(now.boot)?;
            return self.board.handle_press(now, press);
        }
        let mut bytes = [0; 4096];
        let Ok(count @ 1..) = terminal::read(&self.stdin, &mut bytes) else { return Some(Exit::Close) };
        for press in self.keys.feed(now.boot, &bytes[..count]) {
            if let Some(exit) = self.board.handle_press(now, press) {
                // A mark is stored as it is ordered, and so outlives the board.
                self.submit_requests(now);
                return Some(exit);
            }
        }
        None
    }

    fn draw(&mut self, screen: &FullScreen, now: Wall) -> io::Result<()> {
        let size = terminal::size().map_or(DEFAULT_SIZE, |(width, height)| Size { width, height });
        let output = self.drawn.update(self.board.render(now, size, self.looks));
        if output.is_empty() { Ok(()) } else { screen.write(output.as_bytes()) }
    }
}
