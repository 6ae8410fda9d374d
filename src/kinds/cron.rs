//! `[cron]`: recurring jobs. Their history and other run-time fields stay Hermes's.

use std::path::PathBuf;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{file, skill};
use crate::base::error::Result;
use crate::hermes::cron::{self, Job, Jobs};
use crate::model::{Address, KindId, Naming, Reason, State};
use crate::resource::{
    Adoption, Advisor, Backup, Candidate, Context, Declarer, Entry, Inventory, Item, ItemShape,
    Kind, KindInfo, Layering, Level, Need, Resource, Secrets, Section, WhenDifferent,
    WhenUndeclared,
};
use crate::syntax::{FilePath, Name, Node, schema};

const KIND: &KindId = &KindId { word: "cron", order: 150, naming: Naming::Text, format: 1 };

/// Hermes calls a job that was given no name by this many characters of its prompt.
const DEFAULT_NAME_LENGTH: usize = 50;

const INFO: &KindInfo = &KindInfo {
    tag: "cron",
    ids: &[KIND],
    when_different: WhenDifferent::Conflict,
    when_undeclared: WhenUndeclared::Remove,
    backup: Backup::Copy,
    secrets: Secrets::Detected,
    adoption: Adoption::Allowed,
};

const SECTION: Section = Section {
    key: "cron",
    about: "Recurring jobs.",
    level: Level::Profile,
    layering: Layering::merged,
    schema: || schema::named(vec![schema::of::<JobFields>(), schema::dropped()]),
    read,
};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct JobFields {
    /// Cron fields, or `every 2h`.
    schedule: Option<String>,
    /// What the agent is asked.
    prompt: String,
    /// Skills to load first.
    skills: Vec<Name>,
    /// The model.
    model: Option<Name>,
    /// Its provider.
    provider: Option<Name>,
    /// Its endpoint.
    base_url: Option<Name>,
    /// A file in scripts/ to run first.
    script: Option<Name>,
    /// Where the output goes.
    deliver: Option<Name>,
    /// The working directory.
    workdir: Option<FilePath>,
    /// Only run the script.
    no_agent: bool,
    /// Jobs whose output it is given.
    context_from: Vec<Name>,
    /// The toolsets that it may use.
    enabled_toolsets: Vec<Name>,
    /// Add its output to the chat's session.
    attach_to_session: Option<bool>,
    /// Left out, pausing is Hermes's.
    enabled: Option<bool>,
}

fn read(section: &Node, declarer: &mut Declarer) {
    let reader = declarer.reader;
    let names = |names: Vec<Name>| names.into_iter().map(String::from).collect();
    for (name, table) in reader.kept_entries(section) {
        let fields: JobFields = reader.parse(table);
        let Some(typed) = reader.require(table, "schedule", fields.schedule) else { continue };
        let Some(schedule) = reader.check_field(table, "schedule", cron::parse_schedule(&typed))
        else {
            continue;
        };
        let job = Job {
            schedule,
            prompt: fields.prompt,
            skills: names(fields.skills),
            model: fields.model.map(String::from),
            provider: fields.provider.map(String::from),
            base_url: fields.base_url.map(String::from),
            script: fields.script.map(String::from),
            deliver: fields.deliver.map(String::from),
            workdir: fields.workdir.map(String::from),
            no_agent: fields.no_agent,
            context_from: names(fields.context_from),
            enabled_toolsets: names(fields.enabled_toolsets),
            attach_to_session: fields.attach_to_session,
            enabled: fields.enabled,
        };
        declarer.declare(declarer.address(KIND, name), table, job.check().map(|()| CronJob(job)));
    }
}

#[derive(PartialEq, Serialize, Deserialize)]
pub struct CronJob(Job);

impl Kind for CronJob {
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
        self.0.schedule.clone()
    }

    fn needs(&self, address: &Address) -> Vec<Need> {
        let mut needs = skill::needs(&address.profile, &self.0.skills);
        needs.extend(self.0.script.iter().map(|script| file::script_need(address, script)));
        needs
    }

    /// Its script is a file, which is marked when that is written.
    fn runs_code(&self, _address: &Address, _reason: Reason) -> bool {
        false
    }
}

impl Entry for CronJob {
    type File = Jobs;
    const INFO: &'static KindInfo = INFO;
    const SECTIONS: &'static [Section] = &[SECTION];

    fn paths(address: &Address, context: Context) -> Vec<PathBuf> {
        vec![cron::path(&context.layout.home(address))]
    }

    fn get(&self, jobs: &Jobs, address: &Address) -> Option<Value> {
        jobs.get(&address.name, &self.0).map(|job| json!(job))
    }

    fn set(&self, jobs: &mut Jobs, address: &Address, _last: Option<&Self>) -> Result<()> {
        jobs.set(&address.name, &self.0, Timestamp::now());
        Ok(())
    }

    fn remove(&self, jobs: &mut Jobs, address: &Address) {
        jobs.remove(&address.name);
    }

    fn list(_kind: &'static KindId, inventory: &Inventory) -> Result<Vec<Candidate>> {
        let jobs = inventory.files.read::<Jobs>(cron::path(&inventory.home()))?;
        let candidates = jobs.all().into_iter().map(|(name, job)| {
            let mut candidate = inventory.candidate(KIND, &name, |address| {
                Ok(Item::new(address, &[SECTION.key, &name], json!(job?)).shaped(ItemShape::TABLE))
            });
            if candidate.item.is_err() {
                candidate.address.name = inventory.known.mask_name(&name, DEFAULT_NAME_LENGTH);
            }
            candidate
        });
        Ok(candidates.collect())
    }

    /// Jobs may take context from each other in a circle, so these are no `needs`.
    fn advise(&self, address: &Address, advisor: &mut Advisor) {
        let context = advisor.context;
        for source in &self.0.context_from {
            let jobs = context.files.read::<Jobs>(cron::path(&context.layout.home(address)));
            let is_there = source == cron::SELF || jobs.is_ok_and(|jobs| jobs.has(source));
            if !context.will_exist(&Address::new(&address.profile, KIND, source), is_there) {
                let text = format!("takes context from `{source}`, but there is no such job");
                advisor.warn(address, "missing-job", text);
            }
        }
    }
}
