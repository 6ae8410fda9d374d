//! Chooses a commit where a ref alone does not: in a range of versions, or under a limit of age.

use git2::Oid;

use super::cache::{CommitName, Session};
use super::location::Location;
use crate::base::error::{Error, Result};
use crate::source::request::Revision;
use crate::source::version;

/// A commit must be from `newest` or before, unless it is the `pinned` one. No pin moves backwards.
#[derive(Clone, Copy)]
pub struct Limit<'a> {
    pub newest: i64,
    pub pinned: &'a Revision,
}

/// The commit, and the tag if a range chose one. `None` if the location's ref says all.
pub fn choose(
    session: &Session,
    location: &Location,
    limit: Option<Limit>,
) -> Result<Option<(Oid, Option<String>)>> {
    let name = location.git_ref.as_deref().unwrap_or("HEAD");
    let pinned =
        limit.and_then(|limit| limit.pinned.commit.as_deref()).map(|id| commit(session, id));
    // A pinned commit that is gone sets no lower bound.
    let pinned = pinned.and_then(Result::ok);
    if let Some(range) = version::range_in(name) {
        let tags = version::highest_first(session.tags()?, |version| range.matches(version));
        if tags.is_empty() {
            return Err(Error::new(format!(
                "{} has no tag in the range {range}",
                location.label()
            ))
            .help("widen `version`; a tag looks like `v1.2.3`"));
        }
        for tag in tags {
            let id = commit(session, &format!("refs/tags/{tag}"))?;
            let Some(limit) = limit else { return Ok(Some((id, Some(tag)))) };
            if Some(id) == pinned || time_of(session, id)? <= limit.newest {
                return Ok(Some((id, Some(tag))));
            }
            if limit.pinned.version.as_ref() == Some(&tag) {
                break;
            }
        }
        return pinned
            .map(|id| Some((id, limit.and_then(|limit| limit.pinned.version.clone()))))
            .ok_or_else(too_young);
    }

    let (Some(limit), CommitName::Ref(_)) = (limit, CommitName::new(name)) else { return Ok(None) };
    let mut id = commit(session, name)?;
    if Some(id) == pinned || time_of(session, id)? <= limit.newest {
        return Ok(Some((id, None)));
    }
    // The commits before a tag that has moved were never that version.
    let is_tag = session.tags()?.iter().any(|tag| tag == name.trim_start_matches("refs/tags/"));
    if !is_tag {
        session.fetch_history(&["--filter=blob:none"])?;
        let floor = pinned.map(|id| time_of(session, id)).transpose()?;
        let repo = session.cache.open()?;
        // Only first parents were ever the branch itself.
        while let Ok(parent) = repo.find_commit(id).and_then(|commit| commit.parent(0)) {
            id = parent.id();
            let time = parent.time().seconds();
            if Some(id) == pinned || Some(time) < floor {
                break;
            }
            if time <= limit.newest {
                return Ok(Some((id, None)));
            }
        }
    }
    pinned.map(|id| Some((id, None))).ok_or_else(too_young)
}

fn too_young() -> Error {
    Error::new("no revision is as old as `policy.min_age`, and the pinned one is gone")
        .help("wait, or name a commit as its `ref`")
}

fn commit(session: &Session, name: &str) -> Result<Oid> {
    let name = CommitName::new(name);
    session.commits(&[name].into())?[&name].clone()
}

fn time_of(session: &Session, id: Oid) -> Result<i64> {
    let repo = session.cache.open()?;
    let commit = repo.find_commit(id).map_err(|cause| session.cache.unreadable(cause))?;
    Ok(commit.time().seconds())
}
