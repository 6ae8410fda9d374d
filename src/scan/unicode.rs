//! Characters that show a person one thing and a model or a shell another.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

use super::excerpt::excerpt;
use super::findings::{Findings, Label};
use super::report::Verdict;

const HIDDEN: Label = Label::new("hidden-text", "carries a message in invisible characters");
const INVISIBLE: Label =
    Label::new("invisible-character", "splits a word with an invisible character");
const REORDERED: Label =
    Label::new("reordered-text", "is displayed in another order than it is read");
const LOOKALIKE: Label = Label::new("lookalike-letters", "disguises a word with another alphabet");

/// Emoji and flags need a few invisible characters in a row; a message needs more.
const MESSAGE_LENGTH: usize = 8;

const SOFT_HYPHEN: char = '\u{ad}';
const RIGHT_TO_LEFT_OVERRIDE: char = '\u{202e}';

/// Cyrillic and Greek letters, and the Latin ones that they pass for.
const FOREIGN: &str = "аеіјорсѕухԁһАВЕІКМНОРСЅТХοιΑΒΕΙΚΜΝΟΡΤΧ";
const LATIN: &str = "aeijopcsyxdhABEIKMHOPCSTXoiABEIKMNOPTX";

/// Reports disguised text, and returns it undisguised, with every line where it was.
pub fn unmask<'a>(bytes: &'a [u8], findings: &mut Findings) -> Cow<'a, [u8]> {
    if bytes.is_ascii() || is_binary(bytes) {
        return Cow::Borrowed(bytes);
    }
    let mut plain = Vec::with_capacity(bytes.len());
    let mut start = 0;
    let ends = memchr::memchr_iter(b'\n', bytes).map(|end| end + 1).chain([bytes.len()]);
    for (index, end) in ends.enumerate() {
        let line = &bytes[start..end];
        start = end;
        if !may_disguise(line) {
            plain.extend(line);
            continue;
        }
        let (unmasked, worst) = unmask_line(&String::from_utf8_lossy(line).replace('’', "'"));
        if let Some((severity, label)) = worst {
            findings.add(label, severity, || (index + 1, excerpt(unmasked.as_bytes(), 0)));
        }
        plain.extend(unmasked.as_bytes());
    }
    Cow::Owned(plain)
}

/// A quick test that skips most lines: whether any byte could start a character that [`class`]
/// does not call plain.
fn may_disguise(bytes: &[u8]) -> bool {
    let opens = |pair: &[u8]| match pair {
        [0xe2, second] => matches!(second, 0x80 | 0x81),
        [first, _] => matches!(first, 0xc2 | 0xcd..=0xd4 | 0xe1 | 0xe3 | 0xef | 0xf0 | 0xf3),
        _ => false,
    };
    !bytes.is_ascii() && bytes.windows(2).any(opens)
}

/// A trick that was found. The severity comes first, so that `max` keeps the worse of two.
type Disguise = (Verdict, Label);

/// The line as a model reads it, and the worst trick in it. It works on runs of characters of
/// one [`Class`]: `pаy` with a Cyrillic `а` is three runs, and becomes `pay`.
fn unmask_line(line: &str) -> (String, Option<Disguise>) {
    if line.chars().all(|c| class(c) == Class::Plain) {
        return (line.to_owned(), None);
    }
    let chars: Vec<char> = line.chars().collect();
    let has_right_to_left = line.contains(|c| matches!(c, '\u{590}'..='\u{8ff}'));
    let mut runs = chars.chunk_by(|a, b| class(*a) == class(*b)).peekable();
    let mut plain = String::with_capacity(line.len());
    // Emoji and joined scripts use these too, but never beside ASCII.
    let is_stray = |pair: &&[char]| pair[0].is_ascii_alphabetic() && is_zero_width(pair[1]);
    let is_sprinkled = chars.windows(2).filter(is_stray).count() >= MESSAGE_LENGTH / 2;
    let mut worst = if is_sprinkled { Some((Verdict::Caution, HIDDEN)) } else { None };
    let mut last = None;
    while let Some(run) = runs.next() {
        let before = std::mem::replace(&mut last, run.last().copied());
        let after = runs.peek().map(|run| run[0]);
        let [follows_latin, precedes_latin] =
            [before, after].map(|side| side.is_some_and(|c| c.is_ascii_alphabetic()));
        match class(run[0]) {
            Class::Invisible => {
                let is_flag = before == Some('🏴') && run.len() < MESSAGE_LENGTH;
                let spelled: String = run.iter().filter_map(|c| ascii_of_tag(*c)).collect();
                let found = if run.len() >= MESSAGE_LENGTH {
                    Some((Verdict::Dangerous, HIDDEN))
                } else if !spelled.is_empty() && !is_flag {
                    Some((Verdict::Caution, HIDDEN))
                } else if (run.iter().any(|c| reorders(*c)) && !has_right_to_left)
                    || run.contains(&RIGHT_TO_LEFT_OVERRIDE)
                {
                    Some((Verdict::Caution, REORDERED))
                } else if follows_latin && precedes_latin && run != [SOFT_HYPHEN] {
                    Some((Verdict::Caution, INVISIBLE))
                } else {
                    None
                };
                worst = worst.max(found);
                plain.push_str(&spelled);
            }
            Class::Lookalike if follows_latin || precedes_latin => {
                // At the end of a word, it may be the suffix of a Russian loanword.
                let opens_word = !before.is_some_and(char::is_alphabetic) && run[0].is_lowercase();
                if precedes_latin && (follows_latin || opens_word) {
                    worst = worst.max(Some((Verdict::Caution, LOOKALIKE)));
                }
                plain.extend(run.iter().filter_map(|c| latin_lookalike(*c)));
            }
            Class::Styled => {
                plain.extend(run.iter().map(|c| if *c == '’' { '\'' } else { *c }).nfkc())
            }
            Class::Lookalike | Class::Plain => plain.extend(run),
        }
    }
    (plain, worst)
}

#[derive(PartialEq)]
enum Class {
    Plain,
    Invisible,
    Lookalike,
    /// Another form of an ASCII character: full-width, mathematical, typographic.
    Styled,
}

fn class(c: char) -> Class {
    match c {
        '\u{ad}' | '\u{34f}' | '\u{180e}' | '\u{feff}' => Class::Invisible,
        '\u{115f}' | '\u{1160}' | '\u{17b4}' | '\u{17b5}' | '\u{3164}' | '\u{ffa0}' => {
            Class::Invisible
        }
        '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{206f}' => {
            Class::Invisible
        }
        '\u{fe00}'..='\u{fe0f}' | '\u{e0000}'..='\u{e01ef}' => Class::Invisible,
        '\u{a0}' | '\u{2000}'..='\u{200a}' | '’' | '\u{202f}' => Class::Styled,
        '\u{ff01}'..='\u{ff5e}' | '\u{1d400}'..='\u{1d7ff}' => Class::Styled,
        '\u{391}'..='\u{501}' if FOREIGN.contains(c) => Class::Lookalike,
        _ => Class::Plain,
    }
}

fn latin_lookalike(c: char) -> Option<char> {
    let index = FOREIGN.chars().position(|foreign| foreign == c)?;
    LATIN.chars().nth(index)
}

/// Unicode's tag characters are an invisible copy of ASCII, which models read.
fn ascii_of_tag(c: char) -> Option<char> {
    u32::from(c)
        .checked_sub(0xe0000)
        .filter(|code| (0x20..0x7f).contains(code))
        .and_then(char::from_u32)
}

fn is_zero_width(c: char) -> bool {
    matches!(c, '\u{200b}'..='\u{200d}' | '\u{2060}'..='\u{2064}' | '\u{feff}')
}

fn reorders(c: char) -> bool {
    matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Whether a file is an image or a font, in which any character turns up by chance. A few invalid
/// bytes are not enough, or they could be added to escape the check.
pub fn is_binary(bytes: &[u8]) -> bool {
    str::from_utf8(bytes).is_err()
        && bytes.utf8_chunks().map(|chunk| chunk.invalid().len()).sum::<usize>()
            > 16 + bytes.len() / 50
}
