//! Chooses the key under which `add` declares a collection or a plugin.

use super::choice::Choice;
use super::workspace::Workspace;
use crate::base::error::Result;
use crate::fs;
use crate::hermes::plugins::PluginManifest;
use crate::manifest::Manifest;
use crate::resource::{Owner, Package, PackageKind, check_name};
use crate::source::{Remote, Source, local};

/// The directory below `plugins/` that Hermes's own installer would choose: the name that the plugin
/// gives itself, else its source's. A model provider goes where every version looks for one.
pub fn of_plugin(
    choice: &Choice,
    manifest: &Manifest,
    workspace: &Workspace,
) -> Result<Option<String>> {
    let plugin =
        choice.read(manifest, workspace, |fetched| PluginManifest::of(&fetched.tree))?.pop();
    let of_source = match &choice.source {
        Source::Local(dir) => Some(local::name_of(&local::locate(dir)?)),
        Source::Remote(remote) => remote.default_name(),
        Source::Builtin => None,
    };
    let Some(plugin) = plugin else { return Ok(of_source) };
    let name = plugin.name.clone().filter(|name| check_name(name).is_ok()).or(of_source);
    Ok(name.map(|name| plugin.dir_for(&name)))
}

/// Most collections are in a directory called `skills`, so that seldom tells two apart. This gives
/// the key that the source has already, or else the first of its names that is free.
pub fn of_collection(
    choice: &Choice,
    manifest: &Manifest,
    workspace: &Workspace,
) -> Result<Option<String>> {
    let owner = Owner::Home(workspace.profile_or_default());
    let is_here = |other: &&Package| other.kind == PackageKind::Collection && other.owner == owner;
    let others: Vec<_> = manifest.declared.packages.iter().filter(is_here).collect();

    let (mut names, same) = match &choice.source {
        Source::Local(typed) => {
            let dir = local::locate(typed)?;
            let (own, parent) = (local::name_of(&dir), local::name_of(fs::parent(&dir)));
            let real = Some(fs::resolved(&dir));
            let same =
                others.iter().find(|other| other.local_dir.as_deref().map(fs::resolved) == real);
            (vec![joined(&[&own]), joined(&[&parent]), joined(&[&parent, &own])], same)
        }
        Source::Remote(Remote::Git(location)) => {
            let same = others.iter().find(|other| other.source == choice.source);
            (in_repository(location.name_of(""), &location.dir), same)
        }
        Source::Remote(remote) => return Ok(remote.default_name()),
        Source::Builtin => return Ok(None),
    };
    if let Some(same) = same {
        return Ok(Some(same.name.clone()));
    }
    names.retain(|name| check_name(name).is_ok());
    let free = names.iter().find(|name| others.iter().all(|other| other.name != **name));
    Ok(free.or(names.first()).cloned())
}

/// The names for a directory of a repository, best first: `sales/skills` goes by `sales`, and
/// `.skills` or `.claude/skills` by the repository's name.
fn in_repository(repository: &str, dir: &str) -> Vec<String> {
    let parts: Vec<&str> = [repository].into_iter().chain(dir.split_terminator('/')).collect();
    let is_telling = |part: &&&str| **part != "skills" && !part.starts_with('.');
    let best = parts.iter().rfind(is_telling).unwrap_or(&repository);
    vec![joined(&[best]), joined(&parts)]
}

fn joined(parts: &[&str]) -> String {
    let parts: Vec<_> = parts.iter().map(|part| part.trim_start_matches('.')).collect();
    parts.join("-")
}
