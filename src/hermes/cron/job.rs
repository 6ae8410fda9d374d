//! What a manifest can say about a job, and which fields of a record are something else.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{origin, schedule};
use crate::base::error::{Error, Result};
use crate::hermes::reasoning;
use crate::tree;

/// Where a job's output goes unless `deliver` says otherwise.
pub(super) const LOCAL: &str = "local";

/// The keys of [`Job::optional`]. Hermes 0.19 reads only `origin`.
const OPTIONAL_FIELDS: [&str; 6] = [
    "monitor_script",
    "monitor_url",
    "reasoning_effort",
    "failure_deliver",
    "interpreter",
    "origin",
];
/// The fields of a record that the rest of a [`Job`] stands for.
const DECLARED_FIELDS: &str = "name schedule schedule_display repeat prompt skill skills model \
    provider base_url script deliver workdir no_agent context_from enabled_toolsets \
    attach_to_session enabled";
/// What the scheduler notes of a job's runs, besides the fields named `last_…` and `…_at`.
const RUN_TIME_FIELDS: &str = "id state paused_reason provider_snapshot model_snapshot \
    monitor_state failure_streak fire_claim run_claim pending_slot preflight_alerted \
    manual_run_prompt execution_id latest_execution quota_hold_until quota_hold_cron_expr \
    unreachable_retry";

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
    /// Some of [`OPTIONAL_FIELDS`]. One that is not declared is left to Hermes.
    #[serde(flatten)]
    pub optional: Map<String, Value>,
}

impl Job {
    fn optional_text(&self, field: &str) -> Option<&str> {
        self.optional.get(field)?.as_str()
    }

    /// The files in `scripts/` that it runs.
    pub fn scripts(&self) -> impl Iterator<Item = &str> {
        self.script.as_deref().into_iter().chain(self.optional_text("monitor_script"))
    }

    /// Whether it names a program that runs on each tick, or that runs its scripts.
    pub fn names_a_program(&self) -> bool {
        self.optional.contains_key("monitor_script") || self.optional.contains_key("interpreter")
    }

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
        let is_outside =
            |script: &&str| script.starts_with('~') || tree::check_path(script).is_err();
        if let Some(script) = self.scripts().find(is_outside) {
            return Err(Error::new(format!(
                "the script `{script}` is not a path inside `scripts/`"
            ))
            .help("install it with `[files]` as `scripts/NAME`, and give only `NAME` here"));
        }
        if let Some(workdir) = self.workdir.as_ref().filter(|path| !path.starts_with('/')) {
            return Err(Error::new(format!("the workdir `{workdir}` is relative"))
                .help("use an absolute path"));
        }
        if let Some(path) = self.optional_text("interpreter")
            && !path.starts_with(['/', '~'])
        {
            return Err(Error::new(format!("the interpreter `{path}` is not a full path"))
                .help("name a Python from `/` or `~`, such as `~/venv/bin/python`"));
        }
        self.optional_text("reasoning_effort").map_or(Ok(()), reasoning::check_effort)?;
        self.check_monitor()
    }

    fn check_monitor(&self) -> Result<()> {
        let (script, url) =
            (self.optional_text("monitor_script"), self.optional_text("monitor_url"));
        if script.is_some() && url.is_some() {
            return Err(Error::new("a job has one monitor")
                .help("give either `monitor_script` or `monitor_url`"));
        }
        if self.no_agent && script.or(url).is_some() {
            return Err(Error::new("a monitor wakes the agent, and this job has `no_agent`")
                .help("remove the monitor, or `no_agent`"));
        }
        Ok(())
    }

    pub(super) fn from_json(record: &Value) -> Self {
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
            deliver: Some(list("deliver").join(","))
                .filter(|targets| !targets.is_empty())
                .filter(|target| target != LOCAL),
            workdir: text("workdir"),
            no_agent: record["no_agent"] == true,
            context_from: list("context_from"),
            enabled_toolsets: list("enabled_toolsets"),
            attach_to_session: record["attach_to_session"].as_bool(),
            enabled: Some(record["enabled"] != false),
            optional: OPTIONAL_FIELDS
                .into_iter()
                .filter_map(|field| Some((field.to_owned(), optional_field(record, field)?)))
                .collect(),
        }
    }
}

/// The value of one of [`OPTIONAL_FIELDS`], as a manifest would give it.
pub(super) fn optional_field(record: &Value, field: &str) -> Option<Value> {
    if field == "origin" {
        return origin::chat(record).map(Value::Object);
    }
    let text = record[field].as_str().filter(|text| !text.is_empty())?;
    Some(if field == "monitor_script" { text.trim_start_matches("./") } else { text }.into())
}

/// The fields that are set in a record, and that we know nothing of.
pub(super) fn unknown_fields(record: &Value) -> Vec<&str> {
    let is_known = |field: &str| {
        let mut known = DECLARED_FIELDS.split(' ').chain(RUN_TIME_FIELDS.split(' '));
        known.any(|name| name == field)
            || OPTIONAL_FIELDS.contains(&field)
            || field.starts_with("last_")
            || field.starts_with('_')
            || field.ends_with("_at")
    };
    let fields = record.as_object().into_iter().flatten();
    fields
        .filter(|(field, value)| !value.is_null() && *value != "" && !is_known(field))
        .map(|(field, _)| field.as_str())
        .collect()
}
