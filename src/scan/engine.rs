//! Runs the rules over one file. One pass finds their cues; a pattern runs only where its cue is.

use std::borrow::Cow;
use std::sync::LazyLock;

use super::context::Hit;
use super::cues::Cues;
use super::document::{Document, REACH};
use super::excerpt::excerpt;
use super::pattern::{Dialect, Pattern};
use super::rules::{self, Rule};
use super::{Finding, Verdict, encoded, unicode};

/// Findings kept for one rule, at one severity, in one file. More would not change the verdict.
const REPEATS: usize = 5;
/// Layers of encoding that are unwrapped.
const LAYERS: usize = 3;

struct Engine {
    rules: Vec<(&'static Rule, Pattern)>,
    cues: Cues,
}

static ENGINE: LazyLock<Engine> = LazyLock::new(|| Engine {
    rules: rules::all().map(|rule| (rule, Pattern::new(rule.dialect, rule.patterns))).collect(),
    cues: Cues::new(rules::all().map(|rule| rule.cues)),
});

/// The findings of one file.
pub struct Findings<'a> {
    path: &'a str,
    kept: Vec<Finding>,
}

impl Findings<'_> {
    /// `place` gives the line and the excerpt, and is called only while there is room.
    pub fn add(
        &mut self,
        (rule, reason): (&'static str, &'static str),
        severity: Verdict,
        place: impl FnOnce() -> (usize, String),
    ) {
        let alike = self.kept.iter().filter(|kept| kept.rule == rule && kept.severity == severity);
        if severity > Verdict::Safe && alike.count() < REPEATS {
            let (line, excerpt) = place();
            let same = |kept: &Finding| kept.rule == rule && kept.line == line;
            if !self.kept.iter().any(|kept| same(kept) && kept.severity >= severity) {
                self.kept.retain(|kept| !same(kept));
                let file = self.path.to_owned();
                self.kept.push(Finding { rule, severity, file, line, reason, excerpt });
            }
        }
    }
}

pub fn scan_file(path: &str, bytes: &[u8]) -> Vec<Finding> {
    scan_layer(path, bytes, 0)
}

fn scan_layer(path: &str, bytes: &[u8], layer: usize) -> Vec<Finding> {
    let mut findings = Findings { path, kept: Vec::new() };
    if is_program(path, bytes) {
        let rule = ("compiled-program", "is a compiled program, which cannot be reviewed as text");
        findings.add(rule, Verdict::Caution, || (1, String::new()));
    }
    if matches!(bytes, [b'P', b'K', 3, 4, _, _, flags, ..] if flags & 1 == 1) {
        let rule = ("encrypted-archive", "is an archive that cannot be read without its password");
        findings.add(rule, Verdict::Caution, || (1, String::new()));
    }
    let bytes = without_filler(bytes);
    let bytes = unicode::unmask(&bytes, &mut findings);
    let document = Document::new(path, &bytes);
    apply_rules(&document, &mut findings);
    for (at, decoded) in encoded::texts(&bytes).take_while(|_| layer < LAYERS) {
        if let Some(inner) = scan_layer("", &decoded, layer + 1).into_iter().next() {
            // An encoded credential is merely how some formats store one.
            let is_stored = inner.rule == rules::EMBEDDED_CREDENTIAL;
            let severity = if is_stored { inner.severity } else { Verdict::Dangerous };
            let rule = ("encoded-payload", "hides text that the scanner objects to in an encoding");
            findings.add(rule, severity, || (document.line_number(at), inner.excerpt));
        }
    }
    findings.kept.sort_by_key(|finding| finding.line);
    findings.kept
}

fn apply_rules(document: &Document, findings: &mut Findings) {
    let engine = &*ENGINE;
    let mut read_until = vec![0; engine.rules.len()];
    let mut judged_until = read_until.clone();
    let mut statements = [0..0, 0..0];
    for (at, index) in engine.cues.find(&document.text) {
        if at < read_until[index] {
            continue;
        }
        let (rule, pattern) = &engine.rules[index];
        let statement = &mut statements[usize::from(rule.dialect == Dialect::Words)];
        if !statement.contains(&at) || statement.len() >= REACH {
            *statement = document.statement(at, rule.dialect);
        }
        // A statement that was cut short is read again further on, so no match falls in the cut.
        read_until[index] = statement.end.min(at + REACH / 2);
        for matched in pattern.find_iter(&document.text[statement.clone()]) {
            let at = statement.start + matched.start()..statement.start + matched.end();
            if at.end <= judged_until[index] {
                continue;
            }
            judged_until[index] = at.end;
            let hit = Hit { document, statement: statement.clone(), at };
            let severity = rule.severity(&hit);
            findings.add((rule.id, rule.reason), severity, || {
                let line = document.line(hit.at.start);
                let shown = if rule.id == rules::EMBEDDED_CREDENTIAL {
                    String::new()
                } else {
                    excerpt(&document.original[line.clone()], hit.at.start - line.start)
                };
                (document.line_number(hit.at.start), shown)
            });
        }
    }
}

/// Drops NULs, which shells skip and UTF-16 is half made of, and blanks that push text out of sight.
fn without_filler(bytes: &[u8]) -> Cow<'_, [u8]> {
    const PADDING: usize = 200;
    let is_blank = |byte: &u8| matches!(byte, b' ' | b'\t');
    let is_padded = bytes.chunks_exact(PADDING).any(|chunk| chunk.iter().all(is_blank));
    if !is_padded && memchr::memchr(0, bytes).is_none() {
        return Cow::Borrowed(bytes);
    }
    let mut kept: Vec<u8> = bytes.iter().copied().filter(|byte| *byte != 0).collect();
    kept.dedup_by(|a, b| is_blank(a) && is_blank(b));
    Cow::Owned(kept)
}

fn is_program(path: &str, bytes: &[u8]) -> bool {
    let is_native = matches!(
        bytes,
        [0x7f, b'E', b'L', b'F', ..]
            | [0xce | 0xcf, 0xfa, 0xed, 0xfe, ..]
            | [0xca, 0xfe, 0xba, 0xbe, ..]
            | [b'M', b'Z', _, 0, ..]
    );
    is_native || path.ends_with(".pyc")
}
