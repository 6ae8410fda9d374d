//! Which of a review's items somebody means.

use std::collections::BTreeSet;
use std::str::FromStr;

use super::find::{Findings, find};
use crate::base::error::{Error, Result};
use crate::base::text::nearest;
use crate::engine::workspace::Workspace;
use crate::model::{Address, AddressPattern, KindId, TypedAddress};
use crate::report::review::{Item, ReviewReport};

#[derive(Clone)]
pub enum Selector {
    /// It names what is at or inside it, even if that is ignored.
    Address(TypedAddress),
    Glob(AddressPattern),
    /// An address without its kind, such as `runbook`.
    Name(String),
}

impl FromStr for Selector {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if text.contains(['*', '?']) {
            return AddressPattern::parse(text).map(Self::Glob);
        }
        match text.parse() {
            Ok(address) => Ok(Self::Address(address)),
            Err(error) if text.starts_with("collection.") => Err(error),
            Err(_) => Ok(Self::Name(text.to_owned())),
        }
    }
}

impl Selector {
    fn may_match(&self, kind: &KindId) -> bool {
        match self {
            Self::Address(typed) => typed.clone().within(None).kind == kind,
            Self::Glob(pattern) => pattern.may_match(kind),
            Self::Name(_) => true,
        }
    }

    pub fn names(&self, address: &Address, workspace: &Workspace) -> bool {
        let is_in_profile =
            workspace.profile.as_ref().is_none_or(|only| address.owner() == only.name());
        match self {
            Self::Address(typed) => {
                typed.clone().within(workspace.profile.as_ref()).covers(address)
            }
            Self::Glob(pattern) => is_in_profile && pattern.matches(address),
            Self::Name(name) => {
                is_in_profile && (address.name == *name || address.member() == name)
            }
        }
    }

    fn matches(&self, item: &Item, findings: &Findings, workspace: &Workspace) -> bool {
        let is_passed_over = matches!(self, Self::Glob(_)) && findings.is_ignored(item);
        self.names(&item.address, workspace) && !is_passed_over
    }
}

/// The items that the selectors mean, or without any, all that are not ignored.
pub fn select(workspace: &Workspace, selectors: &[Selector]) -> Result<Findings> {
    if selectors.is_empty() {
        let mut findings = find(workspace, &|_| true)?;
        let items = std::mem::take(&mut findings.items);
        findings.items = items.into_iter().filter(|item| !findings.is_ignored(item)).collect();
        return Ok(findings);
    }
    // An address that names its own profile wins over `-p`.
    let everywhere = Workspace { profile: None, ..workspace.clone() };
    let mut findings =
        find(&everywhere, &|kind| selectors.iter().any(|selector| selector.may_match(kind)))?;
    for selector in selectors {
        if let Selector::Name(name) = selector {
            check_one_is_called(name, selector, &findings, workspace)?;
        }
    }
    let mut items = std::mem::take(&mut findings.items);
    items.retain(|item| {
        selectors.iter().any(|selector| selector.matches(item, &findings, workspace))
    });
    Ok(Findings { items, ..findings })
}

fn check_one_is_called(
    name: &str,
    selector: &Selector,
    findings: &Findings,
    workspace: &Workspace,
) -> Result<()> {
    let matching = findings.items.iter().filter(|item| selector.matches(item, findings, workspace));
    let addresses: BTreeSet<_> = matching.map(|item| item.address.to_string()).collect();
    match addresses.len() {
        1 => Ok(()),
        0 => {
            let error = Error::new(format!(
                "`{name}` is not an address, and nothing that differs is called that"
            ));
            Err(match nearest(name, findings.items.iter().map(|item| item.address.name.as_str())) {
                Some(meant) => error.help(format!("did you mean `{meant}`?")),
                None => error.help("`hermesctl review` lists what differs"),
            })
        }
        _ => Err(Error::new(format!("several things are called `{name}`"))
            .help(format!("name one: `{}`", Vec::from_iter(addresses).join("`, `")))),
    }
}

pub fn run(workspace: &Workspace, selectors: &[Selector]) -> Result<ReviewReport> {
    let Findings { items, warnings, .. } = select(workspace, selectors)?;
    Ok(ReviewReport::new(workspace.root()?, items, warnings))
}
