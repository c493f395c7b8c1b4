//! What `setup` or `uninstall` is going to do. A dry run prints the same plan that a real one carries out.

use crate::cmd::out::{RELOAD_PI, say, warn_of_failed_backup};
use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult, shown};
use crate::host::install::config_file::Edit;
use crate::host::install::config_keys::ConfigChange;
use crate::host::install::exclusion::EntryRemoval;

/// The steps to take, in order. Adding to a plan changes nothing on the machine.
#[derive(Default)]
pub struct Plan<'a> {
    steps: Vec<Step<'a>>,
    /// Some step has been worth a line, whether or not it has been taken yet.
    pub has_changes: bool,
    edits_config: bool,
    pub pi_must_reload: bool,
    /// Sentences that say what the user must do by hand.
    pub left: Vec<String>,
    /// Printed below everything else, since it ends in lines to paste.
    pub closing_advice: Option<String>,
}

struct Step<'a> {
    /// Reads well after "would", "done:" and "could not". `None` for tidying that is not worth a line.
    what: Option<String>,
    run: Box<dyn FnOnce() -> CommandResult + 'a>,
}

impl<'a> Plan<'a> {
    pub fn step(&mut self, what: String, run: impl FnOnce() -> CommandResult + 'a) {
        self.has_changes = true;
        self.steps.push(Step { what: Some(what), run: Box::new(run) });
    }

    pub fn quiet_step(&mut self, run: impl FnOnce() -> CommandResult + 'a) {
        self.steps.push(Step { what: None, run: Box::new(run) });
    }

    /// The edit is worked out when its turn comes, since an earlier step may change the same file. Only the first
    /// makes a backup, which so has the user's own file.
    pub fn edit_config(
        &mut self,
        env: &'a Env,
        what: String,
        work_out: impl FnOnce() -> Result<Option<Edit>, CommandError> + 'a,
    ) {
        let is_backed_up = std::mem::replace(&mut self.edits_config, true);
        self.step(what, move || {
            let edit = work_out()?.ok_or_else(|| CommandError::new("the file has changed meanwhile"))?;
            if is_backed_up { edit.without_backup() } else { edit }.commit(env, warn_of_failed_backup)
        });
    }

    /// As [`Plan::edit_config`], for a change that may be needless, or left to the user.
    pub fn change_config(
        &mut self,
        env: &'a Env,
        what: String,
        work_out: impl Fn() -> Result<ConfigChange, CommandError> + 'a,
    ) -> CommandResult {
        match work_out()? {
            ConfigChange::None => {}
            ConfigChange::ByHand(advice) => self.left.push(advice),
            ConfigChange::Edit(_) => {
                self.edit_config(env, what, move || work_out().map(ConfigChange::into_edit))
            }
        }
        Ok(())
    }

    /// Lets an extension that we have excluded load again.
    pub fn restore(&mut self, extension: &str, removal: EntryRemoval) {
        if !removal.has_entry {
            return self.quiet_step(move || removal.carry_out());
        }
        self.pi_must_reload = true;
        self.step(format!("switch {extension} back on in {}", shown(&removal.settings)), move || {
            removal.carry_out()
        });
    }

    /// Takes the steps that have been added so far, up to the first that fails.
    pub fn carry_out(&mut self, is_dry_run: bool) -> CommandResult {
        for Step { what, run } in std::mem::take(&mut self.steps) {
            let result = if is_dry_run { Ok(()) } else { run() };
            match (what, result) {
                (None, result) => result?,
                (Some(what), Ok(())) => {
                    say(&format!("{} {what}", if is_dry_run { "would" } else { "done:" }))?
                }
                (Some(what), Err(failed)) => {
                    return Err(CommandError::new(format!("could not {what}: {}", failed.message)));
                }
            }
        }
        Ok(())
    }

    pub fn say_what_is_left(mut self) -> CommandResult {
        self.left.extend(self.pi_must_reload.then(|| RELOAD_PI.to_owned()));
        if !self.left.is_empty() {
            say(&format!("\nLeft for you:\n  - {}", self.left.join("\n  - ")))?;
        }
        self.closing_advice.map_or(Ok(()), |advice| say(&format!("\n{advice}")))
    }
}
