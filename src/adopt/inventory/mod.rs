//! Everything in a home that a manifest could declare, or why it cannot.

mod boards;
mod packages;
mod values;

use std::path::Path;

pub use boards::boards;
pub use packages::{Origins, hub_skill};
pub use values::tap;

use super::secrets::Secrets;
use super::{Item, Repo};
use crate::base::error::Result;
use crate::observe::ProfileView;
use crate::resource::{Address, Kind, Profile, Resources};

pub type Entry = (Address, Result<Item>);

/// Takes stock of one profile.
pub struct Inventory<'a> {
    profile: &'a Profile,
    view: ProfileView,
    repo: &'a Repo<'a>,
    /// Skills and plugins that these cover are passed over.
    declared: &'a Resources,
    origins: Origins,
    pub(super) secrets: Secrets,
}

impl<'a> Inventory<'a> {
    pub fn new(
        root: &Path,
        profile: &'a Profile,
        repo: &'a Repo<'a>,
        declared: &'a Resources,
        origins: Origins,
    ) -> Self {
        let view = ProfileView::new(root, profile.as_deref());
        let secrets = Secrets::of(root);
        Self { profile, view, repo, declared, origins, secrets }
    }

    fn address(&self, kind: Kind, name: &str) -> Address {
        Address::new(self.profile, kind, name)
    }

    /// A file that cannot be read is one failed entry, at the address of its kind.
    pub fn of_kind(&self, kind: Kind) -> Vec<Entry> {
        let entries = match kind {
            Kind::Skill => self.skills(),
            Kind::Plugin => self.plugins(),
            Kind::Tap => self.taps(),
            Kind::Marker => self.marker(),
            Kind::Soul => self.soul(),
            Kind::File => self.files(),
            Kind::Bundle => self.bundles(),
            Kind::Env => self.variables(),
            Kind::Config => self.settings(),
            Kind::Trusted | Kind::External | Kind::Disabled => self.members(kind),
            Kind::Cron => self.jobs(),
            Kind::Profile | Kind::Volume | Kind::Board | Kind::Task => Ok(Vec::new()),
        };
        match entries {
            Ok(entries) => entries.into_iter().map(|entry| self.without_secrets(entry)).collect(),
            Err(error) => vec![(self.address(kind, ""), Err(error))],
        }
    }

    fn without_secrets(&self, (address, item): Entry) -> Entry {
        (address, item.and_then(|item| self.secrets.check_value(&item.value).map(|()| item)))
    }
}
