//! Other programs' formats, from bytes to types and back.

pub mod cause;
pub(crate) mod empty_as_none;
pub mod fact;
pub mod git;
pub mod herdr;
pub mod installation;
pub mod launch;
pub mod launcher_config;
pub mod list;
pub mod moshi;
pub mod pi;
pub mod presence;
pub mod server;
pub mod to_extension;

/// One compact JSON line.
pub fn json_line(value: &impl serde::Serialize) -> Vec<u8> {
    // Serialising fails only for maps whose keys are not strings, and we have none.
    let mut line = serde_json::to_vec(value).unwrap_or_default();
    line.push(b'\n');
    line
}

/// Reads JSON as an editor may have saved it.
pub fn from_json<'a, T: serde::Deserialize<'a>>(bytes: &'a [u8]) -> serde_json::Result<T> {
    serde_json::from_slice(crate::text::without_bom(bytes))
}

/// Text is read as bytes too, or the binary would hold two readers for each type.
pub fn from_json_text<'a, T: serde::Deserialize<'a>>(text: &'a str) -> serde_json::Result<T> {
    serde_json::from_slice(text.as_bytes())
}
