//! The real Herdr's own client, on a terminal that tmux provides.

use std::cell::Cell;

use crate::world::{Ran, World, wait_until};

pub struct Client<'a> {
    world: &'a World,
    /// The keys that have been pressed, leaving out typed text.
    pub presses: Cell<usize>,
}

impl World {
    pub fn attach(&self, (columns, rows): (usize, usize)) -> Client<'_> {
        let client = Client { world: self, presses: Cell::new(0) };
        let [columns, rows] = [columns, rows].map(|count| count.to_string());
        client.tmux(&["new-session", "-d", "-x", &columns, "-y", &rows, "herdr"]).ok();
        client.wait_screen("spaces");
        client
    }
}

impl Client<'_> {
    /// Takes tmux's names for keys, such as `C-a` and `Enter`.
    pub fn press(&self, keys: &[&str]) {
        self.presses.set(self.presses.get() + keys.len());
        self.tmux(&[&["send-keys"], keys].concat()).ok();
    }

    pub fn type_text(&self, text: &str) {
        self.tmux(&["send-keys", "-l", text]).ok();
    }

    pub fn screen(&self) -> String {
        self.tmux(&["capture-pane", "-p"]).out
    }

    #[track_caller]
    pub fn wait_screen(&self, text: &str) -> String {
        wait_until(&format!("{text:?} on the client"), || self.screen(), |screen| screen.contains(text))
    }

    fn tmux(&self, args: &[&str]) -> Ran {
        Ran::of(
            self.world
                .command("tmux")
                .args(["-u", "-f", "/dev/null", "-S"])
                .arg(self.world.path("tmux"))
                .args(args),
        )
    }
}

impl Drop for Client<'_> {
    fn drop(&mut self) {
        self.tmux(&["kill-server"]);
    }
}
