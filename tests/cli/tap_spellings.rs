//! Every spelling of a GitHub repository is one tap.

use serde_json::{Value, json};

use crate::support::Sandbox;

const TAPS: &str = "skills/.hub/taps.json";
const URL: &str = "https://github.com/acme/skills";

fn taps(repos: &[&str]) -> Value {
    let taps: Vec<_> =
        repos.iter().map(|repo| json!({ "repo": repo, "path": "skills/" })).collect();
    json!({ "taps": taps })
}

#[test]
fn a_declared_tap_takes_the_entry_in_another_spelling() {
    // Hermes can search any letter case, but no URL.
    for (listed, afterwards) in [
        ("Acme/Skills", "Acme/Skills"),
        (URL, "acme/skills"),
        ("git@github.com:Acme/skills.git", "acme/skills"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.home.write(TAPS, taps(&[listed, "other/one"]).to_string());
        sandbox.manifest("taps = ['acme/skills']").apply();
        assert_eq!(sandbox.home.json(TAPS), taps(&[afterwards, "other/one"]));
        sandbox.assert_no_drift();
    }
}

#[test]
fn a_tap_that_is_respelt_in_the_manifest_stays() {
    let sandbox = Sandbox::new();
    sandbox.manifest("taps = ['Acme/Skills']").apply();
    sandbox.manifest("taps = ['acme/skills']").apply();
    assert_eq!(sandbox.home.json(TAPS), taps(&["acme/skills"]));
    sandbox.assert_no_drift();

    sandbox.manifest("taps = [{ repo = 'ACME/skills', path = 'docs' }]").apply();
    assert_eq!(sandbox.home.json(TAPS)["taps"].as_array().unwrap().len(), 1);
    sandbox.assert_no_drift();
}

#[test]
fn an_import_declares_one_tap_for_all_its_spellings() {
    let sandbox = Sandbox::new();
    sandbox.home.write(TAPS, taps(&[URL, "Acme/Skills"]).to_string());
    sandbox.run("init --from-home").code(0).never_says("also tapped");
    let manifest = sandbox.project.read("hermes.toml").to_lowercase();
    assert_eq!(manifest.matches("\"acme/skills\"").count(), 1, "{manifest}");
    assert!(!manifest.contains(URL));
    sandbox.apply();
    assert_eq!(sandbox.home.json(TAPS), taps(&[URL, "Acme/Skills"]));
}
