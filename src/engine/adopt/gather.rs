//! Works out what the repository needs for it to declare what is in the home now.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::listing::{self, Listing};
use super::sources::{Destination, Sources};
use super::vet::{self, Bounds};
use super::{deletion, template};
use crate::apply::Rescue;
use crate::apply::Rescued;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::text::shell_word;
use crate::engine::patching::{PatchFiles, Patched};
use crate::fs;
use crate::kinds;
use crate::manifest::Manifest;
use crate::model::{Address, Overlay, State};
use crate::repo::attributes;
use crate::repo::drafts::Drafts;
use crate::repo::lockfile::Lockfile;
use crate::repo::rewrite::{self, Rewrites};
use crate::repo::transaction::Transaction;
use crate::resource::{
    self, Declaration, Item, ItemShape, Observation, Ownership, Package, PackageKind, Resource,
    Upstream, check_added_secrets,
};
use crate::secret;
use crate::survey::Survey;
use crate::syntax::edit::Edit;
use crate::tree::{Digest, Tree};

#[derive(Clone, Copy, Default)]
pub struct AdoptMode<'a> {
    /// Write there, and leave the other machines as they are.
    pub overlay: Option<&'a Overlay>,
    /// Set where nobody has looked at what is adopted, so that it is held to stricter rules.
    pub unasked: Option<&'a Bounds>,
}

/// What an adoption reads.
#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    pub manifest: &'a Manifest,
    pub lock: &'a Lockfile,
    pub survey: &'a Survey,
    pub upstream: &'a dyn Upstream,
    pub mode: AdoptMode<'a>,
}

pub struct Adoption<'a> {
    inputs: Inputs<'a>,
    sources: Sources<'a>,
    listings: HashMap<Address, Listing<'a>>,
    pub drafts: Drafts,
    /// New sources, and those of them that are patches.
    copies: BTreeMap<PathBuf, Tree>,
    copied_patches: Vec<PathBuf>,
    patches: PatchFiles,
    rewrites: Rewrites,
    /// The sources of deleted things.
    removals: Vec<PathBuf>,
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
    /// The manifest file and the table in it that were written, if any were.
    pub table: Option<(PathBuf, String)>,
    /// For a tree: as it is in the home, and as a patch or a template must make it.
    pub present: Option<Tree>,
    pub expected: Option<Tree>,
    pub is_deletion: bool,
    /// False if its source had the edit already.
    pub is_news: bool,
}

impl Adopted {
    pub fn is_in_template(&self) -> bool {
        self.expected.as_ref().is_some_and(|tree| tree.as_lone_file().is_some())
    }

    fn new(address: &Address, file: PathBuf) -> Self {
        Self {
            address: address.clone(),
            file,
            table: None,
            present: None,
            expected: None,
            is_deletion: false,
            is_news: true,
        }
    }
}

impl<'a> Adoption<'a> {
    pub fn new(inputs: Inputs<'a>, drafts: Drafts) -> Self {
        Self {
            inputs,
            sources: Sources::new(inputs.manifest),
            listings: HashMap::new(),
            drafts,
            copies: BTreeMap::new(),
            copied_patches: Vec::new(),
            patches: PatchFiles::default(),
            rewrites: Rewrites::default(),
            removals: Vec::new(),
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
        if deletion::is_deleted(target, self.inputs.survey) {
            return self.deletion(target).map_err(|error| error.about(target));
        }
        let has_declared = self.add_edited_trees(target)?;
        let has_listed = self.add_listed(target)?;
        if !has_declared && !has_listed {
            return Err(Error::new(format!("the home has no {target} to adopt"))
                .help("`hermesctl review` lists what the agent edited and created"));
        }
        Ok(())
    }

    /// Whether an edit of it goes to its source or its patch. One host's file gets a copy instead.
    fn goes_to_its_source(&self, resource: &Resource) -> bool {
        resource.digest().is_some()
            && (self.inputs.mode.overlay.is_none() || resource.dir().is_some())
    }

    /// Returns whether the home has anything declared that `target` covers.
    fn add_edited_trees(&mut self, target: &Address) -> Result<bool> {
        let survey = self.inputs.survey;
        let mut is_known = false;
        for (address, resource) in listing::covered(&survey.desired.resources, target) {
            let observation = survey.observed.get(address).filter(|found| found.state.is_some());
            if let Some(observation) = observation {
                is_known = true;
                if self.goes_to_its_source(resource) && self.seen.insert(address.clone()) {
                    self.tree(address, resource, observation)
                        .map_err(|error| error.about(address))?;
                }
            }
        }
        Ok(is_known)
    }

    /// Adopts values, and whatever is undeclared. Returns whether `target` covers any.
    fn add_listed(&mut self, target: &Address) -> Result<bool> {
        let Inputs { manifest, survey, upstream, mode, .. } = self.inputs;
        let whole_kind = Address::new(&target.profile, target.kind, "");
        let listing = self.listings.entry(whole_kind);
        let listing = listing
            .or_insert_with(|| Listing::new(target, manifest, survey, upstream, mode.overlay));
        let candidates = listing.matching(target);
        let is_known = !candidates.is_empty();
        for (address, item) in candidates {
            let declared = survey.desired.resources.get(&address);
            let is_done = declared.is_some_and(|declared| self.goes_to_its_source(declared));
            if !is_done && self.seen.insert(address.clone()) {
                item.and_then(|item| self.value(&address, item))
                    .map_err(|error| error.about(&address))?;
            }
        }
        Ok(is_known)
    }

    /// Declares an item, in the place of its declaration if it has one.
    fn value(&mut self, address: &Address, mut item: Item) -> Result<()> {
        let Inputs { manifest, survey, mode, .. } = self.inputs;
        let mut file = manifest.path.clone();
        let (mut clearing, mut unchanged, mut unapplied) = (Vec::new(), Vec::new(), None);
        if let Some(declaration) = manifest.declared.resources.get(address)
            && let Some(desired) = survey.desired.resources.get(address)
        {
            let (wanted, last) = (desired.state(), survey.last.resources.get(address));
            let observation = survey.observed.get(address);
            let holds_no_edit = |found: &Observation| {
                found.state.as_ref() == Some(&wanted) || found.is_as_applied(last)
            };
            if observation.is_some_and(holds_no_edit) {
                return Ok(());
            }
            let present = observation.and_then(Observation::value);
            check_no_secret_is_replaced(&wanted, present, &item, declaration)?;
            if last.is_none_or(|last| last.state() != wanted) {
                unapplied = wanted.value().cloned();
            }
            if mode.overlay.is_none() {
                (file, clearing) = self.take_declarations_place(&mut item, declaration)?;
            }
            unchanged = unchanged_fields(&wanted, present);
        }
        if mode.unasked.is_some() {
            vet::check_item(&item, unapplied.is_some())?;
        }
        if let Some(overlay) = mode.overlay {
            item.keys = [overlay.keys(), item.keys].concat();
        }

        // A field that is as declared keeps its spelling, such as a `~` or `every 2h`.
        let is_unchanged = |edit: &Edit| match edit {
            Edit::Set { path, .. } | Edit::Remove { path } => {
                path.get(item.keys.len()).is_some_and(|field| unchanged.contains(field))
            }
            _ => false,
        };
        let edits: Vec<_> =
            clearing.into_iter().chain(item.edits()).filter(|edit| !is_unchanged(edit)).collect();
        let mut adopted =
            Adopted::new(address, item.copy.as_ref().map_or(&file, |(copy, _)| copy).clone());
        if !edits.is_empty() {
            template::check_none_is_replaced(&file, &edits, &mut self.drafts)?;
            self.drafts.queue(&file, &edits)?;
            adopted.table = Some((file, item.table()));
        }
        if item.patch_file().is_none() {
            adopted.present = item.copy.as_ref().map(|(_, tree)| tree.clone());
        }
        self.adopted.push(adopted);
        self.unapplied.extend(unapplied.map(|value| (address.clone(), value)));
        self.copied_patches.extend(item.patch_file().map(Path::to_owned));
        self.copies.extend(item.copy);
        Ok(())
    }

    /// Points the item at its declaration. Returns the file to write, and the edits that clear that.
    fn take_declarations_place(
        &mut self,
        item: &mut Item,
        declaration: &Declaration,
    ) -> Result<(PathBuf, Vec<Edit>)> {
        let place = &declaration.place;
        let mut file = if place.layer().is_some() {
            self.inputs.manifest.path.clone()
        } else {
            place.file.path.clone()
        };
        if !matches!(item.shape, ItemShape::Member { .. }) {
            let keys;
            (file, keys) = self.drafts.place_to_change(place)?;
            // What a profile inherits, it overrides: the others are to stay as they are.
            if !deletion::is_inherited(&item.address, &keys) {
                item.keys = keys;
            }
        }
        let clearing = item.clearing_edits(self.drafts.value(&file, &item.keys)?);
        Ok((file, clearing))
    }

    fn deletion(&mut self, address: &Address) -> Result<()> {
        if !self.seen.insert(address.clone()) {
            return Ok(());
        }
        let Inputs { manifest, survey, mode, .. } = self.inputs;
        let dropped = deletion::plan(
            address,
            manifest,
            survey,
            mode.overlay,
            &mut self.sources,
            &mut self.drafts,
        )?;
        if let Some(bounds) = mode.unasked {
            dropped
                .sources
                .iter()
                .chain([&dropped.file])
                .try_for_each(|path| bounds.check(path))?;
        }
        let mut adopted =
            Adopted { is_deletion: true, ..Adopted::new(address, dropped.file.clone()) };
        if !dropped.edits.is_empty() {
            self.drafts.queue(&dropped.file, &dropped.edits)?;
            adopted.table = Some((dropped.file, dropped.table));
        }
        self.adopted.push(adopted);
        self.removals.extend(dropped.sources);
        Ok(())
    }

    /// Carries an edit to a declared skill, plugin or file back to where that comes from.
    fn tree(&mut self, address: &Address, resource: &Resource, found: &Observation) -> Result<()> {
        let Inputs { survey, mode, .. } = self.inputs;
        let (Some(wanted), last) = (resource.digest(), survey.last.resources.get(address)) else {
            return Ok(());
        };
        let is_stock = found.ownership == Ownership::Replaceable;
        if is_stock || found.digest() == Some(wanted) || found.is_as_applied(last) {
            return Ok(());
        }
        if found.path().is_some_and(Path::is_symlink) {
            return Err(Error::new("it is a link").help("declare what it leads to as the source"));
        }
        let present = found.read()?;
        if resource.dir().is_some() && present.get("SKILL.md").is_none() {
            let error = Error::new(format!(
                "{} has no SKILL.md",
                found.path().unwrap_or(Path::new("")).display()
            ));
            return Err(error.help("if it is a category, give the skill another name"));
        }
        let (applied, source) = (found.base(last), survey.content.tree(wanted)?);
        let edited = match applied {
            Some(base) => self.merged(address, resource, base, &present, &source)?,
            None if present.as_lone_file().is_none() || mode.unasked.is_some() => {
                return Err(never_applied(address));
            }
            None => present.clone(),
        };
        check_added_secrets(&address.name, &source, &edited, survey.context().known)?;
        if mode.unasked.is_some() {
            vet::check_edit(address, &source, &edited)?;
        }

        let mut adopted =
            match self.sources.destination(address, resource, mode.overlay.is_some())? {
                Destination::Source(place) => {
                    mode.unasked.map_or(Ok(()), |bounds| bounds.check(&place))?;
                    fs::check_writable(&place)?;
                    self.rewrites.add(&place, &source, &edited)?;
                    if !applied.is_some_and(|base| survey.content.is_stored(&base))
                        && let Some(lost) = rewrite::displaced(&source, &edited)?
                    {
                        self.losses.push((place.clone(), lost));
                    }
                    Adopted::new(address, place)
                }
                Destination::Template(place) => {
                    mode.unasked.map_or(Ok(()), |bounds| bounds.check(place))?;
                    let (old, new) = template::carry_edit(place, &source, &edited)?;
                    self.rewrites.add(place, &old, &new)?;
                    Adopted {
                        expected: Some(edited.clone()),
                        ..Adopted::new(address, place.to_owned())
                    }
                }
                Destination::Patch(package) if edited == source => {
                    Adopted::new(address, package.place.file.path.clone())
                }
                Destination::Patch(package) => self.patch(address, package, &edited)?,
            };
        adopted.is_news = edited != source;
        adopted.present = Some(present);
        self.adopted.push(adopted);
        Ok(())
    }

    /// An edit of `base`, carried over to a source that may have moved on from it.
    fn merged(
        &self,
        address: &Address,
        resource: &Resource,
        base: Digest,
        edit: &Tree,
        source: &Tree,
    ) -> Result<Tree> {
        let refusal = |why: String| {
            let target = shell_word(&address.to_string());
            Error::new(format!("its source has changed too, {why}")).help(format!(
                "settle that with `hermesctl merge {target}`; if you have merged it by hand, add `--ours`"
            ))
        };
        let base = self.inputs.survey.content.find(base)?;
        let base = base.ok_or_else(|| refusal("and the version that was edited is gone".into()))?;
        resource
            .merge(&base, edit, source)
            .map_err(|paths| refusal(format!("in the same lines of {}", paths.join(", "))))
    }

    fn patch(&mut self, address: &Address, package: &'a Package, wanted: &Tree) -> Result<Adopted> {
        let Inputs { manifest, lock, survey, mode, .. } = self.inputs;
        if package.kind == PackageKind::Plugin {
            return Err(Error::new("a plugin that is not local takes no patches")
                .help("copy it into the repository, and declare that directory"));
        }
        if let Some(bounds) = mode.unasked {
            package
                .options
                .patches
                .iter()
                .chain([&package.place.file.path])
                .try_for_each(|path| bounds.check(path))?;
        }
        let key = address.member();
        let upstream = &self.sources.unpatched(package, key, lock, &survey.content)?;
        let file = self.patches.set(
            Patched { package, key, upstream, wanted },
            mode.overlay,
            manifest,
            &mut self.drafts,
        )?;
        self.patched.push(package);
        let file = file.unwrap_or(package.place.file.path.clone());
        Ok(Adopted { expected: Some(wanted.clone()), ..Adopted::new(address, file) })
    }

    /// Keeps what the repository is about to lose and no generation holds. Adds each copy's path.
    pub fn rescue(&self, rescued: &mut Vec<Rescued>) -> Result<()> {
        let home = &self.inputs.survey.home;
        let rescue = Rescue::new(&home.state_dir, home.latest.number + 1);
        for (source, lost) in &self.losses {
            let inside = source.strip_prefix(self.inputs.manifest.dir()).ok();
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
        for path in &self.removals {
            transaction.remove(path, self.inputs.manifest.dir())?;
        }
        for (path, tree) in &self.copies {
            transaction.create_if_missing(path, tree)?;
        }
        self.patches.stage(transaction)?;
        let patches =
            self.copied_patches.iter().map(PathBuf::as_path).chain(self.patches.written());
        attributes::protect_patches(patches, transaction)?;
        self.rewrites.stage(transaction)
    }
}

/// The fields of a record that the home has just as they are declared.
fn unchanged_fields(wanted: &State, present: Option<&Value>) -> Vec<String> {
    let fields = wanted.value().and_then(Value::as_object).into_iter().flatten();
    let unchanged = fields
        .filter(|(field, value)| present.and_then(|present| present.get(field)) == Some(value));
    unchanged.map(|(field, _)| field.clone()).collect()
}

/// The directory in the home is no edit of the declared one. The two may share only their name, as
/// when each of two machines has made a skill `notes`.
fn never_applied(address: &Address) -> Error {
    let target = shell_word(&address.to_string());
    Error::new("it conflicts with the declared one of that name, which was never installed here")
        .help(format!("rename one of them, or join them with `hermesctl merge {target}`"))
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
