//! `PLATFORM-approved.json`: the users whom the gateway answers on a messaging platform.
//!
//! A home can hold these files in two directories. Hermes uses one, and copies into it whatever it
//! finds in the other. So a user is approved if either lists them, and a revocation must reach both.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde_json::json;

use super::home::is_slug;
use super::json::{self, Object};
use super::python::strip;
use super::shared_file::SharedFile;
use crate::base::error::{Error, Result};
use crate::fs;

const OLD_DIR: &str = "pairing";
const NEW_DIR: &str = "platforms/pairing";
const FILE_SUFFIX: &str = "-approved.json";

/// Whose home a directory is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum HomeOf {
    DefaultProfile,
    NamedProfile,
}

/// The platform's two files. The first is the one to write a new approval to.
pub fn paths(home: &Path, owner: HomeOf, platform: &str) -> Vec<PathBuf> {
    // A gateway that serves several profiles reads only the old directory of a named one.
    let dirs = if owner == HomeOf::NamedProfile || is_in_use(&home.join(OLD_DIR)) {
        [OLD_DIR, NEW_DIR]
    } else {
        [NEW_DIR, OLD_DIR]
    };
    dirs.iter().map(|dir| home.join(dir).join(format!("{platform}{FILE_SUFFIX}"))).collect()
}

/// Hermes keeps to the old directory unless it is sure that the directory is empty or missing.
fn is_in_use(old_dir: &Path) -> bool {
    match fs::children(old_dir) {
        Ok(children) => !children.is_empty(),
        Err(_) => true,
    }
}

/// The platforms that have a file in either directory, sorted.
pub fn platforms(home: &Path) -> Result<Vec<String>> {
    let mut platforms = BTreeSet::new();
    for dir in [OLD_DIR, NEW_DIR] {
        for path in fs::children(&home.join(dir))? {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            if let Some(platform) = name.strip_suffix(FILE_SUFFIX)
                && is_slug(platform)
            {
                platforms.insert(platform.to_owned());
            }
        }
    }
    Ok(platforms.into_iter().collect())
}

/// Plugins add platforms, so any name that suits a file is accepted.
pub fn check_platform(platform: &str) -> Result<()> {
    if !is_slug(platform) {
        return Err(Error::new(format!("`{platform}` is not the name of a platform"))
            .help("use Hermes's lower-case name for it, such as `telegram` or `discord`"));
    }
    Ok(())
}

/// The id as Hermes stores it. WhatsApp has several spellings of one user, and only the number
/// counts: `+15550100` and `15550100:7@s.whatsapp.net` are both `15550100`.
pub fn normal_user_id(platform: &str, id: &str) -> String {
    let id = strip(id);
    if platform == "whatsapp" {
        let without_plus = id.replacen('+', "", 1);
        let number = without_plus.split([':', '@']).next().unwrap_or_default();
        if !number.is_empty() {
            return number.to_owned();
        }
    }
    id.to_owned()
}

/// One file of approved users.
pub struct Approved {
    users: Object,
    /// The keys of `users`, by [`search_key`].
    spellings: HashMap<String, Vec<String>>,
    /// Keys that are gone. They leave `users` together, since each removal moves all the rest.
    revoked: HashSet<String>,
    is_changed: bool,
}

/// Equal for ids that are one user on any platform, since WhatsApp's rule is the loosest.
fn search_key(id: &str) -> String {
    normal_user_id("whatsapp", id)
}

impl Approved {
    /// The ids as the file spells them, which may not be their [`normal_user_id`].
    pub fn users(&self) -> impl Iterator<Item = &str> {
        self.users.keys().filter(|id| !self.revoked.contains(*id)).map(String::as_str)
    }

    pub fn contains(&self, platform: &str, id: &str) -> bool {
        let mut similar = self.spellings.get(&search_key(id)).into_iter().flatten();
        let id = normal_user_id(platform, id);
        similar
            .any(|listed| !self.revoked.contains(listed) && normal_user_id(platform, listed) == id)
    }

    /// What the file has of one user, under each spelling of the id.
    pub fn records(&self, platform: &str, id: &str) -> Object {
        let id = normal_user_id(platform, id);
        let similar = self.spellings.get(&search_key(&id)).into_iter().flatten();
        let records = similar.filter_map(|listed| self.users.get_key_value(listed));
        let theirs = records.filter(|(listed, _)| normal_user_id(platform, listed) == id);
        theirs.map(|(listed, record)| (listed.clone(), record.clone())).collect()
    }

    /// A user who is approved already keeps their record.
    pub fn approve(&mut self, platform: &str, id: &str, now: Timestamp) {
        if !self.contains(platform, id) {
            let record = json!({ "user_name": "", "approved_at": now.as_second() as f64 });
            let id = normal_user_id(platform, id);
            self.spellings.entry(search_key(&id)).or_default().push(id.clone());
            self.revoked.remove(&id);
            self.users.insert(id, record);
            self.is_changed = true;
        }
    }

    /// Removes every spelling of the user.
    pub fn revoke(&mut self, platform: &str, id: &str) {
        if self.contains(platform, id) {
            for listed in self.spellings.get(&search_key(id)).into_iter().flatten() {
                if normal_user_id(platform, listed) == normal_user_id(platform, id) {
                    self.revoked.insert(listed.clone());
                }
            }
            self.is_changed = true;
        }
    }
}

impl SharedFile for Approved {
    const IS_PRIVATE: bool = true;

    fn parse(text: Option<&str>, path: &Path) -> Result<Self> {
        let users = json::parse_object(text, path)?;
        let mut spellings: HashMap<String, Vec<String>> = HashMap::new();
        for id in users.keys() {
            spellings.entry(search_key(id)).or_default().push(id.clone());
        }
        Ok(Self { users, spellings, revoked: HashSet::new(), is_changed: false })
    }

    fn into_text(mut self) -> Result<Option<String>> {
        if !self.is_changed {
            return Ok(None);
        }
        self.users.retain(|id, _| !self.revoked.contains(id));
        json::render(&self.users).map(Some)
    }

    fn lock_path(_: &Path) -> Option<PathBuf> {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whatsapp_spellings_are_one_user() {
        let text = r#"{"15550100@lid": {}, "15550100:7@s.whatsapp.net": {}, "15550199": {}}"#;
        let parse = || Approved::parse(Some(text), Path::new("approved.json")).unwrap();

        let mut file = parse();
        file.approve("whatsapp", "+15550100", Timestamp::UNIX_EPOCH);
        file.revoke("telegram", "15550100");
        assert_eq!(file.into_text().unwrap(), None);

        let mut file = parse();
        file.revoke("whatsapp", "+15550100");
        assert_eq!(file.users().collect::<Vec<_>>(), ["15550199"]);
    }

    #[test]
    fn a_new_approval_goes_where_hermes_reads() {
        let dir = tempfile::tempdir().unwrap();
        let home = dir.path();
        let first = |owner| paths(home, owner, "slack").remove(0);
        let old_file = home.join("pairing/slack-approved.json");

        std::fs::create_dir(home.join("pairing")).unwrap();
        assert_eq!(
            first(HomeOf::DefaultProfile),
            home.join("platforms/pairing/slack-approved.json")
        );
        assert_eq!(first(HomeOf::NamedProfile), old_file);

        std::fs::write(home.join("pairing/discord-approved.json"), "{}").unwrap();
        assert_eq!(first(HomeOf::DefaultProfile), old_file);
        assert_eq!(platforms(home).unwrap(), ["discord"]);
    }
}
