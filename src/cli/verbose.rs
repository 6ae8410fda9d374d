//! `--verbose`: sends what the other modules log with `debug!` to stderr.

use std::io::{self, Write};

use tracing::Level;

use super::terminal;
use crate::base::text::printable;

pub fn enable() {
    let subscriber = tracing_subscriber::fmt()
        .with_max_level(Level::DEBUG)
        .without_time()
        .with_target(false)
        .with_ansi(false)
        .with_writer(|| PrintableStderr);
    // This fails only if it has been done already.
    let _ = subscriber.try_init();
}

/// Logged names and paths are other people's text, and must not drive the terminal.
struct PrintableStderr;

impl Write for PrintableStderr {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        terminal::tell(printable(&String::from_utf8_lossy(bytes)));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
