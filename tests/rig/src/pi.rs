//! The real Pi, from npm, talking to a model on loopback that says what the test tells it to.

use std::cell::RefCell;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::{Value, json};

use crate::world::{Pane, World, repository, wait_until};

/// A version of Pi, and what runs it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Build {
    Pinned,
    /// The pinned Pi on Bun, which is what Pi's standalone binaries are made with.
    Bun,
    /// A version that `tests/hosts` pins, on Node.
    Older(&'static str),
    OlderOnBun(&'static str),
}

impl Build {
    /// Makes this build the world's `pi`.
    pub fn install(self, world: &World) {
        let (modules, hosts) =
            (repository().join("node_modules"), repository().join("tests/hosts/node_modules"));
        let package = match self {
            Build::Pinned | Build::Bun => modules.join("@earendil-works/pi-coding-agent"),
            Build::Older(version) | Build::OlderOnBun(version) => hosts.join(format!("pi-{version}")),
        };
        let cli = package.join("dist/bundle/cli.js");
        assert!(cli.exists(), "{self:?} is not installed: run tests/run");
        let launch = match self {
            Build::Pinned | Build::Older(_) => format!("exec '{}'", modules.join("node/bin/node").display()),
            // Herdr does not know `bun cli.js` for a Pi unless it is told.
            Build::Bun | Build::OlderOnBun(_) => {
                format!("HERDR_AGENT=pi DO_NOT_TRACK=1 exec '{}'", hosts.join(".bin/bun").display())
            }
        };
        world.script("bin/pi", &format!("{launch} '{}' \"$@\"", cli.display()));
    }
}

/// An extension that `tests/hosts` pins.
pub fn package(name: &str) -> String {
    let folder = repository().join("tests/hosts/node_modules").join(name);
    assert!(folder.exists(), "{name} is not installed: run tests/run");
    folder.display().to_string()
}

/// One of the example extensions that come with the pinned Pi.
pub fn example(name: &str) -> String {
    let examples = repository().join("node_modules/@earendil-works/pi-coding-agent/examples/extensions");
    examples.join(name).display().to_string()
}

pub struct Model {
    incoming: Receiver<Prompt>,
    passed_over: RefCell<Vec<Prompt>>,
}

/// A request that Pi is waiting on. The run stands still until it is answered.
pub struct Prompt {
    stream: TcpStream,
    pub body: String,
}

impl Model {
    /// Also puts `pi` on the world's `PATH`, set up for this model and with the test extension.
    pub fn install(world: &World) -> Model {
        Build::Pinned.install(world);
        // Otherwise `pi-subagents` keeps its runs in one folder for all homes.
        world.set("PI_SUBAGENTS_TEMP_ROOT", world.path("subagent-runs"));
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let models = json!([{ "id": "scripted", "contextWindow": 32000, "maxTokens": 1000 }]);
        let url = format!("http://{}/v1", listener.local_addr().unwrap());
        let provider =
            json!({ "baseUrl": url, "api": "openai-completions", "apiKey": "none", "models": models });
        world.write(".pi/agent/models.json", json!({ "providers": { "mock": provider } }).to_string());
        let settings = json!({
            "defaultProvider": "mock", "defaultModel": "scripted", "retry": { "baseDelayMs": 100 },
            "compaction": { "keepRecentTokens": 1 },
        });
        world.write(".pi/agent/settings.json", format!("{settings:#}"));
        world.write(".pi/agent/extensions/gentle-shell.ts", include_str!("../gentle-shell.ts"));

        let (sender, receiver) = channel();
        std::thread::spawn(move || {
            listener.incoming().flatten().filter_map(Prompt::read).try_for_each(|it| sender.send(it).ok())
        });
        Model { incoming: receiver, passed_over: RefCell::default() }
    }

    #[track_caller]
    pub fn asked(&self) -> Prompt {
        self.asked_about("")
    }

    pub fn has_been_asked(&self) -> bool {
        let mut waiting = self.passed_over.borrow_mut();
        waiting.extend(self.incoming.try_iter());
        !waiting.is_empty()
    }

    /// Answers a request about `text` if one has come, for a wake-up that may or may not follow.
    pub fn answer_any(&self, text: &str) {
        let mut waiting = self.passed_over.borrow_mut();
        waiting.extend(self.incoming.try_iter());
        if let Some(at) = waiting.iter().position(|prompt| prompt.first_user_message().contains(text)) {
            waiting.remove(at).say("Noted.");
        }
    }

    /// The oldest request whose first message from the user holds `text`. This tells a delegate's
    /// requests from its principal's.
    #[track_caller]
    pub fn asked_about(&self, text: &str) -> Prompt {
        let mut waiting = self.passed_over.borrow_mut();
        loop {
            if let Some(at) = waiting.iter().position(|prompt| prompt.first_user_message().contains(text)) {
                return waiting.remove(at);
            }
            waiting.push(
                self.incoming.recv_timeout(Duration::from_secs(45)).expect("Pi never called the model"),
            );
        }
    }
}

impl Prompt {
    fn read(stream: TcpStream) -> Option<Prompt> {
        let mut reader = BufReader::new(&stream);
        let headers: Vec<String> =
            reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        let length = headers
            .iter()
            .find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok())?;
        let mut body = String::new();
        reader.take(length).read_to_string(&mut body).ok()?;
        Some(Prompt { stream, body })
    }

    fn first_user_message(&self) -> String {
        let body: Value = serde_json::from_str(&self.body).unwrap();
        let mut messages = body["messages"].as_array().unwrap().iter();
        messages.find(|message| message["role"] == "user").map(Value::to_string).unwrap_or_default()
    }

    pub fn say(self, text: &str) {
        self.stream_back(json!({ "content": text }), "stop");
    }

    /// The answer reaches the output limit.
    pub fn run_out(self) {
        self.stream_back(json!({ "content": "And so" }), "length");
    }

    /// Each is `(call id, tool, arguments)`.
    pub fn call(self, calls: &[(&str, &str, Value)]) {
        self.remark_and_call("", calls);
    }

    pub fn remark_and_call(self, remark: &str, calls: &[(&str, &str, Value)]) {
        let call = |(index, (id, name, arguments)): (usize, &(&str, &str, Value))| json!({ "index": index, "id": id, "type": "function", "function": { "name": name, "arguments": arguments.to_string() } });
        self.stream_back(
            json!({ "content": remark, "tool_calls": calls.iter().enumerate().map(call).collect::<Vec<_>>() }),
            "tool_calls",
        );
    }

    /// The stream ends before the answer does.
    pub fn break_off(self) {
        let chunk = json!({ "choices": [{ "index": 0, "delta": { "content": "And so" } }] });
        self.respond(200, "text/event-stream", &format!("data: {chunk}\n\n"));
    }

    pub fn fail(self, status: u16) {
        self.fail_with(status, "");
    }

    /// A rate limit that says how long it lasts.
    pub fn limit(self, seconds: u32) {
        self.fail_with(429, &format!("\r\nretry-after: {seconds}"));
    }

    pub fn last_user_text(&self) -> String {
        let body: Value = serde_json::from_str(&self.body).unwrap();
        let last = body["messages"].as_array().unwrap().iter().rfind(|message| message["role"] == "user");
        let content = &last.unwrap()["content"];
        content.as_str().or(content[0]["text"].as_str()).unwrap().to_owned()
    }

    fn fail_with(self, status: u16, headers: &str) {
        let body = json!({ "error": { "message": format!("status {status}") } });
        self.respond(status, &format!("application/json{headers}"), &body.to_string());
    }

    fn stream_back(self, delta: Value, reason: &str) {
        let chunk = |choice: Value| format!("data: {}\n\n", json!({ "choices": [choice] }));
        let body = chunk(json!({ "index": 0, "delta": delta }))
            + &chunk(json!({ "index": 0, "delta": {}, "finish_reason": reason }));
        let tokens = if reason == "length" { 1000 } else { 10 };
        let usage =
            json!({ "prompt_tokens": 500, "completion_tokens": tokens, "total_tokens": 500 + tokens });
        let body = format!("{body}data: {}\n\n", json!({ "choices": [], "usage": usage }));
        self.respond(200, "text/event-stream", &(body + "data: [DONE]\n\n"));
    }

    fn respond(mut self, status: u16, kind: &str, body: &str) {
        let head = format!(
            "HTTP/1.1 {status} X\r\ncontent-type: {kind}\r\ncontent-length: {}\r\nconnection: close",
            body.len()
        );
        self.stream.write_all(format!("{head}\r\n\r\n{body}").as_bytes()).unwrap();
    }
}

impl Pane<'_> {
    /// How many times a Pi in this pane has finished loading its extensions.
    fn loads(&self) -> usize {
        self.world.read(format!("signals/loaded-{}", self.id)).lines().count()
    }

    #[track_caller]
    pub fn wait_loaded(&self, loads: usize) {
        wait_until(
            "Pi to load",
            || (self.loads(), self.screen()),
            |(seen, screen)| *seen >= loads && screen.contains("scripted") && !screen.contains("Reloading"),
        );
    }

    /// Runs `command`, which starts Pi.
    #[track_caller]
    pub fn start_pi(&self, command: &str) {
        let before = self.loads();
        self.send(&format!("{command}\r"));
        self.wait_loaded(before + 1);
    }

    /// Pi's screen once all that it has drawn so far has arrived, which the echo of a later key proves.
    #[track_caller]
    pub fn drawn_screen(&self) -> String {
        self.send("¶");
        let screen = wait_until("Pi to echo a key", || self.screen(), |screen| screen.contains('¶'));
        self.send("\x7f");
        self.wait_gone("¶");
        screen
    }

    /// Types into Pi's editor. Enter goes separately, or Pi would take it for part of a paste.
    #[track_caller]
    pub fn enter(&self, text: &str) {
        // Herdr's screen has no spaces at the end of a line.
        let echo = text.trim_end();
        let before = self.screen().matches(echo).count();
        self.send(text);
        wait_until(
            &format!("Pi to echo {text:?}"),
            || self.screen(),
            |screen| screen.matches(echo).count() > before,
        );
        self.send("\r");
    }

    /// For `/reload`, `/new` and the like.
    #[track_caller]
    pub fn enter_and_reload(&self, text: &str) {
        let before = self.loads();
        let shown_before = self.screen().matches(text).count();
        self.enter(text);
        // Pi drops keys while it reloads, and a screen that lags would not say so yet.
        self.wait_screen_with("Pi to take the command", |screen| {
            screen.matches(text).count() <= shown_before
        });
        self.wait_loaded(before + 1);
    }
}

impl World {
    /// Lets a call or a task of the test extension end.
    pub fn release(&self, name: &str) {
        self.write(format!("signals/{name}"), "");
    }
}
