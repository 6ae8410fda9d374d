//! What a program gets under `--format json`: one document, with a code beside each piece of prose.

use serde_json::json;

use crate::support::Sandbox;

#[test]
fn every_mistake_in_a_manifest_has_its_file_line_and_help() {
    let sandbox = Sandbox::new();
    sandbox.manifest("skils.notes = './notes'\nplugns.hello = './hello'\n");
    let failure = sandbox.run("plan --format json").code(1);
    let document = failure.json();
    let (error, errors) = (&document["error"], document["errors"].as_array().unwrap());
    assert_eq!(document["format"], 1);
    assert_eq!((&error["code"], &error["temporary"]), (&json!("invalid"), &json!(false)));
    assert_eq!(error["file"], "hermes.toml");
    assert!(error["help"].as_str().unwrap().contains("`skills`"), "{failure}");
    assert_eq!(*error, errors[0]);
    assert_eq!(errors.iter().map(|error| &error["line"]).collect::<Vec<_>>(), [1, 2]);
    assert!(failure.stderr.contains(error["message"].as_str().unwrap()), "{failure}");
    assert_eq!(sandbox.run("plan").code(1).stdout, "");
}

#[test]
fn every_command_that_reports_fails_in_json() {
    let sandbox = Sandbox::new();
    sandbox.manifest("not toml");
    sandbox.home.write(".hermesctl/generations/1.json", "not json");
    let commands = "init,plan,apply,lock,outdated,search x,inspect ./x,add ./x,remove x,review,\
                    adopt soul,history,rollback,gc,list -p absent,lint,audit,vendor";
    for command in commands.split(',') {
        let document = sandbox.run(&format!("{command} --format=JSON")).code(1).json();
        assert!(document["error"]["code"].is_string(), "{command}: {document}");
    }
}

#[test]
fn a_usage_error_has_its_own_code() {
    let sandbox = Sandbox::new();
    let failure = sandbox.run("plan --chek --format json").code(1);
    let error = failure.json()["error"].take();
    assert_eq!(error["code"], "usage");
    assert!(error["message"].as_str().unwrap().contains("--chek"), "{failure}");
    assert!(error["help"].as_str().unwrap().contains("--check"), "{failure}");
    assert!(failure.stderr.contains("--chek"));
    // After `--`, these words are names, and ask for no format.
    assert_eq!(sandbox.run("remove -- --format json").code(1).stdout, "");
    sandbox.run("plan --format json --help").code(0).never_says("\"error\"");
}

#[test]
fn an_apply_that_cannot_ask_says_so_and_keeps_its_plan_off_stdout() {
    let sandbox = Sandbox::new();
    sandbox.manifest("config.a = 1");
    let failure = sandbox.run("apply --format json").code(1);
    assert_eq!(failure.json()["error"]["code"], "not-confirmed");
    assert!(failure.stderr.contains("config.a"), "{failure}");
    assert!(!sandbox.home.exists("config.yaml"));
}

#[test]
fn a_report_that_ends_in_errors_is_still_one_document() {
    let sandbox = Sandbox::new();
    sandbox.user.write("outside", "x");
    sandbox.project.skill("fine", "fine").skill("linked", "linked");
    sandbox.project.symlink("linked/data", sandbox.user.join("outside"));

    let audit = sandbox.run("audit . --format json").code(1).json();
    assert_eq!(audit["skills"][0]["name"], "fine");
    assert!(audit["error"]["message"].as_str().unwrap().contains("leads out of the source"));
    assert_eq!(audit["errors"], json!([audit["error"]]));

    let lint = sandbox.run("lint . --format json").code(1).json();
    assert_eq!(lint["skills"][0]["name"], "fine");
    assert_eq!(lint["errors"], 0, "it stays the count of problems");
    assert_eq!(lint["error_details"], audit["errors"]);

    assert!(sandbox.run("audit fine --format json").code(0).json().get("error").is_none());
}

#[test]
fn outdated_names_the_source_that_it_could_not_ask() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("acme/skills");
    repo.skill("pdf", "pdf");
    repo.commit();
    sandbox.manifest("skills.pdf = 'acme/skills/pdf'").run("lock").code(0);
    sandbox.root.remove("github");
    let document = sandbox.run("outdated --format json").code(1).json();
    assert_eq!(document["failed"], json!(["skill.pdf"]));
    assert_eq!(document["errors"], json!([document["error"]]));
    assert_eq!(document["error"]["line"], 1);
}

#[test]
fn a_reason_has_a_code_beside_it() {
    let sandbox = Sandbox::new();
    sandbox.home.skill("skills/idle", "idle").skill("skills/used", "used");
    sandbox.home.write("config.yaml", "skills:\n  disabled: [idle]\n");
    let skills = sandbox.run("list --format json").code(0).json()["skills"].take();
    assert_eq!(skills[0]["reason_code"], "disabled");
    assert_eq!(skills[1].get("reason_code"), Some(&json!(null)));

    sandbox.user.write("outside", "x");
    sandbox.home.symlink("skills/used/data", sandbox.user.join("outside"));
    let skipped = sandbox.run("init --from-home --format json").code(0).json()["skipped"].take();
    assert_eq!(skipped[0]["address"], "skill.used");
    assert!(skipped[0]["reason_code"].is_string(), "{skipped}");
}

#[test]
fn a_warning_has_a_code_beside_it() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("acme/skills");
    repo.skill("skills/pdf", "pdf");
    repo.commit();
    sandbox.manifest("taps = ['acme/skills', 'acme/absent']");
    let found = sandbox.run("search --from taps --format json").code(0).json();
    assert_eq!(found["skills"][0]["name"], "pdf");
    assert_eq!(
        found["warning_details"],
        json!([{ "code": "origin-failed", "message": found["warnings"][0] }])
    );
}
