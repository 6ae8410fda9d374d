//! Homes and profiles: where they are, and what makes a directory one.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::credentials;
use super::shared_file::SharedFile;
use crate::base::environment::Environment;
use crate::base::error::{Error, Result};
use crate::fs;
use crate::tree::Digest;
use crate::yaml::{self, Edit};

/// In managed mode Hermes creates nothing, and refuses to start without these.
const ESSENTIAL_DIRS: [&str; 4] = ["cron", "sessions", "logs", "memories"];
const OTHER_DIRS: [&str; 5] = ["skills", "skins", "plans", "workspace", "home"];
/// Later versions list a profile only if it holds one of these.
const IDENTITY_FILES: [&str; 6] =
    [".env", "config.yaml", "SOUL.md", "profile.yaml", "auth.json", "state.db"];
const RESERVED_NAMES: [&str; 6] = ["default", "hermes", "test", "tmp", "root", "sudo"];
/// The directories that hold what `[files]` is for.
pub const FILE_DIRS: [&str; 5] = ["skins", "pets", "scripts", "hooks", "dashboard-themes"];

/// The top level of the installation that the named home belongs to, else Hermes's own choice.
pub fn locate(named: Option<&Path>, environment: &Environment) -> Result<PathBuf> {
    let variable = environment.variable("HERMES_HOME").and_then(|value| value.to_str());
    let variable = variable.map(str::trim).filter(|value| !value.is_empty());
    let home = match (named.or(variable.map(Path::new)), &environment.user_home) {
        (Some(path), _) => environment.expand_tilde_in_path(path),
        (None, Some(user_home)) => user_home.join(".hermes"),
        (None, None) => return Err(Error::new("there is no home directory").help("pass `--home`")),
    };
    let home = environment.absolute(&home)?;
    let profiles = home.parent().filter(|dir| dir.ends_with("profiles"));
    Ok(profiles.and_then(Path::parent).unwrap_or(&home).to_owned())
}

pub fn profile_dir(root: &Path, profile: Option<&str>) -> PathBuf {
    profile.map_or(root.to_owned(), |name| root.join("profiles").join(name))
}

pub fn skills_dir(home: &Path) -> PathBuf {
    home.join("skills")
}

/// The file that later versions lock while the agent edits the skill in a directory of this name.
pub fn skill_lock(home: &Path, dir_name: &OsStr) -> PathBuf {
    let digest = const_hex::encode(Digest::of_bytes(dir_name.as_encoded_bytes()).0);
    skills_dir(home).join(format!(".locks/{digest}.lock"))
}

pub fn env_path(home: &Path) -> PathBuf {
    home.join(".env")
}

/// Whether the name suits a profile or a board.
pub fn is_slug(name: &str) -> bool {
    name.len() <= 64
        && name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '_' | '-'))
}

pub fn check_profile_name(name: &str) -> Result<()> {
    if RESERVED_NAMES.contains(&name) {
        return Err(Error::new(format!("Hermes reserves the profile name `{name}`"))
            .help("choose another; the default profile is the manifest's top level"));
    }
    if !is_slug(name) {
        return Err(Error::new(format!("`{name}` is not a profile name"))
            .help("use up to 64 lower-case letters, digits, `_` and `-`"));
    }
    Ok(())
}

/// Later versions count a profile as deleted while this file exists.
pub fn tombstone(root: &Path, name: &str) -> PathBuf {
    root.join("profiles/.deleted").join(name)
}

pub fn profile_exists(root: &Path, name: &str) -> bool {
    profile_dir(root, Some(name)).is_dir() && !tombstone(root, name).exists()
}

pub fn profiles(root: &Path) -> Result<Vec<String>> {
    let dirs = fs::children(&root.join("profiles"))?;
    let names = dirs.iter().filter_map(|dir| dir.file_name()?.to_str());
    Ok(names
        .filter(|name| is_slug(name) && profile_exists(root, name))
        .map(str::to_owned)
        .collect())
}

/// The directory of every profile, the default one's first.
pub fn all_dirs(root: &Path) -> Result<Vec<PathBuf>> {
    let named = profiles(root)?.into_iter().map(|name| profile_dir(root, Some(&name)));
    Ok([root.to_owned()].into_iter().chain(named).collect())
}

/// The directories of a new profile, ending with those that [`is_complete`] looks for.
pub fn profile_subdirs(home: &Path) -> impl Iterator<Item = PathBuf> {
    OTHER_DIRS.iter().chain(&ESSENTIAL_DIRS).map(move |dir| home.join(dir))
}

/// Whether every version of Hermes, in any mode, can run in this profile.
pub fn is_complete(home: &Path) -> bool {
    ESSENTIAL_DIRS.iter().all(|dir| home.join(dir).is_dir())
        && IDENTITY_FILES.iter().any(|file| home.join(file).exists())
}

pub fn profile_yaml(home: &Path) -> PathBuf {
    home.join("profile.yaml")
}

pub fn with_description(text: &str, description: &str, path: &Path) -> Result<String> {
    let set = |key: &str, value: Value| Edit::Set { path: vec![key.to_owned()], value };
    let edits = [set("description", description.into()), set("description_auto", false.into())];
    yaml::edit(text, &edits).map_err(|error| error.in_file(path))
}

/// Whether a home-relative path is one that skills or plugins share, and that belongs to none:
/// `skills/office/DESCRIPTION.md`, what is in `skills/office/_shared/`, or `plugins/common.py`.
pub fn is_shared_file(path: &str) -> bool {
    let parts: Vec<_> = path.split('/').collect();
    match parts[..] {
        ["plugins", name] => name.ends_with(".py"),
        ["skills", first, ..] if first.starts_with('.') => false,
        ["skills", .., "DESCRIPTION.md"] => true,
        ["skills", .., name] => name != "SKILL.md" && path.contains("/_"),
        _ => false,
    }
}

/// Why `[files]` may not write this home-relative path, if it may not.
pub fn reservation(path: &str) -> Option<&'static str> {
    if is_shared_file(path) {
        return None;
    }
    let path = path.to_lowercase();
    let top = path.split('/').next().unwrap_or_default();
    Some(match top {
        "skills" => "`[skills]` manages it",
        "plugins" => "`[plugins]` manages it",
        "skill-bundles" => "`[bundles]` manages it",
        "profiles" | "profile.yaml" => "`[profiles]` manages it",
        "config.yaml" => "`[config]` manages it",
        ".env" => "`[env]` manages it",
        "soul.md" => "`soul` manages it",
        "memories" => "`[memories]` manages it",
        "cron" => "`[cron]` manages it",
        "kanban" => "`[boards]` manages it",
        ".no-bundled-skills" => "`bundled_skills` manages it",
        _ if credentials::is_in_store(&path) || credentials::is_above_store(&path) => {
            "it holds credentials, which generations must not store"
        }
        ".hermesctl" => "it is hermesctl's own state",
        "logs" | "sessions" | "pending" | "hermes-agent" => "it is Hermes's own",
        _ if top.ends_with(".db") || top.contains(".db-") || top.contains(".db.") => {
            "it is one of Hermes's databases"
        }
        _ => return None,
    })
}

/// A named profile's `profile.yaml`.
pub struct ProfileYaml {
    path: PathBuf,
    text: String,
    description: Option<String>,
    is_changed: bool,
}

impl ProfileYaml {
    pub fn description(&self) -> Option<String> {
        self.description.as_deref().map(|text| text.trim().to_owned())
    }

    /// Also marks the description as a person's, so that Hermes does not generate one over it.
    pub fn set_description(&mut self, description: &str) -> Result<()> {
        self.text = with_description(&self.text, description, &self.path)?;
        self.description = Some(description.to_owned());
        self.is_changed = true;
        Ok(())
    }
}

impl SharedFile for ProfileYaml {
    const IS_PRIVATE: bool = false;

    fn parse(text: Option<&str>, path: &Path) -> Result<Self> {
        let text = text.unwrap_or_default().to_owned();
        let fields = yaml::load(&text).map_err(|error| error.in_file(path))?;
        let description = fields["description"].as_str().map(str::to_owned);
        Ok(Self { path: path.to_owned(), text, description, is_changed: false })
    }

    fn into_text(self) -> Result<Option<String>> {
        if self.is_changed { Ok(Some(self.text)) } else { Ok(None) }
    }

    fn lock_path(_: &Path) -> Option<PathBuf> {
        None
    }
}
