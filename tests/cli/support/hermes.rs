//! The real Hermes Agent, which is the judge of what we write.
//!
//! | Variable | Effect |
//! |---|---|
//! | `HERMESCTL_TEST_HERMES_VERSION` | Install this release of `hermes-agent` |
//! | `HERMESCTL_TEST_VENV` | Use this virtual environment, and install nothing. It needs `aiohttp` too |
//! | `HERMESCTL_SKIP_HERMES` | Skip the tests that need Hermes, saying so for each |

use std::env;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;

use super::{Outcome, Sandbox};

const VERSION: &str = "0.19.0";
/// Hermes's webhook adapter needs it. The extras that have it bring every chat platform's library.
const AIOHTTP: &str = "aiohttp==3.14.1";
const SKIP: &str = "HERMESCTL_SKIP_HERMES";

static VENV: LazyLock<Result<PathBuf, String>> =
    LazyLock::new(|| variable("HERMESCTL_TEST_VENV").map_or_else(install, |venv| Ok(venv.into())));

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

fn install() -> Result<PathBuf, String> {
    let version = variable("HERMESCTL_TEST_HERMES_VERSION").unwrap_or(VERSION.to_owned());
    let directory = Path::new(env!("CARGO_TARGET_TMPDIR"));
    fs::create_dir_all(directory).unwrap();
    let lock = File::create(directory.join("hermes-agent.lock")).unwrap();
    lock.lock().unwrap();

    let venv = directory.join(format!("hermes-agent-{version}"));
    let finished = venv.join("installed");
    // The interpreter is a link, which dangles once its Python is gone.
    if !finished.exists() || !venv.join("bin/python").exists() {
        succeed(Command::new(python()?).args(["-m", "venv", "--clear"]).arg(&venv))?;
        fs::write(&finished, "").unwrap();
    }
    // The file lists what was installed, so an older environment gets what it lacks.
    let packages = [&format!("hermes-agent=={version}"), AIOHTTP];
    if fs::read_to_string(&finished).unwrap() != packages.join("\n") {
        announce(&format!("installing {} into {}", packages.join(" and "), venv.display()));
        succeed(Command::new(venv.join("bin/pip")).args(["install", "--quiet"]).args(packages))?;
        fs::write(finished, packages.join("\n")).unwrap();
    }
    Ok(venv)
}

fn python() -> Result<&'static str, String> {
    let check = "import ensurepip, sys; assert (3, 11) <= sys.version_info < (3, 14)";
    ["python3", "python3.13", "python3.12", "python3.11"]
        .into_iter()
        .find(|python| succeed(Command::new(python).args(["-c", check])).is_ok())
        .ok_or("there is no Python 3.11 to 3.13 with `venv` on PATH".to_owned())
}

fn succeed(command: &mut Command) -> Result<(), String> {
    match command.output() {
        Ok(output) if output.status.success() => Ok(()),
        Ok(output) => Err(format!("{command:?}: {}", String::from_utf8_lossy(&output.stderr))),
        Err(cause) => Err(format!("{command:?}: {cause}")),
    }
}

/// Unlike `eprintln!`, this shows even when the test passes.
fn announce(message: &str) {
    std::io::stderr().write_all(format!("{message}\n").as_bytes()).unwrap();
}

/// Says that this test cannot run here.
pub fn skip(reason: &str) {
    announce(&format!("SKIPPED {}: {reason}", std::thread::current().name().unwrap_or_default()));
}

pub struct Hermes<'a> {
    sandbox: &'a Sandbox,
    /// The directory of its `hermes` and `python`.
    pub bin: PathBuf,
}

impl Sandbox {
    /// Hermes on this sandbox's home, or `None` if the test is to be skipped.
    pub fn hermes(&self) -> Option<Hermes<'_>> {
        if variable(SKIP).is_some() {
            skip(&format!("{SKIP} is set"));
            return None;
        }
        match &*VENV {
            Ok(venv) => Some(Hermes { sandbox: self, bin: venv.join("bin") }),
            Err(cause) => panic!(
                "cannot install Hermes Agent: {cause}\nSet {SKIP}=1 to skip the tests that need it."
            ),
        }
    }
}

impl Hermes<'_> {
    pub fn command(&self, line: &str) -> Command {
        let mut command = self.sandbox.tool(self.bin.join("hermes"));
        command.args(line.split_whitespace());
        command
    }

    /// For what differs between versions: 33 up to 0.19, 46 in 0.21.5, and 50 on the main branch.
    pub fn config_version(&self) -> u64 {
        let script =
            "from hermes_cli import config; report(config.DEFAULT_CONFIG['_config_version'])";
        self.python(script).as_u64().unwrap()
    }

    /// Whether this is later than 0.19.
    pub fn is_later(&self) -> bool {
        self.config_version() > 33
    }

    /// Hermes exits with 0 after many errors, so check what it says as well.
    pub fn run(&self, line: &str) -> Outcome {
        self.sandbox.finish(&mut self.command(line))
    }

    /// A script that can import Hermes, to spawn. It may be indented as a whole, and it has
    /// `report(value)`, which prints a line of JSON, and `Joined(module)`: see `runner.py`.
    /// Whatever else it prints goes to stderr.
    pub fn script(&self, script: &str) -> Command {
        let mut command = self.sandbox.tool(self.bin.join("python"));
        command.args(["-c", include_str!("runner.py"), script]);
        command
    }

    /// Runs a script, which must succeed. Gives what it reported, or null.
    #[track_caller]
    pub fn python(&self, script: &str) -> Value {
        self.python_in("default", script)
    }

    /// The same, in a profile.
    #[track_caller]
    pub fn python_in(&self, profile: &str, script: &str) -> Value {
        let mut command = self.script(script);
        if profile != "default" {
            command.env("HERMES_HOME", self.sandbox.home.join("profiles").join(profile));
        }
        self.sandbox.finish(&mut command).code(0).reported()
    }

    /// The skills, taps, bundles, plugins, settings and the rest of a profile, as Hermes loads them.
    #[track_caller]
    pub fn view(&self, profile: &str) -> Value {
        self.python_in(profile, concat!(include_str!("view.py"), "report(view())"))
    }

    /// Runs a script that has Hermes's `kanban_db` as `kb`, the default board as `db`, and
    /// `id(KEY)` for the id of a declared task.
    #[track_caller]
    pub fn kanban(&self, script: &str) -> Value {
        self.sandbox.finish(&mut self.kanban_script(script)).code(0).reported()
    }

    pub fn kanban_script(&self, script: &str) -> Command {
        const PRELUDE: &str = "\
kb = Joined('hermes_cli.kanban_db')
db = kb.connect()
def id(key):
    return next(t.id for t in kb.list_tasks(db) if t.idempotency_key == 'hermesctl:' + key)
exec(textwrap.dedent(sys.argv[1]))";
        let mut command = self.script(PRELUDE);
        command.arg(script);
        command
    }
}

impl Outcome {
    #[track_caller]
    fn reported(&self) -> Value {
        if self.stdout.is_empty() { Value::Null } else { self.json() }
    }
}
