//! `[env]`: single entries of a profile's `.env`. Every value counts as a secret.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::safeguards;
use crate::base::error::{Error, Result};
use crate::hermes::dotenv::{self, DotEnv};
use crate::hermes::{config, home};
use crate::model::{Address, KindId, Naming, Reason, State};
use crate::resource::{
    Adoption, Advisor, Backup, Candidate, Context, Declarer, Entry, FileCache, Inventory, Item,
    Kind, KindInfo, Layering, Level, Need, Observation, Purpose, Resource, SecretSource, Secrets,
    Section, Spec, Subject, WhenDifferent, WhenUndeclared,
};
use crate::secret;
use crate::secret::MASK;
use crate::syntax::{Node, schema};

pub const KIND: &KindId = &KindId { word: "env", order: 100, naming: Naming::Text, format: 1 };

const INFO: &KindInfo = &KindInfo {
    tag: "env",
    ids: &[KIND],
    when_different: WhenDifferent::Conflict,
    when_undeclared: WhenUndeclared::Remove,
    // Somebody else's secret is kept where it is, since no other place may hold one.
    backup: Backup::InPlace,
    secrets: Secrets::Whole,
    adoption: Adoption::Never,
};

const SECTION: Section = Section {
    key: "env",
    about: "Entries of .env.",
    level: Level::Profile,
    is_droppable: false,
    layering: |keys| if keys.is_empty() { Layering::Merge } else { Layering::ReplaceOrDrop },
    schema: || schema::named(SecretSource::schema()),
    read,
};

fn read(section: &Node, declarer: &mut Declarer) {
    for (name, node) in
        declarer.reader.entries(section).into_iter().filter(|(_, node)| !node.is_dropped())
    {
        let declaration = dotenv::check_name(name).and_then(|()| {
            if !node.is_table() {
                return Ok((Variable { value: node.text()? }, Spec::Complete));
            }
            let source = SecretSource::read(node, declarer.reader)?;
            Ok((Variable { value: MASK.into() }, Spec::Secret { field: None, source }))
        });
        declarer.declare_with(declarer.address(KIND, name), node, declaration);
    }
}

/// Whether Hermes will find a value for the variable in the profile of `address`.
pub fn is_provided(name: &str, address: &Address, context: Context) -> bool {
    let Context { files, layout, .. } = context;
    // The administrator's `.env` wins over every profile's.
    let in_a_file = files
        .variable(&config::managed_dir(&layout.environment), name)
        .or_else(|| files.variable(&layout.home(address), name));
    context.desired.resources.contains_key(&Address::new(&address.profile, KIND, name))
        || in_a_file.is_some_and(|value| !value.is_empty())
        || layout.environment.non_empty(name).is_some()
}

/// Warns of the variables that the resource at `address` requires, and will not get.
pub fn warn_if_missing(address: &Address, names: &[impl AsRef<str>], advisor: &mut Advisor) {
    let names = names.iter().map(AsRef::as_ref);
    let missing: Vec<_> =
        names.filter(|name| !is_provided(name, address, advisor.context)).collect();
    if !missing.is_empty() {
        let names = missing.join(", ");
        let text = format!("requires {names}, which nothing provides; declare it in [env]");
        advisor.warn(address, "missing-variable", text);
    }
}

/// Whether a variable is surely no secret: a switch, or a harmless value under a setting's name.
fn is_plain(name: &str, value: &str) -> bool {
    const ENDINGS: [&str; 12] = [
        "_BASE_URL",
        "_ENV",
        "_HOST",
        "_IMAGE",
        "_ITERATIONS",
        "_LEVEL",
        "_MODE",
        "_MODEL",
        "_PORT",
        "_PROVIDER",
        "_SECONDS",
        "_TIMEOUT",
    ];
    if ["true", "false"].contains(&value.to_lowercase().as_str()) {
        return true;
    }
    ENDINGS.iter().any(|ending| name.ends_with(ending))
        && !value.is_empty()
        && value.chars().all(|c| c.is_ascii_alphanumeric() || "-_.:/".contains(c))
        && secret::find_in_value(&[name.to_owned()], &value.into()).is_none()
}

/// The address has its name.
#[derive(PartialEq, Serialize, Deserialize)]
pub struct Variable {
    /// Only its seal is ever stored.
    #[serde(rename = "seal")]
    value: String,
}

impl Kind for Variable {
    fn info(&self) -> &'static KindInfo {
        INFO
    }

    fn state(&self) -> State {
        State::of(&self.value)
    }

    fn with_state(&self, state: &State) -> Option<Resource> {
        Some(Self { value: state.parse()? }.into())
    }

    fn summary(&self, _address: &Address) -> String {
        MASK.into()
    }

    fn needs(&self, _address: &Address) -> Vec<Need> {
        Vec::new()
    }

    fn runs_code(&self, _address: &Address, _reason: Reason) -> bool {
        false
    }

    fn loosens(&self, address: &Address, _is_removed: bool) -> bool {
        safeguards::is_guard_variable(&address.name)
    }

    fn check_revealed(&self, address: &Address) -> Result<()> {
        dotenv::check_entry(&address.name, &self.value)
    }
}

impl Entry for Variable {
    type File = DotEnv;
    const INFO: &'static KindInfo = INFO;
    const SECTIONS: &'static [Section] = &[SECTION];

    fn paths(address: &Address, context: Context) -> Vec<PathBuf> {
        vec![home::env_path(&context.layout.home(address))]
    }

    fn get(&self, env: &DotEnv, address: &Address) -> Option<Value> {
        env.get(&address.name).map(|variable| variable.value.into())
    }

    fn set(&self, env: &mut DotEnv, address: &Address, _last: Option<&Self>) -> Result<()> {
        env.set(&address.name, &self.value);
        Ok(())
    }

    fn remove(&self, env: &mut DotEnv, address: &Address) {
        env.remove(&address.name);
    }

    fn keep_in_file(env: &mut DotEnv, address: &Address) -> Result<()> {
        env.comment_out(&address.name);
        Ok(())
    }

    fn stand_in(_address: &Address, _home: &Path, _files: &FileCache) -> Option<Self> {
        Some(Self { value: MASK.into() })
    }

    fn list(_kind: &'static KindId, inventory: &Inventory) -> Result<Vec<Candidate>> {
        let env = inventory.files.read::<DotEnv>(home::env_path(&inventory.home()))?;
        let candidates = env.names().map(|name| {
            inventory.candidate(KIND, name, |address| {
                if inventory.purpose == Purpose::Import
                    && let Some(variable) = env.get(name)
                    && variable.portable
                    && is_plain(name, &variable.value)
                {
                    return Ok(Item::new(address, &[SECTION.key, name], variable.value));
                }
                Err(Error::new("a variable may be a secret")
                    .help(format!("under [env], write {name} = {{ from_env = \"{name}\" }}")))
            })
        });
        Ok(candidates.collect())
    }

    fn inspect(
        &self,
        env: &DotEnv,
        subject: Subject,
        _context: Context,
        observation: &mut Observation,
    ) -> Result<()> {
        if env.get(&subject.address.name).is_some_and(|variable| !variable.portable) {
            observation.repair = Some("Hermes's two parsers read its line differently".into());
        }
        Ok(())
    }

    fn advise(&self, address: &Address, advisor: &mut Advisor) {
        let Context { files, layout, .. } = advisor.context;
        let path = home::env_path(&config::managed_dir(&layout.environment));
        if files.read::<DotEnv>(path.clone()).is_ok_and(|env| env.get(&address.name).is_some()) {
            advisor.warn(address, "pinned", format!("{} pins it, and wins", path.display()));
        }
    }
}
