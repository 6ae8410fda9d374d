//! Settles the skills that stop an `add` or a `lock`: each is accepted, or left out.

use glob::Pattern;
use serde_json::{Value, json};

use super::ui::{Decision, Ui};
use super::workspace::Workspace;
use crate::base::error::{Error, Flag, Result};
use crate::base::text::count;
use crate::base::warning::Warning;
use crate::manifest::Manifest;
use crate::repo::drafts::Drafts;
use crate::repo::lockfile::Lockfile;
use crate::resolve::content::Content;
use crate::resource::{Package, PackageKind};
use crate::scan;
use crate::syntax::edit::Edit;
use crate::tree::Digest;

/// The decisions that came with the command.
#[derive(Default)]
pub struct GivenDecisions {
    pub accepted: Vec<String>,
    pub left_out: Vec<String>,
    pub waives_dangerous: bool,
}

impl GivenDecisions {
    fn decision(&self, flag: &Flag) -> Option<Decision> {
        let is_accepted = flag.digest.as_ref().is_some_and(|it| self.accepted.contains(it));
        if self.left_out.contains(&flag.skill) {
            Some(Decision::LeaveOut)
        } else if is_accepted && (self.waives_dangerous || !flag.is_dangerous) {
            Some(Decision::Accept)
        } else {
            None
        }
    }
}

#[derive(Default)]
pub struct Decisions(Vec<(Flag, Decision)>);

/// Runs `attempt` again with a decision on each skill that it flags, until it flags no more. Fails
/// with the flags that get no decision.
pub fn settle<T>(
    given: &GivenDecisions,
    ui: &dyn Ui,
    attempt: impl Fn(&Decisions) -> Result<T>,
) -> Result<T> {
    let mut decisions = Decisions::default();
    loop {
        let errors = match attempt(&decisions) {
            Ok(result) => return Ok(result),
            Err(errors) => errors,
        };
        // A flag that comes back was not settled by its decision.
        let is_new = |flag: &Flag| decisions.0.iter().all(|(earlier, _)| earlier != flag);
        if !errors.each().all(|error| error.flag().is_some_and(is_new)) {
            return Err(errors);
        }
        let mut open = Vec::new();
        for error in errors.split() {
            let Some(flag) = error.flag() else { continue };
            let mut decision = given.decision(flag);
            if decision.is_none() && open.is_empty() {
                decision = ui.ask_about_flag(&error, flag)?;
            }
            match decision {
                Some(decision) => decisions.0.push((flag.clone(), decision)),
                None => open.push(error),
            }
        }
        Error::all(open)?;
    }
}

impl Decisions {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether a package that is one skill or plugin is to stay as it was before the command.
    pub fn leaves_out(&self, kind: PackageKind, label: &str) -> bool {
        let is_left = |(flag, decision): &(Flag, Decision)| {
            *decision == Decision::LeaveOut && flag.package == label
        };
        kind != PackageKind::Collection && self.0.iter().any(is_left)
    }

    /// Writes them into the drafts, and reads the `manifest` again. A single skill that is left out
    /// keeps its pin in `fallback`, or else leaves the manifest.
    pub fn draft(
        &self,
        workspace: &Workspace,
        fallback: &Lockfile,
        manifest: &mut Manifest,
        drafts: &mut Drafts,
    ) -> Result<()> {
        for (flag, decision) in &self.0 {
            let is_flagged = |package: &&Package| package.label() == flag.package;
            let Some(package) = manifest.all_packages().find(is_flagged) else { continue };
            let (file, keys) = drafts.place_to_change(&package.place)?;
            let change = change(package, flag, *decision, &keys);
            if matches!(change, Edit::Remove { .. }) && fallback.pin_of(package).is_some() {
                continue;
            }
            let mut edits = Vec::new();
            if let Some(source @ Value::String(_)) = drafts.value(&file, &keys)? {
                edits.push(Edit::Set { path: keys, value: json!({ "source": source }) });
            }
            edits.push(change);
            drafts.edit(&file, &edits)?;
            if flag.is_dangerous && *decision == Decision::Accept {
                let path = vec!["policy".to_owned(), "waive_dangerous".to_owned()];
                drafts.edit(&manifest.path, &[Edit::Set { path, value: true.into() }])?;
            }
            *manifest = workspace.manifest_with(&manifest.path, drafts)?;
        }
        Ok(())
    }

    /// A line for each.
    pub fn lines(&self) -> Vec<String> {
        let line = |(flag, decision): &(Flag, Decision)| match decision {
            Decision::Accept => {
                format!("{}: `{}` is accepted as it is now", flag.package, flag.skill)
            }
            Decision::LeaveOut => format!("{}: `{}` is left out", flag.package, flag.skill),
        };
        self.0.iter().map(line).collect()
    }
}

/// The edit of the package's table, which is at `keys`.
fn change(package: &Package, flag: &Flag, decision: Decision, keys: &[String]) -> Edit {
    let set = |fields: &[&str], value: Value| {
        let path = keys.iter().cloned().chain(fields.iter().map(|it| it.to_string())).collect();
        Edit::Set { path, value }
    };
    match (decision, package.kind) {
        (Decision::Accept, PackageKind::Collection) => {
            set(&["reviewed", &flag.skill], json!(flag.digest))
        }
        (Decision::Accept, _) => set(&["reviewed"], json!(flag.digest)),
        (Decision::LeaveOut, PackageKind::Collection) => {
            // A later layer's list replaces the earlier one's, so it repeats that.
            let earlier = package.options.except.iter().map(|glob| glob.as_str().to_owned());
            set(&["except"], earlier.chain([Pattern::escape(&flag.skill)]).collect())
        }
        (Decision::LeaveOut, _) => Edit::Remove { path: keys.to_vec() },
    }
}

/// Shows the scan's first note on a newly pinned skill. Notes stop nothing, so they would go unread.
pub fn warn_of_notes(address: &str, digest: &Digest, content: &Content, ui: &dyn Ui) {
    let Ok(Some(tree)) = content.cached(digest) else { return };
    let notes = scan::scan(&tree).notes;
    let Some((first, others)) = notes.split_first() else { return };
    let mut text = format!("{address}: {first}");
    if !others.is_empty() {
        text += &format!("; `hermesctl audit` shows {}", count(others.len(), "more note"));
    }
    ui.warn(&Warning::new("scan-note", text));
}
