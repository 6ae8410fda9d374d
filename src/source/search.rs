//! Looks for skills in the declared taps and the registries at once.

use std::collections::{BTreeSet, HashSet};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use serde_json::Value;
use tracing::debug;

use super::context::{Context, Tap, timeout_or};
use super::git::{Layout, Location, catalogue};
use super::names::last_part;
use super::query::{Hit, Query};
use super::remote::{Remote, Source};
use super::web::{self, json::list};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::system;

/// How long a whole search may take.
const TIMEOUT: Duration = Duration::from_secs(10);

type SearchFn = fn(&Context, &Query) -> Result<Vec<Hit>>;

const REGISTRIES: [(&str, SearchFn); 5] = [
    ("official", search_official),
    ("skills-sh", web::skills_sh::search),
    ("clawhub", web::clawhub::search),
    ("lobehub", web::lobehub::search),
    ("browse-sh", web::browse_sh::search),
];

/// Where a search goes, and what it may bring back.
pub struct Scope<'a> {
    /// The origins that the user named, if any.
    pub only: &'a [String],
    /// Whether the policy allows sending the query to this origin.
    pub may_ask: &'a dyn Fn(&str) -> bool,
    /// Whether the policy allows this source, given as it is spelled and as it is parsed.
    pub may_list: &'a dyn Fn(&str, &Remote) -> bool,
}

#[derive(Default)]
pub struct SearchResults {
    pub hits: Vec<Hit>,
    /// The origins that gave no answer.
    pub failures: Vec<(String, Error)>,
    /// How many origins answered.
    pub answers: usize,
}

/// A place to search.
enum Origin {
    Tap(Tap),
    /// A registry, or a site with an index of its own.
    Service {
        name: String,
        search: SearchFn,
    },
}

impl Origin {
    fn name(&self) -> &str {
        match self {
            Self::Tap(tap) => &tap.repo,
            Self::Service { name, .. } => name,
        }
    }

    /// Whether `--from NAME` selects this origin.
    fn is_selected_by(&self, name: &str) -> bool {
        name == self.name() || (name == "taps" && self.name().contains('/'))
    }

    fn search(&self, context: &Context, query: &Query) -> Result<Vec<Hit>> {
        match self {
            Self::Tap(tap) => search_tap(context, query, tap),
            Self::Service { search, .. } => search(context, query),
        }
    }
}

pub fn search(
    context: &Arc<Context>,
    query: &str,
    limit: usize,
    scope: &Scope,
) -> Result<SearchResults> {
    let query = Query { text: query.trim().to_owned(), limit };
    let origins = selected_origins(context, &query, scope.only)?;
    let (allowed, forbidden): (Vec<_>, Vec<_>) =
        origins.into_iter().partition(|origin| (scope.may_ask)(origin.name()));
    for origin in forbidden {
        debug!("{}: not searched, as `policy.allow_sources` does not allow it", origin.name());
    }
    if allowed.is_empty() {
        return Err(Error::new("`policy.allow_sources` leaves nowhere to search")
            .of_kind(ErrorKind::Refused)
            .help("allow a registry, or declare an allowed repository under `taps`"));
    }
    let timeout = timeout_or(TIMEOUT)?;
    let deadline = Instant::now() + timeout;

    // The threads are never joined, so that one which hangs holds up nothing.
    let mut pending = Vec::new();
    for origin in allowed {
        let (sender, receiver) = mpsc::channel();
        pending.push((origin.name().to_owned(), receiver));
        let (context, query) = (Arc::clone(context), query.clone());
        system::spawn_thread(move || {
            // After the deadline, nobody is listening.
            let _ = sender.send(origin.search(&context, &query));
        })?;
    }

    let mut results = SearchResults::default();
    let mut seen = HashSet::new();
    for (origin, receiver) in pending {
        let answer = receiver.recv_timeout(deadline.saturating_duration_since(Instant::now()));
        let mut hits = match answer.unwrap_or_else(|_| Err(timed_out(timeout))) {
            Ok(hits) => hits,
            Err(error) => {
                results.failures.push((origin, error));
                continue;
            }
        };
        hits.retain(|hit| match Source::parse(&hit.source, None, None) {
            Ok(Source::Remote(remote)) => (scope.may_list)(&hit.source, &remote),
            _ => false,
        });
        // The sort is stable, so hits of one rank keep the origin's order.
        hits.sort_by_cached_key(|hit| query.rank(hit));
        let unseen = hits.into_iter().filter(|hit| seen.insert(hit.source.clone()));
        for hit in unseen.take(limit) {
            results.hits.push(Hit { origin: origin.clone(), ..hit });
        }
        results.answers += 1;
    }
    Ok(results)
}

/// The site that the query names, or else the taps and registries that `only` selects.
fn selected_origins(context: &Context, query: &Query, only: &[String]) -> Result<Vec<Origin>> {
    if ["https://", "http://", "well-known:"].iter().any(|start| query.text.starts_with(start)) {
        let site = web::well_known::site(query)?.origin().ascii_serialization();
        let name = format!("well-known:{site}");
        return Ok(vec![Origin::Service { name, search: web::well_known::search }]);
    }
    if context.taps.is_empty() && only.iter().any(|name| name == "taps") {
        return Err(Error::new("the manifest declares no tap")
            .help("add `taps = [\"owner/repo\"]` to it, or leave out `--from taps`"));
    }
    let taps: BTreeSet<_> = context.taps.iter().cloned().collect();
    let mut origins: Vec<_> = taps.into_iter().map(Origin::Tap).collect();
    for (name, search) in REGISTRIES {
        origins.push(Origin::Service { name: name.to_owned(), search });
    }
    for name in only {
        if !origins.iter().any(|origin| origin.is_selected_by(name)) {
            let names = REGISTRIES.map(|(name, _)| name).join(", ");
            return Err(Error::new(format!("there is no `{name}` to search"))
                .help(format!("name a declared tap, `taps` for all of them, or one of {names}")));
        }
    }
    if !only.is_empty() {
        origins.retain(|origin| only.iter().any(|name| origin.is_selected_by(name)));
    }
    Ok(origins)
}

fn timed_out(timeout: Duration) -> Error {
    Error::new(format!("timed out after {timeout:?}"))
        .of_kind(ErrorKind::Network)
        .help("raise HERMESCTL_TIMEOUT (seconds)")
}

fn search_tap(context: &Context, query: &Query, tap: &Tap) -> Result<Vec<Hit>> {
    match Source::parse(&tap.repo, Some(&tap.path), None)? {
        Source::Remote(Remote::Git(location)) if location.layout == Layout::Tap => {
            search_repository(context, query, &location)
        }
        _ => {
            Err(Error::new("it is not a repository on GitHub").help("write a tap as `owner/repo`"))
        }
    }
}

fn search_official(context: &Context, query: &Query) -> Result<Vec<Hit>> {
    search_repository(context, query, &Location::catalogue(Layout::Official, String::new()))
}

fn search_repository(context: &Context, query: &Query, location: &Location) -> Result<Vec<Hit>> {
    let catalogue = catalogue::list(context, location)?;
    let groupings = serde_json::from_slice(&catalogue.groupings).unwrap_or(Value::Null);
    let (identifier, root) = (location.identifier(), location.full_dir());
    let mut hits = Vec::new();
    for skill in &catalogue.skills {
        let Some(below_root) = skill.dir.strip_prefix(&root) else { continue };
        let source = format!("{identifier}/{}", below_root.trim_start_matches('/'));
        let dir_name = last_part(&skill.dir);
        let name = skill.name.as_deref().unwrap_or(dir_name);
        let mut hit = Hit::new(name, &skill.description, source);
        hit.group = group_title(&groupings, name, dir_name);
        if query.matches(&hit, &[]) {
            hits.push(hit);
        }
    }
    Ok(hits)
}

/// The heading under which `skills.sh.json` lists a skill, by its name or its directory's.
fn group_title(groupings: &Value, name: &str, dir_name: &str) -> Option<String> {
    for group in list(groupings, "groupings") {
        if list(group, "skills").iter().any(|member| member == name || member == dir_name) {
            return group["title"].as_str().map(str::to_owned);
        }
    }
    None
}
