//! A prompt on its way, from a paste or an Enter until a run has taken it.
//!
//! Herdr pastes a script's prompt, and presses Enter later. Without this, a run that ends in between
//! would pass for the prompted one.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::stored::record::Event;
use crate::time::Boot;
use crate::wire::fact::{Input, InputSource};

/// Pi has no event for a prompt that comes to nothing, and its extensions can hold one back for seconds.
const TAKEN_WITHIN: Duration = Duration::from_secs(10);
/// A command's prompt follows the Enter that ran it within this time.
const KEY_EXPLAINS_MS: u64 = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum Stage {
    Pasted,
    Entered,
    /// The prompt was entered during a run, which takes it at its next step, however long this one lasts.
    Queued,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Prompts {
    on_its_way: Option<(Stage, Boot)>,
    /// The user has given a prompt since the last run began or ended.
    is_prompted: bool,
    #[serde(skip)]
    news: Vec<Event>,
}

/// An extension sends a prompt both to wake the agent and to carry out the user's command.
pub fn is_users(Input { source, timing }: Input) -> bool {
    source != Some(InputSource::Extension) || timing.key_ms.is_some_and(|key_ms| key_ms < KEY_EXPLAINS_MS)
}

/// A paste is how Herdr types a script's prompt.
pub fn is_pasted(Input { source, timing }: Input) -> bool {
    let is_since_last_prompt = |paste_ms| timing.prompt_ms.is_none_or(|prompt_ms| paste_ms <= prompt_ms);
    source != Some(InputSource::Extension) && timing.paste_ms.is_some_and(is_since_last_prompt)
}

impl Prompts {
    pub fn pasted(&mut self, now: Boot) {
        self.reach(Stage::Pasted, now);
    }

    /// Enter sends what was pasted, though Pi tells nothing of it if it is a command.
    pub fn submitted(&mut self, now: Boot, is_running: bool) {
        if self.on_its_way.is_some() {
            self.entered(now, is_running);
        }
    }

    pub fn entered(&mut self, now: Boot, is_running: bool) {
        self.reach(if is_running { Stage::Queued } else { Stage::Entered }, now);
    }

    pub fn note_input(&mut self, is_users: bool) {
        self.is_prompted |= is_users;
    }

    /// Whether the run that begins now was prompted. Call it at a run's end too.
    pub fn take_prompted(&mut self) -> bool {
        std::mem::take(&mut self.is_prompted)
    }

    pub fn taken(&mut self) {
        if self.on_its_way.take_if(|(stage, _)| *stage != Stage::Pasted).is_some() {
            self.news.push(Event::Taken);
        }
    }

    /// Pi has put what was queued back in the editor.
    pub fn taken_back(&mut self) {
        if self.on_its_way.take_if(|(stage, _)| *stage == Stage::Queued).is_some() {
            self.news.push(Event::Drafted);
        }
    }

    pub fn script_was_heard(&mut self) {
        self.news.push(Event::Message);
    }

    /// A compaction or a question holds a prompt back for as long as it lasts.
    pub fn update(&mut self, now: Boot, is_running: bool, is_held_back: bool) {
        let Some((stage, until)) = &mut self.on_its_way else { return };
        if is_held_back || *stage == Stage::Queued {
            *until = now + TAKEN_WITHIN;
        }
        if *stage == Stage::Queued && !is_running {
            *stage = Stage::Entered;
        }
        if *until <= now {
            self.news.push(if *stage == Stage::Pasted { Event::Drafted } else { Event::NotTaken });
            self.on_its_way = None;
        }
    }

    pub fn is_on_its_way(&self) -> bool {
        self.on_its_way.is_some()
    }

    pub fn deadline(&self) -> Option<Boot> {
        self.on_its_way.filter(|(stage, _)| *stage != Stage::Queued).map(|(_, until)| until)
    }

    pub fn take_news(&mut self) -> Vec<Event> {
        std::mem::take(&mut self.news)
    }

    fn reach(&mut self, stage: Stage, now: Boot) {
        if self.on_its_way.replace((stage, now + TAKEN_WITHIN)).is_none() {
            self.news.push(Event::Input);
        }
    }
}
