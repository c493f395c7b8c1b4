//! The board's loop. It sleeps until a key, a signal, a survey or a screen comes, or until an age changes.

use std::io;

use crate::attention::changes::Concern;
use crate::attention::survey::Survey;
use crate::board::draw::DrawnLines;
use crate::board::keys::KeyDecoder;
use crate::board::{Board, Exit, Marking, Size};
use crate::host::env::Env;
use crate::host::herdr::Call;
use crate::host::herdr::feed::{SurveyFeed, Update};
use crate::host::state::marks;
use crate::stored::record::Extent;
use crate::style::Palette;
use crate::sys::clock;
use crate::sys::poll::{Interest, Pending, Poller, Ready};
use crate::sys::signals::{Cue, SignalPipe};
use crate::sys::stdio;
use crate::sys::terminal::{self, FullScreen};
use crate::time::{Boot, Now, Wall};
use crate::wire::herdr::{Reply, Request};

/// For a terminal that does not tell its size.
const DEFAULT_SIZE: Size = Size { width: 80, height: 24 };

/// Shows the board, starting from `first`, until the user leaves it.
pub fn run(env: &Env, palette: Palette, first: Survey) -> io::Result<Exit> {
    let mut board = Board::default();
    board.show(first.clone(), clock::now().wall);
    let board_loop = BoardLoop {
        board,
        palette,
        drawn: DrawnLines::default(),
        stdin: io::stdin(),
        keys: KeyDecoder::default(),
        quit: SignalPipe::new(Cue::EndOrQuit)?,
        resized: SignalPipe::new(Cue::Resized)?,
        feed: SurveyFeed::new(env, first, Extent::LastRun),
        env,
        screen_read: None,
    };
    board_loop.run()
}

/// Connects a [`Board`] to the terminal and to Herdr. Its signal handlers are in place before it takes
/// over the terminal, so the terminal is given back even when a signal ends the board.
struct BoardLoop<'a> {
    board: Board,
    palette: Palette,
    drawn: DrawnLines,
    stdin: io::Stdin,
    keys: KeyDecoder,
    quit: SignalPipe,
    resized: SignalPipe,
    feed: SurveyFeed<'a>,
    env: &'a Env,
    screen_read: Option<Call>,
}

impl BoardLoop<'_> {
    fn run(mut self) -> io::Result<Exit> {
        let screen = FullScreen::enter()?;
        screen.ask_for_mouse_and_pastes()?;
        let mut poller = Poller::new()?;
        loop {
            let now = clock::now();
            self.feed.start_requests(now.boot);
            self.draw(&screen, now.wall)?;
            if let Some(pane) = self.board.poll_screen(now.boot) {
                self.screen_read = Some(self.env.herdr.call(Request::ReadScreen(pane)));
            }
            let ready = poller.wait(self.interest(now))?;

            let now = clock::now();
            if let Some(exit) = self.read_keys(&ready, now.boot) {
                return Ok(exit);
            }
            if self.quit.raised(&ready) {
                return Ok(Exit::Close);
            }
            if self.resized.raised(&ready) {
                self.drawn.forget();
            }
            self.read_feed(&ready, now);
            self.read_screen(&ready, now.boot);
        }
    }

    fn interest(&self, now: Now) -> Interest<'_> {
        let mut interest = Interest::default();
        interest.readable(&self.stdin);
        self.quit.interest(&mut interest);
        self.resized.interest(&mut interest);
        self.feed.interest(&mut interest);
        if let Some(call) = &self.screen_read {
            call.interest(&mut interest);
        }
        interest.until(self.board.screen_deadline());
        interest.until(self.keys.deadline());
        interest.until(self.board.redraw_in(now.wall).map(|wait| now.boot + wait));
        interest
    }

    fn read_keys(&mut self, ready: &Ready, now: Boot) -> Option<Exit> {
        if !ready.has(&self.stdin) {
            let key = self.keys.poll(now)?;
            return self.board.handle_key(key);
        }
        let mut bytes = [0; 1024];
        let Ok(count @ 1..) = stdio::read(&self.stdin, &mut bytes) else { return Some(Exit::Close) };
        for key in self.keys.feed(now, &bytes[..count]) {
            if let Some(exit) = self.board.handle_key(key) {
                return Some(exit);
            }
            self.store_mark();
        }
        None
    }

    /// The feed hears of the stored mark as it does of any other, and so the list changes.
    fn store_mark(&mut self) {
        let Some((mark, agent)) = self.board.poll_mark() else { return };
        let outcome = match mark {
            Marking::Dismiss => marks::dismiss(&self.env.state, agent),
            Marking::Unread => marks::mark_unread(&self.env.state, agent),
        };
        self.board.handle_marked(mark, outcome.map_err(|error| error.message));
    }

    fn read_feed(&mut self, ready: &Ready, now: Now) {
        match self.feed.advance(ready, now.boot, &Concern::Everything, |survey, pane| {
            survey.is_outdated_by(pane, now.wall)
        }) {
            Some(Update::All) => {
                self.board.show(self.feed.survey.clone(), now.wall);
                if !self.feed.daemon_is_running {
                    self.board.warn_of_no_daemon();
                }
            }
            Some(Update::Files) => self.board.show_files(self.feed.survey.files.clone(), now.wall),
            Some(Update::Failed(cause)) => self.board.warn_of_failed_read(&cause),
            None => {}
        }
    }

    fn read_screen(&mut self, ready: &Ready, now: Boot) {
        let Some(call) = &mut self.screen_read else { return };
        let Some(outcome) = call.advance(ready, now) else { return };
        self.screen_read = None;
        match outcome {
            Ok(Reply::Screen(text)) => self.board.handle_screen(now, Some(&text)),
            _ => self.board.handle_screen(now, None),
        }
    }

    fn draw(&mut self, screen: &FullScreen, now: Wall) -> io::Result<()> {
        let size = terminal::size().map_or(DEFAULT_SIZE, |(width, height)| Size { width, height });
        let output = self.drawn.update(self.board.render(now, size, self.palette));
        if output.is_empty() { Ok(()) } else { screen.write(output.as_bytes()) }
    }
}
