//! Building blocks for the manifest's JSON Schema. A table's own schema is derived from the struct
//! that it is read into, so the two cannot disagree.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::{Value, json};

/// The schema of a `T`. Its doc comments become descriptions.
pub fn of<T: JsonSchema>() -> Value {
    let mut settings = SchemaSettings::draft2020_12().with_transform(RecursiveTransform(loosen));
    settings.inline_subschemas = true;
    settings.meta_schema = None;
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    schema.remove("title");
    schema.remove("description");
    schema.to_value()
}

/// In YAML, a heading with nothing under it is null. And what a key defaults to can depend on an
/// earlier layer.
fn loosen(schema: &mut Schema) {
    schema.remove("default");
    if let Some(name @ ("array" | "object")) = schema.get("type").and_then(Value::as_str) {
        let types = json!([name, "null"]);
        schema.insert("type".into(), types);
    }
}

/// A table whose keys the user chooses, and whose values have one of these forms.
pub fn named(mut forms: Vec<Value>) -> Value {
    let entry = if forms.len() == 1 { forms.remove(0) } else { json!({ "anyOf": forms }) };
    json!({ "type": ["object", "null"], "additionalProperties": entry })
}

/// A table that has the keys of both.
pub fn joined(mut table: Value, other: Value) -> Value {
    for (key, schema) in other["properties"].as_object().into_iter().flatten() {
        table["properties"][key] = schema.clone();
    }
    table
}

pub fn list(item: Value) -> Value {
    json!({ "type": ["array", "null"], "items": item })
}

pub fn text(description: &str) -> Value {
    json!({ "description": description, "type": "string" })
}

/// The form `name = false`.
pub fn dropped() -> Value {
    json!({ "description": "Drops what an earlier layer declared.", "const": false })
}

/// Refers to the schema of a section.
pub fn section(key: &str) -> Value {
    json!({ "$ref": format!("#/$defs/{key}") })
}
