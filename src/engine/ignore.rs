//! Adds things to `policy.ignore`, so that `review` and `adopt --all` pass over them.

use std::collections::BTreeSet;

use super::review;
use super::selector::Selector;
use super::ui::Ui;
use super::workspace::Workspace;
use crate::base::error::{Error, Result};
use crate::model::{Address, AddressPattern};
use crate::repo::transaction;
use crate::report::ignore::IgnoreReport;
use crate::syntax::edit::{Edit, section};

pub fn run(workspace: &Workspace, selectors: &[Selector], ui: &dyn Ui) -> Result<IgnoreReport> {
    let items = review::select(workspace, selectors)?.items;
    let addresses = BTreeSet::from_iter(items.into_iter().map(|item| item.address));
    if addresses.is_empty() {
        return Err(Error::new("nothing of that name is edited or undeclared")
            .help("`hermesctl review` lists what is"));
    }
    exactly(workspace, &Vec::from_iter(addresses), ui)
}

pub fn exactly(workspace: &Workspace, addresses: &[Address], ui: &dyn Ui) -> Result<IgnoreReport> {
    transaction::retry(|| {
        let (manifest, mut drafts) = workspace.manifest_to_edit()?;
        // The list that counts may be in an included file or an overlay, and a new one would replace it.
        let (file, path) = match &manifest.policy.ignore_place {
            Some(place) => (place.file.path.clone(), drafts.keys_to(place)?),
            None => (manifest.path.clone(), section(None, &["policy", "ignore"])),
        };
        let mut ignored = addresses.to_vec();
        ignored.retain(|address| !manifest.policy.ignore.iter().any(|it| it.matches(address)));
        for address in &ignored {
            let value = AddressPattern::spelling_for(address).into();
            drafts.edit(&file, &[Edit::Push { path: path.clone(), value }])?;
        }
        let mut transaction = workspace.repository(&manifest.path).begin()?;
        drafts.check(&transaction)?;
        drafts.stage(&mut transaction)?;
        transaction.commit(|warning| ui.warn(warning))?;
        Ok(IgnoreReport { ignored, file, list: path.join(".") })
    })
}
