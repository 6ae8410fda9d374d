//! The search of skills.sh. The skills that it lists are fetched from GitHub.

use super::{list, text};
use crate::base::error::Result;
use crate::base::text::count;
use crate::source::search::{Hit, Query};
use crate::source::{Fetcher, last_part};

const ORIGIN: &str = "https://skills.sh";

pub fn search(fetcher: &Fetcher, query: &Query) -> Result<Vec<Hit>> {
    if query.text.is_empty() {
        return Ok(Vec::new());
    }
    let parameters = [("q", &*query.text), ("limit", &query.limit.to_string())];
    let found = fetcher.ask("skills-sh", ORIGIN, "api/search", &parameters)?.json()?;
    let hits = list(&found, "skills").iter().map(|skill| {
        let id = match text(&skill["id"]) {
            id if id.matches('/').count() >= 2 => id.to_owned(),
            _ => format!("{}/{}", text(&skill["source"]), text(&skill["skillId"])),
        };
        let installs = skill["installs"].as_u64().map(|it| count(it as usize, "install"));
        let name = skill["name"].as_str().unwrap_or(last_part(&id));
        Hit::new(name, &installs.unwrap_or_default(), format!("skills-sh/{id}"))
    });
    Ok(hits.collect())
}
