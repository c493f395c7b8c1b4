//! Other programs' formats, from bytes to types and back.

pub mod cause;
pub(crate) mod empty_as_none;
pub mod fact;
pub mod git;
pub mod herdr;
pub mod launch;
pub mod moshi;
pub mod pi;
pub mod presence;
pub mod server;
pub mod to_extension;

use std::fmt;
use std::marker::PhantomData;

use serde::de::{Deserialize, DeserializeOwned, Deserializer, SeqAccess, Visitor};
use serde_json::value::RawValue;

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

/// A JSON list in which one bad record does not spoil the others.
#[derive(Clone, Debug)]
pub struct List<T> {
    pub readable: Vec<T>,
    /// How many records were left out. While that is not zero, absence from the list proves nothing.
    pub unreadable: usize,
}

impl<'de, T: DeserializeOwned> Deserialize<'de> for List<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(ListVisitor(PhantomData))
    }
}

struct ListVisitor<T>(PhantomData<T>);

impl<'de, T: DeserializeOwned> Visitor<'de> for ListVisitor<T> {
    type Value = List<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut records: A) -> Result<List<T>, A::Error> {
        let mut list = List { readable: Vec::new(), unreadable: 0 };
        while let Some(record) = records.next_element::<Box<RawValue>>()? {
            match from_json_text(record.get()) {
                Ok(record) => list.readable.push(record),
                Err(_) => list.unreadable += 1,
            }
        }
        Ok(list)
    }
}

/// For a field whose reader has no use for the number of bad records.
pub fn readable<'de, D: Deserializer<'de>, T: DeserializeOwned>(deserializer: D) -> Result<Vec<T>, D::Error> {
    List::deserialize(deserializer).map(|list| list.readable)
}
