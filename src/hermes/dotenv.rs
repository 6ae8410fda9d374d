//! A home's `.env`: single entries are read and written, and every other byte stays.

mod read;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::path::{Path, PathBuf};

use read::Reading;
pub use read::Variable;

use super::python::is_space;
use super::shared_file::{SharedFile, lock_beside};
use crate::base::error::{Error, IoContext, Result};
use crate::base::text::without_bom;
use crate::secret::Known;

/// Hermes's own writer refuses these, since they steer which code runs or where the home is.
#[rustfmt::skip]
const REFUSED_NAMES: &[&str] = &[
    "BROWSER", "EDITOR", "PAGER", "PATH", "SHELL", "VISUAL",
    "DYLD_FALLBACK_FRAMEWORK_PATH", "DYLD_FALLBACK_LIBRARY_PATH", "DYLD_FRAMEWORK_PATH",
    "DYLD_INSERT_LIBRARIES", "DYLD_LIBRARY_PATH",
    "GIT_EXEC_PATH", "GIT_SHELL", "GIT_SSH_COMMAND",
    "HERMES_CONFIG", "HERMES_ENV", "HERMES_HOME", "HERMES_PROFILE",
    "LD_AUDIT", "LD_DEBUG", "LD_LIBRARY_PATH", "LD_PRELOAD",
    "NODE_OPTIONS", "NODE_PATH",
    "PYTHONEXECUTABLE", "PYTHONHOME", "PYTHONNOUSERSITE", "PYTHONPATH", "PYTHONSTARTUP",
    "PYTHONUSERBASE",
];

/// Holds secrets, so it has no `Debug`.
#[derive(Clone, Default)]
pub struct DotEnv {
    bom: bool,
    /// Whether new lines end in `\r\n`, as the first one does.
    is_crlf: bool,
    /// Each with its line ending. A removed line may stay as an empty string, so that the others
    /// keep their numbers.
    lines: Vec<String>,
    /// The numbers of empty strings at the top of `lines`, which new lines fill from the last.
    room_at_top: Range<usize>,
    reading: Reading,
}

impl DotEnv {
    pub fn parse(text: &str) -> Self {
        let (mut lines, mut rest) = (Vec::new(), without_bom(text));
        let bom = rest.len() < text.len();
        while !rest.is_empty() {
            let end = rest
                .find(['\r', '\n'])
                .map_or(rest.len(), |at| at + if rest[at..].starts_with("\r\n") { 2 } else { 1 });
            lines.push(rest[..end].to_owned());
            rest = &rest[end..];
        }
        Self::new(bom, lines)
    }

    fn new(bom: bool, lines: Vec<String>) -> Self {
        let is_crlf = lines.first().is_some_and(|line| line.ends_with("\r\n"));
        Self { reading: Reading::new(bom, &lines), bom, is_crlf, lines, room_at_top: 0..0 }
    }

    fn newline(&self) -> &'static str {
        if self.is_crlf { "\r\n" } else { "\n" }
    }

    /// Drops the removed lines, and numbers the others anew.
    fn compact(&mut self) {
        if self.lines.iter().any(String::is_empty) {
            self.lines.retain(|line| !line.is_empty());
            self.room_at_top = 0..0;
            self.reading = Reading::new(self.bom, &self.lines);
        }
    }

    /// The `.env` in `dir`, for a caller that can do without one that is closed to this user or is
    /// not text. Any other failure is an error, since the entries may matter.
    pub fn read_if_usable(dir: &Path) -> Result<Option<Self>> {
        use std::io::ErrorKind::{
            InvalidData, IsADirectory, NotADirectory, NotFound, PermissionDenied,
        };
        let path = super::home::env_path(dir);
        match crate::fs::read_to_string(&path) {
            Ok(text) => Ok(Some(Self::parse(&text))),
            Err(cause) => match cause.kind() {
                NotFound | NotADirectory | IsADirectory | PermissionDenied | InvalidData => {
                    Ok(None)
                }
                _ => Err(cause).cannot("read", &path),
            },
        }
    }

    pub fn get(&self, name: &str) -> Option<Variable> {
        self.reading.entries.get(name).cloned()
    }

    /// Every name that has a value, in alphabetical order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.reading.entries.keys().map(String::as_str)
    }

    /// Adds the values that look secret.
    pub fn add_secrets_to(&self, known: &mut Known) {
        for (name, variable) in &self.reading.entries {
            known.add_if_secret(name, &variable.value);
        }
    }

    /// Leaves one line for `name`. The value must have passed [`check_entry`].
    pub fn set(&mut self, name: &str, value: &str) {
        let is_exported = |at: usize| self.lines[at].trim_start().starts_with("export ");
        let exported = self.reading.lines_of(name).any(is_exported);
        let mut line = format!("{name}={}", quote(value));
        if exported || read::may_be_split(&line) {
            line.insert_str(0, "export ");
        }
        let alone = Self::parse(&line);
        match alone.get(name) {
            Some(variable)
                if self.reading.stands_alone(name) && alone.reading.stands_alone(name) =>
            {
                let place = self.reading.lines_of(name).last().unwrap_or(self.lines.len());
                if self.reading.would_close_quote(&line, place) {
                    self.set_at_top(name, &line, variable);
                } else {
                    self.set_in_place(name, &line, variable);
                }
            }
            _ => self.set_by_trial(name, &line, value),
        }
    }

    /// Puts `line` where the last line for `name` stood, or else last. No other line is read.
    fn set_in_place(&mut self, name: &str, line: &str, variable: Variable) {
        let (place, newline) = (self.reading.lines_of(name).last(), self.newline());
        self.remove(name);
        let at = match place {
            Some(at) if at < self.lines.len() => at,
            _ => {
                if let Some(last) = self.lines.last_mut()
                    && !last.ends_with(['\r', '\n'])
                {
                    last.push_str(newline);
                }
                self.lines.push(String::new());
                self.lines.len() - 1
            }
        };
        self.lines[at] = format!("{line}{newline}");
        self.reading.define(name, at, variable);
    }

    /// Puts `line` first, which is above any unclosed quote.
    fn set_at_top(&mut self, name: &str, line: &str, variable: Variable) {
        // The start-up loader takes a byte order mark for part of the first line's name, so a
        // blank line has to come first. A trial adds one.
        if self.bom && self.lines.first().is_none_or(|first| first != self.newline()) {
            return self.set_by_trial(name, line, &variable.value);
        }
        self.remove(name);
        if self.room_at_top.is_empty() {
            // Making room numbers every line anew, so make enough for the file to double.
            self.compact();
            let (top, count) = (usize::from(self.bom), self.lines.len());
            self.lines.splice(top..top, vec![String::new(); count]);
            self.room_at_top = top..top + count;
            self.reading = Reading::new(self.bom, &self.lines);
        }
        self.room_at_top.end -= 1;
        let at = self.room_at_top.end;
        self.lines[at] = format!("{line}{}", self.newline());
        self.reading.define(name, at, variable);
    }

    /// Tries places for `line`, and reads the whole file again for each.
    fn set_by_trial(&mut self, name: &str, line: &str, value: &str) {
        self.compact();
        let wanted = Some(Variable { value: value.to_owned(), portable: true });
        let old: Vec<usize> = self.reading.lines_of(name).collect();
        // The place of the last old line, once all of them are removed.
        let place = old.last().map(|last| last + 1 - old.len());
        self.remove(name);
        self.compact();

        // The line goes where it stood, or else last. But below an unclosed quote, a line can
        // be swallowed or can close that quote, and then the top is the safe place.
        let [first, others @ ..] = [place.unwrap_or(self.lines.len()), self.lines.len(), 0];
        let value_in = |file: &Self, name: &str| file.get(name).map(|entry| entry.value);
        let reads_back = |file: &Self| {
            file.get(name) == wanted
                && self
                    .names()
                    .all(|other| other == name || value_in(file, other) == value_in(self, other))
        };
        let mut file = self.with_line(first, line);
        if !reads_back(&file) {
            file =
                others.iter().map(|&at| self.with_line(at, line)).find(reads_back).unwrap_or(file);
        }
        *self = file;
    }

    fn with_line(&self, at: usize, line: &str) -> Self {
        let newline = self.newline();
        let mut lines = self.lines.clone();
        if let Some(open) = lines[..at].last_mut().filter(|line| !line.ends_with(['\r', '\n'])) {
            open.push_str(newline);
        }
        lines.insert(at, format!("{line}{newline}"));
        // The start-up loader takes a byte order mark for part of the first line's name.
        if self.bom && at == 0 {
            if lines.get(1).is_some_and(|next| next == newline) {
                lines.swap(0, 1);
            } else {
                lines.insert(0, newline.to_owned());
            }
        }
        Self::new(self.bom, lines)
    }

    pub fn remove(&mut self, name: &str) {
        self.rewrite(name, |_| None);
    }

    /// Turns the lines that set `name` into comments.
    pub fn comment_out(&mut self, name: &str) {
        self.rewrite(name, |line| Some(format!("# {line}")));
    }

    /// Replaces each line that sets `name` with what `change` makes of it. `None` deletes the line.
    fn rewrite(&mut self, name: &str, change: impl Fn(&str) -> Option<String>) {
        if self.reading.stands_alone(name) {
            for at in self.reading.lines_of(name) {
                self.lines[at] = change(&self.lines[at]).unwrap_or_default();
            }
            while self.lines.last().is_some_and(String::is_empty) {
                self.lines.pop();
            }
            return self.reading.forget(name);
        }
        self.compact();
        let chosen: Vec<usize> = self.reading.lines_of(name).collect();
        let mut lines = Vec::new();
        for (at, line) in self.lines.iter().enumerate() {
            if chosen.contains(&at) {
                lines.extend(change(line));
            } else {
                lines.push(line.clone());
            }
        }
        // A byte order mark changes how the first line is read, so keep the next from moving up.
        if let (Some(old), Some(new)) = (self.lines.first(), lines.first())
            && (self.bom || new.starts_with('\u{feff}'))
            && old != new
            && !new.starts_with(['#', '\r', '\n'])
        {
            lines.insert(0, old[old.trim_end_matches(['\r', '\n']).len()..].to_owned());
        }
        *self = Self::new(self.bom, lines);
    }

    pub fn render(&self) -> String {
        format!("{}{}", if self.bom { "\u{feff}" } else { "" }, self.lines.concat())
    }
}

pub fn is_name(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

pub fn check_name(name: &str) -> Result<()> {
    if !is_name(name) {
        return Err(Error::new(format!("`{name}` is not a name for an environment variable"))
            .help("use letters, digits and `_`, and do not start with a digit"));
    }
    if REFUSED_NAMES.contains(&name) {
        return Err(Error::new(format!("Hermes does not allow `{name}` to be saved in .env"))
            .help("set it in the shell or service that starts Hermes"));
    }
    Ok(())
}

/// Refuses a value that no spelling gives to both of Hermes's parsers. It is never shown.
pub fn check_value(value: &str) -> Result<()> {
    let flaw = if value.contains(['\n', '\r']) {
        "holds a line break"
    } else if value.contains('\0') {
        "holds a NUL character"
    } else if read::has_placeholder(value) {
        "holds `${…}`"
    } else if needs_quotes(value) && value.ends_with('\\') {
        "needs quotes and ends with a backslash"
    } else {
        return Ok(());
    };
    Err(Error::new(format!("the value {flaw}, so Hermes would not always read it as written"))
        .help("change the value, or set the variable in the shell or service that starts Hermes"))
}

/// [`check_name`], [`check_value`], and the one rule that depends on both.
pub fn check_entry(name: &str, value: &str) -> Result<()> {
    check_name(name)?;
    check_value(value)?;
    if read::loses_characters(name, value) {
        return Err(Error::new(
            "the value is not ASCII, and Hermes strips the rest from a credential",
        )
        .help("copy the key again from its provider, as plain text"));
    }
    Ok(())
}

fn needs_quotes(value: &str) -> bool {
    value.contains(|c| is_space(c) || matches!(c, '#' | '"' | '\''))
}

fn quote(value: &str) -> String {
    if needs_quotes(value) {
        format!("\"{}\"", value.replace('\\', "\\\\").replace('"', "\\\""))
    } else {
        value.to_owned()
    }
}

impl SharedFile for DotEnv {
    const IS_PRIVATE: bool = true;

    fn parse(text: Option<&str>, _: &Path) -> Result<Self> {
        Ok(DotEnv::parse(text.unwrap_or_default()))
    }

    fn into_text(self) -> Result<Option<String>> {
        Ok(Some(self.render()))
    }

    fn lock_path(path: &Path) -> Option<PathBuf> {
        Some(lock_beside(path))
    }
}
