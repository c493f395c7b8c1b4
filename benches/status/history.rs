//! Every command and the board, with few agents and with many, and with new records and with full ones.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::thread::sleep;
use std::time::Duration;

use gentle_status::stored::record::{Event, Header, Record, RecordId, RunId, RunOutcome};
use gentle_status::sys::clock;
use gentle_status::time::Moment;
use gentle_status::token::SessionHash;
use gentle_status::wire::fact::IdHash;
use gentle_status::wire::herdr::{PaneId, Place};
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use rig::facts::{asking, bare, session_file, start, turn};
use rig::ssh::Line;
use rig::terminal::Terminal;
use rig::world::{Pane, ScriptedPi, World};

use crate::cpu::cpu_ms;
use crate::figures::{Samples, timed};
use crate::timed_pi::{GAP, RUNS};
use crate::{Binaries, fleet, named_binary};

/// As many as are kept.
const GONE: u64 = 256;
/// With five entries each, a record then holds nearly its most.
const RUNS_IN_A_FULL_RECORD: u64 = 125;

const COMMANDS: [&str; 14] = [
    "log",
    "log --since 1d --json",
    "log w2:p1",
    "board --json",
    "board",
    "summary",
    "whois --all",
    "trace w2:p1",
    "wait w2:p1 --timeout 0",
    "diff w2:p1",
    "unread w2:p1",
    "retry --all",
    "next",
    "doctor",
];
const OVER_THE_LINK: [&str; 3] = ["log --everywhere", "board --json --everywhere", "diff box/w2:p1"];

pub fn measure(binaries: &Binaries) {
    let cases = std::env::var("BENCH_AGENTS").unwrap_or("3,3f,30,30f,100,100f,300,300f".to_owned());
    for case in cases.split(',') {
        let (count, is_full) = (case.trim_end_matches('f').parse().unwrap(), case.ends_with('f'));
        println!("  {count} agents, {} records", if is_full { "full" } else { "new" });
        let world = fleet::new_world(binaries);
        let panes = fleet::open_panes(&world, count);
        world.gentle(&["setup"]).ok();
        let pis: Vec<_> = panes.into_iter().map(|pane| start_agent(pane, is_full)).collect();
        for number in (0..GONE).filter(|_| is_full) {
            let place = Place { pane: PaneId::parse(&format!("gone:p{number}")).unwrap(), terminal: None };
            write_full_record(&world, &format!("gone{number}"), place, "closed");
        }
        // Herdr is still sending the events of the start.
        sleep(Duration::from_millis(50) * count as u32);
        let products: Vec<PathBuf> =
            [binaries.product.clone()].into_iter().chain(named_binary("BENCH_OTHER")).collect();
        for line in COMMANDS {
            println!("    {line}: {}", compare(&products, |product| run(&world, product, line)));
        }
        println!(
            "    one change on an open board: {}",
            compare(&products, |product| one_change(&world, product, &pis))
        );
        let near = fleet::new_world(binaries);
        near.start_herdr().gentle(&["setup"]).ok();
        let _line = Line::open(&near, "box", &world);
        near.gentle(&["machines", "add", "box"]).ok();
        for line in OVER_THE_LINK {
            println!("    {line}: {}", run(&near, &binaries.product, line));
        }
    }
}

fn compare(products: &[PathBuf], measure: impl Fn(&Path) -> String) -> String {
    products.iter().map(|product| measure(product)).collect::<Vec<_>>().join("; the other: ")
}

fn start_agent(pane: Pane<'_>, is_full: bool) -> ScriptedPi<'_> {
    let terminal = pane.record()["terminal_id"].as_str().map(str::to_owned);
    let pi = pane.start_silent();
    if is_full {
        write_full_record(
            pi.world,
            &pi.session,
            Place { pane: PaneId::parse(&pi.id).unwrap(), terminal },
            "jsonl",
        );
    }
    pi.say([start(&pi.session, "startup"), bare("ready")]);
    pi.wait_bound();
    pi
}

/// Its runs are spread over the last twelve hours.
fn write_full_record(world: &World, session: &str, place: Place, ending: &str) {
    let session = SessionHash::of(&session_file(session));
    let id = RecordId(IdHash::of(&session.to_string()).number());
    let began = clock::now().wall.0 - 12 * 3_600_000 + id.0 % 60_000;
    let moment = |run: u64, step: u64| Moment {
        at: gentle_status::time::Wall(began + run * 340_000 + step * 20_000),
        up: None,
    };
    let mut record = Record::new(Header {
        id,
        session,
        inherited_pane: place.pane.clone(),
        place: Some(place),
        name: None,
        project: None,
        opened_at: moment(0, 0).at,
        boot: None,
        carried_over: 0,
    });
    for run in 0..RUNS_IN_A_FULL_RECORD {
        let began = Event::Began(RunId(id.0 ^ run));
        for (step, event) in
            (0..).zip([Event::Input, began, Event::Taken, Event::Ended(RunOutcome::Finished), Event::Key])
        {
            record.push(moment(run, step), event);
        }
    }
    let folder = world.state("records");
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::write(folder.join(format!("{session}.{id}.{ending}")), record.format()).unwrap();
}

fn cpu_ms_of_children() -> f64 {
    let usage = getrusage(UsageWho::RUSAGE_CHILDREN).unwrap();
    (usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1000.0
}

/// GNU time gives the peak, since the kernel's own figure for our children would count this process too.
fn run(world: &World, product: &Path, line: &str) -> String {
    let (mut cpu, mut wall) = (Samples::default(), Samples::default());
    for _ in 0..7 {
        let mut command = world.command(product);
        command.args(line.split(' ')).stdout(Stdio::null()).stderr(Stdio::null());
        let before = cpu_ms_of_children();
        wall.add(timed(|| assert!(matches!(command.status().unwrap().code(), Some(0..=2)), "{line}")));
        cpu.add(cpu_ms_of_children() - before);
    }
    let mut timed = world.command("/usr/bin/time");
    let said =
        timed.args(["-f", "%M"]).arg(product).args(line.split(' ')).stdout(Stdio::null()).output().unwrap();
    let kib: f64 = String::from_utf8_lossy(&said.stderr).lines().last().unwrap().parse().unwrap();
    format!("{:.1} ms, {:.1} ms of CPU, {:.1} MiB", wall.median(), cpu.median(), kib / 1024.0)
}

fn one_change(world: &World, product: &Path, pis: &[ScriptedPi<'_>]) -> String {
    let (pi, agents) = (&pis[1], pis.len());
    world.gentle(&["dismiss", "--all"]).ok();
    pi.say([turn()]);
    pi.wait_row("gentle");
    let mut board = Terminal::open(world.command(product).arg("board"));
    board.wait_screen(|screen| screen.contains("▸ gentle"));
    // The preview of the agent that changes would be measured too.
    board.send("\x1b[B");
    // Herdr replays its last 512 events to each new subscriber, ten a second.
    sleep(Duration::from_secs(2) + Duration::from_millis(100) * (4 * agents).min(512) as u32);
    let is_the_board =
        |process: &rig::procs::Proc| process.list("cmdline") == [product.to_str().unwrap(), "board"];
    let pid = rig::procs::all().into_iter().find(is_the_board).unwrap().pid;
    let before = cpu_ms(pid);
    for asks in [true, false].repeat(RUNS / 3) {
        pi.say([asking(asks)]);
        board.wait_screen(|screen| screen.contains(" ask ") == asks);
        sleep(GAP * 2);
    }
    let each = (cpu_ms(pid) - before) / (2 * (RUNS / 3)) as f64;
    rig::procs::Proc::of(pid).unwrap().signal(nix::sys::signal::Signal::SIGTERM);
    format!("{each:.2} ms of CPU")
}
