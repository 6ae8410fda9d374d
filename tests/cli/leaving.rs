//! What happens to resources that leave the manifest, when we did not write all of them.

use serde_json::{Value, json};

use crate::support::Sandbox;

const TAPS: &str = "skills/.hub/taps.json";

fn rescued(sandbox: &Sandbox) -> Vec<Value> {
    let dir = sandbox.home.dir(".hermesctl/rescued");
    dir.files().iter().map(|file| dir.json(file)).collect()
}

#[test]
fn claimed_taps_members_switches_and_users_are_copied() {
    let sandbox = Sandbox::new();
    let tap = json!({ "repo": "acme/skills", "path": "skills/", "note": "ask first" });
    let user = json!({ "42": { "user_name": "night shift", "approved_at": 1.5 } });
    sandbox
        .home
        .write(TAPS, json!({ "taps": [tap] }).to_string())
        .write("platforms/pairing/telegram-approved.json", user.to_string())
        .write("config.yaml", "skills:\n  disabled: [old]\nplugins:\n  enabled: [disk-cleanup]\n");
    sandbox.manifest(
        "taps = ['acme/skills']\ndisabled_skills = ['old']\n\
         plugins.disk-cleanup = true\npairing.telegram = [42]",
    );
    sandbox.apply().says("4 to claim");

    sandbox.manifest("").apply().says("no longer declared; a copy is kept").says("4 to delete");
    let member = json!({ "skills.disabled": ["old"] });
    let switch = json!({ "plugins.enabled": ["disk-cleanup"] });
    assert_eq!(rescued(&sandbox), [member, user, switch, tap]);
}

#[test]
fn what_we_wrote_is_copied_only_if_somebody_added_to_it() {
    let sandbox = Sandbox::new();
    sandbox.manifest("taps = ['acme/one', 'acme/two']\ndisabled_skills = ['old']").apply();
    sandbox.home.edit(TAPS, "\"acme/two\",", "\"acme/two\", \"note\": \"mine\",");
    sandbox.manifest("").apply();
    assert_eq!(
        rescued(&sandbox),
        [json!({ "repo": "acme/two", "note": "mine", "path": "skills/" })]
    );
}

#[test]
fn claimed_jobs_that_are_chained_both_go() {
    for (first, second) in [("fetch", "digest"), ("digest", "fetch")] {
        let sandbox = Sandbox::new();
        sandbox.manifest(&format!(
            "cron.{first} = {{ schedule = 'every 2h', prompt = 'One' }}\n\
             cron.{second} = {{ schedule = 'every 2h', prompt = 'Two', context_from = ['{first}'] }}"
        ));
        sandbox.apply();
        sandbox.home.remove(".hermesctl");
        sandbox.apply().says("2 to claim");

        sandbox.manifest("").apply();
        assert_eq!(sandbox.home.json("cron/jobs.json")["jobs"], json!([]));
        assert_eq!(rescued(&sandbox).len(), 2);
    }
}

fn edited_and_undeclared(on_edit: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.project.skill("notes", "notes");
    sandbox.manifest(&format!("skills.notes = {{ source = './notes', on_edit = '{on_edit}' }}"));
    sandbox.apply();
    sandbox.home.append("skills/notes/SKILL.md", "A lesson.\n");
    sandbox.manifest("");
    sandbox
}

#[test]
fn a_skill_whose_edits_are_overwritten_goes_with_a_copy() {
    let sandbox = edited_and_undeclared("overwrite");
    sandbox.assert_plan(&[("skill.notes", "delete")]);
    sandbox.apply().says("it was edited here, and a copy is kept");
    assert!(!sandbox.home.exists("skills/notes"));
    assert_eq!(sandbox.home.dir(".hermesctl/rescued").files_with("A lesson.").len(), 1);
}

#[test]
fn any_other_edited_skill_stays_and_review_remembers_its_source() {
    for on_edit in ["stop", "merge"] {
        let sandbox = edited_and_undeclared(on_edit);
        sandbox.apply();
        sandbox.manifest("config.a = 1").apply();
        let item = || sandbox.run("review --format json").code(0).json()["items"][0].take();
        assert_eq!((&item()["status"], &item()["origin"]), (&json!("edited"), &json!("./notes")));
        sandbox.run("review").says("+A lesson.").says("no longer declared");

        // A later skill of the same name has nothing to do with it.
        sandbox.home.remove("skills/notes");
        sandbox.manifest("config.a = 2").apply();
        sandbox.home.skill("skills/notes", "notes");
        assert_eq!(item()["status"], "created");
    }
}
