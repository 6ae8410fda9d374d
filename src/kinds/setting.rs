//! `[config]`: any key of `config.yaml`, owned leaf by leaf.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::file;
use super::safeguards;
use crate::base::error::{Error, Result};
use crate::base::warning::Warning;
use crate::hermes::config::{self, Config, List};
use crate::hermes::dotenv::DotEnv;
use crate::hermes::{chosen, home, soul};
use crate::model::{self, Address, KindId, Naming, Profile, Reason, State};
use crate::resource::{
    Adoption, Advisor, Backup, Candidate, Change, Context, Declarer, Entry, FileCache, Inventory,
    Item, Kind, KindInfo, Layering, Ledger, Level, Need, Observation, Obstacle, Resource, Secrets,
    Section, Subject, WhenDifferent, WhenUndeclared,
};
use crate::secret;
use crate::syntax::Node;
use crate::yaml;

pub const KIND: &KindId = &KindId { word: "config", order: 110, naming: Naming::Keys, format: 1 };

const INFO: &KindInfo = &KindInfo {
    tag: "setting",
    ids: &[KIND],
    when_different: WhenDifferent::Overwrite,
    when_undeclared: WhenUndeclared::Restore,
    backup: Backup::CopyIfLong,
    secrets: Secrets::Detected,
    adoption: Adoption::Allowed,
};

const SECTION: Section = Section {
    key: "config",
    about: "Any key of config.yaml, owned leaf by leaf.",
    level: Level::Profile,
    is_droppable: false,
    layering: Layering::merged,
    schema: || json!({ "type": ["object", "null"] }),
    read,
};

/// Another section of the manifest, and the list in `config.yaml` whose members it owns.
const LIST_OWNERS: [(&str, List); 5] = [
    ("trusted_project_dirs", List::TrustedProjectDirs),
    ("external_dirs", List::ExternalDirs),
    ("disabled_skills", List::DisabledSkills),
    ("plugins", List::EnabledPlugins),
    ("plugins", List::DisabledPlugins),
];

fn read(section: &Node, declarer: &mut Declarer) {
    for (key, node) in declarer.reader.entries(section) {
        if key.contains('.') {
            let error =
                Error::new(format!("`{key}` is one key with a dot, which Hermes does not read"))
                    .help("nest its parts; in TOML, leaving out the quotes does that");
            declarer.reader.fail(&node.key_place(), error);
        } else {
            read_leaves(vec![key.to_owned()], node, declarer);
        }
    }
}

fn read_leaves(path: Vec<String>, node: &Node, declarer: &mut Declarer) {
    let address = address(&declarer.profile, &path);
    // A later layer drops a server in this way. Hermes itself fails on one that is no table.
    if matches!(&path[..], [top, _] if top == "mcp_servers") && node.is_false() {
        return;
    }
    if !node.is_table() && !node.is_null() {
        let setting = refuse_owned_list(&path, declarer.scope);
        let setting = setting.map(|()| Setting { path, value: node.value() });
        return declarer.declare(address, node, setting);
    }
    if node.is_spelt_empty() {
        let position = node.key_place().position();
        let text = format!(
            "{position}: {address} is empty, so it is not managed; give it a value, or leave it out"
        );
        declarer.declared.warnings.push(Warning::new("empty-setting", text));
    }
    for (key, child) in node.entries() {
        read_leaves([&path[..], &[key.to_owned()]].concat(), child, declarer);
    }
}

fn refuse_owned_list(path: &[String], scope: &Node) -> Result<()> {
    for (key, list) in LIST_OWNERS.iter().filter(|(key, _)| scope.get(key).is_some()) {
        let list = list.path();
        if list.starts_with(path) || path.starts_with(&list) {
            return Err(Error::new(format!("`{key}` already manages {}", list.join(".")))
                .help(format!("list its members under `{key}` alone")));
        }
    }
    Ok(())
}

/// The address of the setting at `path`. A key that holds a dot is quoted, as in TOML.
pub fn address(profile: &Profile, path: &[String]) -> Address {
    let quoted =
        |key: &String| if key.contains(['.', '"']) { format!("{key:?}") } else { key.clone() };
    Address::new(profile, KIND, path.iter().map(quoted).collect::<Vec<_>>().join("."))
}

/// The settings that Hermes wrote by itself: its bookkeeping, and its defaults. A file that cannot
/// be read has none, and is reported when its kind is listed.
pub fn unchosen(inventory: &Inventory) -> HashSet<Address> {
    let config = inventory.files.read::<Config>(config::path(&inventory.home()));
    let env = inventory.files.read::<DotEnv>(home::env_path(&inventory.home()));
    let (Ok(config), Ok(env)) = (config, env) else { return HashSet::new() };
    let mut unchosen = HashSet::new();
    for (path, value) in config.leaves() {
        let hermes = inventory.upstream.installed_hermes();
        let is_default =
            hermes.is_some_and(|hermes| chosen::is_default(&path, value, &hermes.defaults, &env));
        if is_default || chosen::is_bookkeeping(&path) {
            unchosen.insert(address(inventory.profile, &path));
        }
    }
    unchosen
}

/// If `config.yaml` cannot be edited: what to do by hand, and where.
pub fn read_only_advice(home: &Path, by_hand: impl FnOnce() -> String) -> Option<Obstacle> {
    let target = config::read_only_target(home)?;
    let why =
        format!("config.yaml links to the read-only {}; there, {}", target.display(), by_hand());
    Some(Obstacle::new(why))
}

/// Warns if the administrator's file has the key. That wins leaf by leaf, and a list is one leaf.
pub fn warn_if_pinned(address: &Address, path: &[String], advisor: &mut Advisor) {
    let Context { files, layout, .. } = advisor.context;
    let file = config::path(&config::managed_dir(&layout.environment));
    if file.exists()
        && let Ok(managed) = files.read::<Config>(file.clone())
        && (managed.get(path).is_some() || managed.obstacle(path).is_some())
    {
        let text = format!("{} pins {}, and wins", file.display(), path.join("."));
        advisor.warn(address, "pinned", text);
    }
}

/// Fails if `config.yaml` has a value where `path` needs a mapping, unless we put it there.
pub fn check_way_to(
    path: &[String],
    config: &Config,
    subject: Subject,
    context: Context,
) -> Result<()> {
    let Some(start) = config.obstacle(path) else { return Ok(()) };
    let is_ours = context.last.resources.contains_key(&address(&subject.address.profile, start));
    if subject.desired.is_none() || is_ours {
        return Ok(());
    }
    let (start, file) = (start.join("."), config::path(&context.layout.home(subject.address)));
    Err(Error::new(format!("`{start}` in {} is not a mapping", file.display()))
        .about(subject.address)
        .help(format!("make it one, or declare `{start}` as a whole")))
}

#[derive(PartialEq, Serialize, Deserialize)]
pub struct Setting {
    pub path: Vec<String>,
    pub value: Value,
}

impl Kind for Setting {
    fn info(&self) -> &'static KindInfo {
        INFO
    }

    fn state(&self) -> State {
        State::Value(self.value.clone())
    }

    fn with_state(&self, state: &State) -> Option<Resource> {
        Some(Self { path: self.path.clone(), value: state.value()?.clone() }.into())
    }

    fn summary(&self, _address: &Address) -> String {
        model::shown(&self.value)
    }

    fn needs(&self, _address: &Address) -> Vec<Need> {
        Vec::new()
    }

    fn runs_code(&self, _address: &Address, _reason: Reason) -> bool {
        config::holds_command(&self.path)
    }

    fn loosens(&self, address: &Address, is_removed: bool) -> bool {
        safeguards::setting_loosens(&address.name, (!is_removed).then_some(&self.value))
    }

    fn keys(&self, _address: &Address) -> Vec<String> {
        self.path.clone()
    }
}

impl Entry for Setting {
    type File = Config;
    const INFO: &'static KindInfo = INFO;
    const SECTIONS: &'static [Section] = &[SECTION];

    fn paths(address: &Address, context: Context) -> Vec<PathBuf> {
        vec![config::path(&context.layout.home(address))]
    }

    fn get(&self, config: &Config, _address: &Address) -> Option<Value> {
        config.get(&self.path).cloned()
    }

    fn set(&self, config: &mut Config, _address: &Address, _last: Option<&Self>) -> Result<()> {
        config.set(&self.path, self.value.clone());
        Ok(())
    }

    fn remove(&self, config: &mut Config, _address: &Address) {
        config.unset(&self.path);
    }

    fn stand_in(address: &Address, home: &Path, files: &FileCache) -> Option<Self> {
        let config = files.read::<Config>(config::path(home)).ok()?;
        let mut paths = config.leaves().into_iter().map(|(path, _)| path);
        let path = paths.find(|path| self::address(&address.profile, path) == *address)?;
        Some(Self { path, value: Value::Null })
    }

    fn list(_kind: &'static KindId, inventory: &Inventory) -> Result<Vec<Candidate>> {
        let config = inventory.files.read::<Config>(config::path(&inventory.home()))?;
        let mut candidates = Vec::new();
        for (path, value) in config.leaves() {
            let name = address(inventory.profile, &path).name;
            candidates.push(inventory.candidate(KIND, &name, |address| {
                if let Some(new) = legacy_key_moves_to(&name) {
                    return Err(Error::new("Hermes moves this key when it saves")
                        .help(format!("declare {new}")));
                }
                if yaml::opaque_text(value).is_some() {
                    return Err(
                        Error::new("it is a date or the like").help("quote it in config.yaml")
                    );
                }
                let keys: Vec<_> =
                    [SECTION.key].into_iter().chain(path.iter().map(String::as_str)).collect();
                Ok(Item::new(address, &keys, value.clone()))
            }));
        }
        Ok(candidates)
    }

    fn inspect(
        &self,
        config: &Config,
        subject: Subject,
        context: Context,
        observation: &mut Observation,
    ) -> Result<()> {
        check_way_to(&self.path, config, subject, context)?;
        let name = &subject.address.name;
        observation.blocked =
            read_only_advice(&context.layout.home(subject.address), || match subject.desired {
                Some(_) => format!("set {name} to {}", secret::masked(&self.value)),
                None => format!("remove {name}"),
            });
        Ok(())
    }

    fn advise(&self, address: &Address, advisor: &mut Advisor) {
        if let Some(new) = legacy_key_moves_to(&address.name) {
            let text =
                format!("a legacy key that Hermes moves to {new} when it saves; declare that");
            advisor.warn(address, "legacy-key", text);
        }
        warn_if_pinned(address, &self.path, advisor);
        match (address.name.as_str(), self.value.as_str()) {
            ("display.skin", Some(skin)) if !soul::BUILT_IN_SKINS.contains(&skin) => {
                file::warn_if_missing(address, skin, &soul::skin_file(skin), advisor);
            }
            ("display.pet.slug", Some(pet)) if !pet.is_empty() => {
                file::warn_if_missing(address, pet, &soul::pet_file(pet), advisor);
            }
            _ => {}
        }
    }

    fn unmanaged_value(&self, change: &Change, last: &Ledger) -> Option<Value> {
        value_without_us(&change.address.profile, &self.path, change.observed.value(), last)
    }
}

fn legacy_key_moves_to(name: &str) -> Option<&'static str> {
    config::LEGACY_KEYS.iter().find(|(old, _)| *old == name).map(|(_, new)| *new)
}

/// What would be at `path` had we never written there. A setting above or below it may have been
/// ours until now: if `a.b` replaces our `a`, its earlier value is inside the earlier value of `a`.
fn value_without_us(
    profile: &Profile,
    path: &[String],
    present: Option<&Value>,
    last: &Ledger,
) -> Option<Value> {
    for (above, below) in (1..=path.len()).map(|end| path.split_at(end)) {
        let address = address(profile, above);
        if last.resources.contains_key(&address) {
            let prior = last.priors.get(&address)?;
            return below.iter().try_fold(prior, |value, key| value.get(key)).cloned();
        }
    }
    let Value::Object(entries) = present? else { return present.cloned() };
    let entries = entries.iter().filter_map(|(key, value)| {
        let path = [path, std::slice::from_ref(key)].concat();
        Some((key.clone(), value_without_us(profile, &path, Some(value), last)?))
    });
    Some(entries.collect())
}
