//! Ids of calls, tasks and the like, which other programs choose and which can be of any length.

use serde::{Deserialize, Deserializer, Serialize};
use sha2::{Digest, Sha256};

/// Stands for an id, so that what we remember of it has a fixed size and none of its text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct IdHash(u64);

impl IdHash {
    pub fn of(id: &str) -> IdHash {
        IdHash(Sha256::digest(id).iter().take(8).fold(0, |hash, byte| hash << 8 | u64::from(*byte)))
    }

    pub fn number(self) -> u64 {
        self.0
    }

    /// Keeps equal ids of two sources apart.
    pub fn within(self, source: IdHash) -> IdHash {
        IdHash(self.0 ^ source.0.rotate_left(1))
    }
}

/// Reads an id as the extension sends it. A checkpoint holds the hash itself.
pub fn from_text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<IdHash, D::Error> {
    Ok(IdHash::of(&String::deserialize(deserializer)?))
}
