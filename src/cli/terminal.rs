//! The two output streams. Results go to stdout, and everything else to stderr.

use std::fmt::Display;
use std::io::{ErrorKind, IsTerminal, Write};
use std::path::Path;

use anstream::ColorChoice;
use anstyle::{AnsiColor, Style};
use miette::{GraphicalReportHandler, GraphicalTheme};

use crate::base::error::{Error, IoContext, Result};
use crate::base::text::{one_line, printable};

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GREEN: Style = AnsiColor::Green.on_default();
pub const YELLOW: Style = AnsiColor::Yellow.on_default();
pub const RED: Style = AnsiColor::Red.on_default();
pub const CYAN: Style = AnsiColor::Cyan.on_default();

/// Other people's text, on one line and in a style that shows only on a terminal.
pub fn styled(style: Style, text: impl Display) -> String {
    format!("{style}{}{style:#}", one_line(&text.to_string()))
}

/// Prints a result. A reader that has left is no error, and does not stop an apply half way.
pub fn print(text: impl AsRef<str>) -> Result<()> {
    let mut stdout = anstream::stdout();
    match stdout.write_all(text.as_ref().as_bytes()).and_then(|()| stdout.flush()) {
        Err(cause) if cause.kind() == ErrorKind::BrokenPipe => Ok(()),
        other => other.cannot("write to", Path::new("stdout")),
    }
}

pub fn print_json(value: &impl serde::Serialize) -> Result<()> {
    let text = serde_json::to_string_pretty(value).map_err(Error::new)?;
    // JSON lets through some characters that drive a terminal.
    let escape = |c: char| format!("\\u{:04x}", c as u32);
    let parts = text.split_inclusive(crate::base::text::is_unprintable).map(|part| {
        match part.char_indices().last() {
            Some((at, c)) if crate::base::text::is_unprintable(c) => {
                format!("{}{}", &part[..at], escape(c))
            }
            _ => part.to_owned(),
        }
    });
    print(parts.chain(["\n".to_owned()]).collect::<String>())
}

/// Writes to stderr as it is. If that fails, there is nowhere to say so.
pub fn tell(text: impl AsRef<str>) {
    let _ = anstream::stderr().write_all(text.as_ref().as_bytes());
}

pub fn note(text: impl Display) {
    tell(format!("{}\n", printable(&text.to_string())));
}

pub fn warn(text: impl Display) {
    tell(format!("{} {}\n", styled(YELLOW.bold(), "warning:"), one_line(&text.to_string())));
}

pub fn report(errors: &Error) {
    let is_colored = anstream::stderr().current_choice() != ColorChoice::Never;
    let theme =
        if is_colored { GraphicalTheme::unicode() } else { GraphicalTheme::unicode_nocolor() };
    // Wrapping would break the paths and digests that people copy from a message.
    let handler = GraphicalReportHandler::new_themed(theme).with_wrap_lines(false);
    let rendered = errors.each().map(|error| {
        let mut text = String::new();
        handler.render_report(&mut text, error).map_or_else(|_| format!("{error}\n"), |()| text)
    });
    tell(rendered.collect::<Vec<_>>().join("\n"));
}

pub fn can_ask() -> bool {
    std::io::stdin().is_terminal() && std::io::stderr().is_terminal()
}

pub fn confirm(question: &str) -> Result<bool> {
    tell(format!("{} [y/N] ", styled(BOLD, question)));
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer).cannot("read", Path::new("stdin"))?;
    Ok(["y", "yes"].contains(&answer.trim().to_lowercase().as_str()))
}

/// The path as people write it, with `~` for their home directory.
pub fn short_path(path: &Path) -> String {
    let home = std::env::home_dir().filter(|home| home.parent().is_some());
    let below = home.and_then(|home| Some(Path::new("~").join(path.strip_prefix(home).ok()?)));
    one_line(&below.as_deref().unwrap_or(path).to_string_lossy())
}
