//! Skills and collections in the manifest.

use std::collections::BTreeMap;
use std::path::PathBuf;

use glob::Pattern;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::kind::KIND;
use crate::base::error::Result;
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
    /// The directory below skills/ to install into.
    category: Trimmed,
    on_edit: Option<OnEdit>,
    /// Ask Hermes not to let the agent change it.
    protect: bool,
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
        let mut options = PackageOptions { on_edit: declarer.on_edit, ..PackageOptions::default() };
        if entry.is_table() && kind == PackageKind::Skill {
            read_skill(name, entry, reader, &mut options);
        } else if entry.is_table() {
            read_collection(entry, reader, &mut options);
        }
        let package = Package::read((kind, KIND), owner, (name, entry), options, reader);
        declarer.declared.packages.extend(package);
    }
}

fn read_skill(name: &str, table: &Node, reader: &Reader, options: &mut PackageOptions) {
    let (shared, own): (SharedFields, SkillFields) = reader.parse_two(table);
    add_shared(shared, table, reader, options);
    if let Some(Trimmed(typed)) = own.reviewed
        && let Some(digest) = reader.check_field(table, "reviewed", typed.parse::<Digest>())
    {
        options.reviewed.insert(name.to_owned(), digest);
    }
}

fn read_collection(table: &Node, reader: &Reader, options: &mut PackageOptions) {
    let (shared, own): (SharedFields, CollectionFields) = reader.parse_two(table);
    add_shared(shared, table, reader, options);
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
}

fn add_shared(fields: SharedFields, table: &Node, reader: &Reader, options: &mut PackageOptions) {
    options.path = fields.path.map(String::from);
    options.git_ref = fields.git_ref.map(String::from);
    options.category = reader.check_field(table, "category", category(fields.category)).flatten();
    options.on_edit = fields.on_edit.unwrap_or(options.on_edit);
    options.protect = fields.protect;
    options.read_keep(fields.keep, table, reader);
    options.patches = fields.patches.into_iter().map(PathBuf::from).collect();
}

fn category(Trimmed(typed): Trimmed) -> Result<Option<String>> {
    let category = typed.trim_end_matches('/');
    if category.is_empty() {
        return Ok(None);
    }
    category.split('/').try_for_each(check_name)?;
    Ok(Some(category.to_owned()))
}
