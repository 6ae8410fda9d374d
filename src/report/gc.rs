//! The result of `gc`.

use serde::Serialize;

use super::render::Render;
use super::style::Paths;
use crate::base::text::count;

#[derive(Default, Serialize)]
pub struct GcReport {
    pub generations_dropped: usize,
    pub bytes_freed: u64,
    pub rescues_dropped: usize,
    pub rescues_kept: usize,
}

impl Render for GcReport {
    fn text(&self, _: &Paths) -> String {
        let generations = count(self.generations_dropped, "generation");
        let mut text = format!(
            "Dropped {generations}, and freed {}.\n",
            indicatif::HumanBytes(self.bytes_freed)
        );
        if self.rescues_dropped > 0 {
            text +=
                &format!("Deleted what was rescued in {}.\n", count(self.rescues_dropped, "run"));
        }
        if self.rescues_kept > 0 {
            text += &format!(
                "Kept what was rescued in {}; `--rescued` deletes it.\n",
                count(self.rescues_kept, "run")
            );
        }
        text
    }
}
