//! Finds the secrets that a plan replaces or deletes, and keeps each as a comment in `.env`. The
//! state has only their seals, so the home may hold the last copy.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use serde_json::Value;

use crate::base::warning::Warning;
use crate::fs;
use crate::hermes::dotenv::DotEnv;
use crate::hermes::home;
use crate::hermes::kept_secrets::{self, KeptSecret, Lifetime};
use crate::model::{Action, Address, State};
use crate::plan::Plan;
use crate::resource::{Backup, Change, Context, FileEdit, Phase, WhenUndeclared};
use crate::secret::{HiddenPart, Sealer};
use crate::survey::Survey;

/// The secrets that one change takes out of use.
struct Displaced<'a> {
    address: &'a Address,
    env_path: PathBuf,
    /// The change itself edits that `.env`.
    is_variable: bool,
    secrets: Vec<KeptSecret>,
}

/// One edit for each `.env` that gets comments. They must be made before any other edit.
pub fn edits<'a>(survey: &Survey, plan: &Plan) -> Vec<FileEdit<'a>> {
    let mut by_file: BTreeMap<PathBuf, Vec<Displaced>> = BTreeMap::new();
    for displaced in find(survey, plan) {
        by_file.entry(displaced.env_path.clone()).or_default().push(displaced);
    }
    let mut edits = Vec::new();
    for (path, displaced) in by_file {
        // Where only variables change, the one write of `.env` does both.
        let are_variables = displaced.iter().all(|one| one.is_variable);
        let phase = if are_variables { Phase::Middle } else { Phase::First };
        let secrets: Vec<_> = displaced.into_iter().flat_map(|one| one.secrets).collect();
        let edit = FileEdit::new(path, move |env: &mut DotEnv| {
            kept_secrets::add(env, &secrets);
            Ok(())
        });
        edits.push(edit.in_phase(phase));
    }
    edits
}

/// Says which secrets stay behind for good. A rotation is routine, and gets no warning.
pub fn warnings(survey: &Survey, plan: &Plan) -> Vec<Warning> {
    let mut warnings = Vec::new();
    for Displaced { address, secrets, .. } in find(survey, plan) {
        if secrets.iter().any(|secret| secret.lifetime == Lifetime::Indefinite) {
            let text = format!("{address}: its secret is kept as a comment in .env");
            warnings.push(Warning::new("secret-kept", text));
        }
    }
    warnings
}

fn find<'a>(survey: &Survey, plan: &'a Plan) -> Vec<Displaced<'a>> {
    let context = survey.context();
    let changes: Vec<_> =
        plan.applied().filter(|change| may_lose_secret(change, context)).collect();
    if changes.is_empty() {
        return Vec::new();
    }
    let sealer = Sealer::new(&context.last.salt, context.known);
    let still_declared = declared_secrets(context, &sealer);

    let mut found = Vec::new();
    for change in changes {
        let address = change.address;
        let env_path = home::env_path(&context.layout.home(address));
        let is_variable = is_kept_in_place(change);
        let env = context.files.read::<DotEnv>(env_path.clone()).unwrap_or_default();
        let is_in_env = |value: &str| {
            env.names().any(|name| env.get(name).is_some_and(|entry| entry.value == value))
        };
        let rotated = rotated_paths(change, survey, &sealer);

        let mut secrets = Vec::new();
        for part in present_parts(change, context, &sealer) {
            let value = text_of(&part);
            let exists_elsewhere =
                still_declared.contains(&value) || (!is_variable && is_in_env(&value));
            if value.is_empty() || exists_elsewhere {
                continue;
            }
            let lifetime = if rotated.contains(&part.path) {
                Lifetime::OneRotation
            } else {
                Lifetime::Indefinite
            };
            // A `.env` that is mounted read-only must not stop every rotation.
            if lifetime == Lifetime::Indefinite || fs::check_writable(&env_path).is_ok() {
                let place = format!("{}.{}{}", address.kind.word, address.name, part.path);
                secrets.push(KeptSecret { place, value, lifetime });
            }
        }
        if !secrets.is_empty() {
            found.push(Displaced { address, env_path, is_variable, secrets });
        }
    }
    found
}

/// The places in the value where one manifest supplied the present secret, and supplies the next.
/// A secret that we generated for a webhook is not among them: no manifest ever had it.
fn rotated_paths(change: &Change, survey: &Survey, sealer: &Sealer) -> Vec<String> {
    let context = survey.context();
    let (Some(State::Value(applied)), Some(plain)) =
        (change.last.map(|last| last.state()), &change.observed.plain)
    else {
        return Vec::new();
    };
    if survey.has_other_manifest || !is_ours(change, context) {
        return Vec::new();
    }
    let old_parts = sealer.hidden_parts(&applied, plain);
    let mut paths = Vec::new();
    for new in declared_parts(change.address, context, sealer) {
        if !text_of(&new).is_empty() && old_parts.iter().any(|old| old.path == new.path) {
            paths.push(new.path);
        }
    }
    paths
}

fn may_lose_secret(change: &Change, context: Context) -> bool {
    let Some(resource) = change.resource() else { return false };
    let is_deleted = change.action == Action::Delete
        && resource.info().when_undeclared != WhenUndeclared::Archive;
    // Somebody else's variable is commented out where it stands, and their file is rescued whole.
    let is_kept_whole = (is_kept_in_place(change) || change.observed.location.is_some())
        && !is_ours(change, context);
    change.observed.plain.is_some() && (change.replaces() || is_deleted) && !is_kept_whole
}

fn is_kept_in_place(change: &Change) -> bool {
    change.resource().is_some_and(|resource| resource.info().backup == Backup::InPlace)
}

/// Whether we wrote the present value, as opposed to finding it there.
fn is_ours(change: &Change, context: Context) -> bool {
    let was_there_before = context.last.claimed.contains(change.address)
        || context.last.priors.get(change.address).is_some_and(|prior| {
            change.last.is_some_and(|last| last.state().value() == Some(prior))
        });
    change.observed.is_as_applied(change.last) && !was_there_before
}

/// The secrets in the home's present value. They are found as the last apply found them.
fn present_parts(change: &Change, context: Context, sealer: &Sealer) -> Vec<HiddenPart> {
    let (Some(plain), Some(model)) = (&change.observed.plain, change.last.or(change.desired))
    else {
        return Vec::new();
    };
    sealer.hidden_parts(&context.seal_like(model, change.address, plain.expose().clone()), plain)
}

fn declared_parts(address: &Address, context: Context, sealer: &Sealer) -> Vec<HiddenPart> {
    let state = context.desired.resources.get(address).map(|resource| resource.state());
    match (state, context.desired.secrets.get(address)) {
        (Some(State::Value(sealed)), Some(plain)) => sealer.hidden_parts(&sealed, plain),
        _ => Vec::new(),
    }
}

/// Every secret that the manifest still supplies, under whatever name.
fn declared_secrets(context: Context, sealer: &Sealer) -> HashSet<String> {
    let mut secrets = HashSet::new();
    for address in context.desired.secrets.keys() {
        secrets.extend(declared_parts(address, context, sealer).iter().map(text_of));
    }
    secrets
}

fn text_of(part: &HiddenPart) -> String {
    match part.secret.expose() {
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}
