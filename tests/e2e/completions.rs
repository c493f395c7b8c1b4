//! `help`, and the completions in the real shells.

use rig::world::Ran;

use crate::*;

const NAME: &str = "fix $(touch ran) it's";

/// What is typed before Tab, and the one word that it can become.
const CASES: [(&str, &str); 10] = [
    ("uni", "uninstall"),
    ("--ref", "--refresh"),
    ("--stop --pu", "--purge"),
    ("setup --keys --sy", "--systemd"),
    ("configure --layout ro", "roomy"),
    ("sidebar dis", "disable"),
    ("help doc", "doctor"),
    ("open proj", "project/"),
    ("produ", "produ"),
    ("wait fi", NAME),
];

/// Types a line and Tab into an interactive shell, which then prints the last word as it stands.
const PRESS_TAB: &str = r#"
zmodload zsh/zpty
zpty shell "$1"
zpty -w shell "$2; gentle-status() { printf 'got<%s>\n' \"\${@: -1}\"; }; echo rea''dy"
zpty -r shell seen '*ready*'
zpty -w shell "gentle-status $3"$'\t'
zpty -r shell seen '*got<*>*'
zpty -d shell
print -r -- "${${seen##*got<}%%>*}"
"#;

fn with_script(shell: &str) -> World {
    let world = set_up(stand_in());
    let named = crate::inbox::pi_that(&world, "api", vec![json!({ "type": "name", "name": NAME })], "idle");
    world.sh(&format!("ln -s '{PRODUCT}' bin/gentle-status"));
    rig::world::wait_for(NAME, || named.record()["display_agent"].clone());
    // Its Pi has to outlive this function.
    std::mem::forget(named);
    let script = world.gentle(&["completions", shell]).ok();
    world.write("functions/_gentle-status", script);
    world.write("project/file", "");
    // An unpacked zsh needs its own start-up file, so `-f` is not used. This keeps the first-run menu away.
    world.write(".zshrc", "");
    world
}

fn check_tab(world: &World, shell: &str, load: &str) {
    for (typed, word) in CASES {
        let mut zsh = world.command("timeout");
        zsh.args(["45", "zsh", "-dc", PRESS_TAB, "-", shell, load, typed]).current_dir(world.path(""));
        assert_eq!(Ran::of(&mut zsh).ok().trim_end().trim_end_matches('/'), word.trim_end_matches('/'));
    }
}

#[test]
fn tab_completes_in_bash() {
    check_tab(&with_script("bash"), "bash --norc -i", "source ~/functions/_gentle-status");
}

#[test]
fn tab_completes_in_zsh_whether_the_script_is_sourced_or_on_fpath() {
    let world = with_script("zsh");
    let start = "autoload compinit; compinit -u -d ~/dump";
    check_tab(&world, "zsh -di", &format!("{start}1; source ~/functions/_gentle-status"));
    check_tab(&world, "zsh -di", &format!("fpath+=(~/functions); {start}2"));
}

#[test]
fn tab_completes_in_fish() {
    let world = with_script("fish");
    for (typed, word) in CASES {
        let offered = world.sh(&format!(
            "fish --no-config -c 'source functions/_gentle-status; complete -C \"gentle-status {typed}\"'"
        ));
        let best = offered.split(['\t', '\n']).next().filter(|best| !best.is_empty());
        assert_eq!(best.unwrap_or(typed), word);
    }
}

#[test]
fn help_says_what_the_flag_does() {
    let world = stand_in();
    assert_eq!(world.gentle(&["help"]).ok(), world.gentle(&["--help"]).ok());
    assert_eq!(world.gentle(&["help", "setup"]).ok(), world.gentle(&["setup", "--help"]).ok());
    assert!(world.gentle(&["sumary"]).err.contains("did you mean 'summary'?"));
    assert!(!world.gentle(&["frobnicate"]).err.contains("did you mean"));
    for bad in [&["help", "bogus"][..], &["completions"], &["completions", "csh"]] {
        assert_eq!(world.gentle(bad).code, 2);
    }
}

#[test]
fn a_path_that_we_type_or_offer_to_paste_is_one_unchanged_word_in_every_shell() {
    let world = stand_in();
    for shell in ["bash", "zsh", "fish"] {
        for path in ["", "/a b", r"/ends\", r"/two\\", r"/a\'; echo ran #", "/it's $(echo ran) *"] {
            let line = format!("printf '<%s>' {}", gentle_status::text::shell_word(path));
            assert_eq!(
                Ran::of(world.command(shell).args(["-c", &line])).ok(),
                format!("<{path}>"),
                "{shell}"
            );
        }
    }
}
