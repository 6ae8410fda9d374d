//! `[mcp]`: one whole entry of `mcp_servers` in `config.yaml`.
//!
//! `[config.mcp_servers]` can declare the same server leaf by leaf. A manifest takes one way or the
//! other, and moving a server between them changes nothing in the home.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::setting::{self, Setting};
use crate::base::error::{Error, Result};
use crate::hermes::config::{self, Config};
use crate::model::{self, Address, KindId, Naming, Reason, State};
use crate::resource::{
    Adoption, Advisor, Backup, Candidate, Context, Declarer, Entry, FileCache, Inventory, Item,
    ItemShape, Kind, KindInfo, Layering, Level, Need, Observation, Ownership, Purpose, Resource,
    Resources, Secrets, Section, Subject, WhenDifferent, WhenUndeclared,
};
use crate::secret;
use crate::syntax::{Node, schema};

pub const KIND: &KindId = &KindId { word: "mcp", order: 145, naming: Naming::Text, format: 2 };
pub const CONFIG_KEY: &str = "mcp_servers";

const INFO: &KindInfo = &KindInfo {
    tag: "mcp",
    ids: &[KIND],
    when_different: WhenDifferent::Conflict,
    when_undeclared: WhenUndeclared::Remove,
    backup: Backup::Copy,
    secrets: Secrets::Detected,
    adoption: Adoption::Allowed,
};

const SECTION: Section = Section {
    key: "mcp",
    about: "MCP servers, each a whole entry of mcp_servers, with any of Hermes's keys.",
    level: Level::Profile,
    is_droppable: true,
    layering: Layering::merged,
    schema: || schema::named(vec![json!({ "type": ["object", "null"] }), schema::dropped()]),
    read,
};

fn read(section: &Node, declarer: &mut Declarer) {
    let as_settings = declarer.scope.get("config").and_then(|config| config.get(CONFIG_KEY));
    for (name, table) in declarer.reader.kept_entries(section) {
        let mut fields = Map::new();
        for (key, node) in declarer.reader.entries(table) {
            if !node.is_null() {
                fields.insert(key.to_owned(), node.value());
            }
        }
        let server = if let Some(twin) = as_settings.and_then(|servers| servers.get(name))
            && !twin.is_false()
        {
            let position = twin.key_place().position();
            Err(Error::new(format!("this server is also declared under `config`, at {position}"))
                .help("keep one of the two; moving it changes nothing in the home"))
        } else if fields.contains_key("command") || fields.contains_key("url") {
            Ok(McpServer(fields))
        } else {
            Err(Error::new("Hermes cannot start this server")
                .help("give it a `command` or a `url`"))
        };
        declarer.declare(declarer.address(KIND, name), table, server);
    }
}

fn path_of(address: &Address) -> Vec<String> {
    vec![CONFIG_KEY.to_owned(), address.name.clone()]
}

/// The server's fields, as Hermes names them.
#[derive(PartialEq, Serialize, Deserialize)]
pub struct McpServer(Map<String, Value>);

impl Kind for McpServer {
    fn info(&self) -> &'static KindInfo {
        INFO
    }

    fn state(&self) -> State {
        State::of(self)
    }

    fn with_state(&self, state: &State) -> Option<Resource> {
        state.parse::<Self>().map(Resource::from)
    }

    fn summary(&self, _address: &Address) -> String {
        self.0.get("command").or(self.0.get("url")).map(model::shown).unwrap_or_default()
    }

    fn needs(&self, _address: &Address) -> Vec<Need> {
        Vec::new()
    }

    fn runs_code(&self, _address: &Address, _reason: Reason) -> bool {
        self.0.contains_key("command")
    }

    fn loosens(&self, _address: &Address, _is_removed: bool) -> bool {
        false
    }

    fn keys(&self, address: &Address) -> Vec<String> {
        path_of(address)
    }
}

impl Entry for McpServer {
    type File = Config;
    const INFO: &'static KindInfo = INFO;
    const SECTIONS: &'static [Section] = &[SECTION];

    fn paths(address: &Address, context: Context) -> Vec<PathBuf> {
        vec![config::path(&context.layout.home(address))]
    }

    fn get(&self, config: &Config, address: &Address) -> Option<Value> {
        config.get(&path_of(address)).map(without_nulls)
    }

    fn set(&self, config: &mut Config, address: &Address, _last: Option<&Self>) -> Result<()> {
        config.set(&path_of(address), self.0.clone().into());
        Ok(())
    }

    fn remove(&self, config: &mut Config, address: &Address) {
        config.unset(&path_of(address));
    }

    fn stand_in(_address: &Address, _home: &Path, _files: &FileCache) -> Option<Self> {
        Some(Self(Map::new()))
    }

    /// An import takes servers leaf by leaf, under `[config]`, so that one secret in a server does
    /// not keep the rest of it out.
    fn list(_kind: &'static KindId, inventory: &Inventory) -> Result<Vec<Candidate>> {
        if inventory.purpose == Purpose::Import {
            return Ok(Vec::new());
        }
        let config = inventory.files.read::<Config>(config::path(&inventory.home()))?;
        let servers = config.get(&[CONFIG_KEY]).and_then(Value::as_object).into_iter().flatten();
        let candidates = servers.map(|(name, server)| {
            inventory.candidate(KIND, name, |address| {
                let item = Item::new(address, &[SECTION.key, name], without_nulls(server));
                Ok(item.shaped(ItemShape::TABLE))
            })
        });
        Ok(candidates.collect())
    }

    fn inspect(
        &self,
        config: &Config,
        subject: Subject,
        context: Context,
        observation: &mut Observation,
    ) -> Result<()> {
        let (address, path) = (subject.address, path_of(subject.address));
        setting::check_way_to(&path, config, subject, context)?;
        observation.blocked =
            setting::read_only_advice(&context.layout.home(address), || match subject.desired {
                Some(_) => format!("set {} to {}", path.join("."), secret::masked(&json!(self))),
                None => format!("remove {}", path.join(".")),
            });

        if subject.desired.is_none() {
            let heirs = settings_inside(address, &context.desired.resources);
            if are_all_of_it(&heirs, config, address, context) {
                observation.renamed_to = Some(setting::address(&address.profile, &path));
            }
        } else if subject.last.is_none() {
            let earlier = settings_inside(address, &context.last.resources);
            if are_all_of_it(&earlier, config, address, context) {
                observation.ownership = Ownership::Replaceable;
            }
            observation.takes_over = earlier.into_iter().map(|(leaf, _)| leaf.clone()).collect();
        }
        Ok(())
    }

    fn advise(&self, address: &Address, advisor: &mut Advisor) {
        setting::warn_if_pinned(address, &path_of(address), advisor);
    }
}

/// To Hermes, a key without a value is no key.
fn without_nulls(server: &Value) -> Value {
    let mut server = server.clone();
    if let Value::Object(fields) = &mut server {
        fields.retain(|_, value| !value.is_null());
    }
    server
}

/// The settings among `resources` that are leaves of this server.
fn settings_inside<'a>(
    server: &Address,
    resources: &'a Resources,
) -> Vec<(&'a Address, &'a Resource)> {
    let whole = setting::address(&server.profile, &path_of(server));
    // Addresses are sorted, so those below the server stand together.
    let first_below = Address::new(&server.profile, setting::KIND, format!("{}.", whole.name));
    let below = resources.range(first_below..).take_while(|(leaf, _)| whole.covers(leaf));
    resources.get_key_value(&whole).into_iter().chain(below).collect()
}

/// Whether the server in the home is exactly these settings, with nothing added or changed.
fn are_all_of_it(
    settings: &[(&Address, &Resource)],
    config: &Config,
    server: &Address,
    context: Context,
) -> bool {
    if settings.is_empty() {
        return false;
    }
    let leaves = config.leaves_under(&path_of(server));
    let is_in_place = |(address, resource): &(&Address, &Resource)| {
        let present = resource.get::<Setting>().and_then(|setting| setting.get(config, address));
        present.is_some_and(|value| {
            State::Value(context.seal_like(resource, address, value)) == resource.state()
        })
    };
    leaves.len() == settings.len() && settings.iter().all(is_in_place)
}
