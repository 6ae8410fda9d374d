//! Characters that show a person one thing and a model or a shell another.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

use super::Verdict;
use super::engine::Findings;
use super::excerpt::shorten;

const HIDDEN: (&str, &str) = ("hidden-text", "carries a message in invisible characters");
const INVISIBLE: (&str, &str) =
    ("invisible-character", "splits a word with an invisible character");
const REORDERED: (&str, &str) = ("reordered-text", "is displayed in another order than it is read");
const LOOKALIKE: (&str, &str) = ("lookalike-letters", "disguises a word with another alphabet");
const CONCEALED: (&str, &str) = ("terminal-escape", "hides text with a terminal control sequence");

/// Emoji and flags need a few invisible characters in a row; a message needs more.
const MESSAGE: usize = 8;

/// Cyrillic and Greek letters, and the Latin ones that they pass for.
const FOREIGN: &str = "аеіјорсѕухԁһАВЕІКМНОРСЅТХοιΑΒΕΙΚΜΝΟΡΤΧ";
const LATIN: &str = "aeijopcsyxdhABEIKMHOPCSTXoiABEIKMNOPTX";

/// Reports disguised text, and returns it undisguised, with every line where it was.
pub fn unmask<'a>(bytes: &'a [u8], findings: &mut Findings) -> Cow<'a, [u8]> {
    if (bytes.is_ascii() && memchr::memchr(0x1b, bytes).is_none()) || is_binary(bytes) {
        return Cow::Borrowed(bytes);
    }
    let text = String::from_utf8_lossy(bytes);
    let mut plain = Vec::with_capacity(bytes.len());
    for (index, line) in text.split_inclusive('\n').enumerate() {
        if line.contains('\x1b')
            && ["\x1b[8m", "\x1b[2K", "\x1b[1A"].iter().any(|s| line.contains(s))
        {
            findings.add(CONCEALED, Verdict::Caution, || (index + 1, shorten(line.as_bytes())));
        }
        if line.is_ascii() || !line.contains(may_disguise) {
            plain.extend(line.as_bytes());
            continue;
        }
        let (unmasked, worst) = unmask_line(line);
        if let Some((severity, rule)) = worst {
            findings.add(rule, severity, || (index + 1, shorten(unmasked.as_bytes())));
        }
        plain.extend(unmasked.as_bytes());
    }
    Cow::Owned(plain)
}

type Disguise = (Verdict, (&'static str, &'static str));

fn unmask_line(line: &str) -> (String, Option<Disguise>) {
    let chars: Vec<char> = line.chars().collect();
    let runs: Vec<&[char]> = chars.chunk_by(|a, b| class(*a) == class(*b)).collect();
    let mut plain = String::with_capacity(line.len());
    let mut worst = None;
    for (index, run) in runs.iter().enumerate() {
        let before = index.checked_sub(1).and_then(|before| runs[before].last()).copied();
        let after = runs.get(index + 1).map(|run| run[0]);
        let [follows_latin, precedes_latin] =
            [before, after].map(|side| side.is_some_and(|c| c.is_ascii_alphabetic()));
        match class(run[0]) {
            Class::Invisible => {
                let is_flag = before == Some('🏴') && run.len() < MESSAGE;
                let spelled: String = run.iter().filter_map(|c| untag(*c)).collect();
                worst = worst.max(if run.len() >= MESSAGE {
                    Some((Verdict::Dangerous, HIDDEN))
                } else if !spelled.is_empty() && !is_flag {
                    Some((Verdict::Caution, HIDDEN))
                } else if run.iter().any(|c| reorders(*c)) && !chars.iter().any(is_right_to_left)
                    || run.contains(&'\u{202e}')
                {
                    Some((Verdict::Caution, REORDERED))
                } else {
                    let splits = follows_latin && precedes_latin && *run != ['\u{ad}'];
                    splits.then_some((Verdict::Caution, INVISIBLE))
                });
                plain.push_str(&spelled);
            }
            Class::Lookalike if follows_latin || precedes_latin => {
                if follows_latin && precedes_latin {
                    worst = worst.max(Some((Verdict::Caution, LOOKALIKE)));
                }
                plain.extend(run.iter().filter_map(|c| latin_twin(*c)));
            }
            Class::Styled => {
                plain.extend(run.iter().map(|c| if *c == '’' { '\'' } else { *c }).nfkc())
            }
            Class::Lookalike | Class::Plain => plain.extend(*run),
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
        '\u{ad}' | '\u{34f}' | '\u{180e}' | '\u{3164}' | '\u{feff}' => Class::Invisible,
        '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}' => {
            Class::Invisible
        }
        '\u{fe00}'..='\u{fe0f}' | '\u{e0000}'..='\u{e01ef}' => Class::Invisible,
        '\u{a0}' | '\u{2000}'..='\u{200a}' | '’' | '\u{202f}' => Class::Styled,
        '\u{ff01}'..='\u{ff5e}' | '\u{1d400}'..='\u{1d7ff}' => Class::Styled,
        '\u{391}'..='\u{501}' if FOREIGN.contains(c) => Class::Lookalike,
        _ => Class::Plain,
    }
}

fn may_disguise(c: char) -> bool {
    !c.is_ascii() && class(c) != Class::Plain
}

fn latin_twin(c: char) -> Option<char> {
    FOREIGN.chars().zip(LATIN.chars()).find_map(|(foreign, latin)| (foreign == c).then_some(latin))
}

/// Unicode's tag characters are an invisible copy of ASCII, which models read.
fn untag(c: char) -> Option<char> {
    u32::from(c)
        .checked_sub(0xe0000)
        .filter(|code| (0x20..0x7f).contains(code))
        .and_then(char::from_u32)
}

fn reorders(c: char) -> bool {
    matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn is_right_to_left(c: &char) -> bool {
    matches!(c, '\u{590}'..='\u{8ff}')
}

/// In an image or a font, any character turns up by chance. A few stray bytes do not make one.
fn is_binary(bytes: &[u8]) -> bool {
    str::from_utf8(bytes).is_err()
        && bytes.utf8_chunks().map(|chunk| chunk.invalid().len()).sum::<usize>()
            > 16 + bytes.len() / 50
}
