//! The skills that a profile will have once the plan is applied, for warnings about names.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::kind::Skill;
use super::observe::other_skills;
use crate::fs;
use crate::hermes::{config, home};
use crate::kinds::list_entry::{DISABLED, EXTERNAL, members_after};
use crate::model::{Address, Profile, Unmanaged};
use crate::resource::{Advisor, Context, Kind, Observed, Ownership};
use crate::tree::Digest;

#[derive(Default)]
struct Loadable {
    /// Everything by which a bundle, job or task can name one.
    spellings: HashMap<String, Content>,
    /// Those of the skills that are on the profile's deny list.
    disabled: HashSet<String>,
    /// The directories of those that the profile does not declare, by frontmatter name.
    others: BTreeMap<String, Vec<PathBuf>>,
}

/// Where a skill's files are to be read.
#[derive(Clone)]
enum Content {
    Declared(Digest),
    InDirectory(PathBuf),
}

/// The `SKILL.md` that `profile` will load for `name`, if that is at hand.
pub fn instructions(profile: &Profile, name: &str, advisor: &Advisor) -> Option<String> {
    match Loadable::of(profile, advisor).spellings.get(name)? {
        Content::Declared(digest) => {
            (advisor.cached_tree)(digest)?.get("SKILL.md")?.text().map(str::to_owned)
        }
        Content::InDirectory(dir) => fs::read_if_present(&dir.join("SKILL.md")).ok()?,
    }
}

/// Warns if another skill has the frontmatter `name` of the one at `address`.
pub fn warn_of_namesakes(address: &Address, name: &str, advisor: &mut Advisor) {
    let loadable = Loadable::of(&address.profile, advisor);
    for other in loadable.others.get(name).into_iter().flatten() {
        let other = other.display();
        let text = format!("{other} is also called `{name}`, so Hermes cannot tell them apart");
        advisor.warn(address, "ambiguous-skill", text);
    }
}

/// Warns of the profile's own undeclared skills that have the name of one in the external
/// directory at `address`. A declared skill gets its warning from [`warn_of_namesakes`].
pub fn warn_of_shadowed(address: &Address, advisor: &mut Advisor) {
    let own_dir = home::skills_dir(&advisor.context.layout.home(address));
    let external = fs::resolved(Path::new(&address.name));
    let loadable = Loadable::of(&address.profile, advisor);
    for (name, dirs) in loadable.others.iter().filter(|(_, dirs)| dirs.len() > 1) {
        let (own, others): (Vec<_>, Vec<_>) =
            dirs.iter().partition(|dir| dir.starts_with(&own_dir));
        if let Some(own) = own.first()
            && others.iter().any(|dir| fs::resolved(dir).starts_with(&external))
        {
            let own = own.display();
            let text = format!("its skill `{name}` is hidden by {own}; rename or remove that one");
            advisor.warn(address, "ambiguous-skill", text);
        }
    }
}

/// Warns if the resource at `address` names a skill that `profile` will not load.
pub fn warn_if_missing(address: &Address, profile: &Profile, name: &str, advisor: &mut Advisor) {
    // A colon marks a plugin's skill, which only the running plugin knows.
    if name.contains(':') || !advisor.context.will_have_profile(profile) {
        return;
    }
    let loadable = Loadable::of(profile, advisor);
    if loadable.disabled.contains(name) {
        let text =
            format!("names the skill `{name}`, which is disabled in the profile `{profile}`");
        advisor.warn(address, "disabled-skill", text);
    } else if !loadable.spellings.contains_key(name) {
        let text = format!("names the skill `{name}`, which the profile `{profile}` lacks");
        advisor.warn(address, "missing-skill", text);
    }
}

impl Loadable {
    fn of(profile: &Profile, advisor: &Advisor) -> Arc<Self> {
        let Advisor { context, observed, .. } = *advisor;
        let home = context.layout.profile_dir(profile);
        context
            .files
            .remember(home, |_| Ok(Self::find(profile, context, observed)))
            .unwrap_or_default()
    }

    fn find(profile: &Profile, context: Context, observed: &Observed) -> Self {
        let external = external_dirs(profile, context);
        let denied = members_after(DISABLED, profile, context);
        let removes_unmanaged = context.desired.unmanaged == Unmanaged::Remove;
        let removed: HashSet<_> = observed
            .values()
            .filter(|observation| match observation.ownership {
                Ownership::Unwanted => true,
                Ownership::Unmanaged => removes_unmanaged,
                _ => false,
            })
            .filter_map(|observation| observation.path())
            .collect();

        let mut loadable = Self::default();
        let own_dir = home::skills_dir(&context.layout.profile_dir(profile));
        for dir in [&own_dir].into_iter().chain(&external) {
            // This only feeds advice, which a directory that cannot be read must not stop.
            let Ok(others) = other_skills(dir.clone(), context, observed) else { continue };
            for skill in &others.0 {
                if !removed.contains(skill.path.as_path()) {
                    let content = Content::InDirectory(skill.path.clone());
                    loadable.add(&[&skill.name, skill.key(), &skill.dir], &content, &denied);
                    loadable.add_other(&skill.name, skill.path.clone());
                }
            }
        }
        for (address, resource) in &context.desired.resources {
            let Some(skill) = resource.get::<Skill>() else { continue };
            match context.layout.volume(address) {
                Some(volume) if external.contains(volume) => {
                    loadable.add_other(&skill.facts.name, volume.join(&skill.dir));
                }
                None if address.profile == *profile => {}
                _ => continue,
            }
            loadable.add(&skill.names(), &Content::Declared(skill.digest), &denied);
        }
        loadable
    }

    /// The first spelling is the frontmatter name, which is what the deny list holds.
    fn add(&mut self, spellings: &[&str], content: &Content, denied: &BTreeSet<String>) {
        let owned = spellings.iter().map(|spelling| (*spelling).to_owned());
        if spellings.first().is_some_and(|name| denied.contains(*name)) {
            self.disabled.extend(owned.clone());
        }
        self.spellings.extend(owned.map(|spelling| (spelling, content.clone())));
    }

    fn add_other(&mut self, name: &str, dir: PathBuf) {
        self.others.entry(name.to_owned()).or_default().push(dir);
    }
}

/// A declared volume is given by its declared path, however the list spells it.
fn external_dirs(profile: &Profile, context: Context) -> BTreeSet<PathBuf> {
    let home = context.layout.profile_dir(profile);
    let own_dir = fs::resolved(&home::skills_dir(&home));
    let mut dirs = BTreeSet::new();
    for member in members_after(EXTERNAL, profile, context) {
        let dir = config::directory(&home, &member);
        if dir != own_dir {
            let volume = context.layout.volumes.values().find(|volume| fs::resolved(volume) == dir);
            dirs.insert(volume.cloned().unwrap_or(dir));
        }
    }
    dirs
}
