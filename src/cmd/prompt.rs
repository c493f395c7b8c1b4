//! The text of a prompt, from an argument or from standard input.

use std::io::{self, Read};

use crate::channel::Prompt;
use crate::channel::input::{BadPrompt, MAX_INPUT_BYTES};
use crate::host::error::CommandError;

pub fn read(typed: &str) -> Result<Prompt, CommandError> {
    let text = if typed == "-" { standard_input()? } else { typed.to_owned() };
    Prompt::parse(&text).map_err(not_sent)
}

pub fn standard_input() -> Result<String, CommandError> {
    let mut bytes = Vec::new();
    io::stdin().take(MAX_INPUT_BYTES as u64).read_to_end(&mut bytes).map_err(not_sent)?;
    if bytes.len() == MAX_INPUT_BYTES {
        return Err(not_sent(BadPrompt::TooLong));
    }
    String::from_utf8(bytes).map_err(|_| not_sent("standard input is not UTF-8"))
}

fn not_sent(why: impl std::fmt::Display) -> CommandError {
    CommandError::new(format!("nothing was sent: {why}"))
}
