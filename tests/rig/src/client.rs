//! The real Herdr's own client, on a terminal that tmux provides.

use crate::world::{Ran, World, wait_until};

pub struct Client<'a> {
    world: &'a World,
}

impl World {
    pub fn attach(&self, (columns, rows): (usize, usize)) -> Client<'_> {
        let client = Client { world: self };
        let [columns, rows] = [columns, rows].map(|count| count.to_string());
        client.tmux(&["new-session", "-d", "-x", &columns, "-y", &rows, "herdr"]).ok();
        client.wait_screen("spaces");
        client
    }
}

impl Client<'_> {
    pub fn type_text(&self, text: &str) {
        self.tmux(&["send-keys", "-l", text]).ok();
    }

    pub fn screen(&self) -> String {
        self.tmux(&["capture-pane", "-p"]).out
    }

    #[track_caller]
    pub fn wait_screen(&self, text: &str) {
        wait_until(&format!("{text:?} on the client"), || self.screen(), |screen| screen.contains(text));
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
