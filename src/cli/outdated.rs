//! `hermesctl outdated`

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fmt::Write;

use anstyle::Style;
use serde::Serialize;
use serde_json::json;

use super::{Context, Exit, Output};
use crate::base::error::{Error, Result};
use crate::base::text::{count, one_line};
use crate::cli::terminal::{self, BOLD, RED, styled};
use crate::manifest::{Owner, Package, PackageKind};
use crate::repo::lockfile::Pin;
use crate::report::{text, wording};
use crate::resolve::content::Content;
use crate::resolve::{self, PinningMode, Resolved};
use crate::scan::{self, Verdict};
use crate::source::{Request, Revision};
use crate::tree::diff::{self, FileChange, FileStatus};
use crate::tree::{Digest, Tree};

/// Show the pins whose sources have changed, and how
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hermesctl outdated --check
  hermesctl outdated --diff pdf")]
pub struct Args {
    /// Look only at these
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Exit with 2 if a pin could move, or is missing
    #[arg(long)]
    check: bool,
    /// Show the changed lines
    #[arg(long)]
    diff: bool,
    #[command(flatten)]
    output: Output,
}

#[derive(Serialize)]
struct Update {
    address: String,
    source: String,
    #[serde(rename = "ref")]
    git_ref: Option<String>,
    pinned: String,
    latest: String,
    changes: Vec<Change>,
    #[serde(skip)]
    is_collection: bool,
}

/// What would happen to one skill or plugin, before any patches.
#[derive(Serialize)]
struct Change {
    name: String,
    status: FileStatus,
    verdict: Option<Verdict>,
    /// Unknown where the pinned content is gone from both its source and the cache.
    files: Option<Vec<FileChange>>,
}

/// The digest of each tree, by its name in a home.
type Digests = BTreeMap<String, Digest>;

impl Args {
    pub fn run(self, context: &Context) -> Result<Exit> {
        if context.offline {
            return Err(
                Error::new("`outdated` has to ask the sources").help("run without `--offline`")
            );
        }
        let manifest = context.manifest()?;
        let Resolved { lock, mut content, .. } =
            context.resolve_ungated(&manifest, PinningMode::Report)?;
        if context.locked {
            lock.check_current()?;
        }
        content.fetcher = resolve::fetcher(&manifest, &context.cache_dir()?, false);

        let is_in_scope = |it: &&Package| {
            it.remote().is_some()
                && context.profile.clone().is_none_or(|only| it.owner == Owner::Home(only))
        };
        let packages = manifest.packages.iter().chain(&manifest.packages_elsewhere);
        let packages: Vec<_> = packages.filter(is_in_scope).collect();
        let named = BTreeSet::from_iter(resolve::named(&self.names, &packages, &lock.lockfile)?);
        let declared: Vec<_> =
            named.iter().map(|at| (packages[*at], Pin::declared_by(packages[*at]))).collect();
        let pins: HashMap<_, _> =
            lock.lockfile.pins().map(|(kind, pin)| ((kind, pin.selection()), pin)).collect();
        let (mut pinned, mut unpinned, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
        for (package, declared) in &declared {
            match pins.get(&(package.kind, declared.selection())) {
                _ if !seen.insert((package.kind, declared.selection())) => {}
                Some(pin) => pinned.push((*package, *pin)),
                None => unpinned.push(package.label()),
            }
        }

        let (updates, failures) = self.updates(&pinned, &content)?;
        for address in &unpinned {
            terminal::warn(format!("{address} is not pinned as declared: run `hermesctl lock`"));
        }
        let failed: Vec<_> = failures.iter().map(|(package, _)| package.label()).collect();
        let report = json!({ "outdated": updates, "unpinned": unpinned, "failed": failed });
        self.output.print_old(&report, || render(&updates, pinned.len() - failed.len()))?;
        // A repository that is out of reach fails all its skills alike, and is reported once.
        let mut reported = HashSet::new();
        let failures = failures.into_iter().filter(|(_, error)| reported.insert(error.to_string()));
        Error::all(failures.map(|(package, error)| package.blame(error)))?;
        Ok(Exit::differs_if(self.check && updates.len() + unpinned.len() > 0))
    }

    /// One source that fails does not hide the news of the others.
    fn updates<'a>(
        &self,
        pinned: &[(&'a Package, &Pin)],
        content: &Content,
    ) -> Result<(Vec<Update>, Vec<Failure<'a>>)> {
        let (mut moved, mut failures) = (Vec::new(), Vec::new());
        for (&(package, pin), latest) in pinned.iter().zip(latest(pinned, content)?) {
            let old: Digests =
                pin.trees.iter().map(|it| (it.key.clone(), it.unpatched())).collect();
            match latest {
                // A commit elsewhere in the repository is no news.
                Ok((revision, new)) if new == old && revision.version == pin.version => {}
                Ok((revision, new)) => moved.push((package, pin, revision, old, new)),
                Err(error) => failures.push((package, error)),
            }
        }
        // Brings what it can of the pinned content to hand. A URL no longer serves it.
        let stale = moved.iter().flat_map(|(.., old, new)| {
            old.iter().filter(|(name, digest)| new.get(*name) != Some(digest)).map(|(_, it)| *it)
        });
        let _ = content.each(&stale.collect::<Vec<_>>(), |_, _| Ok(()));

        let updates = moved.into_iter().map(|(package, pin, revision, old, new)| {
            Ok(Update {
                address: package.label(),
                source: package.spelling.clone(),
                git_ref: pin.git_ref.clone(),
                pinned: pin.label(),
                latest: revision
                    .label()
                    .unwrap_or_else(|| new.values().map(Digest::short).collect()),
                changes: self.changes(package.kind, &old, &new, content)?,
                is_collection: package.kind == PackageKind::Collection,
            })
        });
        Ok((updates.collect::<Result<_>>()?, failures))
    }

    fn changes(
        &self,
        kind: PackageKind,
        old: &Digests,
        new: &Digests,
        content: &Content,
    ) -> Result<Vec<Change>> {
        let tree = |digest: Option<&Digest>| {
            digest.map_or(Ok(Some(Tree::default())), |it| content.at_hand(it))
        };
        let names: BTreeSet<_> = old.keys().chain(new.keys()).collect();
        let changes =
            names.into_iter().filter(|name| old.get(*name) != new.get(*name)).map(|name| {
                let status = match (old.get(name), new.get(name)) {
                    (None, _) => FileStatus::Added,
                    (_, None) => FileStatus::Deleted,
                    _ => FileStatus::Modified,
                };
                let (before, after) = (tree(old.get(name))?, tree(new.get(name))?);
                let is_scanned = kind != PackageKind::Plugin && status != FileStatus::Deleted;
                Ok(Change {
                    name: name.clone(),
                    status,
                    verdict: after.as_ref().filter(|_| is_scanned).map(|it| scan::scan(it).verdict),
                    files: before.zip(after).map(|(old, new)| diff::compare(&old, &new, self.diff)),
                })
            });
        changes.collect()
    }
}

type Failure<'a> = (&'a Package, Error);

/// What each source holds now. The trees go to the cache.
fn latest(
    pinned: &[(&Package, &Pin)],
    content: &Content,
) -> Result<Vec<Result<(Revision, Digests)>>> {
    let request = |(package, _): &(&Package, _)| {
        let want = resolve::want(package.kind, package.filter());
        Some(Request { remote: package.remote()?.clone(), want, at: None })
    };
    let requests: Vec<_> = pinned.iter().filter_map(request).collect();
    let results = content.caching(|cache| {
        Ok(content.fetcher.fetch(&requests, |index, fetched| {
            let ((package, pin), digest) = (pinned[index], fetched.tree.digest());
            if pin.trees.iter().all(|tree| tree.unpatched() != digest) {
                cache.add(digest, &fetched.tree)?;
            }
            let is_member = package.kind == PackageKind::Collection;
            Ok((
                fetched.revision,
                (if is_member { fetched.name } else { pin.name.clone() }, digest),
            ))
        }))
    })?;
    let gather = |trees: Vec<_>| {
        let (mut revisions, digests): (Vec<_>, Digests) = trees.into_iter().unzip();
        (revisions.pop().unwrap_or_default(), digests)
    };
    Ok(results.into_iter().map(|result| result.map(gather)).collect())
}

fn render(updates: &[Update], checked: usize) -> String {
    let mut text = String::new();
    for update in updates {
        let Update { address, source, pinned, latest, .. } = update;
        let news = styled(Style::new(), format!("{pinned} → {latest}  {source}"));
        let _ = writeln!(text, "{}  {news}", styled(BOLD, address));
        text.extend(update.changes.iter().map(|change| change.render(update.is_collection)));
        text += "\n";
    }
    let pins = count(checked, "pin");
    text + &match updates.len() {
        0 => format!("Nothing is outdated, of {pins} checked.\n"),
        some => format!("{some} of {pins} can move: hermesctl lock --upgrade [NAME]\n"),
    }
}

impl Change {
    fn render(&self, is_member: bool) -> String {
        let mut lines = String::new();
        if is_member {
            let status = match self.status {
                FileStatus::Added => "new",
                FileStatus::Modified => "changed",
                FileStatus::Deleted => "gone",
            };
            let _ = writeln!(lines, "  {}  {status}", one_line(&self.name));
        }
        if let Some(verdict) = self.verdict.filter(|verdict| *verdict != Verdict::Safe) {
            let _ = writeln!(lines, "      {}", styled(RED, format!("scan: {}", verdict.name())));
        }
        let Some(files) = &self.files else {
            return lines + "      the pinned content is gone, so there is nothing to compare\n";
        };
        let hunks = text::diffs(files);
        if hunks.is_empty() && self.status == FileStatus::Modified {
            for file in files {
                let _ =
                    writeln!(lines, "      {}  {}", one_line(&file.path), wording::file_note(file));
            }
        }
        lines + &hunks
    }
}
