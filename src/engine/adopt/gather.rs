//! Works out what the repository needs for it to declare what is in the home now.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::listing::{self, Listing};
use super::sources::{Destination, Sources};
use crate::apply::Rescue;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::text::shell_word;
use crate::fs;
use crate::kinds;
use crate::manifest::Manifest;
use crate::model::{Address, State};
use crate::repo::attributes;
use crate::repo::drafts::Drafts;
use crate::repo::rewrite::{self, Rewrites};
use crate::repo::transaction::Transaction;
use crate::resource::{
    self, Declaration, Item, ItemShape, Observation, Ownership, Package, PackageKind, Resource,
    Upstream, check_added_secrets,
};
use crate::secret;
use crate::survey::Survey;
use crate::syntax::edit::Edit;
use crate::tree::{Digest, File, Tree, disk, merge, patch};

pub struct Adoption<'a> {
    manifest: &'a Manifest,
    survey: &'a Survey,
    sources: Sources<'a>,
    upstream: &'a dyn Upstream,
    listings: HashMap<Address, Listing<'a>>,
    pub drafts: Drafts,
    /// New sources and patch files.
    copies: BTreeMap<PathBuf, Tree>,
    patch_files: Vec<PathBuf>,
    rewrites: Rewrites,
    /// The packages that get a patch.
    pub patched: Vec<&'a Package>,
    /// By source, the files that are replaced and that no generation holds.
    losses: Vec<(PathBuf, Tree)>,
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

impl<'a> Adoption<'a> {
    pub fn new(
        manifest: &'a Manifest,
        drafts: Drafts,
        survey: &'a Survey,
        upstream: &'a dyn Upstream,
    ) -> Self {
        Self {
            manifest,
            survey,
            sources: Sources::new(manifest),
            upstream,
            patch_files: Vec::new(),
            listings: HashMap::new(),
            drafts,
            copies: BTreeMap::new(),
            rewrites: Rewrites::default(),
            patched: Vec::new(),
            losses: Vec::new(),
            unapplied: Vec::new(),
            adopted: Vec::new(),
            seen: HashSet::new(),
        }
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
        for (address, resource) in listing::covered(&survey.desired.resources, target) {
            let observation = survey.observed.get(address).filter(|found| found.state.is_some());
            if let Some(observation) = observation {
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
        let whole_kind = Address::new(&target.profile, target.kind, "");
        let listing = self.listings.entry(whole_kind);
        let listing = listing
            .or_insert_with(|| Listing::new(target, self.manifest, self.survey, self.upstream));
        let candidates = listing.matching(target);
        let is_known = !candidates.is_empty();
        for (address, item) in candidates {
            let declared = self.survey.desired.resources.get(&address);
            let is_tree = declared.and_then(Resource::digest).is_some();
            if !is_tree && self.seen.insert(address.clone()) {
                item.and_then(|item| self.value(&address, item))
                    .map_err(|error| error.about(&address))?;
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
                let keys = self.drafts.keys_to(&declaration.place)?;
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
            self.drafts.queue(&file, &edits)?;
        }
        let file = item.copy.as_ref().map_or(file, |(copy, _)| copy.clone());
        self.adopted.push(Adopted { address: address.clone(), file, present: None, patched: None });
        self.patch_files.extend(item.patch_file().map(Path::to_owned));
        self.copies.extend(item.copy);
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
        let present = disk::read_exactly(path, &found.kept)?;
        if resource.dir().is_some() && present.get("SKILL.md").is_none() {
            let error = Error::new(format!("{} has no SKILL.md", path.display()));
            return Err(error.help("if it is a category, give the skill another name"));
        }
        let content = &self.survey.content;
        let applied = last.and_then(Resource::digest).or(found.recorded);
        let source = content.tree(wanted)?;
        let edited = match applied {
            Some(base) if base != wanted => self.merged(address, base, &present, &source)?,
            None if present.as_lone_file().is_none() => return Err(never_applied(address)),
            _ => present.clone(),
        };
        check_added_secrets(&address.name, &source, &edited, self.survey.context().known)?;

        let (file, patched) = match self.sources.destination(address, resource)? {
            Destination::Source(place) => {
                fs::check_writable(&place)?;
                self.rewrites.add(&place, &source, &edited)?;
                if !applied.is_some_and(|base| content.is_stored(&base))
                    && let Some(lost) = rewrite::displaced(&source, &edited)?
                {
                    self.losses.push((place.clone(), lost));
                }
                (place, None)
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

    /// Adds a patch file to the package's list, and returns its path.
    fn patch(
        &mut self,
        address: &Address,
        package: &'a Package,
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
            |path: &Path| path.symlink_metadata().is_ok() || self.copies.contains_key(path);
        let names = (1..).map(|n| {
            if n == 1 { format!("patches/{key}.patch") } else { format!("patches/{key}-{n}.patch") }
        });
        let name = names.into_iter().find(|name| !is_taken(&dir.join(name))).unwrap_or_default();

        let keys = self.drafts.keys_to(&package.place)?;
        let edit = match self.drafts.value(file, &keys)? {
            Some(source @ Value::String(_)) => {
                Edit::Set { path: keys, value: json!({ "source": source, "patches": [name] }) }
            }
            _ => Edit::Push {
                path: [keys, vec!["patches".into()]].concat(),
                value: name.as_str().into(),
            },
        };
        self.drafts.queue(file, &[edit])?;
        let patch = Tree::lone_file(File::plain(patch::create(old, new, &prefix)));
        self.copies.insert(dir.join(&name), patch);
        self.patch_files.push(dir.join(&name));
        self.patched.push(package);
        Ok(dir.join(name))
    }

    /// Keeps what the repository is about to lose and no generation holds. Adds each copy's path.
    pub fn rescue(&self, rescued: &mut Vec<PathBuf>) -> Result<()> {
        let home = &self.survey.home;
        let rescue = Rescue::new(&home.state_dir, home.latest.number + 1);
        for (source, lost) in &self.losses {
            let inside = source.strip_prefix(self.manifest.dir()).ok();
            let name = inside.or(source.file_name().map(Path::new));
            let name: PathBuf = [Path::new("repository")].into_iter().chain(name).collect();
            rescued.push(rescue.keep_tree(lost, &name)?);
        }
        for (address, value) in &self.unapplied {
            rescued.push(rescue.keep_value(address, value)?);
        }
        Ok(())
    }

    /// Stages all but the manifest and the lock.
    pub fn stage_sources(&self, transaction: &mut Transaction) -> Result<()> {
        for (path, tree) in &self.copies {
            transaction.create_if_missing(path, tree)?;
        }
        attributes::protect_patches(self.patch_files.iter().map(PathBuf::as_path), transaction)?;
        self.rewrites.stage(transaction)
    }
}

/// The directory in the home is no edit of the declared one. The two may share only their name, as
/// when each of two machines has made a skill `notes`.
fn never_applied(address: &Address) -> Error {
    let target = shell_word(&address.to_string());
    Error::new("it conflicts with the declared one of that name, which was never installed here")
        .help(format!(
            "rename one of them; or `hermesctl apply --force --target {target}` installs the \
             declared one and keeps a copy of this one, to carry over by hand"
        ))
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
