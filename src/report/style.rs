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

/// Writes paths as people do, with `~` for their home directory.
pub struct Paths {
    pub user_home: Option<PathBuf>,
}

impl Paths {
    pub fn short(&self, path: impl AsRef<Path>) -> String {
        let path = path.as_ref();
        // Every path is below a home of `/`, which some containers have.
        if let Some(home) = &self.user_home
            && home.parent().is_some()
            && let Ok(below) = path.strip_prefix(home)
        {
            return one_line(&Path::new("~").join(below).to_string_lossy());
        }
        one_line(&path.to_string_lossy())
    }
}
