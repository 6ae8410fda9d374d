//! `learn = true`, with the real background review and curator.

use serde_json::json;

use super::model::converse;
use crate::support::team::Team;
use crate::support::{Sandbox, skill_text};

#[test]
fn a_skill_that_one_review_creates_is_improved_by_another_machines_review() {
    let team = Team::new();
    team.change(|hub| _ = hub.project.append("hermes.toml", "min_uses = 1\n"));
    let (laptop, server) = (team.machine("laptop"), team.machine("server"));
    let (Some(on_laptop), Some(on_server)) = (laptop.hermes(), server.hermes()) else { return };
    let (list, view) = (json!(["skills_list", {}]), json!(["skill_view", { "name": "deploys" }]));

    let create = json!({ "action": "create", "name": "deploys", "content": skill_text("deploys") + "\n- Tag first.\n" });
    converse(&on_laptop, &laptop, json!([list]), json!([["skill_manage", create]]));
    laptop.run("review").code(0).says("skill.deploys by the agent's background review");
    laptop.sync().code(0).says("skill.deploys: it was used 0 times");
    converse(&on_laptop, &laptop, json!([view]), json!([]));
    laptop.sync().code(0).says("created skill.deploys");

    server.sync().code(0);
    let patch = json!({ "action": "patch", "name": "deploys", "old_string": "- Tag first.", "new_string": "- Tag first.\n- Then wait." });
    let memory = json!({ "action": "add", "target": "user", "content": "Deploys on Fridays." });
    let answers = converse(
        &on_server,
        &server,
        json!([list]),
        json!([view, ["skill_manage", patch], ["memory", memory]]),
    );
    assert!(server.home.read("skills/deploys/SKILL.md").contains("Then wait."), "{answers:#?}");
    server.sync().code(0).says("edited skill.deploys");

    laptop.sync().code(0);
    let answers = converse(&on_laptop, &laptop, json!([view]), json!([]));
    assert!(answers[0].contains("Then wait."), "{answers:#?}");
    assert_eq!(laptop.memories("USER.md"), ["Likes tea.", "Deploys on Fridays."]);
}

const CURATED: &str =
    "from tools import skill_usage; report(skill_usage.list_agent_created_skill_names())";

#[test]
fn learn_gives_a_skill_to_the_curator_and_a_plan_says_when_that_ends() {
    let sandbox = Sandbox::new();
    sandbox.project.skill("notes", "notes").skill("all/member", "member").skill("fixed", "fixed");
    sandbox.manifest("policy.learn = true\ncollections.all = './all'\n[skills]\nnotes = './notes'\nfixed = { source = './fixed', learn = false }");
    sandbox.apply();
    let Some(hermes) = sandbox.hermes() else { return };
    assert_eq!(hermes.python(CURATED), json!(["member", "notes"]));

    sandbox.project.edit("hermes.toml", "policy.learn = true", "");
    sandbox.run("plan").code(0).says("skill.notes: this takes it out of the agent's curation");
    sandbox.apply();
    assert_eq!(hermes.python(CURATED), json!([]));
    sandbox.run("plan --check").code(0).never_says("curation");
    sandbox.project.edit("hermes.toml", "learn = false", "learn = true");
    sandbox.apply();
    assert_eq!(hermes.python(CURATED), json!(["fixed"]));
}

#[test]
fn what_the_curator_archives_shows_in_review_and_stays_archived() {
    let team = Team::new();
    let (laptop, before) = (team.machine("laptop"), team.git("rev-parse main"));
    let Some(hermes) = laptop.hermes() else { return };
    hermes.run("curator archive runbook").code(0);
    assert!(!laptop.home.exists("skills/runbook"));
    laptop.run("review").code(0).says("the curator archived it");
    laptop.assert_no_drift();
    laptop.sync().code(0);
    assert!(!laptop.home.exists("skills/runbook") && team.git("rev-parse main") == before);

    // A new version may hold another machine's lesson.
    team.change(|hub| _ = hub.project.append("skills/runbook/SKILL.md", "2. Act.\n"));
    laptop.sync().code(0);
    assert!(laptop.runbook().ends_with("2. Act.\n"));
    assert_eq!(hermes.python(CURATED), json!(["runbook"]));
}

#[test]
fn init_and_adopt_leave_to_the_agent_what_it_was_curating() {
    let team = Team::new();
    let machine = team.bare_machine("laptop");
    machine.create_skill("made", 1);
    machine.home.skill("skills/asked-for", "asked-for");
    machine.run("init --from-home").code(0);
    machine.apply().never_says("curation");
    machine.create_skill("later", 1);
    machine.run("adopt later").code(0);
    machine.assert_plan(&[]);
    let Some(hermes) = machine.hermes() else { return };
    assert_eq!(hermes.python(CURATED), json!(["later", "made"]));
}

#[test]
fn an_edit_is_still_found_when_the_state_is_lost() {
    let team = Team::new();
    let laptop = team.machine("laptop");
    laptop.add_pitfall("Before the loss.");
    laptop.home.remove(".hermesctl");
    laptop.run("review").code(0).says("edited skill.runbook").says("+- Before the loss.");
    laptop.sync().code(0).says("edited skill.runbook");
    laptop.assert_plan(&[]);
}
