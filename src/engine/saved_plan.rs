//! `plan --out`: a reviewed plan, with all that applying it takes but the secrets.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::base::error::{Error, IoContext, Result, if_present};
use crate::fs;
use crate::fs::versioned;
use crate::plan::{Action, Change, Plan, Request};
use crate::resolve::LockUpdate;
use crate::resolve::content::{Content, Recipe};
use crate::resource::{Address, Desired, Resource, State};
use crate::secret;
use crate::survey::{Goal, Survey};
use crate::tree::{Digest, File, Tree};

const VERSION: u32 = 1;
const PLAN_AGAIN: &str = "make a new plan, and review that";

/// What somebody agreed to: for each resource, the action and the state that it starts from.
#[derive(Serialize, Deserialize)]
pub struct Consent(BTreeMap<Address, (Action, Digest)>);

impl Consent {
    pub fn of(plan: &Plan) -> Self {
        let start = |change: &Change| {
            // A seal would let anyone with the salt test guesses, so secrets go by the action.
            let masked = |state: State| state.value().map_or(json!(state), secret::masked);
            let sides = [change.found.state.clone(), change.last.map(Resource::state)];
            Digest::of_bytes(json!(sides.map(|side| side.map(masked))).to_string().as_bytes())
        };
        Self(plan.applied().map(|it| (it.address.clone(), (it.action, start(it)))).collect())
    }

    /// Fails unless the plan does exactly what was agreed to.
    pub fn check(&self, plan: &Plan) -> Result<()> {
        let now = Self::of(plan);
        let addresses: BTreeSet<_> = self.0.keys().chain(now.0.keys()).collect();
        let mut changed = addresses.into_iter().filter(|at| self.0.get(at) != now.0.get(at));
        let Some(first) = changed.next() else { return Ok(()) };
        let others = Some(changed.count()).filter(|others| *others > 0);
        let others = others.map(|others| format!(" and {others} more")).unwrap_or_default();
        Err(stale(format!("{first}{others}")))
    }
}

fn stale(what: impl std::fmt::Display) -> Error {
    Error::new(format!("the plan is stale: {what} changed since it was made")).help(PLAN_AGAIN)
}

#[derive(Serialize, Deserialize)]
pub struct SavedPlan {
    version: u32,
    home: PathBuf,
    pub manifest: Option<PathBuf>,
    /// For the manifest's overlays, when its secrets are read.
    pub host: String,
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

fn lock_digest(lock: &LockUpdate) -> Result<Digest> {
    let bytes = if_present(std::fs::read(&lock.path)).cannot("read", &lock.path)?;
    Ok(Digest::of_bytes(&bytes.unwrap_or_default()))
}

impl SavedPlan {
    /// Whether the file is a saved plan, of any version.
    pub fn is_at(path: &Path) -> bool {
        let bytes = path.is_file().then(|| std::fs::read(path).ok()).flatten();
        let fields =
            serde_json::from_slice::<BTreeMap<String, IgnoredAny>>(&bytes.unwrap_or_default());
        fields.is_ok_and(|fields| fields.contains_key("consent"))
    }

    pub fn write(path: &Path, goal: &Goal, survey: &Survey, plan: &Plan, host: &str) -> Result<()> {
        // The manifest's name is one slip of the tab key away. `mktemp` leaves an empty file.
        if path.metadata().is_ok_and(|it| !it.is_file() || it.len() > 0) && !Self::is_at(path) {
            return Err(Error::new(format!("{} exists, and is not a saved plan", path.display()))
                .help("give `--out` another name"));
        }
        let listed = plan.changes.iter().filter(|change| change.action != Action::None);
        let only = Some(listed.map(|change| change.address.clone()).collect());
        let digests: BTreeSet<_> = plan.applied().filter_map(|it| it.desired?.digest()).collect();
        let trees = goal.content.each(&Vec::from_iter(digests), |_, tree| {
            let files = tree.into_files().into_iter().map(|(path, File { bytes, executable })| {
                (path, SavedFile { executable, base64: BASE64_STANDARD.encode(bytes) })
            });
            Ok(files.collect())
        })?;
        let mut desired = goal.desired.clone();
        desired.resources.values_mut().for_each(Resource::mask);
        let lock = goal.lock.clone().filter(|lock| !lock.changes.is_empty());
        let saved = Self {
            version: VERSION,
            home: fs::resolved(&survey.layout.root),
            manifest: goal.manifest.clone(),
            host: host.to_owned(),
            request: Request { only, ..goal.request.clone() },
            consent: Consent::of(plan),
            desired,
            lock: lock.map(|lock| lock_digest(&lock).map(|digest| (lock, digest))).transpose()?,
            trees,
        };
        fs::save(path, &serde_json::to_vec_pretty(&saved).map_err(Error::new)?)
    }

    pub fn read(path: &Path, root: &Path) -> Result<Self> {
        path.metadata().cannot("read", path)?;
        let saved: Option<Self> = versioned::read(path, VERSION)?;
        let saved = saved.ok_or_else(|| stale(path.display()))?;
        if saved.home != fs::resolved(root) {
            let (theirs, ours) = (saved.home.display(), root.display());
            return Err(Error::new(format!("the plan is for the home {theirs}, not {ours}"))
                .help("name that home with `--home`, or make a plan for this one"));
        }
        if let Some((lock, digest)) = &saved.lock
            && lock_digest(lock)? != *digest
        {
            return Err(stale(lock.path.display()));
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
        secrets: BTreeMap<Address, serde_json::Value>,
    ) -> Result<(Goal, Consent)> {
        for address in self.secret_addresses() {
            let reviewed = &self.desired.resources[address];
            let mut declared = reviewed.clone();
            declared.seal(secrets.get(address).ok_or_else(|| stale(address))?, "");
            declared.mask();
            (declared == *reviewed).then_some(()).ok_or_else(|| stale(address))?;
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
            lock: self.lock.map(|(lock, _)| lock),
            request: self.request,
            ..Goal::new(Desired { secrets, ..self.desired }, content, "apply")
        };
        Ok((goal, self.consent))
    }
}
