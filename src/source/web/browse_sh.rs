//! browse.sh, whose skills are one file each, on another host that its API names.

use super::files::Files;
use super::json::{list, text};
use crate::base::error::{Error, Result};
use crate::source::context::Context;
use crate::source::names::SKILL_FILE;
use crate::source::query::{Hit, Query};
use crate::tree::File;

const ORIGIN: &str = "https://browse.sh";

pub fn files(context: &Context, slug: &str) -> Result<Files> {
    let reply =
        context.get_from_registry("browse-sh", ORIGIN, &format!("api/skills/{slug}"), &[])?;
    let from = reply.url.clone();
    let details = reply.json()?;
    // `sourceUrl` is otherwise a web page, often of a private repository.
    let raw_source =
        details["sourceUrl"].as_str().filter(|url| url.contains("//raw.githubusercontent.com/"));
    let Some(link) = details["skillMdUrl"].as_str().or(raw_source) else {
        return Err(Error::new(format!("browse.sh names no file for `{slug}`"))
            .help("check the name with `hermesctl search`"));
    };
    let bytes = context.http(&from)?.follow(&from, link)?.bytes()?;
    Ok(vec![(SKILL_FILE.to_owned(), File::plain(bytes))])
}

pub fn search(context: &Context, query: &Query) -> Result<Vec<Hit>> {
    let catalogue = context.get_from_registry("browse-sh", ORIGIN, "api/skills", &[])?.json()?;
    let mut hits = Vec::new();
    for skill in list(&catalogue, "skills") {
        let description = skill["description"].as_str().unwrap_or(text(&skill["title"]));
        let source = format!("browse-sh/{}", text(&skill["slug"]));
        let hit = Hit::new(text(&skill["name"]), description, source);
        if query.matches(&hit, &["title", "hostname", "category", "tags"].map(|key| &skill[key])) {
            hits.push(hit);
        }
    }
    Ok(hits)
}
