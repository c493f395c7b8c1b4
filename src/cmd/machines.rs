//! `machines`: the other machines that `--everywhere` takes in.

use std::ffi::OsStr;

use serde_json::json;

use crate::cmd::cli::{Args, Command, Flag, Format, Group, Handler, Name, Positional, Value, ValueOption};
use crate::cmd::out::{say, say_json};
use crate::fleet::Overview;
use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult};
use crate::host::fleet::{Fleet, ONE_LOOK_TAKES};
use crate::host::install::plugin::run_herdr;
use crate::host::settings;
use crate::stored::settings::MAX_MACHINES;
use crate::sys::clock;
use crate::text::counted;
use crate::wire::List;
use crate::wire::server::{Host, Machine, MachineName, SavedMachine, ServerName};

pub const COMMAND: Command = Command {
    name: Name::Word("machines"),
    group: Group::SetUp,
    summary: "Add, remove or list other machines",
    about: "\
The machines that --everywhere takes in, and that a target such as box/login can
name. HOST is what you would give to ssh, which must get in without asking.",
    parameters: &[&VERB, &HOST, &NAME, &Flag::JSON],
    run: |env, args| args.positional(&VERB)?(env, args),
};

const VERB: Positional<Handler> =
    Positional { name: "verb", value: Value::OneOf(&[("add", add), ("remove", remove), ("list", list)]) };
const HOST: Positional<Host> = Positional {
    name: "host",
    value: Value::Free {
        placeholder: "[HOST]",
        expected: "a host such as box or me@box, which does not begin with a dash",
        parse: |typed| Host::parse(typed.to_str()?),
    },
};
const NAME: ValueOption<MachineName> = ValueOption {
    name: "name",
    value: Value::Free {
        placeholder: "NAME",
        expected: "letters, digits, '.', '-' and '_', but not default or local",
        parse: |typed| MachineName::parse(typed.to_str()?),
    },
    help: "What to call a machine that is added",
};

fn add(env: &Env, args: &Args) -> CommandResult {
    let host = args.positional(&HOST)?;
    let name = args
        .option(&NAME)?
        .or(host.short_name())
        .ok_or_else(|| args.usage_error("that host needs a --name"))?;
    let machine = Machine { name, host };
    let mut settings = settings::read(env)?;
    match settings.machines.iter().find(|other| other.name == machine.name || other.host == machine.host) {
        Some(other) if *other == machine => {}
        Some(other) => {
            return Err(CommandError::new(format!("{} is listed already, as {}", other.host, other.name)));
        }
        None if settings.machines.len() >= MAX_MACHINES => {
            return Err(CommandError::new(format!("there is room for only {MAX_MACHINES} machines")));
        }
        None => {
            settings.machines.push(machine.clone());
            settings::store(env, &settings)?;
        }
    }
    if args.format() == Format::Text {
        say(&format!("added {}", machine.name))?;
    }
    report(env, args, &[machine], &[])
}

fn remove(env: &Env, args: &Args) -> CommandResult {
    let typed = args.positional(&HOST)?;
    let mut settings = settings::read(env)?;
    let by_name = settings.machines.iter().position(|machine| machine.name.as_str() == typed.as_str());
    let Some(place) = by_name.or(settings.machines.iter().position(|machine| machine.host == typed)) else {
        return Err(CommandError::new(format!(
            "{typed} is not listed; `gentle-status machines list` shows those that are"
        )));
    };
    let removed = settings.machines.remove(place);
    settings::store(env, &settings)?;
    match args.format() {
        Format::Json => say_json(&json!({ "removed": removed })),
        Format::Text => say(&format!("removed {}", removed.name)),
    }
}

fn list(env: &Env, args: &Args) -> CommandResult {
    if args.is_given(&HOST) {
        return Err(args.usage_error("list takes no HOST"));
    }
    let machines = settings::read(env)?.machines;
    // A Herdr before 0.9 has no such command.
    let saved = run_herdr(env, &["machine", "list", "--json"].map(OsStr::new)).unwrap_or_default();
    let mut offered = serde_json::from_slice::<List<SavedMachine>>(saved.as_bytes())
        .map(|list| list.readable)
        .unwrap_or_default();
    offered.retain(|saved| machines.iter().all(|machine| machine.host != saved.target));
    if machines.is_empty() && args.format() == Format::Text {
        say("No machine is listed; `gentle-status machines add HOST` adds one.")?;
    }
    report(env, args, &machines, &offered)
}

fn report(env: &Env, args: &Args, machines: &[Machine], offered: &[SavedMachine]) -> CommandResult {
    let overview = <Fleet>::new(env, machines)?.and_machines().look_once(ONE_LOOK_TAKES)?;
    if args.format() == Format::Json {
        let offered: Vec<&Host> = offered.iter().map(|saved| &saved.target).collect();
        return say_json(&json!({ "machines": machines, "absent": overview.absences(), "offered": offered }));
    }
    for machine in machines {
        say(&describe(machine, machines, &overview))?;
    }
    for SavedMachine { label, target } in offered {
        let name = MachineName::parse(label).map(|name| format!(" --name {name}")).unwrap_or_default();
        say(&format!("Herdr also knows {label}: gentle-status machines add {target}{name}"))?;
    }
    Ok(())
}

fn describe(machine: &Machine, machines: &[Machine], overview: &Overview) -> String {
    let is_there = |server: &Option<ServerName>| {
        server.as_ref().and_then(|server| server.locate(machines)?.machine).as_ref() == Some(machine)
    };
    if let Some(absence) = overview.absences().iter().find(|absence| is_there(&absence.server)) {
        return absence.line(clock::now().wall);
    }
    let agents: Vec<_> = overview.agents().into_iter().filter(|agent| is_there(&agent.server)).collect();
    format!("{}: {}, through {}", machine.name, counted(agents.len(), "agent"), machine.host)
}
