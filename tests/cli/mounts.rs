//! Homes with mounts inside them, as containers have.

use crate::support::{HERMESCTL, Outcome, Sandbox, skip};

/// Runs a script in a mount namespace of its own, in which `$0` is hermesctl. `None` if that cannot
/// be done here.
fn with_mounts(sandbox: &Sandbox, script: &str) -> Option<Outcome> {
    let run = |script: &str| {
        let mut unshare = sandbox.tool("env");
        unshare.args(["unshare", "--map-root-user", "--mount", "sh", "-ec", script, HERMESCTL]);
        sandbox.finish(&mut unshare)
    };
    let probe = run("mount -t tmpfs none ../tmp");
    if probe.status != Some(0) {
        skip(&format!("nothing can be mounted here: {}", probe.stderr.trim()));
        return None;
    }
    Some(run(script))
}

#[test]
fn a_mounted_file_stays_whole_when_it_cannot_grow() {
    let sandbox = Sandbox::new();
    let before = format!("agent:\n  a: 1\n{}last: true\n", "# a comment\n".repeat(300));
    sandbox.root.write("before.yaml", &before).mkdir("small");
    sandbox.home.write("config.yaml", "");
    sandbox.manifest(&format!("config.agent.b = '{}'", "long ".repeat(2000)));
    let script = r#"
        mount -t tmpfs -o size=4k none ../small
        cp ../before.yaml ../small/config.yaml
        mount --bind ../small/config.yaml "$HERMES_HOME/config.yaml"
        "$0" apply --yes || echo "exit $?"
        cp ../small/config.yaml ../after.yaml"#;
    let Some(outcome) = with_mounts(&sandbox, script) else { return };
    outcome.code(0).says("exit 1").says("No space left");
    assert_eq!(sandbox.root.read("after.yaml"), before);
}

#[test]
fn a_mounted_soul_is_written_in_place_and_emptied_when_it_leaves() {
    let sandbox = Sandbox::new();
    sandbox.root.write("mounted.md", "my own soul");
    sandbox.home.write("SOUL.md", "");
    sandbox.project.write("soul.md", "first");
    sandbox.manifest("soul = './soul.md'");
    let script = r#"
        mount --bind ../mounted.md "$HERMES_HOME/SOUL.md"
        "$0" apply --yes --force
        printf 'the second' > soul.md
        "$0" apply --yes
        "$0" plan --check
        cp ../mounted.md ../applied.md
        : > hermes.toml
        "$0" apply --yes
        "$0" plan --check"#;
    let Some(outcome) = with_mounts(&sandbox, script) else { return };
    outcome.code(0);
    assert_eq!(
        [sandbox.root.read("applied.md"), sandbox.root.read("mounted.md")],
        ["the second", ""]
    );
    let rescued = sandbox.home.dir(".hermesctl/rescued");
    assert_eq!([rescued.files().len(), rescued.files_with("my own soul").len()], [1, 1]);
}

#[test]
fn a_skill_moves_across_mounts_with_its_edit_or_its_upgrade() {
    let sandbox = Sandbox::new();
    sandbox.project.skill("edited", "edited").skill("upgraded", "upgraded");
    let manifest = "skills.edited = { source = './edited', category = 'here', on_edit = 'merge' }
                    skills.upgraded = { source = './upgraded', category = 'here' }";
    sandbox.manifest(manifest).apply();
    sandbox.home.write("skills/here/edited/mine.md", "mine").mkdir("skills/there");
    sandbox.project.write("upgraded/new.md", "new");
    sandbox.manifest(&manifest.replace("here", "there"));
    let other = sandbox.root.mkdir("other");
    let script = r#"
        mount --bind ../other "$HERMES_HOME/skills/there"
        "$0" apply --yes
        "$0" plan --check"#;
    let Some(outcome) = with_mounts(&sandbox, script) else { return };
    outcome.code(0);
    assert_eq!([other.read("edited/mine.md"), other.read("upgraded/new.md")], ["mine", "new"]);
    assert!(!sandbox.home.exists("skills/here"));
}
