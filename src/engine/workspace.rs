//! What every operation starts from: the options that all share, and the files that they lead to.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use tracing::debug;

use super::presentation::Presentation;
use super::ui::Ui;
use crate::base::environment::Environment;
use crate::base::error::{Error, Result};
use crate::base::warning::Warning;
use crate::fs;
use crate::hermes::home;
use crate::hermes::installed::Installed;
use crate::manifest::{FILE_NAMES, Identity, Layers, Loading, Manifest};
use crate::model::{Address, Profile, Request};
use crate::repo::drafts::Drafts;
use crate::repo::lockfile::{LockOnDemand, Lockfile, StoredLock};
use crate::repo::transaction::Repository;
use crate::report::style::Paths;
use crate::resolve::checkouts::{CachedCheckouts, IncludePins};
use crate::resolve::content::Content;
use crate::resolve::secrets::{self, Reading, SecretCache, SecretReader, SecretStates};
use crate::resolve::{self, Gate, LockUpdate, Pinning, PinningMode, Resolved};
use crate::source::Fetcher;
use crate::state::{Generation, StateDir};
use crate::survey::{Goal, OnUnreadable, Survey, SurveyOptions};
use crate::tree::Digest;
use crate::tree::stat_cache::StatCache;

#[derive(Clone)]
pub struct Workspace {
    /// The home as it was named. Without one, it is the home that Hermes would use.
    pub home: Option<PathBuf>,
    /// The manifest or its directory, as it was named. Without one, it is searched for.
    pub manifest: Option<PathBuf>,
    /// The one profile that the run is limited to.
    pub profile: Option<Profile>,
    pub identity: Identity,
    /// The command line has `--host` or `--label`.
    pub names_machine: bool,
    /// `None` if the platform has none, which is an error only once the cache is needed.
    pub cache_dir: Option<PathBuf>,
    /// Fetch nothing.
    pub offline: bool,
    /// Fail where the lock would change.
    pub locked: bool,
    pub environment: Environment,
    pub secret_reading: Reading,
    /// Leave alone what takes its secret from a file that is not there.
    pub skips_missing_secrets: bool,
    pub secret_cache: SecretCache,
    pub include_pins: IncludePins,
    /// See [`Self::looking_once`].
    pub shared_stats: Option<Arc<StatCache>>,
    pub presentation: Presentation,
}

impl Workspace {
    /// Says, for `--verbose`, which home, cache and host the run uses.
    pub fn log_settings(&self) {
        let why = if self.home.is_some() {
            "named by --home"
        } else if self.environment.non_empty("HERMES_HOME").is_some() {
            "named by HERMES_HOME"
        } else {
            "the default"
        };
        if let Ok(root) = self.root() {
            debug!("the home is {}: {why}", root.display());
        }
        if let Ok(cache_dir) = self.cache_dir() {
            debug!("the cache is {}", cache_dir.display());
        }
        debug!("overlays are chosen for the host {}", self.identity.host);
    }

    /// The top level of the installation.
    pub fn root(&self) -> Result<PathBuf> {
        home::locate(self.home.as_deref(), &self.environment)
    }

    pub fn state_dir(&self) -> Result<StateDir> {
        StateDir::home(&self.root()?)
    }

    /// For operations that work on one profile: the one that was named, or else the top level.
    pub fn profile_or_default(&self) -> Profile {
        self.profile.clone().unwrap_or_default()
    }

    pub fn cache_dir(&self) -> Result<PathBuf> {
        match &self.cache_dir {
            Some(dir) => self.environment.absolute(dir),
            None => Err(Error::new("there is no cache directory").help("set HERMESCTL_CACHE")),
        }
    }

    /// What the installed Hermes says of itself, or `None` if there is none. This may start it.
    pub fn ask_hermes(&self) -> Result<Option<Installed>> {
        Installed::ask(&self.root()?, &self.environment, self.cache_dir().ok().as_deref())
    }

    /// The same, for operations that do as well without a Hermes that fails to answer.
    pub fn installed_hermes(&self) -> Option<Installed> {
        self.ask_hermes().inspect_err(|error| debug!("{error}")).ok().flatten()
    }

    /// Shortens the paths in messages.
    pub fn paths(&self) -> Paths {
        Paths {
            user_home: self.environment.user_home.clone(),
            repository: self.presentation.repository(),
            hermes_home: self.root().ok(),
        }
    }

    /// Takes on the host name and the labels that the last apply was given, for a timer or a
    /// dashboard, which does not have its options.
    pub fn assume_last_machine(&mut self, latest: &Generation) {
        if !self.names_machine {
            self.identity.take(&latest.given);
        }
    }

    /// The manifest that an option or a variable names.
    pub fn named_manifest(&self) -> Result<Option<PathBuf>> {
        let (path, named_by) = if let Some(path) = &self.manifest {
            (path.as_path(), "--file")
        } else if let Some(value) = self.environment.non_empty("HERMESCTL_MANIFEST") {
            (Path::new(value), "HERMESCTL_MANIFEST")
        } else {
            return Ok(None);
        };
        let path = self.environment.absolute(&self.environment.expand_tilde_in_path(path))?;
        debug!("the manifest is {}: named by {named_by}", path.display());
        Ok(Some(path))
    }

    /// The manifest, if there is one to be found. Its repository holds no half-made change.
    pub fn find_manifest(&self) -> Result<Option<PathBuf>> {
        let Some(path) = self.locate_manifest()?.map(through_link) else { return Ok(None) };
        self.presentation.note_repository(fs::parent(&path));
        self.repository(&path).settle()?;
        Ok(Some(path))
    }

    pub fn repository(&self, manifest: &Path) -> Repository {
        let repository = Repository::of(manifest);
        match self.cache_dir() {
            Ok(cache_dir) => repository.or_staged_in(&cache_dir),
            Err(_) => repository,
        }
    }

    fn locate_manifest(&self) -> Result<Option<PathBuf>> {
        if let Some(named) = self.named_manifest()? {
            if named.is_dir() {
                return Ok(Some(manifest_in(&named)?.unwrap_or(named)));
            }
            return Ok(Some(named));
        }
        for dir in self.environment.absolute(Path::new("."))?.ancestors() {
            if let Some(found) = manifest_in(dir)? {
                debug!("the manifest is {}: the nearest to this directory", found.display());
                return Ok(Some(found));
            }
        }
        let last_applied = self.state_dir()?.latest()?.manifest.filter(|path| path.exists());
        match &last_applied {
            Some(path) => {
                debug!("the manifest is {}: the last applied to this home", path.display())
            }
            None => debug!("no manifest is named, nearby, or known to this home"),
        }
        Ok(last_applied)
    }

    pub fn manifest_path(&self) -> Result<PathBuf> {
        self.find_manifest()?.ok_or_else(|| {
            Error::new("there is no hermes.toml or hermes.yaml in this directory or above")
                .help("write one with `hermesctl init`, or name one with `--file`")
        })
    }

    pub fn manifest(&self) -> Result<Manifest> {
        self.manifest_with(&self.manifest_path()?, &Drafts::default())
    }

    /// The manifest, and the drafts in which to edit it.
    pub fn manifest_to_edit(&self) -> Result<(Manifest, Drafts)> {
        let path = self.manifest_path()?;
        let drafts = Drafts::of(&path)?;
        Ok((self.manifest_with(&path, &drafts)?, drafts))
    }

    /// Saves an edited manifest and its lock, or neither.
    pub fn save(&self, drafts: &Drafts, lock: &LockUpdate, ui: &dyn Ui) -> Result<()> {
        let mut transaction = self.repository(&lock.path).begin()?;
        drafts.check(&transaction)?;
        lock.stage(&mut transaction)?;
        drafts.stage(&mut transaction)?;
        transaction.commit(|warning| ui.warn(warning))
    }

    /// The manifest and what it resolves to. It and the lock are parsed side by side.
    pub fn load(&self, mode: PinningMode) -> Result<(Manifest, Resolved)> {
        let path = self.manifest_path()?;
        let lock = LockOnDemand::beside(&path);
        let (manifest, _) = rayon::join(|| self.read_manifest(&path, &[], &lock), || lock.get());
        let manifest = manifest?;
        let resolved = self.resolve_with(&manifest, lock.into_stored()?, mode, Gate::Enforce)?;
        Ok((manifest, resolved))
    }

    /// For operations that need none: without one, nothing is declared and all is allowed.
    pub fn manifest_or_empty(&self) -> Result<Manifest> {
        match self.find_manifest()? {
            Some(path) => self.manifest_with(&path, &Drafts::default()),
            None => Ok(Manifest::default()),
        }
    }

    /// The manifest as it will be once the drafts are saved.
    pub fn manifest_with(&self, path: &Path, drafts: &Drafts) -> Result<Manifest> {
        self.manifest_of_texts(path, &drafts.texts())
    }

    /// `drafts` stand in for the files of the same paths.
    pub fn manifest_of_texts(&self, path: &Path, drafts: &[(PathBuf, String)]) -> Result<Manifest> {
        self.read_manifest(path, drafts, &LockOnDemand::beside(path))
    }

    fn read_manifest(
        &self,
        path: &Path,
        drafts: &[(PathBuf, String)],
        lock: &LockOnDemand,
    ) -> Result<Manifest> {
        let (environment, checkouts) = (&self.environment, &self.checkouts(path, lock));
        let loading = Loading { environment, checkouts, drafts };
        let manifest = Layers::manifest(path, loading, &self.identity)?;
        self.presentation.note_policy(&manifest.policy);
        Ok(manifest)
    }

    /// Gives `load` what it takes to read the manifest at `path`.
    pub fn loading<T>(
        &self,
        path: &Path,
        drafts: &[(PathBuf, String)],
        load: impl FnOnce(Loading) -> T,
    ) -> T {
        let lock = LockOnDemand::beside(path);
        let (environment, checkouts) = (&self.environment, &self.checkouts(path, &lock));
        load(Loading { environment, checkouts, drafts })
    }

    fn checkouts<'a>(&'a self, manifest: &'a Path, lock: &'a LockOnDemand) -> CachedCheckouts<'a> {
        CachedCheckouts {
            manifest,
            pins: &self.include_pins,
            cache_dir: self.cache_dir(),
            offline: self.offline,
            environment: &self.environment,
            lock,
        }
    }

    /// For the two commands that run a secret's command.
    pub fn reading_all_secrets(&self) -> Self {
        Self { secret_reading: Reading::All, ..self.clone() }
    }

    /// Pins what is new, unless `--locked` forbids it.
    pub fn pinning(&self) -> PinningMode {
        if self.locked { PinningMode::Locked } else { PinningMode::Update }
    }

    /// The same, but a request with targets pins only what those need.
    pub fn pinning_for(&self, request: &Request) -> PinningMode {
        if self.locked || request.targets.is_empty() {
            return self.pinning();
        }
        PinningMode::UpdateFor(request.targets.clone())
    }

    pub fn resolve(&self, manifest: &Manifest, mode: PinningMode) -> Result<Resolved> {
        self.resolve_with(manifest, lock_of(&manifest.path)?, mode, Gate::Enforce)
    }

    /// For operations that install and pin nothing, and so may look at what the gate would refuse.
    pub fn resolve_ungated(&self, manifest: &Manifest, mode: PinningMode) -> Result<Resolved> {
        self.resolve_with(manifest, lock_of(&manifest.path)?, mode, Gate::Skip)
    }

    /// Resolves from the pins of an earlier result and fetches nothing, as a transaction needs.
    pub fn resolve_again(&self, manifest: &Manifest, earlier: &LockUpdate) -> Result<Resolved> {
        let lock = StoredLock { lockfile: earlier.lockfile.clone(), text: earlier.base.clone() };
        let offline = Self { offline: true, ..self.clone() };
        let mut resolved = offline.resolve_with(manifest, lock, self.pinning(), Gate::Enforce)?;
        resolved.lock.changes.extend_from_slice(&earlier.changes);
        Ok(resolved)
    }

    /// Resolves from pins that need not be those of the file.
    pub fn resolve_with(
        &self,
        manifest: &Manifest,
        lock: StoredLock,
        mode: PinningMode,
        gate: Gate,
    ) -> Result<Resolved> {
        let offline = self.offline || matches!(mode, PinningMode::Report);
        let pinning = Pinning {
            mode,
            gate,
            cache_dir: &self.cache_dir()?,
            offline,
            environment: &self.environment,
        };
        let mut resolved = resolve::resolve(manifest, lock.lockfile, &pinning)?;
        resolved.lock.base = lock.text;
        for change in &resolved.lock.changes {
            debug!("{} is out of date: {change}", resolved.lock.path.display());
        }
        Ok(resolved)
    }

    /// The request for everything, within the profile that the run is limited to.
    pub fn request(&self) -> Request {
        Request { profile: self.profile.clone(), ..Request::default() }
    }

    /// Reads a secret that is kept outside the manifest only if it `is_selected`.
    pub fn secrets(
        &self,
        manifest: &Manifest,
        is_selected: impl Fn(&Address) -> bool,
    ) -> Result<SecretStates> {
        let reader = SecretReader {
            environment: &self.environment,
            cache: &self.secret_cache,
            reading: self.secret_reading,
            root: &self.root()?,
        };
        secrets::read(manifest, &reader, is_selected)
    }

    /// The manifest as something to converge on, with the secrets that the request takes.
    pub fn goal(
        &self,
        manifest: &Manifest,
        resolved: Resolved,
        mut request: Request,
    ) -> Result<Goal> {
        let mut warnings = Vec::new();
        for (address, path) in secrets::files(manifest)
            .filter(|(_, path)| self.skips_missing_secrets && !path.exists())
        {
            warnings.push(Warning::new(
                "secret-missing",
                format!("{address} is left alone, since {} is not there", path.display()),
            ));
            request.frozen.insert(address.clone());
        }
        manifest.check_volumes(&self.root()?)?;
        let is_selected = |address: &_| request.includes(address) && request.targets(address);
        let SecretStates { plain, unread } = self.secrets(manifest, is_selected)?;
        let mut goal = Goal::of_manifest(manifest, resolved, request);
        goal.warnings.extend(warnings);
        (goal.desired.secrets, goal.desired.unread) = (plain, unread);
        Ok(goal)
    }

    /// A survey that is good only for its warnings. It reads no secret, so it also runs where those
    /// are not to be had.
    pub fn survey_for_advice(&self, manifest: &Manifest, resolved: Resolved) -> Result<Survey> {
        let mut goal = Goal::of_manifest(manifest, resolved, Request::default());
        goal.desired.secrets = self.secrets(manifest, |_| false)?.plain;
        self.survey(&goal)
    }

    /// For a goal that needs no source: only stored trees are found.
    pub fn stored_content(&self) -> Result<Content> {
        let cache_dir = self.cache_dir()?;
        Ok(Content::new(Fetcher::new(&cache_dir, true, &Default::default(), &[]), &cache_dir))
    }

    /// A workspace that takes the status of each installed file once, however many surveys it makes.
    /// Those statuses may be older than the home's lock, so no change may be applied from it.
    pub fn looking_once(&self) -> Result<Self> {
        Ok(Self { shared_stats: Some(self.stat_cache()?), ..self.clone() })
    }

    /// The status cache of the home: a fresh one, unless this workspace is looking once.
    pub fn stat_cache(&self) -> Result<Arc<StatCache>> {
        if let Some(shared) = &self.shared_stats {
            return Ok(Arc::clone(shared));
        }
        let home = Digest::of_bytes(self.root()?.as_os_str().as_encoded_bytes());
        Ok(Arc::new(StatCache::new(&self.cache_dir()?, &home.short())))
    }

    pub fn survey(&self, goal: &Goal) -> Result<Survey> {
        self.survey_with(goal, Some(&*self.stat_cache()?))
    }

    /// Without `stats`, it reads every file.
    pub fn survey_with(&self, goal: &Goal, stats: Option<&StatCache>) -> Result<Survey> {
        let (root, environment) = (&self.root()?, &self.environment);
        Survey::take(
            goal,
            SurveyOptions { root, stats, environment, on_unreadable: OnUnreadable::Fail },
        )
    }
}

fn lock_of(manifest: &Path) -> Result<StoredLock> {
    StoredLock::read(&Lockfile::path(manifest))
}

/// A link to another project's manifest stands for that project, with its lock and sources. One
/// with a lock of its own, or to a file of another name as Nix makes it, is a project itself.
fn through_link(path: PathBuf) -> PathBuf {
    if !path.is_symlink() || Lockfile::path(&path).exists() {
        return path;
    }
    let target = fs::resolved(&path);
    if !FILE_NAMES.iter().any(|name| target.ends_with(name)) {
        return path;
    }
    debug!("the manifest is a link with no lock beside it, so {} is used", target.display());
    target
}

pub fn manifest_in(dir: &Path) -> Result<Option<PathBuf>> {
    let mut found = FILE_NAMES.iter().map(|name| dir.join(name)).filter(|path| path.is_file());
    match (found.next(), found.next()) {
        (Some(one), Some(other)) => Err(Error::new(format!(
            "there are two manifests, {} and {}",
            one.display(),
            other.display()
        ))
        .help("remove one, or choose with `--file`")),
        (found, _) => Ok(found),
    }
}
