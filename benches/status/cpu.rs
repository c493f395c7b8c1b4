//! What 50 working agents cost Herdr, with our producers and our daemon and with its stock extension.

use std::fs::{self, File};
use std::io::Write;
use std::thread::sleep;
use std::time::{Duration, Instant};

use rig::world::Pane;
use serde_json::json;

use crate::{Binaries, fleet, stock};

const PANES: usize = 50;

/// Every timer of ours comes round in this time.
const WINDOW: Duration = Duration::from_secs(180);

/// For Herdr to send the events that it has queued while the agents started.
const SETTLE: Duration = Duration::from_secs(15);

/// A Pi that waits for its model redraws one line this often.
const SPINNER_STEP: Duration = Duration::from_millis(80);
const SPINNER: [char; 10] = ['⠋', '⠙', '⠹', '⠸', '⠼', '⠴', '⠦', '⠧', '⠇', '⠏'];

pub fn with_silent_panes(binaries: &Binaries) {
    measure(binaries, 1.5, |_| sleep);
}

pub fn with_printing_panes(binaries: &Binaries) {
    measure(binaries, 1.25, |fleets| {
        let clients = fleets.each_ref().map(|panes| fleet::attach(panes[0].world));
        for panes in &fleets {
            panes[0].focus();
        }
        let terminals: Vec<File> =
            (0..PANES).flat_map(|at| fleets.each_ref().map(|panes| terminal_of(panes[at]))).collect();
        move |span| {
            spin(&terminals, span);
            assert!(
                clients.iter().all(|client| client.text().contains("Working")),
                "a client shows no spinner"
            );
        }
    });
}

/// The servers run side by side, so that a drift in the machine's speed touches all alike. The third has our
/// tokens and gets no request, which tells what holding them costs. `prepare` returns what passes the time.
fn measure<T: Fn(Duration)>(binaries: &Binaries, target: f64, prepare: impl Fn([Vec<&Pane<'_>>; 3]) -> T) {
    let [with, without, holding] = [(); 3].map(|()| fleet::new_world(binaries));
    let pis = fleet::populate(&with, PANES);
    let [panes, held] = [&without, &holding].map(|world| fleet::open_panes(world, PANES));
    stock::start_agents(&without, &panes, "working");
    stock::start_agents(&holding, &held, "working");
    fleet::set_to_work(&pis);
    for (pi, pane) in pis.iter().zip(&held) {
        pane.set_tokens("copy", pi.pane.record()["tokens"].clone());
    }
    let pass =
        prepare([pis.iter().map(|pi| &pi.pane).collect(), panes.iter().collect(), held.iter().collect()]);
    pass(SETTLE);

    let pids = [with.herdr_pid(), without.herdr_pid(), holding.herdr_pid(), with.daemons()[0].pid];
    let before = pids.map(cpu_ms);
    pass(WINDOW);
    let [ours, stock, tokens_alone, daemon] =
        [0, 1, 2, 3].map(|at| (cpu_ms(pids[at]) - before[at]) * 60.0 / WINDOW.as_secs_f64());
    assert!(pis.iter().all(|pi| pi.row() == "gentle"), "a row has lapsed");
    assert!(held.iter().all(|pane| pane.row() == "gentle"), "a copied row has lapsed");
    assert!(panes.iter().all(|pane| pane.record()["agent_status"] == "working"), "a state has lapsed");
    println!("  Herdr's CPU a minute: {ours:.0} ms with ours, {stock:.0} ms with the stock extension");
    println!("  {:.2} times (target {target})", ours / stock);
    println!(
        "  holding our tokens, with no request: {tokens_alone:.0} ms, {:.2} times",
        tokens_alone / stock
    );
    println!("  the daemon's own CPU a minute: {daemon:.0} ms");
}

fn terminal_of(pane: &Pane<'_>) -> File {
    let info = pane.world.call("pane.process_info", json!({ "pane_id": pane.id }));
    File::options().write(true).open(format!("/proc/{}/fd/1", info["process_info"]["shell_pid"])).unwrap()
}

/// The terminals take turns, since real agents are not in step.
fn spin(terminals: &[File], span: Duration) {
    let began = Instant::now();
    let between = SPINNER_STEP / terminals.len() as u32;
    for (count, mut terminal) in terminals.iter().cycle().enumerate() {
        let due = between * count as u32;
        if due >= span {
            return;
        }
        sleep(due.saturating_sub(began.elapsed()));
        let glyph = SPINNER[count / terminals.len() % SPINNER.len()];
        let frame =
            format!("\x1b[?2026h\r\x1b[2K \x1b[36m{glyph}\x1b[39m Working{:70}\x1b[0m\x1b[?2026l", "");
        terminal.write_all(frame.as_bytes()).unwrap();
    }
}

/// Of all threads, and of the children that have been waited for.
pub fn cpu_ms(pid: i32) -> f64 {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).unwrap();
    let fields = stat.rsplit_once(") ").unwrap().1.split(' ');
    let children_ticks: f64 = fields.skip(13).take(2).map(|ticks| ticks.parse::<f64>().unwrap()).sum();
    let clock = nix::time::clock_getcpuclockid(nix::unistd::Pid::from_raw(pid)).unwrap();
    Duration::from(clock.now().unwrap()).as_secs_f64() * 1000.0 + children_ticks * 10.0
}
