//! The options that settle a flagged skill without a question, and the commands that use them.

use std::collections::BTreeSet;

use crate::base::error::{Error, Result};
use crate::base::text::shell_word;
use crate::engine::flagged_skills::GivenDecisions;
use crate::engine::workspace::Workspace;
use crate::secret::without_credentials;

#[derive(clap::Args)]
pub struct FlagArgs {
    /// Accept what the scan finds in the skill with this digest; may be repeated
    #[arg(long, value_name = "DIGEST")]
    accept: Vec<String>,
    /// Let --accept take a dangerous skill, by setting policy.waive_dangerous
    #[arg(long, requires = "accept")]
    waive_dangerous: bool,
    /// Go on without this skill, if it is flagged or cannot be installed; may be repeated
    #[arg(long, value_name = "SKILL")]
    leave_out: Vec<String>,
}

impl From<FlagArgs> for GivenDecisions {
    fn from(FlagArgs { accept, waive_dangerous, leave_out }: FlagArgs) -> Self {
        Self { accepted: accept, left_out: leave_out, waives_dangerous: waive_dangerous }
    }
}

/// If only flagged skills stopped the command, adds the command to run for each choice.
pub fn with_commands<T>(result: Result<T>, workspace: &Workspace) -> Result<T> {
    let errors = match result {
        Err(errors) if errors.each().all(|error| error.flag().is_some()) => errors,
        other => return other,
    };
    let typed = &workspace.environment.arguments;
    let (mut accepting, mut leaving) = (BTreeSet::new(), BTreeSet::new());
    for flag in errors.each().filter_map(Error::flag) {
        let leave_out = format!("--leave-out={}", shell_word(&flag.skill));
        accepting
            .insert(flag.digest.as_ref().map_or(leave_out.clone(), |it| format!("--accept={it}")));
        leaving.insert(leave_out);
        if flag.is_dangerous && !typed.iter().any(|word| word == "--waive-dangerous") {
            accepting.insert("--waive-dangerous".to_owned());
        }
    }
    let them = if errors.each().count() == 1 { "it" } else { "them" };
    let mut choices = format!("to leave {them} out:\n  {}", command(typed, &leaving));
    if accepting != leaving {
        choices += &format!("\nto accept {them}, once read:\n  {}", command(typed, &accepting));
    }
    Err(errors.with_last_help(choices))
}

/// The command as it was typed, with more options, which are quoted already.
fn command(typed: &[String], options: &BTreeSet<String>) -> String {
    let (before, after) =
        typed.split_at(typed.iter().position(|it| it == "--").unwrap_or(typed.len()));
    let quoted = |word: &String| shell_word(&without_credentials(word));
    let words =
        before.iter().map(quoted).chain(options.iter().cloned()).chain(after.iter().map(quoted));
    format!("hermesctl {}", Vec::from_iter(words).join(" "))
}
