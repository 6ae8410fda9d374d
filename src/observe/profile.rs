//! One profile's shared files, each parsed once and only if something needs it.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::base::error::{Error, Result};
use crate::hermes::bundled::Seeded;
use crate::hermes::bundles::{self, BundleFile};
use crate::hermes::config::{self, Config};
use crate::hermes::cron::{self, Jobs};
use crate::hermes::discovery::FoundSkill;
use crate::hermes::dotenv::DotEnv;
use crate::hermes::json::read_patiently;
use crate::hermes::plugins::Provenance;
use crate::hermes::taps::Taps;
use crate::hermes::usage::Usage;
use crate::hermes::{home, hub};
use crate::secret::Known;

type Lazy<T> = OnceLock<Result<T>>;

fn load<T>(cell: &Lazy<T>, read: impl FnOnce() -> Result<T>) -> Result<&T> {
    cell.get_or_init(read).as_ref().map_err(Error::clone)
}

#[derive(Default)]
pub struct ProfileView {
    pub home: PathBuf,
    pub skills: PathBuf,
    /// The skills that are neither desired nor applied.
    pub(super) other_skills: OnceLock<Vec<FoundSkill>>,
    hub: Lazy<HashMap<String, hub::HubEntry>>,
    taps: Lazy<Taps>,
    usage: Lazy<Usage>,
    seeded: Lazy<Seeded>,
    bundles: Lazy<BTreeMap<String, BundleFile>>,
    config: Lazy<Config>,
    env: Lazy<DotEnv>,
    secrets: OnceLock<Known>,
    jobs: Lazy<Jobs>,
    provenance: Lazy<Provenance>,
}

impl ProfileView {
    pub fn new(root: &Path, profile: Option<&str>) -> Self {
        let home = home::profile_dir(root, profile);
        Self { skills: home::skills_dir(&home), home, ..Self::default() }
    }

    /// The top level, with Hermes's lock read ahead. A failure waits for whatever needs the lock.
    pub fn with_hub_read(root: &Path) -> Self {
        let view = Self::new(root, None);
        let _ = view.hub();
        view
    }

    pub fn hub(&self) -> Result<&HashMap<String, hub::HubEntry>> {
        load(&self.hub, || hub::read(&self.skills))
    }

    pub fn taps(&self) -> Result<&Taps> {
        load(&self.taps, || Taps::read(&self.skills))
    }

    pub fn usage(&self) -> Result<&Usage> {
        load(&self.usage, || Usage::read(&self.skills))
    }

    pub fn seeded(&self) -> Result<&Seeded> {
        load(&self.seeded, || Seeded::read(&self.skills))
    }

    pub fn bundles(&self) -> Result<&BTreeMap<String, BundleFile>> {
        load(&self.bundles, || bundles::read(&self.home))
    }

    pub fn config(&self) -> Result<&Config> {
        load(&self.config, || Config::read(&self.home))
    }

    pub fn env(&self) -> Result<&DotEnv> {
        let parse = |text: Option<&str>| Ok(DotEnv::parse(text.unwrap_or_default()));
        load(&self.env, || read_patiently(&home::env_path(&self.home), parse))
    }

    /// The secrets in `.env`, if that can be read.
    pub fn secrets(&self) -> &Known {
        self.secrets.get_or_init(|| {
            let mut known = Known::default();
            self.env().iter().for_each(|env| env.add_secrets_to(&mut known));
            known
        })
    }

    pub fn jobs(&self) -> Result<&Jobs> {
        let path = cron::path(&self.home);
        let parse =
            |text: Option<&str>| text.map_or(Ok(Jobs::default()), |t| Jobs::parse(t, &path));
        load(&self.jobs, || read_patiently(&path, parse))
    }

    pub fn provenance(&self) -> Result<&Provenance> {
        load(&self.provenance, || Provenance::read(&self.home))
    }

    /// If `config.yaml` cannot be edited: what to do by hand, and where.
    pub(super) fn config_block(&self, by_hand: impl FnOnce() -> String) -> Option<String> {
        let target = config::read_only_target(&self.home)?;
        Some(format!(
            "config.yaml links to the read-only {}; there, {}",
            target.display(),
            by_hand()
        ))
    }
}

/// The secrets in the `.env` of every profile, since a key gets pasted from one into another.
pub fn secrets_in_home(root: &Path) -> Known {
    let (names, mut known) = (home::profiles(root).unwrap_or_default(), Known::default());
    for profile in [None].into_iter().chain(names.iter().map(|name| Some(name.as_str()))) {
        ProfileView::new(root, profile).env().iter().for_each(|env| env.add_secrets_to(&mut known));
    }
    known
}
