//! What a Pi tells of its session when it is asked. None of it is ever stored.

use serde::{Deserialize, Serialize};

use crate::text::ShortText;

/// Names one dialog for as long as it is open. No other ever has the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DialogId(pub u64);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Dialog {
    pub id: DialogId,
    /// All of its lines as Pi drew them, with their colours, and not yet safe for a terminal.
    pub text: String,
}

impl Dialog {
    /// About three thousand full lines. A longer one is answered in its pane.
    pub const MAX_CHARS: usize = 500_000;
}

/// How much a caller wants to know.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    /// The open question, and enough of the answer for one line of a list.
    Glance,
    /// As much of the answer as anyone scrolls through, as Pi renders it at this width, and the files.
    Preview {
        width: usize,
    },
    Whole,
}

impl Scope {
    /// In the units of JavaScript. No model writes an answer as long as the last.
    pub fn max_chars(self) -> usize {
        match self {
            Scope::Glance => 400,
            Scope::Preview { .. } => 64_000,
            Scope::Whole => 4_000_000,
        }
    }

    pub fn rendered_width(self) -> Option<usize> {
        if let Scope::Preview { width } = self { Some(width) } else { None }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Reading {
    /// As the model wrote it or as Pi has rendered it, and not yet safe for a terminal.
    pub answer: Option<String>,
    /// A later prompt has had no answer.
    pub is_of_an_earlier_prompt: bool,
    /// The answer reached the output limit, or is longer than its scope.
    pub is_cut: bool,
    pub files: Vec<ChangedFile>,
    /// What the open question is about.
    pub title: Option<ShortText>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ChangedFile {
    /// `None` where the session no longer leads to the file's name.
    pub path: Option<String>,
    /// `None` where its lines cannot be counted.
    pub added: Option<u64>,
    pub deleted: Option<u64>,
}

impl Reading {
    pub fn latest_answer(&self) -> Option<&str> {
        self.answer.as_deref().filter(|_| !self.is_of_an_earlier_prompt)
    }
}

impl ChangedFile {
    /// Such as `src/a.rs +3 -1`, for a session in `folder`.
    pub fn text(&self, folder: &str) -> String {
        let path = self.path.as_deref().unwrap_or("(a file)");
        let path = path.strip_prefix(folder).and_then(|below| below.strip_prefix('/')).unwrap_or(path);
        let counts = [('+', self.added), ('-', self.deleted)].into_iter();
        let counts =
            counts.filter_map(|(sign, count)| Some(format!(" {sign}{}", count.filter(|it| *it > 0)?)));
        path.to_owned() + &counts.collect::<String>()
    }
}
