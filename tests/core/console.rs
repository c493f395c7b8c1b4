//! A board beside the simulator, which carries out its orders as its real loop would.

use gentle_status::agent::request::{CommandLine, Outcome, RequestKind};
use gentle_status::board::{Board, Exit, Purpose};
use gentle_status::producer::Caller;

use crate::board::{press, screen, show};
use crate::sim::Sim;

pub struct Console {
    pub board: Board,
    pub size: (usize, usize),
    calls: Vec<(usize, Caller, Purpose)>,
    /// The commands that the board has started. A test gives them their outcomes.
    pub commands: Vec<(Purpose, CommandLine)>,
}

impl Console {
    pub fn open(sim: &mut Sim, size: (usize, usize)) -> Console {
        let mut console = Console { board: Board::default(), size, calls: Vec::new(), commands: Vec::new() };
        console.pass_ms(sim, 200);
        console
    }

    pub fn press(&mut self, sim: &mut Sim, keys: &str) -> Option<Exit> {
        let exit = press(sim, &mut self.board, keys);
        self.pass_ms(sim, 100);
        exit
    }

    pub fn shown(&mut self, sim: &Sim) -> String {
        screen(sim, &mut self.board, self.size)
    }

    pub fn selected(&mut self, sim: &Sim) -> String {
        self.shown(sim).lines().find(|line| line.starts_with('▸')).unwrap().to_owned()
    }

    pub fn pass_ms(&mut self, sim: &mut Sim, millis: u64) {
        for _ in 0..millis.div_ceil(10) {
            self.turn(sim);
            sim.pass_ms(10);
        }
    }

    /// As the real loop does when a Pi has not replied in time.
    pub fn give_up_calls(&mut self, sim: &mut Sim) {
        self.calls.iter().for_each(|(pi, caller, _)| sim.hang_up_on(*pi, *caller));
        self.pass_ms(sim, 20);
    }

    /// Each Pi's screen names the dialog that is open there.
    pub fn turn(&mut self, sim: &mut Sim) {
        show(&mut self.board, &sim.survey(), sim);
        for (pi, caller, purpose) in self.calls.clone() {
            for reply in sim.take_replies(pi, caller) {
                self.calls.retain(|(_, other, _)| *other != caller || !reply.is_last());
                self.board.handle_outcome(sim.now, purpose.clone(), Outcome::Reply(reply));
            }
        }
        self.shown(sim);
        self.commands
            .extend(self.board.poll_commands().into_iter().map(|(purpose, _, line)| (purpose, line)));
        for (purpose, order) in self.board.poll(sim.now) {
            let pi = (0..sim.pis.len()).find(|pi| sim.pane(*pi).id == order.agent_key.pane.as_str()).unwrap();
            let marked = |marked: Result<(), _>| {
                marked.map_or_else(|why| Outcome::Failed(format!("{why}")), |()| Outcome::Done)
            };
            let outcome = match order.kind {
                ref task if task.check(&sim.agent(pi)).is_err() => task.check(&sim.agent(pi)).unwrap_err(),
                RequestKind::Dismiss(_) => marked(sim.dismiss(pi)),
                RequestKind::MarkUnread(_) => marked(sim.mark_unread(pi)),
                RequestKind::Snooze(_, span) => marked(sim.snooze(pi, span.as_secs())),
                RequestKind::ReadScreen => Outcome::Screen(match sim.pis[pi].extension.dialog {
                    Some(dialog) => format!("Dialog {dialog}."),
                    None => "The editor.".to_owned(),
                }),
                RequestKind::TypeKey(key) => {
                    sim.pis[pi].extension.keys.push((0, key.as_str().to_owned()));
                    Outcome::Done
                }
                RequestKind::Ask(address, request) => {
                    self.calls.push((pi, sim.call(pi, address, &request), purpose));
                    continue;
                }
            };
            self.board.handle_outcome(sim.now, purpose, outcome);
        }
    }
}
