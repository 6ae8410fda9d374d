//! How hard a model is asked to think, which later versions let a job or a task choose.

use crate::base::error::{Error, Result};

const EFFORTS: [&str; 8] = ["none", "minimal", "low", "medium", "high", "xhigh", "max", "ultra"];

pub fn check_effort(effort: &str) -> Result<()> {
    if EFFORTS.contains(&effort) {
        return Ok(());
    }
    Err(Error::new(format!("`{effort}` is not a `reasoning_effort`"))
        .help(format!("use one of {}", EFFORTS.join(", "))))
}
