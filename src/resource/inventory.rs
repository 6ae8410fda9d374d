//! What a kind is given to list one profile's resources for `adopt` and `init --from-home`. It
//! keeps secrets out of the repository: in doubt, something is left out.

use std::path::{Path, PathBuf};

use super::context::Layout;
use super::file_cache::FileCache;
use super::kind::Resource;
use super::observation::Obstacle;
use super::sides::{Resources, of_kind};
use super::source_dir::{Item, SourceDir};
use crate::base::error::{Error, ErrorKind, Result};
use crate::hermes::installed::Installed;
use crate::model::{Address, KindId, Profile};
use crate::secret::{self, Known};
use crate::tree::keep::{Keep, Shipped};
use crate::tree::{File, Tree, diff, disk};

/// One thing in a home: how a manifest would declare it, or why none can.
pub struct Candidate {
    pub address: Address,
    pub item: Result<Item>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// A whole home is described. What came from a remote source, and was not edited since, is
    /// declared by that source, if that still has the same.
    Import,
    /// The user named it. It is copied or patched, so that exactly what is there is declared.
    Adopt,
}

/// Where the things in a home came from.
pub trait Upstream {
    /// This may start it.
    fn installed_hermes(&self) -> Option<&Installed>;

    /// What each skill's source holds now, or why the manifest could not take it from there.
    fn fetch(&self, wanted: &[(Address, String)]) -> Result<Vec<Result<Tree>>>;
}

pub struct Inventory<'a> {
    pub purpose: Purpose,
    pub layout: &'a Layout,
    pub profile: &'a Profile,
    pub files: &'a FileCache,
    pub known: &'a Known,
    pub sources: &'a SourceDir<'a>,
    pub upstream: &'a dyn Upstream,
    /// What the manifest declares already.
    pub declared: &'a Resources,
}

impl Inventory<'_> {
    /// The profile's directory.
    pub fn home(&self) -> PathBuf {
        self.layout.profile_dir(self.profile)
    }

    /// The resources of this kind that the profile declares.
    pub fn declared_of(&self, kind: &'static KindId) -> impl Iterator<Item = &Resource> {
        let own =
            of_kind(self.declared, kind).filter(|(address, _)| address.profile == *self.profile);
        own.map(|(_, resource)| resource)
    }

    /// The path as a manifest spells it: from `~`, if it is below the user's home directory.
    pub fn portable(&self, path: &str) -> String {
        let user_home = self.layout.environment.user_home.as_ref();
        match user_home.and_then(|user_home| Path::new(path).strip_prefix(user_home).ok()) {
            Some(below) => format!("~/{}", below.display()),
            None => path.to_owned(),
        }
    }

    pub fn candidate(
        &self,
        kind: &'static KindId,
        name: &str,
        describe: impl FnOnce(&Address) -> Result<Item>,
    ) -> Candidate {
        let address = Address::new(self.profile, kind, name);
        let item = describe(&address).and_then(|item| self.check_item(&item).map(|()| item));
        Candidate { address, item }
    }

    /// For an import: lists the `fields` that it leaves out of something that it otherwise declares.
    pub fn unknown_fields(&self, owner: &Address, fields: &[impl AsRef<str>]) -> Option<Candidate> {
        if fields.is_empty() || self.purpose != Purpose::Import {
            return None;
        }
        let fields: Vec<&str> = fields.iter().map(AsRef::as_ref).collect();
        let name = format!("{} ({})", owner.name, fields.join(", "));
        let error = Error::new("a manifest has no key for this field")
            .help("this home keeps it; on another machine, set it in Hermes");
        Some(Candidate {
            address: Address::new(&owner.profile, owner.kind, name),
            item: Err(error),
        })
    }

    /// Refuses an item whose value holds a secret.
    pub fn check_item(&self, item: &Item) -> Result<()> {
        if let Some(name) = self.known.find_in_value(&item.value) {
            return Err(Error::new(format!("it holds the value of {name}"))
                .of_kind(ErrorKind::Refused)
                .help(format!("write ${{{name}}} there")));
        }
        // The keys that lead to a profile and its section say nothing about the value.
        let section_depth = if self.profile.is_default() { 1 } else { 3 };
        let keys = match item.address.kind.naming {
            crate::model::Naming::Keys => item.keys.get(section_depth..).unwrap_or_default(),
            _ => &[],
        };
        if secret::find_in_value(keys, &item.value).is_some() {
            return Err(Error::new("its value looks secret")
                .of_kind(ErrorKind::Refused)
                .help("put it in .env, and write ${NAME} in its place"));
        }
        Ok(())
    }

    /// Refuses a tree that holds a secret. `name` stands for the path of a lone file.
    pub fn check_tree(&self, name: &str, tree: &Tree) -> Result<()> {
        check_added_secrets(name, &Tree::default(), tree, self.known)
    }

    /// The tree at `dir` below `root`, less its kept files and the `names` at its top, if a source
    /// could hold exactly that.
    pub fn read_tree(&self, root: &Path, dir: &str, names: &[String]) -> Result<Tree> {
        let path = root.join(dir);
        if let Some(obstacle) = obstacle(root, dir) {
            return Err(Error::new(obstacle.why).help("then run again"));
        }
        if path.is_symlink() {
            return Err(Error::new("it is a link").help("declare the directory that it leads to"));
        }
        let keep = Keep { globs: Vec::new(), names: names.to_vec() };
        disk::read_exactly(&path, &keep.split(&path, &Shipped::default())?.kept)
    }
}

/// Refuses a secret that `new` adds to `old`. `name` stands for the path of a lone file.
pub fn check_added_secrets(name: &str, old: &Tree, new: &Tree, known: &Known) -> Result<()> {
    let is_lone = new.as_lone_file().is_some();
    let refusal = |path: &str, problem: String| {
        let subject = if is_lone { "it" } else { path };
        Error::new(format!("{subject} {problem}")).of_kind(ErrorKind::Refused)
    };
    let take_it_out = "take the secret out; it belongs in the home's .env";
    for (path, before, after) in diff::differing(old, new) {
        let Some(after) = after else { continue };
        if let Some(variable) = known.find(&after.bytes) {
            return Err(refusal(path, format!("holds the value of {variable}")).help(take_it_out));
        }
        if secret::is_secret_file(if is_lone { name } else { path }) {
            return Err(refusal(path, "is for secrets".into()).help(take_it_out));
        }
        if let Some((line, what)) = first_added_secret(before, after) {
            return Err(refusal(path, format!("holds {what}, on line {line}"))
                .help("move that to the home's .env; if it is no secret, copy the file by hand"));
        }
    }
    Ok(())
}

/// The number of the first new line that holds a secret, and what that looks like.
fn first_added_secret(before: Option<&File>, after: &File) -> Option<(usize, &'static str)> {
    let text = after.text()?;
    let found = secret::find_in_file(text);
    if found.is_empty() {
        return None;
    }
    let lines: Vec<&str> = text.lines().collect();
    let old_lines: std::collections::HashSet<&str> =
        before.and_then(File::text).unwrap_or_default().lines().collect();
    found.into_iter().find(|(number, _)| {
        lines.get(number.saturating_sub(1)).is_none_or(|line| !old_lines.contains(line))
    })
}

/// What is wrong with the categories on the way from `root` to `dir`, if anything.
pub fn obstacle(root: &Path, dir: &str) -> Option<Obstacle> {
    for (end, _) in dir.match_indices('/') {
        let category = root.join(&dir[..end]);
        let Ok(metadata) = category.symlink_metadata() else { continue };
        let what = if metadata.is_symlink() {
            "a link, and nothing is written through one"
        } else if !metadata.is_dir() {
            "a file"
        } else if category.join("SKILL.md").exists() {
            "itself a skill"
        } else {
            continue;
        };
        return Some(Obstacle::at(
            &category,
            &format!("{what}; move it, or choose another category"),
        ));
    }
    None
}
