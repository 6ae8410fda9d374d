//! The names and descriptions of the skills in a repository, fetching only their `SKILL.md`.

use std::collections::BTreeSet;

use super::cache::{Cache, CommitName, Session};
use super::location::Location;
use super::objects::{NodeKind, Objects};
use super::snapshot::Snapshot;
use crate::base::error::Result;
use crate::base::limits;
use crate::hermes::frontmatter::Frontmatter;
use crate::source::context::Context;
use crate::source::names::{SKILL_FILE, join};

pub struct Catalogue {
    pub skills: Vec<SkillSummary>,
    /// The repository's `skills.sh.json`, which sorts skills under headings. Empty if it has none.
    pub groupings: Vec<u8>,
}

pub struct SkillSummary {
    pub dir: String,
    pub name: Option<String>,
    pub description: String,
}

/// The skills below a location on its default branch.
pub fn list(context: &Context, location: &Location) -> Result<Catalogue> {
    let url = location.fetch_url(context);
    let cache = Cache::new(context, &url);
    let attempt = || {
        let session = cache.lock()?;
        let head = CommitName::Ref("HEAD");
        let commit = session.commits(&BTreeSet::from([head]))?[&head].clone()?;
        let objects = Objects::new(&cache);
        let snapshot = Snapshot::new(&objects, commit)?;
        let groupings = read(&session, &snapshot, &["skills.sh.json".to_owned()], |bytes| bytes)?;
        let dirs = snapshot.skills_below(&location.full_dir())?;
        let skills = describe(&session, &snapshot, dirs)?;
        Ok(Catalogue { skills, groupings: groupings.concat() })
    };
    match attempt() {
        Err(_) if cache.should_rebuild() => attempt(),
        result => result,
    }
}

/// Reads the name and description of the skill in each directory.
pub(super) fn describe(
    session: &Session,
    snapshot: &Snapshot,
    dirs: Vec<String>,
) -> Result<Vec<SkillSummary>> {
    let paths: Vec<_> = dirs.iter().map(|dir| join(dir, SKILL_FILE)).collect();
    let described = read(session, snapshot, &paths, |bytes| {
        let Frontmatter { name, description, .. } = Frontmatter::parse(&bytes);
        (name, description)
    })?;
    let summary = |(dir, (name, description))| SkillSummary { dir, name, description };
    Ok(dirs.into_iter().zip(described).map(summary).collect())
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
        let file = snapshot.node(path)?.filter(|node| matches!(node.kind, NodeKind::File { .. }));
        ids.push(file.map(|node| node.id));
    }
    let commits = BTreeSet::from([snapshot.commit]);
    session.ensure_blobs(ids.iter().flatten().copied(), &commits, paths.len())?;
    let objects = snapshot.objects;
    let content = |id| match id {
        Some(id) if objects.size(id)? <= limits::DOCUMENT_BYTES => objects.blob(id),
        _ => Ok(Vec::new()),
    };
    ids.into_iter().map(|id| content(id).map(&parse)).collect()
}
