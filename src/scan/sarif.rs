//! Findings as SARIF 2.1.0, which code-scanning services read.

use std::collections::BTreeSet;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde_json::{Value, json};

use super::report::{Finding, Verdict};

const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

/// Takes each finding with its skill's name and directory.
pub fn log<'a>(findings: impl Iterator<Item = (&'a str, &'a Path, &'a Finding)>) -> Value {
    let mut rules = BTreeSet::new();
    let results = findings.map(|(skill, dir, finding)| {
        rules.insert(finding.rule);
        json!({
            "ruleId": finding.rule,
            "level": if finding.severity == Verdict::Dangerous { "error" } else { "warning" },
            "message": { "text": format!("{}: {}", escape_message(skill), finding.reason) },
            "locations": [{ "physicalLocation": {
                "artifactLocation": { "uri": uri(&dir.join(&finding.file)) },
                "region": { "startLine": finding.line, "snippet": { "text": finding.excerpt } },
            }}],
        })
    });
    let results: Vec<_> = results.collect();
    let rules = rules.iter().map(|id| {
        json!({
            "id": id,
            "shortDescription": { "text": id.replace('-', " ") },
            "properties": { "tags": ["security"] },
        })
    });
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": {
                "name": env!("CARGO_PKG_NAME"),
                "version": env!("CARGO_PKG_VERSION"),
                "rules": rules.collect::<Vec<_>>(),
            }},
            "results": results,
        }],
    })
}

/// Escapes text for a message, where brackets make a link and braces a placeholder.
fn escape_message(text: &str) -> String {
    let text = text.replace('\\', r"\\").replace('[', r"\[").replace(']', r"\]");
    text.replace('{', "{{").replace('}', "}}")
}

/// Relative where it can be, since services match results to the files of a checkout.
fn uri(path: &Path) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    let path = path.strip_prefix(here).unwrap_or(path);
    let path: PathBuf = path.strip_prefix(".").unwrap_or(path).components().collect();
    let scheme = if path.is_absolute() { "file://" } else { "" };
    format!("{scheme}{}", percent_encode(path.as_os_str().as_bytes(), ESCAPED))
}
