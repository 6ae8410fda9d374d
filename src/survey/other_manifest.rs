//! Notices that a home is about to be given to another manifest or host name than it last had.

use std::path::Path;

use super::goal::Goal;
use crate::base::warning::Warning;
use crate::resource::{Desired, Ledger};
use crate::state::Generation;

/// `previous` is the manifest that was last applied. A new path alone says little, since each Nix
/// build and each CI job has its own, so this warns most where managed resources would be dropped.
pub fn warning(
    goal: &Goal,
    previous: Option<&Path>,
    desired: &Desired,
    last: &Ledger,
) -> Option<Warning> {
    let (current, previous) = (goal.manifest.as_deref()?, previous?);
    if is_same_manifest(current, previous) {
        return None;
    }
    let managed: Vec<_> =
        last.resources.keys().filter(|address| goal.request.includes(address)).collect();
    let dropped = managed.iter().filter(|address| !desired.resources.contains_key(address)).count();
    let has_moved = !previous.exists() && dropped < managed.len();
    if dropped == 0 || has_moved {
        return None;
    }
    let text = format!(
        "{} is another manifest than the one last applied, {}, and drops {dropped} of that one's \
         resources; if it is the wrong one, name the right one with `--file`",
        current.display(),
        previous.display()
    );
    Some(Warning::new("other-manifest", text))
}

/// For another manifest that drops nothing, while the last one is still there.
pub fn mild_warning(goal: &Goal, latest: &Generation) -> Option<Warning> {
    let (current, previous) = (goal.manifest.as_deref()?, latest.manifest.as_deref()?);
    if !previous.exists() || is_same_manifest(current, previous) {
        return None;
    }
    let text = format!(
        "{} is not the manifest last applied, which was {}",
        current.display(),
        previous.display()
    );
    Some(Warning::new("new-manifest", text))
}

pub fn host_warning(goal: &Goal, latest: &Generation) -> Option<Warning> {
    let (current, previous) = (&goal.machine.as_ref()?.host, latest.host.as_ref()?);
    let text = format!(
        "this plan is for the host {current}, and the last was applied as {previous}; `host` in the home's hermesctl.toml fixes the name"
    );
    (!current.eq_ignore_ascii_case(previous)).then(|| Warning::new("other-host", text))
}

fn is_same_manifest(a: &Path, b: &Path) -> bool {
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let (a, b) = (real(a), real(b));
    a == b || (a.starts_with("/nix/store") && b.starts_with("/nix/store"))
}
