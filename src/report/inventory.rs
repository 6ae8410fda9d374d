//! What is installed, from where and under which licence: as CSV, and as a CycloneDX bill of materials.

use serde_json::{Value, json};

use super::list::{ListReport, Provenance};
use crate::base::error::{Error, Result};
use crate::base::text::one_line;
use crate::scan::license::License;

pub fn csv(report: &ListReport) -> Result<String> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    let header = [
        "name",
        "status",
        "source",
        "revision",
        "digest",
        "edited",
        "license",
        "uses",
        "last_used",
        "index_tokens",
        "path",
        "description",
    ];
    writer.write_record(header).map_err(Error::new)?;
    for skill in &report.skills {
        let Provenance { source, revision, digest, edited, license } = &skill.provenance;
        let cells = [
            skill.name.clone(),
            skill.status.to_owned(),
            source.clone().unwrap_or_default(),
            revision.clone().unwrap_or_default(),
            digest.map(|digest| digest.to_string()).unwrap_or_default(),
            edited.to_string(),
            license.as_ref().map(License::text).unwrap_or_default().to_owned(),
            skill.uses.to_string(),
            skill.last_used_at.clone().unwrap_or_default(),
            skill.index_tokens.to_string(),
            skill.path.clone(),
            skill.description.clone(),
        ];
        writer.write_record(cells.map(|cell| inert(&cell))).map_err(Error::new)?;
    }
    String::from_utf8(writer.into_inner().map_err(Error::new)?).map_err(Error::new)
}

/// A spreadsheet runs a cell that starts with a sign, and takes one that starts with `'` as text.
/// In some locales it also splits cells at `;`.
fn inert(cell: &str) -> String {
    let guard = |part: &str| {
        if part.trim_start_matches([' ', '"']).starts_with(['=', '+', '-', '@']) {
            format!("'{part}")
        } else {
            part.to_owned()
        }
    };
    Vec::from_iter(one_line(cell).split(';').map(guard)).join(";")
}

pub fn cyclonedx(report: &ListReport, host: &str) -> Value {
    let skills = report.skills.iter().map(|skill| {
        let mut component = component("skill", &skill.name, &skill.path, &skill.provenance);
        component["description"] = skill.description.clone().into();
        component
    });
    let plugins = report
        .plugins
        .iter()
        .map(|plugin| component("plugin", &plugin.name, &plugin.name, &plugin.provenance));
    json!({
        "bomFormat": "CycloneDX",
        "specVersion": "1.6",
        "version": 1,
        "metadata": {
            "timestamp": jiff::Timestamp::now().strftime("%Y-%m-%dT%H:%M:%SZ").to_string(),
            "tools": { "components": [{ "type": "application", "name": "hermesctl", "version": env!("CARGO_PKG_VERSION") }] },
            "component": { "type": "application", "name": format!("Hermes Agent on {host}"), "description": report.home },
        },
        "components": Vec::from_iter(skills.chain(plugins)),
    })
}

fn component(kind: &str, name: &str, place: &str, provenance: &Provenance) -> Value {
    let Provenance { source, revision, digest, edited, license } = provenance;
    // A digest is of a whole tree in our own encoding, and so is no hash that other tools could check.
    let properties = [
        ("kind", Some(kind.to_owned())),
        ("source", source.clone()),
        ("digest", digest.map(|it| it.to_string())),
        ("edited", Some(edited.to_string())),
    ];
    let properties = properties.into_iter().filter_map(|(name, value)| {
        Some(json!({ "name": format!("hermesctl:{name}"), "value": value? }))
    });
    let mut component = json!({ "type": "library", "bom-ref": format!("{kind}:{place}"), "name": name, "properties": Vec::from_iter(properties) });
    if let Some(revision) = revision {
        component["version"] = revision.clone().into();
    }
    match license {
        Some(License::Spdx(expression)) => {
            component["licenses"] = json!([{ "expression": expression }])
        }
        Some(License::Other(words)) => {
            component["licenses"] = json!([{ "license": { "name": words } }])
        }
        None => {}
    }
    component
}
