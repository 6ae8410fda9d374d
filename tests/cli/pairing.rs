//! `[pairing]`, against Hermes's own store of approved users.

use serde_json::{Value, json};

use crate::support::{Hermes, Sandbox};

const OLD_FILE: &str = "pairing/telegram-approved.json";
const NEW_FILE: &str = "platforms/pairing/telegram-approved.json";

/// Each user whom Hermes approves in a profile, as `platform/id`.
fn approved(hermes: &Hermes, profile: &str) -> Value {
    hermes.python_in(
        profile,
        r#"
        from gateway.pairing import PairingStore
        users = PairingStore().list_approved()
        report(sorted(user["platform"] + "/" + user["user_id"] for user in users))
        "#,
    )
}

fn users_in(sandbox: &Sandbox, file: &str) -> Vec<String> {
    sandbox.home.json(file).as_object().unwrap().keys().cloned().collect()
}

#[test]
fn hermes_approves_the_users_of_each_profile() {
    let sandbox = Sandbox::new();
    let Some(hermes) = sandbox.hermes() else { return };
    sandbox.manifest(
        "pairing = { telegram = ['1001', 1002], whatsapp = ['+15550100'] }
         profiles.work.pairing.slack = ['U1']",
    );
    sandbox.apply();
    assert_eq!(sandbox.home.mode(NEW_FILE), 0o600);

    let users = json!(["telegram/1001", "telegram/1002", "whatsapp/15550100"]);
    assert_eq!(approved(&hermes, "default"), users);
    assert_eq!(approved(&hermes, "work"), json!(["slack/U1"]));
    let in_a_shared_gateway = hermes.python(
        "from gateway.pairing import PairingStore
report(PairingStore('work').is_approved('slack', 'U1'))",
    );
    assert_eq!(in_a_shared_gateway, true);
    hermes.run("pairing list").code(0).says("1002");
    sandbox.assert_plan(&[]);
}

#[test]
fn users_are_owned_one_by_one() {
    let sandbox = Sandbox::new();
    let Some(hermes) = sandbox.hermes() else { return };
    hermes.python(
        r#"
        from gateway.pairing import PairingStore
        store = PairingStore()
        for id, name in [("1001", "Ada"), ("2002", "Bo")]:
            assert store.approve_code("telegram", store.generate_code("telegram", id, name))
        "#,
    );
    sandbox.manifest("pairing.telegram = ['1001', '1002']");
    sandbox.assert_plan(&[("pairing.telegram/1001", "claim"), ("pairing.telegram/1002", "create")]);
    sandbox.apply();
    hermes.run("pairing list").code(0).says("Ada").says("Bo").says("1002");

    hermes.run("pairing revoke telegram 1002").code(0).says("Revoked");
    sandbox.assert_plan(&[("pairing.telegram/1002", "create")]);
    sandbox.apply();
    sandbox.manifest("").apply();
    assert_eq!(approved(&hermes, "default"), json!(["telegram/2002"]));
}

#[test]
fn a_revocation_reaches_both_of_hermess_directories() {
    let sandbox = Sandbox::new();
    sandbox.manifest("pairing.telegram = ['1001', '1002']").apply();
    // Hermes copies what it finds in one directory into the other, so a user left in either returns.
    sandbox.home.write(OLD_FILE, r#"{"1001": {"user_name": "Ada"}, "2002": {"user_name": "Bo"}}"#);
    sandbox.assert_plan(&[]);

    sandbox.manifest("pairing.telegram = ['1002']").apply();
    assert_eq!(users_in(&sandbox, OLD_FILE), ["2002"]);
    assert_eq!(users_in(&sandbox, NEW_FILE), ["1002"]);
    let Some(hermes) = sandbox.hermes() else { return };
    assert_eq!(approved(&hermes, "default"), json!(["telegram/1002", "telegram/2002"]));
    sandbox.assert_plan(&[]);
}

#[test]
fn an_overlay_adds_users_or_drops_a_platform() {
    let sandbox = Sandbox::new();
    sandbox.manifest(
        "pairing = { telegram = ['1001'], slack = ['U1'] }
         hosts.web.pairing = { telegram = ['1002', '1001'], slack = false }",
    );
    let actions = sandbox.run("plan --format json --host web").code(0).actions();
    let users = ["pairing.telegram/1001", "pairing.telegram/1002"];
    assert_eq!(actions.keys().collect::<Vec<_>>(), users);
    sandbox.assert_plan(&[("pairing.telegram/1001", "create"), ("pairing.slack/U1", "create")]);
}

#[test]
fn a_bad_declaration_or_a_damaged_file_is_an_error_that_changes_nothing() {
    let sandbox = Sandbox::new();
    for (declaration, cause) in [
        ("'tele/gram' = ['1']", "not the name of a platform"),
        ("telegram = [' ']", "blank"),
        ("telegram = { id = '1' }", "list"),
    ] {
        sandbox.manifest(&format!("[pairing]\n{declaration}"));
        sandbox.run("apply --yes").code(1).says("hermes.toml:2").says(cause);
    }
    assert!(!sandbox.home.exists(""));

    sandbox.home.write(NEW_FILE, r#"{"2002": {"#);
    sandbox.manifest("pairing.telegram = ['1001']").run("apply --yes").code(1).says(NEW_FILE);
    assert_eq!(sandbox.home.read(NEW_FILE), r#"{"2002": {"#);
}
