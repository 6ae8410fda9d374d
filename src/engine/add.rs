//! Declares a skill, collection or plugin in the manifest, and pins it.

use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};

use serde_json::{Map, Value, json};

use super::choice::{Choice, NamedSource};
use super::flagged_skills::{self, Decisions, GivenDecisions};
use super::ui::Ui;
use super::workspace::Workspace;
use super::{hermes_compat, naming};
use crate::base::error::{Error, Result};
use crate::base::warning::Warning;
use crate::fs;
use crate::hermes::frontmatter::Frontmatter;
use crate::manifest::Manifest;
use crate::model::Overlay;
use crate::repo::drafts::Drafts;
use crate::repo::lockfile::Lockfile;
use crate::repo::transaction;
use crate::report::add::{AddReport, Added};
use crate::resolve::Resolved;
use crate::resource::{BUILTIN_NAME, Owner, Package, PackageKind, check_name};
use crate::secret::without_credentials;
use crate::source::{Source, local};
use crate::syntax::edit::{self, Edit};

pub struct Options {
    pub sources: Vec<NamedSource>,
    /// The key in the manifest, for a single source. Without one, each source suggests its own.
    pub name: Option<String>,
    pub fields: Fields,
    /// Declare it in the overlay of this host pattern.
    pub overlay: Option<Overlay>,
    pub given: GivenDecisions,
}

/// The optional fields of the declaration.
pub struct Fields {
    pub category: Option<String>,
    pub only: Vec<String>,
    pub except: Vec<String>,
    /// One `DIGEST` for a skill, or `SKILL=DIGEST` for each skill of a collection.
    pub reviewed: Vec<String>,
}

/// Adds all of the sources, or none.
pub fn run(workspace: &Workspace, options: Options, ui: &dyn Ui) -> Result<AddReport> {
    let Options { sources, name, fields, overlay, given } = options;
    // The manifest is read for a machine that has the overlay, which need not be this one.
    let mut workspace = workspace.clone();
    match &overlay {
        Some(Overlay::Host(pattern)) => workspace.identity.host.clone_from(pattern),
        Some(Overlay::Label(name)) => drop(workspace.identity.labels.insert(name.clone())),
        None => {}
    }
    let (workspace, overlay) = (&workspace, overlay.map_or(Vec::new(), |overlay| overlay.keys()));
    let manifest = workspace.manifest()?;
    if sources.len() > 1 && (name.is_some() || !fields.reviewed.is_empty()) {
        return Err(Error::new("`--name` and `--reviewed` are for one source")
            .help("add that one by itself"));
    }
    let mut choices = Vec::new();
    for mut source in sources {
        if !fields.only.is_empty() || !fields.except.is_empty() {
            source.kind.get_or_insert(PackageKind::Collection);
        }
        choices.push(source.choose(workspace, &manifest, ui)?);
    }
    let addition =
        Addition { workspace, name: name.as_deref(), fields: &fields, overlay: &overlay };
    let report = flagged_skills::settle(&given, ui, |decisions| {
        transaction::retry(|| addition.save(&choices, decisions, ui))
    })?;

    if choices.iter().any(|it| without_credentials(&it.spelling.source) != it.spelling.source) {
        let message = "the manifest now holds the credentials in that URL";
        ui.warn(&Warning::new("credentials-in-manifest", message));
    }
    let profile = workspace.profile_or_default();
    if !manifest.declares(&profile) {
        ui.note(&format!("The profile `{profile}` is new to the manifest."));
    }
    Ok(report)
}

/// What holds for every source of one command.
struct Addition<'a> {
    workspace: &'a Workspace,
    name: Option<&'a str>,
    fields: &'a Fields,
    /// The keys of the overlay to declare them in.
    overlay: &'a [String],
}

impl Addition<'_> {
    /// Declares them in the manifest as that is now.
    fn save(&self, choices: &[Choice], decisions: &Decisions, ui: &dyn Ui) -> Result<AddReport> {
        let workspace = self.workspace;
        let (mut manifest, mut drafts) = workspace.manifest_to_edit()?;
        let mut added = Vec::new();
        for choice in choices {
            added.extend(self.draft(choice, decisions, &mut manifest, &mut drafts)?);
        }
        if added.is_empty() {
            return Ok(AddReport::new(added, decisions.lines()));
        }
        decisions.draft(workspace, &Lockfile::default(), &mut manifest, &mut drafts)?;
        let resolved = workspace.resolve(&manifest, workspace.pinning())?;
        let lock = resolved.lock.clone();
        workspace.save(&drafts, &lock, ui)?;
        let is_added = |package: &&Package| added.iter().any(|it| it.address == package.label());
        let packages = Vec::from_iter(manifest.declared.packages.iter().filter(is_added));
        for package in packages.iter().filter(|package| package.kind != PackageKind::Plugin) {
            for tree in lock.lockfile.pin_of(package).iter().flat_map(|pin| &pin.trees) {
                let address = package.address(&tree.key).to_string();
                flagged_skills::warn_of_notes(&address, &tree.digest, &resolved.content, ui);
            }
        }
        if self.overlay.is_empty() {
            warn_of_packages(workspace, &manifest, &packages, resolved, ui);
        }
        Ok(AddReport::new(added, [lock.changes, decisions.lines()].concat()))
    }

    /// Drafts one declaration, and reads the `manifest` again with it. `None` if it is left out.
    fn draft(
        &self,
        choice: &Choice,
        decisions: &Decisions,
        manifest: &mut Manifest,
        drafts: &mut Drafts,
    ) -> Result<Option<Added>> {
        let (workspace, kind) = (self.workspace, choice.kind);
        let name = match self.name {
            Some(name) => name.to_owned(),
            None => name_for(choice, manifest, workspace)?,
        };
        let fields = &declaration(choice, self.fields, manifest)?;
        let profile = workspace.profile_or_default();
        let owner = Owner::Home(profile.clone());
        if decisions.leaves_out(kind, &owner.label(kind, &name)) {
            return Ok(None);
        }
        let is_meant = |package: &&Package| {
            package.kind == kind && package.owner == owner && package.name == name
        };
        let section = edit::section(profile.name(), &[&format!("{}s", kind.word())]);
        let table = [self.overlay, &section].concat();
        let keys = [&table[..], std::slice::from_ref(&name)].concat();
        let present = manifest.declared.packages.iter().find(is_meant);
        match present {
            Some(package) => check_same(package, fields, drafts)?,
            None => drafts.edit(&manifest.path, &declare(kind, keys, fields))?,
        }
        let added = present.is_none();

        *manifest = workspace.manifest_with(&manifest.path, drafts)?;
        let package = manifest.declared.packages.iter().find(is_meant).ok_or_else(|| {
            Error::new(format!("an overlay drops `{name}` on this machine")).help(
                "remove its `false` under `hosts`, `labels` or `os`, or choose another `--name`",
            )
        })?;
        Ok(Some(Added {
            address: package.label(),
            source: package.spelling.clone(),
            file: package.place.file.path.clone(),
            table: edit::dotted(&table),
            added,
        }))
    }
}

/// Gives the warnings that the next plan will have for what the packages install. If the home
/// cannot be read, that plan will say so.
fn warn_of_packages(
    workspace: &Workspace,
    manifest: &Manifest,
    packages: &[&Package],
    resolved: Resolved,
    ui: &dyn Ui,
) {
    let mut subjects = HashSet::<_>::from_iter(packages.iter().map(|package| package.label()));
    for (address, resource) in &resolved.desired.resources {
        let collection = resource.origin().and_then(|origin| origin.collection.as_ref());
        let brings_it = |package: &&Package| {
            collection == Some(&package.name) && *address == package.address(address.member())
        };
        if packages.iter().any(brings_it) {
            subjects.insert(address.to_string());
        }
    }
    let Ok(survey) = workspace.survey_for_advice(manifest, resolved) else { return };
    let mut warnings = survey.warnings.clone();
    if packages.iter().any(|package| package.kind == PackageKind::Plugin) {
        warnings.extend(hermes_compat::warnings(workspace, &survey));
    }
    for warning in warnings {
        if warning.message.split_once(": ").is_some_and(|(about, _)| subjects.contains(about)) {
            ui.warn(&warning);
        }
    }
}

/// The fields to write, without those that are not given.
fn declaration(choice: &Choice, given: &Fields, manifest: &Manifest) -> Result<Map<String, Value>> {
    let source = match &choice.source {
        Source::Local(typed) => local_spelling(typed, manifest.dir())?,
        _ => choice.spelling.source.clone(),
    };
    let fields = [
        ("source", json!(source)),
        ("path", json!(choice.spelling.path)),
        ("ref", json!(choice.spelling.git_ref)),
        ("category", json!(given.category)),
        ("only", json!(given.only)),
        ("except", json!(given.except)),
        ("reviewed", reviewed(choice.kind, &given.reviewed)?),
    ];

    let filled = fields.into_iter().filter(|(_, value)| !value.is_null() && *value != json!([]));
    Ok(filled.map(|(key, value)| (key.to_owned(), value)).collect())
}

fn reviewed(kind: PackageKind, digests: &[String]) -> Result<Value> {
    let misfit = || {
        Error::new("`--reviewed` does not fit this source")
            .help("give one DIGEST for a skill, and SKILL=DIGEST for each skill of a collection")
    };
    match (kind, digests) {
        (_, []) => Ok(Value::Null),
        (PackageKind::Collection, _) => {
            let mut by_skill = Map::new();
            for pair in digests {
                let (skill, digest) = pair.split_once('=').ok_or_else(misfit)?;
                by_skill.insert(skill.into(), digest.into());
            }
            Ok(by_skill.into())
        }
        (_, [digest]) => Ok(json!(digest)),
        _ => Err(misfit()),
    }
}

/// A directory goes by its own name. A skill that has none, at a URL or a repository's root, goes
/// by the one that it gives itself, as in Hermes.
fn name_for(choice: &Choice, manifest: &Manifest, workspace: &Workspace) -> Result<String> {
    let name = match (&choice.source, choice.kind) {
        (Source::Builtin, _) => Some(BUILTIN_NAME.to_owned()),
        (_, PackageKind::Collection) => naming::of_collection(choice, manifest, workspace)?,
        (_, PackageKind::Plugin) => naming::of_plugin(choice, manifest, workspace)?,
        (Source::Local(dir), _) => Some(local::name_of(&local::locate(dir)?)),
        (Source::Remote(remote), PackageKind::Skill) if !remote.names_its_skill() => {
            let mut names = choice.read(manifest, workspace, |fetched| {
                Ok(fetched
                    .tree
                    .get("SKILL.md")
                    .and_then(|file| Frontmatter::parse(&file.bytes).name))
            })?;
            names.pop().flatten().filter(|name| check_name(name).is_ok()).or(remote.default_name())
        }
        (Source::Remote(remote), _) => remote.default_name(),
    };
    name.filter(|name| name.splitn(2, '/').all(|part| check_name(part).is_ok())).ok_or_else(|| {
        Error::new("the source suggests no usable name").help("give one with `--name`")
    })
}

/// Paths in a manifest start at its own directory. One outside it stays absolute if it was typed so.
fn local_spelling(typed: &str, manifest_dir: &Path) -> Result<String> {
    if typed.starts_with(['~', '$']) {
        return Ok(typed.to_owned());
    }
    let dir = local::locate(typed)?;
    let path: PathBuf = match pathdiff::diff_paths(&dir, fs::resolved(manifest_dir)) {
        // Without `./`, `skills/notes` would name a repository.
        Some(inside) if !inside.starts_with("..") => {
            [Component::CurDir].into_iter().chain(inside.components()).collect()
        }
        Some(outside) if !typed.starts_with('/') => outside,
        _ => dir,
    };
    Ok(path.to_string_lossy().replace('$', "$$"))
}

/// The shortest form that says it. A collection gets a table of its own.
fn declare(kind: PackageKind, keys: Vec<String>, fields: &Map<String, Value>) -> Vec<Edit> {
    if kind != PackageKind::Collection {
        return vec![Edit::Set { path: keys, value: shortest(fields) }];
    }
    let set = |(field, value): (&String, &Value)| Edit::Set {
        path: keys.iter().chain([field]).cloned().collect(),
        value: value.clone(),
    };
    // It may take the place of a `false`.
    [Edit::Remove { path: keys.clone() }].into_iter().chain(fields.iter().map(set)).collect()
}

fn shortest(fields: &Map<String, Value>) -> Value {
    if fields.len() == 1 { fields["source"].clone() } else { fields.clone().into() }
}

/// Adding what is there already is no error, but a declaration is never replaced.
fn check_same(package: &Package, fields: &Map<String, Value>, drafts: &mut Drafts) -> Result<()> {
    let keys = drafts.keys_to(&package.place)?;
    let declared = drafts.value(&package.place.file.path, &keys)?;
    if declared.is_some_and(|value| value == shortest(fields) || value.as_object() == Some(fields))
    {
        return Ok(());
    }
    Err(package.blame(
        Error::new("it is declared already, and differently")
            .help("choose another `--name`, edit it in place, or `hermesctl remove` it first"),
    ))
}
