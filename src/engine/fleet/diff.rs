//! What one version of a manifest changes against another, for every machine. It needs no home.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use indexmap::{IndexMap, IndexSet};
use rayon::prelude::*;
use serde_json::json;

use super::compare::compare;
use super::version::{Item, Key, Share, Version};
use crate::base::error::{Error, Result, collect_all};
use crate::base::warning::Warning;
use crate::engine::workspace::Workspace;
use crate::fs;
use crate::manifest::{ANY_HOST, Audience, Identity, Layers, Scope};
use crate::repo::checkout::top_of;
use crate::repo::lockfile::Lockfile;
use crate::repo::snapshot::Snapshot;
use crate::report::diff::{DiffReport, Difference, EVERYONE, Group};
use crate::resolve::{self, Gate};
use crate::secret::Known;

/// The working tree against a git revision.
pub fn run(workspace: &Workspace, revision: &str) -> Result<DiffReport> {
    let named = workspace.manifest_path()?;
    let path = fs::resolved(fs::parent(&named)).join(named.file_name().unwrap_or_default());
    let git = top_of(fs::parent(&path)).map_err(|error| {
        error.help("`diff` compares with a commit, so the manifest must be in a git checkout")
    })?;
    let load_old = || -> Result<_> {
        let snapshot = Snapshot::of(&git, revision)?;
        let (commit, old_path, mut then) =
            (snapshot.commit.clone(), snapshot.paths.in_copy(&path), workspace.clone());
        then.environment.copied_checkout = Some(snapshot.paths.clone());
        let version = old_path
            .exists()
            .then(|| load(&then, &old_path, Gate::Skip).map(|version| version.of(snapshot)));
        Ok((commit, version.transpose()))
    };
    let (old, new) = rayon::join(load_old, || load(workspace, &path, Gate::Enforce));
    let (commit, old) = old?;
    let mut report = between(workspace, old.as_ref().ok().and_then(Option::as_ref), &new?)?;
    report.add_warnings(old.as_ref().err().map(unreadable));
    Ok(DiffReport { base: Some(commit), ..report })
}

/// What has changed since the lock was `old`.
pub fn of_lock(workspace: &Workspace, old: Lockfile) -> Result<DiffReport> {
    let path = workspace.manifest_path()?;
    between(
        workspace,
        Some(&Version::load(workspace, &path, old, Gate::Skip)?),
        &load(workspace, &path, Gate::Skip)?,
    )
}

fn load(workspace: &Workspace, path: &Path, gate: Gate) -> Result<Version> {
    Version::load(workspace, path, Lockfile::read(&Lockfile::path(path))?, gate)
}

/// A change that mends a broken manifest must get its diff too.
fn unreadable(error: &Error) -> Warning {
    Warning::new(
        "unreadable-base",
        format!("what the earlier version cannot give counts as new: {error}"),
    )
}

fn between(workspace: &Workspace, old: Option<&Version>, new: &Version) -> Result<DiffReport> {
    let versions = Vec::from_iter(old.into_iter().chain([new]).map(|version| &version.layers));
    let sides = Sides { old, new, secrets: Known::default() };
    let mut found = Found::default();
    if workspace.names_machine {
        let shares = sides.shares(&workspace.identity, &Scope::WHOLE, &mut found.warnings)?;
        for difference in sides.differences(&shares).into_values() {
            found.entry(difference, "").to.push(workspace.identity.host.clone());
        }
    } else {
        let audiences = Audience::all(&versions)?;
        for os in Layers::systems(&versions) {
            sides.on_system(os, &versions, &audiences, &mut found)?;
        }
    }

    let no_lock = Lockfile::default();
    let old_lock = old.map_or(&no_lock, |old| &old.lock);
    let pins = if *old_lock == new.lock {
        Vec::new()
    } else {
        resolve::describe_changes(old_lock, &new.lock)
    };
    let warnings = IndexSet::<_>::from_iter(
        found.warnings.drain(..).map(|warning| (warning.code, warning.message)),
    );
    let systems = if workspace.names_machine { 1 } else { Layers::systems(&versions).len() };
    let mut report = DiffReport::new(pins, found.into_groups(systems));
    report.add_warnings(warnings.into_iter().map(|(code, message)| Warning::new(code, message)));
    Ok(report)
}

struct Sides<'a> {
    old: Option<&'a Version>,
    new: &'a Version,
    secrets: Known,
}

/// Where an audience's changes are not those of a machine that no overlay matches.
type Exceptions = BTreeMap<Key, Option<Difference>>;

impl Sides<'_> {
    fn shares(
        &self,
        machine: &Identity,
        scope: &Scope,
        warnings: &mut Vec<Warning>,
    ) -> Result<[Share; 2]> {
        let read_old = || self.old.map(|old| old.share(machine, scope)).transpose();
        let (old, new) = rayon::join(read_old, || self.new.share(machine, scope));
        let mut new = new?;
        warnings.append(&mut new.warnings);
        let old = old.inspect_err(|error| warnings.push(unreadable(error))).ok().flatten();
        Ok([old.unwrap_or_default(), new])
    }

    fn differences(&self, [old, new]: &[Share; 2]) -> BTreeMap<Key, Difference> {
        let keys = Vec::from_iter(BTreeSet::from_iter(old.items.keys().chain(new.items.keys())));
        let difference = |key: &Key| {
            Some((
                key.clone(),
                compare(key, old.items.get(key), new.items.get(key), &self.secrets)?,
            ))
        };
        keys.into_par_iter().filter_map(difference).collect()
    }

    fn on_system(
        &self,
        os: &'static str,
        versions: &[&Layers],
        audiences: &[Audience],
        found: &mut Found,
    ) -> Result<()> {
        let plain = Identity { host: ANY_HOST.into(), os, ..Identity::default() };
        let whole = self.shares(&plain, &Scope::WHOLE, &mut found.warnings)?;
        let common = self.differences(&whole);

        let machines = Vec::from_iter(audiences.iter().map(|audience| audience.on(os)));
        let scopes = Layers::scopes(versions, &machines);
        let results =
            (audiences, &machines, &scopes).into_par_iter().map(|(audience, machine, scope)| {
                let mut warnings = Vec::new();
                let own = match self.shares(machine, scope, &mut warnings) {
                    Ok(own) => own,
                    Err(_) if audience.is_doubtful => return Ok((None, Vec::new())),
                    Err(error) => return Err(error.about(format!("on {}", audience.name))),
                };
                // What the same part gives without the overlays shows what they have dropped.
                let part = if scope.is_whole() {
                    None
                } else {
                    Some(self.shares(&plain, scope, &mut Vec::new())?)
                };
                let exceptions = self.exceptions(
                    &machine.host,
                    &own,
                    part.as_ref().unwrap_or(&whole),
                    &whole,
                    &common,
                );
                Ok((Some(exceptions), warnings))
            });
        let (exceptions, warnings): (Vec<_>, Vec<_>) =
            collect_all(results.collect::<Vec<_>>())?.into_iter().unzip();
        found.warnings.extend(warnings.into_iter().flatten());

        for difference in common.values() {
            found.entry(difference.clone(), os).to.push(EVERYONE.into());
        }
        for (audience, own) in audiences.iter().zip(&exceptions) {
            let Some(own) = own else { continue };
            // Two overlays together are named only where they give what the two alone do not explain.
            let alone = Vec::from_iter(
                audience.pair.iter().flatten().filter_map(|index| exceptions[*index].as_ref()),
            );
            for key in BTreeSet::from_iter(alone.iter().flat_map(|it| it.keys()).chain(own.keys()))
            {
                let gets = own.get(key).map_or(common.get(key), Option::as_ref);
                let mut expected =
                    Vec::from_iter(alone.iter().filter_map(|it| it.get(key)).map(Option::as_ref));
                if expected.is_empty() {
                    expected.push(common.get(key));
                }
                for missed in expected.iter().flatten().filter(|it| Some(**it) != gets) {
                    found.entry((*missed).clone(), os).except.insert(audience.name.clone());
                }
                if let Some(difference) = gets.filter(|_| !expected.contains(&gets)) {
                    found.entry(difference.clone(), os).to.push(audience.name.clone());
                }
            }
        }
        Ok(())
    }

    fn exceptions(
        &self,
        host: &str,
        own: &[Share; 2],
        part: &[Share; 2],
        whole: &[Share; 2],
        common: &BTreeMap<Key, Difference>,
    ) -> Exceptions {
        let mut exceptions = Exceptions::new();
        for key in BTreeSet::from_iter(own.iter().chain(part).flat_map(|share| share.items.keys()))
        {
            let [old, new]: [Option<&Item>; 2] = [0, 1].map(|side| {
                let elsewhere =
                    || whole[side].items.get(key).filter(|_| !part[side].items.contains_key(key));
                own[side].items.get(key).or_else(elsewhere)
            });
            if (old, new) == (whole[0].items.get(key), whole[1].items.get(key)) {
                continue;
            }
            // A template that fills in the host's name is still one change for all.
            let text = |difference: Option<&Difference>| json!(difference).to_string();
            let difference = compare(key, old, new, &self.secrets);
            if difference.as_ref() != common.get(key)
                && text(difference.as_ref()) != text(common.get(key)).replace(ANY_HOST, host)
            {
                exceptions.insert(key.clone(), difference);
            }
        }
        exceptions
    }
}

#[derive(Default, Clone, PartialEq, Eq, Hash)]
struct Who {
    to: Vec<String>,
    except: BTreeSet<String>,
}

/// Each distinct change, with who gets it on each system.
#[derive(Default)]
struct Found {
    changes: IndexMap<String, (Difference, BTreeMap<&'static str, Who>)>,
    warnings: Vec<Warning>,
}

impl Found {
    fn entry(&mut self, difference: Difference, os: &'static str) -> &mut Who {
        let (_, by_system) = self
            .changes
            .entry(json!(difference).to_string())
            .or_insert((difference, BTreeMap::new()));
        by_system.entry(os).or_default()
    }

    fn into_groups(self, systems: usize) -> Vec<Group> {
        let mut groups = IndexMap::<_, Vec<Difference>>::new();
        for (difference, by_system) in self.changes.into_values() {
            let is_alike = by_system.len() == systems
                && by_system.values().all(|who| Some(who) == by_system.values().next());
            for (os, who) in by_system.into_iter().take(if is_alike { 1 } else { systems }) {
                groups
                    .entry((difference.is_pressing(), who, (!is_alike).then_some(os)))
                    .or_default()
                    .push(difference.clone());
            }
        }
        let group = |((pressing, Who { to, except }, os), changes)| Group {
            to,
            except: Vec::from_iter(except),
            os,
            pressing,
            changes,
        };
        let mut groups = Vec::from_iter(groups.into_iter().map(group));
        groups.sort_by_key(|group| !group.pressing);
        groups
    }
}
