//! The result of `search`.

use serde::Serialize;

use super::render::Render;
use super::style::{BOLD, DIM, PLAIN, Paths, column, padded, styled};
use crate::base::text::truncated;
use crate::base::warning::Warning;
use crate::source::Hit;

const DESCRIPTION_CELLS: usize = 80;

#[derive(Serialize)]
pub struct SearchReport {
    /// Grouped by origin.
    pub skills: Vec<Hit>,
    pub warnings: Vec<String>,
    pub warning_details: Vec<Warning>,
}

impl Render for SearchReport {
    fn text(&self, _: &Paths) -> String {
        let origins: Vec<_> = self.skills.chunk_by(|a, b| a.origin == b.origin).map(list).collect();
        if origins.is_empty() { "No skill matches.\n".into() } else { origins.join("\n") }
    }
}

/// The hits of one origin.
fn list(hits: &[Hit]) -> String {
    let width = column(hits.iter().map(|hit| &hit.source));
    let lines = hits.iter().map(|hit| {
        let group = hit.group.iter().map(|title| styled(DIM, format!("[{title}] ")));
        let line = format!(
            "  {}  {}{}",
            padded(&hit.source, width),
            group.collect::<String>(),
            styled(PLAIN, summary(&hit.description))
        );
        format!("{}\n", line.trim_end())
    });
    format!("{}\n{}", styled(BOLD, &hits[0].origin), lines.collect::<String>())
}

fn summary(description: &str) -> String {
    let text = description.split_whitespace().collect::<Vec<_>>().join(" ");
    truncated(&text, DESCRIPTION_CELLS)
}
