//! ClawHub, which serves each version of a skill as a ZIP.

use serde_json::Value;

use super::{Files, archive, list, text};
use crate::error::{Error, Result};
use crate::source::Fetcher;
use crate::source::http::Reply;
use crate::source::search::{Hit, Query};

const ORIGIN: &str = "https://clawhub.ai";

/// How far a search reads the catalogue of a mirror that cannot search, at 200 skills a page.
const PAGES: usize = 50;

pub struct Skill<'a> {
    pub fetcher: &'a Fetcher,
    pub owner: Option<&'a str>,
    pub slug: &'a str,
}

impl Skill<'_> {
    pub fn latest(&self) -> Result<String> {
        let path = format!("skills/{}", self.slug);
        let about = self.get(&path, &[])?.json()?;
        let places = ["/latestVersion/version", "/skill/tags/latest", "/tags/latest"];
        if let Some(version) = places.iter().find_map(|place| about.pointer(place)?.as_str()) {
            return Ok(version.to_owned());
        }
        let versions = self.get(&format!("{path}/versions"), &[])?.json()?;
        let newest = list(&versions, "items").first().and_then(|it| it["version"].as_str());
        newest.map(str::to_owned).ok_or_else(|| {
            Error::new(format!("ClawHub has no version of `{}`", self.slug))
                .help("use the skill's git repository as the source")
        })
    }

    pub fn files(&self, version: &str) -> Result<Files> {
        let zip = self.get("download", &[("slug", self.slug), ("version", version)])?.bytes()?;
        archive::unpack(&zip).map_err(|it| it.about(format!("clawhub/{} {version}", self.slug)))
    }

    fn get(&self, path: &str, query: &[(&str, &str)]) -> Result<Reply> {
        let query = [query, self.owner.map(|owner| ("owner", owner)).as_slice()].concat();
        let reply = get(self.fetcher, path, &query)?;
        if reply.status != 409 {
            return Ok(reply);
        }
        let conflict = serde_json::from_slice(&reply.body).unwrap_or(Value::Null);
        let choices: Vec<_> = list(&conflict, "matches").iter().take(10).map(spelling).collect();
        let choices =
            if choices.is_empty() { "clawhub/@OWNER/SLUG" } else { &choices.join("`, `") };
        Err(Error::new(format!("several owners publish `{}` on ClawHub", self.slug))
            .help(format!("name the owner: `{choices}`")))
    }
}

fn get(fetcher: &Fetcher, path: &str, query: &[(&str, &str)]) -> Result<Reply> {
    fetcher.ask("clawhub", ORIGIN, &format!("api/v1/{path}"), query)
}

fn spelling(item: &Value) -> String {
    let slug = text(&item["slug"]);
    match item["ownerHandle"].as_str().or(item["owner"]["handle"].as_str()) {
        Some(owner) => format!("clawhub/@{owner}/{slug}"),
        None => format!("clawhub/{slug}"),
    }
}

pub fn search(fetcher: &Fetcher, query: &Query) -> Result<Vec<Hit>> {
    let hit = |item: &Value| Hit::new(text(&item["slug"]), text(&item["summary"]), spelling(item));
    if !query.text.is_empty() {
        let reply =
            get(fetcher, "search", &[("q", &query.text), ("limit", &query.limit.to_string())])?;
        if !reply.is_missing() {
            return Ok(list(&reply.json()?, "results").iter().map(hit).collect());
        }
    }
    let mut hits = Vec::new();
    let mut cursor = String::new();
    for _ in 0..PAGES {
        let from = Some(("cursor", cursor.as_str())).filter(|_| !cursor.is_empty());
        let page =
            get(fetcher, "skills", &[&[("limit", "200")], from.as_slice()].concat())?.json()?;
        let items = list(&page, "items").iter();
        hits.extend(items.filter_map(|item| query.keep(hit(item), &[&item["displayName"]])));
        let next = text(&page["nextCursor"]);
        if next.is_empty() || next == cursor || hits.len() >= query.limit {
            break;
        }
        cursor = next.to_owned();
    }
    Ok(hits)
}
