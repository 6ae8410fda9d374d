//! What `inspect` and `add` share: a source that somebody names.

use std::path::Path;

use rayon::prelude::*;
use tracing::debug;

use super::ui::Ui;
use super::workspace::Workspace;
use crate::base::error::{Result, collect_all};
use crate::base::text::shell_word;
use crate::base::warning::Warning;
use crate::hermes::plugins::PluginManifest;
use crate::kinds;
use crate::manifest::Manifest;
use crate::resolve::{self, gate};
use crate::resource::{BUILTIN_NAME, PackageKind};
use crate::secret::without_credentials;
use crate::source::{Fetched, Request, Revision, Source, Spelling, local};

/// A source as it was typed, which may be a link to a skill.
pub struct NamedSource {
    pub spelling: Spelling,
    /// Without one, a local directory goes by its files, and anything else is a skill.
    pub kind: Option<PackageKind>,
}

/// A source that is understood, and that the policy allows.
pub struct Choice {
    pub spelling: Spelling,
    pub source: Source,
    pub kind: PackageKind,
}

impl NamedSource {
    /// Fails where the manifest's policy does not allow the source.
    pub fn choose(self, workspace: &Workspace, manifest: &Manifest, ui: &dyn Ui) -> Result<Choice> {
        let spelling = self.spelling.without_link()?;
        let source = spelling.parse()?;
        let typed = without_credentials(&spelling.source);
        if let Source::Remote(remote) = &source {
            gate::check_source(&manifest.policy, &typed, remote)?;
            if workspace.environment.working_dir.join(&typed).is_dir() {
                let local = shell_word(&format!("./{typed}"));
                let message = format!("`{typed}` is remote; the directory here is {local}");
                ui.warn(&Warning::new("source-is-remote", message));
            }
        }
        // A remote plugin is code that no scan gates, so it is never taken for one unasked.
        let kind = match (self.kind, &source) {
            (Some(kind), _) => kind,
            (None, Source::Local(dir)) => kind_of(&local::locate(dir)?),
            (None, _) => PackageKind::Skill,
        };
        debug!("the source is taken for a {}", kind.word());
        Ok(Choice { spelling, source, kind })
    }
}

fn kind_of(dir: &Path) -> PackageKind {
    if dir.join("SKILL.md").exists() {
        PackageKind::Skill
    } else if PluginManifest::is_in(dir) {
        PackageKind::Plugin
    } else {
        PackageKind::Collection
    }
}

impl Choice {
    /// Hands `each` what the source holds now: one tree, or each skill of a collection.
    pub fn read<T: Send>(
        &self,
        manifest: &Manifest,
        workspace: &Workspace,
        each: impl Fn(Fetched) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let own = |name: &str, tree| {
            let (revision, name) = (Revision::default(), name.to_owned());
            each(Fetched { revision, dir: String::new(), name, tree })
        };
        match &self.source {
            Source::Remote(remote) => {
                let want = resolve::want(self.kind, |_| true);
                let request = Request { remote: remote.clone(), want, at: None };
                let fetcher =
                    resolve::fetcher(manifest, &workspace.cache_dir()?, workspace.offline);
                let results = collect_all(fetcher.fetch(&[request], |_, fetched| each(fetched)))?;
                Ok(results.into_iter().flatten().collect())
            }
            Source::Builtin => {
                Ok(vec![own(BUILTIN_NAME, kinds::builtin_tree(self.kind, BUILTIN_NAME)?)?])
            }
            Source::Local(dir) => {
                let root = local::locate(dir)?;
                let members = match self.kind {
                    PackageKind::Collection => local::skills_below(&root)?,
                    _ => vec![(local::name_of(&root), root.clone())],
                };
                members
                    .par_iter()
                    .map(|(name, dir)| own(name, local::read_within(dir, &root)?))
                    .collect()
            }
        }
    }
}
