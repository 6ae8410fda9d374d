//! The `hermes` program: `plan` and `apply` are ours, and every other command is the agent's.

use std::env;
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use rustix::fs::{Access, access};

use super::{program, terminal};
use crate::base::environment::Environment;
use crate::base::error::Error;
use crate::hermes::{home, installed};

const NOT_FOUND: u8 = 127;
/// This process's id, and then each program that it has been. A copy of this front, or a wrapper
/// of one, then passes the command on instead of back. To the agent's children it means nothing.
const TRIED: &str = "HERMESCTL_FRONT";

pub fn run() -> ExitCode {
    let arguments: Vec<OsString> = env::args_os().skip(1).collect();
    let words: Vec<_> = arguments.iter().map(|word| word.to_str().unwrap_or_default()).collect();
    let verb = match words[..] {
        ["-p" | "--profile", _, verb, ..] => verb,
        [option, verb, ..] if option.starts_with("--profile=") => verb,
        [verb, ..] => verb,
        [] => "",
    };
    if matches!(verb, "plan" | "apply") {
        return program::run(arguments);
    }
    terminal::report(&become_agent(&arguments));
    NOT_FOUND.into()
}

/// Returns only if it fails.
fn become_agent(arguments: &[OsString]) -> Error {
    let process = PathBuf::from(std::process::id().to_string());
    let mut tried: Vec<_> = env::split_paths(&env::var_os(TRIED).unwrap_or_default()).collect();
    if tried.first() != Some(&process) {
        tried = vec![process];
    }
    tried.extend(env::current_exe().and_then(|path| path.canonicalize()));

    let environment = Environment::of_process();
    let root = home::locate(None, &environment).ok();
    let programs = installed::programs(root.as_deref(), &environment);
    let untried = |program: &Path| {
        let runs = program.is_file() && access(program, Access::EXEC_OK).is_ok();
        program.canonicalize().ok().filter(|real| runs && !tried.contains(real))
    };
    let Some((real, program)) = programs.into_iter().find_map(|path| Some((untried(&path)?, path)))
    else {
        return Error::new(
            "Hermes Agent is not on PATH, nor in the home's `hermes-agent` checkout",
        )
        .help("install it; without it, this `hermes` has only `plan` and `apply`");
    };
    tried.push(real);
    let tried = env::join_paths(tried).unwrap_or_default();
    let cause = Command::new(&program).args(arguments).env(TRIED, tried).exec();
    Error::new(format!("cannot run Hermes Agent at {}: {cause}", program.display()))
        .help("reinstall it, or take it off PATH")
}
