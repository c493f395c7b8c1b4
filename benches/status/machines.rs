//! The board over machines of 100 agents each. Every machine is a home with a real Herdr behind a real `sshd`.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::thread::sleep;
use std::time::Duration;

use rig::facts::{asking, turn};
use rig::ssh::Line;
use rig::terminal::Terminal;
use rig::world::{ScriptedPi, World};

use crate::cpu::cpu_ms;
use crate::figures::{Samples, timed};
use crate::memory::kib;
use crate::timed_pi::{GAP, RUNS};
use crate::{Binaries, fleet};

const MACHINES: usize = 10;
const AGENTS: usize = 100;
const QUIET: Duration = Duration::from_secs(60);

/// This machine has 100 agents too. Every server runs throughout, so only the board's work grows.
pub fn measure(binaries: &Binaries) {
    let near = fleet::new_world(binaries);
    let here = fleet::populate(&near, AGENTS);
    let machines = [(); MACHINES].map(|()| fleet::new_world(binaries));
    let fleets = machines.each_ref().map(|far| fleet::populate(far, AGENTS));
    let changing = [&here[0], &fleets[0][0]];
    for pi in changing {
        pi.say([turn()]);
    }
    // The board's count of questions then tells how many machines it has heard from.
    for pis in &fleets {
        pis[1].say([turn(), asking(true)]);
    }
    let mut lines = Vec::new();
    for (number, far) in machines.iter().enumerate() {
        let name = format!("box{number}");
        lines.push(Line::open(&near, &name, far));
        near.gentle(&["machines", "add", &name]).ok();
        if [1, MACHINES].contains(&lines.len()) {
            println!("  with {} of the machines", lines.len());
            watch(&near, changing, &lines);
        }
    }
    lines[0].hang();
    let first_screen = timed(|| open_board(&near).wait_screen(|screen| screen.contains("gentle")));
    println!("  the first screen while a machine hangs: {first_screen:.0} ms");
}

fn open_board(near: &World) -> Terminal {
    Terminal::open(near.command(near.product()).args(["board", "--everywhere"]))
}

fn watch(near: &World, [here, there]: [&ScriptedPi<'_>; 2], lines: &[Arc<Line>]) {
    let mut board = open_board(near);
    let first_screen = timed(|| board.wait_screen(|screen| screen.contains("gentle")));
    let wait_for_questions =
        |count: usize| board.wait_screen(|screen| screen.contains(&format!(" {count} need")));
    let complete = first_screen + timed(|| wait_for_questions(lines.len()));
    println!("    the first screen: {first_screen:.0} ms; with every agent: {complete:.0} ms");

    let (mut local, mut remote) = (Samples::default(), Samples::default());
    for _ in 0..RUNS {
        for (pi, samples) in [(here, &mut local), (there, &mut remote)] {
            for asks in [true, false] {
                sleep(GAP * 2);
                samples.add(timed(|| {
                    pi.say([asking(asks)]);
                    wait_for_questions(lines.len() + usize::from(asks));
                }));
            }
        }
    }
    let trip = round_trip(near);
    println!("    a change here: {local}\n    a change there: {remote}\n    a round trip: {trip}");
    println!(
        "    {:.2} times, less the round trip (target 1.5)",
        (remote.median() - trip.median()) / local.median()
    );

    let pid = near.running("board")[0].pid;
    let traffic = || lines.iter().map(|line| line.bytes.load(SeqCst)).sum::<usize>();
    // The selected agent's preview is read over its link, so a filter leaves nobody selected.
    board.send("no such agent");
    sleep(GAP * 2);
    let before = (traffic(), cpu_ms(pid));
    sleep(QUIET);
    let (bytes, cpu) = ((traffic() - before.0) / lines.len(), cpu_ms(pid) - before.1);
    println!("    a quiet minute: {bytes} bytes for each machine, and {cpu:.0} ms of the board's CPU");
    println!("    the board: {} KiB resident (target 20480)", kib(pid, "Rss:"));
}

fn round_trip(near: &World) -> Samples {
    let mut ssh = near.command("ssh");
    ssh.args(["box0", "echo; echo ready; cat"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    let mut echo = ssh.spawn().unwrap();
    let mut input = echo.stdin.take().unwrap();
    let mut output = BufReader::new(echo.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert!(output.any(|line| line == "ready"));
    let mut samples = Samples::default();
    for _ in 0..RUNS {
        sleep(GAP / 8);
        samples.add(timed(|| {
            input.write_all(b"\n").unwrap();
            output.next().unwrap();
        }));
    }
    drop(input);
    echo.wait().unwrap();
    samples
}
