//! `sync URL`: gets a machine its checkout.

use std::path::{Path, PathBuf};

use crate::base::error::{Error, ErrorKind, IoContext, Result};
use crate::base::text::some_of;
use crate::engine::workspace::{Workspace, manifest_in};
use crate::fs;
use crate::manifest::FILE_NAMES;
use crate::repo::checkout::top_of;
use crate::repo::git::Git;
use crate::secret::without_credentials;

pub struct Cloned {
    pub manifest: PathBuf,
    /// The checkout, unless it was there already.
    pub new_dir: Option<PathBuf>,
}

/// Clones to where `--file` says, or else into the user's data directory. A second run finds it there.
pub fn ensure(workspace: &Workspace, url: &str) -> Result<Cloned> {
    let named = match workspace.named_manifest()? {
        Some(path) => path,
        None => default_dir(workspace, url)?,
    };
    let names_file = named.is_file() || FILE_NAMES.iter().any(|name| named.ends_with(name));
    let dir = if names_file { fs::parent(&named) } else { &named };
    let is_new = fs::children(dir)?.is_empty();
    if is_new {
        clone(workspace, url, dir)?;
    } else {
        check_is_clone_of(workspace, url, dir)?;
    }
    let manifest = if names_file { named.clone() } else { only_manifest(dir)? };
    Ok(Cloned { manifest, new_dir: is_new.then(|| dir.to_owned()) })
}

fn default_dir(workspace: &Workspace, url: &str) -> Result<PathBuf> {
    let environment = &workspace.environment;
    let data_dir = environment.non_empty("XDG_DATA_HOME").map(PathBuf::from);
    let data_dir = data_dir.or_else(|| Some(environment.user_home.as_ref()?.join(".local/share")));
    let name = url
        .trim_end_matches('/')
        .trim_end_matches(".git")
        .rsplit(['/', ':'])
        .find(|part| !part.is_empty());
    match (data_dir, name) {
        (Some(data_dir), Some(name)) if !name.starts_with('.') && !name.contains(['@', '?']) => {
            environment.absolute(&data_dir.join("hermesctl").join(name))
        }
        _ => Err(Error::new("there is no obvious place to clone to")
            .help("name a directory with `--file`")),
    }
}

/// A new directory appears whole or not at all.
fn clone(workspace: &Workspace, url: &str, dir: &Path) -> Result<()> {
    if workspace.offline {
        return Err(Error::new("`--offline` forbids cloning")
            .of_kind(ErrorKind::Network)
            .help("leave it out this once"));
    }
    let git = Git::in_dir(&workspace.environment.absolute(Path::new("."))?);
    let clone_to = |dir: &Path| {
        let cloned = git.run(&[
            "clone",
            "--quiet",
            "--recurse-submodules",
            "--",
            url,
            &dir.to_string_lossy(),
        ]);
        cloned.map(drop).map_err(|error| {
            error.of_kind(ErrorKind::Network).help("check that `git clone` works with this URL")
        })
    };
    // One that is there may be a mount, or somebody's working directory.
    if fs::exists(dir)? {
        return clone_to(dir);
    }
    let parent = fs::parent(dir);
    std::fs::create_dir_all(parent).cannot("create", parent)?;
    let scratch =
        tempfile::Builder::new().prefix(".clone-").tempdir_in(parent).cannot("write to", parent)?;
    let draft = scratch.path().join("checkout");
    clone_to(&draft)?;
    fs::rename(&draft, dir)
}

fn check_is_clone_of(workspace: &Workspace, url: &str, dir: &Path) -> Result<()> {
    let listing =
        top_of(dir).and_then(|git| git.run(&["config", "--get-regexp", r"^remote\..*\.url$"]));
    let as_path = fs::resolved(&workspace.environment.absolute(Path::new(url))?);
    let bare = |url: &str| {
        without_credentials(url).trim_end_matches('/').trim_end_matches(".git").to_owned()
    };
    let listing = listing.unwrap_or_default();
    let mut remotes = listing.lines().filter_map(|line| Some(line.split_once(' ')?.1));
    if remotes.any(|remote| bare(remote) == bare(url) || fs::resolved(Path::new(remote)) == as_path)
    {
        return Ok(());
    }
    Err(Error::new(format!("{} is no clone of {}", dir.display(), without_credentials(url)))
        .help("name another directory with `--file`, or leave the URL out"))
}

/// The manifest in `dir`, or else the only one below it.
fn only_manifest(dir: &Path) -> Result<PathBuf> {
    if let Some(manifest) = manifest_in(dir)? {
        return Ok(manifest);
    }
    let mut found = Git::in_dir(dir).paths(&["ls-files", "-z"])?;
    found.retain(|path| FILE_NAMES.iter().any(|name| Path::new(path).ends_with(name)));
    match &found[..] {
        [only] => Ok(dir.join(only)),
        [] => Err(Error::new(format!("{} has no hermes.toml or hermes.yaml", dir.display()))
            .help("write one there with `hermesctl init`, and commit it")),
        _ => {
            Err(Error::new(format!("{} has several manifests: {}", dir.display(), some_of(found)))
                .help("choose one with `--file`"))
        }
    }
}
