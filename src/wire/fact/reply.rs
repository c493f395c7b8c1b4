//! The extension's reply to a request of the producer's.

use serde::Deserialize;

/// A long one comes in several lines, whose `text` and `paths` are to be joined.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct PiReply {
    pub id: u64,
    pub goes_on: bool,
    /// Nothing was done, because Pi is no longer as the request took it to be.
    pub declined: bool,
    /// Set in the reply to a knock.
    pub is_alive: bool,
    /// An answer, or the lines of a dialog.
    pub text: Option<String>,
    pub is_of_an_earlier_prompt: bool,
    pub is_cut: bool,
    /// Every file that the session may have changed.
    pub paths: Vec<String>,
    pub dialog: Option<u64>,
    pub title: Option<String>,
}
