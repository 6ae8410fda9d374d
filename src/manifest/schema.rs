//! The manifest's JSON Schema, put together from the sections of every kind.

use serde_json::{Map, Value, json};

use super::enforce::EnforceFields;
use super::identity::VARS;
use super::load::VERSION;
use super::overlays::SYSTEMS;
use super::policy::{PolicyFields, SyncFields};
use super::remote::IncludeFields;
use crate::hermes::config;
use crate::kinds;
use crate::resource::Level;
use crate::source::REGISTRIES;
use crate::syntax::schema::{self, section};

/// As indented JSON.
pub fn schema() -> String {
    let sections = kinds::sections();
    let mut definitions = Map::new();
    for section in &sections {
        definitions.insert(section.key.into(), described((section.schema)(), section.about));
    }
    let policy = described(schema::of::<PolicyFields>(), "Rules for the whole manifest.");
    definitions.insert("policy".into(), policy);
    let mut enforce = schema::of::<EnforceFields>();
    enforce["properties"]["config"] = section("config");
    definitions
        .insert("enforce".into(), described(enforce, "Rules that no other layer can loosen."));
    definitions.insert(
        "sync".into(),
        described(schema::of::<SyncFields>(), "What `sync` may carry unasked."),
    );
    let mirrors = REGISTRIES.iter().map(|prefix| (*prefix, schema::text("A mirror's origin.")));
    definitions.insert("registries".into(), described(table(mirrors), "Mirrors, by prefix."));

    let version = json!({ "type": "integer", "minimum": config::OLDEST_VERSION });
    let about = "The version that a new config.yaml gets. Default: the installed Hermes's.";
    definitions.insert("config_version".into(), described(version, about));

    let vars = json!({ "type": ["object", "null"] });
    definitions.insert(VARS.into(), described(vars, "Values for templates."));

    let profile = &mut definitions["profiles"]["additionalProperties"]["anyOf"][0]["properties"];
    profile[VARS] = section(VARS);
    for key in sections.iter().filter(|one| one.level == Level::Profile).map(|one| one.key) {
        profile[key] = section(key);
    }
    let overlay = table(definitions.keys().map(|key| (key.as_str(), section(key))));

    let systems = table(SYSTEMS.map(|system| (system, section("overlay"))));
    let labels = described(schema::list(json!({ "type": "string" })), "The labels of these hosts.");
    let host = schema::joined(table([("labels", labels)]), overlay.clone());
    let layers = table([
        (
            "version",
            json!({ "description": "The format's version. In 2, text is a Jinja template.", "enum": [1, VERSION] }),
        ),
        (
            "include",
            described(
                schema::list(
                    json!({ "anyOf": [{ "type": "string" }, schema::of::<IncludeFields>()] }),
                ),
                "Files, globs or repositories to read first.",
            ),
        ),
        ("os", described(systems, "Overlays, by system.")),
        ("labels", described(schema::named(vec![section("overlay")]), "Overlays, by label.")),
        ("hosts", described(schema::named(vec![host]), "Overlays, by host name glob.")),
    ]);
    let mut root = schema::joined(layers, overlay.clone());
    definitions.insert("overlay".into(), overlay);
    root["$schema"] = "https://json-schema.org/draft/2020-12/schema".into();
    root["title"] = "hermesctl manifest".into();
    root["$defs"] = definitions.into();
    format!("{root:#}\n")
}

fn described(mut schema: Value, description: &str) -> Value {
    schema["description"] = description.into();
    schema
}

/// A table that has these keys and no others.
fn table<'a>(keys: impl IntoIterator<Item = (&'a str, Value)>) -> Value {
    let properties: Map<_, _> =
        keys.into_iter().map(|(key, schema)| (key.into(), schema)).collect();
    json!({ "type": ["object", "null"], "properties": properties, "additionalProperties": false })
}
