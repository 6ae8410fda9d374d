//! LobeHub's agents, which are system prompts. Each becomes one `SKILL.md`.

use serde_json::Value;

use super::{Files, list, text};
use crate::base::error::{Error, Result};
use crate::source::search::{Hit, Query};
use crate::source::{Fetcher, SKILL_FILE};
use crate::tree::File;
use crate::yaml;

const ORIGIN: &str = "https://chat-agents.lobehub.com";

pub fn files(fetcher: &Fetcher, id: &str) -> Result<Files> {
    let agent = fetcher.ask("lobehub", ORIGIN, &format!("{id}.json"), &[])?.json()?;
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
    let scalar = |text: &str, in_flow| yaml::inline(&text.into(), in_flow);
    let description = text(&meta["description"]);
    let name = scalar(id, false);
    let summary = scalar(&description.chars().take(500).collect::<String>(), false);
    let tags: Vec<_> = list(meta, "tags").iter().map(|tag| scalar(text(tag), true)).collect();
    let tags = tags.join(", ");
    let title = meta["title"].as_str().unwrap_or(id);
    let role = Some(text(&agent["config"]["systemRole"])).filter(|role| !role.is_empty());
    let role = role.unwrap_or("(No system role defined)");
    format!(
        "---\nname: {name}\ndescription: {summary}\nmetadata:\n  hermes:\n    tags: [{tags}]\n  \
         lobehub:\n    source: lobehub\n---\n\n# {title}\n\n{description}\n\n## Instructions\n\n{role}\n"
    )
}

pub fn search(fetcher: &Fetcher, query: &Query) -> Result<Vec<Hit>> {
    let index = fetcher.ask("lobehub", ORIGIN, "index.json", &[])?.json()?;
    let hits = list(&index, "agents").iter().filter_map(|agent| {
        let (id, meta) = (text(&agent["identifier"]), &agent["meta"]);
        let hit = Hit::new(id, text(&meta["description"]), format!("lobehub/{id}"));
        query.keep(hit, &[&meta["title"], &meta["tags"]])
    });
    Ok(hits.collect())
}
