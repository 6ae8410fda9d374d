//! ClawHub, which serves each version of a skill as a ZIP.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;
use tracing::debug;
use ureq::http::StatusCode;

use super::archive;
use super::files::Files;
use super::json::{list, text};
use crate::base::error::{Error, ErrorKind, Result};
use crate::source::context::Context;
use crate::source::http::Reply;
use crate::source::names::{SKILL_FILE, join};
use crate::source::query::{Hit, Query};
use crate::tree::{self, File};

const ORIGIN: &str = "https://clawhub.ai";

/// ClawHub adds this file, and changes it within a version when the skill changes hands.
const ADDED_FILE: &str = "_meta.json";
/// What must be escaped in one segment of a URL's path.
const IN_SEGMENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_');

/// How far a search reads the catalogue of a mirror that cannot search, at 200 skills a page.
const MAX_PAGES: usize = 50;

pub struct Skill<'a> {
    pub context: &'a Context,
    pub owner: Option<&'a str>,
    pub slug: &'a str,
}

impl Skill<'_> {
    pub fn latest_version(&self) -> Result<String> {
        let path = format!("skills/{}", self.slug);
        let details = self.get(&path, &[])?.json()?;
        self.check_owner(&details)?;
        let places = ["/latestVersion/version", "/skill/tags/latest", "/tags/latest"];
        if let Some(version) = places.iter().find_map(|place| details.pointer(place)?.as_str()) {
            return Ok(version.to_owned());
        }
        let versions = self.get(&format!("{path}/versions"), &[])?.json()?;
        let newest = list(&versions, "items").first().and_then(|item| item["version"].as_str());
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
        if self.owner.is_some() {
            // A ZIP does not say whose it is.
            let details = self.get(&format!("skills/{}", self.slug), &[])?;
            if !details.is_missing() {
                self.check_owner(&details.json()?)?;
            }
        }
        let download = self.get("download", &[("slug", self.slug), ("version", version)])?;
        // Only a missing ZIP is made up for. A refusal may mean that the skill was taken down.
        if download.status == StatusCode::NOT_FOUND
            && let Some(files) = self.listed_files(version)?
        {
            return Ok(files);
        }
        let zip = download.bytes()?;
        let about = |error: Error| error.about(format!("clawhub/{} {version}", self.slug));
        let mut files = archive::unpack(&zip).map_err(about)?;
        files.retain(|(path, _)| path != ADDED_FILE);
        // It also takes other names for the one file that Hermes looks for.
        if files.iter().all(|(path, _)| path != SKILL_FILE) {
            let position =
                |name| files.iter().position(|(path, _)| path.eq_ignore_ascii_case(name));
            if let Some(index) = position(SKILL_FILE).or(position("skills.md")) {
                let (path, _) = &mut files[index];
                *path = SKILL_FILE.to_owned();
            } else if let Some(listed) = self.listed_files(version)? {
                return Ok(listed);
            }
        }
        Ok(files)
    }

    /// The files in a version's own record, if that gives the text or the URL of every one.
    fn listed_files(&self, version: &str) -> Result<Option<Files>> {
        let version = utf8_percent_encode(version, IN_SEGMENT);
        let reply = self.get(&format!("skills/{}/versions/{version}", self.slug), &[])?;
        if reply.is_missing() {
            return Ok(None);
        }
        let url = reply.url.clone();
        let record = reply.json()?;
        self.check_owner(&record)?;
        let listings = [&record["files"], &record["version"]["files"]].map(listed_content);
        let has_skill =
            |listed: &Vec<(&str, Content)>| listed.iter().any(|(path, _)| *path == SKILL_FILE);
        let Some(listed) = listings.into_iter().flatten().find(has_skill) else { return Ok(None) };

        let (mut files, mut total) = (Files::new(), 0);
        for (path, content) in listed.iter().filter(|(path, _)| *path != ADDED_FILE) {
            tree::check_path(path)?;
            tree::check_size(listed.len(), total)?;
            let bytes = match content {
                Content::Text(text) => text.as_bytes().to_vec(),
                Content::Link(link) => self.context.http(&url)?.follow(&url, link)?.bytes()?,
            };
            total += bytes.len() as u64;
            files.push(((*path).to_owned(), File::plain(bytes)));
        }
        Ok(Some(files))
    }

    /// A server that ignores the `owner` parameter answers with somebody else's skill.
    fn check_owner(&self, reply: &Value) -> Result<()> {
        let places = ["/skill/owner/handle", "/skill/owner", "/owner/handle", "/owner"];
        let actual = places.iter().find_map(|place| reply.pointer(place)?.as_str()).map(str::trim);
        match (self.owner, actual) {
            (Some(wanted), Some(actual))
                if !actual.is_empty() && !actual.eq_ignore_ascii_case(wanted) =>
            {
                Err(Error::new(format!(
                    "ClawHub's `{}` belongs to @{actual}, and not to @{wanted}",
                    self.slug
                ))
                .of_kind(ErrorKind::Refused)
                .help("check who publishes it now, and name that owner if you trust them"))
            }
            _ => Ok(()),
        }
    }

    fn get(&self, path: &str, query: &[(&str, &str)]) -> Result<Reply> {
        let mut query = query.to_vec();
        if let Some(owner) = self.owner {
            query.push(("owner", owner));
        }
        let reply = get(self.context, path, &query)?;
        if reply.status != StatusCode::CONFLICT {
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

enum Content<'a> {
    Text(&'a str),
    Link(&'a str),
}

/// Reads a map from paths to texts, or a list of entries. `None` if a file has no content there.
fn listed_content(files: &Value) -> Option<Vec<(&str, Content<'_>)>> {
    if let Some(texts) = files.as_object() {
        return texts
            .iter()
            .map(|(path, text)| Some((path.as_str(), Content::Text(text.as_str()?))))
            .collect();
    }
    let mut listed = Vec::new();
    for file in files.as_array()? {
        let first_of = |keys: &[&str]| keys.iter().find_map(|key| file[*key].as_str());
        let link = first_of(&["rawUrl", "downloadUrl", "url"]).map(Content::Link);
        let content = first_of(&["content"]).map(Content::Text).or(link)?;
        listed.push((first_of(&["path", "name"])?, content));
    }
    Some(listed)
}

fn get(context: &Context, path: &str, query: &[(&str, &str)]) -> Result<Reply> {
    context.get_from_registry("clawhub", ORIGIN, &format!("api/v1/{path}"), query)
}

fn spelling(item: &Value) -> String {
    let slug = text(&item["slug"]);
    match item["ownerHandle"].as_str().or(item["owner"]["handle"].as_str()) {
        Some(owner) => format!("clawhub/@{owner}/{slug}"),
        None => format!("clawhub/{slug}"),
    }
}

pub fn search(context: &Context, query: &Query) -> Result<Vec<Hit>> {
    let hit = |item: &Value| Hit::new(text(&item["slug"]), text(&item["summary"]), spelling(item));
    if !query.text.is_empty() {
        let reply =
            get(context, "search", &[("q", &query.text), ("limit", &query.limit.to_string())])?;
        if !reply.is_missing() {
            return Ok(list(&reply.json()?, "results").iter().map(hit).collect());
        }
        debug!("clawhub: the server has no search, so its catalogue is read page by page");
    }
    let mut hits = Vec::new();
    let mut cursor = String::new();
    for _ in 0..MAX_PAGES {
        let mut parameters = vec![("limit", "200")];
        if !cursor.is_empty() {
            parameters.push(("cursor", &cursor));
        }
        let page = get(context, "skills", &parameters)?.json()?;
        for item in list(&page, "items") {
            let hit = hit(item);
            if query.matches(&hit, &[&item["displayName"]]) {
                hits.push(hit);
            }
        }
        let next = text(&page["nextCursor"]);
        if next.is_empty() || next == cursor || hits.len() >= query.limit {
            break;
        }
        cursor = next.to_owned();
    }
    Ok(hits)
}
