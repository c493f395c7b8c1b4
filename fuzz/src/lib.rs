//! What must hold of each parser for any input. The fuzz targets and the seeded tests both call these.

use std::collections::{BTreeMap, BTreeSet};

use gentle_status::agent::Agent;
use gentle_status::agent::request::{Outcome, RequestKind, ServerRequest};
use gentle_status::agent::survey::Survey;
use gentle_status::board::keys::KeyDecoder;
use gentle_status::board::{Board, Looks, Size};
use gentle_status::channel::{self, Prompt};
use gentle_status::daemon::{self, Conditions, Daemon};
use gentle_status::edit::config::keys::Keys;
use gentle_status::edit::config::{Config, MachineCell};
use gentle_status::edit::settings::Settings;
use gentle_status::fleet::FleetEvent;
use gentle_status::fleet::link::{self, Link};
use gentle_status::fleet::ssh::Ssh;
use gentle_status::host::processes::Program;
use gentle_status::host::state::stored_file::SMALL_BYTES;
use gentle_status::producer::{self, Producer, Tuning};
use gentle_status::stored::changes::ChangeLog;
use gentle_status::stored::clock::ClockLead;
use gentle_status::stored::detail::Detail;
use gentle_status::stored::mark::Mark;
use gentle_status::stored::preferences::Preferences;
use gentle_status::stored::record::{self, Extent, Record};
use gentle_status::stored::refresh::{Refresh, pane_line, parse_pid};
use gentle_status::stored::{activity, ledger, old_inbox, timeline, versioned};
use gentle_status::style::{Palette, Style};
use gentle_status::sys::mounts::Mounts;
use gentle_status::sys::process::{ProcessStatus, RunState, parse_cmdline, parse_stat};
use gentle_status::time::{Boot, Now, Wall, Zone};
use gentle_status::token::{
    FreshTokens, Label, ProducerToken, Role, SessionHash, Tokens, TokensToWrite, cell,
};
use gentle_status::wire::fact::{Fact, IdHash, PROTOCOL};
use gentle_status::wire::herdr::{Event, PaneId, Processes, Reply, Request, Snapshot};
use gentle_status::wire::json_line;
use gentle_status::wire::launch::{Launch, LauncherConfig};
use gentle_status::wire::presence::Header;
use gentle_status::wire::server::{Host, Machine, MachineName, SessionName};
use gentle_status::wire::to_extension::ToExtension;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use unicode_width::UnicodeWidthStr;

const NOW: Now = Now { wall: Wall(1_800_000_000_000), boot: Boot(1_000_000_000) };

fn lines(input: &[u8]) -> impl Iterator<Item = &[u8]> {
    input.split(|byte| *byte == b'\n')
}

fn stored(patch: gentle_status::token::Patch) -> BTreeMap<String, String> {
    patch
        .into_iter()
        .filter_map(|(name, value)| Some((name.to_owned(), value?.as_str().to_owned())))
        .collect()
}

/// What parses is written back to something that parses the same; and whatever names a writer is
/// given, a reader gets its first role and its blocking role back.
pub fn token_grammar(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    for signal in ProducerToken::ALL {
        if let Ok(token) = signal.parse(&text) {
            assert_eq!(signal.parse(&token.to_string()), Ok(token));
        }
    }
    if let Ok(paste) = Prompt::parse(&text).and_then(|prompt| prompt.to_paste()) {
        assert!(!paste.trim_start().starts_with(['/', '!']) && !paste.contains('\x1b'));
    }
    let roles: Vec<Role> = text.split('|').filter_map(Role::of_agent).collect();
    let names = text.split('|').filter_map(Label::salvage).collect();
    let status = TokensToWrite { pending: roles.last().cloned(), roles, names, ..TokensToWrite::default() };
    let session = SessionHash::of(&text);
    let tokens = Tokens::from(stored(status.patch(session, NOW.wall)));
    let read = FreshTokens::read(&tokens, Some(session), NOW.wall);
    assert_eq!((&read.dropped[..], read.roles.first()), (&[][..], status.roles.first()));
    assert_eq!(tokens.get(ProducerToken::Names.name()).is_some(), !status.names.is_empty());
    assert!(read.roles.iter().all(|role| status.roles.contains(role)));
    // Two names that agree in their first 22 characters cannot be told apart on the wire.
    let start = |role: Option<Role>| role.map(|role| role.as_str().chars().take(22).collect::<String>());
    assert_eq!(start(read.pending), start(status.pending));
}

/// Feeds lines to a producer whose Herdr accepts everything. Gives its last tokens and checkpoint.
fn produce<'a>(opening: &Value, facts: impl Iterator<Item = &'a [u8]>) -> (BTreeMap<String, String>, String) {
    let config = producer::Config {
        tuning: Tuning::default(),
        pane: PaneId::parse("w1:p1"),
        terminal_session: None,
        salt: 1,
        boot: gentle_status::wire::fact::IdHash::of("boot"),
        clock_lead: None,
        launch: None,
    };
    let mut producer = Producer::new(NOW, config);
    let (mut tokens, mut checkpoint) = (BTreeMap::new(), String::new());
    let mut record_file = Vec::new();
    let opening = [opening.to_string().as_bytes(), br#"{"type":"ready"}"#].map(Fact::parse);
    let within_the_session =
        |fact: &Result<Fact, _>| !matches!(fact, Ok(Fact::Start(_) | Fact::Shutdown { .. }));
    for fact in opening.into_iter().chain(facts.map(Fact::parse).filter(within_the_session)) {
        producer.handle_line(NOW, fact);
        producer.handle_stored(NOW, None, None);
        for _ in 0..2 {
            for action in producer.poll(
                NOW,
                producer::Conditions {
                    sidebar_on: true,
                    phone_on: false,
                    failures: Default::default(),
                    dismissed_at: None,
                    server: 0,
                    moves: 0,
                },
            ) {
                match action {
                    producer::Action::Herdr(lane, Request::ProcessInfo(_)) => {
                        producer.handle_reply(NOW, lane, Ok(Reply::Processes(Processes::default())))
                    }
                    producer::Action::Herdr(lane, Request::Tokens(report)) => {
                        tokens = stored(report.patch);
                        producer.handle_reply(NOW, lane, Ok(Reply::Ok));
                    }
                    producer::Action::Tell(ToExtension::Checkpoint { state, .. }) => checkpoint = state,
                    producer::Action::Record(producer::RecordWrite::Append(lines)) => {
                        record_file.extend(lines)
                    }
                    producer::Action::Record(producer::RecordWrite::Replace(.., whole)) => {
                        record_file = whole
                    }
                    producer::Action::StoreDetail(_, Some(detail)) => {
                        let file = versioned::format(&detail);
                        assert!(
                            file.len() as u64 <= SMALL_BYTES && versioned::parse::<Detail>(&file).is_ok()
                        );
                    }
                    _ => {}
                }
            }
        }
    }
    assert!(record_file.len() as u64 <= record::MAX_BYTES);
    let whole = Record::parse(&record_file, Extent::Whole).expect("the record cannot be read");
    assert_eq!(whole.latest().question.is_some(), tokens.contains_key("gentle_ask_v1"));
    (tokens, checkpoint)
}

/// Every token that any facts lead to is readable, `done` never stands beside open work, and a
/// replacement given the checkpoint says the same.
pub fn fact_stream(input: &[u8]) {
    let mut opening = json!({ "type": "start", "protocol": PROTOCOL, "session_id": "s" });
    let (mut tokens, checkpoint) = produce(&opening, lines(input));
    let read = FreshTokens::read(&tokens.clone().into(), Some(SessionHash::of("s")), NOW.wall);
    assert!(read.dropped.is_empty() && read.work.is_some(), "{tokens:?}");
    assert!(
        read.done.is_none()
            || (!read.orchestrating && read.work == Some(0) && read.ask.is_none() && read.error.is_none())
    );

    opening["checkpoint"] = json!(checkpoint);
    tokens.retain(|name, _| !name.starts_with("gentle_changes_"));
    assert_eq!(produce(&opening, lines(b"")).0, tokens);
}

/// A list loses no pane; whatever Herdr says, the daemon names only its own tokens and sets one
/// word at most, and the board stays inside its width with no control character.
pub fn herdr_wire(input: &[u8]) {
    let conditions = Conditions { sidebar_on: true, ages: true, ..Conditions::default() };
    let mut daemon = Daemon::new(daemon::Config::default(), conditions, ledger::Ledger::new(), Vec::new());
    let mut waiting: Vec<(daemon::RequestId, Request)> = Vec::new();
    for line in lines(input) {
        if let Ok(Reply::Panes(panes)) = Request::ListPanes.read_reply(line) {
            let listed = |json: Value| {
                Some(json["result"].get("panes").or(json["result"].get("agents"))?.as_array()?.len())
            };
            assert!(
                serde_json::from_slice(line)
                    .ok()
                    .and_then(listed)
                    .is_none_or(|count| count == panes.readable.len() + panes.unreadable)
            );
            let herdr = Snapshot { panes: panes.readable, ..Snapshot::default() };
            let agents = Survey { herdr, ..Survey::default() }.agents(NOW.wall);
            check_board(agents, &Outcome::Screen(String::from_utf8_lossy(input).into_owned()));
        }
        daemon.handle_event(NOW, Event::parse(line));
        for _ in 0..2 {
            for (id, request) in waiting.drain(..) {
                daemon.handle_reply(NOW, id, request.read_reply(line));
            }
            for action in daemon.poll(NOW) {
                let daemon::Action::Herdr(ticket, request) = action else { continue };
                waiting.push((ticket, request.clone()));
                if let Request::Tokens(report) = request {
                    assert!(
                        report.patch.len() <= 16
                            && report.patch.iter().all(|(name, _)| cell::owned(name).is_some())
                    );
                    assert!(
                        stored(report.patch).keys().filter(|name| name.starts_with("gentle_title_")).count()
                            <= 1
                    );
                }
            }
        }
    }
}

/// A header vouches for one sequence of bytes and no other, and a list that passes agrees with it.
pub fn presence_files(input: &[u8]) {
    let mut parts = input.splitn(2, |byte| *byte == b'\n');
    let (header, activity) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
    let header =
        String::from_utf8_lossy(header).replace("DIGEST", &format!("{:x}", Sha256::digest(activity)));
    let Ok(parsed) = Header::parse(header.as_bytes(), "hash", NOW.wall) else { return };
    assert!(Header::parse(header.as_bytes(), "another", NOW.wall).is_err());
    assert!(Header::parse(header.as_bytes(), "hash", Wall(NOW.wall.0 + 15_001)).is_err());
    if let Ok(verified) = parsed.clone().verify(activity) {
        let presence = verified.presence();
        assert!(parsed.verify(&[activity, b" "].concat()).is_err());
        let generation =
            serde_json::from_str::<Value>(&header).ok().and_then(|header| header["generation"].as_u64());
        assert!(generation.is_none_or(|generation| generation == presence.generation));
    }
}

/// No name that a process gives itself can forge the fields after it, no pidfile can name a group,
/// and no line of the table of mounts hides the next.
pub fn proc_files(input: &[u8]) {
    let stat = [b"42 (", input, b") T 1 40 30 34816 40 4194560"].concat();
    assert_eq!(
        parse_stat(&stat),
        Some(ProcessStatus {
            name: input.to_vec(),
            state: RunState::Stopped,
            parent: 1,
            group: 40,
            session: Some(30),
            foreground: Some(40)
        })
    );
    let holds = |part: &[u8]| part.is_empty() || input.windows(part.len()).any(|window| window == part);
    assert!(parse_stat(input).is_none_or(|stat| holds(&stat.name)));
    assert!(
        parse_pid(input)
            .is_none_or(|pid| pid > 1 && i32::try_from(pid).is_ok() && holds(pid.to_string().as_bytes()))
    );
    let mounts = Mounts::parse(&[input, b"\nserver:/ /far\\040away nfs4 rw 0 0\n"].concat());
    assert!(!mounts.is_local("/far away/.git".as_ref()));
    assert!(
        Program::from_arguments(&parse_cmdline(input)) == Program::Other
            || (holds(b"gentle-status") && holds(b"\0--run"))
    );
}

/// The user's other bytes are unchanged, applying twice is applying once, and removal undoes it, for
/// the rows and for the keys, whichever of them goes first.
pub fn config_edit(input: &[u8]) {
    let keyed = add_keys(input);
    let machine = [MachineCell::Supported, MachineCell::Unsupported][input.len() % 2];
    let Ok(config) = Config::parse(input).map(|config| config.for_herdr(machine)) else { return };
    let style = Style::all().nth(input.len() % 9).unwrap();
    let snippet = config.snippet(style);
    let Ok(applied) = config.apply(style) else { return };
    let result = Config::parse(applied.as_bytes()).unwrap().for_herdr(machine);
    assert!(
        snippet.is_ok() && result.is_current(style) && result.shows_state() && !result.has_users_pi_rows()
    );
    assert_eq!(result.apply(style).as_ref(), Ok(&applied));
    if config.has_block() {
        return;
    }
    let kept = input.iter().zip(applied.bytes()).take_while(|(before, after)| **before == *after).count();
    assert!(applied.as_bytes().ends_with(&input[kept..]));
    assert_eq!(result.remove().unwrap().as_bytes(), input);
    if let Some(keyed) = keyed {
        let both = add_keys(applied.as_bytes()).unwrap();
        assert_eq!(Config::parse(both.as_bytes()).unwrap().remove().unwrap(), keyed);
    }
}

/// Returns the config with a block of keys, if it had none and could take one.
fn add_keys(input: &[u8]) -> Option<String> {
    let keys = Keys::parse(input).ok()?;
    let added = keys.add()?;
    let result = Keys::parse(added.as_bytes()).unwrap();
    assert_eq!(result.add().as_ref(), Some(&added));
    assert_eq!(result.bound_keys().len(), keys.bound_keys().len() + keys.proposal().len());
    if keys.has_block() {
        assert_eq!(result.remove().ok(), keys.remove().ok());
        return None;
    }
    assert_eq!(result.remove().unwrap().as_bytes(), input);
    Some(added)
}

/// Adding the entry changes nothing else that Pi would read, and removal gives back the same bytes.
pub fn settings_edit(input: &[u8]) {
    const ENTRY: &str = "-extensions/x.ts";
    // The launcher's config is the other JSON file that leads to a Pi home.
    for home in LauncherConfig::parse(input).provisioned {
        assert!(home.starts_with('/'));
        let is_plain = !home.contains(|c: char| c == '\'' || c.is_control());
        assert!(is_plain || Launch::pi(home).restoring("/s.jsonl").is_none());
    }
    let Ok(settings) = Settings::parse(input) else { return };
    let added = settings.add(ENTRY);
    let result = Settings::parse(added.as_bytes()).unwrap();
    assert!(result.excludes(ENTRY));
    let read = |bytes: &[u8]| {
        serde_json::from_str::<Value>(String::from_utf8_lossy(bytes).trim_start_matches('\u{feff}'))
    };
    if let Ok(mut expected) = read(input) {
        let list = expected.as_object_mut().unwrap().entry("extensions").or_insert(json!([]));
        list.as_array_mut().unwrap().push(json!(ENTRY));
        assert_eq!(read(added.as_bytes()).unwrap(), expected);
        assert_eq!(result.remove(ENTRY, settings.emptied_list()).unwrap().as_bytes(), input);
    }
}

/// Our own files read back as they were written, and keys do not depend on how their bytes arrive.
pub fn state_files(input: &[u8]) {
    if let Ok(records) = ledger::parse(input) {
        assert_eq!(ledger::parse(&ledger::format(&records)), Ok(records));
    }
    let carried = old_inbox::convert(Some(input), Some(input), |_| Some(input.to_vec())).unwrap_or_default();
    for record in carried.into_iter().map(|(record, _)| record).chain(Record::parse(input, Extent::Whole)) {
        let last_run = Record::parse(&record.format(), Extent::LastRun).unwrap();
        assert_eq!(
            (last_run.latest().is_open(), last_run.latest().ending),
            (record.latest().is_open(), record.latest().ending)
        );
        assert_eq!(Record::parse(&record.format(), Extent::Whole), Some(record));
    }
    if let Ok(mark) = versioned::parse::<Mark>(input) {
        assert!(!mark.subject.file_name().contains('/'));
        assert_eq!(versioned::parse(&versioned::format(&mark)), Ok(mark));
    }
    let changes = activity::parse(input);
    assert_eq!(activity::parse(&activity::format(&changes)), changes);
    let entries = timeline::parse(input);
    assert_eq!(timeline::parse(&timeline::format(&entries)), entries);
    if let Ok(preferences) = Preferences::parse(input) {
        assert_eq!(Preferences::parse(&preferences.format()), Ok(preferences));
    }
    if let Ok(log) = versioned::parse::<ChangeLog>(input) {
        assert_eq!(versioned::parse(&versioned::format(&log)), Ok(log));
    }
    if let Ok(lead) = versioned::parse::<ClockLead>(input) {
        assert_eq!(versioned::parse(&versioned::format(&lead)), Ok(lead));
    }
    if let Ok(detail) = versioned::parse::<Detail>(input) {
        let activity = detail.work_at(NOW.wall).and_then(|work| work.activity.as_ref());
        let texts = [detail.name.as_ref(), detail.model.as_ref(), activity];
        for text in texts.into_iter().flatten().map(|text| text.as_str()) {
            assert!(text.chars().count() <= 80 && !text.contains(char::is_control), "{text:?}");
        }
    }
    if let Refresh::Panes(panes) = Refresh::parse(input) {
        assert_eq!(panes.iter().map(pane_line).collect::<String>().as_bytes(), input);
    }
    let mut one_by_one = KeyDecoder::default();
    assert_eq!(
        input.iter().flat_map(|byte| one_by_one.feed(NOW.boot, &[*byte])).collect::<Vec<_>>(),
        KeyDecoder::default().feed(NOW.boot, input)
    );
}

/// Whatever comes of its orders, the board stays inside its width with no control character.
fn check_board(agents: Vec<Agent>, outcome: &Outcome) {
    let (size, looks) =
        (Size { width: 60, height: 20 }, Looks { palette: Palette::None, zone: Zone::default() });
    let mut board = Board::default();
    board.handle_event(
        NOW,
        FleetEvent::Agents {
            server: agents.first().and_then(|agent| agent.server.clone()),
            agents,
            daemon_is_running: true,
        },
    );
    for _ in 0..3 {
        for drawn in board.render(NOW.wall, size, looks) {
            assert!(drawn.width() <= 60 && !drawn.contains(char::is_control), "{drawn:?}");
        }
        for (purpose, _) in board.poll(NOW) {
            board.handle_outcome(NOW, purpose, outcome.clone());
        }
    }
}

/// A request or a reply that parses is written back to the same. No prompt holds a control character and no key
/// can stop Pi, and a producer gives each caller at most one last reply, and Pi no prompt after that
/// unless it was queued.
pub fn channel_lines(input: &[u8]) {
    let config = producer::Config {
        tuning: Tuning::default(),
        pane: PaneId::parse("w1:p1"),
        terminal_session: None,
        salt: 1,
        boot: IdHash::of("boot"),
        clock_lead: None,
        launch: None,
    };
    let conditions = producer::Conditions {
        sidebar_on: false,
        phone_on: false,
        failures: Default::default(),
        dismissed_at: None,
        server: 0,
        moves: 0,
    };
    let mut producer = Producer::new(NOW, config);
    let opening = json!({ "type": "start", "protocol": PROTOCOL, "session_id": "s" });
    producer.handle_line(NOW, Fact::parse(&json_line(&opening)));
    producer.handle_stored(NOW, None, None);
    producer.handle_line(NOW, Ok(Fact::Ready));
    let (mut answered, mut queued) = (BTreeSet::new(), BTreeSet::new());
    for (number, line) in (1..).zip(lines(input)) {
        if let Some(reply) = channel::Reply::parse(line) {
            assert_eq!(channel::Reply::parse(&json_line(&reply)), Some(reply));
        }
        match channel::Request::parse(line) {
            Ok(request) => {
                assert_eq!(channel::Request::parse(&json_line(&request)).as_ref(), Ok(&request));
                producer.handle_request(NOW, producer::Caller(number), Ok(request));
            }
            Err(_) => producer.handle_line(NOW, Fact::parse(line)),
        }
        for action in producer.poll(NOW, conditions) {
            match action {
                producer::Action::Reply(caller, reply) if reply.is_last() => {
                    assert!(answered.insert(caller.0));
                    queued.extend((reply == channel::Reply::Queued).then_some(caller.0));
                }
                producer::Action::Tell(ToExtension::Prompt { id, text, .. }) => {
                    assert!(!answered.contains(&id) || queued.contains(&id));
                    assert!(!text.replace(['\n', '\t'], "").contains(char::is_control));
                }
                producer::Action::Tell(ToExtension::Key { key, .. }) => {
                    assert!(!key.contains(['\x03', '\x04', '\x1a']), "{key:?}");
                }
                _ => {}
            }
        }
    }
}

/// Whatever another machine sends, its cards carry its name and no other, and are safe to draw, and an order
/// gets at most one last outcome.
pub fn link_lines(input: &[u8]) {
    let machine = Machine { name: MachineName::parse("box").unwrap(), host: Host::parse("box").unwrap() };
    let mut link: Link<usize> = Link::watching(machine, None);
    let mut ended = BTreeSet::new();
    link.poll(NOW.boot);
    for (number, line) in lines(input).enumerate() {
        link.handle_line(NOW, Ssh::Login, Some(line));
        let request = ServerRequest::Agent(PaneId::parse("w1:p1").unwrap(), RequestKind::ReadScreen);
        link.submit(NOW.boot, number, SessionName::default(), request);
        while let Some(action) = link.poll(NOW.boot) {
            match action {
                link::Action::Emit(FleetEvent::Agents { server, agents, .. }) => {
                    assert_eq!(server.as_ref().unwrap().as_str().split(':').next(), Some("box"));
                    assert!(agents.iter().all(|agent| agent.server == server));
                    check_board(agents, &Outcome::Failed(String::from_utf8_lossy(line).into_owned()));
                }
                link::Action::Emit(FleetEvent::Outcome(order, outcome)) => {
                    assert!(!outcome.is_last() || ended.insert(order))
                }
                link::Action::Emit(FleetEvent::Absent(absence)) => {
                    assert!(!absence.line(NOW.wall).contains(char::is_control))
                }
                _ => {}
            }
        }
    }
}
