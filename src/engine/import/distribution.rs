//! Describes one of Hermes's profile distributions as a new manifest. It is unpacked as a scratch
//! home, and that is imported like any other.

use std::collections::BTreeSet;
use std::path::Path;

use super::items::Import;
use crate::base::error::{Error, ErrorKind, IoContext, Result, collect_all};
use crate::engine::workspace::Workspace;
use crate::fs::{self, FileStyle};
use crate::hermes::distribution::{DECLARABLE, Distribution, FILE_NAME};
use crate::hermes::{discovery, home};
use crate::kinds::{env, skill};
use crate::manifest::Manifest;
use crate::model::Address;
use crate::resolve;
use crate::scan::{self, Verdict};
use crate::secret::without_credentials;
use crate::source::{Remote, Request, Source, Want, local};
use crate::tree::{Tree, disk};

/// What is at the top of a distribution, and is nothing that a profile uses.
const PACKAGING: [&str; 4] = [FILE_NAME, "README.md", "LICENSE", "CHANGELOG.md"];

/// Declares the distribution as the profile that the run is limited to, or else as the default one.
pub fn import(source: &str, workspace: &Workspace, manifest: &Path) -> Result<Import> {
    let (tree, others) = read(source, workspace)?;
    let Some(text) = tree.get(FILE_NAME).and_then(|file| file.text()) else {
        return Err(Error::new(format!("{} has no {FILE_NAME}", without_credentials(source)))
            .help("name the top of a distribution; for a home, use `--from-home --home DIR`"));
    };
    let distribution = Distribution::parse(text)?;

    let scratch = fs::scratch_dir()?;
    let (root, profile) =
        (fs::resolved(scratch.path()).join("home"), workspace.profile_or_default());
    let dir = home::profile_dir(&root, profile.name());
    let style = FileStyle::of_home(scratch.path())?;
    fs::create_dirs(fs::parent(&dir), style)?;
    disk::write(&dir, &tree, style)?;

    // A copy is a local source, which no gate checks, so this is the one time to refuse it.
    let (mut skipped, mut notes) = (Vec::new(), Vec::new());
    for found in discovery::outermost(&discovery::find(&home::skills_dir(&dir), |_| false)?) {
        let address = Address::new(&profile, skill::KIND, found.key());
        let verdict = scan::scan(&disk::read(&found.path, &[])?).verdict;
        let judgement = format!("the scan judges it {}", verdict.name());
        if verdict == Verdict::Dangerous {
            std::fs::remove_dir_all(&found.path).cannot("remove", &found.path)?;
            let error = Error::new(judgement).of_kind(ErrorKind::Refused);
            skipped
                .push((address, error.help("read it, and if you accept it, `hermesctl add` it")));
        } else if verdict != Verdict::Safe {
            notes.push(format!("{address}: {judgement}; `hermesctl audit` shows why"));
        }
    }
    for variable in distribution.variables {
        let need = if variable.is_required { "requires" } else { "can use" };
        let error =
            Error::new(format!("the distribution {need} it")).help("fill it in under [env]");
        skipped.push((Address::new(&profile, env::KIND, variable.name), error));
    }
    if let Some(versions) = distribution.hermes_requires {
        notes.push(format!("The distribution is for Hermes {versions}"));
    }
    if !others.is_empty() {
        notes.push(format!("These are not declared: {}", Vec::from_iter(others).join(", ")));
    }

    let mut import = super::home::import(&root, workspace, manifest)?;
    import.skipped.extend(skipped);
    import.notes.extend(notes);
    Ok(import)
}

fn is_taken(name: &str) -> bool {
    name == FILE_NAME || DECLARABLE.contains(&name) || home::FILE_DIRS.contains(&name)
}

/// The files that can be declared, and the names of what else is at the top.
fn read(source: &str, workspace: &Workspace) -> Result<(Tree, BTreeSet<String>)> {
    let (mut files, mut names) = (Vec::new(), BTreeSet::new());
    if let Some(remote) = remote(source, workspace)? {
        for (path, file) in fetch(remote, workspace)?.into_files() {
            let name = path.split('/').next().unwrap_or_default().to_owned();
            if is_taken(&name) {
                files.push((path, file));
            }
            names.insert(name);
        }
    } else {
        for path in fs::children(&local::locate(source)?)? {
            let name = local::name_of(&path);
            if is_taken(&name) {
                for (below, file) in disk::read_exactly(&path, &[])?.into_files() {
                    let path = if path.is_dir() { format!("{name}/{below}") } else { name.clone() };
                    files.push((path, file));
                }
            }
            names.insert(name);
        }
    }
    names.retain(|name| !is_taken(name) && !name.starts_with('.') && !PACKAGING.contains(&&**name));
    Ok((Tree::new(files)?, names))
}

/// `None` for a directory. As for Hermes, `github.com/owner/repo` and any URL are repositories.
fn remote(source: &str, workspace: &Workspace) -> Result<Option<Remote>> {
    if workspace.environment.working_dir.join(source).is_dir() {
        return Ok(None);
    }
    let is_web = source.starts_with("https://") || source.starts_with("http://");
    let spelling = match source.strip_prefix("github.com/") {
        Some(repo) => repo.to_owned(),
        None if is_web => format!("git+{source}"),
        None => source.to_owned(),
    };
    match Source::parse(&spelling, None, None)? {
        Source::Local(_) => Ok(None),
        Source::Remote(remote @ Remote::Git(_)) => Ok(Some(remote)),
        _ => Err(Error::new(format!("`{}` is no distribution", without_credentials(source)))
            .help("name a git repository or a directory")),
    }
}

fn fetch(remote: Remote, workspace: &Workspace) -> Result<Tree> {
    let dir = if let Remote::Git(location) = &remote { location.full_dir() } else { String::new() };
    let request = Request { remote, want: Want::Dirs(vec![dir]), at: None };
    let fetcher =
        resolve::fetcher(&Manifest::default(), &workspace.cache_dir()?, workspace.offline);
    let trees = collect_all(fetcher.fetch(&[request], |_, fetched| Ok(fetched.tree)))?;
    Ok(trees.into_iter().flatten().next().unwrap_or_default())
}
