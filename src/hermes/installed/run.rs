//! Runs a script of ours in the installed Hermes's Python, away from the user's home.

use std::fs::File;
use std::process::{Command, Stdio};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::launcher::{BUNDLED_SKILLS_VARIABLE, Runtime};
use crate::base::environment::Environment;
use crate::base::error::{Error, ErrorKind, IoContext, Result};
use crate::base::retry::wait_until;
use crate::fs;

/// Python may need these to start. The other variables may hold secrets, or lead to the home.
const PASSED_VARIABLES: [&str; 3] = ["PATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH"];

impl Runtime {
    /// What the function `answer` of `script` returns for `question`. Importing Hermes can create
    /// files, so its home is an empty directory that is then deleted.
    pub fn ask<T: DeserializeOwned>(
        &self,
        script: &str,
        question: &Value,
        time_limit: Duration,
        environment: &Environment,
    ) -> Result<T> {
        let scratch = fs::scratch_dir()?;
        let [question_file, answer_file, errors_file] =
            ["question.json", "answer.json", "errors.txt"].map(|name| scratch.path().join(name));
        std::fs::write(&question_file, question.to_string()).cannot("write", &question_file)?;

        let mut command = Command::new(&self.python);
        command.args(["-I", "-B", "-c", include_str!("run.py"), script]);
        command.args([&question_file, &answer_file]).args(&self.checkout);
        command.current_dir(&scratch).env_clear();
        for name in PASSED_VARIABLES {
            command.envs(environment.variable(name).map(|value| (name, value)));
        }
        command.envs(self.bundled_dir.as_ref().map(|dir| (BUNDLED_SKILLS_VARIABLE, dir)));
        command.env("HOME", scratch.path()).env("HERMES_HOME", scratch.path().join(".hermes"));
        command.stdin(Stdio::null()).stdout(Stdio::null());
        command.stderr(File::create(&errors_file).cannot("write", &errors_file)?);

        if !ends_within(time_limit, &mut command).cannot("run", &self.python)? {
            return Err(self.failure(&format!("it took over {} seconds", time_limit.as_secs())));
        }
        let answer = fs::read(&answer_file).unwrap_or_default();
        serde_json::from_slice(&answer).map_err(|_| {
            let errors = fs::read_to_string(&errors_file).unwrap_or_default();
            self.failure(errors.lines().last().unwrap_or("it gave no answer"))
        })
    }

    fn failure(&self, cause: &str) -> Error {
        Error::new(format!("Hermes failed under {}: {cause}", self.python.display()))
            .of_kind(ErrorKind::Io)
            .help("mend that installation")
    }
}

fn ends_within(time_limit: Duration, command: &mut Command) -> std::io::Result<bool> {
    let mut child = command.spawn()?;
    let has_ended = wait_until(time_limit, || child.try_wait().map(|status| status.is_some()))?;
    if !has_ended {
        child.kill()?;
        child.wait()?;
    }
    Ok(has_ended)
}
