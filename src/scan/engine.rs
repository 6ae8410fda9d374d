//! Runs the rules over each file. One pass finds their cues; a pattern runs only where its cue is.

use std::borrow::Cow;
use std::sync::LazyLock;

use rayon::prelude::*;

use super::context::Hit;
use super::cues::Cues;
use super::document::{Document, REACH};
use super::excerpt::excerpt;
use super::findings::{Findings, Label};
use super::pattern::{Dialect, Pattern};
use super::report::{Finding, Report, Verdict};
use super::rules::{self, Rule};
use super::{encoded, unicode};
use crate::tree::Tree;

/// How many layers of Base64 or hex are decoded.
const MAX_ENCODING_DEPTH: usize = 3;

const COMPILED_PROGRAM: Label = Label {
    rule: "compiled-program",
    reason: "is a compiled program, which cannot be reviewed as text",
};
const ENCRYPTED_ARCHIVE: Label = Label {
    rule: "encrypted-archive",
    reason: "is an archive that cannot be read without its password",
};
const ENCODED_PAYLOAD: Label = Label {
    rule: "encoded-payload",
    reason: "hides text that the scanner objects to in an encoding",
};

struct Engine {
    rules: Vec<(&'static Rule, Pattern)>,
    cues: Cues,
}

static ENGINE: LazyLock<Engine> = LazyLock::new(|| Engine {
    rules: rules::all().map(|rule| (rule, Pattern::new(rule.dialect, rule.patterns))).collect(),
    cues: Cues::new(rules::all().map(|rule| rule.cues)),
});

pub fn scan(tree: &Tree) -> Report {
    let files: Vec<_> = tree.iter().collect();
    let mut findings: Vec<_> =
        files.par_iter().flat_map_iter(|(path, file)| scan_file(path, &file.bytes, 0)).collect();
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
    let verdict = findings.first().map_or(Verdict::Safe, |worst| worst.severity);
    Report { verdict, findings }
}

/// Scans a file, or text that was found under `depth` layers of encoding in one.
fn scan_file(path: &str, bytes: &[u8], depth: usize) -> Vec<Finding> {
    let mut findings = Findings::new(path);
    if is_program(path, bytes) {
        findings.add(COMPILED_PROGRAM, Verdict::Caution, || (1, String::new()));
    }
    if is_encrypted_zip(bytes) {
        findings.add(ENCRYPTED_ARCHIVE, Verdict::Caution, || (1, String::new()));
    }
    let bytes = without_filler(bytes);
    let bytes = unicode::unmask(&bytes, &mut findings);
    let document = Document::new(path, &bytes);
    apply_rules(&document, &mut findings);
    if depth < MAX_ENCODING_DEPTH {
        for (offset, decoded) in encoded::texts(&bytes) {
            let Some(inner) = scan_file("", &decoded, depth + 1).into_iter().next() else {
                continue;
            };
            // An encoded credential is merely how some formats store one.
            let is_stored = inner.rule == rules::EMBEDDED_CREDENTIAL;
            let severity = if is_stored { inner.severity } else { Verdict::Dangerous };
            findings
                .add(ENCODED_PAYLOAD, severity, || (document.line_number(offset), inner.excerpt));
        }
    }
    findings.sorted_by_line()
}

/// Runs each rule's pattern on the statements that hold one of its cues.
fn apply_rules(document: &Document, findings: &mut Findings) {
    let engine = &*ENGINE;
    // For each rule, the offsets up to which its cues and its matches have been dealt with.
    let mut searched_until = vec![0; engine.rules.len()];
    let mut judged_until = vec![0; engine.rules.len()];
    // The latest statement in each dialect, which the next cue is often in as well.
    let mut code_statement = 0..0;
    let mut prose_statement = 0..0;
    for (cue_offset, index) in engine.cues.find(&document.text) {
        if cue_offset < searched_until[index] {
            continue;
        }
        let (rule, pattern) = &engine.rules[index];
        let statement = match rule.dialect {
            Dialect::Code => &mut code_statement,
            Dialect::Words => &mut prose_statement,
        };
        if !statement.contains(&cue_offset) || statement.len() >= REACH {
            *statement = document.statement(cue_offset, rule.dialect);
        }
        // A statement that was cut short is read again further on, so no match falls in the cut.
        searched_until[index] = statement.end.min(cue_offset + REACH / 2);
        for matched in pattern.find_iter(&document.text[statement.clone()]) {
            let at = statement.start + matched.start()..statement.start + matched.end();
            if at.end <= judged_until[index] {
                continue;
            }
            judged_until[index] = at.end;
            let hit = Hit { document, statement: statement.clone(), at };
            let label = Label { rule: rule.id, reason: rule.reason };
            findings.add(label, severity(rule, &hit), || locate(rule, &hit));
        }
    }
}

/// The rule's own judgement of a match, lowered where the text only warns of the thing.
fn severity(rule: &Rule, hit: &Hit) -> Verdict {
    let severity = (rule.judge)(hit);
    // A credential is exposed whatever the text says about it.
    if severity == Verdict::Safe || rule.id == rules::EMBEDDED_CREDENTIAL {
        return severity;
    }
    hit.in_context(severity, rule.dialect)
}

/// The line number of a match, and the excerpt to show. A credential gets no excerpt.
fn locate(rule: &Rule, hit: &Hit) -> (usize, String) {
    let document = hit.document;
    let number = document.line_number(hit.at.start);
    if rule.id == rules::EMBEDDED_CREDENTIAL {
        return (number, String::new());
    }
    let line = document.line(hit.at.start);
    (number, excerpt(&document.original[line.clone()], hit.at.start - line.start))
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

fn is_encrypted_zip(bytes: &[u8]) -> bool {
    matches!(bytes, [b'P', b'K', 3, 4, _, _, flags, ..] if flags & 1 == 1)
}

/// Whether a file is ELF, Mach-O, a Java class, a Windows executable or Python bytecode.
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
