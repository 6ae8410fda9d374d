//! Works out what the repository needs for it to declare what is in the home now.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::inventory::{Inventory, Origins};
use super::rewrite::Rewrite;
use super::{Item, Repo};
use crate::apply::Rescue;
use crate::base::error::{Error, Result};
use crate::base::text::shell_word;
use crate::fs;
use crate::hermes::bundles;
use crate::manifest::edit::{self, Drafts, Edit};
use crate::manifest::{Manifest, Package, PackageKind, Spec};
use crate::observe::{Found, Standing};
use crate::resource::{Address, Kind, Resource, State};
use crate::source::local;
use crate::survey::{Goal, Survey};
use crate::tree::{Digest, File, Tree, disk, merge, patch};

/// A patch holds the line endings of the files that it changes, which git must not convert.
const PATCH_ATTRIBUTES: &str = "*.patch -text";

pub struct Adoption<'a> {
    manifest: &'a Manifest,
    goal: &'a Goal,
    survey: &'a Survey,
    pub drafts: Drafts,
    /// New declarations, and patch files.
    pub items: Vec<Item>,
    rewrites: Vec<Rewrite>,
    /// The declarations that are replaced before they were ever applied.
    unapplied: Vec<(Address, Value)>,
    pub adopted: Vec<Adopted>,
}

pub struct Adopted {
    pub address: Address,
    /// Where it went.
    pub file: PathBuf,
    /// For an edited tree: as it is in the home, and as a patch must make its source.
    pub present: Option<Tree>,
    pub patched: Option<Tree>,
}

impl<'a> Adoption<'a> {
    pub fn new(manifest: &'a Manifest, goal: &'a Goal, survey: &'a Survey) -> Self {
        let (drafts, items, rewrites, unapplied, adopted) = Default::default();
        Self { manifest, goal, survey, drafts, items, rewrites, unapplied, adopted }
    }

    /// Adopts all that `target` covers and that differs. Nothing is written yet.
    pub fn add(&mut self, target: &Address) -> Result<()> {
        if !target.kind.is_adoptable() {
            let help = if target.kind == Kind::Env {
                "a secret stays out of the repository"
            } else {
                "edit the manifest"
            };
            return Err(Error::new(format!("{target} cannot be adopted")).help(help));
        }
        let (desired, found) = (&self.goal.desired.resources, &self.survey.observed.found);
        if target
            .profile
            .as_ref()
            .is_some_and(|name| !desired.contains_key(&Address::new(&None, Kind::Profile, name)))
        {
            return Err(Error::new(format!("the profile of {target} is not declared"))
                .help("add it under `[profiles]`"));
        }
        let repo =
            Repo::new(&self.manifest.path, &self.survey.layout.root, &self.manifest.packages);
        let inventory = Inventory::new(
            &self.survey.layout.root,
            &target.profile,
            &repo,
            desired,
            Origins::Copy,
        );

        let mut is_known = false;
        for (address, resource) in desired.iter().filter(|(address, _)| target.covers(address)) {
            let Some(found) = found.get(address).filter(|found| found.state.is_some()) else {
                continue;
            };
            is_known = true;
            if resource.digest().is_some() && self.is_new(address) {
                self.tree(address, resource, found, &inventory)
                    .map_err(|error| error.about(address))?;
            }
        }
        for (address, item) in inventory.of_kind(target.kind) {
            let is_failed_kind = address.name.is_empty() && item.is_err();
            if !(target.covers(&address) || is_same_bundle(target, &address) || is_failed_kind) {
                continue;
            }
            is_known = true;
            let address =
                desired.keys().find(|it| is_same_bundle(it, &address)).unwrap_or(&address);
            if desired.get(address).and_then(Resource::digest).is_none() && self.is_new(address) {
                let declared = item.and_then(|item| self.value(address, item));
                declared.map_err(|error| error.about(address))?;
            }
        }
        is_known.then_some(()).ok_or_else(|| {
            Error::new(format!("the home has no {target} to adopt"))
                .help("`hermesctl review` lists what the agent edited and created")
        })
    }

    fn is_new(&self, address: &Address) -> bool {
        self.adopted.iter().all(|adopted| adopted.address != *address)
    }

    /// Declares an item, in the place of its declaration if it has one.
    fn value(&mut self, address: &Address, mut item: Item) -> Result<()> {
        let mut file = self.manifest.path.clone();
        let mut edits = Vec::new();
        if let Some(declaration) = self.manifest.declarations.get(address) {
            let (desired, last) =
                (self.goal.desired.resources.get(address), self.survey.last.resources.get(address));
            let wanted = desired.map(Resource::state);
            let found = self.survey.observed.found.get(address);
            if found.is_some_and(|found| found.state == wanted || found.is_as_applied(last)) {
                return Ok(());
            } else if desired.is_some_and(Resource::holds_secret) {
                return Err(Error::new("its declaration holds a secret, of which no copy is kept")
                    .help(format!("edit {} by hand", declaration.place.position())));
            }
            if wanted != last.map(Resource::state) {
                let value = wanted.as_ref().and_then(State::value);
                self.unapplied.extend(value.map(|value| (address.clone(), value.clone())));
            }
            file.clone_from(&declaration.place.file.path);
            if address.kind != Kind::Tap {
                // What a profile inherits, it overrides: the others are to stay as they are.
                let keys = edit::keys_to(&declaration.place)?;
                let is_inherited =
                    address.profile.is_some() && !keys.iter().any(|key| key == "profiles");
                item.keys = if is_inherited { item.keys } else { keys };
            }
            edits = outdated(&item, self.drafts.value(&file, &item.keys)?);
        }
        edits.extend(item.edits());
        if !edits.is_empty() {
            self.drafts.edit(&file, &edits)?;
        }
        let file = item.copy.as_ref().map_or(file, |(copy, _)| copy.clone());
        self.adopted.push(Adopted { address: address.clone(), file, present: None, patched: None });
        self.items.push(item);
        Ok(())
    }

    /// Carries an edit to a declared skill, plugin or file back to where that comes from.
    fn tree(
        &mut self,
        address: &Address,
        resource: &Resource,
        found: &Found,
        inventory: &Inventory,
    ) -> Result<()> {
        let (Some(wanted), Some(path)) = (resource.digest(), &found.path) else { return Ok(()) };
        let last = self.survey.last.resources.get(address);
        let is_stock = found.standing == Standing::Replaceable;
        if is_stock || found.digest() == Some(wanted) || found.is_as_applied(last) {
            return Ok(());
        } else if path.is_symlink() {
            return Err(Error::new("it is a link").help("declare what it leads to as the source"));
        }
        let present = disk::read_exactly(path, &last.unwrap_or(resource).ignored())?;
        if resource.as_skill().is_some() && present.get("SKILL.md").is_none() {
            let error = Error::new(format!("{} has no SKILL.md", path.display()));
            return Err(error.help("if it is a category, give the skill another name"));
        }
        let (content, applied) =
            (&self.goal.content, last.and_then(Resource::digest).or(found.recorded));
        let source = content.tree(wanted)?;
        let edited = match applied.filter(|applied| *applied != wanted) {
            None => present.clone(),
            Some(base) => self.merged(address, base, &present, &source)?,
        };
        inventory.secrets.check_edit(&address.name, &source, &edited)?;

        let mut adopted = Adopted {
            address: address.clone(),
            file: PathBuf::new(),
            present: Some(present),
            patched: None,
        };
        match self.own_source(address, resource)? {
            Ok(place) => {
                fs::check_writable(&place)?;
                if self.rewrites.iter().any(|other| other.place == place && other.new != edited) {
                    return Err(Error::new("another edit goes to the same source")
                        .help("adopt them one at a time"));
                }
                adopted.file.clone_from(&place);
                let is_recoverable = applied.is_some_and(|base| content.is_stored(&base));
                self.rewrites.push(Rewrite { place, old: source, new: edited, is_recoverable });
            }
            Err(package) if edited == source => adopted.file.clone_from(&package.place.file.path),
            Err(package) => {
                adopted.file = self.patch(address, package, &source, &edited)?;
                adopted.patched = Some(edited);
            }
        }
        self.adopted.push(adopted);
        Ok(())
    }

    /// An edit of `base`, carried over to a source that has moved on from it.
    fn merged(&self, address: &Address, base: Digest, edit: &Tree, source: &Tree) -> Result<Tree> {
        let refusal = |why: String| {
            let target = shell_word(&address.to_string());
            Error::new(format!("its source has changed too, {why}")).help(format!(
                "`hermesctl apply --force --target {target}` installs the source and keeps a copy \
                 of the edit, to carry over by hand"
            ))
        };
        let base = self.goal.content.find(base)?;
        let base = base.ok_or_else(|| refusal("and the version that was edited is gone".into()))?;
        merge::merge(&base, edit, source)
            .map_err(|paths| refusal(format!("in the same lines of {}", paths.join(", "))))
    }

    /// The file or directory that holds exactly what is installed, or else the package to patch.
    fn own_source(
        &self,
        address: &Address,
        resource: &Resource,
    ) -> Result<Result<PathBuf, &'a Package>> {
        let key = resource.as_skill().map_or(&*address.name, |skill| skill.key());
        let name = resource.origin().and_then(|origin| origin.collection.as_deref());
        let is_its = |it: &&Package| {
            (it.kind == PackageKind::Collection) == name.is_some()
                && it.name == name.unwrap_or(key)
                && it.address(key) == *address
        };
        if let Some(package) = self.manifest.packages.iter().find(is_its) {
            let dir = package.local_dir.clone().filter(|_| package.options.patches.is_empty());
            return Ok(match (dir, package.kind) {
                (Some(dir), PackageKind::Collection) => local::skills_below(&dir)?
                    .into_iter()
                    .find(|(name, _)| name == key)
                    .map(|it| it.1)
                    .ok_or(package),
                (dir, _) => dir.ok_or(package),
            });
        }
        let mut files =
            self.manifest.declarations.iter().filter(|(declared, _)| declared.covers(address));
        let source = files.find_map(|(declared, declaration)| {
            let Spec::File(source) = &declaration.spec else { return None };
            let rest = Path::new(&address.name).strip_prefix(&declared.name).ok()?;
            Some(source.join(rest).components().collect())
        });
        source
            .map(Ok)
            .ok_or_else(|| Error::new("its declaration was not found").help("edit it by hand"))
    }

    /// Adds a patch file to the package's list, and returns its path.
    fn patch(
        &mut self,
        address: &Address,
        package: &Package,
        old: &Tree,
        new: &Tree,
    ) -> Result<PathBuf> {
        if package.kind == PackageKind::Plugin {
            return Err(Error::new("a plugin that is not local takes no patches")
                .help("copy it into the repository, and declare that directory"));
        }
        let key = address.member();
        let prefix =
            if package.kind == PackageKind::Collection { format!("{key}/") } else { String::new() };
        let (dir, file) = (package.place.dir(), &package.place.file.path);
        let is_taken = |path: &Path| path.exists() || self.adopted.iter().any(|it| it.file == path);
        let names = (1..).map(|n| {
            if n == 1 { format!("patches/{key}.patch") } else { format!("patches/{key}-{n}.patch") }
        });
        let name = names.into_iter().find(|name| !is_taken(&dir.join(name))).unwrap_or_default();

        let keys = edit::keys_to(&package.place)?;
        let edit = match self.drafts.value(file, &keys)? {
            Some(source @ Value::String(_)) => {
                Edit::Set { path: keys, value: json!({ "source": source, "patches": [name] }) }
            }
            _ => Edit::Push {
                path: [keys, vec!["patches".into()]].concat(),
                value: name.as_str().into(),
            },
        };
        self.drafts.edit(file, &[edit])?;
        let patch = Tree::lone_file(File::plain(patch::create(old, new, &prefix)));
        self.items.push(Item {
            copy: Some((dir.join(&name), patch)),
            ..Item::new(address, &[], Value::Null)
        });
        Ok(dir.join(name))
    }

    /// Keeps what the repository is about to lose and no generation holds. Adds each copy's path.
    pub fn rescue(&self, rescued: &mut Vec<PathBuf>) -> Result<()> {
        let home = &self.survey.home;
        let rescue = Rescue::new(&home.site, home.latest.number + 1);
        for rewrite in &self.rewrites {
            let Some(losses) = rewrite.losses()? else { continue };
            let inside = rewrite.place.strip_prefix(self.manifest.dir()).ok();
            let name = inside.or(rewrite.place.file_name().map(Path::new));
            let name: PathBuf = [Path::new("repository")].into_iter().chain(name).collect();
            rescued.push(rescue.keep_tree(&losses, &name)?);
        }
        for (address, value) in &self.unapplied {
            rescued.push(rescue.keep_value(address, value)?);
        }
        Ok(())
    }

    pub fn rewrite_sources(&self) -> Result<()> {
        self.rewrites.iter().try_for_each(Rewrite::perform)
    }

    /// Tells git to leave the new patches as they are.
    pub fn protect_patches(&self) -> Result<()> {
        for patch in self.adopted.iter().filter(|adopted| adopted.patched.is_some()) {
            let path = patch.file.with_file_name(".gitattributes");
            let rules = fs::read_if_present(&path)?.unwrap_or_default();
            if !rules.lines().any(|rule| rule == PATCH_ATTRIBUTES) {
                let gap = if rules.is_empty() || rules.ends_with('\n') { "" } else { "\n" };
                fs::save(&path, format!("{rules}{gap}{PATCH_ATTRIBUTES}\n").as_bytes())?;
            }
        }
        Ok(())
    }
}

/// Hermes knows a bundle by its slug, however its name is spelt.
fn is_same_bundle(a: &Address, b: &Address) -> bool {
    [a.kind, b.kind] == [Kind::Bundle; 2]
        && a.profile == b.profile
        && bundles::slug(&a.name) == bundles::slug(&b.name)
}

/// The edits that clear what a new declaration of `item` would not overwrite.
fn outdated(item: &Item, declared: Option<Value>) -> Vec<Edit> {
    let path = || item.keys.clone();
    match (item.address.kind, declared) {
        (Kind::Tap, Some(Value::Array(taps))) => {
            let is_its = |tap: &Value| [tap, &tap["repo"]].contains(&&json!(item.address.name));
            taps.into_iter()
                .filter(is_its)
                .map(|value| Edit::Pull { path: path(), value })
                .collect()
        }
        (Kind::Bundle | Kind::Cron, Some(Value::Object(fields))) => {
            let gone = fields.into_iter().filter(|(field, _)| item.value.get(field).is_none());
            gone.map(|(field, _)| Edit::Remove { path: [path(), vec![field]].concat() }).collect()
        }
        _ => Vec::new(),
    }
}
