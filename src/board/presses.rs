//! What each key does to the board.

use crate::agent::{Agent, AgentKey};
use crate::board::keys::{Key, Press};
use crate::board::mode::Mode;
use crate::board::state::{Board, DOUBLED_WITHIN, Exit};
use crate::board::verb::Verb;
use crate::time::{Boot, Now};

/// The rows that one turn of the wheel scrolls.
const WHEEL_ROWS: isize = 3;

impl Board {
    pub fn handle_press(&mut self, now: Now, mut press: Press) -> Option<Exit> {
        if press.key == Some(Key::NewLine) && !matches!(self.mode, Mode::Prompting(_) | Mode::NewTask(_)) {
            press.key = Some(Key::Enter);
        }
        if self.is_doubled(now.boot, press.key) {
            return None;
        }
        self.refusal = None;
        self.commands.successes.clear();
        self.list.touch();
        let was_leaving = self.leaving.take().is_some();
        let clicked = self.clicked.take();
        let exit = match (&self.mode, press.key) {
            (_, Some(Key::Quit)) => Some(Exit::Close),
            (Mode::List, Some(Key::Char(pasted))) if press.is_pasted => {
                self.zoomed = None;
                self.list.push_to_filter(pasted);
                None
            }
            (Mode::List, key) if self.zoomed.is_some() => self.press_at_full_size(now.boot, key?),
            (Mode::List, key) => self.press_in_list(now.boot, key?, clicked),
            _ => {
                self.refusal = self.press_in_a_mode(now.boot, press).err();
                None
            }
        };
        self.leave(exit?, was_leaving)
    }

    /// A key that was meant for a dialog must not filter the list, or jump to another agent's question.
    fn is_doubled(&mut self, now: Boot, key: Option<Key>) -> bool {
        let is_doubled = now < self.ignore_repeats_until
            && match (&self.mode, key) {
                (Mode::List | Mode::Answering(_), Some(Key::Enter)) => true,
                (Mode::List, Some(Key::Char(_) | Key::Delete)) => self.follows_a_dialog,
                _ => false,
            };
        let may_be_for_a_dialog = matches!(
            (&self.mode, key),
            (
                Mode::List,
                Some(Key::Up | Key::Down | Key::Tab | Key::BackTab | Key::Left | Key::Right | Key::Backspace)
            )
        );
        if is_doubled {
            self.ignore_repeats_until = now + DOUBLED_WITHIN;
        } else if !may_be_for_a_dialog {
            (self.ignore_repeats_until, self.follows_a_dialog) = (Boot::default(), false);
        }
        is_doubled
    }

    /// What is under way would end with the board, so that waits for it unless the user insists.
    fn leave(&mut self, exit: Exit, insists: bool) -> Option<Exit> {
        // No program can move Herdr's window to another server, so such a jump leaves the board open.
        let stays = matches!(&exit, Exit::Jump(agent_key) if agent_key.server.is_some());
        if insists || stays || !self.has_unfinished() {
            return Some(exit);
        }
        self.leaving = Some((exit, self.count_setbacks()));
        self.refusal = Some("Leaving once all that is under way is done; press again to drop it".to_owned());
        None
    }

    fn press_in_list(&mut self, now: Boot, key: Key, clicked: Option<AgentKey>) -> Option<Exit> {
        let is_over_preview = |row: usize| row >= self.rows.above_list() + self.rows.list;
        match key {
            Key::Escape if self.list.count_marked() > 0 => self.list.clear_marks(),
            Key::Escape => return Some(Exit::Close),
            Key::Click { row } => return self.click(row, clicked),
            Key::Wheel { row, is_up } if is_over_preview(row) => self.scroll_by(wheel_rows(is_up)),
            Key::Up | Key::BackTab | Key::Wheel { is_up: true, .. } => self.list.move_up(1),
            Key::Down | Key::Tab | Key::Wheel { .. } => self.list.move_down(1),
            Key::PageUp => self.list.move_up(self.list.page_rows()),
            Key::PageDown => self.list.move_down(self.list.page_rows()),
            Key::Home => self.list.select(0),
            Key::End => self.list.select(usize::MAX),
            Key::Char('>') => self.zoom(),
            Key::Char(' ') if !self.list.filter_ends_in_a_word() => self.list.toggle_mark(),
            Key::Char(typed) if typed != ';' && (typed != '?' || !self.list.filter().is_empty()) => {
                self.list.push_to_filter(typed);
            }
            Key::Backspace => self.list.pop_from_filter(),
            Key::ClearLine | Key::ClearWord => self.list.clear_filter(),
            _ => return self.press_at_any_size(now, key),
        }
        None
    }

    fn press_at_full_size(&mut self, now: Boot, key: Key) -> Option<Exit> {
        let page = self.scroll.page.cast_signed();
        match key {
            Key::Escape | Key::Char('<' | 'q') => self.zoomed = None,
            Key::Up => self.scroll_by(-1),
            Key::Down => self.scroll_by(1),
            Key::Wheel { is_up, .. } => self.scroll_by(wheel_rows(is_up)),
            Key::PageUp => self.scroll_by(-page),
            Key::PageDown | Key::Char(' ') => self.scroll_by(page),
            Key::Home => self.scroll_by(isize::MIN),
            Key::End => self.scroll_by(isize::MAX),
            Key::Tab => self.zoom_on_the_next(),
            Key::BackTab => {
                self.list.move_up(1);
                self.zoom();
            }
            Key::Char('d') => self.act_on_chosen(now, Verb::Diff),
            _ => return self.press_at_any_size(now, key),
        }
        None
    }

    fn press_at_any_size(&mut self, now: Boot, key: Key) -> Option<Exit> {
        let page = self.scroll.page.cast_signed();
        match key {
            Key::Enter => return self.list.selected().map(|agent| Exit::Jump(agent.key())),
            Key::Left => self.scroll_by(-page),
            Key::Right => self.scroll_by(page),
            Key::Char('?') => self.mode = Mode::Help,
            Key::Char(';') => self.refusal = self.chosen().map(|agents| self.mode = Mode::Menu(agents)).err(),
            Key::Undo => self.undo_dismissal(),
            Key::Delete => self.act_on_chosen(now, Verb::Dismiss),
            Key::Chord(verb) => self.act_on_chosen(now, verb),
            _ => {}
        }
        None
    }

    /// The error says why the key did nothing.
    fn press_in_a_mode(&mut self, now: Boot, press: Press) -> Result<(), String> {
        let view = self.screen.view();
        let (readiness, overflows, page) = (view.readiness(), view.overflows(), view.page());
        if press.key == Some(Key::Enter) {
            self.ignore_repeats_until = now + DOUBLED_WITHIN;
        }
        match (&mut self.mode, press.key) {
            (Mode::Answering(_), Some(Key::Wheel { is_up, .. })) => self.scroll_by(wheel_rows(is_up)),
            (Mode::Answering(_), Some(Key::PageUp)) if overflows => self.scroll_by(-page),
            (Mode::Answering(_), Some(Key::PageDown)) if overflows => self.scroll_by(page),
            (Mode::Answering(answering), key) if key != Some(Key::Escape) => {
                press.stroke.into_iter().for_each(|stroke| answering.press(stroke, readiness));
            }
            (Mode::Prompting(_), Some(Key::Enter)) => return self.send_prompt(),
            (Mode::Prompting(prompting), Some(Key::Chord(Verb::Prompt))) => prompting.steers ^= true,
            (Mode::Prompting(prompting), key) if key != Some(Key::Escape) => {
                key.into_iter().for_each(|key| self.history.edit(&mut prompting.line, key));
            }
            (Mode::NewTask(form), Some(Key::Enter)) if form.is_at_its_prompt() => return self.start_task(),
            (Mode::NewTask(form), key) if key != Some(Key::Escape) => {
                key.into_iter().for_each(|key| form.edit(key));
            }
            _ => return self.end_mode(now, press.key.filter(|_| !press.is_pasted)),
        }
        Ok(())
    }

    /// Any key but those that a mode asks for only leaves it.
    fn end_mode(&mut self, now: Boot, key: Option<Key>) -> Result<(), String> {
        match (std::mem::take(&mut self.mode), key) {
            (Mode::Menu(agents), Some(Key::Char(letter))) => {
                return self.act(
                    now,
                    Verb::of_letter(letter).ok_or(format!("No action has the letter {letter}"))?,
                    agents,
                );
            }
            (Mode::Confirming(Verb::Close, agents), Some(Key::Enter)) => return self.close(&agents, false),
            (Mode::Confirming(Verb::Close, agents), Some(Key::Char('f'))) => {
                return self.close(&agents, true);
            }
            (Mode::Confirming(_, agents), Some(Key::Enter)) => return self.abort(&agents),
            (Mode::Retrying { outage, .. }, Some(Key::Enter)) => self.retry(now, &outage),
            (Mode::Retrying { chosen, .. }, Some(Key::Chord(Verb::Retry))) => self.retry(now, &[chosen]),
            (Mode::Prompting(prompting), _) => {
                self.outgoing.keep_draft(prompting.agents[0].key(), prompting.line)
            }
            (Mode::NewTask(form), _) if !form.prompt().is_empty() => {
                self.commands.unstarted_tasks.push(*form)
            }
            _ => {}
        }
        Ok(())
    }

    fn act_on_chosen(&mut self, now: Boot, verb: Verb) {
        self.refusal = self.chosen().and_then(|agents| self.act(now, verb, agents)).err();
    }

    /// At full size only one agent is shown, so marks do not count.
    fn chosen(&self) -> Result<Vec<Agent>, String> {
        if self.zoomed.is_some() {
            Ok(self.list.selected().into_iter().cloned().collect())
        } else {
            self.list.chosen()
        }
    }

    /// Reading an answer moves its agent down the list, so the next one is the first that has not been shown.
    fn zoom_on_the_next(&mut self) {
        let is_new = |agent: &Agent| self.zoomed.as_ref().is_some_and(|it| !it.shown.contains(&agent.key()));
        let next = self.list.matching().position(is_new);
        match next {
            Some(position) => self.list.select(position),
            None => self.refusal = Some("Every agent in the list has been shown".to_owned()),
        }
        self.zoom();
    }

    /// The preview shows either an answer or the agent's screen.
    fn scroll_by(&mut self, rows: isize) {
        self.scroll.first_row = self.scroll.first_row.saturating_add_signed(rows);
        if let Some(view) = self.list.selected().and_then(|agent| self.screen.view_of(agent)) {
            view.scroll(rows);
        }
        if self.zoomed.is_some() {
            self.zoom();
        }
    }

    /// Only a second click on the same agent jumps, so one that has slid under the pointer is not chosen.
    fn click(&mut self, row: usize, clicked_before: Option<AgentKey>) -> Option<Exit> {
        let position = self.list.visible().nth(row.checked_sub(self.rows.above_list())?)?;
        self.list.select(position);
        self.clicked = self.list.selected().map(Agent::key);
        if self.clicked == clicked_before { clicked_before.map(Exit::Jump) } else { None }
    }
}

fn wheel_rows(is_up: bool) -> isize {
    if is_up { -WHEEL_ROWS } else { WHEEL_ROWS }
}
