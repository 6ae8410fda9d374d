//! Skills, collections and plugins: the declarations that have a source.

use std::collections::BTreeMap;
use std::path::PathBuf;

use glob::Pattern;

use crate::base::error::{Error, Result};
use crate::base::text::is_unprintable;
use crate::hermes::discovery;
use crate::model::{Address, KindId, OnEdit, Profile, VOLUME};
use crate::secret::without_credentials;
use crate::source::{Remote, Source, version};
use crate::syntax::{Node, Place, Reader, Shape, Trimmed};
use crate::tree::keep::Keep;
use crate::tree::{self, Digest};

/// The source of the skill and of the plugin that ship inside the program, and their name.
pub const BUILTIN_SOURCE: &str = "builtin";
pub const BUILTIN_NAME: &str = "hermesctl";

/// What the schema says of a source.
pub const SOURCE_FORMS: &str =
    "./dir, owner/repo/dir, a git URL, official/…, a registry's spelling, or builtin.";

/// The tables of `hermes.lock`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum PackageKind {
    Skill,
    Collection,
    Plugin,
    /// The repository of a remote include. It installs nothing by itself.
    Include,
}

impl PackageKind {
    pub fn word(self) -> &'static str {
        match self {
            Self::Skill => "skill",
            Self::Collection => "collection",
            Self::Plugin => "plugin",
            Self::Include => "include",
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
    /// A package's address, or the like of one for a collection.
    pub fn label(&self, kind: PackageKind, name: &str) -> String {
        match self {
            Self::Home(Profile::Default) => format!("{}.{name}", kind.word()),
            Self::Home(profile) => format!("{profile}:{}.{name}", kind.word()),
            Self::Volume(volume) => format!("{}.{volume}/{name}", VOLUME.word),
        }
    }

    /// The address of something of this kind that is installed here.
    pub fn address(&self, kind: &'static KindId, name: &str) -> Address {
        match self {
            Self::Home(profile) => Address::new(profile, kind, name),
            Self::Volume(volume) => Address::top_level(VOLUME, format!("{volume}/{name}")),
        }
    }
}

pub struct Package {
    pub kind: PackageKind,
    /// The kind of resource that it installs.
    pub installs: &'static KindId,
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
    pub options: PackageOptions,
    /// For another machine's package: the overlays that make it so, such as `hosts.canary`.
    pub overlays: Option<String>,
}

/// What a package's table says beside its `source`.
#[derive(Default)]
pub struct PackageOptions {
    pub path: Option<String>,
    pub git_ref: Option<String>,
    pub category: Option<String>,
    pub on_edit: OnEdit,
    pub protect: bool,
    pub learn: bool,
    pub keep: Vec<String>,
    pub patches: Vec<PathBuf>,
    /// Where `patches` is written, which may be another layer than the package's own.
    pub patch_list: Option<Node>,
    /// By skill name.
    pub reviewed: BTreeMap<String, Digest>,
    pub only: Vec<Pattern>,
    pub except: Vec<Pattern>,
    pub disabled: bool,
}

impl PackageOptions {
    /// Takes the `keep` of the package's `table`.
    pub fn read_keep(&mut self, typed: Vec<Trimmed>, table: &Node, reader: &Reader) {
        self.keep = typed.into_iter().map(String::from).collect();
        reader.check_field(table, "keep", Keep::check_globs(&self.keep));
    }
}

impl Package {
    /// Reads the source of an entry that is a source's spelling, or a table with a `source`.
    pub fn read(
        (kind, installs): (PackageKind, &'static KindId),
        owner: &Owner,
        (name, entry): (&str, &Node),
        mut options: PackageOptions,
        reader: &Reader,
    ) -> Option<Self> {
        let source_node = match &entry.shape {
            Shape::Table(_) => reader.require(entry, "source", entry.get("source"))?,
            Shape::Scalar(value, _) if value.is_string() => entry,
            _ => {
                let error = entry.mismatch("a source", "\"./dir\", \"owner/repo/dir\" or a table");
                return reader.check(&entry.key_place(), Err(error));
            }
        };
        let place = &source_node.place;
        let mut spelling = reader.check(place, source_node.trimmed())?;
        let mut path = options.path.take().filter(|path| !path.is_empty());
        let mut git_ref = options.git_ref.take().filter(|name| !name.is_empty());
        if let Some(node) = entry.get("version")
            && let Some(range) =
                reader.check(&node.place, node.trimmed()).filter(|range| !range.is_empty())
        {
            if git_ref.is_some() {
                let error = Error::new("it has both a `ref` and a `version`");
                reader.fail(
                    &node.place,
                    error.help("keep one; a later layer clears the other with `\"\"`"),
                );
            }
            git_ref = Some(reader.check(&node.place, version::ref_for(&range))?);
        }
        let mut source = None;
        // A directory of a remote layer is a git source like any other, and so is pinned and gated.
        if let Some(layer) = place.layer()
            && let Ok(Source::Local(dir)) = Source::parse(&spelling, path.as_deref(), None)
            && let Some(dir) = layer.within(&reader.check(place, reader.path(&dir, place))?)
        {
            let (dir, at) =
                (dir.to_string_lossy().into_owned(), git_ref.unwrap_or(layer.commit.clone()));
            source = Some(Source::in_repository(&layer.url, &dir, &at));
            (spelling, path, git_ref) =
                (layer.source.clone(), Some(dir).filter(|dir| !dir.is_empty()), Some(at));
        }
        let source = match source {
            Some(source) => source,
            None => reader.check(
                place,
                parse_source(&spelling, path.as_deref(), git_ref.as_deref(), place),
            )?,
        };
        let local_dir = match &source {
            Source::Local(dir) => {
                Some(reader.check(place, reader.path(dir, place)).map(|dir| reader.source(dir))?)
            }
            _ => None,
        };
        Some(Self {
            kind,
            installs,
            owner: owner.clone(),
            name: name.to_owned(),
            place: entry.key_place(),
            source,
            spelling: without_credentials(spelling.trim_end_matches('/')),
            path: path.map(|path| path.trim_matches('/').to_owned()),
            git_ref,
            local_dir,
            options,
            overlays: None,
        })
    }

    pub fn label(&self) -> String {
        self.owner.label(self.kind, &self.name)
    }

    pub fn remote(&self) -> Option<&Remote> {
        if let Source::Remote(remote) = &self.source { Some(remote) } else { None }
    }

    /// The address of the skill or plugin that it installs under `name`.
    pub fn address(&self, name: &str) -> Address {
        self.owner.address(self.installs, name)
    }

    /// The directory below its area of what it installs under `name`.
    pub fn dir(&self, name: &str) -> String {
        match &self.options.category {
            Some(category) => format!("{category}/{name}"),
            None => name.to_owned(),
        }
    }

    /// What the paths in a patch of the skill `key` start with: in a collection, the skill's name.
    pub fn patch_prefix(&self, key: &str) -> String {
        if self.kind == PackageKind::Collection { format!("{key}/") } else { String::new() }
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
        if !self.place.dir().join(spelling).is_dir() {
            return self.blame(error);
        }
        self.blame(error.help(format!(
            "`{spelling}` is remote; for the directory beside the manifest, write `./{spelling}`"
        )))
    }

    /// Makes the error name this package and point at it.
    pub fn blame(&self, error: Error) -> Error {
        let mut subject = format!("{}.{}", self.kind.word(), self.name);
        if let Some(overlays) = &self.overlays {
            subject += &format!(", as it is under {overlays}");
        }
        self.place.point(error.about(subject))
    }
}

fn parse_source(
    spelling: &str,
    path: Option<&str>,
    git_ref: Option<&str>,
    place: &Place,
) -> Result<Source> {
    let source = Source::parse(spelling, path, git_ref)?;
    if let Source::Remote(Remote::Git(location)) = &source
        && location.url.to_lowercase().starts_with("file:")
    {
        place.check_may("name a repository on this machine")?;
    }
    Ok(source)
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
