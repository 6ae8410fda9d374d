//! browse.sh, whose skills are one file each, on another host that its API names.

use super::{Files, list, text};
use crate::base::error::{Error, Result};
use crate::source::search::{Hit, Query};
use crate::source::{Fetcher, SKILL_FILE};
use crate::tree::File;

const ORIGIN: &str = "https://browse.sh";

pub fn files(fetcher: &Fetcher, slug: &str) -> Result<Files> {
    let reply = fetcher.ask("browse-sh", ORIGIN, &format!("api/skills/{slug}"), &[])?;
    let from = reply.url.clone();
    let about = reply.json()?;
    // `sourceUrl` is otherwise a web page, often of a private repository.
    let raw_source =
        about["sourceUrl"].as_str().filter(|url| url.contains("//raw.githubusercontent.com/"));
    let Some(link) = about["skillMdUrl"].as_str().or(raw_source) else {
        return Err(Error::new(format!("browse.sh names no file for `{slug}`"))
            .help("check the name with `hermesctl search`"));
    };
    let bytes = fetcher.http(&from)?.follow(&from, link)?.bytes()?;
    Ok(vec![(SKILL_FILE.to_owned(), File::plain(bytes))])
}

pub fn search(fetcher: &Fetcher, query: &Query) -> Result<Vec<Hit>> {
    let catalogue = fetcher.ask("browse-sh", ORIGIN, "api/skills", &[])?.json()?;
    let hits = list(&catalogue, "skills").iter().filter_map(|skill| {
        let description = skill["description"].as_str().unwrap_or(text(&skill["title"]));
        let source = format!("browse-sh/{}", text(&skill["slug"]));
        let more = ["title", "hostname", "category", "tags"].map(|key| &skill[key]);
        query.keep(Hit::new(text(&skill["name"]), description, source), &more)
    });
    Ok(hits.collect())
}
