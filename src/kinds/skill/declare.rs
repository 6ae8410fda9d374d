//! Skills and collections in the manifest.

use std::collections::BTreeMap;

use glob::Pattern;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::kind::KIND;
use crate::base::error::{Error, Result};
use crate::model::OnEdit;
use crate::resource::{
    Declarer, Layering, Level, Owner, Package, PackageKind, PackageOptions, SOURCE_FORMS, Section,
    check_name,
};
use crate::syntax::{FilePath, Node, Reader, Trimmed, parse_glob, schema};
use crate::tree::Digest;

pub const SECTIONS: &[Section] = &[
    Section {
        key: "skills",
        about: "Skills, by their directory names.",
        level: Level::Profile,
        is_droppable: true,
        layering: Layering::packages,
        schema: || forms::<SkillFields>(),
        read: |section, declarer| {
            read(PackageKind::Skill, section, &Owner::Home(declarer.profile.clone()), declarer);
        },
    },
    Section {
        key: "collections",
        about: "Every skill below a directory.",
        level: Level::Profile,
        is_droppable: false,
        layering: Layering::packages,
        schema: || forms::<CollectionFields>(),
        read: |section, declarer| {
            read(
                PackageKind::Collection,
                section,
                &Owner::Home(declarer.profile.clone()),
                declarer,
            );
        },
    },
];

/// The keys that skills and collections share.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct SharedFields {
    #[serde(rename = "source")]
    #[schemars(description = SOURCE_FORMS)]
    _source: Trimmed,
    /// The directory in a git repository.
    path: Option<Trimmed>,
    /// A branch, tag, commit or version.
    #[serde(rename = "ref")]
    #[schemars(extend("type" = ["string", "number"]))]
    git_ref: Option<Trimmed>,
    /// A range such as ^1.2: the highest tag in it is taken.
    #[serde(rename = "version")]
    #[schemars(extend("type" = ["string", "number"]))]
    _version: Option<Trimmed>,
    /// The directory below skills/ to install into.
    category: Trimmed,
    on_edit: Option<OnEdit>,
    /// Ask Hermes not to let the agent change it.
    protect: bool,
    /// Leave it to Hermes's background review and curator, as if the agent had made it.
    learn: Option<bool>,
    /// Patch files, applied in order.
    patches: Vec<FilePath>,
    /// Files made at run time, as lines of a .gitignore. They are no drift, and survive upgrades.
    keep: Vec<Trimmed>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct SkillFields {
    /// The digest at which its findings were accepted.
    reviewed: Option<Trimmed>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct CollectionFields {
    /// Globs of names to take.
    only: Vec<Trimmed>,
    /// Globs of names to leave out.
    except: Vec<Trimmed>,
    /// Accepted digests, by skill name.
    reviewed: BTreeMap<String, Trimmed>,
}

fn forms<OwnFields: JsonSchema>() -> Value {
    let table = schema::joined(schema::of::<SharedFields>(), schema::of::<OwnFields>());
    schema::named(vec![schema::text(SOURCE_FORMS), table, schema::dropped()])
}

/// Reads the skills and collections in a volume's table.
pub fn read_volume(table: &Node, owner: &Owner, declarer: &mut Declarer) {
    for (key, kind) in [("skills", PackageKind::Skill), ("collections", PackageKind::Collection)] {
        if let Some(section) = table.get(key) {
            read(kind, section, owner, declarer);
        }
    }
}

fn read(kind: PackageKind, section: &Node, owner: &Owner, declarer: &mut Declarer) {
    let reader = declarer.reader;
    for (name, entry) in reader.kept_entries(section) {
        reader.check(&entry.key_place(), check_name(name));
        let mut options = PackageOptions::default();
        let mut shared = SharedFields::default();
        if let Some(reviewed) = entry.get("reviewed") {
            for waiver in reviewed.entries().map(|(_, digest)| digest).chain([reviewed]) {
                reader.check(
                    &waiver.key_place(),
                    waiver.place.check_may("accept the scanner's findings"),
                );
            }
        }
        if entry.is_table() && kind == PackageKind::Skill {
            shared = read_skill(name, entry, reader, &mut options);
        } else if entry.is_table() {
            shared = read_collection(entry, reader, &mut options);
        }
        read_edit_rules(&shared, entry, owner, declarer, &mut options);
        add_shared(shared, entry, reader, &mut options);
        let package = Package::read((kind, KIND), owner, (name, entry), options, reader);
        declarer.declared.packages.extend(package);
    }
}

fn read_skill(
    name: &str,
    table: &Node,
    reader: &Reader,
    options: &mut PackageOptions,
) -> SharedFields {
    let (shared, own): (SharedFields, SkillFields) = reader.parse_two(table);
    if let Some(Trimmed(typed)) = own.reviewed
        && let Some(digest) = reader.check_field(table, "reviewed", typed.parse::<Digest>())
    {
        options.reviewed.insert(name.to_owned(), digest);
    }
    shared
}

fn read_collection(table: &Node, reader: &Reader, options: &mut PackageOptions) -> SharedFields {
    let (shared, own): (SharedFields, CollectionFields) = reader.parse_two(table);
    for (name, Trimmed(typed)) in own.reviewed {
        let reviewed = table.get("reviewed").unwrap_or(table);
        if let Some(digest) = reader.check_field(reviewed, &name, typed.parse::<Digest>()) {
            options.reviewed.insert(name, digest);
        }
    }
    let globs = |key: &str, typed: Vec<Trimmed>| -> Vec<Pattern> {
        let globs = typed.iter().map(|Trimmed(glob)| parse_glob(glob)).collect();
        reader.check_field(table, key, globs).unwrap_or_default()
    };
    options.only = globs("only", own.only);
    options.except = globs("except", own.except);
    shared
}

/// What a skill says itself comes before the policy, and on each level `on_edit` before `learn`.
fn read_edit_rules(
    fields: &SharedFields,
    table: &Node,
    owner: &Owner,
    declarer: &Declarer,
    options: &mut PackageOptions,
) {
    let defaults = declarer.skill_defaults;
    let obstacle = match owner {
        Owner::Volume(_) => Some("Hermes curates no skill in a volume"),
        Owner::Home(_) if fields.protect => Some("Hermes curates no skill that has `protect`"),
        Owner::Home(_) => None,
    };
    if let (Some(obstacle), Some(true)) = (obstacle, fields.learn) {
        let error = Error::new(obstacle)
            .help("remove `learn`; `on_edit = \"merge\"` also lets edits stand");
        declarer.reader.check_field::<()>(table, "learn", Err(error));
    }
    options.protect = fields.protect;
    options.learn = obstacle.is_none() && fields.learn.unwrap_or(defaults.learn);
    options.on_edit = match (fields.on_edit, fields.learn, defaults.on_edit) {
        (Some(own), _, _) => own,
        (None, Some(true), _) => OnEdit::Merge,
        (None, _, Some(default)) => default,
        (None, _, None) if options.learn => OnEdit::Merge,
        (None, _, None) => OnEdit::Stop,
    };
}

fn add_shared(fields: SharedFields, table: &Node, reader: &Reader, options: &mut PackageOptions) {
    options.path = fields.path.map(String::from);
    options.git_ref = fields.git_ref.map(String::from);
    options.category = reader.check_field(table, "category", category(fields.category)).flatten();
    options.read_keep(fields.keep, table, reader);
    options.patches = fields.patches.into_iter().map(|path| reader.source(path.into())).collect();
    options.patch_list = table.get("patches").cloned();
}

fn category(Trimmed(typed): Trimmed) -> Result<Option<String>> {
    let category = typed.trim_end_matches('/');
    if category.is_empty() {
        return Ok(None);
    }
    category.split('/').try_for_each(check_name)?;
    Ok(Some(category.to_owned()))
}
