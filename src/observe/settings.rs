//! Observes the resources that are one entry of a shared file.

use super::{Found, Observer, ProfileView, Subject};
use crate::base::error::{Error, Result};
use crate::hermes::config;
use crate::hermes::cron::Job;
use crate::resource::{Address, Resource, State};
use crate::secret;

pub fn tap(view: &ProfileView, address: &Address, path: &str) -> Result<Found> {
    Ok(Found::replaceable(view.taps()?.get(&address.name, path).map(State::of)))
}

pub fn variable(view: &ProfileView, address: &Address, salt: &str) -> Result<Found> {
    let entry = view.env()?.get(&address.name);
    let repair = entry.as_ref().filter(|entry| !entry.portable);
    Ok(Found {
        repair: repair.map(|_| "Hermes's two parsers read its line differently".into()),
        state: entry.map(|entry| State::of(secret::seal(&entry.value, salt))),
        ..Found::default()
    })
}

pub fn setting(observer: &Observer, subject: Subject, path: &[String]) -> Result<Found> {
    let view = observer.view(subject.address);
    let config = view.config()?;
    let is_ours = |path| {
        observer.last.resources.contains_key(&Address::of_setting(&subject.address.profile, path))
    };
    if let Some(start) =
        config.obstacle(path).filter(|at| subject.desired.is_some() && !is_ours(at))
    {
        let (start, file) = (start.join("."), config::path(&view.home));
        return Err(Error::new(format!("`{start}` in {} is not a mapping", file.display()))
            .about(subject.address)
            .help(format!("make it one, or declare `{start}` as a whole")));
    }
    let key = path.last().map_or("", String::as_str);
    let salt = &observer.last.salt;
    let value = config.get(path).map(|value| {
        let value = secret::seal_setting(key, value, salt);
        let mut ours = [subject.desired, subject.last].into_iter().flatten().map(Resource::state);
        match ours.any(|state| state.value() == Some(&value)) {
            true => value,
            false => view.secrets().seal_foreign(&value, salt),
        }
    });
    let blocked = view.config_block(|| match subject.desired {
        Some(Resource::Setting { value, .. }) => {
            format!("set {} to {}", subject.address.name, secret::masked(value))
        }
        _ => format!("remove {}", subject.address.name),
    });
    Ok(Found { blocked, ..Found::replaceable(value.map(State::Value)) })
}

pub fn member(view: &ProfileView, subject: Subject) -> Result<Found> {
    let (config, member) = (view.config()?, &subject.address.name);
    let Some(list) = subject.address.kind.list() else {
        return Ok(Found::default());
    };
    let name = list.path().join(".");
    Ok(Found {
        note: config.repairs(&[list]),
        blocked: view.config_block(|| match subject.desired {
            Some(_) => format!("add {member:?} to {name}"),
            None => format!("remove {member:?} from {name}"),
        }),
        ..Found::replaceable(config.contains(list, member).then(|| State::of(true)))
    })
}

pub fn job(view: &ProfileView, subject: Subject, job: &Job) -> Result<Found> {
    let jobs = view.jobs()?;
    let seen_as = |job: &Job| jobs.get(&subject.address.name, job).map(State::of);
    let as_last = if let Some(Resource::Cron(last)) = subject.last { seen_as(last) } else { None };
    Ok(Found { state: seen_as(job), as_last, ..Found::default() })
}
