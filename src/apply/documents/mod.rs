//! Merges the changes to each file that we share with Hermes into one edit.

mod entries;
mod records;
mod settings;

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use super::Run;
use crate::base::error::Result;
use crate::fs::{self, FileStyle, Lock};
use crate::hermes::hub;
use crate::hermes::json::read_patiently;
use crate::plan::{Change, Plan};
use crate::resource::Address;
use crate::survey::{Goal, Survey};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    /// Before any tree is placed.
    First,
    /// Once the trees that it names are there, and before those that it no longer names go.
    Records,
    Last,
}

/// From the file's text to its new text. `None` is no file, and no change.
type Edit<'a> = Box<dyn Fn(Option<&str>) -> Result<Option<String>> + 'a>;

pub struct Document<'a> {
    pub path: PathBuf,
    pub phase: Phase,
    style: FileStyle,
    /// The file that Hermes locks while it edits this one.
    lock: Option<PathBuf>,
    edit: Edit<'a>,
    /// A log, and the lines that it gets once the edit is made.
    log: Option<(PathBuf, String)>,
}

impl Document<'_> {
    /// Makes the edit in memory, so that one which cannot be made stops the apply before it starts.
    pub fn rehearse(&self) -> Result<()> {
        match read_patiently(&self.path, &self.edit)? {
            Some(_) => fs::check_writable(&self.path),
            None => Ok(()),
        }
    }

    pub fn write(&self) -> Result<()> {
        fs::create_dirs(fs::parent(&self.path), self.style)?;
        let lock = self.lock.as_ref().map(|lock| {
            Lock::take(lock, self.style, Lock::FOR_HERMES, |_| {
                crate::cli::terminal::note(format!("Waiting for {}", lock.display()))
            })
        });
        let _held = lock.transpose()?;
        fs::edit_document(&self.path, self.style, &self.edit)?;
        self.log.iter().try_for_each(|(log, lines)| fs::append(log, lines.as_bytes(), self.style))
    }

    fn in_phase(self, phase: Phase) -> Self {
        Self { phase, ..self }
    }

    fn private(self) -> Self {
        Self { style: self.style.private(), ..self }
    }

    /// Hermes locks `X.lock` for most files `X`.
    fn locked_beside(self) -> Self {
        Self { lock: Some(self.path.with_added_extension("lock")), ..self }
    }
}

/// One profile's applied changes, in the plan's order.
#[derive(Clone)]
struct Batch<'a> {
    home: PathBuf,
    changes: Vec<&'a Change<'a>>,
    goal: &'a Goal,
    survey: &'a Survey,
}

impl<'a> Batch<'a> {
    fn all(goal: &'a Goal, survey: &'a Survey, plan: &'a Plan<'a>) -> impl Iterator<Item = Self> {
        let mut profiles: BTreeMap<_, Vec<_>> = BTreeMap::new();
        plan.applied().for_each(|it| profiles.entry(it.address.owner()).or_default().push(it));
        profiles.into_values().map(move |changes| Self {
            home: survey.layout.home(changes[0].address),
            changes,
            goal,
            survey,
        })
    }

    /// The changes that `select` picks, if there are any.
    fn pick(&self, select: impl Fn(&Change) -> bool) -> Option<Vec<&'a Change<'a>>> {
        let picked: Vec<_> = self.changes.iter().copied().filter(|change| select(change)).collect();
        (!picked.is_empty()).then_some(picked)
    }

    fn document(
        &self,
        path: PathBuf,
        edit: impl Fn(Option<&str>) -> Result<Option<String>> + 'a,
    ) -> Document<'a> {
        let (style, edit) = (self.survey.home.site.style, Box::new(edit));
        Document { path, phase: Phase::Records, style, lock: None, edit, log: None }
    }
}

pub fn lower<'a>(
    run: Run<'a>,
    contents: &'a HashMap<&Address, hub::Contents>,
) -> Vec<Document<'a>> {
    let documents = Batch::all(run.goal, run.survey, run.plan).flat_map(|batch| {
        let own = [
            entries::description(&batch),
            entries::taps(&batch),
            records::hub_lock(&batch, contents),
            records::usage(&batch),
            records::provenance(&batch),
            entries::variables(&batch),
            settings::config(&batch),
            entries::jobs(&batch),
            records::bundled_manifest(&batch),
        ];
        own.into_iter().flatten().chain(entries::boards(&batch))
    });
    documents.collect()
}

/// Fails if a `config.yaml` could not take its changes, so that a plan promises nothing false.
pub fn rehearse_settings<'a>(goal: &'a Goal, survey: &'a Survey, plan: &'a Plan<'a>) -> Result<()> {
    let mut documents = Batch::all(goal, survey, plan).filter_map(|batch| settings::config(&batch));
    documents.try_for_each(|document| read_patiently(&document.path, &document.edit).map(drop))
}
