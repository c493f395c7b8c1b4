//! The daemon's loop: one `poll(2)` over the subscription, requests in flight, git, the request
//! files, signals and a timer.

mod children;
mod conditions;
mod files;

use std::path::{Path, PathBuf};

use crate::daemon::{Action, Build, Daemon, ExitReason, GitOutcome, Mode, PiProcess, RequestId, Successor};
use crate::host::daemon_control;
use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult, shown};
use crate::host::herdr::{Call, Events};
use crate::host::install::payload::BINARY;
use crate::host::install::steady_copy;
use crate::host::processes::{Program, has_living_pi};
use crate::host::state::daemon_lock::{self, DaemonLock};
use crate::host::state::log::Log;
use crate::host::state::{
    GS_SCAN, LOG, NOTICES, RECORDS, REFRESH, marks, records, records as pane_files, refresh,
};
use crate::run::daemon::children::NoticeRuns;
use crate::run::daemon::conditions::ConditionsReader;
use crate::run::daemon::files::DaemonFiles;
use crate::sys::child::Child;
use crate::sys::poll::{InFlight, Interest, Poller, Ready};
use crate::sys::signals::{self, Cue, SignalPipe};
use crate::sys::watch::FolderWatch;
use crate::sys::{clock, file, process};
use crate::time::{Due, Now};
use crate::wire::herdr::Reply;

/// Carries out the actions of a [`Daemon`], and tells it what has happened.
struct Driver<'a> {
    env: &'a Env,
    mode: Mode,
    daemon: Daemon,
    /// `None` for `--once`, which may run beside a daemon.
    lock: Option<DaemonLock>,
    /// `None` for `--once`, which only reads them.
    files: Option<DaemonFiles>,
    log: Log,
    tracing: bool,
    conditions: ConditionsReader,
    successor: Successor,
    /// The plugin's folder, once the steady copy of the binary has been brought up to it.
    followed_root: Option<String>,
    stop: SignalPipe,
    refresh_watch: Option<FolderWatch>,
    events: Option<Events>,
    calls: InFlight<RequestId, Call>,
    gits: InFlight<String, Child>,
    notices: NoticeRuns,
    /// An action was answered on the spot, so the daemon may have more to do.
    poll_again: bool,
}

pub fn run(env: &Env, mode: Mode) -> CommandResult {
    if mode == Mode::Detached {
        // This fails only after a restart in place, when we lead a session already.
        let _ = process::leave_session();
    }
    signals::survive_file_size_limit()?;
    let mut driver = Driver::start(env, mode)?;
    match driver.serve() {
        Ok(ExitReason::Asked | ExitReason::OneFrameDone) => {}
        Ok(ExitReason::HerdrGone) => driver.log.once("leaving: Herdr has gone"),
        Ok(ExitReason::PluginRemoved) => driver.log.once("leaving: the plugin was removed or disabled"),
        Ok(ExitReason::OneFrameFailed(failure)) => {
            return Err(CommandError::new(format!("nothing was drawn: {failure}")));
        }
        Err(failed) => {
            driver.log.once(&failed.message);
            return Err(failed);
        }
    }
    if let Some(lock) = driver.lock {
        lock.release();
    }
    Ok(())
}

fn take_lock(env: &Env, mode: Mode, log: &mut Log) -> Result<DaemonLock, CommandError> {
    // The turn keeps a hook from starting another daemon between the old one's end and our lock.
    let _turn = if mode == Mode::Supervised { daemon_lock::take_turn(env) } else { None };
    if mode == Mode::Supervised
        && let Some(pid) = daemon_lock::holder(env)
        && Program::of(pid) == (Program::Daemon { supervised: false })
    {
        daemon_lock::terminate(pid)?;
    }
    let lock = match DaemonLock::take(env) {
        Ok(Some(lock)) => lock,
        Ok(None) => {
            return Err(CommandError::new("another daemon is already running for this Herdr; exiting"));
        }
        Err(error) => {
            let failed = CommandError::new(format!("cannot write pidfile: {error}"));
            log.once(&failed.message);
            return Err(failed);
        }
    };
    Ok(lock)
}

fn watch_refresh_files(env: &Env, log: &mut Log) -> Option<FolderWatch> {
    match FolderWatch::new(&env.state.server) {
        Ok(watch) => Some(watch),
        Err(error) => {
            log.once(&format!("cannot watch for refresh requests, so rows follow events: {error}"));
            None
        }
    }
}

fn build_at(path: PathBuf) -> Build {
    Build { stamp: file::stamp([&path]), path }
}

fn stamp_if_executable(path: &Path) -> Option<u64> {
    if process::is_executable(path) { Some(file::stamp([path])) } else { None }
}

impl Driver<'_> {
    fn start(env: &Env, mode: Mode) -> Result<Driver<'_>, CommandError> {
        let mut log = Log::new(env.state.path(LOG), "[gentle-status]", env.daemon_verbosity());
        log.record_panics();
        let stop = SignalPipe::new(Cue::End)?;
        let successor = Successor::new(build_at(std::env::current_exe()?));
        let lock = if mode == Mode::Once { None } else { Some(take_lock(env, mode, &mut log)?) };
        let (files, ledger) = if mode == Mode::Once {
            (None, env.state.ledger().unwrap_or_default())
        } else {
            let (files, ledger) = DaemonFiles::open(&env.state, &mut log);
            (Some(files), ledger)
        };
        let refresh_watch = if mode == Mode::Once { None } else { watch_refresh_files(env, &mut log) };
        let config = env.daemon_config().for_mode(mode);
        let mut conditions = ConditionsReader::new(env);
        let daemon = Daemon::new(config, conditions.read(env, &mut log), ledger, env.state.timeline());
        // Whatever folder we were started in must stay free to be unmounted.
        std::env::set_current_dir("/")?;
        Ok(Driver {
            env,
            mode,
            daemon,
            lock,
            files,
            log,
            tracing: env.traces_performance(),
            conditions,
            successor,
            stop,
            refresh_watch,
            followed_root: None,
            events: None,
            calls: InFlight::default(),
            gits: InFlight::default(),
            notices: NoticeRuns::default(),
            poll_again: false,
        })
    }

    fn serve(&mut self) -> Result<ExitReason, CommandError> {
        let mut poller = Poller::new()?;
        self.take_refresh_requests();
        loop {
            let now = clock::now();
            for action in self.daemon.poll(now) {
                if let Some(reason) = self.perform(now, action) {
                    return Ok(reason);
                }
            }
            let ready = poller.wait(self.interest())?;
            self.poll_again = false;
            self.feed(clock::now(), &ready);
        }
    }

    fn interest(&self) -> Interest<'_> {
        let mut interest = Interest::default();
        self.stop.interest(&mut interest);
        if let Some(watch) = &self.refresh_watch {
            watch.interest(&mut interest);
        }
        if let Some(events) = &self.events {
            events.interest(&mut interest);
        }
        self.calls.interest(&mut interest);
        self.gits.interest(&mut interest);
        self.notices.interest(&mut interest);
        interest.until(if self.poll_again { Some(Due::Now.deadline()) } else { self.daemon.deadline() });
        interest
    }

    fn feed(&mut self, now: Now, ready: &Ready) {
        if self.stop.raised(ready) {
            self.daemon.handle_stop(now);
        }
        let written = self.refresh_watch.as_ref().map(|watch| watch.written(ready)).unwrap_or_default();
        // After an overflow, any file may have been written.
        let saw = |wanted: &str| written.iter().any(|name| name.as_deref().is_none_or(|name| name == wanted));
        if saw(REFRESH.name) || saw(GS_SCAN.name) {
            self.take_refresh_requests();
        }
        for why in self.notices.advance(ready, now.boot) {
            self.log.once(&format!("cannot look for notices that are due: {why}"));
        }
        if let Some(events) = &mut self.events
            && let Err(failure) =
                events.advance(ready, now.boot, |event| self.daemon.handle_event(now, Ok(event)))
        {
            self.events = None;
            self.daemon.handle_event(now, Err(failure));
        }
        let replies = self.calls.advance(ready, now.boot);
        if !replies.is_empty() || saw(NOTICES.name) {
            self.daemon.handle_conditions(self.conditions.read(self.env, &mut self.log));
        }
        for (id, outcome) in replies {
            let panes = outcome.as_ref().map_or(&[][..], Reply::panes);
            if !panes.is_empty() {
                let linked = self.daemon.linked_records();
                self.daemon.handle_files(pane_files::of_panes(&self.env.state, panes, &linked));
            }
            self.daemon.handle_reply(now, id, outcome);
        }
        for (folder, output) in self.gits.advance(ready, now.boot) {
            let outcome = match output {
                Ok(output) => GitOutcome::Exited { stdout: output.stdout, stderr: output.stderr },
                Err(error) => GitOutcome::Failed(error.to_string()),
            };
            self.daemon.handle_git(now, &folder, outcome);
        }
    }

    fn perform(&mut self, now: Now, action: Action) -> Option<ExitReason> {
        match action {
            Action::Herdr(id, request) => {
                self.log.debug(|| format!("request {}", request.method()));
                self.calls.push(id, self.env.herdr.call_as(request, self.mode.policy()));
            }
            Action::Subscribe => match self.env.herdr.subscribe() {
                Ok(events) => self.events = Some(events),
                Err(failure) => {
                    self.daemon.handle_event(now, Err(failure));
                    self.poll_again = true;
                }
            },
            Action::Git { folder, args } => {
                let child = children::spawn(self.env, &folder, args);
                self.gits.push(folder, child);
            }
            Action::Stamp { folder, files } => {
                self.daemon.handle_stamp(now, &folder, children::stamp(&files));
                self.poll_again = true;
            }
            Action::FindLivingPi { pane, shell_pid } => {
                let found =
                    if shell_pid.is_some_and(has_living_pi) { PiProcess::Alive } else { PiProcess::Gone };
                self.daemon.handle_living_pi(&pane, found);
                self.poll_again = true;
            }
            Action::SaveLedger(ledger) => {
                if let Some(files) = &mut self.files {
                    files.save_ledger(ledger, &mut self.log);
                }
            }
            Action::SaveTimeline(entries) => {
                if let Some(files) = &self.files {
                    files.save_timeline(&entries, &mut self.log);
                }
            }
            Action::StoreMark(mark) => {
                if let Err(failed) = self.env.state.file(RECORDS).entry(mark.subject.file_name()).store(&mark)
                {
                    self.log.once(&failed.message);
                }
            }
            Action::RemoveMark(subject) => {
                if let Err(error) = marks::remove(&self.env.state, &subject) {
                    self.log.once(&format!("cannot remove a mark: {error}"));
                }
            }
            Action::CloseRecord(session, id) => {
                if let Err(error) = records::close(&self.env.state, session, id) {
                    self.log.once(&format!("cannot close a record: {error}"));
                }
            }
            Action::LogChanges(changes) => {
                if let Some(files) = &self.files {
                    files.log_changes(&changes, &mut self.log);
                }
            }
            Action::Notify => self.notices.start(self.env, self.mode),
            Action::Registered(root) => {
                if let Some(root) = &root {
                    self.follow_install(root);
                }
                self.successor.handle_registered(root.map(|root| build_at(Path::new(&root).join(BINARY))));
            }
            Action::Maintain => {
                self.restart_if_replaced();
                self.catch_up_on_files();
            }
            Action::Frame(frame) => {
                self.log.debug(|| format!("{frame:?}"));
                if self.tracing
                    && let Some(files) = &self.files
                {
                    files.trace(frame, &mut self.log);
                }
            }
            Action::Log(reason) => self.log.once(&reason),
            Action::Exit(reason) => return Some(reason),
        }
        None
    }

    fn follow_install(&mut self, root: &str) {
        if self.lock.is_none() || self.followed_root.as_deref() == Some(root) {
            return;
        }
        match steady_copy::follow(self.env, Path::new(root)) {
            Ok(()) => self.followed_root = Some(root.to_owned()),
            Err(failed) => self.log.once(&format!("the command was not updated: {}", failed.message)),
        }
    }

    fn take_refresh_requests(&mut self) {
        if self.lock.is_none() {
            return;
        }
        if let Some(request) = refresh::take(&self.env.state) {
            self.daemon.handle_refresh(request);
        }
        if refresh::take_gs_scan(&self.env.state) {
            self.daemon.handle_gs_scan();
        }
    }

    /// Turns this process into a newer build, or into its own build again if its lock is no longer
    /// intact, as after the state folder was deleted. Either takes new locks and a new watch.
    fn restart_if_replaced(&mut self) {
        let Some(lock) = &self.lock else { return };
        let binary = match self.successor.newer(stamp_if_executable) {
            Some(newer) => newer,
            None if !lock.is_intact() => self.successor.own_binary(),
            None => return,
        };
        let mode_flag = match self.mode {
            Mode::Supervised => Some("--supervised"),
            Mode::Detached => Some("--detached"),
            Mode::Foreground | Mode::Once => None,
        };
        let error =
            process::replace_with(daemon_control::command(self.env, binary).arg("--run").args(mode_flag));
        self.log.once(&format!("cannot hand over to {}: {error}", shown(binary)));
    }

    /// Writes what could not be written earlier, and reads the refresh files if they cannot be watched.
    fn catch_up_on_files(&mut self) {
        if let Some(lock) = &self.lock
            && let Err(failed) = lock.write_pidfile()
        {
            self.log.once(&failed.message);
        }
        if let Some(files) = &mut self.files {
            files.write_unsaved_ledger(&mut self.log);
            files.tidy(clock::boot(), &mut self.log);
        }
        if self.refresh_watch.is_none() {
            self.take_refresh_requests();
        }
    }
}
