//! Runs the command lines of the deployment files, as read from those files.
//! `.ci/deploy` checks the files themselves, and runs Ansible.

use std::os::unix::fs::chown;
use std::os::unix::process::CommandExt;
use std::path::Path;

use regex::Regex;
use serde_json::Value;

use crate::support::{Dir, HERMESCTL, Outcome, Sandbox, checkout, is_root};

fn yaml(path: &str) -> Value {
    serde_yaml::from_str(&checkout().read(path)).unwrap()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().unwrap().iter()
}

/// A machine with hermesctl in `~/.local/bin`, and that on its PATH.
fn machine() -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.user.symlink(".local/bin/hermesctl", HERMESCTL);
    let path = format!("{}/.local/bin:{}", sandbox.user.display(), std::env::var("PATH").unwrap());
    sandbox.env("PATH", path);
    sandbox
}

/// Declares `notes` from a repository, and locks it. Gives the repository and its commit.
fn lock_notes(sandbox: &Sandbox) -> (Dir, String) {
    let repo = sandbox.repo("acme/skills");
    repo.skill("notes", "notes").skill("later", "later");
    let commit = repo.commit();
    sandbox.manifest("[skills]\nnotes = 'acme/skills/notes'\n").run("lock").code(0);
    (Dir::clone(&repo), commit)
}

fn outdate_lock(project: &Dir) {
    project.append("hermes.toml", "later = 'acme/skills/later'\n");
}

/// Runs the Action's steps as a runner would, and gives the last outcome and the job summary.
fn action(sandbox: &Sandbox, inputs: &[(&str, &str)]) -> (Outcome, String) {
    let action = yaml("action.yml");
    let runner = sandbox.root.mkdir("runner");
    runner.write("summary", "").write("output", "").write("path", "");
    let mut outcome = None;
    for step in list(&action["runs"]["steps"]) {
        let mut shell = sandbox.tool(text(&step["shell"]));
        shell.args(["--noprofile", "--norc", "-eo", "pipefail", "-c", text(&step["run"])]);
        shell.env("RUNNER_TEMP", &*runner).env("GITHUB_OUTPUT", runner.join("output"));
        // What an earlier step has put in `GITHUB_PATH`.
        let path = sandbox.finish(sandbox.tool("printenv").arg("PATH")).stdout;
        shell.env("PATH", runner.read("path").replace('\n', ":") + path.trim());
        shell
            .env("GITHUB_PATH", runner.join("path"))
            .env("GITHUB_SERVER_URL", format!("file://{}", sandbox.root.display()));
        shell.env("GITHUB_STEP_SUMMARY", runner.join("summary"));
        for (variable, expression) in step["env"].as_object().into_iter().flatten() {
            let name =
                text(expression).trim_matches(['$', '{', '}', ' ']).trim_start_matches("inputs.");
            let given = inputs.iter().find(|(input, _)| *input == name).map(|(_, value)| *value);
            shell.env(
                variable,
                given.or(action["inputs"][name]["default"].as_str()).unwrap_or_default(),
            );
        }
        outcome.take().map(|previous: Outcome| previous.code(0));
        outcome = Some(sandbox.finish(&mut shell));
    }
    let summary = runner.read("summary");
    assert_eq!(runner.read(runner.read("output").trim().strip_prefix("report=").unwrap()), summary);
    (outcome.unwrap(), summary)
}

#[test]
fn the_action_fails_on_drift_and_writes_the_plan_to_the_summary() {
    let sandbox = machine();
    lock_notes(&sandbox);
    sandbox.apply();
    let (outcome, summary) = action(&sandbox, &[("home", "~/.hermes")]);
    outcome.code(0);
    assert!(summary.contains("matches the manifest"), "{summary}");
    sandbox.project.append("hermes.toml", "[hosts.gpu]\ntaps = ['acme/gpu']\n");
    action(&sandbox, &[("home", "~/.hermes"), ("host", "gpu")]).0.code(2);
    sandbox.project.append("hermes.toml", "[labels.eu]\ntaps = ['acme/eu']\n");
    action(&sandbox, &[("home", "~/.hermes"), ("labels", "a,eu")]).0.code(2);

    sandbox.home.append("skills/notes/SKILL.md", "An edit.\n");
    for (diff, shows_edit) in [("true", true), ("false", false)] {
        let (outcome, summary) = action(&sandbox, &[("home", "~/.hermes"), ("diff", diff)]);
        outcome.code(2).says("::error::");
        assert!(summary.contains("! skill.notes"), "{summary}");
        assert_eq!(summary.contains("+An edit."), shows_edit);
    }
}

#[test]
fn without_a_home_the_action_fails_only_on_a_stale_lock_or_an_error() {
    let sandbox = machine();
    lock_notes(&sandbox);
    sandbox.root.remove("cache");
    let project = sandbox.root.dir("my $(dotfiles)");
    project.copy_from(&sandbox.project);
    let inputs = [("manifest", "../my $(dotfiles)/hermes.toml")];
    let (outcome, summary) = action(&sandbox, &inputs);
    outcome.code(0);
    assert!(summary.contains("+ skill.notes") && summary.contains("+name: notes"), "{summary}");

    outdate_lock(&project);
    let (outcome, summary) = action(&sandbox, &inputs);
    outcome.code(2).says("::error::");
    assert!(summary.contains("skill.later: not pinned"), "{summary}");

    project.write("hermes.toml", "skils = {}");
    let (outcome, summary) = action(&sandbox, &inputs);
    outcome.code(1).says("skils");
    assert!(summary.contains("could not make a plan"), "{summary}");
    assert!(!sandbox.home.exists(""));
}

#[test]
fn on_a_pull_request_the_action_takes_the_released_program_and_shows_the_diff() {
    let mut sandbox = Sandbox::new();
    let origin = sandbox.repo("me/fleet");
    origin.write("hermes.toml", "hosts.data.config.approvals.mode = 'manual'");
    let base = origin.commit();
    origin.edit("hermes.toml", "manual", "off");
    origin.commit();
    origin.git(&format!(
        "clone --quiet --depth 1 {} {}/shallow",
        origin.url(),
        sandbox.root.display()
    ));
    sandbox.project = sandbox.root.dir("shallow");

    let system = if cfg!(target_os = "macos") { "apple-darwin" } else { "unknown-linux-musl" };
    let name = format!("hermesctl-v9-{}-{system}", std::env::consts::ARCH);
    let release = sandbox.root.mkdir("us/hermesctl/releases/download/v9");
    release
        .write(&format!("{name}/hermesctl"), format!("#!/bin/sh\nexec '{HERMESCTL}' \"$@\"\n"))
        .chmod(&format!("{name}/hermesctl"), 0o755);
    let pack = format!("tar -czf {name}.tar.gz {name} && shasum -a 256 {name}.tar.gz > SHA256SUMS");
    sandbox.finish(sandbox.tool("sh").current_dir(&release).args(["-c", &pack])).code(0);

    let context = [
        ("github.action_repository", "us/hermesctl"),
        ("github.action_ref", "v9"),
        ("github.event.pull_request.base.sha", &base),
    ];
    let (outcome, summary) = action(&sandbox, &context);
    outcome.code(0);
    assert!(
        summary.contains("hosts.data") && summary.contains("manual → off  [loosens a rule]"),
        "{summary}"
    );
}

#[test]
fn the_update_workflow_pushes_the_new_pins_and_opens_a_pull_request() {
    let sandbox = machine();
    let (skills, _) = lock_notes(&sandbox);
    let origin = sandbox.repo("me/fleet");
    origin.copy_from(&sandbox.project);
    origin.commit();
    origin.git(&format!("clone --quiet . {}/clone", sandbox.root.display()));
    sandbox
        .user
        .write(
            ".local/bin/gh",
            "#!/bin/sh\nif [ $2 != list ]; then echo \"$@\"; cat ../body.md; fi\n",
        )
        .chmod(".local/bin/gh", 0o755);
    let workflow = yaml("deploy/github/update.yml");
    let update = || {
        let mut shell = sandbox.tool("bash");
        shell.current_dir(sandbox.root.join("clone")).env("RUNNER_TEMP", &*sandbox.root);
        sandbox
            .finish(shell.args(["-ec", text(&workflow["jobs"]["update"]["steps"][2]["run"])]))
            .code(0)
    };
    update().never_says("pr create");
    skills.append("notes/SKILL.md", "News.\n");
    let commit = sandbox.repo("acme/skills").commit();
    update().says("pr create").says("+News.");
    assert!(origin.git("show hermesctl/update:hermes.lock").contains(&commit));
}

#[test]
fn the_hooks_fail_on_a_stale_lock_and_on_drift() {
    let sandbox = machine();
    let hooks = yaml(".pre-commit-hooks.yaml");
    let passing = || {
        let run =
            |hook: &Value| sandbox.finish(sandbox.tool("sh").args(["-c", text(&hook["entry"])]));
        let passing = list(&hooks).filter(|hook| run(hook).status == Some(0));
        passing.map(|hook| text(&hook["id"])).collect::<Vec<_>>()
    };
    lock_notes(&sandbox);
    assert_eq!(passing(), ["hermesctl-lock"]);
    sandbox.apply();
    assert_eq!(passing(), ["hermesctl-lock", "hermesctl-check"]);
    outdate_lock(&sandbox.project);
    assert!(passing().is_empty());
}

/// Moves the paths of the Kubernetes files into the sandbox.
fn rooted(sandbox: &Sandbox, text: &str) -> String {
    let mounts = Regex::new(r#"(^|")/"#).unwrap();
    mounts.replace_all(text, format!("${{1}}{}/", sandbox.root.display())).into_owned()
}

/// Runs a pod's hermesctl container, with an empty /tmp and no PATH but to it and the shell.
fn run_pod(sandbox: &Sandbox, file: &str, pointer: &str) -> Outcome {
    let resource = yaml(&format!("deploy/kubernetes/{file}"));
    let pod = resource.pointer(pointer).unwrap();
    assert_eq!(pod["securityContext"]["runAsNonRoot"], true);
    let container = &pod.get("initContainers").unwrap_or(&pod["containers"])[0];
    let is_read_only = list(&container["volumeMounts"])
        .any(|mount| mount["mountPath"] == "/srv/skills" && mount["readOnly"] == true);
    let chmod = |mode| sandbox.finish(sandbox.tool("chmod").args(["-R", mode, "../srv"])).code(0);
    chmod(if is_read_only { "a-w" } else { "ug+w" });
    sandbox.root.remove("tmp").mkdir("tmp").chmod("", 0o777);

    let mut words = list(&container["command"]).map(text);
    let mut command = sandbox.tool(sandbox.root.join("bin").join(words.next().unwrap()));
    command.args(words).current_dir("/").env_clear().env("PATH", sandbox.root.join("bin"));
    command.env("HOME", sandbox.root.join("tmp"));
    for variable in list(&container["env"]) {
        command.env(text(&variable["name"]), rooted(sandbox, text(&variable["value"])));
    }
    if is_root() {
        let id = |key: &str| pod["securityContext"][key].as_u64().unwrap() as u32;
        command.uid(id("runAsUser")).gid(id("runAsGroup"));
    }
    let outcome = sandbox.finish(&mut command);
    chmod("ug+w");
    outcome
}

#[test]
fn the_job_fills_the_volume_the_agent_starts_and_the_cron_job_finds_drift() {
    let sandbox = Sandbox::new();
    sandbox.root.chmod("", 0o755).symlink("bin/sh", "/bin/sh");
    sandbox.finish(sandbox.tool("cp").args([HERMESCTL, "../bin"])).code(0);
    sandbox.project.copy_from(checkout().join("deploy/kubernetes/project"));
    for manifest in ["agent/hermes.toml", "volume/hermes.toml"] {
        sandbox.project.write(manifest, rooted(&sandbox, &sandbox.project.read(manifest)));
    }
    // As `fsGroup` leaves a claim.
    let [volume, home] = ["srv/skills", "opt/data"].map(|path| {
        let claim = sandbox.root.mkdir(path);
        chown(&claim, None, is_root().then_some(10_000)).unwrap();
        claim.chmod("", 0o2775).clone()
    });
    let fill = || run_pod(&sandbox, "fill-volume.yaml", "/spec/template/spec");
    let init = || run_pod(&sandbox, "agent.yaml", "/spec/template/spec");
    let check = || run_pod(&sandbox, "check-drift.yaml", "/spec/jobTemplate/spec/template/spec");

    check().code(2);
    fill().code(0);
    check().code(0);
    fill().code(0).says("No changes");
    sandbox.project.append("agent/hermes.toml", "\n[labels.pod.config]\ndisplay.skin = 'mono'\n");
    init().code(0).says("labels.pod");
    assert!(home.read("config.yaml").contains(volume.to_str().unwrap()));

    sandbox.project.append("volume/skills/handover/SKILL.md", "Be brief.\n");
    check().code(2).says("volume.team/handover");
    fill().code(0);
    assert!(volume.read("handover/SKILL.md").ends_with("Be brief.\n"));
    volume.append("handover/SKILL.md", "An edit.\n");
    check().code(2).says("edited here");

    // A conflict lets the agent start, and an error does not.
    home.skill("skills/mine", "mine");
    sandbox.project.skill("agent/mine", "mine").append("agent/mine/SKILL.md", "Ours.\n");
    sandbox.project.append("agent/hermes.toml", "[skills]\nmine = './mine'\n");
    init().code(0).says("1 conflict");
    sandbox.project.remove("agent/mine");
    init().code(1);
}

/// Runs the timer's service as systemd would.
fn as_systemd(sandbox: &Sandbox) -> Outcome {
    let unit = checkout().read("deploy/systemd/hermesctl-pull.service");
    let unit = unit.replace("%h", sandbox.user.to_str().unwrap());
    let values = |key: &'static str| unit.lines().filter_map(move |line| line.strip_prefix(key));
    let mut words = values("ExecStart=").next().unwrap().split(' ');
    let mut command = sandbox.tool(words.next().unwrap());
    command.args(words).current_dir(values("WorkingDirectory=").next().unwrap());
    command.envs(values("Environment=").map(|pair| pair.split_once('=').unwrap()));
    sandbox.finish(command.env_remove("HERMES_HOME"))
}

/// Runs the agent's program as launchd would, and gives its log as its output.
fn as_launchd(sandbox: &Sandbox) -> Outcome {
    let script = "import os, plistlib, sys\n\
                  words = plistlib.load(open(sys.argv[1], 'rb'))['ProgramArguments']\n\
                  os.execv(words[0], words)";
    let logs = sandbox.user.mkdir("Library/Logs");
    let mut command = sandbox.tool("python3");
    command.args(["-c", script]).arg(checkout().join("deploy/launchd/hermesctl.sync.plist"));
    let mut outcome = sandbox.finish(command.current_dir("/").env_remove("HERMES_HOME"));
    outcome.stdout = logs.read("hermesctl.log");
    outcome
}

#[test]
fn the_timers_share_and_apply_but_never_move_a_pin() {
    for sync in [as_systemd, as_launchd] {
        let sandbox = machine();
        let origin = sandbox.repo("me/hermes");
        origin.git("config receive.denyCurrentBranch updateInstead");
        origin.write("hermes.toml", "sync.adopt = ['skill.*']\n");
        origin.commit();
        origin.git("clone --quiet . ../../../user/hermes");
        sync(&sandbox).code(0).says("No changes");
        sandbox.home.skill("skills/learned", "learned");
        sync(&sandbox).code(0).says("Pushed");
        assert!(origin.exists("skills/learned/SKILL.md"));

        lock_notes(&sandbox);
        origin.copy_from(&sandbox.project);
        origin.commit();
        sync(&sandbox).code(0);
        assert!(sandbox.home.exists("skills/notes/SKILL.md"));

        outdate_lock(&origin);
        origin.commit();
        sync(&sandbox).code(1).says("stale");
        assert!(!sandbox.home.exists("skills/later"));
    }
}

/// The shell text after `opening` in a Nix file, with each `${…}` replaced by the value for it.
fn nix_script(file: &str, opening: &str, values: &[(&str, &Path)]) -> String {
    let source = checkout().read(file);
    let script = source.split_once(opening).unwrap().1.split("''").nth(1).unwrap();
    let fill = |script: String, (expression, path): &(&str, &Path)| {
        script.replace(&format!("${{{expression}}}"), &format!("'{}'", path.display()))
    };
    let script = values.iter().fold(script.to_owned(), fill);
    assert!(!script.contains("${"), "{script}");
    script
}

#[test]
fn the_nix_modules_apply_from_a_read_only_store() {
    let mut sandbox = machine();
    sandbox.unset("HERMESCTL_HOST");
    let (repo, commit) = lock_notes(&sandbox);
    sandbox.project.append(
        "hermes.toml",
        "[hosts.other.skills]\nlater = 'acme/skills/later'\n[env]\nKEY.file = '~/key'\n",
    );
    sandbox.run("lock").code(0);
    let (checkouts, home) = (sandbox.root.dir("checkouts"), sandbox.root.dir("service home"));
    checkouts.dir(&commit).copy_from(&repo).remove(".git");
    sandbox.root.remove("github").remove("cache");
    sandbox.finish(sandbox.tool("chmod").args(["-R", "a-w", ".", "../checkouts"])).code(0);

    // The build, whose inputs are gone by the time that its result is used.
    let built = sandbox.root.dir("built");
    let values: [(_, &Path); _] = [
        ("directory", &sandbox.project),
        ("checkouts", &checkouts),
        ("cfg.package", &sandbox.user.join(".local")),
        ("name", Path::new("hermes.toml")),
        ("machineFile", Path::new("")),
        ("narrowing", Path::new("--this-machine")),
    ];
    let build = nix_script("nix/common.nix", "\"hermes-vendored\"", &values);
    sandbox
        .finish(
            sandbox
                .tool("bash")
                .current_dir(&sandbox.root)
                .env("out", &*built)
                .args(["-ec", &build]),
        )
        .code(0);
    sandbox
        .finish(
            sandbox.tool("sh").current_dir(&sandbox.root).args([
                "-c",
                "chmod -R u+w checkouts && rm -rf checkouts cache && chmod -R a-w built",
            ]),
        )
        .code(0);
    assert!(built.files_with("name: later").is_empty());
    let store = built.snapshot();

    let values: [(_, &Path); _] = [
        ("lib.escapeShellArg cfg.home", &home),
        ("lib.escapeShellArg manifest", &built.join("hermes.toml")),
        ("lib.escapeShellArg cfg.revision", Path::new("abc123")),
        ("linkMachineFile", &sandbox.root.join("link")),
        ("cfg.package", &sandbox.user.join(".local")),
    ];
    sandbox.root.write("x-hermesctl-machine.toml", "host = 'nixie'");
    let write_link_script = |machine_file: &Path| {
        let values = [("pkgs.coreutils", Path::new("/usr")), ("machineFile", machine_file)];
        // The shell runs a file without `#!` itself.
        sandbox
            .root
            .write("link", nix_script("nix/common.nix", "\"hermesctl-link\"", &values))
            .chmod("link", 0o755);
    };
    write_link_script(&sandbox.root.join("x-hermesctl-machine.toml"));
    sandbox.root.write("apply", nix_script("nix/common.nix", "\"hermesctl-apply\"", &values));
    let apply = sandbox.root.join("apply");
    let step = nix_script("nix/home-manager.nix", "entryBetween", &[("cfg.script", &apply)]);
    let bash = |arguments: &[&str]| {
        sandbox.finish(sandbox.tool("bash").current_dir(&sandbox.root).args(arguments))
    };
    let nixos = || bash(&["apply"]);
    let home_manager = || bash(&["-ec", &format!("run() {{ bash \"$@\"; }}\n{step}")]);

    home_manager().code(0).says("env.KEY is left alone");
    assert!(home.exists("skills/notes/SKILL.md"));
    sandbox.user.write("key", "arrived");
    nixos().code(0).says("on host nixie").says("+ env.KEY");
    assert_eq!(home.json(".hermesctl/generations/2.json")["revision"]["commit"], "abc123");
    write_link_script(Path::new(""));
    home_manager().code(0).says("No changes").never_says("on host nixie");
    let values = [
        ("pkgs.findutils", Path::new("/usr")),
        ("lib.escapeShellArg cfg.home", &home),
        ("systemctl", Path::new("echo")),
        ("toString agentUnits", Path::new("agent")),
    ];
    let restart = format!(
        "RUNTIME_DIRECTORY=.\n{}",
        nix_script("nix/nixos.nix", "\"hermesctl-restart\"", &values)
    );
    bash(&["-ec", &format!("touch -t 202001010000 started\n{restart}")])
        .code(0)
        .says("try-restart agent");
    sandbox.root.write("started", "");
    nixos().code(0);
    bash(&["-ec", &restart]).code(0).never_says("restart");
    home.append("skills/notes/SKILL.md", "An edit.\n");
    nixos().code(2);
    home_manager().code(0).says("1 conflict");
    home.write(".hermesctl/generations/3.json", "{");
    home_manager().code(1);
    store.assert_unchanged();
}
