//! The `.gitattributes` beside patch files.

use std::collections::BTreeSet;
use std::path::Path;

use super::transaction::Transaction;
use crate::base::error::Result;
use crate::fs;

/// A patch holds the line endings of the files that it changes, which git must not convert.
const PATCH_ATTRIBUTES: &str = "*.patch -text";

/// Tells git to leave these patches as they are.
pub fn protect_patches<'a>(
    patches: impl Iterator<Item = &'a Path>,
    transaction: &mut Transaction,
) -> Result<()> {
    for path in BTreeSet::from_iter(patches.map(|patch| patch.with_file_name(".gitattributes"))) {
        let old = fs::read_if_present(&path)?;
        let rules = old.as_deref().unwrap_or_default();
        if !rules.lines().any(|rule| rule == PATCH_ATTRIBUTES) {
            let gap = if rules.is_empty() || rules.ends_with('\n') { "" } else { "\n" };
            let new = format!("{rules}{gap}{PATCH_ATTRIBUTES}\n");
            transaction.write_text(&path, old.as_deref(), &new)?;
        }
    }
    Ok(())
}
