//! `hermesctl add`

use std::path::{Component, Path, PathBuf};

use serde_json::{Map, Value, json};

use super::choice::{self, Choice, SourceArgs};
use super::{Context, Exit, Output};
use crate::base::error::{Error, Result};
use crate::base::text::one_line;
use crate::cli::terminal::{self, short_path};
use crate::fs;
use crate::hermes::frontmatter::Frontmatter;
use crate::manifest::edit::{self, Drafts, Edit};
use crate::manifest::{Manifest, Owner, Package, PackageKind, check_name};
use crate::resolve::builtin;
use crate::resource::{Address, Kind};
use crate::secret::without_credentials;
use crate::source::{Remote, Source, local};

/// Declare a skill, collection or plugin, and pin it
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hermesctl add anthropics/skills/skills/pdf
  hermesctl add https://github.com/acme/skills/tree/v2/deploy --category devops
  hermesctl add obra/superpowers/skills --collection --except 'writing-*'
  hermesctl -p backend add ./skills/notes")]
pub struct Args {
    #[command(flatten)]
    source: SourceArgs,
    /// Its key in the manifest, and its directory in the home [default: from the source]
    #[arg(long)]
    name: Option<String>,
    /// The directory below skills/ to install it in
    #[arg(long, value_name = "DIR", conflicts_with = "plugin")]
    category: Option<String>,
    /// Take only these skills of a collection
    #[arg(long, value_name = "GLOB", conflicts_with = "plugin")]
    only: Vec<String>,
    /// Leave out these skills of a collection
    #[arg(long, value_name = "GLOB", conflicts_with = "plugin")]
    except: Vec<String>,
    /// Accept the scan's findings at this digest, which `inspect` prints
    #[arg(long, value_name = "[SKILL=]DIGEST", conflicts_with = "plugin")]
    reviewed: Vec<String>,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn run(mut self, context: &Context) -> Result<Exit> {
        let manifest = context.manifest()?;
        self.source.collection |= !self.only.is_empty() || !self.except.is_empty();
        let choice = self.source.choose(&manifest)?;
        let name = self.name.clone().map_or_else(|| name_for(&choice, &manifest, context), Ok)?;
        let (kind, profile) = (choice.kind, context.profile.clone().flatten());
        let fields = self.fields(&choice, &manifest)?;

        let owner = Owner::Home(profile.clone());
        let is_it = |it: &&Package| (it.kind, &it.owner, &it.name) == (kind, &owner, &name);
        let keys = edit::section(profile.as_deref(), &[&format!("{}s", kind.word()), &name]);
        let mut drafts = Drafts::default();
        match manifest.packages.iter().find(is_it) {
            Some(package) => check_same(package, &fields)?,
            None => drafts.edit(&manifest.path, &declare(kind, keys, &fields))?,
        }
        let edited = context.manifest_with(&manifest.path, &drafts)?;
        let package = edited.packages.iter().find(is_it).ok_or_else(|| {
            Error::new(format!("an overlay drops `{name}` on this machine"))
                .help("remove its `false` under `hosts` or `os`, or choose another `--name`")
        })?;
        let lock = context.resolve(&edited, context.pinning())?.lock;
        choice::save(&drafts, &lock)?;

        if without_credentials(&choice.spelling.source) != choice.spelling.source {
            terminal::warn("the manifest now holds the credentials in that URL");
        }
        let is_declared =
            |it| manifest.declarations.contains_key(&Address::new(&None, Kind::Profile, it));
        if let Some(new) = profile.as_ref().filter(|name| !is_declared(*name)) {
            terminal::note(format!("The profile `{new}` is new to the manifest."));
        }
        let (address, file, is_new) =
            (package.label(), &package.place.file.path, !drafts.0.is_empty());
        let report = json!({
            "address": address,
            "source": package.spelling,
            "file": file,
            "added": is_new,
            "changes": lock.changes,
        });
        self.output.print_old(&report, || {
            let (address, file) = (one_line(&address), short_path(file));
            let pins: String = lock.changes.iter().map(|line| one_line(line) + "\n").collect();
            match is_new {
                true => {
                    format!("{pins}Added {address} to {file}. `hermesctl apply` installs it.\n")
                }
                false => format!("{pins}{address} is in {file} already.\n"),
            }
        })?;
        Ok(Exit::Done)
    }

    fn fields(&self, choice: &Choice, manifest: &Manifest) -> Result<Map<String, Value>> {
        let source = match &choice.source {
            Source::Local(typed) => local_spelling(typed, manifest.dir())?,
            _ => choice.spelling.source.clone(),
        };
        let by_skill =
            self.reviewed.iter().map(|it| it.split_once('=').map(|(a, b)| (a.into(), b.into())));
        let reviewed = match (choice.kind, &self.reviewed[..]) {
            (_, []) => Some(Value::Null),
            (PackageKind::Collection, _) => {
                by_skill.collect::<Option<Map<_, _>>>().map(Value::from)
            }
            (_, [digest]) => Some(json!(digest)),
            _ => None,
        };
        let reviewed = reviewed.ok_or_else(|| {
            Error::new("`--reviewed` does not fit this source").help(
                "give one DIGEST for a skill, and SKILL=DIGEST for each skill of a collection",
            )
        })?;
        let fields = [
            ("source", json!(source)),
            ("path", json!(choice.spelling.path)),
            ("ref", json!(choice.spelling.git_ref)),
            ("category", json!(self.category)),
            ("only", json!(self.only)),
            ("except", json!(self.except)),
            ("reviewed", reviewed),
        ];
        let given = fields.into_iter().filter(|(_, value)| !value.is_null() && *value != json!([]));
        Ok(given.map(|(key, value)| (key.to_owned(), value)).collect())
    }
}

/// A directory goes by its own name. A skill that has none, at a URL or a repository's root, goes
/// by the one that it gives itself, as in Hermes.
fn name_for(choice: &Choice, manifest: &Manifest, context: &Context) -> Result<String> {
    let name = match (&choice.source, choice.kind) {
        (Source::Builtin, _) => Some(builtin::NAME.to_owned()),
        (Source::Local(dir), _) => Some(local::name_of(&local::locate(dir)?)),
        (Source::Remote(Remote::Git(location)), PackageKind::Collection) => {
            let is_generic = location.dir == "skills";
            Some(location.name_of(if is_generic { "" } else { &location.dir }).to_owned())
        }
        (Source::Remote(remote), PackageKind::Skill) if !remote.names_its_skill() => {
            let mut names = choice.read(manifest, context, |fetched| {
                Ok(fetched.tree.get("SKILL.md").and_then(|it| Frontmatter::parse(&it.bytes).name))
            })?;
            names.pop().flatten().filter(|name| check_name(name).is_ok()).or(remote.default_name())
        }
        (Source::Remote(remote), _) => remote.default_name(),
    };
    name.filter(|name| check_name(name).is_ok()).ok_or_else(|| {
        Error::new("the source suggests no usable name").help("give one with `--name`")
    })
}

/// Paths in a manifest start at its own directory. One outside it stays absolute if it was typed so.
fn local_spelling(typed: &str, manifest_dir: &Path) -> Result<String> {
    if typed.starts_with(['~', '$']) {
        return Ok(typed.to_owned());
    }
    let (dir, start) = (local::locate(typed)?, fs::resolved(manifest_dir));
    let shared = start.ancestors().find(|it| dir.starts_with(it)).unwrap_or(&start);
    let up = start.components().skip(shared.components().count()).map(|_| Component::ParentDir);
    let down = dir.components().skip(shared.components().count());
    let path: PathBuf = match shared == start {
        true => [Component::CurDir].into_iter().chain(down).collect(),
        false if typed.starts_with('/') => dir.clone(),
        false => up.chain(down).collect(),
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
fn check_same(package: &Package, fields: &Map<String, Value>) -> Result<()> {
    let keys = edit::keys_to(&package.place)?;
    let declared = Drafts::default().value(&package.place.file.path, &keys)?;
    if declared.is_some_and(|it| it == shortest(fields) || it.as_object() == Some(fields)) {
        return Ok(());
    }
    Err(package.blame(
        Error::new("it is declared already, and differently")
            .help("choose another `--name`, edit it in place, or `hermesctl remove` it first"),
    ))
}
