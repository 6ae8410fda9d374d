//! The markers that stand for a secret in text. Only this file knows how they are spelled.

use std::fmt;
use std::ops::Range;

use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::base::error::{Error, ErrorKind, Result};

/// A seal with nothing to compare, for what people see and what leaves the machine.
pub const MASK: &str = "(secret)";
const OPENING: &str = "(secret";
const HASH_BYTES: usize = 6;

/// A salted hash of a secret, written `(secret 0123456789ab)`. Stored states hold these, so neither
/// the hash nor the spelling may change.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Seal([u8; HASH_BYTES]);

impl Seal {
    pub fn of(text: &str, salt: &str) -> Self {
        Self::finish(salted(salt).chain_update(text))
    }

    fn finish(hasher: Sha256) -> Self {
        let mut hash = [0; HASH_BYTES];
        hash.copy_from_slice(&hasher.finalize()[..HASH_BYTES]);
        Self(hash)
    }

    /// The length of the start of `text` that this seals, given the text that must come `next`.
    /// The hash is carried from one candidate to the next, which keeps the search linear.
    fn length_in(self, text: &str, next: &str, salt: &str) -> Option<usize> {
        let hint = &next.as_bytes()[..next.len().min(16)];
        let mut hasher = salted(salt);
        let mut hashed = 0;
        for (end, _) in text.char_indices() {
            if text.as_bytes()[end..].starts_with(hint) {
                hasher.update(&text[hashed..end]);
                hashed = end;
                if Self::finish(hasher.clone()) == self {
                    return Some(end);
                }
            }
        }
        None
    }
}

impl fmt::Display for Seal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{OPENING} {})", const_hex::encode(self.0))
    }
}

fn salted(salt: &str) -> Sha256 {
    Sha256::new().chain_update(salt).chain_update([0])
}

pub fn new_salt() -> Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(|cause| {
        Error::new(format!("cannot get random bytes from the system: {cause}"))
            .help("check that /dev/urandom can be read")
            .of_kind(ErrorKind::Io)
    })?;
    Ok(const_hex::encode(bytes))
}

/// A seal or a mask in a text.
pub struct Marker {
    pub range: Range<usize>,
    /// A mask has none.
    seal: Option<Seal>,
}

pub fn markers(text: &str) -> impl Iterator<Item = Marker> {
    text.match_indices(OPENING).filter_map(|(start, _)| {
        if text[start..].starts_with(MASK) {
            return Some(Marker { range: start..start + MASK.len(), seal: None });
        }
        let rest = text[start + OPENING.len()..].strip_prefix(' ')?;
        let (digits, rest) = rest.split_at_checked(2 * HASH_BYTES)?;
        let mut hash = [0; HASH_BYTES];
        const_hex::decode_to_slice(digits, &mut hash).ok()?;
        let end = text.len() - rest.strip_prefix(')')?.len();
        Some(Marker { range: start..end, seal: Some(Seal(hash)) })
    })
}

/// Whether release 1 would take all of `text` for a seal, as it does `(secret sauce)`.
pub fn looks_sealed(text: &str) -> bool {
    text.starts_with(OPENING) && text.ends_with(')')
}

/// Whether there is a seal or a mask anywhere in `value`.
pub fn is_sealed(value: &Value) -> bool {
    match value {
        Value::String(text) => markers(text).next().is_some(),
        Value::Array(items) => items.iter().any(is_sealed),
        Value::Object(entries) => entries.values().any(is_sealed),
        _ => false,
    }
}

/// Drops the hashes from any seals in `value`.
pub fn masked(value: &Value) -> Value {
    match value {
        Value::String(text) => {
            let ranges = markers(text).map(|marker| marker.range);
            replace_ranges(text, ranges, |_| MASK.to_owned()).into()
        }
        Value::Array(items) => items.iter().map(masked).collect(),
        Value::Object(entries) => {
            entries.iter().map(|(key, value)| (key.clone(), masked(value))).collect()
        }
        other => other.clone(),
    }
}

/// The `ranges` must be in order, and must not overlap.
pub fn replace_ranges(
    text: &str,
    ranges: impl IntoIterator<Item = Range<usize>>,
    replacement: impl Fn(&str) -> String,
) -> String {
    let mut replaced = String::new();
    let mut copied = 0;
    for range in ranges {
        replaced.push_str(&text[copied..range.start]);
        copied = range.end;
        replaced.push_str(&replacement(&text[range]));
    }
    replaced + &text[copied..]
}

/// A text with markers, as a pattern that plain texts are held against.
pub struct Template<'a> {
    /// The text before the first marker.
    start: &'a str,
    holes: Vec<Hole<'a>>,
}

struct Hole<'a> {
    seal: Option<Seal>,
    /// The text up to the next marker.
    after: &'a str,
}

impl<'a> Template<'a> {
    pub fn parse(text: &'a str) -> Self {
        let mut markers = markers(text).peekable();
        let start_of = |next: Option<&Marker>| next.map_or(text.len(), |next| next.range.start);
        let start = &text[..start_of(markers.peek())];
        let mut holes = Vec::new();
        while let Some(Marker { range, seal }) = markers.next() {
            holes.push(Hole { seal, after: &text[range.end..start_of(markers.peek())] });
        }
        Self { start, holes }
    }

    pub fn is_one_marker(&self) -> bool {
        self.start.is_empty() && matches!(self.holes[..], [Hole { after: "", .. }])
    }

    /// Whether `text` matches, with each marker standing for any text that is not empty.
    pub fn fits(&self, text: &str) -> bool {
        let length = |hole: &Hole, rest: &str| {
            let first = rest.chars().next()?.len_utf8();
            Some(first + rest[first..].find(hole.after)?)
        };
        self.matches(text, length, |_, part| !part.is_empty()).is_some()
    }

    /// The parts of `text` in the places of the seals, if each seal is that of its part.
    pub fn sealed_parts<'t>(&self, text: &'t str, salt: &str) -> Option<Vec<&'t str>> {
        let length = |hole: &Hole, rest: &str| hole.seal?.length_in(rest, hole.after, salt);
        self.matches(text, length, |hole, part| hole.seal == Some(Seal::of(part, salt)))
    }

    /// `length` says how much of the remaining text a hole takes. The last hole has no choice: it
    /// takes what is left, and `accepts` judges that. Returns what each hole took.
    fn matches<'t>(
        &self,
        text: &'t str,
        length: impl Fn(&Hole, &str) -> Option<usize>,
        accepts: impl Fn(&Hole, &str) -> bool,
    ) -> Option<Vec<&'t str>> {
        let mut rest = text.strip_prefix(self.start)?;
        let mut parts = Vec::new();
        let Some((last, others)) = self.holes.split_last() else {
            return if rest.is_empty() { Some(parts) } else { None };
        };
        for hole in others {
            let (part, after) = rest.split_at(length(hole, rest)?);
            parts.push(part);
            rest = after.strip_prefix(hole.after)?;
        }
        parts.push(rest.strip_suffix(last.after).filter(|part| accepts(last, part))?);
        Some(parts)
    }
}
