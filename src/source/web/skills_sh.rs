//! The search of skills.sh. The skills that it lists are fetched from GitHub.

use super::json::{list, text};
use crate::base::error::Result;
use crate::base::text::count;
use crate::source::context::Context;
use crate::source::names::last_part;
use crate::source::query::{Hit, Query};

const ORIGIN: &str = "https://skills.sh";

pub fn search(context: &Context, query: &Query) -> Result<Vec<Hit>> {
    if query.text.is_empty() {
        return Ok(Vec::new());
    }
    let parameters = [("q", &*query.text), ("limit", &query.limit.to_string())];
    let found =
        context.get_from_registry("skills-sh", ORIGIN, "api/search", &parameters)?.json()?;
    let hits = list(&found, "skills").iter().map(|skill| {
        let id = match text(&skill["id"]) {
            id if id.matches('/').count() >= 2 => id.to_owned(),
            _ => format!("{}/{}", text(&skill["source"]), text(&skill["skillId"])),
        };
        let installs =
            skill["installs"].as_u64().map(|installs| count(installs as usize, "install"));
        let name = skill["name"].as_str().unwrap_or(last_part(&id));
        Hit::new(name, &installs.unwrap_or_default(), format!("skills-sh/{id}"))
    });
    Ok(hits.collect())
}
