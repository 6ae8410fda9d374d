//! A site's own index, below `/.well-known/`. An entry lists its files by name, as Hermes reads
//! them, or with digests, or gives one `url`, as later drafts of the discovery RFC have it.

use serde_json::Value;
use url::Url;

use super::archive;
use super::files::{Files, link_to};
use super::json::{list, text};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::text::nearest;
use crate::secret::without_credentials;
use crate::source::context::{Context, Index};
use crate::source::http::{Reply, cannot_get};
use crate::source::names::{SKILL_FILE, join};
use crate::source::query::{Hit, Query};
use crate::source::remote::Remote;
use crate::tree::{self, Digest, File};

const SCHEMA: &str = "https://schemas.agentskills.io/discovery/0.2.0/schema.json";

pub fn files(context: &Context, index_url: &Url, name: &str) -> Result<Files> {
    let http = context.http(index_url)?;
    let index = context.index(index_url)?;
    let about = |error: Error| error.about(without_credentials(index_url.as_str()));
    let entries = entries(&index)?;
    let Some(entry) = entries.iter().find(|entry| entry["name"] == name) else {
        let help = match nearest(name, entries.iter().map(|entry| text(&entry["name"]))) {
            Some(near) => format!("did you mean `{near}`?"),
            None => "give that URL to `hermesctl search` to see what it lists".to_owned(),
        };
        return Err(about(Error::new(format!("it lists no skill `{name}`")).help(help)));
    };
    if let Some(link) = entry["url"].as_str()
        && entry["files"].is_null()
    {
        let bytes = verified(http.follow(&index.url, link)?, entry)?;
        return match text(&entry["type"]) {
            "archive" => archive::unpack(&bytes).map_err(about),
            "skill-md" | "" => Ok(vec![(SKILL_FILE.to_owned(), File::plain(bytes))]),
            other => Err(about(Error::new(format!("`{name}` has the unknown type `{other}`")))
                .help("upgrade hermesctl, or use the skill's git repository as the source")),
        };
    }

    let only_skill = [Value::from(SKILL_FILE)];
    let listed = match list(entry, "files") {
        [] => &only_skill,
        listed => listed,
    };
    let path_of = |file: &Value| {
        let path = file.as_str().unwrap_or(text(&file["path"])).replace('\\', "/");
        let path = path.trim_start_matches("./");
        tree::check_path(path)?;
        Ok(path.to_owned())
    };
    let paths = listed.iter().map(path_of).collect::<Result<Vec<_>>>().map_err(about)?;
    let mut files = Vec::new();
    let mut total = 0;
    for (path, file) in paths.into_iter().zip(listed) {
        tree::check_size(listed.len(), total).map_err(about)?;
        let bytes = verified(http.follow(index_url, &link_to(&join(name, &path)))?, file)?;
        total += bytes.len() as u64;
        files.push((path, File::plain(bytes)));
    }
    Ok(files)
}

/// The content, if it has the digest that its entry gives.
fn verified(reply: Reply, entry: &Value) -> Result<Vec<u8>> {
    let url = reply.url.clone();
    let bytes = reply.bytes()?;
    let actual = format!("sha256:{}", const_hex::encode(Digest::of_bytes(&bytes).0));
    if entry["digest"].as_str().is_some_and(|listed| !listed.eq_ignore_ascii_case(&actual)) {
        return Err(cannot_get(&url, "it does not match the digest in the site's index")
            .of_kind(ErrorKind::Damaged)
            .help("the site may be publishing: try again, then tell its owner"));
    }
    Ok(bytes)
}

/// The skills that an index lists. One of an unknown schema is refused, since it may
/// mean something else by the same fields.
fn entries(index: &Index) -> Result<&[Value]> {
    match index.json["$schema"].as_str() {
        Some(schema) if schema != SCHEMA => {
            Err(cannot_get(&index.url, format!("its schema is unknown: {schema}"))
                .help("upgrade hermesctl, or use the skill's git repository as the source"))
        }
        _ => Ok(list(&index.json, "skills")),
    }
}

pub fn site(query: &Query) -> Result<Url> {
    Url::parse(query.text.trim_start_matches("well-known:")).map_err(|cause| {
        Error::new(format!("the query is not a URL: {cause}")).help("write `https://HOST`")
    })
}

/// Lists the site whose URL is the query. Hermes looks below `skills`, the RFC below `agent-skills`.
pub fn search(context: &Context, query: &Query) -> Result<Vec<Hit>> {
    let site = site(query)?;
    let list_at = |place: &str| {
        let mut url = site.clone();
        url.set_path(&format!("{place}/index.json"));
        let hit = |entry: &Value| {
            let name = text(&entry["name"]);
            let remote = Remote::WellKnown { index: url.clone(), name: name.to_owned() };
            Hit::new(name, text(&entry["description"]), remote.identifier())
        };
        Ok(entries(&*context.index(&url)?)?.iter().map(hit).collect())
    };
    let path = site.path().trim_end_matches('/');
    let (base, below) = path.split_once("/.well-known/").unwrap_or((path, ""));
    let place = |name: &str| format!("{base}/.well-known/{name}");
    match below.split('/').next().filter(|name| !name.is_empty()) {
        Some(name) => list_at(&place(name)),
        None => list_at(&place("skills"))
            .or_else(|error| list_at(&place("agent-skills")).map_err(|_: Error| error)),
    }
}
