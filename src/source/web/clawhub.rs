//! ClawHub, which serves each version of a skill as a ZIP.

use serde_json::Value;

use super::{Files, archive, list, text};
use crate::base::error::{Error, Result};
use crate::source::http::Reply;
use crate::source::search::{Hit, Query};
use crate::source::{Fetcher, SKILL_FILE, join};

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
        newest.map(str::to_owned).ok_or_else(|| self.not_hosted())
    }

    /// A skill that ClawHub only lists has no versions, and its download says where it is.
    fn not_hosted(&self) -> Error {
        let reply = self.get("download", &[("slug", self.slug)]).and_then(Reply::json);
        let handoff = reply.unwrap_or_default();
        let help = match handoff["repo"].as_str() {
            Some(repo) => {
                format!("it is on GitHub: declare `{}`", join(repo, text(&handoff["path"])))
            }
            None => "use the skill's git repository as the source".to_owned(),
        };
        Error::new(format!("ClawHub has no version of `{}`", self.slug)).help(help)
    }

    pub fn files(&self, version: &str) -> Result<Files> {
        let zip = self.get("download", &[("slug", self.slug), ("version", version)])?.bytes()?;
        let about = |error: Error| error.about(format!("clawhub/{} {version}", self.slug));
        let mut files = archive::unpack(&zip).map_err(about)?;
        // ClawHub adds this file, and changes it within a version when the skill changes hands.
        files.retain(|(path, _)| path != "_meta.json");
        // It also takes other names for the one file that Hermes looks for.
        if files.iter().all(|(path, _)| path != SKILL_FILE) {
            let place = |name| files.iter().position(|(path, _)| path.eq_ignore_ascii_case(name));
            if let Some(index) = place(SKILL_FILE).or(place("skills.md")) {
                files[index].0 = SKILL_FILE.to_owned();
            }
        }
        Ok(files)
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
