//! Works out what the repository needs for it to declare what is in the home now.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::apply::Rescue;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::text::shell_word;
use crate::fs;
use crate::kinds;
use crate::manifest::Manifest;
use crate::model::{Address, State};
use crate::repo::drafts::Drafts;
use crate::repo::rewrite::Rewrite;
use crate::resource::{
    self, Candidate, Declaration, Inventory, Item, ItemShape, Observation, Ownership, Package,
    PackageKind, Purpose, Resource, SourceDir, Spec, check_added_secrets,
};
use crate::secret;
use crate::source::local;
use crate::survey::Survey;
use crate::syntax::edit::{self, Edit};
use crate::tree::{Digest, File, Tree, disk, merge, patch};

/// A patch holds the line endings of the files that it changes, which git must not convert.
const PATCH_ATTRIBUTES: &str = "*.patch -text";

pub struct Adoption<'a> {
    manifest: &'a Manifest,
    survey: &'a Survey,
    pub drafts: Drafts,
    /// New declarations, and patch files.
    pub items: Vec<Item>,
    rewrites: Vec<Rewrite>,
    /// The declarations that are replaced before they were ever applied.
    unapplied: Vec<(Address, Value)>,
    pub adopted: Vec<Adopted>,
    /// Targets can overlap, and each resource is adopted once.
    seen: HashSet<Address>,
}

pub struct Adopted {
    pub address: Address,
    /// Where it went.
    pub file: PathBuf,
    /// For an edited tree: as it is in the home, and as a patch must make its source.
    pub present: Option<Tree>,
    pub patched: Option<Tree>,
}

/// Where an edit of a declared directory or file has to go.
enum Destination<'a> {
    /// A file or directory in the repository that holds exactly what is installed.
    Source(PathBuf),
    /// The source is remote, or patched already, so the edit becomes a patch.
    Patch(&'a Package),
}

impl<'a> Adoption<'a> {
    pub fn new(manifest: &'a Manifest, survey: &'a Survey) -> Self {
        let (drafts, items, rewrites, unapplied, adopted, seen) = Default::default();
        Self { manifest, survey, drafts, items, rewrites, unapplied, adopted, seen }
    }

    /// Adopts all that `target` covers and that differs. Nothing is written yet.
    pub fn add(&mut self, target: &Address) -> Result<()> {
        check_adoptable(target)?;
        let survey = self.survey;
        if !survey.desired.declares(&target.profile) {
            return Err(Error::new(format!("the profile of {target} is not declared"))
                .help("add it under `[profiles]`"));
        }
        let has_declared = self.add_edited_trees(target)?;
        let has_listed = self.add_listed(target)?;
        if !has_declared && !has_listed {
            return Err(Error::new(format!("the home has no {target} to adopt"))
                .help("`hermesctl review` lists what the agent edited and created"));
        }
        Ok(())
    }

    /// Returns whether the home has anything declared that `target` covers.
    fn add_edited_trees(&mut self, target: &Address) -> Result<bool> {
        let survey = self.survey;
        let mut is_known = false;
        for (address, resource) in resource::of_kind(&survey.desired.resources, target.kind) {
            let observation = survey.observed.get(address).filter(|found| found.state.is_some());
            if let Some(observation) = observation
                && target.covers(address)
            {
                is_known = true;
                if resource.digest().is_some() && self.seen.insert(address.clone()) {
                    self.tree(address, resource, observation)
                        .map_err(|error| error.about(address))?;
                }
            }
        }
        Ok(is_known)
    }

    /// Adopts values, and whatever is undeclared. Returns whether `target` covers any.
    fn add_listed(&mut self, target: &Address) -> Result<bool> {
        let (context, desired) = (self.survey.context(), &self.survey.desired.resources);
        let packages = &self.manifest.declared.packages;
        let inventory = Inventory {
            purpose: Purpose::Adopt,
            layout: context.layout,
            profile: &target.profile,
            files: context.files,
            known: context.known,
            sources: &SourceDir::new(&self.manifest.path, &context.layout.root, packages),
            declared: desired,
        };
        let is_same = |a: &Address, b: &Address| {
            a.profile == b.profile
                && kinds::handlers_for(target.kind).any(|kind| kind.is_same_name(&a.name, &b.name))
        };

        let mut is_known = false;
        for Candidate { address, item } in kinds::list(target.kind, &inventory) {
            let is_unreadable_file = address.name.is_empty() && item.is_err();
            if !target.covers(&address) && !is_same(target, &address) && !is_unreadable_file {
                continue;
            }
            is_known = true;
            // The manifest may spell it another way.
            let mut declared =
                resource::of_kind(desired, target.kind).map(|(declared, _)| declared);
            let address = declared.find(|declared| is_same(declared, &address)).unwrap_or(&address);
            let is_tree = desired.get(address).and_then(Resource::digest).is_some();
            if !is_tree && self.seen.insert(address.clone()) {
                item.and_then(|item| self.value(address, item))
                    .map_err(|error| error.about(address))?;
            }
        }
        Ok(is_known)
    }

    /// Declares an item, in the place of its declaration if it has one.
    fn value(&mut self, address: &Address, mut item: Item) -> Result<()> {
        let mut file = self.manifest.path.clone();
        let mut edits = Vec::new();
        if let Some(declaration) = self.manifest.declared.resources.get(address)
            && let Some(desired) = self.survey.desired.resources.get(address)
        {
            let (wanted, last) = (desired.state(), self.survey.last.resources.get(address));
            let observation = self.survey.observed.get(address);
            let holds_no_edit = |found: &Observation| {
                found.state.as_ref() == Some(&wanted) || found.is_as_applied(last)
            };
            if observation.is_some_and(holds_no_edit) {
                return Ok(());
            }
            let present = observation.and_then(Observation::value);
            check_no_secret_is_replaced(&wanted, present, &item, declaration)?;
            if let Some(value) = wanted.value()
                && last.is_none_or(|last| last.state() != wanted)
            {
                self.unapplied.push((address.clone(), value.clone()));
            }
            file.clone_from(&declaration.place.file.path);
            if !matches!(item.shape, ItemShape::Member { .. }) {
                // What a profile inherits, it overrides: the others are to stay as they are.
                let keys = edit::keys_to(&declaration.place)?;
                let is_inherited =
                    !address.profile.is_default() && !keys.iter().any(|key| key == "profiles");
                if !is_inherited {
                    item.keys = keys;
                }
            }
            edits = item.clearing_edits(self.drafts.value(&file, &item.keys)?);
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
    fn tree(&mut self, address: &Address, resource: &Resource, found: &Observation) -> Result<()> {
        let (Some(wanted), Some(path)) = (resource.digest(), found.path()) else { return Ok(()) };
        let last = self.survey.last.resources.get(address);
        let is_stock = found.ownership == Ownership::Replaceable;
        if is_stock || found.digest() == Some(wanted) || found.is_as_applied(last) {
            return Ok(());
        }
        if path.is_symlink() {
            return Err(Error::new("it is a link").help("declare what it leads to as the source"));
        }
        let present = disk::read_exactly(path, &last.unwrap_or(resource).ignored())?;
        if resource.dir().is_some() && present.get("SKILL.md").is_none() {
            let error = Error::new(format!("{} has no SKILL.md", path.display()));
            return Err(error.help("if it is a category, give the skill another name"));
        }
        let content = &self.survey.content;
        let applied = last.and_then(Resource::digest).or(found.recorded);
        let source = content.tree(wanted)?;
        let edited = match applied {
            Some(base) if base != wanted => self.merged(address, base, &present, &source)?,
            _ => present.clone(),
        };
        check_added_secrets(&address.name, &source, &edited, self.survey.context().known)?;

        let (file, patched) = match self.destination(address, resource)? {
            Destination::Source(place) => {
                fs::check_writable(&place)?;
                if self.rewrites.iter().any(|other| other.place == place && other.new != edited) {
                    return Err(Error::new("another edit goes to the same source")
                        .help("adopt them one at a time"));
                }
                let is_recoverable = applied.is_some_and(|base| content.is_stored(&base));
                let file = place.clone();
                self.rewrites.push(Rewrite { place, old: source, new: edited, is_recoverable });
                (file, None)
            }
            Destination::Patch(package) if edited == source => {
                (package.place.file.path.clone(), None)
            }
            Destination::Patch(package) => {
                (self.patch(address, package, &source, &edited)?, Some(edited))
            }
        };
        self.adopted.push(Adopted {
            address: address.clone(),
            file,
            present: Some(present),
            patched,
        });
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
        let base = self.survey.content.find(base)?;
        let base = base.ok_or_else(|| refusal("and the version that was edited is gone".into()))?;
        merge::merge(&base, edit, source)
            .map_err(|paths| refusal(format!("in the same lines of {}", paths.join(", "))))
    }

    fn destination(&self, address: &Address, resource: &Resource) -> Result<Destination<'a>> {
        let declared = &self.manifest.declared;
        if let Some(origin) = resource.origin() {
            let key =
                resource.dir().and_then(|dir| dir.rsplit('/').next()).unwrap_or(&address.name);
            let installs_it = |package: &&Package| {
                (package.kind == PackageKind::Collection) == origin.collection.is_some()
                    && package.name == origin.collection.as_deref().unwrap_or(key)
                    && package.address(key) == *address
            };
            if let Some(package) = declared.packages.iter().find(installs_it) {
                let source = unpatched_local_dir(package, key)?;
                return Ok(source.map_or(Destination::Patch(package), Destination::Source));
            }
        }
        // A file may be one of a declared directory.
        for (declared, declaration) in &declared.resources {
            if let Spec::Copy(source) = &declaration.spec
                && declared.covers(address)
                && let Ok(rest) = Path::new(&address.name).strip_prefix(&declared.name)
            {
                return Ok(Destination::Source(source.join(rest).components().collect()));
            }
        }
        Err(Error::new("its declaration was not found").help("edit it by hand"))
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
        let is_taken =
            |path: &Path| path.exists() || self.adopted.iter().any(|other| other.file == path);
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
        let rescue = Rescue::new(&home.state_dir, home.latest.number + 1);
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

fn check_adoptable(target: &Address) -> Result<()> {
    let answers: Vec<_> =
        kinds::handlers_for(target.kind).map(|kind| kind.info().adoption).collect();
    let help = if answers.contains(&resource::Adoption::Allowed) {
        return Ok(());
    } else if answers.contains(&resource::Adoption::Never) {
        "a secret stays out of the repository"
    } else {
        "edit the manifest"
    };
    Err(Error::new(format!("{target} cannot be adopted")).of_kind(ErrorKind::Refused).help(help))
}

/// Refuses to replace a declaration that holds a secret, since no copy of that would be kept. A
/// field that the item leaves as it is declared, such as a webhook's secret, may hold one, as long
/// as the home still has the same.
fn check_no_secret_is_replaced(
    wanted: &State,
    present: Option<&Value>,
    item: &Item,
    declaration: &Declaration,
) -> Result<()> {
    let Some(mut replaced) = wanted.value().cloned() else { return Ok(()) };
    if let (ItemShape::Table { secret_fields }, Value::Object(fields)) = (item.shape, &mut replaced)
    {
        fields.retain(|field, value| {
            let is_unchanged = present.and_then(|present| present.get(field)) == Some(value);
            !(is_unchanged && secret_fields.contains(&field.as_str()))
        });
    }
    if secret::is_sealed(&replaced) {
        return Err(Error::new("its declaration holds a secret, of which no copy is kept")
            .of_kind(ErrorKind::Refused)
            .help(format!("edit {} by hand", declaration.place.position())));
    }
    Ok(())
}

/// The directory that holds exactly what `package` installs under `key`, if there is one.
fn unpatched_local_dir(package: &Package, key: &str) -> Result<Option<PathBuf>> {
    match &package.local_dir {
        Some(_) if !package.options.patches.is_empty() => Ok(None),
        Some(dir) if package.kind == PackageKind::Collection => {
            let mut members = local::skills_below(dir)?.into_iter();
            Ok(members.find(|(name, _)| name == key).map(|(_, dir)| dir))
        }
        dir => Ok(dir.clone()),
    }
}
