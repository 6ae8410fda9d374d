//! Looks for skills in the declared taps and the registries at once.

use std::collections::{BTreeSet, HashSet};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use serde::Serialize;
use serde_json::Value;

use super::git::{Layout, Location, catalogue};
use super::web::{self, list, text};
use super::{Fetcher, Remote, Source, fetch, last_part};
use crate::base::error::{Error, Result};

const DEADLINE: Duration = Duration::from_secs(10);

type Searcher = fn(&Fetcher, &Query) -> Result<Vec<Hit>>;

const REGISTRIES: [(&str, Searcher); 5] = [
    ("official", official),
    ("skills-sh", web::skills_sh::search),
    ("clawhub", web::clawhub::search),
    ("lobehub", web::lobehub::search),
    ("browse-sh", web::browse_sh::search),
];

#[derive(Clone, Debug, Serialize)]
pub struct Hit {
    pub name: String,
    pub description: String,
    /// What to declare.
    pub source: String,
    /// The tap or registry that lists it.
    pub origin: String,
    /// Its heading in the tap's `skills.sh.json`.
    pub group: Option<String>,
}

impl Hit {
    pub(super) fn new(name: &str, description: &str, source: String) -> Self {
        let (name, description) = (name.to_owned(), description.trim().to_owned());
        Self { name, description, source, origin: String::new(), group: None }
    }
}

/// Where a search goes, and what it may bring back.
pub struct Scope<'a> {
    /// The origins that the user named, if any.
    pub only: &'a [String],
    pub may_ask: &'a dyn Fn(&str) -> bool,
    pub may_list: &'a dyn Fn(&str, &Remote) -> bool,
}

#[derive(Default)]
pub struct Found {
    pub hits: Vec<Hit>,
    /// The origins that gave no answer.
    pub failures: Vec<(String, Error)>,
    /// How many did.
    pub answers: usize,
}

#[derive(Clone)]
pub(super) struct Query {
    pub text: String,
    pub limit: usize,
}

impl Query {
    /// The hit, if each word is in it or in `more`, which are strings or lists of them.
    pub fn keep(&self, hit: Hit, more: &[&Value]) -> Option<Hit> {
        let more =
            more.iter().flat_map(|it| it.as_array().map_or(std::slice::from_ref(*it), |it| it));
        let own = [
            &hit.name,
            last_part(&hit.source),
            &hit.description,
            hit.group.as_deref().unwrap_or(""),
        ];
        let all =
            own.into_iter().chain(more.map(text)).collect::<Vec<_>>().join(" ").to_lowercase();
        self.text.to_lowercase().split_whitespace().all(|word| all.contains(word)).then_some(hit)
    }

    /// Exact names come first, then names that hold the query. Otherwise an origin's order stands.
    fn rank(&self, hit: &Hit) -> (bool, bool) {
        let (name, wanted) = (hit.name.to_lowercase(), self.text.to_lowercase().replace(' ', "-"));
        (name != wanted, !name.contains(&wanted))
    }
}

type Search = Box<dyn FnOnce(&Fetcher, &Query) -> Result<Vec<Hit>> + Send>;

impl Fetcher {
    /// Up to `limit` hits from each origin in scope. A URL lists that site's index.
    pub fn search(&self, query: &str, limit: usize, scope: &Scope) -> Result<Found> {
        let query = Query { text: query.trim().to_owned(), limit };
        let mut searches = self.searches(&query, scope.only)?;
        searches.retain(|(origin, _)| (scope.may_ask)(origin));
        if searches.is_empty() {
            return Err(Error::new("`policy.allow_sources` leaves nowhere to search")
                .help("allow a registry, or declare an allowed repository under `taps`"));
        }
        let patience = fetch::timeout_or(DEADLINE)?;
        let deadline = Instant::now() + patience;
        // Threads that are never joined, so that one which hangs holds up nothing.
        let fetcher = Arc::new(self.clone());
        let start = |(origin, search): (String, Search)| {
            let (sender, answer) = mpsc::channel();
            let (fetcher, query) = (fetcher.clone(), query.clone());
            std::thread::spawn(move || sender.send(search(&fetcher, &query)));
            (origin, answer)
        };
        let mut found = Found::default();
        let mut seen = HashSet::new();
        for (origin, answer) in searches.into_iter().map(start).collect::<Vec<_>>() {
            let answer = answer.recv_timeout(deadline.saturating_duration_since(Instant::now()));
            match answer.unwrap_or_else(|_| Err(too_slow(patience))) {
                Ok(mut hits) => {
                    hits.retain(|hit| match Source::parse(&hit.source, None, None) {
                        Ok(Source::Remote(remote)) => (scope.may_list)(&hit.source, &remote),
                        _ => false,
                    });
                    hits.sort_by_cached_key(|hit| query.rank(hit));
                    let new = hits.into_iter().filter(|hit| seen.insert(hit.source.clone()));
                    found
                        .hits
                        .extend(new.take(limit).map(|hit| Hit { origin: origin.clone(), ..hit }));
                    found.answers += 1;
                }
                Err(error) => found.failures.push((origin, error)),
            }
        }
        Ok(found)
    }

    fn searches(&self, query: &Query, only: &[String]) -> Result<Vec<(String, Search)>> {
        if ["https://", "http://", "well-known:"].iter().any(|start| query.text.starts_with(start))
        {
            let site = web::well_known::site(query)?.origin().ascii_serialization();
            return Ok(vec![(format!("well-known:{site}"), Box::new(web::well_known::search))]);
        }
        let taps =
            self.taps.iter().cloned().collect::<BTreeSet<_>>().into_iter().map(|(repo, path)| {
                (
                    repo.clone(),
                    Box::new(move |fetcher: &_, query: &_| tap(fetcher, query, &repo, &path))
                        as Search,
                )
            });
        let registries =
            REGISTRIES.map(|(name, search)| (name.to_owned(), Box::new(search) as Search));
        let is_named = |name: &String, origin: &str| {
            name == origin || (name == "taps" && origin.contains('/'))
        };
        if self.taps.is_empty() && only.iter().any(|name| name == "taps") {
            return Err(Error::new("the manifest declares no tap")
                .help("add `taps = [\"owner/repo\"]` to it, or leave out `--from taps`"));
        }
        let mut searches: Vec<_> = taps.chain(registries).collect();
        if let Some(name) =
            only.iter().find(|name| !searches.iter().any(|it| is_named(name, &it.0)))
        {
            let names = REGISTRIES.map(|(name, _)| name).join(", ");
            return Err(Error::new(format!("there is no `{name}` to search"))
                .help(format!("name a declared tap, `taps` for all of them, or one of {names}")));
        }
        searches.retain(|it| only.is_empty() || only.iter().any(|name| is_named(name, &it.0)));
        Ok(searches)
    }
}

fn too_slow(patience: Duration) -> Error {
    Error::new(format!("timed out after {patience:?}")).help("raise HERMESCTL_TIMEOUT (seconds)")
}

fn tap(fetcher: &Fetcher, query: &Query, repo: &str, path: &str) -> Result<Vec<Hit>> {
    match Source::parse(repo, Some(path), None)? {
        Source::Remote(Remote::Git(location)) if location.layout == Layout::Tap => {
            in_repository(fetcher, query, &location)
        }
        _ => {
            Err(Error::new("it is not a repository on GitHub").help("write a tap as `owner/repo`"))
        }
    }
}

fn official(fetcher: &Fetcher, query: &Query) -> Result<Vec<Hit>> {
    in_repository(fetcher, query, &Location::catalogue(Layout::Official, String::new()))
}

fn in_repository(fetcher: &Fetcher, query: &Query, location: &Location) -> Result<Vec<Hit>> {
    let (entries, groupings) = catalogue::list(fetcher, location)?;
    let groupings = serde_json::from_slice(&groupings).unwrap_or(Value::Null);
    let (identifier, root) = (location.identifier(), location.full_dir());
    let hits = entries.iter().filter_map(|entry| {
        let dir_name = last_part(&entry.dir);
        let name = entry.name.as_deref().unwrap_or(dir_name);
        let below = entry.dir.strip_prefix(&root)?.trim_start_matches('/');
        let mut hit = Hit::new(name, &entry.description, format!("{identifier}/{below}"));
        let holds_it =
            |group: &&Value| list(group, "skills").iter().any(|it| it == name || it == dir_name);
        let group = list(&groupings, "groupings").iter().find(holds_it);
        hit.group = group.and_then(|group| group["title"].as_str()).map(str::to_owned);
        query.keep(hit, &[])
    });
    Ok(hits.collect())
}
