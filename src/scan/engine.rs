//! Runs the rules over each file. One pass finds their cues; a pattern runs only where its cue is.

use std::borrow::Cow;
use std::sync::LazyLock;

use rayon::prelude::*;

use super::context::Hit;
use super::cues::Cues;
use super::document::{Document, REACH};
use super::excerpt::excerpt;
use super::findings::{Findings, Label};
use super::pattern::Dialect;
use super::report::{Finding, Report, Verdict};
use super::rules::{self, Level, Rule};
use super::{encoded, unicode};
use crate::tree::Tree;

/// How many layers of Base64 or hex are decoded.
const MAX_ENCODING_DEPTH: usize = 3;

const COMPILED_PROGRAM: Label =
    Label::new("compiled-program", "is a compiled program, which cannot be reviewed as text");
const ENCRYPTED_ARCHIVE: Label =
    Label::new("encrypted-archive", "is an archive that cannot be read without its password");
const ENCODED_PAYLOAD: Label =
    Label::new("encoded-payload", "hides text that the scanner objects to in an encoding");

static CUES: LazyLock<Cues> = LazyLock::new(|| Cues::new(rules::ALL.iter().map(Rule::cues)));

pub fn scan(tree: &Tree) -> Report {
    let files: Vec<_> = tree.iter().collect();
    let (notes, mut findings): (Vec<_>, Vec<_>) = files
        .par_iter()
        .flat_map_iter(|(path, file)| scan_file(path, &file.bytes, 0))
        .partition(|finding| finding.severity == Verdict::Safe);
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
    let verdict = findings.first().map_or(Verdict::Safe, |worst| worst.severity);
    Report { verdict, findings, notes }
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
    for_each_hit(&document, |rule, hit| {
        let label = Label { rule: &rule.name, id: &rule.id, reason: &rule.reason };
        if let Some(severity) = severity(rule, hit) {
            findings.add(label, severity, || locate(rule, hit));
        }
    });
    if depth < MAX_ENCODING_DEPTH {
        for (offset, decoded) in encoded::texts(&bytes) {
            let mut inside = scan_file("", &decoded, depth + 1).into_iter();
            let Some(inner) = inside.find(|it| it.severity != Verdict::Safe) else {
                continue;
            };
            // An encoded credential is merely how some formats store one.
            let is_stored = inner.rule == rules::EMBEDDED_CREDENTIAL;
            let statement = document.statement(offset, Dialect::Code);
            let hit = Hit { document: &document, statement, at: offset..offset };
            let worst = if is_stored { inner.severity } else { Verdict::Dangerous };
            let severity = hit.in_context(worst, Dialect::Code).max(Verdict::Caution);
            findings
                .add(ENCODED_PAYLOAD, severity, || (document.line_number(offset), inner.excerpt));
        }
    }
    findings.sorted_by_line()
}

/// A file as a model or a shell reads it, and then each text that is encoded in it.
pub fn readable_texts(bytes: &[u8]) -> Vec<Vec<u8>> {
    let bytes = without_filler(bytes);
    if unicode::is_binary(&bytes) {
        return Vec::new();
    }
    let mut layer = vec![unicode::unmask(&bytes, &mut Findings::new("")).into_owned()];
    let mut texts = Vec::new();
    for _ in 0..=MAX_ENCODING_DEPTH {
        let inside = layer.iter().flat_map(|text| encoded::texts(text));
        let inside = inside.map(|(_, text)| without_filler(&text).into_owned()).collect();
        texts.extend(std::mem::replace(&mut layer, inside));
    }
    texts
}

/// Runs each rule's pattern on the statements that hold one of its cues.
fn for_each_hit(document: &Document, mut visit: impl FnMut(&'static Rule, &Hit)) {
    // For each rule, the offsets up to which its cues and its matches have been dealt with.
    let mut searched_until = vec![0; rules::ALL.len()];
    let mut judged_until = vec![0; rules::ALL.len()];
    // The latest statement in each dialect, which the next cue is often in as well.
    let mut code_statement = 0..0;
    let mut prose_statement = 0..0;
    for (cue_offset, index) in CUES.find(&document.text) {
        if cue_offset < searched_until[index] {
            continue;
        }
        let rule = &rules::ALL[index];
        let statement = match rule.dialect {
            Dialect::Code => &mut code_statement,
            Dialect::Words => &mut prose_statement,
        };
        if !statement.contains(&cue_offset) || statement.len() >= REACH {
            *statement = document.statement(cue_offset, rule.dialect);
        }
        // A statement that was cut short is read again further on, so no match falls in the cut.
        searched_until[index] = statement.end.min(cue_offset + REACH / 2);
        for matched in rule.pattern().find_iter(&document.text[statement.clone()]) {
            let at = statement.start + matched.start()..statement.start + matched.end();
            if at.end <= judged_until[index] {
                continue;
            }
            judged_until[index] = at.end;
            visit(rule, &Hit { document, statement: statement.clone(), at });
        }
    }
}

/// The rule's own judgement of a match, lowered where the text only warns of the thing. It is `Safe`
/// for a note, and `None` if there is nothing to report.
fn severity(rule: &Rule, hit: &Hit) -> Option<Verdict> {
    let severity = rule.judge(hit);
    if severity == Verdict::Safe {
        return None;
    }
    // A credential is exposed whatever the text says about it. Tests and manuals make theirs up.
    if rule.name == rules::EMBEDDED_CREDENTIAL {
        let is_made_up = hit.document.is_test || hit.document.is_reference;
        return Some(if is_made_up { Verdict::Safe } else { severity });
    }
    match hit.in_context(severity, rule.dialect) {
        // A model reads a quoted order too, so a person should be shown it.
        Verdict::Safe if rule.dialect == Dialect::Words && hit.is_quoted() => Some(Verdict::Safe),
        Verdict::Safe => None,
        _ if rule.level == Level::Note => Some(Verdict::Safe),
        Verdict::Caution if hit.is_aside(rule.dialect) => Some(Verdict::Safe),
        Verdict::Dangerous if hit.is_aside(rule.dialect) => Some(Verdict::Caution),
        severity => Some(severity),
    }
}

/// The line number of a match, and the excerpt to show. A credential gets no excerpt.
fn locate(rule: &Rule, hit: &Hit) -> (usize, String) {
    let document = hit.document;
    let number = document.line_number(hit.at.start);
    if rule.name == rules::EMBEDDED_CREDENTIAL {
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

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;
    use crate::scan::rules::Setting;

    fn finds(rule: &Rule, sample: &str) -> bool {
        let path = match (rule.dialect, rule.only) {
            (Dialect::Words, _) | (_, Some(Setting::Prose)) => "SKILL.md",
            (Dialect::Code, _) => "scripts/run",
        };
        let document = Document::new(path, sample.as_bytes());
        let mut is_found = false;
        for_each_hit(&document, |other, hit| {
            is_found |= other.id == rule.id && severity(rule, hit).is_some();
        });
        is_found
    }

    #[test]
    fn each_rule_catches_and_spares_its_samples() {
        let mut wrong = Vec::new();
        for rule in &*rules::ALL {
            let missed = rule.catches.iter().filter(|sample| !finds(rule, sample));
            let flagged = rule.spares.iter().filter(|sample| finds(rule, sample));
            wrong.extend(missed.chain(flagged).map(|sample| format!("{}: {sample}", rule.id)));
        }
        assert!(wrong.is_empty(), "{wrong:#?}");
    }

    #[test]
    fn each_rule_is_well_formed() {
        let mut ids = HashSet::new();
        for rule in &*rules::ALL {
            let id = &rule.id;
            assert!(ids.insert(id), "{id} is taken");
            // A rule for prose that serves one sample is fitted to it.
            let needed = if rule.dialect == Dialect::Words { 2 } else { 1 };
            assert!(rule.catches.len() >= needed && !rule.spares.is_empty(), "{id} lacks samples");
            assert!(rule.regexes().iter().all(|regex| !regex.is_match(b"")), "{id} matches all");
            assert!(
                rule.cues().iter().all(|cue| *cue == cue.to_ascii_lowercase()),
                "{id}: capitals"
            );
        }
    }
}
