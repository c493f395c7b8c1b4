//! The command line itself, and the files that ship beside the binary.

use std::fs;

use rig::world::{Ran, repository};

use crate::*;

#[test]
fn every_command_has_help_and_a_bad_argument_exits_2_having_touched_nothing() {
    let world = stand_in();
    let files = || world.sh("find . -printf '%p %T@\\n' | sort");
    let before = files();
    let commands = "setup uninstall help completions configure sidebar moshi doctor trace whois perf open wait abort close diff summary next back board dismiss unread log produce presence remark";
    for command in commands.split(' ') {
        assert!(
            world.gentle(&[command, "--help"]).ok().starts_with(&format!("Usage: gentle-status {command}"))
        );
        assert_eq!(world.gentle(&[command, "--bogus"]).code, 2, "{command}");
    }
    assert!(world.gentle(&["--help"]).ok().contains("--refresh"));
    let bad = [
        "--bogus",
        "bogus",
        "gentle-status",
        "-x",
        "--purge",
        "--supervised",
        "--stop --run",
        "--once extra",
        "--stop=1",
        "configure",
        "configure --check --apply",
        "configure --layout tall",
        "configure --palette",
        "sidebar",
        "moshi toggle",
        "trace",
        "trace ../x",
        "wait",
        "wait api --until soon",
        "wait api --timeout -1",
        "wait api --timeout nan",
        "open",
        "open . --name Bad",
        "open . --session a;b",
        "open . --session --help",
    ];
    for line in bad {
        let ran = world.gentle(&line.split(' ').collect::<Vec<_>>());
        assert!(ran.code == 2 && ran.out.is_empty() && ran.err.contains("--help"), "{line}: {ran:?}");
    }
    assert_eq!(files(), before);
}

#[test]
fn the_manifests_carry_the_binarys_version() {
    let read = |name: &str| fs::read_to_string(repository().join(name)).unwrap();
    let plugin: serde_json::Value = toml::from_str(&read("herdr-plugin/herdr-plugin.toml")).unwrap();
    let package: serde_json::Value = serde_json::from_str(&read("package.json")).unwrap();
    let said = stand_in().gentle(&["--version"]).ok();
    for manifest in [plugin, package] {
        assert!(
            said.starts_with(&format!("gentle-status {} (build ", manifest["version"].as_str().unwrap())),
            "{said}"
        );
    }
}

#[test]
fn the_build_step_finds_cargo_off_the_path_and_says_what_to_install_without_it() {
    let world = stand_in();
    // The machine's own system-wide folders must not count.
    let script = fs::read_to_string(repository().join("herdr-plugin/build.sh"))
        .unwrap()
        .replace("/usr/local", "/nonexistent");
    let script = world.write("checkout/herdr-plugin/build.sh", script);
    for name in ["release-name.sh", "herdr-plugin.toml"] {
        fs::copy(repository().join("herdr-plugin").join(name), script.with_file_name(name)).unwrap();
    }
    world.sh("mkdir bare; for tool in dirname mkdir mktemp mv rm sed touch uname; do ln -s $(command -v $tool) bare; done");
    let build = || Ran::of(world.command("/bin/sh").arg(&script).env("PATH", world.path("bare")));
    let without = build();
    assert!(without.code == 1 && without.err.contains("Install Rust"), "{without:?}");

    world.script(".cargo/bin/cargo", "mkdir -p $5/release; touch $5/release/gentle-status");
    build().ok();
    assert_eq!(
        world.sh("cd checkout/herdr-plugin; find . -type f | sort"),
        "./bin/gentle-status\n./bin/why-built\n./build.sh\n./herdr-plugin.toml\n./release-name.sh\n"
    );
}
