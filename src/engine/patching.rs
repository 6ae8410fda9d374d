//! Keeps one patch file for each skill, which makes its source's tree into the wanted one.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::base::error::{Error, IoContext, Result};
use crate::fs;
use crate::manifest::Manifest;
use crate::model::Overlay;
use crate::repo::attributes;
use crate::repo::drafts::Drafts;
use crate::repo::transaction::Transaction;
use crate::resolve::Patches;
use crate::resource::Package;
use crate::syntax::edit::{Edit, without_overlay};
use crate::tree::{File, Tree, patch};

/// A skill that is to be patched.
#[derive(Clone, Copy)]
pub struct Patched<'a> {
    pub package: &'a Package,
    /// Its directory's name.
    pub key: &'a str,
    /// What its source holds.
    pub upstream: &'a Tree,
    pub wanted: &'a Tree,
}

/// The patch files that a command writes or removes.
#[derive(Default)]
pub struct PatchFiles {
    /// What each held, and what it is to hold. `None` is no file.
    changes: BTreeMap<PathBuf, (Option<Vec<u8>>, Option<String>)>,
}

/// The items of a package's `patches`, each with its path and as it is spelled.
fn listed(package: &Package) -> Vec<(&Path, Value)> {
    let list = package.options.patch_list.iter().flat_map(|list| list.items().unwrap_or_default());
    let spellings = list.filter(|item| !item.is_null()).map(|item| item.value());
    package.options.patches.iter().map(PathBuf::as_path).zip(spellings).collect()
}

/// The files in a package's list that change the skill `key`, and whether each changes no other.
pub fn files_of<'a>(package: &'a Package, key: &str) -> Result<Vec<(&'a Path, bool)>> {
    let (prefix, mut files) = (package.patch_prefix(key), Vec::new());
    for file in &package.options.patches {
        if prefix.is_empty() {
            files.push((file.as_path(), true));
            continue;
        }
        let paths = patch::paths(&fs::read(file).cannot("read", file)?)?;
        if paths.iter().any(|path| path.starts_with(&prefix)) {
            files.push((file.as_path(), paths.iter().all(|path| path.starts_with(&prefix))));
        }
    }
    Ok(files)
}

impl PatchFiles {
    /// Folds the skill's patches into one, or drops them if it needs none. With `overlay`, the
    /// patch is that overlay's alone. Returns the file, if there is one.
    pub fn set(
        &mut self,
        skill: Patched,
        overlay: Option<&Overlay>,
        manifest: &Manifest,
        drafts: &mut Drafts,
    ) -> Result<Option<PathBuf>> {
        let Patched { package, key, .. } = skill;
        let list = PatchList::of(package, overlay, drafts)?;
        let own = replaceable(package, key, &list, manifest)?;
        let others = files_of(package, key)?
            .into_iter()
            .map(|(file, _)| file)
            .filter(|file| !own.contains(file));
        let others = Patches::read(&Vec::from_iter(others.map(Path::to_owned)))?;
        let base = others.for_member(package, key).apply(skill.upstream.clone())?;
        let text = patch::create(&base, skill.wanted, &package.patch_prefix(key));

        let mut kept = None;
        for &file in &own {
            let old = fs::read(file).cannot("read", file)?;
            let mut new = None;
            if kept.is_none() && !text.is_empty() {
                new = Some(format!("{}{text}", preamble(&old)));
                kept = Some(file.to_owned());
            } else {
                list.remove(file, package, drafts)?;
            }
            self.changes.insert(file.to_owned(), (Some(old), new));
        }
        if kept.is_none() && !text.is_empty() {
            let name = self.free_name(fs::parent(&list.file), key, overlay);
            let file = fs::parent(&list.file).join(&name);
            list.add(name, package, drafts)?;
            self.changes.insert(file.clone(), (None, Some(text)));
            kept = Some(file);
        }
        Ok(kept)
    }

    fn free_name(&self, dir: &Path, key: &str, overlay: Option<&Overlay>) -> String {
        let start = overlay.map_or(String::new(), |overlay| overlay.dir() + "/");
        let mut names = (1..).map(|number| match number {
            1 => format!("{start}patches/{key}.patch"),
            _ => format!("{start}patches/{key}-{number}.patch"),
        });
        let is_free =
            |path: PathBuf| path.symlink_metadata().is_err() && !self.changes.contains_key(&path);
        names.find(|name| is_free(dir.join(name))).unwrap_or_default()
    }

    pub fn stage(&self, transaction: &mut Transaction) -> Result<()> {
        for (path, change) in &self.changes {
            match change {
                (Some(old), Some(new)) => transaction.replace(
                    path,
                    &File::plain(old.clone()),
                    &File::plain(new.clone()),
                )?,
                (None, Some(new)) => transaction.write_text(path, None, new)?,
                (old, None) => {
                    transaction.expect(path, old.as_deref())?;
                    transaction.remove(path, fs::parent(path))?;
                }
            }
        }
        Ok(())
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.changes.keys().map(PathBuf::as_path)
    }

    /// The files that it writes, which git is to leave alone: see [`attributes::protect_patches`].
    pub fn written(&self) -> impl Iterator<Item = &Path> {
        self.changes.iter().filter(|(_, (_, new))| new.is_some()).map(|(path, _)| path.as_path())
    }

    /// Stages the files, and git's attributes for them.
    pub fn stage_with_attributes(&self, transaction: &mut Transaction) -> Result<()> {
        self.stage(transaction)?;
        attributes::protect_patches(self.written(), transaction)
    }
}

/// What somebody wrote above a patch to explain it.
fn preamble(patch: &[u8]) -> String {
    let text = String::from_utf8_lossy(patch);
    let starts_diff =
        |line: &&str| ["diff ", "--- ", "<<<<<<<"].iter().any(|start| line.starts_with(start));
    text.split_inclusive('\n').take_while(|line| !starts_diff(line)).collect()
}

/// The last of the skill's patch files that nothing else depends on, in their order.
fn replaceable<'a>(
    package: &'a Package,
    key: &str,
    list: &PatchList,
    manifest: &Manifest,
) -> Result<Vec<&'a Path>> {
    let ours = &package.options.patches;
    // A list that starts with ours only adds to it, and is to get what ours gets.
    let is_in_another_list = |file: &Path| {
        let mut lists = manifest.all_packages().map(|other| &other.options.patches);
        lists.any(|list| list.iter().any(|other| other == file) && !list.starts_with(ours))
    };
    let is_own = |(file, is_alone): &(&Path, bool)| {
        let is_this_layers = list.own_dir.as_ref().is_none_or(|dir| file.starts_with(dir));
        *is_alone && is_this_layers && !is_in_another_list(file)
    };
    let mut own: Vec<_> = files_of(package, key)?
        .into_iter()
        .rev()
        .take_while(is_own)
        .map(|(file, _)| file)
        .collect();
    own.reverse();
    Ok(own)
}

/// Where a package's `patches` is written, or is to be.
struct PatchList {
    file: PathBuf,
    /// The keys of the table that has it.
    table: Vec<String>,
    /// For a host's list: where the patches are that only this host has.
    own_dir: Option<PathBuf>,
}

impl PatchList {
    fn of(package: &Package, overlay: Option<&Overlay>, drafts: &mut Drafts) -> Result<Self> {
        let list = package.options.patch_list.as_ref().map(|list| list.key_place());
        let place = list.as_ref().unwrap_or(&package.place);
        // The paths in a remote layer's list mean nothing in another file.
        let (file, mut table) = match &list {
            Some(_) => (place.file.path.clone(), drafts.keys_to(place)?),
            None => drafts.place_to_change(place)?,
        };
        table.truncate(table.len() - usize::from(list.is_some()));
        if let Some(overlay) = overlay {
            let own = without_overlay(&table);
            table = [overlay.keys(), own.to_vec()].concat();
        }
        let own_dir = Overlay::around(&table).map(|overlay| fs::parent(&file).join(overlay.dir()));
        // A host's list that somebody wrote by hand has its files elsewhere. The lock knows whether
        // another machine has them too, but only for a remote source.
        let own_dir = own_dir.filter(|_| overlay.is_some() || package.remote().is_none());
        Ok(Self { file, table, own_dir })
    }

    fn keys(&self) -> Vec<String> {
        [&self.table[..], &["patches".to_owned()]].concat()
    }

    fn add(&self, name: String, package: &Package, drafts: &mut Drafts) -> Result<()> {
        let edit = match drafts.value(&self.file, &self.table)? {
            Some(source @ Value::String(_)) => Edit::Set {
                path: self.table.clone(),
                value: json!({ "source": source, "patches": [name] }),
            },
            Some(table) if table["patches"].is_array() => {
                Edit::Push { path: self.keys(), value: name.into() }
            }
            // A later layer's list replaces the earlier one's, so it repeats that.
            _ => {
                let earlier = listed(package).into_iter().map(|(_, spelling)| spelling);
                Edit::Set { path: self.keys(), value: earlier.chain([name.into()]).collect() }
            }
        };
        drafts.queue(&self.file, &[edit])
    }

    fn remove(&self, file: &Path, package: &Package, drafts: &mut Drafts) -> Result<()> {
        let Some((_, value)) = listed(package).into_iter().find(|(path, _)| *path == file) else {
            return Err(package
                .blame(Error::new("its `patches` cannot be edited").help("edit them by hand")));
        };
        let is_last = drafts.value(&self.file, &self.keys())? == Some(json!([value]));
        let edit = if is_last && without_overlay(&self.table) == self.table {
            Edit::Remove { path: self.keys() }
        } else {
            Edit::Pull { path: self.keys(), value }
        };
        drafts.queue(&self.file, &[edit])
    }
}
