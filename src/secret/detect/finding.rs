//! What the detector reports.

use std::ops::Range;

/// How sure the detector is. Each use picks a threshold by what a false alarm costs it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Confidence {
    /// Hidden only in the scanner's excerpts, where nothing is lost by it.
    Faint,
    /// Such as a random word with no label. Not adopted, and sealed where no manifest declares it.
    Possible,
    /// Such as any value under a secret's name. Always sealed.
    Likely,
    /// Such as a token of a published format. Masked even in the diff of a script.
    Sure,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Token,
    PrivateKey,
    UrlPassword,
    UrlToken,
    /// A random part of a path, which may also just name a document.
    UrlPath,
    Labelled,
    Random,
    Hash,
}

impl Form {
    /// Completes "it holds …".
    pub fn description(self) -> &'static str {
        match self {
            Self::Token => "an access token",
            Self::PrivateKey => "a private key",
            Self::UrlPassword => "a password in a URL",
            Self::UrlToken | Self::UrlPath => "a token in a URL",
            Self::Labelled => "a password or secret",
            Self::Random | Self::Hash => "what may be a key",
        }
    }
}

#[derive(Debug, Clone)]
pub struct Finding {
    /// In bytes, on character boundaries.
    pub range: Range<usize>,
    pub form: Form,
    pub confidence: Confidence,
}

impl Finding {
    pub fn new(range: Range<usize>, form: Form, confidence: Confidence) -> Self {
        Self { range, form, confidence }
    }
}

/// Sorts `ranges`, and joins those that overlap or touch.
pub fn merge_ranges(mut ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    ranges.sort_by_key(|range| range.start);
    let mut merged: Vec<Range<usize>> = Vec::new();
    for range in ranges {
        match merged.last_mut() {
            Some(last) if range.start <= last.end => last.end = last.end.max(range.end),
            _ => merged.push(range),
        }
    }
    merged
}

/// The longest stretches of `text` whose bytes are all ASCII letters, digits or among `extra`.
pub fn runs<'a>(text: &'a str, extra: &'a [u8]) -> impl Iterator<Item = Range<usize>> + 'a {
    let mut at = 0;
    std::iter::from_fn(move || {
        let belongs = |byte: &u8| byte.is_ascii_alphanumeric() || extra.contains(byte);
        let start = at + text.as_bytes()[at..].iter().position(belongs)?;
        at = start + run_length(&text.as_bytes()[start..], extra);
        Some(start..at)
    })
}

/// How many bytes at the start of `bytes` are ASCII letters, digits or among `extra`.
pub fn run_length(bytes: &[u8], extra: &[u8]) -> usize {
    bytes.iter().take_while(|byte| byte.is_ascii_alphanumeric() || extra.contains(byte)).count()
}
