//! `[cron]`: recurring jobs. Their history and other run-time fields stay Hermes's.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{file, skill};
use crate::base::error::{Error, Result};
use crate::hermes::cron::{self, Job, Jobs};
use crate::hermes::screening;
use crate::model::{Address, KindId, Naming, Reason, State};
use crate::resource::{
    Adoption, Advisor, Backup, Candidate, Context, Declarer, Entry, FileCache, Inventory, Item,
    ItemShape, Kind, KindInfo, Layering, Level, Need, Observation, Resource, Secrets, Section,
    Subject, WhenDifferent, WhenUndeclared,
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
    is_droppable: true,
    layering: Layering::merged,
    schema: || schema::named(vec![schema::of::<JobFields>(), schema::dropped()]),
    read,
};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct JobFields {
    /// Cron fields, `every 2h` or `every monday 9am`.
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
    /// A file in scripts/ to run on each tick. The agent runs only if its output has changed.
    monitor_script: Option<Name>,
    /// A URL to watch in the same way.
    monitor_url: Option<Name>,
    /// The Python that runs its scripts, from / or ~.
    interpreter: Option<Name>,
    /// How hard the model thinks: none, minimal, low, medium, high, xhigh, max or ultra.
    reasoning_effort: Option<Name>,
    /// Where failures go, if not where the output does.
    failure_deliver: Option<Name>,
    /// The chat that `deliver = "origin"` means.
    origin: Option<OriginFields>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct OriginFields {
    /// Such as matrix.
    platform: Option<Name>,
    /// The platform's id for the chat.
    #[schemars(extend("type" = ["string", "integer"]))]
    chat_id: Option<Name>,
    /// A thread in it.
    #[schemars(extend("type" = ["string", "integer"]))]
    thread_id: Option<Name>,
    /// Its workspace or server.
    #[schemars(extend("type" = ["string", "integer"]))]
    scope_id: Option<Name>,
    /// The person who asked for the job.
    #[schemars(extend("type" = ["string", "integer"]))]
    user_id: Option<Name>,
}

impl OriginFields {
    fn into_value(self) -> Result<Value> {
        if self.platform.is_none() || self.chat_id.is_none() {
            return Err(Error::new("`origin` names no chat").help("give `platform` and `chat_id`"));
        }
        Ok(Value::Object(given([
            ("platform", self.platform),
            ("chat_id", self.chat_id),
            ("thread_id", self.thread_id),
            ("scope_id", self.scope_id),
            ("user_id", self.user_id),
        ])))
    }
}

/// The fields that have a value.
fn given<const N: usize>(fields: [(&str, Option<Name>); N]) -> Map<String, Value> {
    let entry = |(key, name): (&str, Option<Name>)| Some((key.to_owned(), name?.0.into()));
    fields.into_iter().filter_map(entry).collect()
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
        let mut optional = given([
            (
                "monitor_script",
                fields.monitor_script.map(|Name(path)| Name(path.trim_start_matches("./").into())),
            ),
            ("monitor_url", fields.monitor_url),
            ("interpreter", fields.interpreter),
            ("reasoning_effort", fields.reasoning_effort.map(|Name(it)| Name(it.to_lowercase()))),
            ("failure_deliver", fields.failure_deliver),
        ]);
        if let Some(origin) = fields.origin
            && let Some(origin) = reader.check_field(table, "origin", origin.into_value())
        {
            optional.insert("origin".into(), origin);
        }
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
            optional,
        };
        declarer.declare(declarer.address(KIND, name), table, job.check().map(|()| CronJob(job)));
    }
}

#[derive(PartialEq, Serialize, Deserialize)]
pub struct CronJob(Job);

impl CronJob {
    /// Before each run, Hermes screens the prompt together with the text of the job's skills.
    fn warn_if_blocked(&self, address: &Address, advisor: &mut Advisor) {
        if self.0.no_agent {
            return;
        }
        let mut texts = vec![("its prompt".to_owned(), self.0.prompt.clone())];
        for name in &self.0.skills {
            let text = skill::instructions(&address.profile, name, advisor);
            texts.extend(text.map(|text| (format!("the skill `{name}`"), text)));
        }
        for (place, text) in texts {
            if let Some(phrase) = screening::blocked_phrase(&text) {
                let text = format!(
                    "Hermes will block every run, since {place} says \"{phrase}\"; reword that"
                );
                advisor.warn(address, "blocked-job", text);
            }
        }
    }
}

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
        needs.extend(self.0.scripts().map(|script| file::script_need(address, script)));
        needs
    }

    /// Its `script` is a file, which is marked when that is written.
    fn runs_code(&self, _address: &Address, _reason: Reason) -> bool {
        self.0.names_a_program()
    }

    fn loosens(&self, _address: &Address, _is_removed: bool) -> bool {
        false
    }

    fn format(&self) -> u32 {
        if self.0.optional.is_empty() { 1 } else { 2 }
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

    fn set(&self, jobs: &mut Jobs, address: &Address, last: Option<&Self>) -> Result<()> {
        jobs.set(&address.name, &self.0, last.map(|last| &last.0), Timestamp::now());
        Ok(())
    }

    fn remove(&self, jobs: &mut Jobs, address: &Address) {
        jobs.remove(&address.name);
    }

    fn stand_in(_address: &Address, _home: &Path, _files: &FileCache) -> Option<Self> {
        Some(Self(Job::default()))
    }

    fn list(_kind: &'static KindId, inventory: &Inventory) -> Result<Vec<Candidate>> {
        let jobs = inventory.files.read::<Jobs>(cron::path(&inventory.home()))?;
        let mut candidates = Vec::new();
        for (name, job) in jobs.all() {
            let mut candidate = inventory.candidate(KIND, &name, |address| {
                let mut job = job?;
                // The manifest expands this path when it is read.
                job.workdir = job.workdir.map(|dir| inventory.portable(&dir));
                Ok(Item::new(address, &[SECTION.key, &name], json!(job)).shaped(ItemShape::TABLE))
            });
            let is_carried = candidate.item.is_ok();
            if !is_carried {
                candidate.address.name = inventory.known.mask_name(&name, DEFAULT_NAME_LENGTH);
            }
            let unknown = inventory.unknown_fields(&candidate.address, &jobs.unknown_fields(&name));
            candidates.push(candidate);
            candidates.extend(unknown.filter(|_| is_carried));
        }
        Ok(candidates)
    }

    /// An optional field is compared only while it is declared, so its removal shows in no state.
    fn inspect(
        &self,
        jobs: &Jobs,
        subject: Subject,
        _context: Context,
        observation: &mut Observation,
    ) -> Result<()> {
        if let Some(last) = subject.last_as::<Self>() {
            let fields = jobs.left_behind(&subject.address.name, &self.0, &last.0);
            if !fields.is_empty() {
                observation.repair = Some(format!("no longer has {}", fields.join(", ")));
            }
        }
        Ok(())
    }

    /// Jobs may take context from each other in a circle, so these are no `needs`.
    fn advise(&self, address: &Address, advisor: &mut Advisor) {
        self.warn_if_blocked(address, advisor);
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
