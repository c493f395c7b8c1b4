//! The command lines, variables and actions that a user's scripts and keys may rely on.

use std::fs;

use rig::facts::*;
use rig::pi::Model;
use rig::world::{Ran, ScriptedPi, World, repository, wait_for, wait_until};

use crate::released::{FIRST, RELEASES, Release, SECOND, THIRD, add_the_rival_extensions};
use crate::*;

/// Sets up something for every command to report: `w2:p1` has crashed, `w3:p1` has a question, `tests`
/// has finished and `login` has failed.
fn stage_for_the_commands(world: &World) -> [ScriptedPi<'_>; 3] {
    world.set("GENTLE_PERF_TRACE", "1").set("GENTLE_HERDR_SESSION_WATCH_GRACE_MS", "1");
    add_the_rival_extensions(world);
    world.start_herdr().gentle(&["setup"]).ok();
    world.pane("shell");
    let crashing = world.pane("crashed").scripted();
    crashing.say([turn()]);
    crashing.wait_row("gentle");
    let crashed = crashing.crash();
    wait_until("the record", || ledger(world)["panes"][&crashed.id].clone(), Value::is_object);
    let pi = world.pane("asking").scripted();
    pi.say([turn(), launch("call", WORKER), edit(&pi.session, "file", 3, 1), asking(true)]);
    pi.wait_row("ask · +3 · -1");
    pi.wait_native("blocked");
    let failure = [with(reply("error"), json!({ "cause": "401" })), settle()];
    [pi, ended(world, "tests", [reply("stop"), settle()], "done"), ended(world, "login", failure, "blocked")]
}

fn ended<'a>(world: &'a World, name: &str, ending: [Value; 2], row: &str) -> ScriptedPi<'a> {
    let pi = world.pane(name).scripted();
    pi.say([with(bare("name"), json!({ "name": name }))]);
    pi.say(prompt());
    pi.wait_row("gentle");
    pi.say(ending);
    pi.wait_row(row);
    wait_for(name, || pi.record()["display_agent"].take());
    pi
}

fn run(world: &World, line: &str) -> Ran {
    world.gentle(&line.split_whitespace().collect::<Vec<_>>())
}

fn json_values(text: &str) -> Option<Vec<Value>> {
    serde_json::Deserializer::from_str(text).into_iter().collect::<Result<_, _>>().ok()
}

/// The path and the type of each field, such as `.checks[].name: string`. A null may be any type.
fn fields_of(value: &Value, path: &str) -> Vec<String> {
    let mut fields = vec![path.to_owned()];
    match value {
        Value::Null => {}
        Value::Bool(_) => fields.push(format!("{path}: boolean")),
        Value::Number(_) => fields.push(format!("{path}: number")),
        Value::String(_) => fields.push(format!("{path}: string")),
        Value::Array(items) => {
            fields.extend(items.iter().flat_map(|item| fields_of(item, &format!("{path}[]"))));
        }
        Value::Object(members) => {
            fields.extend(members.iter().flat_map(|(name, it)| fields_of(it, &format!("{path}.{name}"))));
        }
    }
    fields
}

fn check_command_lines(world: &World, release: Release) {
    let _model = Model::install(world);
    world.script("bin/ssh", "exit 255");
    world.script("bin/notify-send", "exit 1");
    let _pis = stage_for_the_commands(world);
    for text in release.text("commands.ndjson").lines() {
        let released: Value = serde_json::from_str(text).unwrap();
        let line = released["line"].as_str().unwrap();
        let ran = run(world, line);
        assert_eq!(released["code"], ran.code, "{line}: {ran:#?}");
        if let Some(out) = released["out"].as_str() {
            assert_eq!(ran.out, out, "{line}");
        }
        for flag in released["flags"].as_array().into_iter().flatten() {
            assert!(ran.out.contains(flag.as_str().unwrap()), "{line} no longer names {flag}");
        }
        if let Some(released_fields) = released["fields"].as_array() {
            let values = json_values(&ran.out).unwrap_or_else(|| panic!("{line}: {ran:#?}"));
            let fields: Vec<String> = values.iter().flat_map(|value| fields_of(value, "")).collect();
            for field in released_fields.iter().map(|field| field.as_str().unwrap().to_owned()) {
                // Of two agents that are both there already, `--any` prints either, and one has no name.
                let is_by_chance = line.contains("--any") && field == ".name: string";
                assert!(
                    is_by_chance || fields.contains(&field),
                    "{line} no longer prints {field}: {}",
                    ran.out
                );
            }
        }
    }
}

#[test]
fn each_command_line_of_the_first_release_exits_as_it_did_and_prints_every_json_field_that_it_did() {
    check_command_lines(&stand_in(), FIRST);
}

#[test]
fn each_command_line_of_the_second_release_exits_as_it_did_and_prints_every_json_field_that_it_did() {
    check_command_lines(&stand_in(), SECOND);
}

/// Notes each variable that our program asks the C library for.
const SPY: &str = r#"#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
char *getenv(const char *name) {
    FILE *notes = strcmp(program_invocation_short_name, "gentle-status") ? NULL : fopen(NOTES, "ae");
    if (notes) {
        fprintf(notes, "%s\n", name);
        fclose(notes);
    }
    return ((char *(*)(const char *))dlsym(RTLD_NEXT, "getenv"))(name);
}
"#;

#[test]
fn each_command_line_of_the_third_release_does_as_it_did_and_each_released_variable_is_read() {
    let world = stand_in();
    world.write("spy.c", SPY);
    world.sh(r#"cc -shared -fPIC "-DNOTES=\"$HOME/variables\"" -o spy.so spy.c -ldl"#);
    world.set("LD_PRELOAD", world.path("spy.so"));
    check_command_lines(&world, THIRD);
    world.gentle(&["remark"]);
    world.gentle(&["moshi", "enable"]).ok();
    let _tells_the_phone = world.pane("phone").scripted();
    wait_until("Moshi's variable", || world.read("variables"), |read| read.contains("MOSHI_SOCKET_PATH"));

    let read = world.read("variables");
    let released = RELEASES.map(|release| release.text("variables.txt")).concat();
    // The extension reads this one, and its own tests depend on that.
    let ours = released.lines().filter(|variable| *variable != "GENTLE_STATUS_BIN");
    let unread: Vec<&str> = ours.filter(|variable| !read.lines().any(|line| line == *variable)).collect();
    assert_eq!(unread, [""; 0]);
}

#[test]
fn each_released_action_is_still_offered() {
    let manifest = fs::read_to_string(repository().join("herdr-plugin/herdr-plugin.toml")).unwrap();
    let manifest: Value = toml::from_str(&manifest).unwrap();
    for action in RELEASES.map(|release| release.text("actions.txt")).concat().lines() {
        assert!(manifest["actions"].as_array().unwrap().iter().any(|it| it["id"] == action), "{action}");
    }
}
