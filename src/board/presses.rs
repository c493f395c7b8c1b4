//! What each key does to the board.

use std::time::Duration;

use crate::agent::request::RequestKind;
use crate::agent::{Agent, AgentKey};
use crate::board::answering::Answering;
use crate::board::keys::{Key, Press};
use crate::board::mode::Mode;
use crate::board::state::{Board, DOUBLED_WITHIN, Dismissal, Exit, Purpose};
use crate::channel::Refusal;
use crate::retry;
use crate::time::{Boot, Now};

/// The key of `setup --keys` snoozes for as long.
const SNOOZED_FOR: Duration = Duration::from_secs(30 * 60);

/// The rows that one turn of the wheel scrolls.
const WHEEL_ROWS: isize = 3;

impl Board {
    pub fn handle_press(&mut self, now: Now, mut press: Press) -> Option<Exit> {
        if press.key == Some(Key::NewLine) && !matches!(self.mode, Mode::Prompting(..)) {
            press.key = Some(Key::Enter);
        }
        if self.is_doubled(now.boot, press.key) {
            return None;
        }
        self.refusal = None;
        self.list.touch();
        let was_warned = std::mem::take(&mut self.was_warned);
        let clicked = self.clicked.take();
        let view = self.screen.view();
        let (readiness, overflows, page) = (view.readiness(), view.overflows(), view.page());
        match (&mut self.mode, press.key) {
            (_, Some(Key::Quit)) => return self.leave(Exit::Close, was_warned),
            (Mode::List, key) => {
                let exit = self.press_in_list(now.boot, key?, clicked)?;
                return self.leave(exit, was_warned);
            }
            (Mode::Answering(_), Some(Key::Wheel { is_up, .. })) => self.scroll_by(wheel_rows(is_up)),
            (Mode::Answering(_), Some(Key::PageUp)) if overflows => self.scroll_by(-page),
            (Mode::Answering(_), Some(Key::PageDown)) if overflows => self.scroll_by(page),
            (Mode::Answering(answering), key) if key != Some(Key::Escape) => {
                answering.press(press.stroke?, readiness);
                if key == Some(Key::Enter) {
                    self.ignore_repeats_until = now.boot + DOUBLED_WITHIN;
                }
            }
            (Mode::Prompting(..), Some(Key::Enter)) => self.send_prompt(now.boot),
            (Mode::Prompting(agent, line), Some(Key::Escape)) => {
                self.outgoing.keep_draft(agent.key(), std::mem::take(line));
                self.mode = Mode::List;
            }
            (Mode::Prompting(_, line), key) => line.edit(key?),
            (Mode::Retrying { outage, .. }, Some(Key::Enter)) => {
                let agent_keys = std::mem::take(outage);
                self.retry(now.boot, &agent_keys);
                self.ignore_repeats_until = now.boot + DOUBLED_WITHIN;
            }
            (Mode::Retrying { chosen, .. }, Some(Key::Retry)) => {
                let agent_keys = [chosen.clone()];
                self.retry(now.boot, &agent_keys);
            }
            (Mode::Answering(_) | Mode::Retrying { .. } | Mode::Help, _) => self.mode = Mode::List,
        }
        None
    }

    /// A key that was meant for a dialog must not filter the list, or jump to another agent's question.
    fn is_doubled(&mut self, now: Boot, key: Option<Key>) -> bool {
        let is_doubled = now < self.ignore_repeats_until
            && matches!(
                (&self.mode, key),
                (Mode::List | Mode::Answering(_), Some(Key::Enter))
                    | (Mode::List, Some(Key::Char(_) | Key::Delete))
            );
        let may_be_for_a_dialog = matches!(
            (&self.mode, key),
            (Mode::List, Some(Key::Up | Key::Down | Key::Left | Key::Right | Key::Backspace))
        );
        if is_doubled {
            self.ignore_repeats_until = now + DOUBLED_WITHIN;
        } else if !may_be_for_a_dialog {
            self.ignore_repeats_until = Boot::default();
        }
        is_doubled
    }

    fn leave(&mut self, exit: Exit, was_warned: bool) -> Option<Exit> {
        // No program can move Herdr's window to another server, so such a jump leaves the board open.
        let stays = matches!(&exit, Exit::Jump(agent_key) if agent_key.server.is_some());
        let Some(unfinished) = self.outgoing.unfinished().filter(|_| !was_warned && !stays) else {
            return Some(exit);
        };
        self.was_warned = true;
        self.refusal = Some(format!("Leaving drops {unfinished}; press again to leave"));
        None
    }

    fn press_in_list(&mut self, now: Boot, key: Key, clicked: Option<AgentKey>) -> Option<Exit> {
        let is_over_preview = |row: usize| row >= self.rows.above_list() + self.rows.list;
        let page = self.scroll.page.cast_signed();
        match key {
            Key::Escape | Key::Quit => return Some(Exit::Close),
            Key::PassEscape | Key::NewLine => {}
            Key::Enter => return self.list.selected().map(|agent| Exit::Jump(agent.key())),
            Key::Click { row } => return self.click(row, clicked),
            Key::Wheel { row, is_up } if is_over_preview(row) => self.scroll_by(wheel_rows(is_up)),
            Key::Left => self.scroll_by(-page),
            Key::Right => self.scroll_by(page),
            Key::Up | Key::Wheel { is_up: true, .. } => self.list.move_up(1),
            Key::Down | Key::Wheel { .. } => self.list.move_down(1),
            Key::PageUp => self.list.move_up(self.list.page_rows()),
            Key::PageDown => self.list.move_down(self.list.page_rows()),
            Key::Home => self.list.select(0),
            Key::End => self.list.select(usize::MAX),
            Key::Char('?') if self.list.filter().is_empty() => self.mode = Mode::Help,
            Key::Char(typed) => self.list.push_to_filter(typed),
            Key::Backspace => self.list.pop_from_filter(),
            Key::ClearLine | Key::ClearWord => self.list.clear_filter(),
            Key::Undo => self.undo_dismissal(),
            Key::Dismiss
            | Key::Delete
            | Key::MarkUnread
            | Key::Answer
            | Key::Prompt
            | Key::Retry
            | Key::Snooze => {
                let agent = self.list.selected()?.clone();
                if let Err(why) = self.act_on(now, agent, key) {
                    self.refusal = Some(why);
                }
            }
        }
        None
    }

    /// The preview shows either an answer or the agent's screen.
    fn scroll_by(&mut self, rows: isize) {
        self.scroll.first_row = self.scroll.first_row.saturating_add_signed(rows);
        if let Some(view) = self.list.selected().and_then(|agent| self.screen.view_of(agent)) {
            view.scroll(rows);
        }
    }

    fn act_on(&mut self, now: Boot, agent: Agent, key: Key) -> Result<(), String> {
        match key {
            Key::Snooze if agent.snoozed_until().is_some() => {
                self.requests
                    .push((Purpose::Mark, agent.request(RequestKind::Snooze(agent.need_id, Duration::ZERO))));
            }
            Key::Snooze => {
                self.requests
                    .push((Purpose::Mark, agent.request(RequestKind::Snooze(agent.need_id, SNOOZED_FOR))));
                if agent.need_id.is_some() {
                    self.move_on();
                }
            }
            Key::Answer => {
                self.mode = Mode::Answering(Answering::begin(&agent)?);
                self.answering_generation += 1;
                self.screen.ask_again_for_a_missing_dialog(now);
                self.check_answering(now);
            }
            Key::Prompt => {
                let address = if agent.asks() { Err(Refusal::Asks) } else { agent.address() };
                address.map_err(|why| format!("No prompt: {why}"))?;
                let draft = self.outgoing.take_draft(&agent.key());
                self.mode = Mode::Prompting(Box::new(agent), draft);
            }
            Key::Retry => self.offer_retry(now, &agent)?,
            Key::MarkUnread => {
                self.requests.push((Purpose::Mark, agent.request(RequestKind::MarkUnread(agent.run))))
            }
            _ => {
                let dismissal = Dismissal { agent_key: agent.key(), run: agent.run };
                self.requests.push((
                    Purpose::Dismissal(dismissal),
                    agent.request(RequestKind::Dismiss(agent.need_id)),
                ));
                self.move_on();
            }
        }
        Ok(())
    }

    /// A dismissal that a later run has overtaken is passed over, since there is nothing to bring back.
    fn undo_dismissal(&mut self) {
        while let Some(Dismissal { agent_key, run }) = self.dismissals.pop() {
            if let Some(agent) =
                self.list.find(&agent_key).filter(|agent| agent.run == run && !agent.is_working())
            {
                self.requests.push((Purpose::Mark, agent.request(RequestKind::MarkUnread(agent.run))));
                return self.list.select_key(&agent_key);
            }
        }
        self.refusal = Some("There is no dismissal to undo".to_owned());
    }

    fn send_prompt(&mut self, now: Boot) {
        let Mode::Prompting(agent, line) = &self.mode else { return };
        match self.outgoing.send(agent, line) {
            Ok((number, request)) => {
                self.requests.push((Purpose::Prompt(number), request));
                self.mode = Mode::List;
                self.ignore_repeats_until = now + DOUBLED_WITHIN;
                self.move_on();
            }
            Err(why) => self.refusal = Some(format!("Not sent: {why}")),
        }
    }

    fn offer_retry(&mut self, now: Boot, agent: &Agent) -> Result<(), String> {
        if let Some(why) = retry::why_not(agent) {
            return Err(format!("No retry: {why}"));
        }
        if self.outgoing.is_retrying(&agent.key()) {
            return Err("It is being retried already".to_owned());
        }
        let sharing = self.list.all().iter().filter(|other| agent.shares_cause_with(other)).map(Agent::key);
        let outage: Vec<AgentKey> =
            sharing.filter(|agent_key| !self.outgoing.is_retrying(agent_key)).collect();
        if outage.len() > 1 {
            self.mode = Mode::Retrying { chosen: agent.key(), outage };
        } else {
            self.retry(now, &[agent.key()]);
        }
        Ok(())
    }

    fn retry(&mut self, now: Boot, agent_keys: &[AgentKey]) {
        let agents: Vec<&Agent> =
            agent_keys.iter().filter_map(|agent_key| self.list.find(agent_key)).collect();
        self.outgoing.retry(now, &agents);
        self.mode = Mode::List;
        self.move_on();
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
