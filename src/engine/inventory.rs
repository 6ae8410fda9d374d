//! Where the skills and plugins in a home came from.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::workspace::Workspace;
use crate::base::error::Result;
use crate::fs;
use crate::hermes::shared_file::SharedFile;
use crate::hermes::{home, hub, plugins};
use crate::kinds::plugin;
use crate::model::Address;
use crate::report::list::{ListedPlugin, Provenance};
use crate::report::status::Installed;
use crate::resolve::content::Content;
use crate::resource::{Layout, Resource, Subject};
use crate::scan::license::{self, License};
use crate::secret::without_credentials;
use crate::tree::{Tree, disk, installed};

pub fn as_applied(address: &Address, resource: &Resource) -> Option<Installed> {
    let (origin, digest) = (resource.origin()?, resource.digest()?);
    let kind = if address.kind == plugin::KIND { "plugin" } else { "skill" };
    Some(Installed {
        address: address.to_string(),
        kind,
        source: origin.source.clone(),
        revision: origin.revision.clone(),
        digest,
    })
}

pub struct Records {
    home: PathBuf,
    /// By directory.
    managed: HashMap<PathBuf, (Address, Resource)>,
    hub: Option<hub::Entries>,
    content: Content,
}

impl Records {
    /// `home` is a profile's directory. A record that cannot be read only leaves sources unknown.
    pub fn read(workspace: &Workspace, home: &Path) -> Result<Self> {
        let state_dir = workspace.state_dir()?;
        let resources = state_dir.latest().unwrap_or_default().ledger.resources;
        let layout = Layout::new(&state_dir.root, &resources, &workspace.environment);
        let mut managed = HashMap::new();
        for (address, resource) in
            resources.into_iter().filter(|(_, resource)| resource.origin().is_some())
        {
            let dir = match (layout.volume(&address), resource.dir()) {
                (Some(volume), Some(dir)) => volume.join(dir),
                (_, Some(dir)) => home::skills_dir(&layout.home(&address)).join(dir),
                _ => plugins::dir(&layout.home(&address)).join(&address.name),
            };
            managed.insert(fs::resolved(&dir), (address, resource));
        }
        let mut content = workspace.stored_content()?;
        content.stores = vec![state_dir.store().into()];
        Ok(Self {
            home: home.to_owned(),
            managed,
            hub: hub::Entries::read(&hub::path(&home::skills_dir(home))).ok(),
            content,
        })
    }

    pub fn provenance(&self, dir: &Path) -> Provenance {
        let real = fs::resolved(dir);
        let mut provenance = Provenance { license: license_in(&real), ..Provenance::default() };
        let mut expected = Default::default();
        if let Some((address, resource)) = self.managed.get(&real) {
            expected = Subject { address, desired: None, last: Some(resource) }.expected();
            provenance.source = resource.origin().map(|origin| origin.source.clone());
            provenance.revision = resource.origin().and_then(|origin| origin.revision.clone());
        } else if dir.starts_with(home::skills_dir(&self.home)) {
            let entry = self.hub.as_ref().and_then(|hub| hub.get(dir.file_name()?.to_str()?));
            provenance.source =
                entry.and_then(hub::HubEntry::spelling).map(|source| without_credentials(&source));
        }
        let examined =
            installed::examine(&real, &expected, &self.content).map(installed::Installed::from);
        provenance.digest = examined.ok().and_then(|it| it.digest);
        provenance.edited =
            expected.digests.first().is_some_and(|applied| Some(*applied) != provenance.digest);
        provenance
    }

    pub fn plugins(&self) -> Result<Vec<ListedPlugin>> {
        let records = plugins::Provenance::read(&plugins::Provenance::path(&self.home)).ok();
        let list = |name: String| {
            let mut provenance = self.provenance(&plugins::dir(&self.home).join(&name));
            if let Some((url, commit)) = records
                .as_ref()
                .and_then(|it| it.get(&name))
                .filter(|_| provenance.source.is_none())
            {
                (provenance.source, provenance.revision) =
                    (Some(without_credentials(url)), Some(commit.to_owned()));
            }
            ListedPlugin { name, provenance }
        };
        Ok(plugins::installed(&self.home)?.into_iter().map(list).collect())
    }
}

/// It reads only the files at the top that can name a licence.
fn license_in(dir: &Path) -> Option<License> {
    let files = fs::children(dir).ok()?.into_iter().filter_map(|path| {
        let name = path.file_name()?.to_str().filter(|name| {
            license::is_license_file(name) || *name == "SKILL.md" || name.starts_with("plugin.")
        })?;
        Some((name.to_owned(), disk::read_lone_file(&path).ok()?.as_lone_file()?.clone()))
    });
    License::of(&Tree::new(files).ok()?)
}
