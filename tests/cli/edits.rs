//! What an edit in the home leads to: `on_edit`, `protect` and `review`.

use serde_json::json;

use crate::support::Sandbox;

const LINES: &str = "one\ntwo\nthree\nfour\nfive\nsix\nseven\n";

fn installed(options: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.project.skill("notes", "notes").write("notes/a.md", LINES);
    sandbox.manifest(&format!("[skills.notes]\nsource = './notes'\n{options}")).apply();
    sandbox
}

#[test]
fn overwrite_replaces_an_edit_and_keeps_a_copy() {
    let sandbox = installed("[policy]\non_edit = 'overwrite'");
    sandbox.home.write("skills/notes/a.md", "mine");
    sandbox.apply().says("overwritten").says("Rescued");
    assert_eq!(sandbox.home.read("skills/notes/a.md"), LINES);
    assert_eq!(sandbox.home.files_with("mine").len(), 1);
}

#[test]
fn merge_lets_an_edit_stand_and_carries_it_across_upgrades() {
    let sandbox = installed("on_edit = 'merge'");
    sandbox.home.edit("skills/notes/a.md", "one", "mine").write("skills/notes/new.md", "new");
    sandbox.run("plan --check").code(0).golden("merge-keep");

    for (old, new) in [("seven", "7"), ("five", "5")] {
        sandbox.project.edit("notes/a.md", old, new);
        sandbox.assert_plan(&[("skill.notes", "update")]);
        sandbox.apply();
        sandbox.assert_plan(&[("skill.notes", "keep")]);
    }
    assert_eq!(sandbox.home.read("skills/notes/a.md"), "mine\ntwo\nthree\nfour\n5\nsix\n7\n");
    assert_eq!(sandbox.home.read("skills/notes/new.md"), "new");
}

#[test]
fn overlapping_edits_are_a_conflict_and_no_marker_reaches_the_home() {
    let sandbox = installed("on_edit = 'merge'");
    sandbox.home.edit("skills/notes/a.md", "two", "mine");
    sandbox.project.edit("notes/a.md", "two", "theirs");
    let home = sandbox.home.snapshot();
    sandbox.run("apply --yes").code(2).says("the upgrade overlaps edits here: a.md");
    home.assert_unchanged();
}

#[test]
fn an_edit_moves_with_its_skill_to_another_category() {
    let sandbox = installed("on_edit = 'merge'\ncategory = 'old'");
    sandbox.home.write("skills/old/notes/mine.md", "mine");
    sandbox.project.edit("hermes.toml", "'old'", "'new'");
    sandbox.apply();
    assert!(sandbox.home.exists("skills/new/notes/mine.md") && !sandbox.home.exists("skills/old"));
}

#[test]
fn a_protected_skill_is_one_that_the_agent_cannot_delete() {
    let sandbox = installed("protect = true");
    let Some(hermes) = sandbox.hermes() else { return };
    let delete = "
        from tools.skill_manager_tool import skill_manage
        report(json.loads(skill_manage('delete', 'notes'))['success'])";
    assert_eq!(hermes.python(delete), false);
    sandbox.assert_no_drift();

    sandbox.project.edit("hermes.toml", "true", "false");
    sandbox.apply();
    assert_eq!(hermes.python(delete), true);
}

#[test]
fn review_shows_what_the_real_agent_did_and_writes_nothing() {
    let sandbox = installed("");
    sandbox.run("review").code(0).says("Nothing to review");
    let Some(hermes) = sandbox.hermes() else { return };
    hermes.python(
        r"
        from tools.skill_manager_tool import skill_manage
        from tools.skill_usage import bump_use
        skill_manage('patch', 'notes', old_string='# notes', new_string='# Better notes')
        skill_manage('create', 'triage', content='---\nname: triage\ndescription: Sorts.\n---\nSort.\n')
        bump_use('triage'), bump_use('triage')",
    );
    sandbox.home.write("config.yaml", "skills:\n  write_approval: true\n");
    hermes.python(
        "
        from tools.skill_manager_tool import skill_manage
        skill_manage('patch', 'triage', old_string='Sort.', new_string='Sort by age.')",
    );

    let home = sandbox.home.snapshot();
    let review = sandbox.run("review --format json").code(0).json();
    let items = review["items"].as_array().unwrap();
    let rows: Vec<_> =
        items.iter().map(|it| json!([it["address"], it["status"], it["use_count"]])).collect();
    let expected = [
        json!(["skill.notes", "edited", 0]),
        json!(["skill.triage", "created", 2]),
        json!(["config.skills.write_approval", "created", null]),
        json!(["skill.triage", "pending", 2]),
    ];
    assert_eq!(rows, expected);
    let text = sandbox.run("review").code(0).says("from ./notes").says("used 2 times");
    text.says("+# Better notes").says("+Sort by age.").says("/skills approve");
    home.assert_unchanged();
}

#[test]
fn review_shows_every_step_of_a_batch_or_does_not_offer_it() {
    let sandbox = Sandbox::new();
    let request = json!({"id": "1", "payload": {"action": "batch", "operations": [
        {"action": "create", "name": "one", "content": "First.\n"},
        {"action": "patch", "name": "one", "old_string": "First", "new_string": "Second"},
        {"action": "patch", "name": "two", "content": "Rewritten.\n"},
    ]}});
    sandbox.home.write("pending/skills/1.json", request.to_string());
    let review = sandbox.run("review").code(0).says("skill.one").says("skill.two");
    review.says("+First.").says("+Second.").says("+Rewritten.").says("/skills approve");
    sandbox.home.edit("pending/skills/1.json", "create", "transmute");
    sandbox.run("review").code(0).says("transmute").never_says("/skills approve");
}

#[test]
fn review_needs_no_manifest_and_survives_a_damaged_request() {
    let sandbox = Sandbox::new();
    sandbox.home.skill("profiles/work/skills/idea", "idea").write("pending/skills/1.json", "{");
    sandbox.run("review").code(0).golden("review-untidy");
}

#[test]
fn a_check_that_cannot_fetch_an_upgrade_does_not_call_its_merge_a_conflict() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("acme/skills");
    repo.skill("", "notes");
    repo.commit();
    sandbox.manifest("skills.notes = { source = 'acme/skills', on_edit = 'merge' }").apply();
    sandbox.home.write("skills/notes/mine.md", "mine");
    repo.write("theirs.md", "theirs");
    repo.commit();
    sandbox.run("lock --upgrade").code(0);
    sandbox.root.remove("cache");
    sandbox.run("plan --check").code(2).says("once fetched").never_says("--force");
    sandbox.run("apply --yes --offline").code(1);
    sandbox.apply();
    assert_eq!(sandbox.home.dir("skills/notes").files(), ["SKILL.md", "mine.md", "theirs.md"]);
}

#[test]
fn review_shows_a_job_that_was_edited_or_removed() {
    let sandbox = Sandbox::new();
    sandbox.manifest("cron.digest = { schedule = 'every 2h', prompt = 'Sum up.' }").apply();
    sandbox.run("review").code(0).says("Nothing to review");
    sandbox.home.edit("cron/jobs.json", "Sum up.", "Be brief.");
    let review = sandbox.run("review").code(0).says("edited cron.digest");
    review.says("-prompt: Sum up.").says("+prompt: Be brief.").says("hermesctl adopt cron.digest");
    sandbox.run("adopt cron.digest").code(0);
    sandbox.run("review").code(0).says("Nothing to review");
    sandbox.home.remove("cron/jobs.json");
    sandbox.run("review").code(0).says("removed cron.digest");
}

#[test]
fn review_tells_edited_skills_from_the_rest_without_the_state() {
    let sandbox = installed("");
    let repo = sandbox.repo("acme/skills");
    repo.skill("", "remote");
    repo.commit();
    sandbox.project.append("hermes.toml", "[skills.remote]\nsource = 'acme/skills'\n");
    sandbox.apply();
    sandbox.home.remove(".hermesctl");
    sandbox.run("review").code(0).says("Nothing to review");

    sandbox.home.append("skills/notes/a.md", "local\n").append("skills/remote/SKILL.md", "mine\n");
    let review = sandbox.run("review").code(0).says("edited skill.remote from acme/skills");
    review.says("+mine").says("edited skill.notes from ./notes").says("+local");
    // Once the source has moved on, nothing has what was installed.
    sandbox.project.append("notes/SKILL.md", "later\n");
    sandbox.run("review").code(0).says("plan --diff");
    sandbox.run("plan --diff").code(0).says("+local");
}
