//! Which of the model's messages answers a script's prompt. One run can hold several prompts.
//!
//! The answer is the first whole one after the prompt with none of its delegates or jobs still open. If the
//! work finishes with no such answer, it is the last text. Work that fails or is aborted has none.

use serde::{Deserialize, Serialize};

use crate::producer::session::delegates::Delegates;
use crate::producer::session::jobs::Jobs;
use crate::stored::record::{Event, RunOutcome};
use crate::wire::fact::{AnswerId, StopReason};

/// The channel sends one prompt a run, and only typed ones can pile up.
const MAX_AWAITED: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum Stage {
    Working,
    /// The model has stopped, and waits for the prompt's delegates or jobs.
    Paused,
    /// Meanwhile it has been given another prompt, to which its next whole answer belongs.
    Interjected,
    /// The model has answered. That is told when anything follows, since a delegate can be listed a moment late.
    Answered,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Awaited {
    message: u64,
    stage: Stage,
    last_text: Option<AnswerId>,
    /// Its own delegates, in the order in which they began. They end where another prompt has come.
    first_delegate: u64,
    last_delegate: Option<u64>,
}

/// The session's work that no model is needed for.
#[derive(Clone, Copy)]
pub struct OpenWork<'a> {
    pub delegates: &'a Delegates,
    pub jobs: &'a Jobs,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Answers {
    awaited: Vec<Awaited>,
    #[serde(skip)]
    news: Vec<Event>,
}

impl Awaited {
    fn waits_for(&self, work: OpenWork<'_>) -> bool {
        let own = self.first_delegate..=self.last_delegate.unwrap_or(u64::MAX);
        work.jobs.hold_the_finish() || work.delegates.any_open_among(own)
    }
}

impl Answers {
    pub fn await_answer_to(&mut self, message: u64, delegates: &Delegates) {
        if self.awaited.len() < MAX_AWAITED {
            self.awaited.push(Awaited {
                message,
                stage: Stage::Working,
                last_text: None,
                first_delegate: delegates.last_order() + 1,
                last_delegate: None,
            });
        }
    }

    /// A prompt of anyone's has reached the model. A wake-up is none.
    pub fn handle_prompt(&mut self, work: OpenWork<'_>) {
        for awaited in &mut self.awaited {
            awaited.last_delegate.get_or_insert(work.delegates.last_order());
            if awaited.stage == Stage::Paused {
                awaited.stage = if awaited.waits_for(work) { Stage::Interjected } else { Stage::Answered };
            }
        }
        self.tell_answered();
    }

    pub fn handle_wake_up(&mut self) {
        self.tell_answered();
    }

    pub fn handle_answer(&mut self, stop: Option<StopReason>, text: Option<AnswerId>, work: OpenWork<'_>) {
        self.tell_answered();
        let is_whole = stop == Some(StopReason::Stop);
        let text = text.filter(|_| !matches!(stop, Some(StopReason::Error | StopReason::Aborted)));
        // An open delegate keeps the run open through an abort, and the run may yet finish for another prompt.
        self.awaited
            .retain(|awaited| stop != Some(StopReason::Aborted) || awaited.stage == Stage::Interjected);
        for awaited in &mut self.awaited {
            if awaited.stage != Stage::Interjected || (is_whole && !awaited.waits_for(work)) {
                awaited.last_text = text.or(awaited.last_text);
            }
            awaited.stage = match awaited.stage {
                Stage::Interjected if !is_whole => Stage::Interjected,
                Stage::Interjected => Stage::Paused,
                _ if !is_whole => Stage::Working,
                _ if awaited.waits_for(work) => Stage::Paused,
                _ => Stage::Answered,
            };
        }
    }

    /// Call after every input.
    pub fn update(&mut self, is_running: bool, work: OpenWork<'_>) {
        for awaited in &mut self.awaited {
            let is_open_after_all = awaited.stage == Stage::Answered && awaited.waits_for(work);
            if is_open_after_all || (!is_running && awaited.stage != Stage::Answered) {
                awaited.stage = Stage::Paused;
            }
        }
    }

    pub fn handle_ending(&mut self, outcome: RunOutcome) {
        if outcome == RunOutcome::Finished {
            self.awaited.iter_mut().for_each(|awaited| awaited.stage = Stage::Answered);
        }
        self.tell_answered();
        self.awaited.clear();
    }

    /// For the producer that follows a `/reload`, which numbers the delegates afresh.
    pub fn handed_over(&self) -> Answers {
        let awaited = self.awaited.iter().map(|awaited| Awaited {
            first_delegate: 0,
            last_delegate: None,
            ..awaited.clone()
        });
        Answers { awaited: awaited.collect(), news: Vec::new() }
    }

    pub fn take_news(&mut self) -> Vec<Event> {
        std::mem::take(&mut self.news)
    }

    fn tell_answered(&mut self) {
        for answered in self.awaited.extract_if(.., |awaited| awaited.stage == Stage::Answered) {
            self.news.push(Event::Replied { message: answered.message, answer: answered.last_text });
        }
    }
}
