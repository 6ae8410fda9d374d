//! Shows a text that is taller than the terminal in the user's pager, as git does.

use std::io::{self, IsTerminal, Write};
use std::process::{Command, Stdio};
use std::sync::OnceLock;

use anstream::{AutoStream, ColorChoice};
use terminal_size::{Height, terminal_size};

use crate::base::environment::Environment;

/// What a shell exits with when it cannot run a command, or cannot find it.
const NOT_RUN: [i32; 2] = [126, 127];
/// For the prompt that follows the text.
const SPARE_LINES: usize = 2;

/// A line for the shell. Without one, nothing is paged.
static PAGER: OnceLock<String> = OnceLock::new();

/// An empty variable, or `cat`, turns paging off.
pub fn enable(environment: &Environment) {
    let named =
        ["HERMESCTL_PAGER", "PAGER"].into_iter().find_map(|name| environment.variable(name));
    let pager = named.map_or("less".into(), |pager| pager.to_string_lossy().trim().to_owned());
    let is_dumb = environment.variable("TERM").is_some_and(|name| name == "dumb");
    if !pager.is_empty() && pager != "cat" && !is_dumb {
        PAGER.get_or_init(|| pager);
    }
}

/// Returns whether a pager has shown the text. If not, it is still to be printed.
pub fn show(text: &str) -> bool {
    let has_reader = io::stdin().is_terminal() && io::stdout().is_terminal();
    let (Some(pager), Some((_, Height(height))), true) = (PAGER.get(), terminal_size(), has_reader)
    else {
        return false;
    };
    text.lines().count() + SPARE_LINES > usize::from(height) && run(pager, text).unwrap_or(false)
}

fn run(pager: &str, text: &str) -> io::Result<bool> {
    // Less is to keep the colours, and to leave its last page on the screen.
    let line = format!("export LESS=\"${{LESS-FRX}}\"; {pager}");
    let mut child = Command::new("sh").args(["-c", &line]).stdin(Stdio::piped()).spawn()?;
    if let Some(mut input) = child.stdin.take() {
        let is_colored = AutoStream::choice(&io::stdout()) != ColorChoice::Never;
        let plain = anstream::adapter::strip_str(text).to_string();
        // A reader may quit before the end.
        let _ = input.write_all(if is_colored { text } else { &plain }.as_bytes());
    }
    let status = child.wait()?;
    Ok(status.code().is_none_or(|code| !NOT_RUN.contains(&code)))
}
