//! What a finished program did. Each check returns the outcome, so checks chain.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::path::PathBuf;
use std::process::Output;

use serde_json::Value;

use super::checkout;

#[derive(Debug, Clone, PartialEq)]
pub struct Outcome {
    /// `None` if a signal ended it.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    /// The sandbox, whose path differs from run to run.
    root: PathBuf,
}

impl Outcome {
    pub(super) fn new(output: Output, root: PathBuf) -> Self {
        let [stdout, stderr] = [output.stdout, output.stderr]
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Self { status: output.status.code(), stdout, stderr, root }
    }

    #[track_caller]
    pub fn code(self, expected: i32) -> Self {
        assert!(self.status == Some(expected), "expected exit code {expected}\n{self}");
        self
    }

    /// Either stream holds `text`, wherever a diagnostic wrapped its lines.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.holds(text), "expected `{text}`\n{self}");
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(!self.holds(text), "did not expect `{text}`\n{self}");
        self
    }

    fn holds(&self, text: &str) -> bool {
        let unwrapped = |text: &str| {
            let words = text.split_whitespace().filter(|word| !matches!(*word, "│" | "|"));
            words.collect::<Vec<_>>().join(" ")
        };
        [&self.stdout, &self.stderr].iter().any(|it| unwrapped(it).contains(&unwrapped(text)))
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        match serde_json::from_str(&self.stdout) {
            Ok(value) => value,
            Err(cause) => panic!("stdout is not JSON: {cause}\n{self}"),
        }
    }

    /// The action at each address, from a plan in JSON.
    #[track_caller]
    pub fn actions(&self) -> BTreeMap<String, String> {
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        let plan = self.json();
        let changes = plan["changes"].as_array().unwrap();
        changes.iter().map(|change| (text(&change["address"]), text(&change["action"]))).collect()
    }

    /// Compares the exit code and both streams with `golden/NAME.snap`.
    #[track_caller]
    pub fn golden(self, name: &str) -> Self {
        let mut settings = insta::Settings::clone_current();
        settings.set_snapshot_path(checkout().join("golden"));
        settings.set_prepend_module_to_snapshot(false);
        settings.set_omit_expression(true);
        settings.add_filter(&regex::escape(self.root.to_str().unwrap()), "[SANDBOX]");
        settings.add_filter(r"\bt_[0-9a-f]{8}\b", "t_[TASK]");
        settings.bind(|| insta::assert_snapshot!(name, self.to_string()));
        self
    }
}

impl Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.status {
            Some(code) => writeln!(f, "exit code: {code}")?,
            None => writeln!(f, "ended by a signal")?,
        }
        let streams = [("stdout", &self.stdout), ("stderr", &self.stderr)];
        let mut used = streams.iter().filter(|(_, text)| !text.is_empty());
        used.try_for_each(|(name, text)| write!(f, "----- {name} -----\n{text}"))
    }
}
