//! Skills, collections and plugins: the declarations that have a source.

use std::collections::BTreeMap;
use std::path::PathBuf;

use glob::Pattern;

use super::layers::invalid_glob;
use super::node::{Node, Shape};
use super::place::Place;
use super::reader::{Fields, Reader};
use super::{Manifest, Spec};
use crate::base::error::{Error, Result};
use crate::base::text::is_unprintable;
use crate::hermes::{discovery, plugins};
use crate::resource::{Address, Kind, OnEdit, Profile, Resource};
use crate::secret::without_credentials;
use crate::source::{Remote, Source};
use crate::tree::{self, Digest};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum PackageKind {
    Skill,
    Collection,
    Plugin,
}

impl PackageKind {
    pub fn word(self) -> &'static str {
        match self {
            Self::Skill => "skill",
            Self::Collection => "collection",
            Self::Plugin => "plugin",
        }
    }
}

/// Where a package is installed.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Owner {
    Home(Profile),
    Volume(String),
}

impl Owner {
    /// Its address, or the like of one for a collection.
    pub fn label(&self, kind: PackageKind, name: &str) -> String {
        match self {
            Self::Home(None) => format!("{}.{name}", kind.word()),
            Self::Home(Some(profile)) => format!("{profile}:{}.{name}", kind.word()),
            Self::Volume(_) => self.address(kind, name).to_string(),
        }
    }

    pub fn address(&self, kind: PackageKind, name: &str) -> Address {
        match (self, kind) {
            (Self::Volume(volume), _) => {
                Address::new(&None, Kind::Volume, format!("{volume}/{name}"))
            }
            (Self::Home(profile), PackageKind::Plugin) => Address::new(profile, Kind::Plugin, name),
            (Self::Home(profile), _) => Address::new(profile, Kind::Skill, name),
        }
    }
}

pub struct Package {
    pub kind: PackageKind,
    pub owner: Owner,
    pub name: String,
    pub place: Place,
    pub source: Source,
    /// The source as written, less any credentials.
    pub spelling: String,
    pub path: Option<String>,
    pub git_ref: Option<String>,
    /// For a local source, its directory.
    pub local_dir: Option<PathBuf>,
    pub options: Options,
}

#[derive(Default)]
pub struct Options {
    pub category: Option<String>,
    pub on_edit: OnEdit,
    pub protect: bool,
    pub patches: Vec<PathBuf>,
    /// By skill name.
    pub reviewed: BTreeMap<String, Digest>,
    pub only: Vec<Pattern>,
    pub except: Vec<Pattern>,
    pub disabled: bool,
}

impl Package {
    pub fn label(&self) -> String {
        self.owner.label(self.kind, &self.name)
    }

    pub fn remote(&self) -> Option<&Remote> {
        if let Source::Remote(remote) = &self.source { Some(remote) } else { None }
    }

    /// The address of the skill or plugin that it installs under `name`.
    pub fn address(&self, name: &str) -> Address {
        self.owner.address(self.kind, name)
    }

    /// Whether a collection takes the skill of this name.
    pub fn filter(&self) -> impl Fn(&str) -> bool + Send + Sync + use<> {
        let (only, except) = (self.options.only.clone(), self.options.except.clone());
        move |name| {
            (only.is_empty() || only.iter().any(|glob| glob.matches(name)))
                && !except.iter().any(|glob| glob.matches(name))
        }
    }

    /// Whether `except` leaves this skill out. Its patches wait until it is taken again.
    pub fn excepts(&self, name: &str) -> bool {
        self.options.except.iter().any(|glob| glob.matches(name))
    }

    /// Like [`Self::blame`], for a source that could not be fetched and may be meant as a path.
    pub fn blame_source(&self, error: Error) -> Error {
        let spelling = &self.spelling;
        self.blame(match self.place.dir().join(spelling).is_dir() {
            true => error.help(format!(
                "`{spelling}` is remote; for the directory beside the manifest, write `./{spelling}`"
            )),
            false => error,
        })
    }

    /// Makes the error name this package and point at it.
    pub fn blame(&self, error: Error) -> Error {
        self.place.point(error.about(format!("{}.{}", self.kind.word(), self.name)))
    }
}

/// Refuses a name that is not one directory that Hermes would look into.
pub fn check_name(name: &str) -> Result<()> {
    let is_odd = |c: char| matches!(c, '/' | '\\' | ':' | '\n' | '\t') || is_unprintable(c);
    if name.is_empty()
        || name.len() > 255
        || name.starts_with('.')
        || name.trim() != name
        || name.contains(is_odd)
    {
        return Err(Error::new(format!("`{name}` cannot be a directory's name here"))
            .help("use no `/`, `\\` or `:`, no leading dot and no space at either end"));
    }
    if discovery::is_skipped(name) || tree::is_cache(name) {
        return Err(Error::new(format!("Hermes never looks into a directory called `{name}`"))
            .help("choose another name"));
    }
    Ok(())
}

pub fn read_skills(fields: &mut Fields, owner: &Owner, manifest: &mut Manifest) {
    let reader = fields.reader;
    for (key, kind) in [("skills", PackageKind::Skill), ("collections", PackageKind::Collection)] {
        for (name, node) in fields.kept_entries(key) {
            reader.check(&node.key_place(), check_name(name));
            let entry = Entry { kind, owner, name, node, on_edit: manifest.policy.on_edit };
            manifest.packages.extend(entry.read(reader));
        }
    }
}

pub fn read_plugins(fields: &mut Fields, profile: &Profile, manifest: &mut Manifest) {
    let (reader, owner) = (fields.reader, &Owner::Home(profile.clone()));
    for (name, node) in fields.entries("plugins") {
        reader.check(&node.key_place(), name.splitn(2, '/').try_for_each(check_name));
        let is_bare_switch = node.entries().map(|(key, _)| key).eq(["enabled"]);
        let switch = if is_bare_switch { node.get("enabled") } else { Some(node) };
        if let Some(enabled) = switch.and_then(|node| node.flag().ok()) {
            let address = Address::new(profile, Kind::Plugin, name);
            manifest.declare(
                address,
                Spec::Complete(Resource::Switch { enabled }),
                node.key_place(),
            );
        } else if plugins::is_nix_link(name) {
            let error =
                Error::new(format!("Nix owns `plugins/{name}`")).help("choose another name");
            reader.fail(&node.key_place(), error);
        } else {
            let kind = PackageKind::Plugin;
            let entry = Entry { kind, owner, name, node, on_edit: OnEdit::Stop };
            manifest.packages.extend(entry.read(reader));
        }
    }
}

struct Entry<'a> {
    kind: PackageKind,
    owner: &'a Owner,
    name: &'a str,
    node: &'a Node,
    on_edit: OnEdit,
}

impl Entry<'_> {
    fn read(&self, reader: &Reader) -> Option<Package> {
        let (source, path, git_ref, options) = match &self.node.shape {
            Shape::Table(_) => reader.table(self.node, |fields| {
                let source = fields.require("source", Ok);
                let path = fields.get("path", Node::trimmed).filter(|path| !path.is_empty());
                let git_ref = fields.get("ref", Node::trimmed).filter(|name| !name.is_empty());
                (source, path, git_ref, self.options(fields))
            }),
            Shape::Scalar(value, _) if value.is_string() => (
                Some(self.node),
                None,
                None,
                Options { on_edit: self.on_edit, ..Options::default() },
            ),
            _ => {
                let error =
                    self.node.mismatch("a source", "\"./dir\", \"owner/repo/dir\" or a table");
                return reader.check(&self.node.key_place(), Err(error));
            }
        };
        let node = source?;
        let place = &node.place;
        let spelling = reader.check(place, node.trimmed())?;
        let source =
            reader.check(place, Source::parse(&spelling, path.as_deref(), git_ref.as_deref()))?;
        let local_dir = match &source {
            Source::Local(dir) => Some(reader.check(place, reader.path(dir, place))?),
            _ => None,
        };
        Some(Package {
            kind: self.kind,
            owner: self.owner.clone(),
            name: self.name.to_owned(),
            place: self.node.key_place(),
            source,
            spelling: without_credentials(spelling.trim_end_matches('/')),
            path: path.map(|path| path.trim_matches('/').to_owned()),
            git_ref,
            local_dir,
            options,
        })
    }

    fn options(&self, fields: &mut Fields) -> Options {
        let reader = fields.reader;
        if self.kind == PackageKind::Plugin {
            let disabled = fields.get("enabled", Node::flag) == Some(false);
            return Options { disabled, ..Options::default() };
        }
        let mut options = Options {
            category: fields.get("category", category).filter(|category| !category.is_empty()),
            on_edit: fields.get("on_edit", Node::choice).unwrap_or(self.on_edit),
            protect: fields.get("protect", Node::flag).unwrap_or_default(),
            patches: fields.list("patches", |node| reader.path_at(node)),
            ..Options::default()
        };
        let digest = |node: &Node| node.trimmed()?.parse::<Digest>();
        if self.kind == PackageKind::Skill {
            options
                .reviewed
                .extend(fields.get("reviewed", digest).map(|d| (self.name.to_owned(), d)));
            return options;
        }
        for (name, node) in fields.entries("reviewed") {
            options
                .reviewed
                .extend(reader.check(&node.place, digest(node)).map(|d| (name.into(), d)));
        }
        let glob = |node: &Node| Pattern::new(&node.trimmed()?).map_err(invalid_glob);
        Options { only: fields.list("only", glob), except: fields.list("except", glob), ..options }
    }
}

fn category(node: &Node) -> Result<String> {
    let text = node.trimmed()?;
    let text = text.trim_end_matches('/');
    if !text.is_empty() {
        text.split('/').try_for_each(check_name)?;
    }
    Ok(text.to_owned())
}
