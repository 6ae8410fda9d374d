//! Describes a whole home, profile by profile.

use std::path::Path;

use super::inherit;
use super::items::Import;
use crate::base::error::Result;
use crate::engine::upstream;
use crate::engine::workspace::Workspace;
use crate::hermes::home;
use crate::kinds::{self, setting, skill};
use crate::manifest::Manifest;
use crate::model::{Address, PROFILE, Profile, Request, VOLUME};
use crate::resource::{FileCache, Inventory, Layout, Purpose, Resources, SourceDir};

/// `root` is the workspace's home, or something that is laid out like one.
pub fn import(root: &Path, workspace: &Workspace, manifest: &Path) -> Result<Import> {
    let (nothing, files) = (Resources::new(), FileCache::default());
    let layout = Layout::new(root, &nothing, &workspace.environment);
    let (sources, known) = (SourceDir::new(manifest, root, &[]), files.secrets_in_home(root)?);
    let (no_policy, everything) = (Manifest::default(), Request::default());
    let upstream = upstream::Sources::new(workspace, &no_policy, &everything);

    let mut profiles = vec![Profile::Default];
    profiles.extend(home::profiles(root)?.into_iter().map(Profile::Named));
    profiles.retain(|profile| workspace.profile.as_ref().is_none_or(|only| only == profile));

    let mut import = Import::default();
    let (mut at_default, mut volume_dirs) = (Vec::new(), Vec::new());
    for profile in &profiles {
        let inventory = Inventory {
            purpose: Purpose::Import,
            layout: &layout,
            profile,
            files: &files,
            known: &known,
            sources: &sources,
            upstream: &upstream,
            declared: &nothing,
        };
        let unchosen = setting::unchosen(&inventory);
        let mut candidates = kinds::list_all(&inventory);
        match skill::create_dir::list(&inventory, &mut volume_dirs) {
            Ok(created) => candidates.extend(created),
            Err(error) => import.skipped.push((Address::new(profile, VOLUME, ""), error)),
        }
        for candidate in candidates {
            let is_profile = candidate.address.kind == PROFILE;
            if unchosen.contains(&candidate.address) {
                at_default.extend(candidate.item);
            } else if !import.add(candidate, workspace, manifest) && is_profile {
                break;
            }
        }
    }

    note_local_paths(workspace, &mut import);
    if profiles.contains(&Profile::Default) {
        let skipped: Vec<_> = import.skipped.iter().map(|(address, _)| address).collect();
        let undeclared = inherit::Undeclared { skipped: &skipped, defaults: &at_default };
        for profile in &profiles[1..] {
            import.overrides.extend(inherit::shorten(profile, &mut import.items, &undeclared));
        }
    }
    Ok(import)
}

/// A setting is compared as it is spelled, so a portable spelling would change the home.
fn note_local_paths(workspace: &Workspace, import: &mut Import) {
    let Some(user_home) = &workspace.environment.user_home else { return };
    let start = format!("\"{}/", user_home.display());
    for item in &import.items {
        if item.address.kind == setting::KIND && item.value.to_string().contains(&start) {
            import.notes.push(format!(
                "{} holds a path of this machine; for others, put it under [hosts]",
                item.address
            ));
        }
    }
}
