//! A site's own index, below `/.well-known/`. An entry lists its files by name, as Hermes reads
//! them, or with digests, or gives one `url`, as later drafts of the discovery RFC have it.

use serde_json::Value;
use url::Url;

use super::{Files, archive, link_to, list, text};
use crate::error::{Error, Result};
use crate::source::http::{Reply, cannot_get};
use crate::source::search::{Hit, Query};
use crate::source::{Fetcher, Remote, SKILL_FILE, join, without_credentials};
use crate::text::nearest;
use crate::tree::{self, Digest, File};

pub fn files(fetcher: &Fetcher, index_url: &Url, name: &str) -> Result<Files> {
    let http = fetcher.http(index_url)?;
    let index = fetcher.index(index_url)?;
    let about = |error: Error| error.about(without_credentials(index_url.as_str()));
    let entries = list(&index.json, "skills");
    let Some(entry) = entries.iter().find(|entry| entry["name"] == name) else {
        let help = match nearest(name, entries.iter().map(|entry| text(&entry["name"]))) {
            Some(near) => format!("did you mean `{near}`?"),
            None => "give that URL to `hermesctl search` to see what it lists".to_owned(),
        };
        return Err(about(Error::new(format!("it lists no skill `{name}`")).help(help)));
    };
    if let Some(link) = entry["url"].as_str().filter(|_| entry["files"].is_null()) {
        let bytes = verified(http.follow(&index.url, link)?, entry)?;
        return match text(&entry["type"]) {
            "archive" => archive::unpack(&bytes).map_err(about),
            _ => Ok(vec![(SKILL_FILE.to_owned(), File::plain(bytes))]),
        };
    }

    let only_skill = [Value::from(SKILL_FILE)];
    let listed = Some(list(entry, "files")).filter(|it| !it.is_empty()).unwrap_or(&only_skill);
    let path_of = |file: &Value| {
        let path = file.as_str().unwrap_or(text(&file["path"])).replace('\\', "/");
        let path = path.trim_start_matches("./");
        tree::check_path(path).map(|()| path.to_owned())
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
    let actual = format!("sha256:{}", hex::encode(Digest::of_bytes(&bytes).0));
    if entry["digest"].as_str().is_some_and(|listed| !listed.eq_ignore_ascii_case(&actual)) {
        return Err(cannot_get(&url, "it does not match the digest in the site's index")
            .help("the site may be publishing: try again, then tell its owner"));
    }
    Ok(bytes)
}

/// Lists the site whose URL is the query.
pub fn search(fetcher: &Fetcher, query: &Query) -> Result<Vec<Hit>> {
    let site = query.text.trim_start_matches("well-known:");
    let mut index = Url::parse(site).map_err(|cause| Error::new(format!("not a URL: {cause}")))?;
    let base = index.path().trim_end_matches("index.json").trim_end_matches('/');
    let usual = if base.contains("/.well-known/") { "" } else { "/.well-known/skills" };
    index.set_path(&format!("{base}{usual}/index.json"));
    let hit = |entry: &Value| {
        let name = text(&entry["name"]);
        let remote = Remote::WellKnown { index: index.clone(), name: name.to_owned() };
        Hit::new(name, text(&entry["description"]), remote.identifier())
    };
    Ok(list(&fetcher.index(&index)?.json, "skills").iter().map(hit).collect())
}
