//! Colours, columns and paths, as every text view draws them.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

use crate::base::text::one_line;
use crate::scan::Verdict;

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GREEN: Style = AnsiColor::Green.on_default();
pub const YELLOW: Style = AnsiColor::Yellow.on_default();
pub const RED: Style = AnsiColor::Red.on_default();
pub const CYAN: Style = AnsiColor::Cyan.on_default();

pub fn verdict_color(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Safe => GREEN,
        Verdict::Caution => YELLOW,
        Verdict::Dangerous => RED,
    }
}

/// Other people's text, on one line and in a style that shows only on a terminal.
pub fn styled(style: Style, text: impl Display) -> String {
    format!("{style}{}{style:#}", one_line(&text.to_string()))
}

/// A wider cell pushes aside the rest of its own line, and not of every line.
const WIDEST_COLUMN: usize = 40;

/// How many cells of a terminal the text takes once it is escaped. `日` takes two.
pub fn width(text: &str) -> usize {
    one_line(text).width()
}

/// The width of a column that holds these cells.
pub fn column<'a>(cells: impl Iterator<Item = &'a String>) -> usize {
    cells.map(|cell| width(cell)).filter(|width| *width <= WIDEST_COLUMN).max().unwrap_or(0)
}

/// The text on one line, with spaces after it to fill the column.
pub fn padded(text: &str, column: usize) -> String {
    one_line(text) + &" ".repeat(column.saturating_sub(width(text)))
}

/// Writes paths as people do: from the manifest's directory, or else with `~` for their own.
pub struct Paths {
    pub user_home: Option<PathBuf>,
    /// The manifest's directory.
    pub repository: Option<PathBuf>,
    /// It may lie in the repository, or around it, and is not to be mistaken for a part of it.
    pub hermes_home: Option<PathBuf>,
}

impl Paths {
    pub fn short(&self, path: impl AsRef<Path>) -> String {
        let path = path.as_ref();
        if let Some(below) = self.in_repository(path) {
            return one_line(&below.to_string_lossy());
        }
        // Every path is below a home of `/`, which some containers have.
        if let Some(home) = &self.user_home
            && home.parent().is_some()
            && let Ok(below) = path.strip_prefix(home)
        {
            return one_line(&Path::new("~").join(below).to_string_lossy());
        }
        one_line(&path.to_string_lossy())
    }

    fn in_repository<'a>(&self, path: &'a Path) -> Option<&'a Path> {
        let repository = self.repository.as_ref().filter(|dir| dir.parent().is_some())?;
        let home_inside = self.hermes_home.as_ref().filter(|home| home.starts_with(repository));
        if path == repository || home_inside.is_some_and(|home| path.starts_with(home)) {
            return None;
        }
        path.strip_prefix(repository).ok()
    }

    /// Takes the repository's directory from the start of each path in a message.
    pub fn shorten_within(&self, message: &str) -> String {
        let Some(repository) = &self.repository else { return message.to_owned() };
        let prefix = format!("{}/", repository.display());
        let mut text = message.strip_prefix(&prefix).unwrap_or(message).to_owned();
        for before in [" ", "(", "\n"] {
            text = text.replace(&format!("{before}{prefix}"), before);
        }
        text
    }
}
