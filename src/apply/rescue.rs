//! Keeps what an apply displaces and did not write, as plain files.

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::Value;

use crate::base::error::Result;
use crate::fs;
use crate::hermes::json;
use crate::model::Address;
use crate::state::StateDir;
use crate::tree::{Tree, disk};

/// Where something was put. In JSON, it is the path alone.
#[derive(Clone, Serialize)]
#[serde(transparent)]
pub struct Rescued {
    pub path: PathBuf,
    /// Otherwise it is only a spare copy, of what was claimed and has not been edited since.
    #[serde(skip)]
    pub is_work: bool,
}

/// One generation's directory of rescued content. It is made when first needed.
pub struct Rescue<'a> {
    pub state_dir: &'a StateDir,
    dir: PathBuf,
}

/// The directories of the generations after this one.
pub fn rescues_since(state_dir: &StateDir, generation: u64) -> Result<Vec<PathBuf>> {
    let number = |dir: &Path| dir.file_name()?.to_str()?.split_once('-')?.0.parse::<u64>().ok();
    let mut dirs = fs::children(&state_dir.rescued_dir())?;
    dirs.retain(|dir| number(dir) > Some(generation));
    dirs.sort_by_key(|dir| number(dir));
    Ok(dirs)
}

impl<'a> Rescue<'a> {
    pub fn new(state_dir: &'a StateDir, generation: u64) -> Self {
        let time = jiff::Timestamp::now().strftime("%Y%m%dT%H%M%SZ");
        Self { state_dir, dir: state_dir.rescued_dir().join(format!("{generation}-{time}")) }
    }

    /// Moves `path` here, under the name that it had in the home or volume. Returns where it is now.
    pub fn keep(&self, path: &Path, name: &Path) -> Result<Rescued> {
        let place = self.free_place(name)?;
        if fs::mount_of(fs::parent(path))? == fs::mount_of(&self.dir)? {
            fs::rename(path, &place)?;
        } else {
            // The original goes with its staging directory, once the copy is durable.
            fs::copy(path, &place, self.state_dir.style)?;
        }
        self.flush(place)
    }

    pub fn keep_value(&self, address: &Address, value: &Value) -> Result<Rescued> {
        let name = format!("{address}.json").replace(['/', ':'], "-");
        let place = self.free_place(Path::new(&name))?;
        fs::create_file(
            &place,
            json::render(value)?.as_bytes(),
            false,
            self.state_dir.state_style(),
        )?;
        fs::flush(&[&place])?;
        self.flush(place)
    }

    pub fn keep_tree(&self, tree: &Tree, name: &Path) -> Result<Rescued> {
        let place = self.free_place(name)?;
        fs::flush(&disk::write(&place, tree, self.state_dir.state_style())?)?;
        self.flush(place)
    }

    fn free_place(&self, name: &Path) -> Result<PathBuf> {
        let place = self.dir.join(name);
        fs::create_dirs(fs::parent(&place), self.state_dir.state_style())?;
        fs::free_name(&place)
    }

    fn flush(&self, place: PathBuf) -> Result<Rescued> {
        let dirs = place.ancestors().skip(1).take_while(|dir| dir.starts_with(&self.state_dir.dir));
        fs::flush(&dirs.collect::<Vec<_>>())?;
        Ok(Rescued { path: place, is_work: true })
    }
}
