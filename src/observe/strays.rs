//! Finds what nobody declared, where the manifest has a say in it.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use super::{Found, Observer, ProfileView, Standing, skills};
use crate::base::error::Result;
use crate::hermes::discovery::{self, FoundSkill, outermost};
use crate::hermes::{bundles, plugins};
use crate::resource::{Address, BundledSkills, Kind, Profile, Resource, State, Unmanaged};
use crate::tree::disk;

type Finds = BTreeMap<Address, Found>;

pub fn add(observer: &Observer, found: &mut Finds) -> Result<()> {
    let desired = &observer.desired.resources;
    let finds_all = observer.desired.unmanaged != Unmanaged::Keep;
    let mut strays = Vec::new();
    for (profile, view) in observer.declared_profiles() {
        let marker = Address::new(profile, Kind::Marker, "");
        let unbundles = desired.get(&marker) == Some(&Resource::Marker(BundledSkills::Remove));
        if !finds_all && !unbundles {
            continue;
        }
        let others = observer.other_skills(profile, found);
        for skill in outermost(others) {
            let standing = match view.seeded()?.is_unmodified(skill)? {
                true => unbundles.then_some(Standing::Unwanted),
                false => finds_all.then_some(Standing::Unmanaged),
            };
            let address = |name: &str| Address::new(profile, Kind::Skill, name);
            strays.extend(standing.map(|it| Stray::skill(address, &view.skills, skill, it)));
        }
        if unbundles {
            note_stale_lines(observer, view, others, found.get_mut(&marker), profile)?;
        }
        if finds_all {
            strays.extend(plugins_and_bundles(profile, view, found)?);
        }
    }
    for (name, root) in observer.layout.volumes.iter().filter(|_| finds_all) {
        let address = |skill: &str| Address::new(&None, Kind::Volume, format!("{name}/{skill}"));
        let others = skills_besides(root, found);
        strays.extend(
            outermost(&others).map(|s| Stray::skill(address, root, s, Standing::Unmanaged)),
        );
    }

    for stray in strays.into_iter().filter(|stray| !is_from_nix(&stray.path)) {
        let Stray { addresses, path, standing, blocked } = stray;
        let state = disk::digest(&path, &[])?.map(State::Content);
        if let Some(address) = addresses.into_iter().find(|address| !found.contains_key(address)) {
            found.insert(
                address,
                Found { state, standing, blocked, path: Some(path), ..Found::default() },
            );
        }
    }
    Ok(())
}

struct Stray {
    /// It gets the first that is free.
    addresses: Vec<Address>,
    path: PathBuf,
    standing: Standing,
    blocked: Option<String>,
}

impl Stray {
    fn skill(
        address: impl Fn(&str) -> Address,
        root: &Path,
        skill: &FoundSkill,
        standing: Standing,
    ) -> Self {
        Self {
            addresses: [skill.key(), &skill.dir, &format!("./{}", skill.dir)].map(address).to_vec(),
            path: skill.path.clone(),
            standing,
            blocked: skills::obstacle(root, &skill.dir),
        }
    }
}

impl Observer<'_> {
    /// The top level, and the profiles that are desired.
    pub(super) fn declared_profiles(&self) -> impl Iterator<Item = (&Profile, &ProfileView)> {
        let is_desired =
            |name| self.desired.resources.contains_key(&Address::new(&None, Kind::Profile, name));
        self.profiles.iter().filter(move |(profile, _)| profile.as_ref().is_none_or(is_desired))
    }

    /// The skills in a profile's own directory that are neither desired nor applied.
    pub(super) fn other_skills(&self, profile: &Profile, found: &Finds) -> &[FoundSkill] {
        let view = &self.profiles[profile];
        view.other_skills.get_or_init(|| skills_besides(&view.skills, found))
    }
}

/// The skills below `root` that are not among those already found.
pub fn skills_besides(root: &Path, found: &Finds) -> Vec<FoundSkill> {
    let prefix = format!("{}/", root.display());
    let paths = found.values().filter_map(|found| found.path.as_ref()?.to_str());
    let known: HashSet<_> = paths.filter_map(|path| path.strip_prefix(&prefix)).collect();
    discovery::find(root, |dir| known.contains(dir))
}

/// A line without its skill would keep that skill away after opting in again.
fn note_stale_lines(
    observer: &Observer,
    view: &ProfileView,
    others: &[FoundSkill],
    marker: Option<&mut Found>,
    profile: &Profile,
) -> Result<()> {
    let ours = observer.desired.resources.iter().filter(|(address, _)| address.profile == *profile);
    let ours = ours.filter_map(|(_, resource)| Some(resource.as_skill()?.facts.name.as_str()));
    let present: HashSet<_> = others.iter().map(|skill| skill.name.as_str()).chain(ours).collect();
    if let Some(marker) = marker
        && view.seeded()?.names().any(|name| !present.contains(name))
    {
        marker.repair = Some(".bundled_manifest lists skills that are gone".into());
    }
    Ok(())
}

fn plugins_and_bundles(profile: &Profile, view: &ProfileView, found: &Finds) -> Result<Vec<Stray>> {
    let stray = |kind, name: &str, path, blocked| {
        let addresses = vec![Address::new(profile, kind, name)];
        Stray { addresses, path, standing: Standing::Unmanaged, blocked }
    };
    let root = plugins::dir(&view.home);
    let keys = plugins::installed(&view.home)?.into_iter().filter(|key| !plugins::is_nix_link(key));
    let mut strays: Vec<_> = keys
        .map(|key| stray(Kind::Plugin, &key, root.join(&key), skills::obstacle(&root, &key)))
        .collect();
    let ours =
        found.keys().filter(|address| address.kind == Kind::Bundle && address.profile == *profile);
    let ours: HashSet<_> = ours.map(|address| bundles::slug(&address.name)).collect();
    for (slug, file) in view.bundles()?.iter().filter(|(slug, _)| !ours.contains(*slug)) {
        strays.push(stray(Kind::Bundle, slug, file.path.clone(), None));
    }
    Ok(strays)
}

fn is_from_nix(path: &Path) -> bool {
    [path, &path.join("SKILL.md")]
        .iter()
        .any(|p| p.canonicalize().is_ok_and(|p| p.starts_with("/nix/store")))
}
