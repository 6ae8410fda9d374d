//! Tells the files that tools write into their cache directories from files that somebody saved
//! there. Digests leave out both, but only the first sort may be dropped.

use std::path::Path;

use super::files::is_cache;
use crate::base::error::{IoContext, Result};
use crate::fs;

/// Whether a cache at any depth below `path` holds a file that its tool does not write.
pub fn hide_other_files(path: &Path) -> Result<bool> {
    let mut pending = vec![path.to_owned()];
    while let Some(next) = pending.pop() {
        if next.symlink_metadata().cannot("read", &next)?.is_dir() {
            pending.extend(fs::children(&next)?);
            continue;
        }
        let relative = next.strip_prefix(path).unwrap_or(&next).to_string_lossy();
        let parts: Vec<_> = relative.split('/').skip_while(|part| !is_cache(part)).collect();
        if !parts.is_empty() && !is_written_by_tool(&parts) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// `parts` is a file's path from its cache on, such as `["__pycache__", "run.cpython-311.pyc"]`.
fn is_written_by_tool(parts: &[&str]) -> bool {
    let ends_in = |name: &str, endings: &[&str]| endings.iter().any(|end| name.ends_with(end));
    match parts {
        [.., ".DS_Store"] | [_, ".gitignore" | "CACHEDIR.TAG"] => true,
        // The last two are Numba's.
        ["__pycache__", name] => ends_in(name, &[".pyc", ".pyo", ".nbi", ".nbc"]),
        [".pytest_cache", "README.md"] | [".pytest_cache", "v", "cache", _] => true,
        [".mypy_cache", "missing_stubs"] | [".mypy_cache", _, "@plugins_snapshot.json"] => true,
        [".mypy_cache", _, .., name] => ends_in(name, &[".data.json", ".meta.json", ".ff", ".db"]),
        [".ruff_cache", _, name] => name.bytes().all(|byte| byte.is_ascii_hexdigit()),
        _ => false,
    }
}
