//! Makes a directory into a profile that Hermes can run in.

use std::path::PathBuf;

use super::Run;
use crate::base::error::Result;
use crate::fs;
use crate::hermes::home;
use crate::resource::Kind;

/// Returns what must be flushed.
pub fn create(run: Run) -> Result<Vec<PathBuf>> {
    let (layout, style) = (&run.survey.layout, run.survey.home.site.style);
    let mut made = Vec::new();
    for change in
        run.plan.applied().filter(|it| it.address.kind == Kind::Profile && it.action.writes())
    {
        let dir = layout.home(change.address);
        fs::create_dirs(&dir, style)?;
        fs::create_if_missing(&home::env_path(&dir), b"", style.private())?;
        fs::remove(&home::tombstone(&layout.root, &change.address.name))?;
        home::profile_subdirs(&dir).try_for_each(|dir| fs::create_dirs(&dir, style))?;
        made.extend(dir.ancestors().take(3).map(PathBuf::from));
    }
    Ok(made)
}
