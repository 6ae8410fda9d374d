//! The edits to files of which we own some entries: taps, variables, jobs and descriptions.

use jiff::Timestamp;
use serde_json::Value;

use super::{Batch, Document, Phase};
use crate::base::error::Error;
use crate::hermes::cron::{self, Jobs};
use crate::hermes::dotenv::DotEnv;
use crate::hermes::kanban::{self, BoardPaths};
use crate::hermes::taps::{self, Taps};
use crate::hermes::{home, json};
use crate::plan::Change;
use crate::resource::{Kind, Resource, State};
use crate::secret;
use crate::state::Ledger;

impl<'a> Batch<'a> {
    fn writes(&self, kind: Kind) -> Option<Vec<&'a Change<'a>>> {
        self.pick(|change| change.address.kind == kind && change.action.writes())
    }
}

pub fn description<'a>(batch: &Batch<'a>) -> Option<Document<'a>> {
    let Resource::Profile { description: Some(description) } =
        batch.writes(Kind::Profile)?[0].desired?
    else {
        return None;
    };
    let path = home::profile_yaml(&batch.home);
    let document = batch.document(path.clone(), move |text| {
        home::with_description(text.unwrap_or_default(), description, &path).map(Some)
    });
    Some(document.in_phase(Phase::First))
}

pub fn taps<'a>(batch: &Batch<'a>) -> Option<Document<'a>> {
    let changes = batch.writes(Kind::Tap)?;
    let priors = &batch.survey.last.priors;
    let file = taps::path(&home::skills_dir(&batch.home));
    let document = batch.document(file.clone(), move |text| {
        let mut taps = Taps::parse(text, &file)?;
        for change in &changes {
            let repo = &change.address.name;
            match (change.desired, change.last) {
                (Some(Resource::Tap { path }), Some(Resource::Tap { path: old })) => {
                    taps.set(repo, old, path)
                }
                (Some(Resource::Tap { path }), _) => taps.set(repo, path, path),
                (_, Some(Resource::Tap { path })) => {
                    match priors.get(change.address).and_then(Value::as_str) {
                        Some(prior) => taps.set(repo, path, prior),
                        None => taps.remove(repo, path),
                    }
                }
                _ => {}
            }
        }
        json::render(&taps).map(Some)
    });
    Some(document.locked_beside().in_phase(Phase::First))
}

pub fn variables<'a>(batch: &Batch<'a>) -> Option<Document<'a>> {
    let changes = batch.writes(Kind::Env)?;
    let (secrets, Ledger { salt, claimed, .. }) = (&batch.goal.desired.secrets, &batch.survey.last);
    let document = batch.document(home::env_path(&batch.home), move |text| {
        let mut env = DotEnv::parse(text.unwrap_or_default());
        for change in &changes {
            let name = &change.address.name;
            let present = env.get(name).map(|entry| State::of(secret::seal(&entry.value, salt)));
            let written = change.last.filter(|_| !claimed.contains(change.address));
            let mut ours = [change.desired, written].into_iter().flatten().map(Resource::state);
            // Somebody else's secret is kept where it is, since no other place may hold one.
            if present.is_some_and(|present| !ours.any(|state| state == present)) {
                env.comment_out(name);
            }
            match secrets.get(change.address).and_then(|value| value.as_str()) {
                Some(value) => env.set(name, value),
                None if change.desired.is_none() => env.remove(name),
                None => return Err(Error::new("its value is not known").about(change.address)),
            }
        }
        Ok(Some(env.render()))
    });
    Some(document.private())
}

pub fn jobs<'a>(batch: &Batch<'a>) -> Option<Document<'a>> {
    let changes = batch.writes(Kind::Cron)?;
    let path = cron::path(&batch.home);
    let document = batch.document(path.clone(), move |text| {
        let mut jobs = text.map_or(Ok(Jobs::default()), |text| Jobs::parse(text, &path))?;
        let now = Timestamp::now();
        for change in &changes {
            let Some(Resource::Cron(job)) = change.resource() else { continue };
            if jobs.get(&change.address.name, job).map(State::of) != change.found.state {
                return Err(Error::new("somebody changed it since the plan was made")
                    .about(change.address)
                    .help("run again"));
            }
            match change.desired {
                Some(_) => jobs.set(&change.address.name, job, now),
                None => jobs.remove(&change.address.name),
            }
        }
        Ok(Some(jobs.render(now)))
    });
    Some(Document { lock: Some(cron::lock_path(&batch.home)), ..document.private() })
}

pub fn boards<'a>(batch: &Batch<'a>) -> Vec<Document<'a>> {
    let changes = batch.writes(Kind::Board).unwrap_or_default().into_iter();
    let documents = changes.filter_map(|change| {
        let (slug, Resource::Board(fields)) = (&change.address.name, change.desired?) else {
            return None;
        };
        let path = BoardPaths::new(&batch.survey.layout.root, slug).metadata;
        Some(batch.document(path.clone(), move |text| {
            let mut metadata = kanban::new_metadata(slug, Timestamp::now().as_second());
            metadata.extend(json::parse_object(text, &path)?);
            metadata.extend(fields.clone());
            Ok(Some(kanban::render_metadata(&metadata)))
        }))
    });
    documents.collect()
}
