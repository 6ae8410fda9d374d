//! Runs hermesctl on a pseudo-terminal, as a person at a keyboard does.

use std::fs::File;
use std::io::{Read, Write};
use std::process::{Child, Command};

use rustix::io::{FdFlags, fcntl_setfd};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use rustix::termios::{Winsize, tcsetwinsize};

use super::{Outcome, Sandbox};

const END_OF_INPUT: u8 = 4;

pub struct Session<'a> {
    sandbox: &'a Sandbox,
    child: Child,
    keyboard: File,
    /// What has come to the terminal so far.
    screen: Vec<u8>,
}

impl Sandbox {
    pub fn on_terminal(&self, line: &str) -> Session<'_> {
        self.start_session(self.command(line), None)
    }

    /// Stdout goes to the terminal too, and that is so many rows tall.
    pub fn on_screen(&self, command: Command, rows: u16) -> Session<'_> {
        self.start_session(command, Some(rows))
    }

    fn start_session(&self, mut command: Command, rows: Option<u16>) -> Session<'_> {
        let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY;
        let keyboard = File::from(openpt(flags).unwrap());
        fcntl_setfd(&keyboard, FdFlags::CLOEXEC).unwrap();
        grantpt(&keyboard).and_then(|()| unlockpt(&keyboard)).unwrap();
        let name = ptsname(&keyboard, Vec::new()).unwrap().into_string().unwrap();
        let terminal = || File::options().read(true).write(true).open(&name).unwrap();
        if let Some(ws_row) = rows {
            let screen = terminal();
            tcsetwinsize(&screen, Winsize { ws_row, ws_col: 100, ws_xpixel: 0, ws_ypixel: 0 })
                .unwrap();
            command.stdout(screen);
        }
        let child = command.stdin(terminal()).stderr(terminal()).spawn().unwrap();
        Session { sandbox: self, child, keyboard, screen: Vec::new() }
    }
}

impl Session<'_> {
    /// Whether there was more to read.
    fn read_byte(&mut self) -> bool {
        let mut byte = [0];
        let has_read = matches!(self.keyboard.read(&mut byte), Ok(1));
        self.screen.extend(has_read.then_some(byte[0]));
        has_read
    }

    #[track_caller]
    pub fn wait_for(mut self, prompt: &str) -> Self {
        while self.read_byte() {
            if self.screen.ends_with(prompt.as_bytes()) {
                return self;
            }
        }
        panic!("it never asked `{prompt}`\n{}", self.finish());
    }

    pub fn type_line(mut self, line: &str) -> Self {
        writeln!(self.keyboard, "{line}").unwrap();
        self
    }

    /// Ends the input, so that a question which nobody expected does not wait for ever. The
    /// outcome's stderr is the screen.
    pub fn finish(mut self) -> Outcome {
        let _ = self.keyboard.write_all(&[END_OF_INPUT; 8]);
        while self.read_byte() {}
        let mut outcome = self.sandbox.wait(self.child);
        outcome.stderr = String::from_utf8_lossy(&self.screen).into_owned();
        outcome
    }
}
