//! `[enforce]`: rules that all hold at once, whichever layer has them, so that none can loosen another.

use glob::Pattern;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::policy::source_glob;
use crate::base::error::{Error, ErrorKind, Result};
use crate::kinds;
use crate::model::{AddressPattern, TypedAddress};
use crate::resource::{Declarations, Declarer, Deny};
use crate::scan::license;
use crate::syntax::edit::OVERLAYS;
use crate::syntax::{Node, Place, Reader, Shape, Trimmed};

pub const KEY: &str = "enforce";

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct EnforceFields {
    /// Addresses, globs of sources, or digests. They are removed from every profile and volume.
    #[serde(rename = "deny")]
    _deny: Vec<Trimmed>,
    /// Globs; any other source is refused.
    allow_sources: Option<Vec<Trimmed>>,
    /// Addresses that every profile must declare.
    #[serde(rename = "require")]
    _require: Vec<Trimmed>,
    /// The SPDX ids that remote skills and plugins may have. NOASSERTION admits unknown ones.
    licenses: Option<Vec<Trimmed>>,
    /// If false, no layer may set policy.waive_dangerous.
    waive_dangerous: Option<bool>,
}

/// Each rule has the place at which it is written.
#[derive(Default)]
pub struct Enforce {
    pub deny: Deny,
    pub allow_sources: Vec<(Vec<Pattern>, Place)>,
    pub require: Vec<(TypedAddress, Place)>,
    pub licenses: Vec<(Vec<String>, Place)>,
}

pub fn breach(what: impl std::fmt::Display, rule: &Place) -> Error {
    Error::new(format!("{what}, against `[enforce]` at {}", rule.position()))
        .of_kind(ErrorKind::Refused)
        .help("no layer can loosen that rule: change this, or the rule where it is written")
}

/// Makes a list of each `enforce` table in a file, so that layers add theirs and replace none.
pub fn make_lists(file: &mut Node) {
    let as_list = |scope: &mut Node| {
        if let Some(table) = scope.get_mut(KEY).filter(|table| !table.is_null()) {
            *table = table.with_shape(Shape::List(vec![table.clone()]));
        }
    };
    as_list(file);
    for group in OVERLAYS {
        if let Some(Node { shape: Shape::Table(overlays), .. }) = file.get_mut(group) {
            overlays.values_mut().for_each(as_list);
        }
    }
}

/// The tables of a top level or an overlay.
pub fn tables(scope: &Node) -> impl Iterator<Item = &Node> {
    scope.get(KEY).into_iter().flat_map(|list| list.items().unwrap_or_default())
}

fn listed<'n>(table: &'n Node, key: &str, reader: &Reader) -> Vec<&'n Node> {
    table.get(key).map(|list| reader.items(list)).unwrap_or_default()
}

pub fn read_deny(table: &Node, reader: &Reader, deny: &mut Deny) {
    for item in listed(table, "deny", reader) {
        reader.check(&item.place, item.not_blank().and_then(|text| add_denial(&text, deny)));
    }
}

fn add_denial(text: &str, deny: &mut Deny) -> Result<()> {
    if let Some(hex) = text.strip_prefix("sha256:") {
        let digest = format!("sha256:{}", hex.to_lowercase()).parse();
        deny.digests.insert(digest.map_err(|_| {
            Error::new("this is not a whole digest")
                .help("copy it from hermes.lock, or from `hermesctl list --format csv`")
        })?);
    } else if let Ok(typed) = TypedAddress::parse(text, kinds::ids()) {
        AddressPattern::parse(text)?;
        let address = typed.within(None);
        if !kinds::is_package(address.kind) && address.name.contains(['*', '?', '[']) {
            return Err(
                Error::new("only skills and plugins are denied by a glob").help("name each one")
            );
        }
        deny.addresses.insert(text.to_owned());
    } else if text.contains('/') {
        deny.sources.insert(source_glob(text)?.to_string());
    } else {
        return Err(Error::new(format!("`{text}` is no address, source or digest"))
            .help("write it as `skill.NAME`, `owner/*` or `sha256:…`"));
    }
    Ok(())
}

impl Enforce {
    /// Reads one table. `declarer` has all that the manifest declares, and gets the enforced settings.
    pub fn add(&mut self, table: &Node, declarer: &mut Declarer) {
        let reader = declarer.reader;
        let fields: EnforceFields = reader.parse_beside(table, &["config"]);
        let place_of = |key| table.get(key).unwrap_or(table).key_place();
        read_deny(table, reader, &mut self.deny);
        if let Some(typed) = fields.allow_sources {
            let globs = reader.check_field(
                table,
                "allow_sources",
                typed.iter().map(|glob| source_glob(&glob.0)).collect(),
            );
            self.allow_sources.extend(globs.map(|globs| (globs, place_of("allow_sources"))));
        }
        for item in listed(table, "require", reader) {
            let address = item.trimmed().and_then(|text| {
                TypedAddress::parse(&text, kinds::ids())
                    .map_err(|error| error.help("write it as `skill.NAME`"))
            });
            self.require.extend(
                reader.check(&item.place, address).map(|address| (address, item.place.clone())),
            );
        }
        if let Some(typed) = fields.licenses {
            let ids = Vec::from_iter(typed.into_iter().map(String::from));
            if let Some(unknown) = ids.iter().find(|id| !license::is_id(id)) {
                reader.fail(
                    &place_of("licenses"),
                    Error::new(format!("`{unknown}` is no SPDX id"))
                        .help("write it as `MIT` or `Apache-2.0`"),
                );
            }
            self.licenses.push((ids, place_of("licenses")));
        }
        if fields.waive_dangerous == Some(false)
            && let Some(waiver) =
                declarer.scope.get("policy").and_then(|policy| policy.get("waive_dangerous"))
            && waiver.value() == Value::Bool(true)
        {
            reader.fail(
                &waiver.place,
                breach("`policy.waive_dangerous` is set", &place_of("waive_dangerous")),
            );
        }
        if table.get("config").is_some() {
            declare_settings(&table.with_only(&["config"].into()), declarer);
        }
    }
}

/// Declares the settings in every profile. One that the manifest declares otherwise is a breach.
fn declare_settings(table: &Node, declarer: &mut Declarer) {
    let mut enforced = Declarations::default();
    for profile in declarer.declared.profiles() {
        Declarer { declared: &mut enforced, profile: profile.clone(), ..*declarer }
            .read_profile(profile, table);
    }
    let declared = &mut declarer.declared.resources;
    for (address, rule) in enforced.resources {
        let mut overlapping = declared
            .iter()
            .filter(|(other, _)| other.kind == address.kind)
            .filter(|(other, _)| address.covers(other) || other.covers(&address));
        if let Some((other, declaration)) =
            overlapping.find(|(other, it)| **other != address || it.resource != rule.resource)
        {
            declarer.reader.fail(
                &declaration.place,
                breach(format!("{other} has another value"), &rule.place),
            );
        }
        declared.entry(address).or_insert(rule);
    }
}
