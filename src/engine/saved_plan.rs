//! `plan --out`: a reviewed plan, with all that applying it takes but the secrets.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::consent::{self, Consent, PLAN_AGAIN, stale};
use crate::base::error::{Error, IoContext, Result};
use crate::base::is_default;
use crate::fs::{self, versioned};
use crate::manifest::GivenMachine;
use crate::model::{Address, Request};
use crate::plan::Plan;
use crate::repo::revision::Revision;
use crate::resolve::LockUpdate;
use crate::resolve::content::{Content, Recipe};
use crate::resource::{Desired, Resource};
use crate::secret::{self, Secret};
use crate::state::{NEWEST_VERSION, version_for};
use crate::survey::{Goal, Machine, Survey};
use crate::tree::{Digest, File, Tree};

#[derive(Serialize, Deserialize)]
pub struct SavedPlan {
    version: u32,
    home: PathBuf,
    pub manifest: Option<PathBuf>,
    /// For the manifest's overlays, when its secrets are read.
    pub host: String,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub labels: BTreeSet<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    given: GivenMachine,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    revision: Option<Revision>,
    request: Request,
    consent: Consent,
    desired: Desired,
    /// The lock to write, and the digest of the one that it replaces.
    lock: Option<(LockUpdate, Digest)>,
    trees: Vec<BTreeMap<String, SavedFile>>,
}

#[derive(Serialize, Deserialize)]
struct SavedFile {
    executable: bool,
    base64: String,
}

fn lock_digest(lock: &LockUpdate) -> Digest {
    Digest::of_bytes(lock.base.as_deref().unwrap_or_default().as_bytes())
}

impl SavedPlan {
    /// Whether the file is a saved plan, of any version.
    pub fn is_at(path: &Path) -> bool {
        let bytes = path.is_file().then(|| std::fs::read(path).ok()).flatten();
        let fields =
            serde_json::from_slice::<BTreeMap<String, IgnoredAny>>(&bytes.unwrap_or_default());
        fields.is_ok_and(|fields| fields.contains_key("consent"))
    }

    pub fn write(path: &Path, goal: &Goal, survey: &Survey, plan: &Plan) -> Result<()> {
        // The manifest's name is one slip of the tab key away. `mktemp` leaves an empty file.
        if path.metadata().is_ok_and(|file| !file.is_file() || file.len() > 0) && !Self::is_at(path)
        {
            return Err(Error::new(format!("{} exists, and is not a saved plan", path.display()))
                .help("give `--out` another name"));
        }
        let only = consent::listed(plan);
        let digests: BTreeSet<_> =
            plan.applied().filter_map(|change| change.desired?.digest()).collect();
        let trees = survey.content.each(&Vec::from_iter(digests), |_, tree| {
            let files = tree.into_files().into_iter().map(|(path, File { bytes, executable })| {
                (path, SavedFile { executable, base64: BASE64_STANDARD.encode(bytes) })
            });
            Ok(files.collect())
        })?;
        let mut desired = survey.desired.clone();
        for resource in desired.resources.values_mut() {
            *resource = resource.masked();
        }
        let lock = goal.lock.clone().filter(|lock| !lock.changes.is_empty());
        let machine = goal.machine.clone().unwrap_or_default();
        let saved = Self {
            version: version_for(&desired.resources, only.iter().chain(&goal.request.targets)),
            home: fs::resolved(&survey.layout.root),
            manifest: goal.manifest.clone(),
            host: machine.host,
            labels: machine.labels.into_iter().collect(),
            given: machine.given,
            revision: goal
                .revision
                .iter()
                .flatten()
                .next()
                .map(|it| Revision::known(&it.commit, it.is_dirty())),
            request: Request { only: Some(only), ..goal.request.clone() },
            consent: Consent::of(plan),
            desired,
            lock: lock.map(|lock| {
                let digest = lock_digest(&lock);
                (lock, digest)
            }),
            trees,
        };
        fs::save(path, &serde_json::to_vec_pretty(&saved).map_err(Error::new)?)
    }

    pub fn read(path: &Path, root: &Path) -> Result<Self> {
        // Not `fs::read_to_string`, since a saved plan may come through a pipe.
        let text = std::fs::read_to_string(path).cannot("read", path)?;
        let saved: Option<Self> = versioned::parse(&text, path, NEWEST_VERSION)?;
        let mut saved = saved.ok_or_else(|| stale(path.display()))?;
        if saved.home != fs::resolved(root) {
            let (theirs, ours) = (saved.home.display(), root.display());
            return Err(Error::new(format!("the plan is for the home {theirs}, not {ours}"))
                .help("name that home with `--home`, or make a plan for this one"));
        }
        if let Some((lock, digest)) = &mut saved.lock {
            lock.base = fs::read_if_present(&lock.path)?;
            if lock_digest(lock) != *digest {
                return Err(stale(lock.path.display()));
            }
        }
        let mut resources = saved.desired.resources.iter();
        let checked = resources.try_for_each(|(address, resource)| resource.check_paths(address));
        checked.map_err(|error| error.about(path.display()).help(PLAN_AGAIN))?;
        Ok(saved)
    }

    /// The listed resources whose values must be read from the manifest again.
    pub fn secret_addresses(&self) -> BTreeSet<&Address> {
        let holds_secret =
            |at: &&Address| self.desired.resources.get(*at).is_some_and(Resource::holds_secret);
        self.request.only.iter().flatten().filter(holds_secret).collect()
    }

    pub fn into_goal(
        self,
        mut content: Content,
        secrets: BTreeMap<Address, Secret>,
    ) -> Result<(Goal, Consent)> {
        // Only the secret parts may differ from what was reviewed.
        for address in self.secret_addresses() {
            let reviewed = self.desired.resources[address].state();
            let now = reviewed.value().zip(secrets.get(address));
            if !now.is_some_and(|(masked, plain)| secret::fits(masked, plain)) {
                return Err(stale(address));
            }
        }
        for files in self.trees {
            let files = files.into_iter().map(|(path, SavedFile { executable, base64 })| {
                let bytes = BASE64_STANDARD.decode(base64).map_err(|_| stale(&path))?;
                Ok((path, File { bytes, executable }))
            });
            let tree = Tree::new(files.collect::<Result<Vec<_>>>()?)?;
            content.learn(tree.digest(), Recipe::Held(tree));
        }
        let goal = Goal {
            manifest: self.manifest,
            machine: Some(Machine {
                host: self.host,
                labels: self.labels.into_iter().collect(),
                given: self.given,
                overlays: Vec::new(),
            }),
            revision: self.revision.map(Some),
            lock: self.lock.map(|(lock, _)| lock),
            ..Goal::new(Desired { secrets, ..self.desired }, content, self.request)
        };
        Ok((goal, self.consent))
    }
}
