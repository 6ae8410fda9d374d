//! The settings, lists, files, bundles and jobs in a profile.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::{Entry, Inventory};
use crate::adopt::Item;
use crate::base::error::{Error, Result};
use crate::fs;
use crate::hermes::config::{self, List};
use crate::hermes::{bundled, home, soul, taps};
use crate::resource::{Address, Kind};
use crate::tree::disk;

pub fn tap(address: &Address, path: &str) -> Item {
    let repo = &address.name;
    let entry = if path == taps::DEFAULT_PATH {
        json!(repo)
    } else {
        json!({ "repo": repo, "path": path })
    };
    Item::new(address, &["taps"], entry)
}

impl Inventory<'_> {
    fn entry(&self, kind: Kind, name: &str, item: impl FnOnce(&Address) -> Result<Item>) -> Entry {
        let address = self.address(kind, name);
        let item = item(&address);
        (address, item)
    }

    pub(super) fn taps(&self) -> Result<Vec<Entry>> {
        let mut seen = HashSet::new();
        let entries = self.view.taps()?.iter().map(|(repo, path)| {
            self.entry(Kind::Tap, repo, |address| match seen.insert(repo.to_lowercase()) {
                true => Ok(tap(address, &path)),
                false => Err(Error::new(format!("it is also tapped at /{path}"))
                    .help("a manifest owns one path")),
            })
        });
        Ok(entries.collect())
    }

    pub(super) fn marker(&self) -> Result<Vec<Entry>> {
        let entry =
            || self.entry(Kind::Marker, "", |at| Ok(Item::new(at, &["bundled_skills"], "opt-out")));
        Ok(Vec::from_iter(fs::exists(&bundled::marker_path(&self.view.home))?.then(entry)))
    }

    pub(super) fn soul(&self) -> Result<Vec<Entry>> {
        let text = crate::fs::read_if_present(&soul::path(&self.view.home))?;
        let entry = |_| {
            self.entry(Kind::Soul, "", |at| {
                self.file(at, &["soul"], soul::FILE_NAME, soul::FILE_NAME)
            })
        };
        Ok(Vec::from_iter(text.filter(|text| !soul::is_stock(text)).map(entry)))
    }

    pub(super) fn files(&self) -> Result<Vec<Entry>> {
        let mut entries = Vec::new();
        for dir in home::FILE_DIRS {
            for found in disk::walk(&self.view.home.join(dir), &[])?
                .iter()
                .filter(|it| !it.metadata.is_dir())
            {
                let name = std::path::Path::new(dir)
                    .join(&found.path)
                    .components()
                    .collect::<std::path::PathBuf>();
                let name = name.to_string_lossy();
                let copy = format!("files/{name}");
                entries.push(
                    self.entry(Kind::File, &name, |at| {
                        self.file(at, &["files", &name], &name, &copy)
                    }),
                );
            }
        }
        Ok(entries)
    }

    fn file(&self, address: &Address, keys: &[&str], name: &str, copy: &str) -> Result<Item> {
        let tree = super::packages::read(&self.view.home, name, &[])?;
        self.secrets.check_tree(name, &tree)?;
        let mut item = Item::new(address, keys, Value::Null);
        item.value = self.repo.shelve(&mut item, copy, tree)?.into();
        Ok(item)
    }

    pub(super) fn bundles(&self) -> Result<Vec<Entry>> {
        let entries = self.view.bundles()?.values().map(|file| {
            self.entry(Kind::Bundle, &file.name, |at| {
                Ok(Item::new(at, &["bundles", &file.name], json!(file.bundle)))
            })
        });
        Ok(entries.collect())
    }

    pub(super) fn variables(&self) -> Result<Vec<Entry>> {
        let entries = self.view.env()?.names().map(|name| {
            let help = format!("under [env], write {name} = {{ from_env = \"{name}\" }}");
            (
                self.address(Kind::Env, name),
                Err(Error::new("a variable may be a secret").help(help)),
            )
        });
        Ok(entries.collect())
    }

    pub(super) fn settings(&self) -> Result<Vec<Entry>> {
        let entries = self.view.config()?.leaves().into_iter().map(|(path, value)| {
            let address = Address::of_setting(self.profile, &path);
            let keys: Vec<_> =
                ["config"].into_iter().chain(path.iter().map(String::as_str)).collect();
            let item = match config::LEGACY_KEYS.iter().find(|(old, _)| *old == address.name) {
                Some((_, new)) => Err(Error::new("Hermes moves this key when it saves")
                    .help(format!("declare {new}"))),
                None if crate::yaml::opaque_text(value).is_some() => {
                    Err(Error::new("it is a date or the like").help("quote it in config.yaml"))
                }
                None => self
                    .secrets
                    .check_setting(&path, value)
                    .map(|()| Item::new(&address, &keys, value.clone())),
            };
            (address, item)
        });
        Ok(entries.collect())
    }

    pub(super) fn members(&self, kind: Kind) -> Result<Vec<Entry>> {
        let (Some(list), config) = (kind.list(), self.view.config()?) else {
            return Ok(Vec::new());
        };
        let key = format!("{}s", kind.word());
        let entries = config.members(list).into_iter().map(|member| {
            let dir = || config.directory(&member).display().to_string();
            let name = if list == List::DisabledSkills { member.clone() } else { dir() };
            // In a manifest, a relative path would start somewhere else.
            let spelling = if member.starts_with(['~', '/', '$']) { &member } else { &name };
            self.entry(kind, &name, |address| Ok(Item::new(address, &[&key], spelling.as_str())))
        });
        Ok(entries.collect())
    }

    pub(super) fn jobs(&self) -> Result<Vec<Entry>> {
        let entries = self.view.jobs()?.all().into_iter().map(|(name, job)| {
            self.entry(Kind::Cron, &name, |address| {
                Ok(Item::new(address, &["cron", &name], json!(job?)))
            })
        });
        Ok(entries.collect())
    }
}
