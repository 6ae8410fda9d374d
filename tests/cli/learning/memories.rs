//! `[memories]`.

use serde_json::json;

use crate::support::Sandbox;

const FILE: &str = "memories/USER.md";

fn applied(source: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.manifest("memories.user = 'user.md'").project.write("user.md", source);
    sandbox.apply();
    sandbox
}

#[test]
fn the_agents_entries_are_no_drift_and_the_sources_changes_arrive_among_them() {
    let sandbox = applied("\u{feff}Tea.\r\n\r\n§ \r\nCats.\r\n§\r\nOslo.\r\n");
    assert_eq!(sandbox.home.read(FILE), "Tea.\n§\nCats.\n§\nOslo.");
    sandbox.home.write(FILE, "Green tea.\n§\nCats.\n§\nOslo.\n§\nRuns.");
    sandbox.assert_no_drift();
    sandbox.run("review").code(0).says("edited memory.user").says("+Runs.");

    sandbox.project.write("user.md", "Tea.\n§\nOslo.\n§\nTwo lines\nof text.\n");
    sandbox.run("plan --check").code(2);
    sandbox.apply();
    let expected = "Oslo.\n§\nTwo lines\nof text.\n§\nGreen tea.\n§\nRuns.";
    assert_eq!(sandbox.home.read(FILE), expected);
    sandbox.run("adopt memory.user").code(0);
    assert_eq!(sandbox.project.read("user.md").trim_end(), expected);
    sandbox.assert_plan(&[]);

    let Some(hermes) = sandbox.hermes() else { return };
    let script = "from tools.memory_tool import MemoryStore\n\
                  store = MemoryStore(); store.load_from_disk()\n\
                  report([store.add('user', 'Swims.')['success'], store.user_entries[1:]])";
    assert_eq!(
        hermes.python(script),
        json!([true, ["Two lines\nof text.", "Green tea.", "Runs.", "Swims."]])
    );
}

#[test]
fn what_does_not_fit_is_a_conflict_that_names_the_limit() {
    let sandbox = applied("Tea.");
    sandbox.home.append(FILE, &format!("\n§\n{}", "é".repeat(1300)));
    sandbox.project.append("user.md", &format!("\n§\n{}", "x".repeat(100)));
    sandbox.run("apply --yes").code(2).says("memory.user_char_limit is 1375");
    assert!(!sandbox.home.read(FILE).contains('x'));
    sandbox.project.append("hermes.toml", "\nconfig.memory.user_char_limit = 2000");
    sandbox.apply();
    assert!(sandbox.home.read(FILE).contains('x') && sandbox.home.read(FILE).contains('é'));
}

#[test]
fn only_a_manifest_that_names_them_carries_them() {
    let sandbox = Sandbox::new();
    sandbox.home.write(FILE, "Personal.");
    sandbox.run("init --from-home").code(0).says("hermesctl adopt memory.user");
    sandbox.run("adopt --all").code(0);
    sandbox.run("review").code(0).never_says("Personal.");
    assert_eq!(sandbox.project.files_with("Personal."), [""; 0]);

    sandbox.run("adopt memory.user").code(0).says("memories/USER.md");
    sandbox.assert_plan(&[]);
    sandbox.manifest("").apply();
    assert_eq!(sandbox.home.read(FILE), "Personal.");
}

#[test]
fn entries_that_were_there_first_stay() {
    let sandbox = Sandbox::new();
    sandbox.home.write(FILE, "Old.\n§\nTea.");
    sandbox.manifest("memories.user = 'user.md'").project.write("user.md", "Tea.\n§\nNew.");
    sandbox.apply();
    assert_eq!(sandbox.home.read(FILE), "Tea.\n§\nNew.\n§\nOld.");
}

#[test]
fn an_entry_that_hermes_adds_under_its_lock_during_an_apply_stays() {
    let sandbox = applied("Tea.");
    sandbox.project.append("user.md", "\n§\nDeclared.");
    let lock = std::fs::File::create(sandbox.home.join("memories/USER.md.lock")).unwrap();
    lock.lock().unwrap();
    let mut child = sandbox.command("apply --yes").spawn().unwrap();
    let mut said = String::new();
    std::io::BufRead::read_line(
        &mut std::io::BufReader::new(child.stderr.as_mut().unwrap()),
        &mut said,
    )
    .unwrap();
    assert!(said.contains("Waiting"), "{said}");
    sandbox.home.append(FILE, "\n§\nMeanwhile.");
    lock.unlock().unwrap();
    sandbox.wait(child).code(0);
    assert_eq!(sandbox.home.read(FILE), "Tea.\n§\nDeclared.\n§\nMeanwhile.");
}
