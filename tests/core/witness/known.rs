//! What a user who saw everything knows of one Pi. Nothing here looks at the product.

use gentle_status::agent::Need;

#[derive(Clone, Debug, PartialEq)]
pub enum Left {
    Failure(Option<String>),
    Interruption,
    Finish,
}

#[derive(Debug, Default)]
pub struct Known {
    pub session: String,
    pub is_running: bool,
    pub is_asking: bool,
    /// What the last run left, whether or not the user has dealt with it.
    pub left: Option<Left>,
    pub is_read: bool,
    pub log: Vec<&'static str>,
}

impl Known {
    pub fn new(session: &str) -> Known {
        Known { session: session.to_owned(), ..Known::default() }
    }

    pub fn need(&self) -> Option<Need> {
        match &self.left {
            _ if self.is_asking => Some(Need::Question),
            _ if self.is_running || self.is_read => None,
            Some(Left::Finish) => Some(Need::Finish),
            Some(Left::Failure(_) | Left::Interruption) => Some(Need::Failure),
            None => None,
        }
    }

    pub fn begin(&mut self) {
        self.is_running = true;
        self.left = None;
        self.log.push("working");
    }

    /// `None` is the user's abort.
    pub fn end(&mut self, left: Option<Left>) {
        self.log.push(match left {
            Some(Left::Failure(_)) => "error",
            Some(Left::Interruption) => "interrupted",
            Some(Left::Finish) => "done",
            None => "idle",
        });
        self.is_running = false;
        self.is_asking = false;
        self.left = left;
        self.is_read = false;
    }

    pub fn ask(&mut self) {
        self.is_asking = true;
        self.log.push("ask");
    }

    pub fn answer(&mut self) {
        self.is_asking = false;
        self.log.push(if self.is_running { "working" } else { "idle" });
    }

    /// A key, or the focus, reads a finish and nothing else.
    pub fn look(&mut self) {
        self.is_read |= self.left == Some(Left::Finish);
    }

    pub fn lose_its_pi(&mut self) {
        if self.is_running || self.is_asking {
            self.end(Some(Left::Interruption));
        }
    }

    /// The word that `wait` owes for the last run.
    pub fn outcome(&self) -> &'static str {
        match self.left {
            Some(Left::Failure(_)) => "failed",
            Some(Left::Interruption) => "interrupted",
            Some(Left::Finish) => "done",
            None => "idle",
        }
    }
}
