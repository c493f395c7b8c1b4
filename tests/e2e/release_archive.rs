//! Installing with no compiler: the release archive from a local server, and the extension's tarball.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::PathBuf;

use rig::pi::Model;
use rig::world::{Ran, World, repository};

use crate::pi::{open_pi, plain_turn};
use crate::*;

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Serves the files under `folder`, and returns its address.
fn serve(folder: PathBuf) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
            let path = head[0].split(' ').nth(1).unwrap().trim_start_matches('/');
            let (status, body) =
                std::fs::read(folder.join(path)).map_or((404, Vec::new()), |body| (200, body));
            write!(stream, "HTTP/1.1 {status} X\r\ncontent-length: {}\r\n\r\n", body.len()).unwrap();
            stream.write_all(&body).unwrap();
        }
    });
    address
}

/// A checkout whose release is on a local server. Its `cargo` builds a script that names who built it.
fn with_release(program: &str) -> World {
    let world = stand_in();
    let sources = "Cargo.toml Cargo.lock src extensions systemd LICENSE README.md DESIGN.md docs .ci";
    world.sh(&format!(
        "mkdir -p checkout/herdr-plugin; cd '{}'; cp -R {sources} ~/checkout; cp herdr-plugin/*.* ~/checkout/herdr-plugin
         cd ~/checkout; git init -q; git remote add origin {}/owner/repo.git",
        repository().display(),
        serve(world.path("served")),
    ));
    world.script("built", program);
    world.script(
        "bin/cargo",
        r#"install -D ~/built "target/$(uname -m)-unknown-linux-gnu/release/gentle-status""#,
    );
    world.script("checkout/.ci/notices", "true");
    world.script("bin/rustc", "echo ~/rust");
    world.write("rust/share/doc/rust/COPYRIGHT-library.html", "");
    world.sh(&format!("checkout/.ci/release served/owner/repo/releases/download/v{VERSION}"));
    world.script("bin/cargo", r#"echo 'echo from cargo' | install -D /dev/stdin "$5/release/gentle-status""#);
    world
}

fn released_program() -> String {
    format!(r#"if [ "$1" = --version ]; then echo gentle-status {VERSION}; else echo from the release; fi"#)
}

/// What the build step says on standard error, and what the program that it installed says.
fn build(world: &World) -> (String, String) {
    let ran =
        Ran::of(world.command("/bin/sh").arg("build.sh").current_dir(world.path("checkout/herdr-plugin")));
    assert_eq!(ran.code, 0, "{ran:?}");
    assert_eq!(world.sh("ls checkout/herdr-plugin"), "bin\nbuild.sh\nherdr-plugin.toml\nrelease-name.sh\n");
    (ran.err, world.sh("sh checkout/herdr-plugin/bin/gentle-status"))
}

#[test]
fn the_build_step_takes_the_release_of_its_own_source() {
    assert_eq!(build(&with_release(&released_program())), (String::new(), "from the release\n".to_owned()));
}

#[test]
fn a_corrupt_missing_or_mismatched_release_is_named_and_cargo_builds_instead() {
    let faults = [
        ("echo x >>served/owner/repo/releases/download/*/*.gz", "does not match its checksum"),
        ("rm served/owner/repo/releases/download/*/*.gz", "could not be downloaded"),
        ("rm served/owner/repo/releases/download/*/*.sha256", "could not be downloaded"),
        ("echo '// A later commit.' >>checkout/extensions/index.ts", "built from other source"),
        ("git -C checkout remote set-url origin /some/folder", "did not come from a web address"),
    ];
    for (fault, cause) in faults {
        let world = with_release(&released_program());
        world.sh(&format!("bash -c \"{fault}\""));
        let (said, program) = build(&world);
        assert!(said.contains(cause) && program == "from cargo\n", "{fault}: {said} {program}");
        world.sh(&format!(
            "cp '{PRODUCT}' checkout/herdr-plugin/bin; herdr plugin link ~/checkout/herdr-plugin"
        ));
        assert!(world.gentle(&["doctor"]).out.contains(cause), "{fault}");
    }
}

#[test]
fn the_build_step_leaves_nothing_when_it_is_interrupted() {
    let world = with_release(&released_program());
    world.sh("rm -r served");
    world.script("bin/cargo", "kill -TERM $PPID");
    world.sh("! sh checkout/herdr-plugin/build.sh");
    assert_eq!(world.sh("ls checkout/herdr-plugin"), "build.sh\nherdr-plugin.toml\nrelease-name.sh\n");
}

#[test]
fn a_release_that_does_not_run_here_is_not_installed() {
    let world = with_release(&format!("[ ! -e ~/other-machine ] && echo gentle-status {VERSION}"));
    world.write("other-machine", "");
    let (said, program) = build(&world);
    assert!(said.contains("does not run on this machine") && program == "from cargo\n", "{said}");
}

#[test]
fn the_tarball_from_npm_pack_installs_into_pi_and_gives_a_row() {
    let world = empty();
    let model = Model::install(&world);
    let world = set_up(world);
    // npm is on the caller's PATH, and has nothing to fetch.
    let npm = format!("export PATH=\"$PATH:{}\" npm_config_offline=true", std::env::var("PATH").unwrap());
    world.sh(&format!(
        "{npm}; rm -r .pi/agent/extensions/herdr-gentle-shell
         npm pack --silent --pack-destination ~ '{}'; pi install npm:herdr-gentle-shell@file:$HOME/herdr-gentle-shell-{VERSION}.tgz",
        repository().display()
    ));
    let installed = world.sh("ls .pi/agent/npm/node_modules .pi/agent/npm/node_modules/herdr-gentle-shell");
    assert!(!installed.contains("earendil") && !installed.contains("src"), "{installed}");
    plain_turn(&open_pi(&world), &model, "hello");
}
