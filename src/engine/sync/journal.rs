//! Remembers what a commit has adopted until it is known to be on the branch.
//!
//! From then on, the home's adopted trees are the base of its next merges. If that were recorded
//! any earlier, a failed push would lose the edit; and if it were not recorded after a kill, a new
//! skill would conflict with another machine's improvement of it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::message;
use crate::apply::{self, Outcome};
use crate::base::error::{Error, Result};
use crate::engine::adopt::Carried;
use crate::engine::home_locks;
use crate::engine::ui::Ui;
use crate::engine::workspace::Workspace;
use crate::fs::{self, FileStyle, versioned};
use crate::model::{Action, Address, State};
use crate::repo::checkout::Checkout;
use crate::resource::{Layout, Resource, Resources};
use crate::state::StateDir;
use crate::survey::Cause;
use crate::tree::Digest;
use crate::tree::store::Store;

const VERSION: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
struct Entry {
    version: u32,
    id: String,
    /// The commit on which the adopting one was made.
    parent: String,
    /// Each as it was in the home.
    adopted: Resources,
    /// What the ledger had of them. Where it has moved on since, it knows better.
    applied: BTreeMap<Address, Digest>,
}

pub struct Journal<'a> {
    workspace: &'a Workspace,
    checkout: &'a Checkout,
    dir: PathBuf,
}

impl<'a> Journal<'a> {
    /// Several homes may share one checkout.
    pub fn of(workspace: &'a Workspace, checkout: &'a Checkout) -> Result<Self> {
        let home = Digest::of_bytes(workspace.root()?.as_os_str().as_encoded_bytes());
        Ok(Self {
            workspace,
            checkout,
            dir: checkout.private_dir.join(format!("unpublished-{}", home.short())),
        })
    }

    fn path(&self) -> PathBuf {
        self.dir.join("entry.json")
    }

    pub fn has_entry(&self) -> bool {
        self.path().exists()
    }

    fn store(&self) -> Store {
        Store::new(self.dir.join("trees"))
    }

    /// The home and its volumes.
    fn state_dirs(&self) -> Result<Vec<StateDir>> {
        let home = self.workspace.state_dir()?;
        let mut state_dirs = StateDir::volumes(&home.latest()?.ledger.resources)?;
        state_dirs.insert(0, home);
        Ok(state_dirs)
    }

    /// Called before the push. It replaces the entry of a commit that never arrived.
    pub fn write(&self, id: &str, parent: &str, carried: &Carried) -> Result<()> {
        let entry = Entry { id: id.into(), parent: parent.into(), ..self.keep_trees(carried)? };
        fs::publish(&self.path(), &serde_json::to_vec(&entry).map_err(Error::new)?, self.style()?)
    }

    /// For an adoption that changes nothing in the repository.
    pub fn record_at_once(&self, carried: &Carried, ui: &dyn Ui) -> Result<()> {
        if carried.adopted.is_empty() {
            return Ok(());
        }
        self.record(&self.keep_trees(carried)?, ui)?;
        self.clear()
    }

    fn style(&self) -> Result<FileStyle> {
        Ok(FileStyle::of_home(&self.checkout.private_dir)?.private())
    }

    /// Starts anew with the adopted trees, and returns the entry for them.
    fn keep_trees(&self, carried: &Carried) -> Result<Entry> {
        self.clear()?;
        fs::create_dirs(&self.dir, self.style()?)?;
        let (mut entry, pack) =
            (Entry { version: VERSION, ..Entry::default() }, self.store().writer(self.style()?));
        for adopted in &carried.adopted {
            let declared = carried
                .result
                .as_ref()
                .and_then(|(_, resolved)| resolved.desired.resources.get(&adopted.address));
            if let (Some(tree), Some(declared)) = (&adopted.present, declared)
                && let Some(as_present) = declared.with_state(&State::Content(tree.digest()))
            {
                pack.add(tree.digest(), tree)?;
                entry.adopted.insert(adopted.address.clone(), as_present);
            }
        }
        fs::flush(&pack.finish()?)?;
        for state_dir in self.state_dirs()? {
            let ledger = state_dir.latest()?.ledger;
            for address in entry.adopted.keys().filter(|address| state_dir.holds(address)) {
                if let Some(digest) = ledger.resources.get(address).and_then(Resource::digest) {
                    entry.applied.insert(address.clone(), digest);
                }
            }
        }
        Ok(entry)
    }

    fn clear(&self) -> Result<()> {
        // The entry goes first, since it must not outlive its trees.
        fs::remove(&self.path())?;
        fs::remove(&self.dir)
    }

    /// If the entry's commit is in the history of `tip`, records its trees as applied.
    pub fn settle(&self, tip: &str, ui: &dyn Ui) -> Result<()> {
        let Some(entry) = versioned::read::<Entry>(&self.path(), VERSION)? else { return Ok(()) };
        let (grep, range) =
            (format!("--grep={}", message::id_line(&entry.id)), format!("{}..{tip}", entry.parent));
        let found =
            self.checkout.git.run(&["rev-list", "--max-count=1", "--fixed-strings", &grep, &range]);
        if found.unwrap_or_default().is_empty() {
            return Ok(());
        }
        self.record(&entry, ui)?;
        self.clear()
    }

    fn record(&self, entry: &Entry, ui: &dyn Ui) -> Result<()> {
        let (workspace, home) = (self.workspace, self.workspace.state_dir()?);
        let layout =
            Layout::new(&home.root, &home.latest()?.ledger.resources, &workspace.environment);
        for state_dir in self.state_dirs()? {
            if entry.adopted.keys().any(|address| state_dir.holds(address)) {
                let _lock = home_locks::lock(workspace, &state_dir, ui)?;
                let mut outcome = Outcome::default();
                apply::recover(&state_dir, &layout, &mut outcome)?;
                home_locks::note_rescued(workspace, &outcome.rescued, ui);
                self.record_in(&state_dir, entry)?;
            }
        }
        Ok(())
    }

    fn record_in(&self, state_dir: &StateDir, entry: &Entry) -> Result<()> {
        let mut next = state_dir.latest()?.successor(&Cause::Adopt.description());
        let (store, pack) = (self.store(), state_dir.store().writer(state_dir.state_style()));
        for (address, resource) in
            entry.adopted.iter().filter(|(address, _)| state_dir.holds(address))
        {
            let (Some(digest), applied) =
                (resource.digest(), next.ledger.resources.get(address).and_then(Resource::digest))
            else {
                continue;
            };
            if applied.as_ref() != entry.applied.get(address) || applied == Some(digest) {
                continue;
            }
            let Some(tree) = store.get(&digest)? else { continue };
            pack.add(digest, &tree)?;
            next.ledger.record(address, resource);
            next.ledger.set_claimed(address, false);
            next.changes.entry(Action::Claim.name().to_owned()).or_default().push(address.clone());
        }
        if next.changes.is_empty() {
            return Ok(());
        }
        fs::flush(&pack.finish()?)?;
        state_dir.publish(&next)
    }
}
