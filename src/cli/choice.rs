//! What `inspect`, `add` and `remove` share: a source named on the command line, and the saving of
//! an edited manifest with its lock.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::Context;
use crate::base::error::{Result, collect_all};
use crate::base::text::shell_word;
use crate::cli::terminal;
use crate::fs;
use crate::manifest::edit::Drafts;
use crate::manifest::{Manifest, PackageKind, read_document};
use crate::resolve::builtin;
use crate::resolve::{self, LockUpdate, gate};
use crate::secret::without_credentials;
use crate::source::{Fetched, Request, Revision, Source, Spelling, local};

#[derive(clap::Args)]
pub struct SourceArgs {
    /// A source as a manifest spells it, or a link to a skill
    source: String,
    /// The directory in a git repository
    #[arg(long, value_name = "DIR")]
    path: Option<String>,
    /// A branch, tag or commit; on ClawHub, a version
    #[arg(long = "ref", value_name = "REF")]
    git_ref: Option<String>,
    /// The source is a plugin
    #[arg(long)]
    plugin: bool,
    /// The source is a directory of skills
    #[arg(long, conflicts_with = "plugin")]
    pub collection: bool,
}

pub struct Choice {
    pub spelling: Spelling,
    pub source: Source,
    pub kind: PackageKind,
}

impl SourceArgs {
    /// Fails where the manifest's policy does not allow the source.
    pub fn choose(&self, manifest: &Manifest) -> Result<Choice> {
        let (path, git_ref) = (self.path.clone(), self.git_ref.clone());
        let spelling =
            Spelling { source: self.source.trim().to_owned(), path, git_ref }.without_link()?;
        let source = spelling.parse()?;
        if let Source::Remote(remote) = &source {
            let typed = without_credentials(&spelling.source);
            gate::check_source(&manifest.policy, &typed, remote)?;
            if Path::new(&typed).is_dir() {
                let local = shell_word(&format!("./{typed}"));
                terminal::warn(format!("`{typed}` is remote; the directory here is {local}"));
            }
        }
        // A remote plugin is code that no scan gates, so it is never taken for one unasked.
        let kind = match &source {
            _ if self.plugin => PackageKind::Plugin,
            _ if self.collection => PackageKind::Collection,
            Source::Local(dir) => kind_of(&local::locate(dir)?),
            _ => PackageKind::Skill,
        };
        Ok(Choice { spelling, source, kind })
    }
}

fn kind_of(dir: &Path) -> PackageKind {
    let holds = |names: &[&str]| names.iter().any(|name| dir.join(name).exists());
    match (holds(&["SKILL.md"]), holds(&["plugin.yaml", "plugin.yml"])) {
        (true, _) => PackageKind::Skill,
        (_, true) => PackageKind::Plugin,
        _ => PackageKind::Collection,
    }
}

impl Choice {
    /// Hands `each` what the source holds now: one tree, or each skill of a collection.
    pub fn read<T: Send>(
        &self,
        manifest: &Manifest,
        context: &Context,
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
                let fetcher = resolve::fetcher(manifest, &context.cache_dir()?, context.offline);
                let results = collect_all(fetcher.fetch(&[request], |_, fetched| each(fetched)))?;
                Ok(results.into_iter().flatten().collect())
            }
            Source::Builtin => {
                Ok(vec![own(builtin::NAME, builtin::tree(self.kind, builtin::NAME)?)?])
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

/// Saves both, or neither.
pub fn save(drafts: &Drafts, lock: &LockUpdate) -> Result<()> {
    if !lock.changes.is_empty() {
        fs::check_writable(&lock.path)?;
    }
    let original = |(path, _): &(PathBuf, String)| {
        fs::check_writable(path)?;
        Ok((path.clone(), read_document(path)?))
    };
    let originals = Drafts(collect_all(drafts.0.iter().map(original))?);
    drafts.save().and_then(|()| lock.save()).inspect_err(|_| drop(originals.save()))
}
