//! A profile's description and a board's details are work, like any other edit.

use crate::support::Sandbox;

const PROFILE: &str = "profiles/work/profile.yaml";
const BOARD: &str = "kanban/boards/ops/board.json";

fn rescued(sandbox: &Sandbox) -> Vec<String> {
    let dir = sandbox.home.dir(".hermesctl/rescued");
    dir.files().iter().map(|file| dir.read(file)).collect()
}

#[test]
fn a_description_that_hermes_wrote_is_a_conflict_that_holds_nothing_back() {
    let sandbox = Sandbox::new();
    let Some(hermes) = sandbox.hermes() else { return };
    sandbox.manifest("profiles.work.description = 'Ours'").apply();
    hermes.run("profile describe work --text Theirs").code(0);

    sandbox.project.append("hermes.toml", "\nprofiles.work.config.display.skin = 'slate'");
    sandbox.run("apply --yes").code(2).says("edited here");
    assert!(sandbox.home.read(PROFILE).contains("Theirs"));
    assert!(sandbox.home.read("profiles/work/config.yaml").contains("slate"));

    sandbox.run("apply --yes --force").code(0).says("Rescued");
    assert_eq!(rescued(&sandbox), ["\"Theirs\"\n"]);
    sandbox.assert_no_drift();
}

#[test]
fn a_first_description_keeps_a_copy_of_the_one_that_it_replaces() {
    let sandbox = Sandbox::new();
    sandbox.manifest("profiles.work.inherit = false\nprofiles.play.inherit = false").apply();
    sandbox.home.write(PROFILE, "description: Theirs\n");
    sandbox.manifest("profiles.work.description = 'Ours'\nprofiles.play.description = 'Ours'");
    sandbox.apply().says("Theirs → Ours");
    assert_eq!(rescued(&sandbox), ["\"Theirs\"\n"]);
}

#[test]
fn a_board_field_is_copied_only_if_somebody_set_it() {
    let sandbox = Sandbox::new();
    sandbox.manifest("boards.ops.description = 'Ours'").apply();
    sandbox.home.edit(BOARD, "\"Ops\"", "\"Night shift\"");
    sandbox.manifest("boards.ops = { description = 'Still ours', icon = 'x' }");
    sandbox.apply().never_says("Rescued");

    sandbox.manifest("boards.ops = { description = 'Still ours', icon = 'x', name = 'Ours' }");
    sandbox.apply();
    assert_eq!(sandbox.home.json(BOARD)["name"], "Ours");
    assert!(rescued(&sandbox)[0].contains("Night shift"));
}
