//! An `include` from another repository.

use std::path::PathBuf;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use super::policy::Policy;
use crate::base::error::{Error, Result};
use crate::model::{PROFILE, Profile};
use crate::resource::{Owner, Package, PackageKind, PackageOptions};
use crate::source::{Remote, Revision};
use crate::syntax::edit::OVERLAYS;
use crate::syntax::{Node, Reader, RemoteLayer, Trimmed};
use crate::tree::{self, Digest};

/// The keys that say what a machine accepts, and from where.
const RULES: [&str; 3] = ["policy", "sync", "registries"];

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct IncludeFields {
    /// owner/repo, or a git URL.
    #[serde(rename = "source")]
    _source: Option<Trimmed>,
    /// The file in that repository. Default: hermes.toml.
    path: Option<Trimmed>,
    /// A branch, tag or commit.
    #[serde(rename = "ref")]
    git_ref: Option<Trimmed>,
    /// A range such as ^1.2: the highest tag in it is taken.
    #[serde(rename = "version")]
    #[schemars(extend("type" = ["string", "number"]))]
    _version: Option<Trimmed>,
}

/// A whole repository at one commit.
#[derive(Clone)]
pub struct Checkout {
    pub revision: Revision,
    pub digest: Digest,
    pub files: usize,
    /// Where a copy of it is.
    pub dir: PathBuf,
    pub is_trusted: bool,
}

/// Pins and fetches repositories, which reading a manifest cannot do by itself.
pub trait Checkouts {
    /// `policy` is the root manifest's own.
    fn get(&self, include: &Package, policy: &Policy) -> Result<Checkout>;
}

/// A repository that the manifest includes files from.
pub struct Included {
    pub package: Package,
    pub checkout: Checkout,
}

impl Included {
    /// Also returns the file to read, and the layer that this belongs to.
    pub fn open(
        table: &Node,
        policy: &Policy,
        checkouts: &dyn Checkouts,
        reader: &Reader,
    ) -> Option<(Self, PathBuf, Arc<RemoteLayer>)> {
        let fields: IncludeFields = reader.parse(table);
        let options = PackageOptions {
            git_ref: fields.git_ref.map(String::from),
            ..PackageOptions::default()
        };
        let mut package = Package::read(
            (PackageKind::Include, PROFILE),
            &Owner::Home(Profile::Default),
            ("", table),
            options,
            reader,
        )?;
        let Some(Remote::Git(location)) = package.remote().cloned() else {
            let error = Error::new("this is no git repository")
                .help("for a local file, write its path alone");
            return reader.check(&table.place, Err(error));
        };
        package.name = location.name_of("").to_owned();
        let path = fields.path.map_or("hermes.toml".to_owned(), |Trimmed(path)| {
            path.trim_start_matches("./").to_owned()
        });
        reader.check_field(table, "path", tree::check_path(&path))?;

        let checkout = reader.check(
            &table.place,
            checkouts.get(&package, policy).map_err(|error| error.about(package.label())),
        )?;
        let file = checkout.dir.join(location.full_dir()).join(&path);
        if !file.is_file() {
            let error =
                Error::new(format!("{} has no file `{path}` at that commit", package.spelling));
            return reader.check(&table.place, Err(error.help("check `path` and `ref`")));
        }
        let layer = RemoteLayer {
            source: package
                .spelling
                .strip_suffix(&format!("/{}", location.dir))
                .unwrap_or(&package.spelling)
                .to_owned(),
            url: location.url,
            commit: checkout.revision.commit.clone().unwrap_or_default(),
            root: checkout.dir.clone(),
            is_trusted: checkout.is_trusted,
        };
        Some((Self { package, checkout }, file, Arc::new(layer)))
    }
}

/// Refuses the rules that a file of an untrusted layer sets, also in its overlays.
pub fn check_sets_no_rules(file: &Node, reader: &Reader) {
    let overlays = OVERLAYS.iter().filter_map(|group| file.get(group)).flat_map(Node::entries);
    for scope in overlays.map(|(_, overlay)| overlay).chain([file]) {
        for (key, node) in scope.entries().filter(|(key, _)| RULES.contains(key)) {
            reader.check(&node.key_place(), node.place.check_may(&format!("set `[{key}]`")));
        }
    }
}
