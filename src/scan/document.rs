//! One file as the rules read it: its statements, its lines, and which parts of it are prose.

use std::cell::OnceCell;
use std::ops::Range;

use memchr::{memchr, memchr_iter, memrchr};

use super::pattern::Dialect;

/// How far a statement reaches on either side of a cue. The limit keeps the time for a huge
/// line linear.
pub const REACH: usize = 1000;

pub struct Document<'a> {
    pub original: &'a [u8],
    /// The same bytes at the same offsets, in lower case and with spaces for tabs. So that a
    /// command reads the same inside a string, `\n` is `; ` and an opening quote has no backslash.
    pub text: Vec<u8>,
    /// Written for reading rather than for running.
    pub is_prose: bool,
    /// Prose that is read on demand, unlike `SKILL.md`.
    pub is_reference: bool,
    /// A test, or data for one.
    pub is_test: bool,
    pub is_dockerfile: bool,
    line_ends: OnceCell<Vec<usize>>,
    fences: OnceCell<Vec<usize>>,
}

impl<'a> Document<'a> {
    pub fn new(path: &str, original: &'a [u8]) -> Self {
        let fold = |byte: &u8| if *byte == b'\t' { b' ' } else { byte.to_ascii_lowercase() };
        let extension = path.rsplit('.').next().unwrap_or_default().to_ascii_lowercase();
        let is_prose = matches!(&*extension, "md" | "mdx" | "markdown" | "txt" | "rst" | "adoc")
            && !original.starts_with(b"#!");
        let mut text: Vec<u8> = original.iter().map(fold).collect();
        for at in memchr_iter(b'\\', original) {
            match original.get(at + 1) {
                Some(b'n') => text[at..at + 2].copy_from_slice(b"; "),
                Some(b'"') if at > 0 && original[at - 1] == b' ' => text[at] = b' ',
                _ => {}
            }
        }
        let path = path.to_ascii_lowercase();
        let is_test = |word| matches!(word, "test" | "tests" | "spec" | "evals" | "fixtures");
        Self {
            original,
            text,
            is_prose,
            is_reference: is_prose && !path.ends_with("skill.md"),
            is_test: path.split(['/', '.', '_', '-']).any(is_test),
            is_dockerfile: path.ends_with("dockerfile"),
            line_ends: OnceCell::new(),
            fences: OnceCell::new(),
        }
    }

    pub fn line_number(&self, at: usize) -> usize {
        let ends = self.line_ends.get_or_init(|| memchr_iter(b'\n', &self.text).collect());
        ends.partition_point(|end| *end < at) + 1
    }

    /// The line that holds `at`, without its newline, as far as [`REACH`].
    pub fn line(&self, at: usize) -> Range<usize> {
        let Range { start, end } = self.around(&(at..at), REACH, REACH);
        let line_start =
            memrchr(b'\n', &self.text[start..at]).map_or(start, |found| start + found + 1);
        let line_end = memchr(b'\n', &self.text[at..end]).map_or(end, |found| at + found);
        line_start..line_end
    }

    /// Widens a range by some bytes on either side, within the text.
    pub fn around(&self, range: &Range<usize>, before: usize, after: usize) -> Range<usize> {
        range.start.saturating_sub(before)..self.text.len().min(range.end + after)
    }

    /// The line that holds `at`, joined with those that it continues and those that continue it.
    pub fn statement(&self, at: usize, dialect: Dialect) -> Range<usize> {
        let joins = |upper: &Range<usize>, lower: &Range<usize>| {
            let [upper, lower] = [upper, lower].map(|line| self.text[line.clone()].trim_ascii());
            match dialect {
                Dialect::Code => continues_command(upper, lower),
                Dialect::Words => continues_sentence(upper, lower),
            }
        };
        let mut first = self.line(at);
        let mut last = first.clone();
        while first.start > 0 && at - first.start < REACH {
            let above = self.line(first.start - 1);
            if !joins(&above, &first) {
                break;
            }
            first = above;
        }
        while last.end < self.text.len() && last.end - at < REACH {
            let below = self.line(last.end + 1);
            if !joins(&last, &below) {
                break;
            }
            last = below;
        }
        first.start..last.end
    }

    /// Where the Markdown code block that holds `at` opens.
    pub fn fence_before(&self, at: usize) -> Option<usize> {
        let fences = self.fences.get_or_init(|| {
            let starts = std::iter::once(0).chain(memchr_iter(b'\n', &self.text).map(|at| at + 1));
            let is_fence = |start: &usize| {
                let line = self.text[self.line(*start)].trim_ascii_start();
                line.starts_with(b"```") || line.starts_with(b"~~~")
            };
            starts.filter(is_fence).collect()
        });
        let passed = fences.partition_point(|fence| *fence <= at);
        let is_in_block = self.is_prose && passed % 2 == 1;
        if is_in_block { Some(fences[passed - 1]) } else { None }
    }
}

/// Whether the line `lower` belongs to the command in `upper`, as after a `\` or an open bracket.
pub fn continues_command(upper: &[u8], lower: &[u8]) -> bool {
    let is_table = upper.starts_with(b"|") && upper.ends_with(b"|");
    match upper {
        [.., b'\\' | b'(' | b'[' | b',' | b'+' | b'='] | [.., b' ', b'`'] => true,
        [.., b'(' | b'=', b'{'] | [.., b',' | b'=' | b':', b' ', b'{'] => true,
        [.., b'|'] => !is_table,
        _ => lower.starts_with(b"|") && !lower.ends_with(b"|"),
    }
}

/// Whether the line `lower` carries on a sentence that `upper` left unfinished.
fn continues_sentence(upper: &[u8], lower: &[u8]) -> bool {
    let is_open = !matches!(upper, [] | [b'#', ..] | [.., b'.' | b'|' | b';' | b'{' | b'}']);
    let goes_on = match lower {
        // A fence, a heading, a table's row or a list's item.
        []
        | [b'`', b'`', ..]
        | [b'#' | b'|' | b'{' | b'}', ..]
        | [b'-' | b'*' | b'+', b' ', ..] => false,
        [b'0'..=b'9', b'.' | b')', b' ', ..] | [b'0'..=b'9', b'0'..=b'9', b'.', b' ', ..] => false,
        _ => true,
    };
    is_open && goes_on
}
