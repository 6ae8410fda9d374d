//! Looks at a plugin: its files, if they are ours, and whether it is turned on.

use serde_json::json;

use super::kind::{KIND, Plugin, Switch};
use crate::base::error::Result;
use crate::hermes::config::{self, Config};
use crate::hermes::plugins::{self, Provenance, list_for};
use crate::kinds::setting::read_only_advice;
use crate::model::{Address, Profile, State, Unmanaged};
use crate::resource::{
    BUILTIN_SOURCE, Context, Location, Observation, Ownership, Subject, Undeclared, obstacle,
};
use crate::tree::installed::Installed;

pub fn observe(subject: Subject, context: Context) -> Result<Observation> {
    let (key, home) = (&subject.address.name, context.layout.home(subject.address));
    let Some(switch) = Switch::of(subject.resource(), &home, key)? else {
        return Ok(Observation::default());
    };
    let config = context.files.read::<Config>(config::path(&home))?;
    let status = switch.identity.status(&config);
    let (desired, last) = (subject.desired_as::<Plugin>(), subject.last_as::<Plugin>());

    let mut observation = Observation::of(status.map(State::of));
    if last.or(desired).is_some() {
        let root = plugins::dir(&home);
        let Installed { digest, kept } = context.examine(&root.join(key), &subject.expected())?;
        observation.kept = kept;
        if subject.get::<Plugin>().is_some() {
            observation.state = digest.map(State::Content);
        } else {
            observation.repair = Some("its files are no longer declared".into());
        }
        observation.blocked = obstacle(&root, key);
        observation.location = Some(Location::new(root.join(key), root));
    }
    // An installed plugin that neither list names is off.
    let status = if desired.is_some() && observation.state.is_some() {
        status.or(Some(false))
    } else {
        status
    };
    if let Some(plugin) = desired {
        if status != Some(plugin.enabled) {
            let change = if plugin.enabled { "gets enabled" } else { "gets disabled" };
            observation.repair = Some(change.into());
        }
        let pin = plugin.origin.pin();
        if pin.is_some() {
            let records = context.files.read::<Provenance>(Provenance::path(&home))?;
            observation.is_unrecorded = records.get(key) != pin;
        }
        // A plugin takes no patches, so an edit can only go back to a local source.
        observation.cannot_be_adopted = pin.is_some() || plugin.origin.source == BUILTIN_SOURCE;
    }

    let (list, other) = (list_for(switch.enabled), list_for(!switch.enabled));
    let name = list.path().join(".");
    if subject.desired.is_some() && status != Some(switch.enabled) {
        observation.note = config.repairs(&[list, other]);
        let by_hand = || match status {
            Some(_) => format!("move `{key}` from {} to {name}", other.path().join(".")),
            None => format!("add `{key}` to {name}"),
        };
        observation.blocked = observation.blocked.or_else(|| read_only_advice(&home, by_hand));
    } else if subject.desired.is_none() && last.is_none() {
        observation.blocked = read_only_advice(&home, || format!("remove `{key}` from {name}"));
        if context.is_leaving_and_claimed(subject.address) {
            observation.foreign_record = Some(json!({ name: [key] }));
        }
    }
    Ok(observation)
}

/// Every installed plugin. Those that are declared have their addresses already, and are dropped.
pub fn undeclared(context: Context) -> Result<Vec<Undeclared>> {
    if context.desired.unmanaged == Unmanaged::Keep {
        return Ok(Vec::new());
    }
    installed_in(context.desired.profiles(), Ownership::Unmanaged, context)
}

pub fn denied(context: Context) -> Result<Vec<Undeclared>> {
    let mut found = Vec::new();
    for plugin in installed_in(context.profiles_in_home()?, Ownership::Denied, context)? {
        let (address, path) = (&plugin.addresses[0], &plugin.location.path);
        // A recall goes on where a record cannot be read.
        let records = context
            .files
            .read::<plugins::Provenance>(plugins::Provenance::path(&context.layout.home(address)))
            .ok();
        let source = records.and_then(|records| {
            Some(records.get(&address.name)?.0.replace('#', "/").replacen(".git/", "/", 1))
        });
        let source = source.map(|url| {
            url.trim_start_matches("https://github.com/").trim_end_matches(".git").to_owned()
        });
        if context.is_denied(address, address.member(), path, (source, None))? {
            found.push(plugin);
        }
    }
    Ok(found)
}

fn installed_in(
    profiles: Vec<Profile>,
    ownership: Ownership,
    context: Context,
) -> Result<Vec<Undeclared>> {
    let mut found = Vec::new();
    for profile in profiles {
        let home = context.layout.profile_dir(&profile);
        let root = plugins::dir(&home);
        for key in plugins::installed(&home)?.iter().filter(|key| !plugins::is_nix_link(key)) {
            found.push(Undeclared {
                addresses: vec![Address::new(&profile, KIND, key)],
                location: Location::new(root.join(key), root.clone()),
                ownership,
                blocked: obstacle(&root, key),
                has_namesake: false,
            });
        }
    }
    Ok(found)
}
