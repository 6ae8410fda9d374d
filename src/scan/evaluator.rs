//! Advice from NVIDIA's `skillevaluator`, by the checks that need no key and no network.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::excerpt::excerpt;
use crate::base::error::{Error, IoContext, Result};
use crate::fs;

const PROGRAM: &str = "skillevaluator";
const CHECKS: &str = "pii,unicode,lint,license,security";
const PATIENCE: Duration = Duration::from_secs(120);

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

/// Its exit code tells whether the skill passed, so only a missing report is a failure.
pub fn advise(program: &Path, skill: &Path) -> Result<Vec<Advice>> {
    let out = tempfile::tempdir().cannot("write to", &std::env::temp_dir())?;
    let mut command = Command::new(program);
    command.arg("validate").arg(skill).args(["--checks", CHECKS, "--no-dedup", "-r", "json", "-o"]);
    run(command.arg(out.path()).current_dir(&out)).cannot("run", program)?;
    let is_json = |file: &PathBuf| file.extension().is_some_and(|it| it == "json");
    let file = fs::children(out.path())?.into_iter().find(is_json);
    let file = file.ok_or_else(|| Error::new("it wrote no report"))?;
    let report: Report = serde_json::from_slice(&std::fs::read(&file).cannot("read", &file)?)
        .map_err(|cause| Error::new(format!("its report cannot be read: {cause}")))?;
    let advice = report.results.into_iter().flat_map(|it| it.findings).flatten().map(|it| Advice {
        file: it.file.map(|file| file.strip_prefix(skill).map(Path::to_owned).unwrap_or(file)),
        // It may quote the credential that it found.
        message: excerpt(it.message.as_bytes(), 0),
        ..it
    });
    Ok(advice.collect())
}

fn run(command: &mut Command) -> std::io::Result<()> {
    let mut child =
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    let started = Instant::now();
    while child.try_wait()?.is_none() {
        if started.elapsed() > PATIENCE {
            child.kill()?;
            child.wait()?;
            return Err(std::io::ErrorKind::TimedOut.into());
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    Ok(())
}
