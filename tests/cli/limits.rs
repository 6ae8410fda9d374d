//! Oversized input, and machines that are short of something: each ends soon, and says why.

use std::process::Command;

use crate::support::server::{Reply, Server};
use crate::support::{HERMESCTL, Outcome, Sandbox, eventually, skill_text, skip};

const MIB: usize = 1024 * 1024;

/// Runs hermesctl after a line of shell that sets the scene.
fn run_after(sandbox: &Sandbox, scene: &str, line: &str) -> Outcome {
    let script = format!("{scene} && exec \"$0\" {line}");
    sandbox.finish(sandbox.tool("sh").args(["-c", &script, HERMESCTL]))
}

/// Runs hermesctl, and gives the most memory that it held, in MiB.
fn run_measured(sandbox: &Sandbox, line: &str) -> (Outcome, usize) {
    let script = "import resource, subprocess, sys\n\
        code = subprocess.call(sys.argv[1:])\n\
        peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss\n\
        open('../peak', 'w').write(str(peak >> (20 if sys.platform == 'darwin' else 10)))\n\
        sys.exit(code)";
    let mut python = sandbox.tool("python3");
    let outcome = sandbox.finish(python.args(["-c", script, HERMESCTL]).args(line.split(' ')));
    (outcome, sandbox.root.read("peak").parse().unwrap())
}

fn bytes_in_cache(sandbox: &Sandbox) -> usize {
    sandbox.cache.files().iter().map(|file| sandbox.cache.bytes(file).len()).sum()
}

/// Bytes that do not compress.
fn noise(length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    fastrand::Rng::with_seed(1).fill(&mut bytes);
    bytes
}

#[test]
fn a_huge_toml_array_is_refused_before_it_is_parsed() {
    let array = format!("a = [{}]\n", "0,".repeat(7 * MIB));
    for file in ["hermes.toml", "hermes.lock"] {
        let sandbox = Sandbox::new();
        sandbox.manifest("").project.write(file, &array);
        let (outcome, peak) = run_measured(&sandbox, "plan");
        outcome.code(1).says(file).says("passes the limit of 2000000 TOML tokens");
        assert!(peak < 250, "{peak} MiB");
    }
}

#[test]
fn an_oversized_git_skill_is_refused_before_it_is_read() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("acme/big");
    repo.skill("big", "big");
    for copy in 0..33 {
        repo.write(&format!("big/data-{copy}"), vec![b'x'; 8 * MIB]);
    }
    repo.commit();
    sandbox.manifest("skills.big = 'acme/big/big'");
    let (outcome, peak) = run_measured(&sandbox, "apply --yes");
    outcome.code(1).says("more than 256 MiB");
    assert!(peak < 200, "{peak} MiB");
    assert!(bytes_in_cache(&sandbox) < MIB);
    assert!(!sandbox.project.exists("hermes.lock") && !sandbox.home.exists("skills/big"));
}

#[test]
fn a_download_from_git_is_stopped_at_the_limit_and_not_kept() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("acme/big");
    repo.skill("big", "big");
    repo.commit();
    // This git starts a pack that is too large, and is still receiving it.
    let script = "#!/bin/sh\n\
        if [ \"$GIT_CONFIG_COUNT\" ] && env | grep -q fetch.negotiationAlgorithm; then\n\
          dd if=/dev/null of=\"$2/objects/pack/tmp_pack_1\" bs=1048576 seek=300\n\
          exec sleep 60\n\
        fi\n\
        PATH=${PATH#*:} exec git \"$@\"\n";
    sandbox.root.write("bin/git", script).chmod("bin/git", 0o755);
    sandbox.manifest("skills.big = 'acme/big/big'");
    run_after(&sandbox, "PATH=$PWD/../bin:$PATH", "lock").code(1).says("more than 256 MiB");
    assert!(bytes_in_cache(&sandbox) < MIB);
}

#[test]
fn a_diff_of_huge_content_is_bounded() {
    let sandbox = Sandbox::new();
    sandbox.manifest("[files]\n'line.txt' = 'line.txt'\n'lines.txt' = 'lines.txt'");
    sandbox.project.write("line.txt", "short\n").write("lines.txt", "short\n");
    sandbox.apply();
    sandbox.project.write("line.txt", "word ".repeat(10 * MIB));
    for format in ["text", "json", "markdown", "html"] {
        let plan = sandbox.run(&format!("plan --diff --format {format}")).code(0);
        assert!(plan.stdout.len() < MIB, "{format}: {} bytes", plan.stdout.len());
        plan.says("a line of 52428800 bytes, too long to show");
    }

    sandbox.project.write("line.txt", "short\n");
    sandbox.project.write("lines.txt", format!("{}\n", "-".repeat(60_000)).repeat(120));
    let plan = sandbox.run("plan --diff").code(0);
    assert!(plan.stdout.len() < 5 * MIB, "{} bytes", plan.stdout.len());
    plan.says("the rest of this diff is too long to show");
}

#[test]
fn one_setting_in_a_large_config_takes_memory_in_proportion() {
    let sandbox = Sandbox::new();
    let groups = (0..27_000).map(|n| format!("group_{n}:\n  name: Group {n}\n  size: {n}\n"));
    let before: String = groups.collect();
    sandbox.home.write("config.yaml", &before);
    sandbox.manifest("config.display.skin = 'mono'");
    let (outcome, peak) = run_measured(&sandbox, "apply --yes");
    outcome.code(0);
    assert_eq!(sandbox.home.read("config.yaml"), format!("{before}display:\n  skin: mono\n"));
    assert!(peak < 145, "{peak} MiB");
}

#[test]
fn a_git_that_times_out_leaves_no_child() {
    let mut sandbox = Sandbox::new();
    let script = "#!/bin/sh\nsleep 600 &\necho $$ $! > \"$HOME/children\"\nwait\n";
    sandbox.root.write("silent-ssh", script).chmod("silent-ssh", 0o755);
    let ssh = sandbox.root.join("silent-ssh");
    sandbox.env("GIT_SSH", ssh).env("GIT_SSH_VARIANT", "ssh").env("HERMESCTL_TIMEOUT", "2");
    sandbox.manifest("skills.pdf = { source = 'ssh://git@127.0.0.1/acme/skills.git' }");
    sandbox.run("lock").code(1).says("timed out");
    for id in sandbox.user.read("children").split_whitespace() {
        eventually("the child ended", || has_ended(id));
    }
}

/// A zombie has ended too: in a container, nobody may reap it.
fn has_ended(id: &str) -> bool {
    if cfg!(target_os = "linux") {
        let status = std::fs::read_to_string(format!("/proc/{id}/status"));
        return status.map_or(true, |status| status.contains("State:\tZ"));
    }
    !Command::new("ps").args(["-p", id]).output().unwrap().status.success()
}

#[test]
fn with_no_thread_to_spare_local_work_is_done_and_the_rest_says_why() {
    let sandbox = Sandbox::unprivileged();
    if Command::new("prlimit").arg("--version").output().is_err() {
        return skip("there is no prlimit here");
    }
    // A limit on processes does not bind root, so this keeps the sandbox's user.
    let limited = |line: &str| {
        let plain = sandbox.command(line);
        let mut command = sandbox.tool("prlimit");
        command.arg("--nproc=1").arg(plain.get_program()).args(plain.get_args());
        if crate::support::is_root() {
            std::os::unix::process::CommandExt::uid(&mut command, 65534);
        }
        sandbox.finish(&mut command).never_says("panicked")
    };
    sandbox.project.skill("notes", "notes");
    sandbox.manifest("skills.notes = './notes'\nconfig.display.skin = 'mono'");
    limited("apply --yes").code(0);
    limited("plan --check").code(0);
    assert!(sandbox.home.exists("skills/notes/SKILL.md"));

    let server = Server::new();
    server.file("/pdf/SKILL.md", skill_text("pdf"));
    for source in ["acme/skills/pdf".to_owned(), format!("{}/pdf/SKILL.md", server.url)] {
        sandbox.manifest(&format!("skills.pdf = '{source}'"));
        limited("lock").code(1).says("ulimit -u");
    }
    limited("search pdf").code(1).says("ulimit -u");
}

#[test]
fn a_clock_past_the_year_9999_is_an_error() {
    let sandbox = Sandbox::new();
    if Command::new("faketime").arg("--version").output().is_err() {
        return skip("there is no faketime here");
    }
    sandbox.manifest("config.display.skin = 'mono'");
    let mut command = sandbox.tool("faketime");
    command.args(["-f", "+9000y", HERMESCTL, "apply", "--yes"]);
    sandbox.finish(&mut command).code(1).says("set the clock");
    assert!(!sandbox.home.exists("config.yaml"));
}

#[test]
fn an_empty_reply_makes_no_pin() {
    let (sandbox, server) = (Sandbox::new(), Server::new());
    sandbox.manifest(&format!("skills.pdf = '{}/pdf/SKILL.md'", server.url));
    for body in ["", " \n"] {
        server.reply("/pdf/SKILL.md", Reply::ok(body));
        sandbox.run("lock").code(1).says("the server sent an empty SKILL.md");
        assert!(!sandbox.project.exists("hermes.lock"));
    }
}

#[test]
fn a_full_cache_is_named_as_the_cause() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("acme/skills");
    repo.skill("pdf", "pdf").write("pdf/assets/data", noise(MIB));
    repo.commit();
    sandbox.manifest("skills.pdf = 'acme/skills/pdf'");
    sandbox.root.mkdir("cache");
    // The mount ends with its namespace.
    let with_cache_of = |size: &str, line: &str| {
        let script = format!("mount -t tmpfs -o size={size} none ../cache && \"$0\" {line}");
        let mut unshare = sandbox.tool("env");
        unshare.args(["unshare", "--map-root-user", "--mount", "sh", "-c", &script, HERMESCTL]);
        sandbox.finish(&mut unshare)
    };
    let probe = with_cache_of("4k", "--version");
    if probe.status != Some(0) {
        return skip(&format!("no small disk can be made here: {}", probe.stderr.trim()));
    }
    for size in ["4k", "8k", "12k", "16k", "20k", "24k", "32k", "40k", "256k"] {
        with_cache_of(size, "lock").code(1).says("space").never_says("check the URL");
    }
}
