//! LobeHub's agents, which are system prompts. Each becomes one `SKILL.md`.

use serde_json::Value;

use super::files::Files;
use super::json::{list, text};
use crate::base::error::{Error, Result};
use crate::source::context::Context;
use crate::source::names::SKILL_FILE;
use crate::source::query::{Hit, Query};
use crate::tree::File;
use crate::yaml;

const ORIGIN: &str = "https://chat-agents.lobehub.com";

pub fn files(context: &Context, id: &str) -> Result<Files> {
    let agent = context.get_from_registry("lobehub", ORIGIN, &format!("{id}.json"), &[])?.json()?;
    if agent.get("meta").or(agent.get("config")).is_none() {
        return Err(Error::new(format!("LobeHub's reply for `{id}` is not an agent"))
            .help("check the id, and any mirror under `registries`"));
    }
    Ok(vec![(SKILL_FILE.to_owned(), File::plain(skill_text(id, &agent)))])
}

/// The file that Hermes writes, but quoted where its YAML would break. Locks hold the digest of
/// these bytes, so they must not change.
fn skill_text(id: &str, agent: &Value) -> String {
    let meta = agent.get("meta").unwrap_or(agent);
    let block_scalar = |text: &str| yaml::inline(&text.into(), yaml::Context::Block);
    let flow_scalar = |text: &str| yaml::inline(&text.into(), yaml::Context::Flow);
    let description = text(&meta["description"]);
    let name = block_scalar(id);
    let summary = block_scalar(&description.chars().take(500).collect::<String>());
    let tags: Vec<_> = list(meta, "tags").iter().map(|tag| flow_scalar(text(tag))).collect();
    let tags = tags.join(", ");
    let title = meta["title"].as_str().unwrap_or(id);
    let role = match text(&agent["config"]["systemRole"]) {
        "" => "(No system role defined)",
        role => role,
    };
    format!(
        "---\nname: {name}\ndescription: {summary}\nmetadata:\n  hermes:\n    tags: [{tags}]\n  \
         lobehub:\n    source: lobehub\n---\n\n# {title}\n\n{description}\n\n## Instructions\n\n{role}\n"
    )
}

pub fn search(context: &Context, query: &Query) -> Result<Vec<Hit>> {
    let index = context.get_from_registry("lobehub", ORIGIN, "index.json", &[])?.json()?;
    let mut hits = Vec::new();
    for agent in list(&index, "agents") {
        let (id, meta) = (text(&agent["identifier"]), &agent["meta"]);
        let hit = Hit::new(id, text(&meta["description"]), format!("lobehub/{id}"));
        if query.matches(&hit, &[&meta["title"], &meta["tags"]]) {
            hits.push(hit);
        }
    }
    Ok(hits)
}
