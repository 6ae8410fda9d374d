//! Finds the installed Hermes by reading its launchers. Nothing here starts a process.

use std::io::Read;
use std::path::{Path, PathBuf};

use crate::base::environment::Environment;
use crate::base::limits;
use crate::fs;

/// Where Hermes's installers put the agent's own `hermes` in its checkout, the newest layout first.
const IN_CHECKOUT: [&str; 3] = [MANAGED_LAUNCHER, "venv/bin/hermes", ".venv/bin/hermes"];
/// This one runs a bare Python, which knows neither the checkout nor its dependencies.
const MANAGED_LAUNCHER: &str = ".hermes/bin/hermes";
pub const BUNDLED_SKILLS_VARIABLE: &str = "HERMES_BUNDLED_SKILLS";

/// Every place where a `hermes` program may be, in the order of preference.
pub fn programs(root: Option<&Path>, environment: &Environment) -> Vec<PathBuf> {
    let path = environment.variable("PATH").unwrap_or_default();
    let mut programs: Vec<_> = std::env::split_paths(path).map(|dir| dir.join("hermes")).collect();
    if let Some(root) = root {
        programs.extend(IN_CHECKOUT.map(|program| root.join("hermes-agent").join(program)));
    }
    programs
}

/// What it takes to import the installed Hermes.
#[derive(Debug, Clone, Default)]
pub struct Runtime {
    pub python: PathBuf,
    /// Hermes's source, if `python` does not find it by itself.
    pub checkout: Option<PathBuf>,
    /// Where a wrapper, such as Nix's, or the user tells Hermes that its bundled skills are.
    pub bundled_dir: Option<PathBuf>,
}

impl Runtime {
    pub fn find(root: &Path, environment: &Environment) -> Option<Self> {
        let mut programs = programs(Some(root), environment);
        // A relative entry of PATH could lead into a repository that is only being checked.
        programs.retain(|program| program.is_absolute());
        let mut runtime =
            programs.iter().find_map(|program| Self::behind(program, limits::LAUNCHER_DEPTH))?;
        if runtime.bundled_dir.is_none() {
            runtime.bundled_dir = environment.non_empty(BUNDLED_SKILLS_VARIABLE).map(PathBuf::from);
        }
        Some(runtime)
    }

    fn of(python: PathBuf) -> Self {
        Self { python, checkout: None, bundled_dir: None }
    }

    /// A launcher in a virtual environment stands beside its Python. Any other names it on line 1,
    /// or is a shell script that ends by running Python or another launcher.
    fn behind(launcher: &Path, depth: usize) -> Option<Self> {
        let launcher = launcher.canonicalize().ok()?;
        let script = read_script(&launcher)?;
        if launcher.parent()?.with_file_name("pyvenv.cfg").exists() {
            return Some(Self::of(launcher.with_file_name("python")));
        }
        let interpreter = Path::new(script.split_whitespace().next()?);
        if is_python(interpreter) {
            return Some(Self::of(interpreter.to_owned()));
        }

        let words = shlex::split(script.split_once('\n')?.1)?;
        let last_exec = words.iter().rposition(|word| word == "exec")?;
        let target = words[last_exec..].iter().map(Path::new).find(|word| word.is_absolute())?;
        let mut runtime = if is_python(target) {
            Self::of(target.to_owned())
        } else {
            Self::behind(target, depth.checked_sub(1)?)?
        };
        if is_python(target) && launcher.ends_with(MANAGED_LAUNCHER) {
            runtime.checkout = launcher.ancestors().nth(3).map(Path::to_owned);
        }
        let assignment = format!("{BUNDLED_SKILLS_VARIABLE}=");
        if let Some(dir) = words.iter().find_map(|word| word.strip_prefix(&assignment))
            && Path::new(dir).is_absolute()
        {
            runtime.bundled_dir.get_or_insert(dir.into());
        }
        Some(runtime)
    }
}

/// The text after `#!`, or `None` if the program is no script.
fn read_script(program: &Path) -> Option<String> {
    let mut text = String::new();
    fs::open(program).ok()?.take(limits::LAUNCHER_BYTES).read_to_string(&mut text).ok()?;
    text.strip_prefix("#!").map(str::to_owned)
}

fn is_python(program: &Path) -> bool {
    program.file_name().is_some_and(|name| name.to_string_lossy().starts_with("python"))
}
