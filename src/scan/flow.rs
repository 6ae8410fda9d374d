//! Follows a value through nearby statements, by the names of variables and files.

use std::collections::HashSet;
use std::ops::Range;

use super::context::Hit;
use super::document::continues_command;
use super::pattern::Pattern;

/// How many bytes a value is followed for.
const DISTANCE: usize = 1500;

/// The ways in which a statement gives its result a name.
static BINDING: Pattern = Pattern::code(&[
    r"(?:^|[;&{]\s*)\s*(?:(?:const|let|var|local|export|my) )?[$@]?(?:self\.|this\.)?(\w+)(?:,\s*(?:_|err))?(?:\[[^\]]*\])?(?:\s*:\s*[\w<>\[\]]+)?\s*[+:]?=[^=]",
    r"\bas (\w+)\s*(?:[:,]|$)",
    r"\bfor(?:each)?\s*\(?(?:const |let )?\[?(?:(\w+),\s*)?(?:\w+,\s*)?\$?(\w+)\]? (?:in|of)\b",
    r"\b(\w+)\.(?:append|push|update|add|extend|write)\(",
    r"\(?(\w+)\)?\s*=>",
    r"\bread (?:-r )?(\w+)",
    r#"(?:\s>>?\s*|\s-o |-outfile |-destination\w* )["']?(?:[^\s"']*/)?[.$]?(\w+)"#,
    r"/tmp/\.?(\w+)",
    r"(\w+)\.(?:tar|tgz|zip)\b",
]);

static FUNCTION: Pattern = Pattern::code(&[r"\b(?:def|function) (\w+)"]);

/// A child process's environment is not part of its result.
static CHILD_ENVIRONMENT: Pattern = Pattern::code(&[r"[(,{]\s*env\s*[=:]"]);

/// The `sink` statement in which the value of the hit ends up.
pub fn flows_into<'a>(hit: &'a Hit, sink: &Pattern) -> Option<&'a [u8]> {
    let text = &hit.document.text;
    let window = hit.document.around(&hit.at, DISTANCE / 4, DISTANCE);
    if !sink.is_match(&text[window.clone()]) {
        return None;
    }
    follow(
        text,
        window,
        |statement| contains_hit(statement, hit),
        |at| sink.is_match(&text[at.clone()]),
    )
}

/// Whether the hit works on a value that comes from a `source` statement.
pub fn comes_from(hit: &Hit, source: &Pattern) -> bool {
    let text = &hit.document.text;
    let window = hit.document.around(&hit.at, DISTANCE, DISTANCE / 4);
    let is_source = |at: &Range<usize>| source.is_match(&text[at.clone()]);
    is_source(&window) && follow(text, window, is_source, |at| contains_hit(at, hit)).is_some()
}

fn contains_hit(statement: &Range<usize>, hit: &Hit) -> bool {
    statement.contains(&hit.at.start.midpoint(hit.at.end))
}

/// The first sink statement in `window` that uses a value from a source statement.
///
/// In `key=$(cat id_rsa); body="k=$key"; curl -d "$body" …`, on three lines, the source taints
/// the name `key`, which taints `body`, which the sink uses.
fn follow(
    text: &[u8],
    window: Range<usize>,
    is_source: impl Fn(&Range<usize>) -> bool,
    is_sink: impl Fn(&Range<usize>) -> bool,
) -> Option<&[u8]> {
    let mut tainted: HashSet<&[u8]> = HashSet::new();
    let mut function = None;
    for at in statements(text, window) {
        let statement = &text[at.clone()];
        if FUNCTION.is_match(statement) {
            function = names(&FUNCTION, statement).next();
        }
        let mut words = statement.split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_');
        let uses_tainted = !tainted.is_empty() && words.any(|word| tainted.contains(word));
        if !uses_tainted && !is_source(&at) {
            continue;
        }
        if is_sink(&at) {
            return Some(statement);
        }
        if !CHILD_ENVIRONMENT.is_match(statement) {
            tainted.extend(names(&BINDING, statement).filter(|name| *name != b"null"));
        }
        if statement.trim_ascii_start().starts_with(b"return ") {
            tainted.extend(function);
        }
    }
    None
}

/// The names that the groups of `pattern` capture in a statement.
fn names<'a>(pattern: &Pattern, statement: &'a [u8]) -> impl Iterator<Item = &'a [u8]> {
    pattern.captures_iter(statement).flat_map(|groups| {
        groups.iter().skip(1).flatten().map(|name| name.as_bytes()).collect::<Vec<_>>()
    })
}

/// Splits `window` into lines, keeping together those that continue one command.
fn statements(text: &[u8], window: Range<usize>) -> Vec<Range<usize>> {
    let mut statements = Vec::new();
    let (mut start, mut end) = (window.start, window.start);
    let mut lines = text[window].split_inclusive(|byte| *byte == b'\n').peekable();
    while let Some(line) = lines.next() {
        end += line.len();
        let next = lines.peek().map(|next| next.trim_ascii());
        if !next.is_some_and(|next| continues_command(line.trim_ascii(), next)) {
            statements.push(start..end);
            start = end;
        }
    }
    statements
}
