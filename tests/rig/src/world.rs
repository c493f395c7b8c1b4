//! A throwaway home with a Herdr in it: the real one if `HERDR_BIN` names it, else the stand-in.

use std::cell::{Cell, RefCell};
use std::fmt::Debug;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::rc::Rc;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::signal::Signal;
use serde_json::{Value, json};

use crate::facts;
use crate::model::release::{self, Release};
use crate::procs::{self, Proc};

/// The stand-in neither counts nor spoils the tests' own requests.
pub const REQUEST_ID: &str = "rig";

/// No update check and no manifest download: Herdr stays off the network.
pub const BASE_CONFIG: &str =
    "onboarding = false\n\n[update]\nversion_check = false\nmanifest_check = false\n";

/// Only a failing test waits this long.
pub(crate) const PATIENCE: Duration = Duration::from_secs(45);

const POLL_VARIABLES: [&str; 2] = ["GENTLE_STATUS_POLL_MS", "GENTLE_STATUS_FAST_POLL_MS"];
const AN_HOUR_MS: &str = "3600000";

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap()
}

pub fn real_herdr() -> Option<PathBuf> {
    std::env::var_os("HERDR_BIN")
        .filter(|path| !path.is_empty())
        .map(|path| fs::canonicalize(path).expect("HERDR_BIN names no file"))
}

/// Cargo builds another package's binary for nobody, so we ask it to.
pub fn stand_in_herdr() -> PathBuf {
    static BUILT: OnceLock<PathBuf> = OnceLock::new();
    let build = || {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["build", "--quiet", "--workspace", "--bin", "stand-in-herdr", "--message-format=json"]);
        cargo.args((!cfg!(debug_assertions)).then_some("--release"));
        let output = cargo.current_dir(repository()).stderr(Stdio::inherit()).output().unwrap();
        let mut messages =
            output.stdout.lines().map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
        messages
            .find_map(|message| message["executable"].as_str().map(PathBuf::from))
            .expect("the stand-in did not build")
    };
    BUILT.get_or_init(build).clone()
}

pub fn exchange(socket: &Path, request: &Value) -> Option<Value> {
    let line = format!("{request}\n");
    let mut stream = UnixStream::connect(socket).ok()?;
    stream.write_all(line.as_bytes()).ok()?;
    stream.set_read_timeout(Some(PATIENCE)).ok()?;
    let mut reply = String::new();
    BufReader::new(stream).read_line(&mut reply).ok()?;
    serde_json::from_str(&reply).ok()
}

/// Waits until `look` gives something that `accept` takes, and shows the last that it gave otherwise.
#[track_caller]
pub fn wait_until<T: Debug>(what: &str, mut look: impl FnMut() -> T, accept: impl Fn(&T) -> bool) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        let seen = look();
        if accept(&seen) {
            return seen;
        }
        assert!(Instant::now() < deadline, "waited in vain for {what}; last saw {seen:#?}");
        std::thread::sleep(Duration::from_millis(15));
    }
}

#[track_caller]
pub fn wait_for<T: Debug + PartialEq<W>, W: Debug>(wanted: W, look: impl FnMut() -> T) {
    wait_until(&format!("{wanted:?}"), look, |seen| *seen == wanted);
}

/// The visible cells, as the sidebar joins them.
pub fn row_of<'a>(tokens: impl Iterator<Item = (&'a str, &'a str)>) -> String {
    let order = [
        "gentle_title_",
        "gentle_age",
        "gentle_changes_added",
        "gentle_changes_deleted",
        "gentle_changes_pull",
    ];
    let place = |name: &str| {
        order.iter().position(|cell| name == *cell || (cell.ends_with('_') && name.starts_with(cell)))
    };
    let mut cells: Vec<_> = tokens.filter_map(|(name, value)| Some((place(name)?, value))).collect();
    cells.sort_unstable();
    cells.iter().map(|(_, value)| *value).collect::<Vec<_>>().join(" · ")
}

#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Ran {
    pub fn of(command: &mut Command) -> Ran {
        Ran::from(command.output().unwrap())
    }

    fn from(output: Output) -> Ran {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Ran { code: output.status.code().unwrap_or(-1), out: text(&output.stdout), err: text(&output.stderr) }
    }

    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, 0, "{self:#?}");
        self.out
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|error| panic!("{error}: {self:#?}"))
    }
}

pub struct Running(pub Child);

impl Running {
    /// The command may stop reading before the end.
    pub fn fed(mut self, input: &[u8]) -> Running {
        let _ = self.0.stdin.take().unwrap().write_all(input);
        self
    }

    pub fn ended(self) -> Ran {
        Ran::from(self.0.wait_with_output().unwrap())
    }

    /// It reads no further, so `ended` gives the rest.
    #[track_caller]
    pub fn next_line(&mut self) -> String {
        let output = self.0.stdout.as_mut().unwrap();
        let patience = PollTimeout::try_from(PATIENCE).unwrap();
        assert_eq!(
            poll(&mut [PollFd::new(output.as_fd(), PollFlags::POLLIN)], patience),
            Ok(1),
            "no line came"
        );
        let mut line = String::new();
        BufReader::with_capacity(1, output).read_line(&mut line).unwrap();
        line
    }
}

struct Home {
    folder: tempfile::TempDir,
    product: PathBuf,
    variables: RefCell<Vec<(String, String)>>,
    serial: Cell<usize>,
}

/// Everything that was started in the home carries its path in `RIG_HOME`, and ends with it.
impl Drop for Home {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let log =
                self.folder.path().join(".local/state/herdr/plugins/herdr-gentle-agents/gentle-status.err");
            eprintln!("gentle-status.err:\n{}", fs::read_to_string(log).unwrap_or_default());
        }
        // A process shows no environment while it is starting another program, so one empty look is not enough.
        let mut empty_looks = 0;
        for _ in 0..50 {
            let left = self.processes();
            empty_looks = if left.is_empty() { empty_looks + 1 } else { 0 };
            if empty_looks == 3 {
                break;
            }
            left.iter().for_each(|process| process.signal(Signal::SIGKILL));
            std::thread::sleep(Duration::from_millis(5));
        }
    }
}

impl Home {
    fn processes(&self) -> Vec<Proc> {
        let mark = format!("RIG_HOME={}", self.folder.path().display());
        procs::all().into_iter().filter(|process| process.list("environ").contains(&mark)).collect()
    }
}

/// Pi keeps each extension that it has compiled under the file's path, so a home that reuses an earlier one's path
/// starts it sooner. It is directly under /tmp, since a socket's path is limited to 107 bytes.
fn first_free_folder() -> tempfile::TempDir {
    let make = |number| {
        tempfile::Builder::new().prefix(&format!("gentle-{number:06}")).rand_bytes(0).tempdir_in("/tmp")
    };
    (0..10_000).find_map(|number| make(number).ok()).expect("no folder can be made in /tmp")
}

/// A home, seen from one of its Herdr sessions.
pub struct World {
    home: Rc<Home>,
    session: Option<String>,
    server: RefCell<Option<Child>>,
}

impl World {
    /// The daemon does not poll here. A poll would mend in seconds whatever an event or a hook failed
    /// to bring about, and so hide it.
    pub fn new(product: impl AsRef<Path>, herdr: &Path) -> World {
        let home = Home {
            folder: first_free_folder(),
            product: product.as_ref().to_owned(),
            variables: RefCell::default(),
            serial: Cell::new(0),
        };
        let world = World { home: Rc::new(home), session: None, server: RefCell::default() };
        world.write(".config/herdr/config.toml", BASE_CONFIG);
        world.write(".pi/agent/settings.json", "{}");
        world.write(
            ".gitconfig",
            "[user]\nname = test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n",
        );
        world.script("scripted/pi", include_str!("../scripted-pi.sh"));
        fs::create_dir(world.path("bin")).unwrap();
        symlink(herdr, world.path("bin/herdr")).unwrap();
        for variable in POLL_VARIABLES {
            world.set(variable, AN_HOUR_MS);
        }
        if Release::chosen() == Release::V0_9 { world.playing_0_9() } else { world }
    }

    /// The stand-in plays Herdr 0.9 here, whatever it plays in the rest of the run.
    pub fn playing_0_9(self) -> World {
        self.set(release::VARIABLE, "0.9");
        self
    }

    pub fn herdr_is_0_9(&self) -> bool {
        self.herdr(&["--version"]).ok().starts_with("herdr 0.9")
    }

    /// Lets the daemon poll as often as it does for a user.
    pub fn with_default_polling(self) -> World {
        self.home.variables.borrow_mut().retain(|(name, _)| !POLL_VARIABLES.contains(&name.as_str()));
        self
    }

    /// Another Herdr server in the same home, not yet started.
    pub fn named_session(&self, name: &str) -> World {
        World { home: self.home.clone(), session: Some(name.to_owned()), server: RefCell::default() }
    }

    /// For everything started from now on.
    pub fn set(&self, name: &str, value: impl AsRef<Path>) -> &World {
        self.home.variables.borrow_mut().push((name.to_owned(), value.as_ref().to_str().unwrap().to_owned()));
        self
    }

    pub fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.home.folder.path().join(relative)
    }

    pub fn product(&self) -> &Path {
        &self.home.product
    }

    pub fn state(&self, name: &str) -> PathBuf {
        self.in_session(self.path(".local/state/herdr/plugins/herdr-gentle-agents")).join(name)
    }

    /// Waits for a file in a state folder. The temporary file of a write under way begins as its target does, and is
    /// told apart by its ending.
    pub fn state_file(&self, folder: &str, start: &str, ending: &str) -> PathBuf {
        let is_wanted = |name: &str| name.starts_with(start) && name.ends_with(ending);
        let find = || {
            let mut entries = fs::read_dir(self.state(folder)).ok()?.flatten();
            entries.find(|entry| is_wanted(&entry.file_name().to_string_lossy())).map(|entry| entry.path())
        };
        wait_until("a stored file", find, Option::is_some).unwrap()
    }

    pub fn socket(&self) -> PathBuf {
        self.in_session(self.path(".config/herdr")).join("herdr.sock")
    }

    fn in_session(&self, folder: PathBuf) -> PathBuf {
        self.session.as_ref().map_or(folder.clone(), |name| folder.join("sessions").join(name))
    }

    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    /// Empty if there is no such file.
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.path(path)).unwrap_or_default()
    }

    pub fn script(&self, path: &str, body: &str) -> PathBuf {
        let path = self.write(path, format!("#!/bin/sh\n{body}\n"));
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path
    }

    /// Nothing of the caller's environment gets through, so no real Herdr, Pi or Moshi is reached.
    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let (home, mut command) = (self.home.folder.path(), Command::new(program.as_ref()));
        // `tests/programs` puts there what the machine lacks.
        let fetched = repository().join("target/test-programs/bin");
        let path = format!("{}/bin:/usr/local/bin:/usr/bin:/bin:{}", home.display(), fetched.display());
        command.env_clear().env("HOME", home).env("RIG_HOME", home).env("PATH", path).env("SHELL", "/bin/sh");
        command
            .env("LANG", "C.UTF-8")
            .env("PI_OFFLINE", "1")
            .env("MOSHI_SOCKET_PATH", self.path("moshi.sock"));
        command
            .envs(self.session.iter().map(|name| ("HERDR_SESSION", name)))
            .envs(self.home.variables.borrow().clone());
        command.current_dir(home).stdin(Stdio::null());
        command
    }

    pub fn gentle(&self, args: &[&str]) -> Ran {
        Ran::of(self.command(self.product()).args(args))
    }

    /// Starts the product, and does not wait for it.
    pub fn spawn(&self, args: &[&str]) -> Running {
        let mut command = self.command(self.product());
        Running(
            command
                .args(args)
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .stderr(Stdio::piped())
                .spawn()
                .unwrap(),
        )
    }

    pub fn herdr(&self, args: &[&str]) -> Ran {
        Ran::of(self.command(self.path("bin/herdr")).args(args))
    }

    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        Ran::of(self.command("/bin/sh").args(["-ec", script])).ok()
    }

    pub fn start_herdr(&self) -> &World {
        let mut server = self.command(self.path("bin/herdr"));
        *self.server.borrow_mut() =
            Some(server.arg("server").stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
        wait_until("Herdr to start", || self.try_call("pane.list", json!({})), Option::is_some);
        self
    }

    pub fn herdr_pid(&self) -> i32 {
        self.server.borrow().as_ref().unwrap().id().cast_signed()
    }

    pub fn stop_herdr(&self) {
        self.herdr(&["server", "stop"]).ok();
        self.server.take().unwrap().wait().unwrap();
        wait_for(false, || self.socket().exists());
    }

    pub fn hand_off(&self) {
        self.herdr(&["server", "live-handoff"]).ok();
    }

    pub fn try_call(&self, method: &str, params: Value) -> Option<Value> {
        let mut reply =
            exchange(&self.socket(), &json!({ "id": REQUEST_ID, "method": method, "params": params }))?;
        reply.get_mut("result").map(Value::take)
    }

    #[track_caller]
    pub fn call(&self, method: &str, params: Value) -> Value {
        let reply =
            exchange(&self.socket(), &json!({ "id": REQUEST_ID, "method": method, "params": params }));
        reply
            .as_ref()
            .and_then(|reply| reply.get("result"))
            .unwrap_or_else(|| panic!("{method} {params}: {reply:?}"))
            .clone()
    }

    /// A shell in a workspace of its own, in a folder called `name`.
    pub fn pane(&self, name: &str) -> Pane<'_> {
        fs::create_dir_all(self.path(name)).unwrap();
        let created = self.call("workspace.create", json!({ "cwd": self.path(name), "focus": false }));
        Pane { world: self, id: created["root_pane"]["pane_id"].as_str().unwrap().to_owned() }
    }

    pub fn processes(&self) -> Vec<Proc> {
        self.home.processes()
    }

    /// This home's processes whose first argument is `argument`.
    pub fn running(&self, argument: &str) -> Vec<Proc> {
        let mut all = self.home.processes();
        all.retain(|process| process.list("cmdline").get(1).is_some_and(|first| first == argument));
        // A process that is about to start a child is briefly there twice.
        let pids: Vec<i32> = all.iter().map(|process| process.pid).collect();
        all.retain(|process| !pids.contains(&process.parent));
        all
    }

    pub fn daemons(&self) -> Vec<Proc> {
        self.running("--run")
    }
}

pub struct Pane<'a> {
    pub world: &'a World,
    pub id: String,
}

impl<'a> Pane<'a> {
    /// Null while Herdr does not answer.
    pub fn record(&self) -> Value {
        self.world.try_call("pane.get", json!({ "pane_id": self.id })).unwrap_or_default()["pane"].clone()
    }

    pub fn row(&self) -> String {
        let record = self.record();
        row_of(
            record["tokens"]
                .as_object()
                .into_iter()
                .flatten()
                .map(|(name, value)| (name.as_str(), value.as_str().unwrap())),
        )
    }

    pub fn token_names(&self) -> Vec<String> {
        self.record()["tokens"].as_object().into_iter().flatten().map(|(name, _)| name.clone()).collect()
    }

    #[track_caller]
    pub fn wait_row(&self, row: &str) {
        wait_for(row, || self.row());
    }

    /// Herdr's `done` counts as `idle`: which of the two it says depends on the focus.
    #[track_caller]
    pub fn wait_native(&self, status: &str) {
        wait_for(status, || {
            self.record()["agent_status"].as_str().unwrap_or_default().replace("done", "idle")
        });
    }

    /// Each of a producer's beats raises the pane's revision.
    #[track_caller]
    pub fn wait_beats(&self, beats: u64) {
        let revision = || self.record()["revision"].as_u64().unwrap();
        let from = revision();
        wait_until("the beats", revision, |now| *now >= from + beats);
    }

    pub fn send(&self, text: &str) {
        self.world.call("pane.send_text", json!({ "pane_id": self.id, "text": text }));
    }

    pub fn screen(&self) -> String {
        self.world.call("pane.read", json!({ "pane_id": self.id, "source": "visible" }))["read"]["text"]
            .as_str()
            .unwrap()
            .to_owned()
    }

    /// A screen can be read while it is half drawn, so this says nothing of the rest of it.
    #[track_caller]
    pub fn wait_screen(&self, text: &str) {
        self.wait_screen_with(&format!("{text:?} on the screen"), |screen| screen.contains(text));
    }

    #[track_caller]
    pub fn wait_screen_with(&self, what: &str, accept: impl Fn(&str) -> bool) {
        wait_until(what, || self.screen(), |screen| accept(screen));
    }

    /// Finds `text` however the terminal has wrapped it between its words.
    #[track_caller]
    pub fn wait_words(&self, text: &str) {
        let words = || self.screen().split_whitespace().collect::<Vec<_>>().join(" ");
        wait_until(&format!("{text:?} on the screen"), words, |words| words.contains(text));
    }

    #[track_caller]
    pub fn wait_gone(&self, text: &str) {
        self.wait_screen_with(&format!("{text:?} to leave the screen"), |screen| !screen.contains(text));
    }

    pub fn focus(&self) {
        self.world.call("pane.focus", json!({ "pane_id": self.id }));
    }

    pub fn set_tokens(&self, source: &str, tokens: Value) {
        self.world
            .call("pane.report_metadata", json!({ "pane_id": self.id, "source": source, "tokens": tokens }));
    }

    pub fn move_beside(&mut self, other: &Pane<'_>) {
        let destination = json!({ "type": "new_tab", "workspace_id": other.record()["workspace_id"] });
        let moved = self.world.call("pane.move", json!({ "pane_id": self.id, "destination": destination }));
        self.id = moved["move_result"]["pane"]["pane_id"].as_str().unwrap().to_owned();
    }

    /// Starts a script that Herdr takes for a Pi, with the real producer inside it.
    pub fn start_scripted(self) -> ScriptedPi<'a> {
        let pi = self.start_silent();
        pi.say([facts::start(&pi.session, "startup"), facts::bare("ready")]);
        pi
    }

    /// As [`Pane::start_scripted`], but the producer has been told nothing yet.
    pub fn start_silent(self) -> ScriptedPi<'a> {
        let serial = &self.world.home.serial;
        let session = format!("s{}", serial.replace(serial.get() + 1));
        let fifo = self.world.path("scripted").join(&session);
        nix::unistd::mkfifo(&fifo, nix::sys::stat::Mode::S_IRWXU).unwrap();
        let input = File::options().read(true).write(true).open(&fifo).unwrap();
        self.send(&format!("~/scripted/pi '{}' {}\r", self.world.product().display(), fifo.display()));
        ScriptedPi { pane: self, input, session }
    }

    /// As [`Pane::start_scripted`], and waits until the session is bound.
    pub fn scripted(self) -> ScriptedPi<'a> {
        let pi = self.start_scripted();
        pi.wait_bound();
        pi
    }
}

pub struct ScriptedPi<'a> {
    pub pane: Pane<'a>,
    pub session: String,
    input: File,
}

impl<'a> std::ops::Deref for ScriptedPi<'a> {
    type Target = Pane<'a>;
    fn deref(&self) -> &Pane<'a> {
        &self.pane
    }
}

impl<'a> ScriptedPi<'a> {
    pub fn say(&self, facts: impl IntoIterator<Item = Value>) {
        self.write(facts.into_iter().map(|fact| format!("{fact}\n")).collect::<String>().as_bytes());
    }

    pub fn write(&self, bytes: &[u8]) {
        (&self.input).write_all(bytes).unwrap();
    }

    #[track_caller]
    pub fn wait_bound(&self) {
        wait_for(facts::session_file(&self.session), || self.record()["agent_session"]["value"].clone());
    }

    /// The producer's input ends with no word of a shutdown.
    pub fn crash(self) -> Pane<'a> {
        self.pane
    }
}
