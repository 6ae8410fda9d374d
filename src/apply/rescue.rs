//! Keeps what an apply displaces and did not write, as plain files.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::base::error::Result;
use crate::fs;
use crate::hermes::json;
use crate::resource::Address;
use crate::state::Site;
use crate::tree::{Tree, disk};

/// One generation's directory of rescued content. It is made when first needed.
pub struct Rescue<'a> {
    pub site: &'a Site,
    dir: PathBuf,
}

/// The directories of the generations after this one.
pub fn rescues_since(site: &Site, generation: u64) -> Result<Vec<PathBuf>> {
    let number = |dir: &Path| dir.file_name()?.to_str()?.split_once('-')?.0.parse::<u64>().ok();
    let mut dirs = fs::children(&site.rescued_dir())?;
    dirs.retain(|dir| number(dir) > Some(generation));
    dirs.sort_by_key(|dir| number(dir));
    Ok(dirs)
}

impl<'a> Rescue<'a> {
    pub fn new(site: &'a Site, generation: u64) -> Self {
        let time = jiff::Timestamp::now().strftime("%Y%m%dT%H%M%SZ");
        Self { site, dir: site.rescued_dir().join(format!("{generation}-{time}")) }
    }

    /// Moves `path` here, under the name that it had in the site. Returns where it is now.
    pub fn keep(&self, path: &Path, name: &Path) -> Result<PathBuf> {
        let place = self.free_place(name)?;
        if fs::mount_of(fs::parent(path))? == fs::mount_of(&self.dir)? {
            fs::rename(path, &place)?;
        } else {
            // The original goes with its staging directory, once the copy is durable.
            fs::copy(path, &place, self.site.style)?;
        }
        self.flush(place)
    }

    pub fn keep_value(&self, address: &Address, value: &Value) -> Result<PathBuf> {
        let name = format!("{address}.json").replace(['/', ':'], "-");
        let place = self.free_place(Path::new(&name))?;
        fs::create_file(&place, json::render(value)?.as_bytes(), false, self.site.state_style())?;
        fs::flush(&[&place])?;
        self.flush(place)
    }

    pub fn keep_tree(&self, tree: &Tree, name: &Path) -> Result<PathBuf> {
        let place = self.free_place(name)?;
        fs::flush(&disk::write(&place, tree, self.site.state_style())?)?;
        self.flush(place)
    }

    fn free_place(&self, name: &Path) -> Result<PathBuf> {
        let mut place = self.dir.join(name);
        fs::create_dirs(fs::parent(&place), self.site.state_style())?;
        while fs::exists(&place)? {
            place.as_mut_os_string().push("~");
        }
        Ok(place)
    }

    fn flush(&self, place: PathBuf) -> Result<PathBuf> {
        let dirs = place.ancestors().skip(1).take_while(|dir| dir.starts_with(&self.site.dir));
        fs::flush(&dirs.collect::<Vec<_>>())?;
        Ok(place)
    }
}
