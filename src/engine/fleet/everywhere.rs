//! Resolves a manifest for each of its overlays, so that `lint` and `audit` miss no machine.

use rayon::prelude::*;

use super::version::Version;
use crate::base::error::Result;
use crate::base::warning::Warning;
use crate::engine::workspace::Workspace;
use crate::manifest::{ANY_HOST, Audience, Identity, Layers, Manifest, Scope};
use crate::repo::lockfile::Lockfile;
use crate::resolve::{Gate, Resolved};

pub struct Elsewhere {
    /// Such as `hosts.web-*`.
    pub name: String,
    /// Only of what can set the machine apart.
    pub result: Result<(Resolved, Vec<Warning>)>,
}

/// Empty if every machine is like this one.
pub fn resolve(
    workspace: &Workspace,
    manifest: &Manifest,
    lock: &Lockfile,
    gate: Gate,
) -> Result<Vec<Elsewhere>> {
    let version = Version::load(workspace, &manifest.path, lock.clone(), gate)?;
    let layers = [&version.layers];
    let (audiences, systems) = (Audience::all(&layers)?, Layers::systems(&layers));
    let mut all = Vec::new();
    if audiences.is_empty() && systems.len() == 1 {
        return Ok(all);
    }
    let resolve = |name: String, machine: &Identity, scope: &Scope| Elsewhere {
        name,
        result: version
            .resolve(machine, scope)
            .map(|(manifest, resolved)| (resolved, manifest.declared.warnings)),
    };
    for os in systems {
        let name = if systems.len() == 1 { "other hosts".to_owned() } else { format!("os.{os}") };
        all.push(resolve(
            name,
            &Identity { host: ANY_HOST.into(), os, ..Identity::default() },
            &Scope::WHOLE,
        ));
        let machines = Vec::from_iter(audiences.iter().map(|audience| audience.on(os)));
        let each = (&audiences, &machines, Layers::scopes(&layers, &machines)).into_par_iter();
        all.par_extend(each.filter_map(|(audience, machine, scope)| {
            Some(resolve(audience.name.clone(), machine, &scope))
                .filter(|one| one.result.is_ok() || !audience.is_doubtful)
        }));
    }
    Ok(all)
}
