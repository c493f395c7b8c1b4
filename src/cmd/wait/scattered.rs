//! A wait for agents on several servers. Each server waits for its own, and their lines are merged.

use serde_json::{Value as Json, json};

use crate::cmd::cli::{Args, Format};
use crate::cmd::out::{complain, say, say_json};
use crate::cmd::remote::{self, Elsewhere};
use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult};
use crate::host::fleet::relay::{Relayed, Relays};
use crate::wait::{Report, Verdict, WaitOptions, WaitState};
use crate::wire::from_json_text;
use crate::wire::server::Location;

/// The targets of one server, each as it was typed and as it is called there.
struct Group<'a> {
    /// `None` for the command's own.
    location: Option<Location>,
    targets: Vec<(&'a str, &'a str)>,
}

pub struct Targets<'a>(Vec<Group<'a>>);

impl<'a> Targets<'a> {
    /// `None` if they are all on the command's own server.
    pub fn of(env: &Env, args: &'a Args) -> Result<Option<Targets<'a>>, CommandError> {
        let mut groups: Vec<Group<'a>> = Vec::new();
        let mut is_scattered = false;
        for typed in args.targets() {
            let found = remote::locate(env, typed)?;
            is_scattered |= found.is_some();
            let (location, name) =
                found.map_or((None, typed), |Elsewhere { location, name, .. }| (Some(location), name));
            match groups.iter_mut().find(|group| group.location == location) {
                Some(group) => group.targets.push((typed, name)),
                None => groups.push(Group { location, targets: vec![(typed, name)] }),
            }
        }
        Ok(is_scattered.then_some(Targets(groups)))
    }

    /// Tells of the first `count` that end.
    pub fn wait(mut self, env: &Env, args: &Args, mut count: usize, options: &WaitOptions) -> CommandResult {
        let mut relays = Vec::new();
        for (place, group) in self.0.iter().enumerate() {
            let names: Vec<&str> = group.targets.iter().map(|(_, name)| *name).collect();
            let words = [vec!["--json".to_owned()], args.with_targets(&names)].concat();
            relays.push((place, remote::start(env, group.location.as_ref(), "wait", words)?));
        }
        let mut relays = Relays::new(relays)?;
        let mut has_failed = false;
        while count > 0 {
            for (place, relayed) in relays.next_words()? {
                for report in self.0[place].take_reports(relayed).into_iter().take(count) {
                    let outcome = report["outcome"].as_str().unwrap_or_default();
                    let reached = WaitState::parse_list(outcome).and_then(|states| states.first().copied());
                    has_failed |= !reached.is_some_and(|state| Verdict::Reached(state).is_success(options));
                    match args.format() {
                        Format::Text => {
                            say(&format!("{} {outcome}", report["target"].as_str().unwrap_or_default()))?
                        }
                        Format::Json => say_json(&report)?,
                    }
                    count -= 1;
                }
            }
        }
        if has_failed { Err(CommandError::silently()) } else { Ok(()) }
    }
}

impl Group<'_> {
    /// What a server has not told of by its end may well be there still.
    fn take_reports(&mut self, relayed: Relayed) -> Vec<Json> {
        match relayed {
            Relayed::Line(line) => return self.take_report(&line).into_iter().collect(),
            Relayed::Complaint(line) => {
                complain(&line);
                return Vec::new();
            }
            Relayed::Lost { why, .. } => complain(&format!("gentle-status: {why}")),
            Relayed::Ended(_) => {}
        }
        let unknown = |(typed, _): (&str, &str)| {
            let mut report = json!(Report::of_nobody(Verdict::Unknown.word()));
            report["target"] = json!(typed);
            report
        };
        self.targets.drain(..).map(unknown).collect()
    }

    fn take_report(&mut self, line: &str) -> Option<Json> {
        let mut report: serde_json::Map<String, Json> = from_json_text(line).ok()?;
        report.get("outcome")?;
        // The report of a lone target does not name it.
        let place =
            self.targets.iter().position(|(_, name)| report.get("target").is_none_or(|told| told == name))?;
        report.insert("target".to_owned(), json!(self.targets.remove(place).0));
        Some(Json::Object(report))
    }
}
