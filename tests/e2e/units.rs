//! `setup --systemd`, with a `systemctl` that only records its calls and makes the link that `enable` does.

use rig::world::Ran;

use crate::*;

const FOLDER: &str = ".config/systemd/user";

fn with_systemctl() -> World {
    let world = stand_in();
    world.sh("mkdir -p .local/bin; cp -P bin/herdr .local/bin");
    world.write("state", "active");
    world.script(
        "bin/systemctl",
        r#"echo "$*" >>~/calls
           if [ "$2" = show ]; then cat ~/state; fi
           if [ "$2" = show-environment ]; then echo PATH=/usr/local/bin:/usr/bin:/bin; fi
           if [ "$2" = enable ]; then
               wants=~/.config/systemd/user/default.target.wants
               mkdir -p "$wants" && ln -s "../$4" "$wants/$4"
           fi"#,
    );
    world
}

#[test]
fn the_units_are_installed_kept_up_to_date_and_removed() {
    let world = with_systemctl();
    let unit = format!("{FOLDER}/gentle-status.service");
    world.gentle(&["setup", "--systemd", "--dry-run"]).ok();
    assert!(!world.path(FOLDER).exists());
    world.gentle(&["setup", "--systemd"]).ok();
    assert!(
        world.read("calls").ends_with("--user daemon-reload\n--user enable --now gentle-status.service\n")
    );
    let mut verify = world.command("systemd-analyze");
    verify.args(["--user", "--man=no", "verify"]).env("XDG_RUNTIME_DIR", world.path(""));
    let verified =
        Ran::of(verify.arg(world.path(&unit)).arg(world.path(FOLDER).join("gentle-status@.service")));
    assert_eq!((verified.code, verified.err.as_str()), (0, ""));

    let installed = world.read(&unit);
    assert!(world.gentle(&["setup", "--systemd"]).ok().starts_with("Everything is installed"));
    world.write(&unit, installed.replace("RestartSec=1", "RestartSec=9"));
    world.gentle(&["setup"]).ok();
    world.gentle(&["uninstall", "--dry-run"]).ok();
    assert_eq!((world.read(&unit), world.read("calls").matches("enable").count()), (installed, 1));

    world.sh("bin/systemctl --user enable --now gentle-status@work.service");
    world.gentle(&["uninstall"]).ok();
    assert!(world.read("calls").contains("--user stop gentle-status@*.service\n"));
    assert_eq!(world.sh(&format!("find {FOLDER} ! -type d")), "");
}

#[test]
fn a_unit_that_the_user_wrote_is_left_and_named() {
    let world = with_systemctl();
    let unit = world.write(format!("{FOLDER}/gentle-status.service"), "[Service]\n");
    for command in [&["setup", "--systemd"][..], &["uninstall"]] {
        assert!(world.gentle(command).ok().contains("gentle-status.service is your own"));
        assert_eq!(world.read(&unit), "[Service]\n");
    }
}

#[test]
fn where_systemd_does_not_answer_nothing_is_installed() {
    let world = stand_in();
    world.script("bin/systemctl", "echo Failed to connect to bus >&2; exit 1");
    let ran = world.gentle(&["setup", "--systemd"]);
    assert!(
        ran.code == 1 && ran.err.contains("connect to bus") && ran.err.contains("Nothing was"),
        "{ran:?}"
    );
    assert!(!world.path(".local").exists() && !world.path(FOLDER).exists());
}

#[test]
fn a_unit_that_is_enabled_and_down_is_started() {
    let world = with_systemctl();
    world.gentle(&["setup", "--systemd"]).ok();
    for (state, starts) in [("active", false), ("inactive", true), ("failed", true)] {
        world.write("state", state);
        assert_eq!(world.gentle(&["setup"]).ok().contains("done: start gentle-status.service"), starts);
        assert_eq!(world.read("calls").ends_with("--user start gentle-status.service\n"), starts);
    }
}

#[test]
fn what_only_the_shell_knows_is_named_and_nothing_is_installed() {
    let world = with_systemctl();
    let refusal = || world.gentle(&["setup", "--systemd"]).err;
    world.sh("rm .local/bin/herdr");
    assert!(refusal().contains("systemd would not find"));
    world.set("XDG_CONFIG_HOME", world.path("elsewhere"));
    assert!(refusal().contains("XDG_CONFIG_HOME is"));
    assert!(!world.path(".local/share").exists());
}
