//! Observes a plugin: its files, if they are ours, and whether it is turned on.

use super::{Found, Observer, Subject, skills};
use crate::base::error::Result;
use crate::hermes::plugins::{self, list_for};
use crate::resource::{Resource, State};

pub fn look(observer: &Observer, subject: Subject) -> Result<Found> {
    let (key, view) = (&subject.address.name, observer.view(subject.address));
    let Some((identity, enabled)) = subject.either().and_then(|r| r.switch(&view.home, key)) else {
        return Ok(Found::default());
    };
    let config = view.config()?;
    let status = identity.status(config);
    let [desired, last] = [subject.desired, subject.last].map(|r| r.and_then(Resource::as_plugin));
    let root = plugins::dir(&view.home);
    let path = root.join(key);

    let mut found = Found::replaceable(status.map(State::of));
    let mut installed = [subject.last, subject.desired].into_iter().flatten();
    if let Some(installed) = installed.find(|it| it.as_plugin().is_some()) {
        let digest = observer.stats.digest(&path, &installed.ignored())?;
        let blocked = skills::obstacle(&root, key);
        found = match subject.either() {
            Some(Resource::Switch { .. }) => {
                Found { repair: Some("its files are no longer declared".into()), ..found }
            }
            _ => Found { state: digest.map(State::Content), ..Found::default() },
        };
        found = Found { path: Some(path), blocked, ..found };
    }
    if let Some(plugin) = desired {
        if status != Some(enabled) {
            found.repair = Some(if enabled { "gets enabled" } else { "gets disabled" }.into());
        }
        let pin = plugin.pin();
        found.is_unrecorded = pin.is_some() && view.provenance()?.get(key) != pin;
    }

    let list = list_for(enabled);
    let name = list.path().join(".");
    if subject.desired.is_some() && status != Some(enabled) {
        let other = list_for(!enabled);
        found.note = config.repairs(&[list, other]);
        let by_hand = || match status {
            Some(_) => format!("move `{key}` from {} to {name}", other.path().join(".")),
            None => format!("add `{key}` to {name}"),
        };
        found.blocked = found.blocked.or_else(|| view.config_block(by_hand));
    } else if subject.desired.is_none() && last.is_none() {
        found.blocked = view.config_block(|| format!("remove `{key}` from {name}"));
    }
    Ok(found)
}
