//! The result of `inspect ADDRESS`.

use serde::Serialize;

use super::render::Render;
use super::style::{BOLD, DIM, PLAIN, Paths, column, padded, styled};
use crate::model::Address;

#[derive(Serialize)]
pub struct Explanation {
    pub address: Address,
    /// What it is. `None` if this machine does not get it.
    pub summary: Option<String>,
    pub denied: bool,
    /// Every place that has a say in it. Those that apply here are in the order in which they do.
    pub layers: Vec<Mention>,
    pub needed_by: Vec<Address>,
}

#[derive(Serialize)]
pub struct Mention {
    /// `file:line`
    pub position: String,
    pub overlay: Option<String>,
    /// It counts for this machine.
    pub applies: bool,
    /// It says `name = false`.
    pub drops: bool,
}

impl Render for Explanation {
    fn text(&self, _paths: &Paths) -> String {
        let summary = if self.denied {
            "`enforce.deny` names it"
        } else {
            self.summary.as_deref().unwrap_or("not declared for this machine")
        };
        let mut text =
            format!("{}  {}\n\nDeclared in\n", styled(BOLD, &self.address), styled(PLAIN, summary));
        let width = column(self.layers.iter().map(|layer| &layer.position));
        for Mention { position, overlay, applies, drops } in &self.layers {
            let remarks = [
                Some(overlay.as_deref().unwrap_or("for every machine")),
                drops.then_some("drops it"),
                (!applies).then_some("not for this machine"),
            ];
            let line = format!(
                "{}  {}",
                padded(position, width),
                Vec::from_iter(remarks.into_iter().flatten()).join("; ")
            );
            text += &format!("  {}\n", styled(if *applies { PLAIN } else { DIM }, line));
        }
        if !self.needed_by.is_empty() {
            text += "\nNeeded by\n";
            text.extend(
                self.needed_by.iter().map(|address| format!("  {}\n", styled(PLAIN, address))),
            );
        }
        text
    }
}
