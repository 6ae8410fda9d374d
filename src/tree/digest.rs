//! The digest by which drift is judged.

use std::fmt::{self, Debug, Display};
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use sha2::{Digest as _, Sha256};

use crate::base::error::Error;

/// The SHA-256 of a tree: each file's path, execute bit and content, in path order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Digest(pub [u8; 32]);

impl Digest {
    /// Holds the place of a digest that is yet to be computed. No content has it.
    pub const UNKNOWN: Self = Self([0; 32]);

    pub fn of_bytes(bytes: &[u8]) -> Self {
        Hasher::starting_with(bytes).finish()
    }

    /// Enough hex digits for a person to tell two digests apart.
    pub fn short(&self) -> String {
        const_hex::encode(&self.0[..6])
    }
}

/// The SHA-256 of bytes that come in pieces.
pub struct Hasher(Sha256);

impl Hasher {
    pub fn starting_with(bytes: &[u8]) -> Self {
        Self(Sha256::new_with_prefix(bytes))
    }

    pub fn update(&mut self, bytes: impl AsRef<[u8]>) {
        self.0.update(bytes.as_ref());
    }

    pub fn finish(self) -> Digest {
        Digest(self.0.finalize().into())
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum EntryKind {
    File = 0,
    Executable = 1,
    /// A link, socket or the like. No source holds one, so in a home it always shows as drift.
    Other = 2,
}

pub struct TreeHasher(Hasher);

impl TreeHasher {
    pub fn new() -> Self {
        Self(Hasher::starting_with(b"hermesctl tree 1\0"))
    }

    /// Starts an entry. Entries come in byte order of their paths.
    pub fn entry(&mut self, path: &[u8], kind: EntryKind, size: u64) {
        self.0.update((path.len() as u64).to_be_bytes());
        self.0.update(path);
        self.0.update([kind as u8]);
        self.0.update(size.to_be_bytes());
    }

    pub fn content(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    pub fn finish(self) -> Digest {
        self.0.finish()
    }
}

impl Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "sha256:{}", const_hex::encode(self.0))
    }
}

impl Debug for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}

impl FromStr for Digest {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let mut bytes = [0; 32];
        match text.strip_prefix("sha256:") {
            Some(digits) if const_hex::decode_to_slice(digits, &mut bytes).is_ok() => {
                Ok(Self(bytes))
            }
            _ => Err(Error::new(format!("`{text}` is not a digest"))
                .help("a digest is `sha256:` and 64 hex digits, as `hermesctl audit` prints it")),
        }
    }
}

impl Serialize for Digest {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Digest {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}
