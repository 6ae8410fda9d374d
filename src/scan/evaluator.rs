//! Advice from NVIDIA's `skillevaluator`, by the checks that need no key and no network.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::excerpt::excerpt;
use crate::base::error::{Error, IoContext, Result};
use crate::base::retry::wait_until;
use crate::fs;

const PROGRAM: &str = "skillevaluator";
const CHECKS: &str = "pii,unicode,lint,license,security";
const TIMEOUT: Duration = Duration::from_secs(120);

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Advice {
    #[serde(rename(deserialize = "check_name"))]
    check: String,
    severity: String,
    #[serde(rename(deserialize = "file_path"))]
    file: Option<PathBuf>,
    #[serde(rename(deserialize = "line_number"))]
    line: Option<usize>,
    message: String,
}

impl Display for Advice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(file) = &self.file {
            let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
            write!(f, "{}{line}: ", file.display())?;
        }
        write!(f, "{}: {}", self.check, self.message)
    }
}

#[derive(Deserialize)]
struct Report {
    results: Vec<Validation>,
}

#[derive(Deserialize)]
struct Validation {
    findings: Option<Vec<Advice>>,
}

pub fn find() -> Option<PathBuf> {
    let path = std::env::var_os("PATH")?;
    // A relative entry could lead into the directory that is being audited.
    let dirs = std::env::split_paths(&path).filter(|dir| dir.is_absolute());
    dirs.map(|dir| dir.join(PROGRAM)).find(|program| program.is_file())
}

/// Runs the evaluator on a skill. Its exit code only tells whether the skill passed, so the
/// one failure is a missing report.
pub fn advise(program: &Path, skill: &Path) -> Result<Vec<Advice>> {
    let out = tempfile::tempdir().cannot("write to", &std::env::temp_dir())?;
    let mut command = Command::new(program);
    command.arg("validate").arg(skill).args(["--checks", CHECKS, "--no-dedup", "-r", "json", "-o"]);
    run(command.arg(out.path()).current_dir(&out)).cannot("run", program)?;
    let is_json = |file: &PathBuf| file.extension().is_some_and(|extension| extension == "json");
    let Some(file) = fs::children(out.path())?.into_iter().find(is_json) else {
        return Err(Error::new("it wrote no report"));
    };
    let report: Report = serde_json::from_slice(&std::fs::read(&file).cannot("read", &file)?)
        .map_err(|cause| Error::new(format!("its report cannot be read: {cause}")))?;
    let mut all_advice = Vec::new();
    for validation in report.results {
        for mut advice in validation.findings.unwrap_or_default() {
            if let Some(file) = &advice.file
                && let Ok(relative) = file.strip_prefix(skill)
            {
                advice.file = Some(relative.to_owned());
            }
            // The message may quote the credential that the evaluator found.
            advice.message = excerpt(advice.message.as_bytes(), 0);
            all_advice.push(advice);
        }
    }
    Ok(all_advice)
}

fn run(command: &mut Command) -> std::io::Result<()> {
    let mut child =
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    let has_ended = wait_until(TIMEOUT, || child.try_wait().map(|status| status.is_some()))?;
    if !has_ended {
        child.kill()?;
        child.wait()?;
        return Err(std::io::ErrorKind::TimedOut.into());
    }
    Ok(())
}
