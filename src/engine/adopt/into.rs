//! `adopt --into`: writes a remote skill's changes into a clone of its own repository.

use std::path::Path;

use super::sources::Sources;
use crate::base::error::{Error, Result};
use crate::base::text::some_of;
use crate::engine::home_locks;
use crate::engine::review;
use crate::engine::selector::{Form, Selector};
use crate::engine::ui::Ui;
use crate::engine::workspace::Workspace;
use crate::fs;
use crate::kinds;
use crate::model::{Address, Request};
use crate::repo::rewrite::Rewrites;
use crate::repo::transaction;
use crate::report::adopt::{AdoptReport, AdoptedResource};
use crate::resource::{Resource, check_added_secrets};
use crate::source::local;

/// The clone gets the skill's patch, if it has one, and the edit on top of that. The manifest and
/// the home stay as they are: the change comes back with an upgrade.
pub fn run(
    workspace: &Workspace,
    selectors: &[Selector],
    checkout: &Path,
    ui: &dyn Ui,
) -> Result<AdoptReport> {
    let checkout =
        workspace.environment.absolute(&workspace.environment.expand_tilde_in_path(checkout))?;
    if !fs::exists(&checkout.join(".git"))? {
        return Err(Error::new(format!("{} is not the top of a git checkout", checkout.display()))
            .help("clone the skill's repository, and name that directory"));
    }
    let mut targets = Vec::new();
    for selector in selectors {
        if let Form::Address(typed) = &selector.form {
            targets.push(typed.clone().within(workspace.profile.as_ref()));
        } else {
            let items = review::select(workspace, std::slice::from_ref(selector))?.items;
            targets.extend(items.into_iter().map(|item| item.address));
        }
    }
    transaction::retry(|| write(workspace, &targets, &checkout, ui))
}

fn write(
    workspace: &Workspace,
    targets: &[Address],
    checkout: &Path,
    ui: &dyn Ui,
) -> Result<AdoptReport> {
    let manifest = workspace.manifest()?;
    let resolved = workspace.resolve_ungated(&manifest, workspace.pinning())?;
    let lock = resolved.lock.lockfile.clone();
    let only = Some(targets.iter().cloned().collect());
    let goal = workspace.goal(&manifest, resolved, Request { only, ..Request::default() })?;
    let _locks = home_locks::hold_still(workspace, &goal, ui)?;
    let survey = workspace.survey(&goal)?;

    let (sources, mut rewrites, mut report) =
        (Sources::new(&manifest), Rewrites::default(), AdoptReport::default());
    for address in targets {
        let refuse = |problem: String, help: &str| Error::new(problem).about(address).help(help);
        let declared = survey.desired.resources.get(address);
        let pinned = declared.and_then(|resource| {
            let (package, key) = sources.package(address, resource)?;
            let pin = lock.pin_of(package).filter(|pin| pin.commit.is_some())?;
            Some((resource, package, pin.tree(key)?))
        });
        let (Some((resource, package, pinned)), Some(found)) =
            (pinned, survey.observed.get(address))
        else {
            return Err(refuse(
                "it is no declared skill or plugin from a git source".into(),
                "adopt it without `--into`",
            ));
        };
        let last = survey.last.resources.get(address);
        if found.state.is_none() || found.base(last) != Resource::digest(resource) {
            return Err(refuse(
                "the home does not have the pinned version".into(),
                "run `hermesctl apply` first",
            ));
        }

        let dir = checkout.join(&pinned.dir);
        let in_clone = local::read_within(&dir, checkout).ok().filter(|tree| {
            kinds::facts(package.kind, &pinned.key, tree)
                .is_ok_and(|facts| facts.name == pinned.facts().name)
        });
        let Some(in_clone) = in_clone else {
            return Err(refuse(
                format!("it is not at {}", dir.display()),
                "name a clone of its own repository",
            ));
        };
        let upstream = survey.content.tree(pinned.unpatched())?;
        let merged = resource.merge(&upstream, &found.read()?, &in_clone).map_err(|paths| {
            refuse(
                format!("the clone changes the same lines of {}", some_of(paths)),
                "check the pinned commit out there",
            )
        })?;
        check_added_secrets(&address.name, &in_clone, &merged, survey.context().known)
            .map_err(|error| error.about(address))?;
        if merged != in_clone {
            rewrites.add(&dir, &in_clone, &merged)?;
            let (address, file) = (address.clone(), dir);
            report.adopted.push(AdoptedResource {
                address,
                file,
                manifest: None,
                table: None,
                removed: false,
            });
        }
    }
    let mut transaction = workspace.repository(&checkout.join(".git")).begin()?;
    rewrites.stage(&mut transaction)?;
    transaction.commit(|warning| ui.warn(warning))?;
    Ok(report)
}
