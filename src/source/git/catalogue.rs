//! What the skills in a repository say of themselves, fetching only their `SKILL.md`.

use std::collections::BTreeSet;

use super::Location;
use super::cache::{Cache, Session, Wanted};
use super::objects::{Kind, Objects};
use super::snapshot::Snapshot;
use crate::base::error::Result;
use crate::base::limits;
use crate::hermes::frontmatter::Frontmatter;
use crate::source::{Fetcher, SKILL_FILE, join};

pub struct Entry {
    pub dir: String,
    pub name: Option<String>,
    pub description: String,
}

/// The skills below a location on its default branch, and the repository's `skills.sh.json`.
pub fn list(fetcher: &Fetcher, location: &Location) -> Result<(Vec<Entry>, Vec<u8>)> {
    let url = location.fetch_url(fetcher);
    let cache = Cache::new(fetcher, &url);
    let attempt = || {
        let session = cache.lock()?;
        let head = Wanted::Ref("HEAD");
        let commit = session.commits(&BTreeSet::from([head]))?[&head].clone()?;
        let objects = Objects::new(&cache);
        let snapshot = Snapshot::new(&objects, commit)?;
        let groupings = read(&session, &snapshot, &["skills.sh.json".to_owned()], |bytes| bytes)?;
        let dirs = snapshot.skills_below(&location.full_dir())?;
        Ok((describe(&session, &snapshot, dirs)?, groupings.concat()))
    };
    attempt().or_else(|error| if cache.is_worth_emptying() { attempt() } else { Err(error) })
}

pub(super) fn describe(
    session: &Session,
    snapshot: &Snapshot,
    dirs: Vec<String>,
) -> Result<Vec<Entry>> {
    let paths: Vec<_> = dirs.iter().map(|dir| join(dir, SKILL_FILE)).collect();
    let described = read(session, snapshot, &paths, |bytes| {
        let Frontmatter { name, description, .. } = Frontmatter::parse(&bytes);
        (name, description)
    })?;
    let entry = |(dir, (name, description))| Entry { dir, name, description };
    Ok(dirs.into_iter().zip(described).map(entry).collect())
}

/// Parses each file. One that is missing, a link or past the limit reads as empty.
fn read<T>(
    session: &Session,
    snapshot: &Snapshot,
    paths: &[String],
    parse: impl Fn(Vec<u8>) -> T,
) -> Result<Vec<T>> {
    let mut ids = Vec::new();
    for path in paths {
        let file = snapshot.node(path)?.filter(|node| matches!(node.kind, Kind::File { .. }));
        ids.push(file.map(|node| node.id));
    }
    session.blobs(ids.iter().flatten().copied(), &BTreeSet::from([snapshot.commit]))?;
    let objects = snapshot.objects;
    let content = |id| match id {
        Some(id) if objects.size(id)? <= limits::DOCUMENT_BYTES => objects.blob(id),
        _ => Ok(Vec::new()),
    };
    ids.into_iter().map(|id| content(id).map(&parse)).collect()
}
