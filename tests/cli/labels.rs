//! Labels, the machine file, and `false` in a later layer.

use serde_json::json;

use crate::support::Sandbox;

#[test]
fn labels_come_from_four_places_and_apply_between_the_system_and_the_host() {
    let mut sandbox = Sandbox::new();
    sandbox.manifest(&format!(
        "version = 2
         vars.city = 'Oslo'
         os.{}.config = {{ a = 'os', b = 'os' }}
         labels.flag.config = {{ a = 'flag', b = 'flag', city = '{{{{ city }}}}' }}
         labels.variable = {{}}
         labels.file = {{}}
         labels.given = {{}}
         labels.absent.config.a = 'absent'
         hosts.named = {{ labels = ['Given'], config.b = 'host' }}",
        std::env::consts::OS
    ));
    sandbox.home.write(
        "hermesctl.toml",
        "\u{feff}host = 'named'\r\nlabels = ['FILE']\r\n[vars]\r\ncity = 'Bergen'\r\n",
    );
    sandbox.unset("HERMESCTL_HOST").env("HERMESCTL_LABELS", "variable, other");
    let report = sandbox.run("apply --yes --label flag --format json").code(0).json();
    assert_eq!(report["host"], "named");
    assert_eq!(report["labels"], json!(["file", "flag", "given", "other", "variable"]));
    assert_eq!(
        report["overlays"].as_array().unwrap()[1..],
        ["labels.flag", "labels.variable", "labels.file", "labels.given", "hosts.named"]
    );
    assert!(sandbox.home.read("config.yaml").contains("a: flag\nb: host\ncity: Bergen\n"));

    sandbox.env("HERMESCTL_HOST", "renamed");
    sandbox.run("plan").code(0).says("on host renamed").says("warning").says("named");
    sandbox.home.write("hermesctl.toml", "lables = []");
    sandbox.run("plan").code(1).says("hermesctl.toml:1").says("`labels`");
    sandbox.root.write("machine.toml", "labels = ['absent']");
    sandbox
        .env("HERMESCTL_MACHINE_FILE", "../machine.toml")
        .run("plan")
        .code(0)
        .says("labels.absent");
}

#[test]
fn the_lock_is_the_same_whichever_machine_writes_it() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("acme/skills");
    repo.skill("a", "a").skill("b", "b").skill("c", "c");
    repo.write("hermes.toml", "version = 2\n[labels.eu.skills]\nc = './c'");
    repo.commit();
    repo.git("tag next");
    sandbox.manifest(
        "version = 2
         include = [{ source = 'acme/skills' }]
         labels.canary.skills.a.ref = 'next'
         labels.work.skills.a = 'acme/skills/a'
         labels.work.vars.team = 'ops'
         labels.work.skills.b = { source = 'acme/skills/b', category = '{{ team }}' }
         hosts.'web-*' = { labels = ['work'], skills.b.ref = 'main' }",
    );
    sandbox.run("lock").code(0);
    let lock = sandbox.project.read("hermes.lock");
    for machine in [
        "--label work",
        "--label canary,work",
        "--host web-1 --label eu",
        "--host web-2 --label canary",
    ] {
        sandbox.run(&format!("apply --yes --locked {machine}")).code(0);
        sandbox.project.remove("hermes.lock");
        sandbox.run(&format!("lock {machine}")).code(0);
        assert_eq!(sandbox.project.read("hermes.lock"), lock, "{machine}");
    }
}

#[test]
fn false_drops_any_named_thing() {
    let sandbox = Sandbox::new();
    sandbox.project.write("SOUL.md", "Be brief.");
    sandbox.manifest(
        "version = 2
         soul = 'SOUL.md'
         profiles.side = {}
         boards.ops.tasks.a.title = 'a'
         graphs.g.tasks.a.title = 'a'
         volumes.team.path = '../volume'
         env.MODE = 'fast'
         webhooks.push.prompt = 'hello'
         mcp.docs.command = 'docs'
         [labels.bare]
         soul = false
         profiles.side = false
         boards.ops = false
         graphs.g = false
         volumes.team = false
         env.MODE = false
         webhooks.push = false
         mcp.docs = false",
    );
    assert_eq!(sandbox.actions().len(), 8);
    sandbox.run("plan --check --label bare").code(0);
}

#[test]
fn adopt_can_declare_a_skill_for_a_label() {
    let sandbox = Sandbox::new();
    sandbox.home.skill("skills/notes", "notes");
    sandbox
        .manifest("version = 2\n")
        .run("adopt skill.notes --for-label work --label work")
        .code(0);
    sandbox.run("plan --home ../other --check").code(0);
    sandbox.run("plan --home ../other --label work").code(0).says("+ skill.notes");
}
