//! Finds skills in the declared taps and the registries.

use super::ui::Ui;
use super::workspace::Workspace;
use crate::base::error::{Error, Result};
use crate::base::warning::Warning;
use crate::report::search::SearchReport;
use crate::resolve::{self, gate};
use crate::source::Scope;

pub struct Options {
    /// Words to look for, or the URL of a site whose skills to list.
    pub query: String,
    /// Search only here. If it is empty, search wherever the policy allows.
    pub origins: Vec<String>,
    /// The most results from each origin.
    pub limit: usize,
}

/// An origin that fails is only a warning, unless all do.
pub fn run(workspace: &Workspace, options: Options, ui: &dyn Ui) -> Result<SearchReport> {
    let manifest = workspace.manifest_or_empty()?;
    let policy = &manifest.policy;
    let scope = Scope {
        only: &options.origins,
        may_ask: &|origin| gate::allows_some_of(policy, origin),
        may_list: &|spelling, remote| gate::check_source(policy, spelling, remote).is_ok(),
    };
    let fetcher = resolve::fetcher(&manifest, &workspace.cache_dir()?, workspace.offline);
    let found = fetcher.search(&options.query, options.limit, &scope)?;

    let failures = found.failures.into_iter().map(|(origin, error)| error.about(origin));

    if found.answers == 0 {
        Error::all(failures)?;
        return Err(Error::new("there is nowhere to search").help("name an origin with `--from`"));
    }
    let warnings: Vec<_> = failures.map(|error| Warning::new("origin-failed", error)).collect();
    for warning in &warnings {
        ui.warn(warning);
    }
    Ok(SearchReport {
        skills: found.hits,
        warnings: warnings.iter().map(Warning::to_string).collect(),
        warning_details: warnings,
    })
}
