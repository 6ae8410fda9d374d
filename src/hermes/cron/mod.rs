//! `cron/jobs.json`: recurring jobs, in a file that Hermes's scheduler rewrites on every run.

mod schedule;

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

pub use schedule::parse_schedule;

use super::shared_file::SharedFile;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::text::without_bom;
use crate::tree::{self, Digest};

/// Where a job's output goes unless `deliver` says otherwise.
const LOCAL: &str = "local";
/// In `context_from`, the job's own last output.
pub const SELF: &str = "self";
/// What later versions let a job set, and a manifest cannot.
const LATER_FIELDS: [&str; 5] =
    ["monitor_script", "monitor_url", "reasoning_effort", "failure_deliver", "interpreter"];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Job {
    /// As [`parse_schedule`] spells it.
    pub schedule: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub prompt: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub skills: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub provider: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base_url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub script: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deliver: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub workdir: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub no_agent: bool,
    /// Names of jobs, or their ids.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub context_from: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub enabled_toolsets: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub attach_to_session: Option<bool>,
    /// `None` leaves pausing and resuming to Hermes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub enabled: Option<bool>,
}

impl Job {
    /// Refuses a job that Hermes would not create, or could not run.
    pub fn check(&self) -> Result<()> {
        if self.no_agent && self.script.is_none() {
            return Err(Error::new("a job with `no_agent` has nothing to run but its script")
                .help("add `script`, or remove `no_agent`"));
        }
        if !self.no_agent && self.prompt.trim().is_empty() && self.skills.is_empty() {
            return Err(Error::new("the job gives the agent nothing to do")
                .help("add `prompt` or `skills`, or `no_agent = true` to run only a script"));
        }
        if let Some(script) = &self.script
            && (script.starts_with('~') || tree::check_path(script).is_err())
        {
            return Err(Error::new(format!(
                "the script `{script}` is not a path inside `scripts/`"
            ))
            .help("install it with `[files]` as `scripts/NAME`, and set `script = \"NAME\"`"));
        }
        if let Some(workdir) = self.workdir.as_ref().filter(|path| !path.starts_with('/')) {
            return Err(Error::new(format!("the workdir `{workdir}` is relative"))
                .help("use an absolute path"));
        }
        Ok(())
    }

    fn from_json(record: &Value) -> Self {
        let text = |key: &str| record[key].as_str().map(str::to_owned);
        let list = |key: &str| match &record[key] {
            Value::Array(items) => items.iter().filter_map(Value::as_str).map(Into::into).collect(),
            _ => Vec::from_iter(text(key)),
        };
        Self {
            schedule: schedule::from_json(&record["schedule"]),
            prompt: text("prompt").unwrap_or_default(),
            skills: list(if record["skills"].is_null() { "skill" } else { "skills" }),
            model: text("model"),
            provider: text("provider"),
            base_url: text("base_url"),
            script: text("script").map(|path| path.trim_start_matches("./").to_owned()),
            deliver: text("deliver").filter(|target| target != LOCAL),
            workdir: text("workdir"),
            no_agent: record["no_agent"] == true,
            context_from: list("context_from"),
            enabled_toolsets: list("enabled_toolsets"),
            attach_to_session: record["attach_to_session"].as_bool(),
            enabled: Some(record["enabled"] != false),
        }
    }
}

pub fn path(home: &Path) -> PathBuf {
    home.join("cron/jobs.json")
}

#[derive(Clone, Debug, Default)]
pub struct Jobs {
    /// Each is an object, or null once it is removed, so that the others keep their positions.
    records: Vec<Value>,
    /// The positions in `records`, by the field `id` or `name` and its text.
    index: HashMap<(&'static str, String), BTreeSet<usize>>,
    other_keys: Map<String, Value>,
}

impl Jobs {
    pub fn parse(text: &str, path: &Path) -> Result<Self> {
        let damaged = |cause: &dyn std::fmt::Display| {
            Error::new(format!("cannot read the jobs in {}: {cause}", path.display()))
                .of_kind(ErrorKind::Damaged)
                .help("mend the file, or restore it from a backup")
        };
        let (jobs, other_keys) = match serde_json::from_str(without_bom(text)) {
            Ok(Value::Object(mut file)) => (file.shift_remove("jobs").unwrap_or(json!([])), file),
            // Hermes takes a bare list too.
            Ok(jobs) => (jobs, Map::new()),
            Err(cause) => return Err(damaged(&cause)),
        };
        match jobs {
            Value::Array(records) if records.iter().all(Value::is_object) => {
                let mut jobs = Self { records, other_keys, ..Self::default() };
                for at in 0..jobs.records.len() {
                    jobs.add_to_index(at);
                }
                Ok(jobs)
            }
            _ => Err(damaged(&"`jobs` is not a list of objects")),
        }
    }

    pub fn render(&self, now: Timestamp) -> String {
        let records: Vec<_> = self.records.iter().filter(|record| !record.is_null()).collect();
        let mut file = json!({ "jobs": records });
        extend(&mut file, Value::Object(self.other_keys.clone()));
        file["updated_at"] = iso(now).into();
        format!("{file:#}")
    }

    /// The job in the terms of `declared`, so that `==` tells whether anything of ours differs.
    pub fn get(&self, name: &str, declared: &Job) -> Option<Job> {
        let record = &self.records[self.position(name)?];
        let mut job = Job::from_json(record);
        if declared.deliver.is_some() && declared.deliver == origin_target(record) {
            job.deliver.clone_from(&declared.deliver);
        }
        job.enabled = declared.enabled.and(job.enabled);
        if job.deliver.is_none() {
            job.deliver = declared.deliver.clone().filter(|target| target == LOCAL);
        }
        let own_id = record["id"].as_str().unwrap_or(SELF);
        let stored = job.context_from.iter().map(|id| if id == SELF { own_id } else { id });
        if stored.eq(&self.ids(name, &declared.context_from)) {
            job.context_from.clone_from(&declared.context_from);
        } else {
            self.name_sources(&mut job);
        }
        Some(job)
    }

    /// Every job as a manifest would declare it, or why none can.
    pub fn all(&self) -> Vec<(String, Result<Job>)> {
        let import = |(at, record): (usize, &Value)| {
            let mut job = Job::from_json(record);
            job.enabled = job.enabled.filter(|enabled| !enabled);
            job.deliver = origin_target(record).or(job.deliver);
            self.name_sources(&mut job);
            let name = record["name"].as_str().unwrap_or_default();
            let checked = if self.position(name) != Some(at) {
                Err(Error::new("it has no name of its own").help("rename it: `hermes cron edit`"))
            } else if !record["repeat"]["times"].is_null() {
                Err(Error::new("it runs a set number of times").help("leave it to Hermes"))
            } else if let Some(field) = undeclarable_field(record) {
                Err(Error::new(format!("a manifest cannot hold its `{field}`"))
                    .help("leave it to Hermes"))
            } else {
                parse_schedule(&job.schedule).and_then(|_| job.check())
            };
            (name.to_owned(), checked.map(|()| job))
        };
        self.records
            .iter()
            .enumerate()
            .filter(|(_, record)| !record.is_null())
            .map(import)
            .collect()
    }

    pub fn has(&self, name_or_id: &str) -> bool {
        self.position(name_or_id).is_some() || self.find("id", name_or_id).next().is_some()
    }

    /// Adds or changes a job. Its history and other run-time fields stay.
    pub fn set(&mut self, name: &str, job: &Job, now: Timestamp) {
        let sources = self.ids(name, &job.context_from);
        let at = self.position(name).unwrap_or_else(|| {
            self.records.push(new_record(name, now));
            self.records.len() - 1
        });
        let record = &mut self.records[at];
        let old = Job::from_json(record);
        let unless_empty =
            |list: &[String]| if list.is_empty() { Value::Null } else { json!(list) };
        let mut declared = json!({
            "name": name,
            "prompt": job.prompt,
            "skills": job.skills,
            "skill": job.skills.first(),
            "model": job.model,
            "provider": job.provider,
            "base_url": job.base_url,
            "script": job.script,
            "no_agent": job.no_agent,
            "context_from": unless_empty(&sources),
            "deliver": job.deliver.as_deref().unwrap_or(LOCAL),
            "enabled_toolsets": unless_empty(&job.enabled_toolsets),
            "workdir": job.workdir,
        });
        if job.deliver.is_some() && job.deliver == origin_target(record) {
            declared["deliver"] = record["deliver"].clone();
        }
        // To later versions an empty list is no tools, and null is all of them.
        if job.enabled_toolsets.is_empty() && record["enabled_toolsets"] == json!([]) {
            declared["enabled_toolsets"] = json!([]);
        }
        extend(record, declared);
        if old.attach_to_session != job.attach_to_session {
            record["attach_to_session"] = job.attach_to_session.into();
        }
        if (&old.model, &old.provider, &old.base_url) != (&job.model, &job.provider, &job.base_url)
        {
            // A stale snapshot of the defaults would make the job refuse to run.
            extend(record, json!({ "provider_snapshot": null, "model_snapshot": null }));
        }
        // The scheduler works out a missing `next_run_at` at its next tick.
        if old.schedule != job.schedule {
            if record["schedule"]["kind"] == "once" {
                record["repeat"] = json!({ "times": null, "completed": 0 });
            }
            record["schedule"] = schedule::to_json(&job.schedule);
            extend(record, json!({ "schedule_display": job.schedule, "next_run_at": null }));
        }
        if let Some(enabled) = job.enabled
            && job.enabled != old.enabled
        {
            let (state, paused_at, reason) = if enabled {
                ("scheduled", None, None)
            } else {
                ("paused", Some(iso(now)), Some("disabled in the manifest"))
            };
            let switch = json!({
                "enabled": enabled,
                "state": state,
                "paused_at": paused_at,
                "paused_reason": reason,
                "next_run_at": null,
            });
            extend(record, switch);
        }
        self.add_to_index(at);
    }

    pub fn remove(&mut self, name: &str) {
        if let Some(at) = self.position(name) {
            self.records[at] = Value::Null;
        }
    }

    fn add_to_index(&mut self, at: usize) {
        for field in ["id", "name"] {
            if let Some(text) = self.records[at][field].as_str() {
                self.index.entry((field, text.to_owned())).or_default().insert(at);
            }
        }
    }

    /// The positions of the jobs whose `field` is `text`. The index also has those where it was.
    fn find(&self, field: &'static str, text: &str) -> impl Iterator<Item = usize> {
        let indexed = self.index.get(&(field, text.to_owned())).into_iter().flatten().copied();
        indexed.filter(move |&at| self.records[at][field] == text)
    }

    /// The job that we made, else the only one of that name, which Hermes made.
    fn position(&self, name: &str) -> Option<usize> {
        let id = derived_id(name);
        if let Some(at) = self.find("id", &id).next() {
            return Some(at);
        }
        let mut named = self.find("name", name);
        match (named.next(), named.next()) {
            (Some(only), None) => Some(only),
            _ => None,
        }
    }

    /// Hermes refers to jobs by id. A job that is yet to be made will have its derived one.
    fn ids(&self, name: &str, sources: &[String]) -> Vec<String> {
        let is_id = |text: &str| text.len() == 12 && text.bytes().all(|b| b.is_ascii_hexdigit());
        let id = |source: &str| match self.position(source) {
            Some(at) => self.records[at]["id"].as_str().unwrap_or(source).to_owned(),
            None if is_id(source) => source.to_owned(),
            None => derived_id(source),
        };
        // Every version takes the job's own id; only later ones take `self`.
        let is_own = |source: &str| source == SELF && self.position(SELF).is_none();
        sources.iter().map(|source| id(if is_own(source) { name } else { source })).collect()
    }

    /// Replaces each id in `context_from` with that job's name, where the name is unambiguous.
    fn name_sources(&self, job: &mut Job) {
        for source in &mut job.context_from {
            let by_id = self.find("id", source).next();
            if let Some(at) = by_id
                && let Some(name) = self.records[at]["name"].as_str()
                && self.position(name) == Some(at)
            {
                *source = name.to_owned();
            }
        }
    }
}

/// The chat of a job that delivers to `origin`, spelt so that another machine can reach it:
/// `telegram:-100123:7`.
fn origin_target(record: &Value) -> Option<String> {
    if record["deliver"] != "origin" {
        return None;
    }
    let part = |key: &str| match &record["origin"][key] {
        Value::String(text) if !text.is_empty() => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    };
    let (platform, chat) = (part("platform")?, part("chat_id")?);
    match (platform.as_str(), part("thread_id")) {
        ("telegram" | "discord" | "slack", None) => Some(format!("{platform}:{chat}")),
        ("telegram" | "discord", Some(thread)) => Some(format!("{platform}:{chat}:{thread}")),
        _ => None,
    }
}

/// A field without which the job would run differently on another machine.
fn undeclarable_field(record: &Value) -> Option<&'static str> {
    if record["enabled_toolsets"] == json!([]) {
        return Some("enabled_toolsets = []");
    }
    LATER_FIELDS.into_iter().find(|field| !record[field].is_null() && record[field] != "")
}

/// Twelve hex digits, as `context_from` requires of an id.
fn derived_id(name: &str) -> String {
    Digest::of_bytes(format!("hermesctl:{name}").as_bytes()).short()
}

fn new_record(name: &str, now: Timestamp) -> Value {
    json!({
        "id": derived_id(name),
        "name": name,
        "repeat": { "times": null, "completed": 0 },
        "enabled": true,
        "state": "scheduled",
        "paused_at": null,
        "paused_reason": null,
        "created_at": iso(now),
        "last_run_at": null,
        "last_status": null,
        "last_error": null,
        "last_delivery_error": null,
        "origin": null,
        "provider_snapshot": null,
        "model_snapshot": null,
    })
}

fn extend(record: &mut Value, fields: Value) {
    if let (Value::Object(record), Value::Object(fields)) = (record, fields) {
        record.extend(fields);
    }
}

fn iso(time: Timestamp) -> String {
    time.strftime("%Y-%m-%dT%H:%M:%S+00:00").to_string()
}

impl SharedFile for Jobs {
    const IS_PRIVATE: bool = true;

    fn parse(text: Option<&str>, path: &Path) -> Result<Self> {
        text.map_or(Ok(Self::default()), |text| Jobs::parse(text, path))
    }

    fn into_text(self) -> Result<Option<String>> {
        Ok(Some(self.render(Timestamp::now())))
    }

    fn lock_path(path: &Path) -> Option<PathBuf> {
        Some(path.with_file_name(".jobs.lock"))
    }
}
