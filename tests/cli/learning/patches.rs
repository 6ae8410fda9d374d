//! One patch for each skill, which lasts through upgrades.

use crate::support::{Repo, Sandbox, skill_text};

pub const INSTALLED: &str = "skills/pdf/SKILL.md";

/// A skill whose lines are `line 1.` to `line 400.`.
pub fn long_skill(name: &str) -> String {
    skill_text(name) + &String::from_iter((1..=400).map(|number| format!("line {number}.\n")))
}

pub fn upstream(sandbox: &Sandbox) -> Repo<'_> {
    let repo = sandbox.repo("acme/skills");
    repo.write("pdf/SKILL.md", long_skill("pdf")).skill("other", "other");
    repo.commit();
    repo
}

/// `pdf` has a patch of its line 3.
fn patched<'a>(sandbox: &'a Sandbox, manifest: &str) -> Repo<'a> {
    let repo = upstream(sandbox);
    sandbox.manifest(manifest).apply();
    sandbox.home.edit(INSTALLED, "line 3.", "ours.");
    sandbox.run("adopt skill.pdf").code(0).says("patches/pdf.patch");
    repo
}

const SKILLS: &str = "[skills]\npdf = 'acme/skills/pdf'\nother = 'acme/skills/other'\n";
const COLLECTION: &str = "[collections]\nall = 'acme/skills'\n";

fn publish(repo: &Repo, old: &str, new: &str) {
    repo.edit("pdf/SKILL.md", old, new).append("other/SKILL.md", "More.\n");
    repo.commit();
}

#[test]
fn a_patch_is_rebased_over_a_nearby_change_and_dropped_once_upstream_has_it() {
    for manifest in [SKILLS, COLLECTION] {
        let sandbox = Sandbox::new();
        let repo = patched(&sandbox, manifest);
        publish(&repo, "line 5.", "theirs.");
        sandbox.run("lock --upgrade").code(0).says("skill.pdf: its patch is rebased");
        sandbox.apply();
        assert!(sandbox.home.read(INSTALLED).contains("ours.\nline 4.\ntheirs.\n"));

        publish(&repo, "line 3.", "ours.");
        sandbox
            .run("lock --upgrade")
            .code(0)
            .says("the new version has its patch, which is dropped");
        assert!(
            !sandbox.project.exists("patches/pdf.patch")
                && !sandbox.project.read("hermes.toml").contains("patches")
        );
        sandbox.run("apply --yes --locked").code(0);
        assert_eq!(sandbox.home.read(INSTALLED), repo.read("pdf/SKILL.md"));
    }
}

#[test]
fn a_patch_that_conflicts_holds_back_only_its_own_pin() {
    let sandbox = Sandbox::new();
    let repo = patched(&sandbox, SKILLS);
    publish(&repo, "line 3.", "theirs.");
    sandbox.run("outdated").says("hermesctl merge skill.pdf");
    sandbox
        .run("lock --upgrade")
        .code(2)
        .says("skill.pdf: it stays at")
        .says("hermesctl merge skill.pdf");
    sandbox.apply();
    assert!(
        sandbox.home.read("skills/other/SKILL.md").ends_with("More.\n")
            && !sandbox.home.read(INSTALLED).contains("theirs.")
    );

    sandbox.run("merge skill.pdf").code(2).says("--union");
    sandbox.run("merge skill.pdf --union").code(0).says("Next: hermesctl apply");
    sandbox.run("apply --yes --locked").code(0);
    assert!(sandbox.home.read(INSTALLED).contains("line 2.\ntheirs.\nours.\nline 4.\n"));
}

#[test]
fn a_patch_follows_a_new_ref() {
    let sandbox = Sandbox::new();
    let repo = patched(&sandbox, "skills.pdf = { source = 'acme/skills/pdf', ref = 'main' }\n");
    publish(&repo, "line 3.", "theirs.");
    repo.git("tag v2");
    sandbox.project.edit("hermes.toml", "'main'", "'v2'");
    sandbox.run("lock").code(1).says("hermesctl merge skill.pdf");
    sandbox.run("merge skill.pdf --theirs").code(0);
    sandbox.apply();
    assert_eq!(sandbox.home.read(INSTALLED), repo.read("pdf/SKILL.md"));
}

#[test]
fn four_adopts_make_one_patch_and_undoing_them_leaves_none() {
    let sandbox = Sandbox::new();
    let repo = patched(&sandbox, SKILLS);
    sandbox.project.write(
        "patches/pdf.patch",
        format!("Why we need it.\n\n{}", sandbox.project.read("patches/pdf.patch")),
    );
    for number in [4, 100, 300] {
        sandbox.home.edit(INSTALLED, &format!("line {number}."), "changed.");
        sandbox.run("adopt pdf").code(0);
    }
    assert_eq!(sandbox.project.dir("patches").files(), [".gitattributes", "pdf.patch"]);
    assert!(sandbox.project.read("patches/pdf.patch").starts_with("Why we need it."));
    sandbox.run("apply --yes --locked --home ../empty").code(0);
    assert_eq!(sandbox.root.read("empty/skills/pdf/SKILL.md"), sandbox.home.read(INSTALLED));

    sandbox.home.write(INSTALLED, repo.read("pdf/SKILL.md"));
    sandbox.run("adopt pdf").code(0);
    assert!(!sandbox.project.exists("patches/pdf.patch"));
    sandbox.assert_plan(&[]);
}

#[test]
fn a_list_of_patches_still_applies_and_the_next_adopt_folds_it() {
    let sandbox = Sandbox::new();
    upstream(&sandbox);
    let patch = |old, new| {
        format!(
            "--- a/SKILL.md\n+++ b/SKILL.md\n@@ -8,3 +8,3 @@\n line 2.\n-{old}\n+{new}\n line 4.\n"
        )
    };
    sandbox
        .project
        .write("pdf.patch", patch("line 3.", "once."))
        .write("pdf-2.patch", patch("once.", "twice."));
    sandbox
        .manifest(
            "skills.pdf = { source = 'acme/skills/pdf', patches = ['pdf.patch', 'pdf-2.patch'] }",
        )
        .apply();
    sandbox.home.edit(INSTALLED, "twice.", "thrice.");
    sandbox.run("adopt pdf").code(0);
    assert!(
        sandbox.project.read("pdf.patch").contains("-line 3.\n+thrice.")
            && !sandbox.project.exists("pdf-2.patch")
    );
    sandbox.assert_plan(&[]);
}

#[test]
fn an_edit_of_an_inherited_skill_leaves_a_clean_plan() {
    for edited in ["skill.pdf", "work:skill.pdf"] {
        let sandbox = Sandbox::new();
        upstream(&sandbox);
        sandbox.manifest("skills.pdf = 'acme/skills/pdf'\nprofiles.work.inherit = true\n").apply();
        let home = if edited == "skill.pdf" {
            sandbox.home.dir("")
        } else {
            sandbox.home.dir("profiles/work")
        };
        home.edit(INSTALLED, "line 3.", "ours.");
        sandbox.run(&format!("adopt {edited}")).code(0).says("which has the same source");
        sandbox.assert_plan(&[]);
    }
}

#[test]
fn a_canary_on_another_ref_takes_the_patch_or_is_named() {
    for (line, applies) in [("line 300.", true), ("line 3.", false)] {
        let sandbox = Sandbox::new();
        let repo = upstream(&sandbox);
        repo.git("tag v1");
        publish(&repo, line, "theirs.");
        sandbox.manifest("skills.pdf = { source = 'acme/skills/pdf', ref = 'v1' }\n[hosts.canary.skills.pdf]\nref = 'main'\n").apply();
        sandbox.home.edit(INSTALLED, "line 3.", "ours.");
        let (project, outcome) = (sandbox.project.snapshot(), sandbox.run("adopt pdf"));
        if applies {
            outcome.code(0);
            sandbox.assert_plan(&[]);
            sandbox.run("apply --yes --locked --host canary --home ../canary").code(0);
        } else {
            outcome.code(1).says("canary");
            assert!(project.changes().iter().all(String::is_empty));
        }
    }
}

#[test]
fn into_writes_the_patch_and_the_edit_to_a_clone() {
    let sandbox = Sandbox::new();
    let repo = patched(&sandbox, SKILLS);
    sandbox.home.edit(INSTALLED, "line 200.", "more.");
    publish(&repo, "line 5.", "theirs.");
    repo.git(&format!("clone --quiet . {}", sandbox.root.join("clone").display()));
    let project = sandbox.project.snapshot();
    sandbox.run("adopt pdf --into ../clone").code(0).says("clone/pdf");
    let text = sandbox.root.read("clone/pdf/SKILL.md");
    assert!(text.contains("ours.\nline 4.\ntheirs.\n") && text.contains("more.\n"));
    project.assert_unchanged();
    sandbox.run("adopt pdf --into ../user").code(1).says("not the top of a git checkout");
}
