//! Tells which undeclared skills are still as Hermes seeded them, and so need no listing.
//!
//! A home has dozens of them, and reading them all takes longer than the rest of a check. Whatever
//! removes or replaces one does read it: see [`Seeded::is_unmodified`].

use crate::base::error::Result;
use crate::hermes::bundled::Seeded;
use crate::hermes::discovery::FoundSkill;
use crate::resource::{Context, FileCache};
use crate::tree::disk;
use crate::tree::installed::Expected;

struct IsUnmodified(bool);

/// Whether the skill is unmodified, by the status cache if that can tell.
pub fn observe(skill: &FoundSkill, seeded: &Seeded, context: Context) -> Result<bool> {
    let is_known = has_seeded_digest(skill, seeded, context) == Some(true);
    let decide = |_: &_| Ok(IsUnmodified(is_known || seeded.is_unmodified(skill)?));
    Ok(context.files.remember(skill.path.clone(), decide)?.0)
}

/// The answer that [`observe`] gave. For a skill that it has not seen, the files are read.
pub fn is_unmodified(skill: &FoundSkill, seeded: &Seeded, files: &FileCache) -> Result<bool> {
    let decide = |_: &_| seeded.is_unmodified(skill).map(IsUnmodified);
    Ok(files.remember(skill.path.clone(), decide)?.0)
}

/// Only a yes settles it, since Hermes's hash may cover caches, which our digest leaves out.
fn has_seeded_digest(skill: &FoundSkill, seeded: &Seeded, context: Context) -> Option<bool> {
    let (stats, recorded) = (context.stats?, seeded.hash(&skill.name)?);
    let installed = context.examine(&skill.path, &Expected::default()).ok()?;
    let digest = installed.digest.filter(|_| installed.kept.is_empty())?;
    stats.answer(&format!("has {digest} the bundled hash {recorded}?"), || {
        let tree = disk::read_exactly(&skill.path, &[]).ok()?;
        (tree.digest() == digest).then(|| seeded.was(&skill.name, &tree))
    })
}
