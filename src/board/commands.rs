//! Our own commands, which the board runs on an agent's server, and what they have said.

use std::collections::BTreeMap;

use crate::agent::request::{CommandLine, Outcome, line_from};
use crate::board::task::TaskForm;
use crate::wire::server::ServerName;

/// Each is a process. A whole board of marked agents fits.
const MAX_RUNNING: usize = 512;
/// No more of them fit on a screen.
const MAX_LINES_KEPT: usize = 64;
/// The largest diff fits, even if each of its bytes has had to be replaced.
const MAX_OUTPUT_BYTES: usize = 32 << 20;

/// What becomes of a command's output.
#[derive(Debug)]
pub enum OutputUse {
    Told,
    Paged,
    /// The new agent shows in the list. If it does not start, the form comes back.
    Task(Box<TaskForm>),
}

#[derive(Debug)]
struct Running {
    server: Option<ServerName>,
    /// Such as `Closing api`.
    doing: String,
    output_use: OutputUse,
    output: String,
    complaint: Option<String>,
}

#[derive(Debug, Default)]
pub struct Commands {
    running: BTreeMap<u64, Running>,
    started: u64,
    /// Answer each with [`handle_outcome`](Self::handle_outcome), under the number that comes with it.
    pub unsent: Vec<(u64, Option<ServerName>, CommandLine)>,
    pub successes: Vec<String>,
    pub failures: Vec<String>,
    /// The forms that have been left with Esc, or whose task did not start.
    pub unstarted_tasks: Vec<TaskForm>,
    /// A text for the user's pager.
    pub page: Option<String>,
}

impl Commands {
    pub fn start(
        &mut self,
        server: Option<ServerName>,
        line: CommandLine,
        doing: String,
        output_use: OutputUse,
    ) -> Result<(), String> {
        if self.running.len() >= MAX_RUNNING {
            return Err("Too many commands are under way already".to_owned());
        }
        self.started += 1;
        self.unsent.push((self.started, server.clone(), line));
        self.running.insert(
            self.started,
            Running { server, doing, output_use, output: String::new(), complaint: None },
        );
        Ok(())
    }

    pub fn handle_outcome(&mut self, number: u64, outcome: Outcome) {
        let Some(running) = self.running.get_mut(&number) else { return };
        match outcome {
            Outcome::Printed(lines) if running.output.len() < MAX_OUTPUT_BYTES => {
                running.output.push_str(&lines)
            }
            Outcome::Printed(_) => {}
            Outcome::Complained(lines) => running.complaint = lines.lines().last().map(str::to_owned),
            last => {
                if let Some(ended) = self.running.remove(&number) {
                    self.conclude(ended, &last);
                }
            }
        }
    }

    /// Whether the board should stay for an outcome. A diff would only go unseen, and a task of this server that
    /// has complained waits for the user to come to its pane.
    pub fn has_unfinished(&self) -> bool {
        self.running.values().any(|running| match running.output_use {
            OutputUse::Told => true,
            OutputUse::Paged => false,
            OutputUse::Task(_) => running.server.is_some() || running.complaint.is_none(),
        })
    }

    /// A command that complains and goes on is waiting for the user, as for Pi's question of trust.
    pub fn progress(&self) -> Option<String> {
        let describe = |running: &Running| match &running.complaint {
            Some(complaint) => format!("{}: {complaint}", running.doing),
            None => format!("{}…", running.doing),
        };
        Some(self.running.values().map(describe).collect::<Vec<_>>().join("  "))
            .filter(|text| !text.is_empty())
    }

    fn conclude(&mut self, ended: Running, last: &Outcome) {
        let Running { server, doing, output_use, output, complaint } = ended;
        let has_failed = *last != Outcome::Exited(0);
        if has_failed {
            let doubt = if last.is_in_doubt() { "may or may not have worked" } else { "failed" };
            let lost = last.complaint().map(|why| format!("{doing} {doubt}: {why}"));
            let why = lost.or(complaint).unwrap_or_else(|| format!("{doing} failed"));
            self.failures.push(line_from(server.as_ref(), &why));
        }
        match output_use {
            OutputUse::Told => {
                self.successes.extend(output.lines().map(|line| line_from(server.as_ref(), line)))
            }
            OutputUse::Paged => self.page = Some(output).filter(|text| !text.is_empty()),
            OutputUse::Task(form) if has_failed => self.unstarted_tasks.push(*form),
            OutputUse::Task(_) => {}
        }
        for lines in [&mut self.successes, &mut self.failures] {
            lines.drain(..lines.len().saturating_sub(MAX_LINES_KEPT));
        }
    }
}
