//! An apply touches the home in an order that respects every edge of the plan's graph.

use regex::Regex;

use crate::support::Sandbox;

const MANIFEST: &str = "
taps = ['acme/skills']
skills.deploy = 'acme/skills/deploy'
files.'scripts/check.sh' = './check.sh'
bundles.ship.skills = ['deploy']
cron.nightly = { schedule = '0 3 * * *', skills = ['deploy'], script = 'check.sh' }
webhooks.push = { skills = ['deploy'], script = 'check.sh' }
profiles.work.skills.notes = './notes'
boards.main.tasks.release = { title = 'Release', assignee = 'work', skills = ['notes'] }
";

/// The end of the path at which each resource takes effect.
const PLACES: [(&str, &str); 10] = [
    ("tap.acme/skills", "skills/.hub/taps.json"),
    ("skill.deploy", "skills/deploy"),
    ("file.scripts/check.sh", "scripts/check.sh"),
    ("bundle.ship", "skill-bundles/ship.yaml"),
    ("cron.nightly", "cron/jobs.json"),
    ("webhook.push", "webhook_subscriptions.json"),
    ("profile.work", "profiles/work"),
    ("work:skill.notes", "work/skills/notes"),
    ("board.main", "main/board.json"),
    ("task.main/release", "main/kanban.db"),
];

/// The pairs of addresses that the plan joins by an arrow, less those that it does not write.
fn edges(sandbox: &Sandbox) -> Vec<(String, String)> {
    let graph = sandbox.run("plan --format dot").code(0).stdout;
    let node = Regex::new(r#"n(\d+) \[label="(?:create|delete) ([^"]+)""#).unwrap();
    let address =
        |id: &str| Some(node.captures_iter(&graph).find(|found| &found[1] == id)?[2].to_owned());
    let arrows = Regex::new(r"n(\d+) -> n(\d+)").unwrap();
    arrows
        .captures_iter(&graph)
        .filter_map(|ends| address(&ends[1]).zip(address(&ends[2])))
        .collect()
}

/// Applies, and checks each edge against the order of the writes. Returns how many there were.
fn apply_in_graph_order(sandbox: &Sandbox) -> usize {
    let edges = edges(sandbox);
    let mut apply = sandbox.command("apply --yes");
    let trace = sandbox.finish(apply.env("HERMESCTL_FAULT", "trace")).code(0).stderr;
    let step_of = |address: &str| {
        let (_, place) = PLACES.iter().find(|(known, _)| *known == address).expect(address);
        let step =
            trace.lines().position(|step| step.starts_with("step:") && step.ends_with(place));
        step.unwrap_or_else(|| panic!("{place} was not written:\n{trace}"))
    };
    for (first, then) in &edges {
        assert!(step_of(first) < step_of(then), "{first} must come before {then}:\n{trace}");
    }
    edges.len()
}

#[test]
fn what_is_needed_is_written_first_and_removed_last() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("acme/skills");
    repo.skill("deploy", "deploy");
    repo.commit();
    sandbox.project.skill("notes", "notes").write("check.sh", "true\n");
    sandbox.manifest(MANIFEST);
    assert_eq!(apply_in_graph_order(&sandbox), 10);
    sandbox.manifest("");
    assert_eq!(apply_in_graph_order(&sandbox), 7);
}
