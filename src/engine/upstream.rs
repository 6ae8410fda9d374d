//! Fetches the sources that skills in a home came from, for `init --from-home` and `adopt`.

use std::cell::OnceCell;

use super::workspace::Workspace;
use crate::base::error::{Error, ErrorKind, Result};
use crate::hermes::installed::Installed;
use crate::manifest::Manifest;
use crate::model::{Address, Request};
use crate::resolve::{self, gate};
use crate::resource::Upstream;
use crate::scan::{self, Verdict};
use crate::source::{self, Remote, Source, Trust, Want};
use crate::tree::Tree;

pub struct Sources<'a> {
    workspace: &'a Workspace,
    /// For its policy, mirrors and taps.
    manifest: &'a Manifest,
    /// Only the sources of its targets are fetched. Without one, none is.
    request: Option<&'a Request>,
    installed: OnceCell<Option<Installed>>,
}

impl<'a> Sources<'a> {
    pub fn new(workspace: &'a Workspace, manifest: &'a Manifest, request: &'a Request) -> Self {
        Self { workspace, manifest, request: Some(request), installed: OnceCell::new() }
    }

    pub fn without_fetching(workspace: &'a Workspace, manifest: &'a Manifest) -> Self {
        Self { workspace, manifest, request: None, installed: OnceCell::new() }
    }

    fn remote(&self, address: &Address, spelling: &str) -> Result<Remote> {
        if !self.request.is_some_and(|request| request.targets(address)) {
            return Err(Error::new("it was not asked for"));
        }
        if self.workspace.locked {
            return Err(Error::new("`--locked` forbids a new pin"));
        }
        let Source::Remote(remote) = Source::parse(spelling, None, None)? else {
            return Err(Error::new("it is no remote source"));
        };
        gate::check_source(&self.manifest.policy, spelling, &remote)?;
        Ok(remote)
    }

    fn fetch_all(&self, requests: &[source::Request]) -> Result<Vec<Result<Vec<Tree>>>> {
        let cache_dir = self.workspace.cache_dir()?;
        let fetcher = resolve::fetcher(self.manifest, &cache_dir, self.workspace.offline);
        Ok(fetcher.fetch(requests, |index, fetched| {
            check_verdict(&fetched.tree, requests[index].remote.trust())?;
            Ok(fetched.tree)
        }))
    }
}

impl Upstream for Sources<'_> {
    fn installed_hermes(&self) -> Option<&Installed> {
        self.installed.get_or_init(|| self.workspace.installed_hermes()).as_ref()
    }

    fn fetch(&self, wanted: &[(Address, String)]) -> Result<Vec<Result<Tree>>> {
        let remotes: Vec<_> =
            wanted.iter().map(|(address, spelling)| self.remote(address, spelling)).collect();
        let request = |remote: &Remote| source::Request {
            remote: remote.clone(),
            want: Want::Skill,
            at: None,
        };
        let requests: Vec<_> = remotes.iter().flatten().map(request).collect();
        let mut fetched = self.fetch_all(&requests)?.into_iter();
        let trees = remotes.into_iter().map(|remote| {
            remote?;
            let tree = fetched.next().transpose()?.and_then(|mut trees| trees.pop());
            tree.ok_or_else(|| Error::new("it sent nothing"))
        });
        Ok(trees.collect())
    }
}

/// Refuses what an apply would, as one such skill stops the whole run.
fn check_verdict(tree: &Tree, trust: Trust) -> Result<()> {
    if trust == Trust::Builtin {
        return Ok(());
    }
    match scan::scan(tree).verdict {
        Verdict::Safe => Ok(()),
        verdict if verdict != Verdict::Dangerous && trust == Trust::Trusted => Ok(()),
        verdict => Err(Error::new(format!(
            "the scan judges it {}, as `hermesctl audit` shows",
            verdict.name()
        ))
        .of_kind(ErrorKind::Refused)),
    }
}
