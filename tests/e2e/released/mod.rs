//! What was released must keep working. Each release's own binary and extension wrote its folder in
//! `tests/fixtures/released`, so those files are never edited to make a test pass.

mod commands;
mod inbox;
mod installation;
mod records;

use std::fs;
use std::path::{Path, PathBuf};

use rig::world::{World, repository};
use serde_json::Value;

use crate::{CONFIG, SETTINGS, stand_in};

/// Stands for the home folder in the fixtures.
const HOME: &str = "/home/user";

/// A release, by its commit.
#[derive(Clone, Copy, Debug)]
pub struct Release(&'static str);

pub const FIRST: Release = Release("c382856");
pub const SECOND: Release = Release("d9a238c");
pub const THIRD: Release = Release("2266714");
pub const RELEASES: [Release; 3] = [FIRST, SECOND, THIRD];

impl Release {
    fn path(self, name: &str) -> PathBuf {
        repository().join("tests/fixtures/released").join(self.0).join(name)
    }

    pub fn text(self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn json(self, name: &str) -> Value {
        serde_json::from_str(&self.text(name)).unwrap()
    }

    /// A home as the release left it, with Herdr running and nothing of today's started.
    fn home(self) -> World {
        let world = stand_in();
        world.write(CONFIG, self.text("config.toml"));
        world.write(SETTINGS, self.text("settings.json"));
        self.write_state(&world, str::to_owned);
        add_the_rival_extensions(&world);
        world.start_herdr();
        world
    }

    /// Each file passes through `adapt` on its way to the state folder.
    fn write_state(self, world: &World, adapt: impl Fn(&str) -> String) {
        let home = world.path("").to_str().unwrap().trim_end_matches('/').to_owned();
        let folder = self.path("state");
        for path in files_in(&folder) {
            let name = path.strip_prefix(&folder).unwrap().to_str().unwrap();
            world.write(world.state(name), adapt(&fs::read_to_string(&path).unwrap()).replace(HOME, &home));
        }
    }
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            files.extend(files_in(&path));
        } else {
            files.push(path);
        }
    }
    files
}

/// Each of these makes `setup` or `moshi enable` add an entry to `settings.json`.
fn add_the_rival_extensions(world: &World) {
    world.write(".pi/agent/extensions/herdr-agent-state.ts", "export default () => {};\n");
    world.write(".pi/agent/extensions/moshi-hooks.ts", "export default () => {};\n");
    world.script("bin/moshi-hook", r#"echo '{"paired":true}'"#);
}
