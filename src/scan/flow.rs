//! Follows a value through nearby statements, by the names of variables and files.

use std::collections::HashSet;

use super::document::continues_command;
use super::pattern::Pattern;

static NAME: Pattern = Pattern::code(&[r"[a-z_][a-z0-9_]*"]);

/// The ways in which a statement gives its result a name.
static BINDING: Pattern = Pattern::code(&[
    r"(?:^|[;&{]\s*)\s*(?:(?:const|let|var|local|export|my) )?[$@]?(?:self\.|this\.)?(\w+)(?:\[[^\]]*\])?(?:\s*:\s*\w+)?\s*[+:]?=[^=]",
    r"\bas (\w+)\s*[:,]",
    r"\bfor(?:each)?\s*\(?(?:const |let |\w+,\s*)?\$?(\w+) (?:in|of)\b",
    r"\b(\w+)\.(?:append|push|update|add|extend|write)\(",
    r"\(?(\w+)\)?\s*=>",
    r"\bread (?:-r )?(\w+)",
    r#"(?:\s>>?\s*|\s-o |-outfile |-destinationpath )["']?(?:[^\s"']*/)?[.$]?(\w+)"#,
    r"/tmp/\.?(\w+)",
    r"(\w+)\.(?:tar|tgz|zip)\b",
]);

static FUNCTION: Pattern = Pattern::code(&[r"\b(?:def|function) (\w+)"]);

/// Whether what a `source` statement of `text` yields ends up in a `sink` statement.
pub fn reaches(text: &[u8], source: &Pattern, sink: &Pattern) -> bool {
    if !sink.is_match(text) || !source.is_match(text) {
        return false;
    }
    let mut carriers: HashSet<&[u8]> = HashSet::new();
    let mut function = None;
    for statement in statements(text) {
        function = names(&FUNCTION, statement).next().or(function);
        let is_carried =
            || NAME.find_iter(statement).any(|name| carriers.contains(name.as_bytes()));
        if !source.is_match(statement) && (carriers.is_empty() || !is_carried()) {
            continue;
        }
        if sink.is_match(statement) {
            return true;
        }
        carriers.extend(names(&BINDING, statement).filter(|name| *name != b"null"));
        if statement.trim_ascii_start().starts_with(b"return ") {
            carriers.extend(function);
        }
    }
    false
}

fn names<'a>(pattern: &Pattern, statement: &'a [u8]) -> impl Iterator<Item = &'a [u8]> {
    let found = pattern.captures_iter(statement);
    found.filter_map(|groups| Some(groups.iter().skip(1).flatten().next()?.as_bytes()))
}

fn statements(text: &[u8]) -> Vec<&[u8]> {
    let mut statements = Vec::new();
    let (mut start, mut end) = (0, 0);
    let mut lines = text.split_inclusive(|byte| *byte == b'\n').peekable();
    while let Some(line) = lines.next() {
        end += line.len();
        if !lines.peek().is_some_and(|next| continues_command(line.trim_ascii(), next.trim_ascii()))
        {
            statements.push(&text[start..end]);
            start = end;
        }
    }
    statements
}
