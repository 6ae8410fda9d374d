//! The options that every command has, and the files that they lead to.

use std::path::{Path, PathBuf};

use crate::base::error::{Error, IoContext, Result};
use crate::fs;
use crate::hermes::home;
use crate::manifest::edit::Drafts;
use crate::manifest::{FILE_NAMES, Manifest};
use crate::plan::Request;
use crate::repo::lockfile::Lockfile;
use crate::resolve::content::Content;
use crate::resolve::{self, Pinning, PinningMode, Resolved};
use crate::resource::{Profile, profile_named};
use crate::source::Fetcher;
use crate::state::{self, Site};
use crate::survey::{Goal, Survey, Vantage};

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Common options")]
pub struct Context {
    /// The manifest [default: $HERMESCTL_MANIFEST, hermes.toml here or above, or the last applied]
    #[arg(short, long, global = true, value_name = "FILE")]
    file: Option<PathBuf>,
    /// The Hermes home [default: $HERMES_HOME, or ~/.hermes]
    #[arg(long, global = true, value_name = "DIR")]
    home: Option<PathBuf>,
    /// Limit the run to one profile; `default` is the top level
    #[arg(short, long, global = true, value_name = "NAME")]
    profile: Option<String>,
    /// Use this host name for the manifest's overlays
    #[arg(long, global = true, value_name = "NAME")]
    host: Option<String>,
    /// Fetch nothing
    #[arg(long, global = true)]
    pub offline: bool,
    /// Fail where hermes.lock would change
    #[arg(long, global = true)]
    pub locked: bool,
}

/// An empty variable counts as unset.
fn variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

fn absolute(path: &Path) -> Result<PathBuf> {
    Ok(std::path::absolute(path).cannot("find", path)?.components().collect())
}

fn lock_of(manifest: &Path) -> Result<Lockfile> {
    Lockfile::read(&Lockfile::path(manifest))
}

impl Context {
    /// The top level of the installation.
    pub fn root(&self) -> Result<PathBuf> {
        home::locate(self.home.as_deref())
    }

    pub fn site(&self) -> Result<Site> {
        Site::home(&self.root()?)
    }

    pub fn profile(&self) -> Option<Profile> {
        self.profile.as_deref().map(profile_named)
    }

    pub fn host(&self) -> String {
        self.host.clone().unwrap_or_else(state::host_name)
    }

    pub fn cache_dir(&self) -> Result<PathBuf> {
        let dir =
            variable("HERMESCTL_CACHE").or_else(|| Some(dirs::cache_dir()?.join("hermesctl")));
        absolute(
            &dir.ok_or_else(|| {
                Error::new("there is no cache directory").help("set HERMESCTL_CACHE")
            })?,
        )
    }

    /// The manifest that an option or a variable names.
    pub fn named_manifest(&self) -> Result<Option<PathBuf>> {
        self.file
            .clone()
            .or_else(|| variable("HERMESCTL_MANIFEST"))
            .map(|it| absolute(&fs::with_tilde_expanded(&it)))
            .transpose()
    }

    /// The manifest, if there is one to be found.
    pub fn find_manifest(&self) -> Result<Option<PathBuf>> {
        Ok(self.locate_manifest()?.map(through_link))
    }

    fn locate_manifest(&self) -> Result<Option<PathBuf>> {
        if let Some(named) = self.named_manifest()? {
            return Ok(Some(if named.is_dir() {
                manifest_in(&named)?.unwrap_or(named)
            } else {
                named
            }));
        }
        for dir in absolute(Path::new("."))?.ancestors() {
            if let Some(found) = manifest_in(dir)? {
                return Ok(Some(found));
            }
        }
        Ok(self.site()?.latest()?.manifest.filter(|path| path.exists()))
    }

    fn manifest_path(&self) -> Result<PathBuf> {
        self.find_manifest()?.ok_or_else(|| {
            Error::new("there is no hermes.toml or hermes.yaml in this directory or above")
                .help("write one with `hermesctl init`, or name one with `--file`")
        })
    }

    pub fn manifest(&self) -> Result<Manifest> {
        self.manifest_with(&self.manifest_path()?, &Drafts::default())
    }

    /// The manifest and what it resolves to. It and the lock are parsed side by side.
    pub fn load(&self, mode: PinningMode) -> Result<(Manifest, Resolved)> {
        let path = self.manifest_path()?;
        let (manifest, lock) =
            rayon::join(|| self.manifest_with(&path, &Drafts::default()), || lock_of(&path));
        let manifest = manifest?;
        let resolved = self.resolve_with(&manifest, lock?, mode, true)?;
        Ok((manifest, resolved))
    }

    /// For commands that need none: without one, nothing is declared and all is allowed.
    pub fn manifest_or_empty(&self) -> Result<Manifest> {
        let load = |path: PathBuf| self.manifest_with(&path, &Drafts::default());
        Ok(self.find_manifest()?.map(load).transpose()?.unwrap_or_default())
    }

    /// The manifest as it will be once the drafts are saved.
    pub fn manifest_with(&self, path: &Path, drafts: &Drafts) -> Result<Manifest> {
        Manifest::load(path, &self.host(), &drafts.0)
    }

    /// Pins what is new, unless `--locked` forbids it.
    pub fn pinning(&self) -> PinningMode {
        if self.locked { PinningMode::Locked } else { PinningMode::Update }
    }

    pub fn resolve(&self, manifest: &Manifest, mode: PinningMode) -> Result<Resolved> {
        self.resolve_with(manifest, lock_of(&manifest.path)?, mode, true)
    }

    /// For commands that install and pin nothing, and so may look at what the gate would refuse.
    pub fn resolve_ungated(&self, manifest: &Manifest, mode: PinningMode) -> Result<Resolved> {
        self.resolve_with(manifest, lock_of(&manifest.path)?, mode, false)
    }

    fn resolve_with(
        &self,
        manifest: &Manifest,
        lock: Lockfile,
        mode: PinningMode,
        gated: bool,
    ) -> Result<Resolved> {
        let offline = self.offline || matches!(mode, PinningMode::Report);
        resolve::resolve(
            manifest,
            lock,
            &Pinning { mode, cache_dir: &self.cache_dir()?, offline, gated },
        )
    }

    /// The manifest as something to converge on, with the secrets that the request takes.
    pub fn goal(&self, manifest: &Manifest, resolved: Resolved, request: Request) -> Result<Goal> {
        manifest.check_volumes(&self.root()?)?;
        let mut goal = Goal {
            profile: self.profile(),
            warnings: manifest.warnings.clone(),
            request,
            ..Goal::of_manifest(&manifest.path, resolved)
        };
        goal.desired.secrets =
            resolve::secrets(manifest, |at| goal.includes(at) && goal.request.targets(at))?;
        Ok(goal)
    }

    /// For a goal that needs no source: only stored trees are found.
    pub fn stored_content(&self) -> Result<Content> {
        let cache_dir = self.cache_dir()?;
        Ok(Content::new(Fetcher::new(&cache_dir, true, &Default::default(), &[]), &cache_dir, None))
    }

    pub fn survey(&self, goal: &mut Goal) -> Result<Survey> {
        Survey::take(goal, Vantage { root: &self.root()?, cache_dir: Some(&self.cache_dir()?) })
    }
}

/// A link to another project's manifest stands for that project, with its lock and sources. One
/// with a lock of its own, or to a file of another name as Nix makes it, is a project itself.
fn through_link(path: PathBuf) -> PathBuf {
    let target =
        (path.is_symlink() && !Lockfile::path(&path).exists()).then(|| fs::resolved(&path));
    target.filter(|it| FILE_NAMES.iter().any(|name| it.ends_with(name))).unwrap_or(path)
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
