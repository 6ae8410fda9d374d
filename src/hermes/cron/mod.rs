//! `cron/jobs.json`: recurring jobs, in a file that Hermes's scheduler rewrites on every run.

mod job;
mod origin;
mod schedule;

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde_json::{Map, Value, json};

pub use job::Job;
pub use schedule::parse_schedule;

use self::job::{LOCAL, optional_field};
use super::shared_file::SharedFile;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::text::without_bom;
use crate::secret;
use crate::tree::Digest;

/// In `context_from`, the job's own last output.
pub const SELF: &str = "self";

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
        let jobs = match jobs {
            Value::Object(by_id) => by_id.into_iter().map(with_id).collect(),
            other => other,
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
        if declared.deliver.is_some() && declared.deliver == origin::as_target(record) {
            job.deliver.clone_from(&declared.deliver);
        }
        job.optional.retain(|field, _| declared.optional.contains_key(field));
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
            let target = origin::as_target(record).filter(|_| !origin::is_needed_whole(record));
            if target.is_some() || !origin::is_used(record) {
                job.optional.shift_remove("origin");
            }
            job.deliver = target.or(job.deliver);
            self.name_sources(&mut job);
            let name = record["name"].as_str().unwrap_or_default();
            let checked = if self.position(name) != Some(at) {
                Err(Error::new("it has no name of its own").help("rename it: `hermes cron edit`"))
            } else if !record["repeat"]["times"].is_null() || record["schedule"]["kind"] == "once" {
                Err(Error::new("it runs a set number of times").help("leave it to Hermes"))
            } else if record["enabled_toolsets"] == json!([]) {
                Err(Error::new("a manifest cannot hold its `enabled_toolsets = []`")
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

    /// The fields of a job that no manifest can declare, and that are no note of its runs.
    pub fn unknown_fields(&self, name: &str) -> Vec<&str> {
        self.position(name).map_or(Vec::new(), |at| job::unknown_fields(&self.records[at]))
    }

    /// The optional fields that `last` set, that `job` no longer declares, and that nobody changed.
    pub fn left_behind<'a>(&self, name: &str, job: &Job, last: &'a Job) -> Vec<&'a str> {
        let Some(at) = self.position(name) else { return Vec::new() };
        let is_left = |(field, value): &(&String, &Value)| {
            !job.optional.contains_key(*field)
                && optional_field(&self.records[at], field).is_some_and(|now| {
                    // Only the seal of a secret was kept, so there is nothing to compare.
                    now == **value || secret::is_sealed(value)
                })
        };
        last.optional.iter().filter(is_left).map(|(field, _)| field.as_str()).collect()
    }

    pub fn has(&self, name_or_id: &str) -> bool {
        self.position(name_or_id).is_some() || self.find("id", name_or_id).next().is_some()
    }

    /// Adds or changes a job. Its history and other run-time fields stay.
    pub fn set(&mut self, name: &str, job: &Job, last: Option<&Job>, now: Timestamp) {
        let left_behind = last.map_or(Vec::new(), |last| self.left_behind(name, job, last));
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
        if job.deliver.is_some()
            && job.deliver == origin::as_target(record)
            && !job.optional.contains_key("origin")
            && !left_behind.contains(&"origin")
        {
            declared["deliver"] = record["deliver"].clone();
        }
        // To later versions an empty list is no tools, and null is all of them.
        if job.enabled_toolsets.is_empty() && record["enabled_toolsets"] == json!([]) {
            declared["enabled_toolsets"] = json!([]);
        }
        for field in left_behind {
            declared[field] = Value::Null;
        }
        for (field, value) in &job.optional {
            if old.optional.get(field) != Some(value) {
                declared[field] = value.clone();
            }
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

/// Other tools write the jobs as a map by id, which later versions turn into a list as we do.
fn with_id((id, mut record): (String, Value)) -> Value {
    if record.is_object() && record["id"].as_str().is_none_or(str::is_empty) {
        record["id"] = id.into();
    }
    record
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
