//! Gathers every kind's edits to the files that we share with Hermes, and writes those files.

use std::collections::HashMap;
use std::path::Path;

use super::keep_secrets;
use super::run::Run;
use crate::base::error::Result;
use crate::fs::{self, FileStyle, Lock};
use crate::hermes::config;
use crate::hermes::json::read_patiently;
use crate::kinds;
use crate::plan::Plan;
use crate::resource::{Editing, SharedDocument};
use crate::survey::Survey;

pub fn gather<'a>(
    survey: &Survey,
    plan: &Plan,
    editing: Editing<'a>,
) -> Result<Vec<SharedDocument<'a>>> {
    let mut edits = keep_secrets::edits(survey, plan);
    for handler in kinds::ALL {
        edits.extend(handler.edits(editing)?);
    }
    Ok(SharedDocument::group(edits))
}

/// Fails if a shared file could not take its changes, so that a plan promises nothing false.
pub fn dry_run(survey: &Survey, plan: &Plan) -> Result<()> {
    let changes: Vec<_> = plan.applied().collect();
    let editing =
        Editing { context: survey.context(), changes: &changes, hub_contents: &HashMap::new() };
    for document in gather(survey, plan, editing)? {
        edited_in_memory(&document)?;
    }
    Ok(())
}

fn edited_in_memory(document: &SharedDocument) -> Result<Option<String>> {
    read_patiently(&document.path, |text| document.edit(text))
}

/// Fails now where [`write`] would fail later.
pub fn check(document: &SharedDocument) -> Result<()> {
    match edited_in_memory(document)? {
        Some(_) => fs::check_writable(&document.path),
        None => Ok(()),
    }
}

pub fn write(document: &SharedDocument, run: Run) -> Result<()> {
    let home_style = run.survey.home.state_dir.style;
    let style = if document.is_private() { home_style.private() } else { home_style };
    fs::create_dirs(fs::parent(&document.path), style)?;
    let _lock = document.lock_path().map(|path| lock(&path, style, run)).transpose()?;
    fs::edit_document(&document.path, style, |text| match text {
        None if document.path == config::path(fs::parent(&document.path)) => {
            document.edit(Some(&config::new_file((run.config_version)())))
        }
        text => document.edit(text),
    })?;
    for (log, lines) in document.logs() {
        fs::append(log, lines.as_bytes(), style)?;
    }
    Ok(())
}

/// Takes one of Hermes's locks, and says so if that means waiting.
pub fn lock(path: &Path, style: FileStyle, run: Run) -> Result<Lock> {
    let say_so = |_holder: &str| (run.note)(&format!("Waiting for {}", path.display()));
    Lock::take_from_hermes(path, style, run.interrupted, say_so)
}
