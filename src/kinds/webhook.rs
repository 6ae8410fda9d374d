//! `[webhooks]`: routes on which Hermes's gateway accepts signed HTTP requests.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{env, file, setting, skill};
use crate::base::error::Result;
use crate::base::text::some_of;
use crate::hermes::config::{self, Config};
use crate::hermes::webhooks::{self, Webhooks};
use crate::model::{Address, KindId, Naming, Reason, State};
use crate::resource::{
    Adoption, Advisor, Backup, Candidate, Context, Declarer, Entry, FileCache, Inventory, Item,
    ItemShape, Kind, KindInfo, Layering, Level, Need, Observation, Resource, SecretSource, Secrets,
    Section, Spec, Subject, WhenDifferent, WhenUndeclared,
};
use crate::secret::{MASK, Secret};
use crate::syntax::{Name, Node, Reader, schema};

const KIND: &KindId = &KindId { word: "webhook", order: 152, naming: Naming::Text, format: 2 };
const SECRET: &str = "secret";

const INFO: &KindInfo = &KindInfo {
    tag: "webhook",
    ids: &[KIND],
    when_different: WhenDifferent::Conflict,
    when_undeclared: WhenUndeclared::Remove,
    backup: Backup::Copy,
    secrets: Secrets::Detected,
    adoption: Adoption::Allowed,
};

const SECTION: Section = Section {
    key: "webhooks",
    about: "Routes on which the gateway accepts signed HTTP requests.",
    level: Level::Profile,
    is_droppable: true,
    layering: |keys| if matches!(keys, [_, SECRET]) { Layering::Replace } else { Layering::Merge },
    schema: || {
        let mut route = schema::of::<RouteFields>();
        let about = "The key that signs requests. Left out, each machine makes its own.";
        route["properties"][SECRET] =
            json!({ "description": about, "anyOf": SecretSource::schema() });
        schema::named(vec![route, schema::dropped()])
    },
    read,
};

/// All of a route but its secret.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct RouteFields {
    /// What it is for.
    description: String,
    /// The event types that it accepts. Left out, all of them.
    events: Vec<Name>,
    /// Conditions on the payload, in Hermes's form.
    filters: Option<Value>,
    /// A file in scripts/ that filters or rewrites the payload.
    script: Option<Name>,
    /// What the agent is asked. {a.b} is a field of the payload.
    prompt: String,
    /// Skills to load first.
    skills: Vec<Name>,
    /// Where the answer goes. Default: log.
    deliver: Option<Name>,
    /// Details for that, such as chat_id.
    deliver_extra: Map<String, Value>,
    /// Deliver the prompt itself, and run no agent.
    deliver_only: bool,
    /// Default: true.
    enabled: Option<bool>,
    /// The profile that answers, where one gateway serves several.
    profile: Option<Name>,
    /// Add the answer to the session of the chat that gets it.
    mirror_to_session: bool,
    /// How a burst of events becomes one run, in Hermes's form.
    coalesce: Map<String, Value>,
    /// The toolsets that the agent may use.
    toolsets: Vec<Name>,
}

fn read(section: &Node, declarer: &mut Declarer) {
    for (name, table) in declarer.reader.kept_entries(section) {
        let declaration =
            webhooks::check_name(name).and_then(|()| read_route(table, declarer.reader));
        declarer.declare_with(declarer.address(KIND, name), table, declaration);
    }
}

fn read_route(table: &Node, reader: &Reader) -> Result<(Webhook, Spec)> {
    let fields: RouteFields = reader.parse_beside(table, &[SECRET]);
    let mut route = webhooks::normalized(State::of(fields).parse().unwrap_or_default());
    let mut spec = Spec::Complete;
    match table.get(SECRET) {
        Some(source) if source.is_table() => {
            spec =
                Spec::Secret { field: Some(SECRET), source: SecretSource::read(source, reader)? };
            route.insert(SECRET.into(), MASK.into());
        }
        Some(text) => {
            route.insert(SECRET.into(), text.text()?.into());
        }
        None => {}
    }
    webhooks::check(&route)?;
    Ok((Webhook(route), spec))
}

/// The route's fields, less those at their default. Without a `secret`, that is the machine's own.
#[derive(PartialEq, Serialize, Deserialize)]
pub struct Webhook(Map<String, Value>);

impl Webhook {
    fn texts(&self, field: &str) -> Vec<String> {
        self.0.get(field).and_then(|list| Vec::deserialize(list).ok()).unwrap_or_default()
    }
}

impl Kind for Webhook {
    fn info(&self) -> &'static KindInfo {
        INFO
    }

    fn state(&self) -> State {
        State::of(self)
    }

    fn with_state(&self, state: &State) -> Option<Resource> {
        state.parse::<Self>().map(Resource::from)
    }

    fn summary(&self, address: &Address) -> String {
        let events = self.texts("events");
        let events = if events.is_empty() { "any event".into() } else { some_of(events) };
        format!("/webhooks/{}, on {events}", address.name)
    }

    fn needs(&self, address: &Address) -> Vec<Need> {
        let mut needs = skill::needs(&address.profile, &self.texts("skills"));
        let script = self.0.get("script").and_then(Value::as_str);
        needs.extend(script.map(|script| file::script_need(address, script)));
        needs
    }

    /// With a script, a request from outside starts a program.
    fn runs_code(&self, _address: &Address, _reason: Reason) -> bool {
        self.0.contains_key("script")
    }

    fn loosens(&self, _address: &Address, _is_removed: bool) -> bool {
        false
    }

    fn check_revealed(&self, _address: &Address) -> Result<()> {
        webhooks::check(&self.0)
    }
}

impl Entry for Webhook {
    type File = Webhooks;
    const INFO: &'static KindInfo = INFO;
    const SECTIONS: &'static [Section] = &[SECTION];

    fn paths(address: &Address, context: Context) -> Vec<PathBuf> {
        vec![webhooks::path(&context.layout.home(address))]
    }

    fn get(&self, routes: &Webhooks, address: &Address) -> Option<Value> {
        let mut route = routes.get(&address.name)?;
        route.retain(|field, _| is_public_field(field) || self.0.contains_key(field));
        Some(route.into())
    }

    fn set(&self, routes: &mut Webhooks, address: &Address, _last: Option<&Self>) -> Result<()> {
        routes.set(&address.name, &self.0, Timestamp::now())
    }

    fn remove(&self, routes: &mut Webhooks, address: &Address) {
        routes.remove(&address.name);
    }

    fn stand_in(_address: &Address, _home: &Path, _files: &FileCache) -> Option<Self> {
        Some(Self(Map::new()))
    }

    fn list(_kind: &'static KindId, inventory: &Inventory) -> Result<Vec<Candidate>> {
        let routes = inventory.files.read::<Webhooks>(webhooks::path(&inventory.home()))?;
        let mut candidates = Vec::new();
        for name in routes.names() {
            let mut route = routes.get(name).unwrap_or_default();
            route.shift_remove(SECRET);
            let unknown =
                Vec::from_iter(route.keys().filter(|field| !is_public_field(field)).cloned());
            route.retain(|field, _| is_public_field(field));
            let candidate = inventory.candidate(KIND, name, |address| {
                let item = Item::new(address, &[SECTION.key, name], route);
                Ok(item.shaped(ItemShape::Table { secret_fields: &[SECRET] }))
            });
            let left_out = inventory.unknown_fields(&candidate.address, &unknown);
            candidates.push(candidate);
            candidates.extend(left_out);
        }
        Ok(candidates)
    }

    /// A route that is deleted takes along its generated secret, which no state shows.
    fn inspect(
        &self,
        routes: &Webhooks,
        subject: Subject,
        _context: Context,
        observation: &mut Observation,
    ) -> Result<()> {
        if subject.desired.is_none() {
            observation.plain = routes.get(&subject.address.name).map(Secret::new);
        }
        Ok(())
    }

    fn advise(&self, address: &Address, advisor: &mut Advisor) {
        let context = advisor.context;
        let keys = webhooks::ENABLED_SETTING.map(String::from);
        let declared = context.desired.resources.get(&setting::address(&address.profile, &keys));
        let config = context.files.read::<Config>(config::path(&context.layout.home(address)));
        let is_set = match declared {
            Some(setting) => setting.state() == State::of(true),
            None => config.is_ok_and(|config| config.get(&keys) == Some(&Value::Bool(true))),
        };
        if !is_set && !env::is_provided(webhooks::ENABLED_VARIABLE, address, context) {
            let text = format!("the gateway serves no route until {} is true", keys.join("."));
            advisor.warn(address, "platform-off", text);
        }
    }
}

fn is_public_field(field: &str) -> bool {
    field != SECRET && webhooks::FIELDS.contains(&field)
}
