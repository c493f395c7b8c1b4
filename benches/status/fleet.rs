//! A Herdr full of agents. Each has a git worktree with an upstream, and the real producer, which is
//! fed scripted facts.

use std::thread::sleep;
use std::time::Duration;

use rig::facts::turn;
use rig::terminal::Terminal;
use rig::world::{Pane, ScriptedPi, World};

use crate::Binaries;

const BEAT: Duration = Duration::from_secs(15);

pub fn new_world(binaries: &Binaries) -> World {
    let world = World::new(&binaries.product, &binaries.herdr).with_default_polling();
    // Herdr looks at every process of a pane, so these have none to reply to requests.
    world.script("scripted/pi", r#""$1" produce <"$2" >"$2.out""#);
    world
}

/// Starts Herdr, and opens a shell that has the focus and then `count` panes.
pub fn open_panes(world: &World, count: usize) -> Vec<Pane<'_>> {
    world.sh(&format!(
        "git init -q origin; git -C origin commit -q --allow-empty -m one; git clone -q origin clone; cd clone
         for n in $(seq {count}); do git worktree add -q -b t$n ../t$n; git branch -qu origin/main t$n; done"
    ));
    world.start_herdr().pane("shell");
    (1..=count).map(|number| world.pane(&format!("t{number}"))).collect()
}

/// Runs `setup`, and starts an idle agent in each pane.
pub fn start_agents<'a>(world: &World, panes: Vec<Pane<'a>>) -> Vec<ScriptedPi<'a>> {
    world.gentle(&["setup"]).ok();
    let pis: Vec<_> = panes.into_iter().map(Pane::start_scripted).collect();
    for pi in &pis {
        pi.wait_bound();
        pi.wait_row("idle");
    }
    pis
}

pub fn populate(world: &World, count: usize) -> Vec<ScriptedPi<'_>> {
    start_agents(world, open_panes(world, count))
}

/// Real agents do not start together. That matters, because Herdr draws once for writes that come together.
pub fn set_to_work(pis: &[ScriptedPi<'_>]) {
    for pi in pis {
        pi.say([turn()]);
        sleep(BEAT / pis.len() as u32);
    }
    for pi in pis {
        pi.wait_row("gentle");
    }
}

/// Herdr's own client. Unlike one under tmux, it can be watched with no delay.
pub fn attach(world: &World) -> Terminal {
    let client = Terminal::open(world.command("herdr").env("TERM", "xterm-256color"));
    client.wait_screen(|screen| screen.contains("spaces"));
    client
}
