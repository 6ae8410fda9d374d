//! A user's machine in a temporary directory, with an emptied environment and no network.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::net::TcpListener;
use std::os::unix::fs::lchown;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

use tempfile::TempDir;
use walkdir::WalkDir;

use super::{Dir, Outcome};

pub const HERMESCTL: &str = env!("CARGO_BIN_EXE_hermesctl");
/// Our `hermes`, which passes most commands to the agent.
pub const FRONT: &str = env!("CARGO_BIN_EXE_hermes");
const NOBODY: u32 = 65534;

/// A proxy that hangs up on everyone, so that nothing reaches another host.
static DEAD_PROXY: LazyLock<String> = LazyLock::new(|| {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || listener.incoming().for_each(drop));
    url
});

/// This repository.
pub fn checkout() -> Dir {
    Dir(env!("CARGO_MANIFEST_DIR").into())
}

pub fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

pub struct Sandbox {
    /// Holds all the others.
    pub root: Dir,
    /// Where commands run, and the manifest is.
    pub project: Dir,
    /// `HOME`.
    pub user: Dir,
    /// The Hermes home, `~/.hermes`. It does not exist at first.
    pub home: Dir,
    pub cache: Dir,
    environment: BTreeMap<String, OsString>,
    program: PathBuf,
    as_nobody: bool,
    _temporary: TempDir,
}

impl Sandbox {
    pub fn new() -> Self {
        let temporary = TempDir::with_prefix("hermesctl").unwrap();
        let root = Dir(temporary.path().canonicalize().unwrap());
        let (project, user, cache) = (root.mkdir("project"), root.mkdir("user"), root.dir("cache"));
        let home = user.dir(".hermes");
        let git_config = format!(
            "[url \"file://{}/github/\"]\n\tinsteadOf = https://github.com/\n\
             [user]\n\tname = Tester\n\temail = tester@example.com\n\
             [safe]\n\tdirectory = *\n",
            root.display()
        );
        user.write(".gitconfig", git_config);

        let variables: [(&str, OsString); _] = [
            ("PATH", std::env::var_os("PATH").unwrap()),
            ("HOME", user.0.clone().into()),
            ("TMPDIR", root.mkdir("tmp").0.into()),
            ("HERMES_HOME", home.0.clone().into()),
            ("HERMES_MANAGED_DIR", root.join("etc-hermes").into()),
            ("HERMESCTL_CACHE", cache.0.clone().into()),
            ("HERMESCTL_HOST", "sandbox".into()),
            ("HTTP_PROXY", DEAD_PROXY.clone().into()),
            ("HTTPS_PROXY", DEAD_PROXY.clone().into()),
            ("NO_PROXY", "127.0.0.1,localhost".into()),
            ("GIT_CONFIG_NOSYSTEM", "1".into()),
            ("COLUMNS", "100".into()),
            ("TZ", "UTC".into()),
        ];
        Self {
            environment: variables.map(|(name, value)| (name.to_owned(), value)).into(),
            program: HERMESCTL.into(),
            as_nobody: false,
            _temporary: temporary,
            root,
            project,
            user,
            home,
            cache,
        }
    }

    /// A sandbox in which file modes bind. If the tests run as root, hermesctl runs as `nobody`,
    /// who is given the whole sandbox before each command.
    pub fn unprivileged() -> Self {
        let mut sandbox = Self::new();
        if is_root() {
            // The build directory may be closed to others. `cp` makes the copy, since a file that
            // this process had open for writing could still be busy in another test's child.
            sandbox.program = sandbox.root.join("hermesctl");
            sandbox.finish(sandbox.tool("cp").arg(HERMESCTL).arg(&sandbox.program)).code(0);
            sandbox.as_nobody = true;
        }
        sandbox
    }

    /// Sets a variable for all later commands.
    pub fn env(&mut self, name: &str, value: impl AsRef<OsStr>) -> &mut Self {
        self.environment.insert(name.to_owned(), value.as_ref().to_owned());
        self
    }

    pub fn unset(&mut self, name: &str) -> &mut Self {
        self.environment.remove(name);
        self
    }

    /// Writes `hermes.toml`.
    pub fn manifest(&self, text: &str) -> &Self {
        self.project.write("hermes.toml", text);
        self
    }

    /// Copies an example of `manifests/`, with the skills that it names, and makes it the project.
    pub fn example(name: &str) -> Self {
        let mut sandbox = Self::new();
        let example = format!("manifests/{name}");
        for part in ["skills", &example] {
            sandbox.project.dir(part).copy_from(checkout().join(part));
        }
        sandbox.finish(sandbox.tool("git").args(["init", "--quiet"])).code(0);
        sandbox.project = sandbox.project.dir(&example);
        sandbox
    }

    /// Any program, in the project directory and with the sandbox's environment.
    pub fn tool(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.environment).current_dir(&self.project);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// hermesctl with the arguments of `line`, split at spaces, to adjust or to spawn.
    pub fn command(&self, line: &str) -> Command {
        let mut command = self.tool(&self.program);
        command.args(line.split_whitespace());
        if self.as_nobody {
            for entry in WalkDir::new(&self.root) {
                lchown(entry.unwrap().path(), Some(NOBODY), Some(NOBODY)).unwrap();
            }
            command.uid(NOBODY).gid(NOBODY);
        }
        command
    }

    pub fn finish(&self, command: &mut Command) -> Outcome {
        self.wait(command.spawn().unwrap_or_else(|cause| panic!("{command:?}: {cause}")))
    }

    pub fn wait(&self, child: Child) -> Outcome {
        Outcome::new(child.wait_with_output().unwrap(), self.root.0.clone())
    }

    pub fn run(&self, line: &str) -> Outcome {
        self.finish(&mut self.command(line))
    }

    /// `fault` is a value of `HERMESCTL_FAULT`, for this run alone.
    pub fn run_with_fault(&self, line: &str, fault: &str) -> Outcome {
        self.finish(self.command(line).env("HERMESCTL_FAULT", fault))
    }

    /// Applies, which must succeed.
    #[track_caller]
    pub fn apply(&self) -> Outcome {
        self.run("apply --yes").code(0)
    }

    /// The plan's action at each address.
    #[track_caller]
    pub fn actions(&self) -> BTreeMap<String, String> {
        self.run("plan --format json").code(0).actions()
    }

    /// The plan is exactly these pairs of address and action, in any order.
    #[track_caller]
    pub fn assert_plan(&self, expected: &[(&str, &str)]) {
        let expected = expected.iter().map(|&(address, action)| (address.into(), action.into()));
        assert_eq!(self.actions(), expected.collect());
    }

    /// The keys of a manifest that declare resources, by the schema.
    pub fn declaring_sections(&self) -> BTreeSet<String> {
        let others = [
            "version",
            "include",
            "vars",
            "graphs",
            "os",
            "labels",
            "hosts",
            "policy",
            "enforce",
            "sync",
            "registries",
            "config_version",
        ];
        let schema = self.run("schema").code(0).json();
        let keys = schema["properties"].as_object().unwrap().keys();
        keys.filter(|key| !others.contains(&key.as_str())).cloned().collect()
    }

    #[track_caller]
    pub fn assert_no_drift(&self) {
        self.run("plan --check").code(0);
    }
}

impl Drop for Sandbox {
    /// What a test made read-only could not be removed.
    fn drop(&mut self) {
        let _ = self.tool("chmod").current_dir("/").args(["-R", "u+rwX"]).arg(&*self.root).output();
    }
}
