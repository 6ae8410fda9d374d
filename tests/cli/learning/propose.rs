//! `sync --propose`.

use crate::support::team::Team;

const PROPOSE: &str = "sync --yes --propose";

#[test]
fn a_proposal_is_one_commit_on_its_own_branch_until_it_is_merged() {
    let team = Team::new();
    let (laptop, main) = (team.machine("laptop"), team.git("rev-parse main"));
    laptop.add_pitfall("One.");
    laptop.run(PROPOSE).code(0).says("on hermes/laptop");
    let first = team.git("rev-parse hermes/laptop");
    laptop.run(PROPOSE).code(0);
    assert_eq!(team.git("rev-parse hermes/laptop"), first);

    laptop.create_skill("new", 1);
    laptop.run(PROPOSE).code(0).says("created skill.new").says("edited skill.runbook");
    assert_eq!(
        [
            team.git("rev-parse hermes/laptop~"),
            team.git("rev-parse main"),
            laptop.git("rev-parse HEAD")
        ],
        [&*main; 3]
    );
    laptop.assert_checkout_is_clean();

    // A reviewer squashes it and mends a word, while the agent goes on.
    team.change(|hub| {
        hub.git("merge --quiet --squash origin/hermes/laptop");
        hub.git("commit --quiet");
        hub.project.edit("skills/new/SKILL.md", "The new skill.", "Reviewed.");
    });
    laptop.home.append("skills/new/SKILL.md", "Later.\n");
    laptop.run(PROPOSE).code(0).says("edited skill.new").never_says("edited skill.runbook");
    let text = laptop.home.read("skills/new/SKILL.md");
    assert!(text.contains("Reviewed.") && text.ends_with("Later.\n"), "{text}");
}

#[test]
fn a_reviewers_commit_on_the_branch_is_never_overwritten() {
    let team = Team::new();
    let laptop = team.machine("laptop");
    laptop.add_pitfall("One.");
    laptop.run(PROPOSE).code(0);
    team.hub.git("fetch --quiet");
    team.hub.git("switch --quiet hermes/laptop");
    team.hub.project.edit("skills/runbook/SKILL.md", "Look.", "Look closely.");
    team.hub.commit();
    team.hub.git("push --quiet");

    laptop.add_pitfall("Two.");
    laptop
        .run(PROPOSE)
        .code(2)
        .says("hermes/laptop: it has a commit that this checkout did not make");
    assert_eq!(team.git("rev-parse hermes/laptop"), team.hub.git("rev-parse HEAD"));
    team.hub.git("push --quiet origin HEAD:main");
    laptop.run(PROPOSE).code(0);
    assert!(
        laptop.runbook().contains("- One.\n- Two.\n") && laptop.runbook().contains("Look closely.")
    );
}
