//! Ends a process together with those that it started, such as git's `ssh`.
//!
//! A process group would be simpler, but outside the terminal's group `ssh` could not ask for a
//! passphrase, and Ctrl-C would not reach git.

use std::io;
use std::process::{Child, Command};

use rustix::process::{Pid, Signal, kill_process};

pub fn kill_with_descendants(child: &mut Child) -> io::Result<()> {
    let mut family = vec![Pid::from_child(child)];
    let mut next = 0;
    while let Some(&parent) = family.get(next) {
        // A stopped process starts no more children, and reaps none, so their ids stay theirs.
        if kill_process(parent, Signal::STOP).is_ok() {
            family.extend(children_of(parent));
        }
        next += 1;
    }
    for &process in family.iter().rev() {
        // It may have ended by itself.
        let _ = kill_process(process, Signal::KILL);
    }
    child.wait()?;
    Ok(())
}

fn children_of(parent: Pid) -> Vec<Pid> {
    let processes = if cfg!(target_os = "linux") { listed_in_proc() } else { listed_by_ps() };
    let children = processes.into_iter().filter(|process| process.parent == parent);
    children.map(|process| process.id).collect()
}

struct Process {
    id: Pid,
    parent: Pid,
}

impl Process {
    fn parse(id: &str, parent: &str) -> Option<Self> {
        let pid = |text: &str| Pid::from_raw(text.trim().parse().ok()?);
        Some(Self { id: pid(id)?, parent: pid(parent)? })
    }
}

fn listed_in_proc() -> Vec<Process> {
    let read = |entry: std::fs::DirEntry| {
        let name = entry.file_name().into_string().ok()?;
        if !name.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        let status = std::fs::read(entry.path().join("status")).ok()?;
        let status = String::from_utf8_lossy(&status);
        Process::parse(&name, status.lines().find_map(|line| line.strip_prefix("PPid:"))?)
    };
    std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(read).collect()
}

fn listed_by_ps() -> Vec<Process> {
    let Ok(output) = Command::new("ps").args(["-A", "-o", "pid=", "-o", "ppid="]).output() else {
        return Vec::new();
    };
    let read = |line: &str| {
        let (id, parent) = line.trim().split_once(' ')?;
        Process::parse(id, parent)
    };
    String::from_utf8_lossy(&output.stdout).lines().filter_map(read).collect()
}
