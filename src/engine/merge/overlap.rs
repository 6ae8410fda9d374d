//! What `merge` says of lines that both sides have changed.

use crate::base::error::Error;
use crate::base::text::some_of;
use crate::tree::LONE_FILE;

pub const CHOOSE: &str =
    "run `hermesctl merge` on a terminal, or with `--ours`, `--theirs` or `--union`";

pub fn overlap(mut paths: Vec<String>) -> Error {
    paths.retain(|path| path != LONE_FILE);
    let place = if paths.is_empty() { String::new() } else { format!(" of {}", some_of(paths)) };
    Error::new(format!("both sides change the same lines{place}")).help(CHOOSE)
}
