//! The part of the `herdr` command that the product and the tests use.

use std::path::PathBuf;
use std::process::ExitCode;

use serde_json::{Value, json};

use crate::model::envelope;
use crate::model::release::Release;
use crate::server::{self, installs, plugins};
use crate::world::exchange;

pub fn main() -> ExitCode {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let args: Vec<&str> = args.iter().map(String::as_str).collect();
    let set_enabled = |id: &str, enabled: bool| {
        plugins::edit_registry(|all| {
            all.iter_mut().filter(|it| it["plugin_id"] == id).for_each(|it| it["enabled"] = json!(enabled))
        });
    };
    match args[..] {
        ["--version"] => println!("herdr {}", Release::chosen().version()),
        ["server"] => server::serve(&socket()),
        ["config", "check"] => {
            if let Some((_, problem)) = plugins::config_problem() {
                println!("config: issues found\n{problem}");
                return ExitCode::FAILURE;
            }
        }
        // Each table of keys goes, with every line up to the next header.
        ["config", "reset-keys"] => {
            let path = plugins::herdr_folder().join("config.toml");
            let (mut kept, mut is_in_keys) = (String::new(), false);
            for line in std::fs::read_to_string(&path).unwrap().split_inclusive('\n') {
                if line.starts_with('[') {
                    is_in_keys = line.trim_start_matches('[').starts_with("keys");
                }
                kept += if is_in_keys { "" } else { line };
            }
            std::fs::write(path, kept).unwrap();
        }
        ["plugin", "list", "--json"] => {
            println!(
                "{}",
                envelope(
                    &json!("cli"),
                    Ok(json!({ "type": "plugin_list", "plugins": plugins::registered() }))
                )
            );
        }
        ["plugin", "link", root] => {
            let id = plugins::manifest(root).expect("no manifest there")["id"].clone();
            plugins::edit_registry(|all| {
                all.retain(|plugin| plugin["plugin_id"] != id);
                all.push(json!({ "plugin_id": id, "plugin_root": root, "enabled": true }));
            });
        }
        ["plugin", "install", source, "--yes"] if Release::chosen() == Release::V0_9 => {
            installs::install(source)
        }
        ["plugin", "update", id, "--yes"] if Release::chosen() == Release::V0_9 => {
            installs::update(id);
            if !socket().exists() {
                installs::delete_earlier();
            }
        }
        ["plugin", "uninstall", id] => {
            plugins::edit_registry(|all| all.retain(|plugin| plugin["plugin_id"] != id))
        }
        ["plugin", "enable", id] => set_enabled(id, true),
        ["plugin", "disable", id] => set_enabled(id, false),
        ["machine", "list", "--json"] if Release::chosen() == Release::V0_9 => {
            let saved = plugins::herdr_folder().join("../../saved-machines.json");
            println!("{}", std::fs::read_to_string(saved).unwrap_or_else(|_| "[]".to_owned()));
        }
        ["api", "snapshot"] => return request("session.snapshot", &[]),
        [noun, verb, ref rest @ ..] => return request(&format!("{noun}.{}", verb.replace('-', "_")), rest),
        _ => return ExitCode::from(2),
    }
    ExitCode::SUCCESS
}

fn socket() -> PathBuf {
    let named = std::env::var("HERDR_SESSION")
        .map_or_else(|_| "herdr.sock".to_owned(), |name| format!("sessions/{name}/herdr.sock"));
    std::env::var_os("HERDR_SOCKET_PATH").map_or_else(|| plugins::herdr_folder().join(named), PathBuf::from)
}

fn request(method: &str, args: &[&str]) -> ExitCode {
    let (mut params, mut args) = (json!({}), args.iter().copied());
    while let Some(arg) = args.next() {
        let mut value = || args.next().expect("a flag needs its value");
        match arg.strip_prefix("--") {
            None => params["pane_id"] = json!(arg),
            Some("pane") => params["pane_id"] = json!(value()),
            Some("token") => {
                let (name, text) = value().split_once('=').expect("a token is name=value");
                params["tokens"][name] = json!(text);
            }
            Some("clear-token") => params["tokens"][value()] = Value::Null,
            Some("clear-display-agent") => params["clear_display_agent"] = json!(true),
            Some(flag @ ("seq" | "ttl-ms")) => {
                params[flag.replace('-', "_")] = json!(value().parse::<u64>().unwrap())
            }
            Some(flag) => params[flag.replace('-', "_")] = json!(value()),
        }
    }
    let line = json!({ "id": "cli", "method": method, "params": params });
    let reply =
        exchange(&socket(), &line).unwrap_or_else(|| envelope(&json!("cli"), Err("server_not_running")));
    if reply["error"].is_object() {
        eprintln!("{reply}");
        return ExitCode::FAILURE;
    }
    if reply["result"]["type"] != "ok" {
        println!("{reply}");
    }
    ExitCode::SUCCESS
}
