//! Where in which file a value was written.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::layer::RemoteLayer;
use crate::base::error::{Error, Line, Result};
use crate::base::text::is_unprintable;
use crate::secret::{continues_secret, may_hold_secret, without_secrets_of};

const LONGEST_QUOTED_LINE: usize = 400;

#[derive(Debug)]
pub struct SourceFile {
    pub path: PathBuf,
    pub text: String,
    /// Set once the file has been read as a part of a manifest.
    pub provenance: OnceLock<Provenance>,
}

#[derive(Debug, Default)]
pub struct Provenance {
    /// It says `version = 2`, so its text is Jinja.
    pub is_template: bool,
    pub layer: Option<Arc<RemoteLayer>>,
}

impl SourceFile {
    pub fn new(path: &Path, text: &str) -> Arc<Self> {
        Arc::new(Self { path: path.to_owned(), text: text.to_owned(), provenance: OnceLock::new() })
    }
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

    pub fn is_in_template(&self) -> bool {
        self.file.provenance.get().is_some_and(|provenance| provenance.is_template)
    }

    /// The remote layer that this is written in, if it is in one.
    pub fn layer(&self) -> Option<&Arc<RemoteLayer>> {
        self.file.provenance.get()?.layer.as_ref()
    }

    /// See [`RemoteLayer::check_may`].
    pub fn check_may(&self, what: &str) -> Result<()> {
        self.layer().map_or(Ok(()), |layer| layer.check_may(what))
    }

    fn file_name(&self) -> String {
        if let Some(layer) = self.layer()
            && let Some(path) = layer.within(&self.file.path)
        {
            return format!("{}/{}", layer.source, path.display());
        }
        let here = std::env::current_dir().unwrap_or_default();
        self.file.path.strip_prefix(here).unwrap_or(&self.file.path).display().to_string()
    }

    fn text_before(&self) -> &str {
        self.file.text.get(..self.span.start).unwrap_or_default()
    }

    /// Counted from zero.
    fn line_number(&self) -> usize {
        self.text_before().matches('\n').count()
    }

    fn line_start(&self) -> usize {
        self.text_before().rfind('\n').map_or(0, |end| end + 1)
    }

    /// `file:line`
    pub fn position(&self) -> String {
        format!("{}:{}", self.file_name(), self.line_number() + 1)
    }

    /// Makes the error name this file and line, without quoting it.
    pub fn name_only(&self, error: Error) -> Error {
        let line = self.file.text[self.line_start()..].lines().next().unwrap_or_default();
        let error = error.reworded(|text| without_secrets_of(line, text));
        error.at(self.file_name(), self.line_number() + 1)
    }

    /// Makes the error point here. Only this line is quoted, and not if it might hold a secret.
    pub fn point(&self, error: Error) -> Error {
        let start = self.line_start();
        let line = self.file.text[start..].lines().next().unwrap_or_default();
        if line.len() > LONGEST_QUOTED_LINE
            || line.contains(is_unprintable)
            || may_hold_secret(line)
            || continues_secret(self.file.text[..start].lines().next_back().unwrap_or(""), line)
            || self.is_among_variables(line)
        {
            return self.name_only(error);
        }
        let column = |offset: usize| offset.saturating_sub(start).min(line.len());
        let quoted =
            Line { file: self.file_name(), number: self.line_number(), text: format!("{line}\n") };
        error.pointing(quoted, column(self.span.start)..column(self.span.end))
    }

    /// Whether the line sets something under `env` or `headers`, where any value can be a secret.
    /// The file may not even parse, so this judges by the line and by the heading above it.
    fn is_among_variables(&self, line: &str) -> bool {
        let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
        let indent = |line: &str| line.len() - line.trim_start().len();
        let is_heading = |above: &&str| {
            above.starts_with('[') || (above.contains(':') && indent(above) < indent(line))
        };
        let mut lines_above = self.file.text[..self.line_start()].lines().rev();
        let heading = if line.starts_with('[') { None } else { lines_above.find(is_heading) };
        let mut heading_words = heading.unwrap_or_default().split(|c| !is_word(c));

        let mut keys_in_line = line.rmatch_indices(['=', ':', '.']).filter_map(|(end, _)| {
            line[..end].trim_end_matches([' ', '\t', '"', '\'', ']']).rsplit(|c| !is_word(c)).next()
        });
        heading_words.any(|word| word == "env" || word == "headers")
            || keys_in_line.any(|key| key == "env")
    }
}
