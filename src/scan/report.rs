//! What a scan found, and the verdict that follows from it.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use crate::base::text::one_line;

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Report {
    pub verdict: Verdict,
    /// The worst first, then by file and line. Empty exactly when the verdict is safe.
    pub findings: Vec<Finding>,
    /// What is worth a reader's look, and decides no verdict. Their severity is `safe`.
    pub notes: Vec<Finding>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Safe,
    Caution,
    Dangerous,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Self::Safe => "safe",
            Self::Caution => "caution",
            Self::Dangerous => "dangerous",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Finding {
    pub rule: &'static str,
    /// Of the one rule, among those of that name, that matched.
    pub id: &'static str,
    /// The verdict that this finding alone would give.
    pub severity: Verdict,
    pub file: String,
    pub line: usize,
    pub reason: &'static str,
    /// Short, printable, and with anything like a credential masked.
    pub excerpt: String,
}

impl Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: {}: {}", one_line(&self.file), self.line, self.rule, self.reason)
    }
}

pub fn dangerous_if(condition: bool) -> Verdict {
    if condition { Verdict::Dangerous } else { Verdict::Safe }
}

pub fn caution_if(condition: bool) -> Verdict {
    if condition { Verdict::Caution } else { Verdict::Safe }
}
