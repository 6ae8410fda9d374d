//! A kind's part of the manifest: its key, how layers merge it, its schema, and how it is read.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::Value;

use super::kind::Resource;
use super::package::Package;
use super::secret_source::SecretSource;
use crate::base::error::{Error, Result};
use crate::base::warning::Warning;
use crate::model::{Address, KindId, PROFILE, Profile, SkillDefaults};
use crate::syntax::template::Names;
use crate::syntax::{Node, Place, Reader};

pub struct Section {
    pub key: &'static str,
    /// One sentence, which editors show.
    pub about: &'static str,
    pub level: Level,
    /// Whether `adopt` and `init` may write `name = false` to drop an entry of an earlier layer.
    pub is_droppable: bool,
    /// How a later layer changes the value at these keys below the section's own.
    pub layering: fn(&[&str]) -> Layering,
    pub schema: fn() -> Value,
    pub read: fn(&Node, &mut Declarer),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Level {
    /// At the top level and in each profile. `inherit` passes it on.
    Profile,
    /// Only at the top level.
    Top,
}

pub enum Layering {
    /// Tables are merged key by key, and any other value is replaced.
    Merge,
    /// Even a table is replaced whole.
    Replace,
    /// Like `Replace`, where `false` is also a value. It drops the entry only if it is in a
    /// `version = 2` file, since in version 1 it has always been that value.
    ReplaceOrDrop,
    /// A list gains the later one's items. Those replace earlier items of the same identity.
    Append { identity: fn(&Node) -> Option<String> },
    /// Like `Merge`, and `pdf = "a/b"` counts as `pdf = { source = "a/b" }`.
    Package,
}

impl Layering {
    pub const APPEND: Self = Self::Append { identity: |_| None };

    /// The rule of a section with nothing special about it.
    pub fn merged(_keys: &[&str]) -> Self {
        Self::Merge
    }

    /// The rule of a section whose entries have a source.
    pub fn packages(keys: &[&str]) -> Self {
        if keys.len() == 1 { Self::Package } else { Self::Merge }
    }
}

/// What a manifest declares for one machine.
#[derive(Default)]
pub struct Declarations {
    pub resources: BTreeMap<Address, Declaration>,
    /// Skills, collections and plugins, which become resources once their sources are read.
    pub packages: Vec<Package>,
    pub warnings: Vec<Warning>,
}

impl Declarations {
    /// The top level, and each named profile.
    pub fn profiles(&self) -> Vec<Profile> {
        let named = self.resources.keys().filter(|address| address.kind == PROFILE);
        [Profile::Default]
            .into_iter()
            .chain(named.map(|address| Profile::Named(address.name.clone())))
            .collect()
    }
}

pub struct Declaration {
    /// It can hold secrets in the clear, and lacks what its `spec` is yet to bring.
    pub resource: Resource,
    pub spec: Spec,
    pub place: Place,
}

/// What a declaration needs from outside the manifest.
pub enum Spec {
    Complete,
    /// Its content is a copy of this file, or of each file in this directory.
    Copy(PathBuf),
    /// Its content is this text, which the file at `template` renders to.
    Rendered {
        template: PathBuf,
        text: String,
    },
    /// One field of its state, or else its whole state, is a secret that is kept elsewhere.
    Secret {
        field: Option<&'static str>,
        source: SecretSource,
    },
}

/// What a section is read with, and into.
pub struct Declarer<'a> {
    pub reader: &'a Reader<'a>,
    /// The sections of every kind.
    pub sections: &'a [&'static Section],
    pub profile: Profile,
    /// The top level or the profile's table, which holds the section and its neighbours.
    pub scope: &'a Node,
    pub skill_defaults: SkillDefaults,
    /// What templates can refer to, in each profile.
    pub names: &'a BTreeMap<Profile, Names>,
    pub declared: &'a mut Declarations,
}

impl Declarer<'_> {
    pub fn address(&self, kind: &'static KindId, name: &str) -> Address {
        Address::new(&self.profile, kind, name)
    }

    pub fn names(&self) -> Names {
        self.names.get(&self.profile).cloned().unwrap_or_default()
    }

    /// Declares a resource that needs nothing from outside, or reports its error at `node`'s key.
    pub fn declare(
        &mut self,
        address: Address,
        node: &Node,
        resource: Result<impl Into<Resource>>,
    ) {
        self.declare_with(address, node, resource.map(|resource| (resource, Spec::Complete)));
    }

    pub fn declare_with(
        &mut self,
        address: Address,
        node: &Node,
        declaration: Result<(impl Into<Resource>, Spec)>,
    ) {
        let place = node.key_place();
        if let Some((resource, spec)) = self.reader.check(&place, declaration) {
            let declaration = Declaration { resource: resource.into(), spec, place };
            self.declared.resources.insert(address, declaration);
        }
    }

    /// For names that Hermes folds to lower case, so that two spellings are one thing.
    pub fn refuse_twice(&self, address: &Address, node: &Node) {
        if let Some(first) = self.declared.resources.get(address) {
            let position = first.place.position();
            let error = Error::new(format!("{address} is also declared at {position}"));
            self.reader.fail(&node.key_place(), error.help("spell it one way"));
        }
    }

    pub fn keys_at(&self, level: Level) -> Vec<&'static str> {
        let sections = self.sections.iter().filter(|section| section.level == level);
        sections.map(|section| section.key).collect()
    }

    /// Reads the sections of one level that this scope has.
    pub fn read_sections(&mut self, level: Level) {
        for section in self.sections.iter().filter(|section| section.level == level) {
            if let Some(node) = self.scope.get(section.key) {
                (section.read)(node, self);
            }
        }
    }

    /// Reads the sections in a named profile's table.
    pub fn read_profile(&mut self, profile: Profile, table: &Node) {
        let Self { reader, sections, skill_defaults, names, .. } = *self;
        Declarer {
            reader,
            sections,
            profile,
            scope: table,
            skill_defaults,
            names,
            declared: self.declared,
        }
        .read_sections(Level::Profile);
    }
}
