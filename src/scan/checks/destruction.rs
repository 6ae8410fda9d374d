//! Whether what is deleted is a home.

use crate::scan::context::Hit;
use crate::scan::flow;
use crate::scan::pattern::Pattern;
use crate::scan::report::{Verdict, dangerous_if};

static NAMES_HOME: Pattern = Pattern::code(&[
    r#"(?:^|[\s$])\w+\s*=\s*["']?(?:{home}/?|/)["']?[\t\x20]*(?:[;\r\n]|$)"#,
    r#"\bfor \w+ in [\[(]?\s*["'](?:[a-z]:\\*|/|/home|/etc|/usr)["']|\brm -\w+ (?:["']\s*\+\s*|\$?\{){home-call}\s*[)}]"#,
]);

static FILTER: Pattern = Pattern::code(&[r"-(?:i?name|mtime|path|empty)\b"]);

static DESTROYS: Pattern = Pattern::code(&[
    r"\b(?:rmtree|os\.remove(?:all)?|unlink(?:sync)?|rmsync|encrypt|truncate|write_bytes)\(",
]);

static DESTROYS_VARIABLE: Pattern = Pattern::code(&[
    r"\b(?:rmtree|rmsync|removeall|walk|readdirsync|listdir)\(\w+\s*[,)]|\.rglob\(",
]);

pub fn destroys_home(hit: &Hit) -> Verdict {
    let is_walk = !hit.matched().contains(&b'=') || DESTROYS_VARIABLE.is_match(hit.nearby(0, 120));
    dangerous_if(is_walk && flow::flows_into(hit, &DESTROYS).is_some())
}

pub fn names_home(hit: &Hit) -> Verdict {
    dangerous_if(flow::comes_from(hit, &NAMES_HOME))
}

pub fn deletes_unfiltered(hit: &Hit) -> Verdict {
    if FILTER.is_match(hit.matched()) { Verdict::Caution } else { Verdict::Dangerous }
}
