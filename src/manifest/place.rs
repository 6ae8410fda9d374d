//! Where in which file a value was written.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::base::error::{Error, Line};
use crate::base::text::is_unprintable;
use crate::secret::is_secret_name;
use crate::secret::without_credentials;

const LONGEST_QUOTED_LINE: usize = 400;

#[derive(Debug)]
pub struct SourceFile {
    pub path: PathBuf,
    pub text: String,
}

#[derive(Debug, Clone)]
pub struct Place {
    pub file: Arc<SourceFile>,
    pub span: Range<usize>,
}

impl Place {
    /// The directory at which relative paths written here start.
    pub fn dir(&self) -> &Path {
        crate::fs::parent(&self.file.path)
    }

    fn file_name(&self) -> String {
        let here = std::env::current_dir().unwrap_or_default();
        self.file.path.strip_prefix(here).unwrap_or(&self.file.path).display().to_string()
    }

    /// The number of lines before it, and its own line's start.
    fn line(&self) -> (usize, usize) {
        let before = self.file.text.get(..self.span.start).unwrap_or_default();
        (before.matches('\n').count(), before.rfind('\n').map_or(0, |end| end + 1))
    }

    /// `file:line`
    pub fn position(&self) -> String {
        format!("{}:{}", self.file_name(), self.line().0 + 1)
    }

    /// Makes the error point here. Only this line is quoted, and not if it might hold a secret.
    pub fn point(&self, error: Error) -> Error {
        let (lines_before, start) = self.line();
        let line = self.file.text[start..].lines().next().unwrap_or_default();
        if line.len() > LONGEST_QUOTED_LINE || line.contains(is_unprintable) || self.may_hide(line)
        {
            return error.about(self.position());
        }
        let column = |offset: usize| offset.saturating_sub(start).min(line.len());
        let quoted =
            Line { file: self.file_name(), number: lines_before, text: format!("{line}\n") };
        error.pointing(quoted, column(self.span.start)..column(self.span.end))
    }

    /// The file may not even parse, so this judges by the line and by the section above it.
    fn may_hide(&self, line: &str) -> bool {
        let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
        let last_word = |text: &str| {
            let text = text.trim_end_matches([' ', '\t', '"', '\'', ']']);
            text.rsplit(|c| !is_word(c)).next().unwrap_or_default().to_owned()
        };
        let mut keys = line.rmatch_indices(['=', ':', '.']).map(|(end, _)| last_word(&line[..end]));
        let indent = |line: &str| line.len() - line.trim_start().len();
        let above = self.file.text[..self.line().1].lines().rev();
        let mut sections = above.filter(|above| {
            above.starts_with('[') || (above.contains(':') && indent(above) < indent(line))
        });
        let section = sections.next().filter(|_| !line.starts_with('[')).unwrap_or_default();
        let is_secret_section =
            section.split(|c| !is_word(c)).any(|w| w == "env" || w == "headers");
        is_secret_section
            || keys.any(|key| key == "env" || is_secret_name(&key))
            || without_credentials(line) != line
    }
}
