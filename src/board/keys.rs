//! Keys from a terminal's bytes.

use std::time::Duration;

use crate::board::verb::Verb;
use crate::channel::Keystroke;
use crate::time::{Boot, take_due};

/// Longer than any key's escape sequence.
const MAX_SEQUENCE_BYTES: usize = 32;

/// The rest of a key's sequence comes sooner than this, even over SSH.
const REST_WITHIN: Duration = Duration::from_millis(40);

/// A paste that stalls for this long has lost its end, and must not keep the keyboard.
const PASTE_ENDS_WITHIN: Duration = Duration::from_secs(1);

/// What a key press or the mouse means to the board. Several keys can mean the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Key {
    Char(char),
    Backspace,
    ClearLine,
    Up,
    Down,
    PageUp,
    PageDown,
    Home,
    End,
    Enter,
    NewLine,
    /// The row counts from zero.
    Click {
        row: usize,
    },
    /// One step back, which from the list is out.
    Escape,
    /// Esc for the dialog, since the board keeps the real one.
    PassEscape,
    Quit,
    /// The Ctrl key that a verb has beside its letter in the menu.
    Chord(Verb),
    Undo,
    Tab,
    BackTab,
    Left,
    Right,
    Delete,
    ClearWord,
    /// The wheel has turned over this row.
    Wheel {
        row: usize,
        is_up: bool,
    },
}

/// One press, as the board reads it and as a dialog would be given it. It may be nothing to either.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Press {
    pub key: Option<Key>,
    pub stroke: Option<Keystroke>,
    /// A pasted letter chooses nothing.
    pub is_pasted: bool,
}

/// Turns bytes into keys, and finds the same keys however the bytes are split across reads. The Esc key
/// is also the first byte of other keys, so it is known only when nothing follows by the deadline.
#[derive(Debug, Default)]
pub struct KeyDecoder {
    /// The start of a key whose rest has not come yet.
    partial: Vec<u8>,
    rest_due_at: Option<Boot>,
    /// What is pasted is only ever text, so that a line break in it does not jump.
    is_in_paste: bool,
    follows_return: bool,
}

impl KeyDecoder {
    pub fn feed(&mut self, now: Boot, bytes: &[u8]) -> Vec<Press> {
        let mut keys = Vec::new();
        for byte in bytes {
            keys.extend(self.push(*byte));
        }
        self.rest_due_at = if self.is_in_paste {
            Some(now + PASTE_ENDS_WITHIN)
        } else if self.partial.is_empty() {
            None
        } else {
            Some(now + REST_WITHIN)
        };
        keys
    }

    pub fn deadline(&self) -> Option<Boot> {
        self.rest_due_at
    }

    /// After the deadline, a lone escape byte is the Esc key and any other partial key is dropped.
    pub fn poll(&mut self, now: Boot) -> Option<Press> {
        if !take_due(&mut self.rest_due_at, now) {
            return None;
        }
        let partial = std::mem::take(&mut self.partial);
        let was_in_paste = std::mem::take(&mut self.is_in_paste);
        (partial == b"\x1b" && !was_in_paste).then_some(Press {
            key: Some(Key::Escape),
            stroke: None,
            is_pasted: false,
        })
    }

    /// The arms that return early keep the bytes, because the key is not complete yet.
    fn push(&mut self, byte: u8) -> Option<Press> {
        self.partial.push(byte);
        let key = match &self.partial[..] {
            b"\x1b" | b"\x1b[" | b"\x1bO" => return None,
            // A terminal that knows only the old form of mouse report sends three raw bytes after this.
            [0x1b, b'[', b'M', report @ ..] if report.len() < 3 => return None,
            [0x1b, b'[', b'M', ..] => {
                self.partial.clear();
                return None;
            }
            [0x1b, b'[', .., 0x20..=0x3f] if self.partial.len() < MAX_SEQUENCE_BYTES => return None,
            b"\x1b[200~" | b"\x1b[201~" => {
                self.is_in_paste = self.partial == b"\x1b[200~";
                None
            }
            b"\n" if self.is_in_paste && self.follows_return => None,
            b"\r" | b"\n" if self.is_in_paste => Some(Key::Char('\n')),
            b"\t" if self.is_in_paste => Some(Key::Char('\t')),
            [0x1b, b'[', b'<', report @ ..] => mouse(report),
            [0x1b, b'[' | b'O', sequence @ ..] => match sequence {
                b"A" => Some(Key::Up),
                b"Z" => Some(Key::BackTab),
                b"B" => Some(Key::Down),
                b"C" => Some(Key::Right),
                b"D" => Some(Key::Left),
                b"3~" => Some(Key::Delete),
                b"5~" => Some(Key::PageUp),
                b"6~" => Some(Key::PageDown),
                b"H" | b"1~" => Some(Key::Home),
                b"F" | b"4~" => Some(Key::End),
                // Enter with Shift, Alt or Ctrl, in the two ways in which terminals report that.
                [b'1', b'3', b';', _, b'u'] | [b'2', b'7', b';', _, b';', b'1', b'3', b'~'] => {
                    Some(Key::NewLine)
                }
                _ => None,
            },
            b"\x1b\x1b" => Some(Key::Escape),
            b"\x07" => Some(Key::PassEscape),
            b"\x11" | b"\x03" | b"\x04" => Some(Key::Quit),
            b"\n" | b"\x1b\r" => Some(Key::NewLine),
            [0x1b, ..] => None,
            b"\r" => Some(Key::Enter),
            b"\x7f" | b"\x08" => Some(Key::Backspace),
            b"\x15" => Some(Key::ClearLine),
            b"\x18" => Some(Key::Chord(Verb::Dismiss)),
            b"\x01" => Some(Key::Chord(Verb::Answer)),
            b"\x0c" => Some(Key::Chord(Verb::Snooze)),
            b"\x13" => Some(Key::Chord(Verb::Prompt)),
            b"\x14" => Some(Key::Chord(Verb::Retry)),
            b"\x17" => Some(Key::ClearWord),
            b"\x1a" => Some(Key::Undo),
            b"\x12" => Some(Key::Chord(Verb::MarkUnread)),
            b"\x10" => Some(Key::Up),
            b"\x0e" => Some(Key::Down),
            b"\t" => Some(Key::Tab),
            bytes => match std::str::from_utf8(bytes) {
                Ok(text) => text.chars().next().filter(|c| !c.is_control()).map(Key::Char),
                Err(error) if error.error_len().is_none() => return None,
                Err(_) => None,
            },
        };
        let bytes = std::mem::take(&mut self.partial);
        self.follows_return = bytes == b"\r";
        let stroke = match key {
            Some(Key::Char('\n' | '\t')) => Keystroke::new(" "),
            Some(Key::Char(_)) => Keystroke::new(&String::from_utf8_lossy(&bytes)),
            _ if self.is_in_paste => return None,
            Some(Key::PassEscape) => Some(Keystroke::escape()),
            _ => std::str::from_utf8(&bytes).ok().and_then(Keystroke::new),
        };
        (key.is_some() || stroke.is_some()).then_some(Press { key, stroke, is_pasted: self.is_in_paste })
    }
}

/// Reads `button;column;row`, and then `M` for a press or `m` for a release. A click counts at its
/// release, which would otherwise reach whatever runs after the board.
fn mouse(report: &[u8]) -> Option<Key> {
    let (ending, numbers) = report.split_last()?;
    let mut numbers = std::str::from_utf8(numbers).ok()?.split(';');
    let button = numbers.next()?;
    let row = numbers.nth(1)?.parse::<usize>().ok()?.checked_sub(1)?;
    match (button, ending) {
        ("0", b'm') => Some(Key::Click { row }),
        ("64" | "65", b'M') => Some(Key::Wheel { row, is_up: button == "64" }),
        _ => None,
    }
}
