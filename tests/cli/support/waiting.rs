//! Waits for another process by what it says or does, and never by the clock alone.

use std::io::{BufRead, BufReader};
use std::process::Child;
use std::time::{Duration, Instant};

/// The first line on its stderr that starts so. It fails if the child ends without one.
pub fn await_line(child: &mut Child, start: &str) -> String {
    // One byte at a time, so that the rest stays in the pipe.
    let lines = BufReader::with_capacity(1, child.stderr.as_mut().unwrap()).lines();
    lines.map(Result::unwrap).find(|line| line.starts_with(start)).expect(start)
}

/// For what sends no signal. It fails after a minute.
#[track_caller]
pub fn eventually(what: &str, mut has_happened: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !has_happened() {
        assert!(Instant::now() < deadline, "it never happened that {what}");
        std::thread::yield_now();
    }
}

/// Counts from one, for a sweep that stops a command at each step. A command that never gets to its
/// end fails the test.
pub fn steps() -> impl Iterator<Item = usize> {
    (1..).inspect(|step| assert!(*step < 2000, "the command has no last step"))
}
