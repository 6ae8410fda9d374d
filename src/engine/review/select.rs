//! Which of a review's items somebody means.

use super::find::{Findings, find};
use crate::base::error::Result;
use crate::engine::selector::{Form, Selector};
use crate::engine::workspace::Workspace;
use crate::report::review::{Item, ReviewReport};

/// The items that the selectors mean, or without any, all that are not ignored.
pub fn select(workspace: &Workspace, selectors: &[Selector]) -> Result<Findings> {
    if selectors.is_empty() {
        return Ok(find(workspace, &|_| true)?.without_ignored());
    }
    // An address that names its own profile wins over `-p`.
    let everywhere = Workspace { profile: None, ..workspace.clone() };
    let mut findings =
        find(&everywhere, &|kind| selectors.iter().any(|selector| selector.may_match(kind)))?;
    let profile = workspace.profile.as_ref();
    for name in selectors.iter().filter(|selector| matches!(selector.form, Form::Name)) {
        let wording = ("that differs", "`hermesctl review` lists what differs");
        name.pick(findings.items.iter().map(|item| &item.address), profile, wording)?;
    }
    let mut items = std::mem::take(&mut findings.items);
    // What is ignored must be named: a glob passes over it.
    let means = |selector: &Selector, item: &Item| {
        selector.names(&item.address, profile) && !(selector.is_glob() && findings.is_ignored(item))
    };
    items.retain(|item| selectors.iter().any(|selector| means(selector, item)));
    Ok(Findings { items, ..findings })
}

pub fn run(workspace: &Workspace, selectors: &[Selector]) -> Result<ReviewReport> {
    let Findings { items, mut warnings, .. } = select(workspace, selectors)?;
    warnings.retain(|warning| !workspace.presentation.silences(warning.code));
    Ok(ReviewReport::new(workspace.root()?, items, warnings))
}
