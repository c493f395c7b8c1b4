//! A file's text before and after one write or edit, checked by Gentle Shell's rules.

use serde::Deserialize;

use crate::wire::fact::values::IdHash;

const MAX_TEXT_BYTES: usize = 65_536;
const MAX_LINE_FEEDS: usize = 1999;

/// One write or edit. Neither text is longer than 64 KiB or 2,000 lines.
#[derive(Clone, Debug, PartialEq)]
pub struct ChangeEvidence {
    pub id: IdHash,
    pub file: IdHash,
    pub before: FileText,
    pub after: FileText,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum FileText {
    Text { text: String },
    Absent,
    Unavailable { reason: String },
}

impl FileText {
    /// Empty where there is none.
    pub fn text(&self) -> &str {
        match self {
            FileText::Text { text } => text,
            FileText::Absent | FileText::Unavailable { .. } => "",
        }
    }

    pub fn is_available(&self) -> bool {
        !matches!(self, FileText::Unavailable { .. })
    }

    fn is_valid(&self) -> bool {
        match self {
            FileText::Text { text } => {
                text.len() <= MAX_TEXT_BYTES
                    && !text.contains('\0')
                    && text.matches('\n').count() <= MAX_LINE_FEEDS
            }
            FileText::Absent => true,
            FileText::Unavailable { reason } => javascript_length(reason) <= 200,
        }
    }
}

/// Evidence as it arrives. Gentle Shell skips an invalid record in silence, and so do we.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct EvidenceLine {
    id: String,
    root: String,
    path: String,
    before: FileText,
    after: FileText,
}

impl EvidenceLine {
    pub fn check(self) -> Option<ChangeEvidence> {
        let EvidenceLine { id, root, path, before, after } = self;
        let is_valid = (1..=256).contains(&javascript_length(&id))
            && is_path(&root)
            && root.starts_with('/')
            && is_path(&path)
            && !path.starts_with('/')
            && !path.split(['/', '\\']).any(|part| part == ".." || part == ".git")
            && before.is_valid()
            && after.is_valid();
        if !is_valid {
            return None;
        }
        let file = IdHash::of(&format!("{}/{path}", root.trim_end_matches('/')));
        Some(ChangeEvidence { id: IdHash::of(&id), file, before, after })
    }
}

/// What the extension saw of a file around the calls that were changing it at one time.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(from = "OwnEditLine")]
pub struct OwnEdit {
    /// Gentle Shell uses a call's id as the id of its own evidence.
    pub calls: Vec<IdHash>,
    pub evidence: ChangeEvidence,
}

#[derive(Deserialize)]
struct OwnEditLine {
    id: String,
    calls: Vec<String>,
    path: String,
    before: FileText,
    after: FileText,
}

impl From<OwnEditLine> for OwnEdit {
    fn from(line: OwnEditLine) -> OwnEdit {
        let usable = |text: FileText| {
            if text.is_valid() { text } else { FileText::Unavailable { reason: String::new() } }
        };
        OwnEdit {
            calls: line.calls.iter().map(|call| IdHash::of(call)).collect(),
            evidence: ChangeEvidence {
                id: IdHash::of(&line.id),
                file: IdHash::of(&line.path),
                before: usable(line.before),
                after: usable(line.after),
            },
        }
    }
}

fn is_path(text: &str) -> bool {
    (1..=4096).contains(&javascript_length(text)) && !text.contains(['\0', '\r', '\n'])
}

fn javascript_length(text: &str) -> usize {
    text.encode_utf16().count()
}
