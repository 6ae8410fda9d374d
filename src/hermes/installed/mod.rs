//! The Hermes that is installed on this machine, and what it says of itself.

mod launcher;
mod run;

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

pub use self::launcher::{Runtime, programs};
use crate::base::environment::Environment;
use crate::base::error::Result;
use crate::base::limits;
use crate::fs;

const DESCRIBE: &str = include_str!("describe.py");

#[derive(Clone, Serialize, Deserialize)]
pub struct Installed {
    pub version: String,
    /// The `_config_version` that it migrates a config to.
    pub config_version: u32,
    /// Its default config. It also reads settings that are not in here.
    pub defaults: Value,
    /// Where the skills that it seeds are. A package may come without any.
    pub bundled_dir: Option<PathBuf>,
    /// The directory of each of those skills, by the name in its frontmatter.
    pub bundled_skills: BTreeMap<String, PathBuf>,
    /// The skills that it seeds and loads even if they are opted out of or disabled.
    pub essential_skills: Vec<String>,
    /// The plugins that it no longer comes with, by each of their old keys: their catalogue names.
    pub catalog_plugins: BTreeMap<String, String>,
    /// Whether it has `hermes pm`, which installs what its plugins depend on.
    pub manages_packages: bool,
    pub python: PathBuf,
    #[serde(skip)]
    runtime: Runtime,
}

/// The requirements of plugins that a Hermes does not meet.
#[derive(Deserialize)]
pub struct Unmet {
    /// Python's requirement strings.
    pub packages: Vec<String>,
    /// Ranges of Hermes's versions.
    pub ranges: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct Answer {
    installed: Installed,
    /// The files that an update of Hermes would change.
    sources: Vec<PathBuf>,
    /// The [`signature`] of `sources` when the answer was cached.
    #[serde(default)]
    signature: String,
}

impl Installed {
    /// Asks Hermes, unless its answer is cached. `None` if no Hermes is installed.
    pub fn ask(
        root: &Path,
        environment: &Environment,
        cache_dir: Option<&Path>,
    ) -> Result<Option<Self>> {
        let Some(runtime) = Runtime::find(root, environment) else { return Ok(None) };
        let file = cache_dir.map(|dir| cache_file(dir, &runtime));
        if let Some(installed) = file.as_deref().and_then(read_cached) {
            return Ok(Some(Self { runtime, ..installed }));
        }
        let mut answer: Answer =
            runtime.ask(DESCRIBE, &Value::Null, limits::HERMES_ANSWER_TIME, environment)?;
        answer.signature = signature(&answer.sources);
        if let Some(file) = file {
            write_cached(&file, &answer);
        }
        Ok(Some(Self { runtime, ..answer.installed }))
    }

    /// What Hermes makes of a `config.yaml` that holds `config`, when it migrates that.
    pub fn migrate(&self, config: &Value, environment: &Environment) -> Result<Value> {
        self.runtime.ask(
            include_str!("migrate.py"),
            config,
            limits::HERMES_ANSWER_TIME,
            environment,
        )
    }

    pub fn unmet(
        &self,
        packages: &[&str],
        ranges: &[&str],
        environment: &Environment,
    ) -> Result<Unmet> {
        let question = json!({ "version": self.version, "packages": packages, "ranges": ranges });
        let script = include_str!("requirements.py");
        self.runtime.ask(script, &question, limits::HERMES_ANSWER_TIME, environment)
    }
}

fn cache_file(cache_dir: &Path, runtime: &Runtime) -> PathBuf {
    let key = Sha256::digest(format!("{runtime:?}{DESCRIBE}"));
    cache_dir.join("hermes").join(const_hex::encode(&key[..16]))
}

/// A damaged or outdated answer is a miss.
fn read_cached(file: &Path) -> Option<Installed> {
    let answer: Answer = serde_json::from_slice(&fs::read(file).ok()?).ok()?;
    (answer.signature == signature(&answer.sources)).then_some(answer.installed)
}

/// Failing to save only makes the next run slower.
fn write_cached(file: &Path, answer: &Answer) -> Option<()> {
    std::fs::create_dir_all(file.parent()?).ok()?;
    let draft = tempfile::NamedTempFile::new_in(file.parent()?).ok()?;
    std::fs::write(&draft, serde_json::to_vec(answer).ok()?).ok()?;
    draft.persist(file).ok().map(drop)
}

/// Changes when any of the files is written, replaced, made or deleted.
fn signature(files: &[PathBuf]) -> String {
    let mut hash = Sha256::new();
    for file in files {
        let status = file.metadata().ok();
        let status = status.map(|it| (it.ino(), it.size(), it.ctime(), it.ctime_nsec()));
        hash.update(format!("{status:?}"));
    }
    const_hex::encode(hash.finalize())
}
