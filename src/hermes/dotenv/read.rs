//! What Hermes's two parsers make of a `.env`: python-dotenv at start-up, and its own reader,
//! which goes line by line. Both see the lines after Hermes has trimmed them.

use std::collections::{BTreeMap, HashMap, HashSet};

use crate::hermes::python::{is_space, strip};

#[derive(Clone, PartialEq, Eq)]
#[cfg_attr(test, derive(Debug))]
pub struct Variable {
    /// As the start-up loader reads it, with any `${NAME}` left in. Where that loader misses the
    /// entry, as Hermes's own reader does read it.
    pub value: String,
    /// Whether both of Hermes's parsers are sure to give this value.
    pub portable: bool,
}

/// What the two parsers make of a whole file.
#[derive(Clone, Default)]
pub struct Reading {
    pub entries: BTreeMap<String, Variable>,
    /// The lines that either parser takes for setting a name.
    definitions: HashMap<String, Vec<usize>>,
    /// Names whose lines bear on other names too, as within a value of several lines.
    entangled: HashSet<String>,
    /// Whether a change to any line can alter how others are read, as near a byte order mark.
    is_fragile: bool,
    /// Each quote that nothing closes, and the number of its line.
    unclosed_quotes: Vec<(char, usize)>,
}

impl Reading {
    pub fn new(bom: bool, lines: &[String]) -> Self {
        let lines: Vec<String> = lines.iter().map(|line| tidy(line)).collect();
        let text: String = lines.iter().flat_map(|line| [line, "\n"]).collect();
        let mut definitions: HashMap<String, Vec<usize>> = HashMap::new();
        let mut entangled = HashSet::new();
        let mut unclosed_quotes = Vec::new();
        let is_fragile =
            (bom && lines.is_empty()) || lines.iter().any(|line| line.starts_with('\u{feff}'));
        // The start-up loader's value for each name.
        let mut loaded = HashMap::new();
        // Names on a line that Hermes may alter before the loader sees it.
        let mut doubtful = HashSet::new();
        let (mut rest, mut at) = (text.as_str(), 0);
        while !rest.is_empty() {
            let mut scanner = Scanner { rest, unclosed_quote: None };
            let statement = scanner.statement();
            let after = scanner.rest.split_once('\n').map_or("", |(_, after)| after);
            let covered = at..at + rest[..rest.len() - after.len()].matches('\n').count();
            unclosed_quotes.extend(scanner.unclosed_quote.map(|quote| (quote, at)));
            let own_names = covered.clone().filter_map(|at| own_reading(&lines[at]));
            let mut names: Vec<_> = own_names.map(|(name, _value)| name).collect();
            names.extend(statement.as_ref().map(|(name, _value)| *name));
            names.dedup();
            let is_unclosed = scanner.unclosed_quote.is_some();
            if is_unclosed || covered.len() > 1 || names.len() > 1 || (bom && at == 0) {
                entangled.extend(names.into_iter().map(str::to_owned));
            }
            if let Some((name, value)) = statement {
                if bom && at == 0 || may_be_split(&lines[at]) {
                    doubtful.insert(name);
                } else {
                    doubtful.remove(name);
                }
                loaded.insert(name, value);
                definitions.entry(name.to_owned()).or_default().extend(covered.clone());
            } else {
                // The loader rejects these lines, but Hermes's own reader may still take them.
                for at in covered.clone() {
                    if let Some((name, _value)) = own_reading(&lines[at]) {
                        definitions.entry(name.to_owned()).or_default().push(at);
                    }
                }
            }
            (rest, at) = (after, covered.end);
        }

        let own: HashMap<_, _> = lines.iter().filter_map(|line| own_reading(line)).collect();
        let entry = |name: &str| {
            let loaded = loaded.get(name).and_then(Option::as_ref);
            let value = loaded.or(own.get(name))?.clone();
            let portable = loaded == own.get(name)
                && !(doubtful.contains(name)
                    || has_placeholder(&value)
                    || loses_characters(name, &value));
            Some((name.to_owned(), Variable { value, portable }))
        };
        Self {
            entries: definitions.keys().filter_map(|name| entry(name)).collect(),
            definitions,
            entangled,
            is_fragile,
            unclosed_quotes,
        }
    }

    /// The numbers of the lines that set `name`, from zero and in rising order.
    pub fn lines_of(&self, name: &str) -> impl Iterator<Item = usize> {
        self.definitions.get(name).into_iter().flatten().copied()
    }

    /// Whether the lines of `name` can change, or one be added, without reading the file again.
    /// A new line must also pass [`Self::would_close_quote`].
    pub fn stands_alone(&self, name: &str) -> bool {
        !self.is_fragile && !self.entangled.contains(name)
    }

    /// Whether `line`, if it were numbered `at`, could close a quote that is open above it.
    pub fn would_close_quote(&self, line: &str, at: usize) -> bool {
        self.unclosed_quotes.iter().any(|&(quote, opened)| opened < at && line.contains(quote))
    }

    /// Notes that no line sets `name` any longer.
    pub fn forget(&mut self, name: &str) {
        self.entries.remove(name);
        self.definitions.remove(name);
    }

    /// Notes that the line numbered `at`, and no other, sets `name`.
    pub fn define(&mut self, name: &str, at: usize, variable: Variable) {
        self.entries.insert(name.to_owned(), variable);
        self.definitions.insert(name.to_owned(), vec![at]);
    }
}

/// The start-up loader expands `${NAME}` whatever the quotes; Hermes's own reader never does.
pub fn has_placeholder(value: &str) -> bool {
    value.split_once("${").is_some_and(|(_, rest)| rest.contains('}'))
}

/// At start-up, Hermes strips all but ASCII from a variable that is named like a credential.
pub fn loses_characters(name: &str, value: &str) -> bool {
    !value.is_ascii() && ["_KEY", "_SECRET", "_TOKEN"].iter().any(|end| name.ends_with(end))
}

/// Hermes cuts `A_KEY=xB_KEY=y` in two if it knows both names, and plugins add to those it knows.
/// It spares a line that starts with `export`, and a value that looks like a URL or a phrase.
pub fn may_be_split(line: &str) -> bool {
    let Some((name, value)) = line.split_once('=') else { return false };
    let is_name_char = |c: char| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_';
    let value = value.split(|c| is_space(c) || matches!(c, '?' | '&')).next().unwrap_or_default();
    let value = value.split("://").next().unwrap_or_default();
    let ends_in_name =
        |part: &str| part.rsplit(|c| !is_name_char(c)).next().is_some_and(|end| end.contains('_'));
    name.chars().all(is_name_char) && value.rsplit('=').skip(1).any(ends_in_name)
}

/// A line as Hermes hands it to both parsers: without NULs, and trimmed unless it is a comment.
fn tidy(line: &str) -> String {
    let line = line.trim_end_matches(['\r', '\n']).replace('\0', "");
    match strip(&line) {
        stripped if stripped.is_empty() || stripped.starts_with('#') => line,
        stripped => stripped.to_owned(),
    }
}

/// The name and value that Hermes's own reader finds on a line.
fn own_reading(line: &str) -> Option<(&str, String)> {
    let line = Some(strip(line)).filter(|line| !line.starts_with('#'))?;
    let (name, value) = line.strip_prefix("export ").unwrap_or(line).split_once('=')?;
    let value = strip(value);
    let within = |quote| value.strip_prefix(quote)?.strip_suffix(quote);
    let value = match within('"') {
        Some(quoted) => unescape(quoted, "\\\""),
        None => within('\'').unwrap_or(value).to_owned(),
    };
    Some((strip(name), value))
}

/// Undoes a backslash before any of `escapes`.
fn unescape(text: &str, escapes: &str) -> String {
    let (mut plain, mut chars) = (String::new(), text.chars().peekable());
    while let Some(c) = chars.next() {
        plain.push(match chars.next_if(|next| c == '\\' && escapes.contains(*next)) {
            Some('a') => '\x07',
            Some('b') => '\x08',
            Some('f') => '\x0c',
            Some('n') => '\n',
            Some('r') => '\r',
            Some('t') => '\t',
            Some('v') => '\x0b',
            escaped => escaped.unwrap_or(c),
        });
    }
    plain
}

/// The start-up loader, and the text that it has still to read.
struct Scanner<'a> {
    rest: &'a str,
    unclosed_quote: Option<char>,
}

impl<'a> Scanner<'a> {
    /// A name, and its value unless it has no `=`. `None` for a comment or a faulty statement.
    fn statement(&mut self) -> Option<(&'a str, Option<String>)> {
        self.skip_blanks();
        if let Some(rest) =
            self.rest.strip_prefix("export").filter(|rest| rest.starts_with(is_blank))
        {
            self.rest = rest.trim_start_matches(is_blank);
        }
        let name = if let Some(rest) = self.rest.strip_prefix('\'') {
            if !rest.contains('\'') {
                self.unclosed_quote = Some('\'');
            }
            let (name, rest) = rest.split_once('\'').filter(|(name, _)| !name.is_empty())?;
            self.rest = rest;
            name
        } else {
            Some(self.take_until(|c| is_space(c) || matches!(c, '=' | '#')))
                .filter(|name| !name.is_empty())?
        };
        self.skip_blanks();
        let mut value = None;
        if let Some(rest) = self.rest.strip_prefix('=') {
            self.rest = rest.trim_start_matches(is_blank);
            value = Some(self.value()?);
        }
        self.skip_blanks();
        if self.rest.starts_with(['#', '\n']) { Some((name, value)) } else { None }
    }

    fn value(&mut self) -> Option<String> {
        let Some(quote) = self.rest.chars().next().filter(|c| matches!(c, '"' | '\'')) else {
            let line = self.take_until(|c| c == '\n');
            let comment = line.match_indices('#').find(|(at, _)| line[..*at].ends_with(is_space));
            return Some(strip(comment.map_or(line, |(at, _)| &line[..at])).to_owned());
        };
        // A quote after any backslash, even an escaped one, closes only if none comes later.
        let rest = &self.rest[1..];
        let mut quotes = rest.match_indices(quote).map(|(at, _)| at);
        let closing = quotes.find(|at| !rest[..*at].ends_with('\\'));
        if closing.is_none() {
            self.unclosed_quote = Some(quote);
        }
        let end = closing.or_else(|| rest.rfind(quote))?;
        self.rest = &rest[end + 1..];
        Some(unescape(&rest[..end], if quote == '"' { "\\'\"abfnrtv" } else { "\\'" }))
    }

    fn take_until(&mut self, ends: impl Fn(char) -> bool) -> &'a str {
        let (taken, rest) = self.rest.split_at(self.rest.find(ends).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }

    fn skip_blanks(&mut self) {
        self.rest = self.rest.trim_start_matches(is_blank);
    }
}

fn is_blank(c: char) -> bool {
    c != '\n' && is_space(c)
}
