//! The contract. Each step has a machine of its own. Where a kind is exempt from a step, the step
//! checks that the exemption is still needed.

use super::case::{Case, HandEdit, Secret, Step};
use crate::support::Sandbox;

/// Where the home and the volume keep copies, relative to the sandbox.
const RESCUED: [&str; 2] = ["user/.hermes/.hermesctl/rescued", "volume/.hub/hermesctl/rescued"];
/// A second home beside the first, so that relative paths in a case mean the same from both.
const EMPTY_HOME: &str = "--home ../user/empty";

pub fn run(case: &Case) {
    it_is_created_once(case);
    a_hand_edit_is_seen(case);
    undoing_an_edit_keeps_a_copy(case, "apply --yes --force");
    undoing_an_edit_keeps_a_copy(
        case,
        &format!("discard {}", case.address_with(case.values.first)),
    );
    if matches!(case.hand_edit, HandEdit::Conflict) {
        undoing_an_edit_keeps_a_copy(case, "merge --theirs");
    }
    an_undeclared_one_is_reviewed_and_can_be_discarded(case);
    adopt_round_trips(case);
    import_round_trips(case);
    rollback_restores_it(case);
    match case.secret {
        Secret::Sealed | Secret::SealedButCopied => {
            a_declared_secret_goes_nowhere_else(case);
            a_secret_in_the_home_goes_nowhere_else(case);
        }
        Secret::MaskedInFile => a_secret_in_the_home_goes_nowhere_else(case),
        Secret::Exempt(reason) => println!("no secret is planted: {reason}"),
    }
}

fn it_is_created_once(case: &Case) {
    let sandbox = Sandbox::new();
    let first = case.values.first;
    case.declare(&sandbox, first);
    let plan = sandbox.run("plan --check --format json").code(2);
    assert_eq!(plan.actions()[&case.address_with(first)], "create");
    sandbox.apply();
    case.assert_holds(&sandbox.home, first);

    sandbox.assert_plan(&[]);
    let home = sandbox.home.snapshot();
    assert_eq!(sandbox.run("apply --format json").code(0).json()["changed"], false);
    home.assert_unchanged();
    assert_eq!(review_status(&sandbox, &case.address_with(first)), None);
}

fn review_status(sandbox: &Sandbox, address: &str) -> Option<String> {
    let review = sandbox.run("review --format json").code(0).json();
    let item =
        review["items"].as_array().unwrap().iter().find(|item| item["address"] == address)?;
    Some(item["status"].as_str().unwrap().to_owned())
}

fn a_hand_edit_is_seen(case: &Case) {
    let sandbox = case.edited_to(case.values.by_hand);
    let address = case.address_with(case.values.first);
    let (action, status) = match case.hand_edit {
        HandEdit::Conflict => ("conflict", "edited"),
        HandEdit::Overwritten => ("update", "edited"),
        HandEdit::Stands => ("keep", "edited"),
        HandEdit::Removal => ("create", "removed"),
    };
    sandbox.run("plan --check").code(if action == "keep" { 0 } else { 2 }).says(&address);
    sandbox.assert_plan(&[(&address, action)]);
    assert_eq!(review_status(&sandbox, &address).as_deref(), Some(status), "in the review");

    if action == "conflict" || action == "keep" {
        sandbox.run("apply --yes").code(if action == "keep" { 0 } else { 2 });
        case.assert_holds(&sandbox.home, case.values.by_hand);
    } else {
        sandbox.apply();
        case.assert_holds(&sandbox.home, case.values.first);
    }
}

fn undoing_an_edit_keeps_a_copy(case: &Case, line: &str) {
    let sandbox = case.edited_to(case.values.by_hand);
    let outcome = sandbox.run(line).code(0);
    case.assert_holds(&sandbox.home, case.values.first);
    sandbox.assert_no_drift();

    let copies = RESCUED.map(|dir| sandbox.root.dir(dir).files_with(case.values.by_hand)).concat();
    match case.copy {
        Step::Required => assert_eq!(copies.len(), 1, "{}", outcome.says("Rescued")),
        Step::Exempt(reason) => assert!(copies.is_empty(), "it has a copy, although {reason}"),
    }
}

fn an_undeclared_one_is_reviewed_and_can_be_discarded(case: &Case) {
    let (sandbox, address) = (case.applied(), case.address_with(case.values.first));
    sandbox.manifest("").home.remove(".hermesctl");
    let kind = address.split('.').next().unwrap();
    // Memories are personal, tasks are Hermes's, and only a manifest says where a volume is.
    if ["memory", "task", "volume"].contains(&kind) {
        return assert_eq!(review_status(&sandbox, &address), None);
    }
    assert!(review_status(&sandbox, &address).is_some(), "it is not in the review");
    let outcome = sandbox.run(&format!("discard {address}"));
    if ["board", "profile"].contains(&kind) {
        outcome.code(1).says("more than could be kept as a copy");
        return case.assert_holds(&sandbox.home, case.values.first);
    }
    let outcome = outcome.code(0);
    assert_eq!(review_status(&sandbox, &address), None, "{outcome}");
}

fn adopt_round_trips(case: &Case) {
    let by_hand = case.values.by_hand;
    let sandbox = case.edited_to(by_hand);
    let address = case.address_with(by_hand);
    let project = sandbox.project.snapshot();
    let outcome = sandbox.run(&format!("adopt {address}"));
    case.assert_holds(&sandbox.home, by_hand);
    if let Step::Exempt(reason) = case.adopt {
        assert!(!outcome.stdout.contains("Adopted"), "it is adopted, although {reason}");
        return project.assert_unchanged();
    }
    let outcome = outcome.code(0);
    assert!(
        outcome.stdout.starts_with("Adopted") || outcome.stdout.starts_with("Dropped"),
        "{outcome}"
    );
    assert_eq!(sandbox.actions().get(&address), None);

    // The repository alone must carry it, even where two homes would share the file.
    if sandbox.home.exists(case.storage.file()) {
        sandbox.home.remove(case.storage.file());
    }
    sandbox.run(&format!("apply --yes {EMPTY_HOME}")).code(0);
    case.assert_holds(&sandbox.user.dir("empty"), by_hand);
}

fn import_round_trips(case: &Case) {
    let sandbox = case.applied();
    sandbox.home.remove(".hermesctl");
    let imported = "--file ../imported/hermes.toml";
    sandbox.run(&format!("init --from-home {imported}")).code(0);
    let actions = sandbox.run(&format!("plan --format json {imported}")).code(0).actions();
    assert!(actions.values().all(|action| action == "claim"), "{actions:?}");
    if let Step::Exempt(reason) = case.import {
        let address = case.address_with(case.values.first);
        return assert!(!actions.contains_key(&address), "it is imported, although {reason}");
    }

    sandbox.run(&format!("apply --yes {imported} {EMPTY_HOME}")).code(0);
    case.assert_holds(&sandbox.user.dir("empty"), case.values.first);
    // The first manifest finds all that it declares in the new home.
    sandbox.user.remove("empty/.hermesctl");
    sandbox.run(&format!("plan --check {EMPTY_HOME}")).code(0);
}

fn rollback_restores_it(case: &Case) {
    let (first, second) = (case.values.first, case.values.second);
    let sandbox = case.applied();
    case.declare(&sandbox, second);
    sandbox.apply();
    case.assert_holds(&sandbox.home, second);

    let outcome = sandbox.run("rollback --yes");
    if let Step::Exempt(reason) = case.rollback {
        let stays = case.storage.holds(&sandbox.home, second);
        return assert!(stays, "it is rolled back, although {reason}\n{outcome}");
    }
    outcome.code(0);
    case.assert_holds(&sandbox.home, first);
    assert!(!case.storage.holds(&sandbox.home, second), "`{second}` is still there");
    case.declare(&sandbox, first);
    sandbox.assert_plan(&[]);
}

/// It has the form of a GitHub token, and is put together so that no scanner finds it in this file.
fn token() -> String {
    format!("ghp_{}", "q7Zk2Lm9Xw4Rt8Bn3Vc6Hj1Pd5Gs0FyAeUiO")
}

/// Runs a command that must get as far as its result.
#[track_caller]
fn run_discreetly(sandbox: &Sandbox, line: &str) {
    let outcome = sandbox.run(&format!("{line} --verbose")).never_says(&token());
    assert!(matches!(outcome.status, Some(0 | 2)), "{line}\n{outcome}");
}

fn report_in_every_way(sandbox: &Sandbox) {
    for format in ["text", "json", "markdown", "html", "dot", "mermaid"] {
        run_discreetly(sandbox, &format!("plan --diff --force --format {format}"));
    }
    for command in ["plan --diff", "review", "history"] {
        run_discreetly(sandbox, command);
        run_discreetly(sandbox, &format!("{command} --format json"));
    }
    run_discreetly(sandbox, "plan --force --out ../saved-plan.json");
}

/// No file on the machine holds the token, but the case's own and those below `allowed`.
#[track_caller]
fn assert_token_is_confined(case: &Case, sandbox: &Sandbox, allowed: &[&str]) {
    // As a prefix, this also covers the write-ahead log of a database.
    let own = sandbox.home.join(case.storage.file()).canonicalize().unwrap();
    let own = own.strip_prefix(&sandbox.root).unwrap().to_str().unwrap();
    let mut holders = sandbox.root.files_with(&token());
    holders.retain(|file| !file.starts_with(own));
    holders.retain(|file| !allowed.iter().any(|prefix| file.starts_with(prefix)));
    holders.retain(|file| !has_it_only_in_comments(sandbox, file));
    assert!(holders.is_empty(), "the secret is in {holders:?}");
}

/// A secret that is replaced is kept as a comment in `.env`.
fn has_it_only_in_comments(sandbox: &Sandbox, file: &str) -> bool {
    let is_fine = |line: &str| line.starts_with("# hermesctl ") || !line.contains(&token());
    file.ends_with("/.env") && sandbox.root.read(file).lines().all(is_fine)
}

fn a_declared_secret_goes_nowhere_else(case: &Case) {
    let sandbox = case.applied();
    case.declare(&sandbox, &token());
    report_in_every_way(&sandbox);
    run_discreetly(&sandbox, "apply --yes --diff ../saved-plan.json");
    case.assert_holds(&sandbox.home, &token());
    sandbox.assert_no_drift();
    assert_token_is_confined(case, &sandbox, &["project/hermes.toml"]);

    case.declare(&sandbox, case.values.second);
    report_in_every_way(&sandbox);
    run_discreetly(&sandbox, "apply --yes --diff --format json");
    run_discreetly(&sandbox, "rollback --yes");
    assert_token_is_confined(case, &sandbox, &[]);
}

fn a_secret_in_the_home_goes_nowhere_else(case: &Case) {
    let sandbox = case.edited_to(&token());
    report_in_every_way(&sandbox);
    for format in ["text", "json"] {
        let adopt = format!("adopt {} --format {format}", case.address);
        sandbox.run(&adopt).code(1).never_says(&token());
        run_discreetly(
            &sandbox,
            &format!("init --from-home -f ../{format}/hermes.toml --format {format}"),
        );
    }
    assert_token_is_confined(case, &sandbox, &[]);

    run_discreetly(&sandbox, "apply --yes --force --diff");
    case.assert_holds(&sandbox.home, case.values.first);
    let copies: &[&str] = match case.secret {
        Secret::MaskedInFile | Secret::SealedButCopied => &RESCUED,
        _ => &[],
    };
    assert_token_is_confined(case, &sandbox, copies);
}
