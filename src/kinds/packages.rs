//! What resolving a source needs to know of the two kinds that have one.

use super::{plugin, skill};
use crate::base::error::{Error, Result};
use crate::model::{KindId, VOLUME};
use crate::resource::{BUILTIN_NAME, Facts, Origin, Package, PackageKind, Resource};
use crate::tree::{Digest, Tree};

pub fn facts(kind: PackageKind, key: &str, tree: &Tree) -> Result<Facts> {
    match kind {
        PackageKind::Plugin => plugin::facts(key, tree),
        _ => skill::facts(key, tree),
    }
}

/// The skill or the plugin that ships inside the program.
pub fn builtin_tree(kind: PackageKind, name: &str) -> Result<Tree> {
    match (kind, name) {
        (PackageKind::Skill, BUILTIN_NAME) => skill::builtin(),
        (PackageKind::Plugin, BUILTIN_NAME) => plugin::builtin(),
        _ => Err(Error::new(format!("no {} called `{name}` is built in", kind.word()))
            .help(format!("the built-in skill and plugin are both called `{BUILTIN_NAME}`"))),
    }
}

/// What `package` installs under `key`.
pub fn installed_resource(
    package: &Package,
    key: &str,
    digest: Digest,
    facts: Facts,
    origin: Origin,
) -> Resource {
    let options = &package.options;
    let keep = options.keep.clone();
    match package.kind {
        PackageKind::Skill | PackageKind::Collection | PackageKind::Include => {
            let (dir, on_edit, protect) = (package.dir(key), options.on_edit, options.protect);
            skill::Skill {
                dir,
                digest,
                facts,
                origin,
                on_edit,
                protect,
                learn: options.learn,
                keep,
            }
            .into()
        }
        PackageKind::Plugin => {
            plugin::Plugin { digest, facts, origin, enabled: !options.disabled, keep }.into()
        }
    }
}

/// Whether things of this kind are directories that have a source.
pub fn is_package(kind: &KindId) -> bool {
    kind == super::skill::KIND || kind == super::plugin::KIND || kind == VOLUME
}
