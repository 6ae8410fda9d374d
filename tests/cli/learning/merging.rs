//! `merge`, of the home with its source.

use crate::support::{Sandbox, skill_text};

const INSTALLED: &str = "skills/notes/SKILL.md";

/// Both sides rewrite the middle line, and each changes another too.
fn in_conflict() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.project.write("notes/SKILL.md", skill_text("notes") + "top\n\nmiddle\n\nend\n");
    sandbox.manifest("skills.notes = './notes'").apply();
    sandbox.home.edit(INSTALLED, "top\n\nmiddle", "TOP\n\nours");
    sandbox.project.edit("notes/SKILL.md", "middle\n\nend", "theirs\n\nEND");
    sandbox
}

#[track_caller]
fn assert_settled(sandbox: &Sandbox, middle: &str) {
    assert_eq!(
        sandbox.home.read(INSTALLED),
        skill_text("notes") + &format!("TOP\n\n{middle}\n\nEND\n")
    );
    assert_eq!(sandbox.project.read("notes/SKILL.md"), sandbox.home.read(INSTALLED));
    sandbox.assert_plan(&[]);
}

#[test]
fn a_plan_shows_both_sides() {
    in_conflict().run("plan --diff").code(0).golden("conflict-both-sides");
}

#[test]
fn a_flag_settles_only_the_overlap_and_a_copy_is_kept() {
    for (flag, middle) in [("--ours", "ours"), ("--theirs", "theirs"), ("--union", "theirs\nours")]
    {
        let sandbox = in_conflict();
        sandbox.run(&format!("merge notes {flag}")).code(0).says("Rescued");
        assert_settled(&sandbox, middle);
        assert!(!sandbox.home.dir(".hermesctl/rescued").files_with("TOP\n\nours").is_empty());
        sandbox.run("merge").code(0).says("Nothing to merge");
    }
}

#[test]
fn without_a_terminal_or_a_flag_it_merges_what_it_can_and_names_the_rest() {
    let sandbox = in_conflict();
    let before = sandbox.home.read(INSTALLED);
    sandbox.project.write("soul.md", "a\n\nb\n").append("hermes.toml", "\nsoul = 'soul.md'");
    sandbox.run("apply --yes").code(2);
    sandbox.home.edit("SOUL.md", "a", "A");
    sandbox.project.edit("soul.md", "b", "B");
    let report = sandbox.run("merge --format json").code(2).says("--union").json();
    assert_eq!(report["left"][0]["address"], "skill.notes");
    assert_eq!([sandbox.home.read("SOUL.md"), sandbox.project.read("soul.md")], ["A\n\nB\n"; 2]);
    assert_eq!(sandbox.home.read(INSTALLED), before);
    sandbox.run("merge skill.nodes").code(1).says("declares no `skill.nodes`");
    sandbox.run("merge --ours --theirs").code(1);
}

#[test]
fn on_a_terminal_the_editor_gets_the_markers_and_the_home_never_does() {
    let mut sandbox = in_conflict();
    let before = sandbox.home.read(INSTALLED);
    sandbox.root.write(
        "editor",
        "printf 'Script? '; read script; sed \"$script\" \"$1\" > \"$1.new\"; mv \"$1.new\" \"$1\"",
    );
    sandbox.env("TERM", "xterm").env("EDITOR", "sh ../editor");
    let edit =
        |script| sandbox.on_terminal("merge").wait_for("Script? ").type_line(script).finish();
    edit("").code(2);
    edit("s/^ours/half done/")
        .code(2)
        .says("still has conflict markers")
        .says("what you saved is kept in");
    assert_eq!(sandbox.root.dir("tmp").files_with("half done").len(), 1);
    assert_eq!(sandbox.home.read(INSTALLED), before);
    edit("/^[<=>]/d; /^theirs/d; s/^ours/by hand/").code(0);
    assert_settled(&sandbox, "by hand");
}

#[test]
fn gits_merge_tool_is_used_where_one_is_set() {
    let sandbox = in_conflict();
    let tool = "grep -q middle $BASE && grep -q theirs $REMOTE && sed s/ours/tooled/ $LOCAL | sed s/^end/END/ > $MERGED";
    sandbox.user.append(
        ".gitconfig",
        &format!(
            "[merge]\ntool = mine\n[mergetool \"mine\"]\ncmd = {tool}\ntrustExitCode = true\n"
        ),
    );
    sandbox.on_terminal("merge").finish().code(0);
    assert_settled(&sandbox, "tooled");
}

#[test]
fn a_conflict_that_is_merged_by_hand_in_the_home_can_be_adopted() {
    for middle in ["ours\ntheirs", "theirs\nours"] {
        let sandbox = in_conflict();
        sandbox.home.edit(INSTALLED, "ours", middle);
        sandbox.run("adopt skill.notes").code(0);
        sandbox.apply();
        assert_settled(&sandbox, middle);
    }
    // One that is reworded cannot be told from one that is not merged.
    let sandbox = in_conflict();
    sandbox.home.edit(INSTALLED, "ours", "both in one");
    sandbox.run("adopt skill.notes").code(1).says("if you have merged it by hand, add `--ours`");
    sandbox.run("merge skill.notes --ours").code(0);
    assert_settled(&sandbox, "both in one");
}

#[test]
fn two_skills_that_share_only_their_name_can_be_joined() {
    let sandbox = Sandbox::new();
    let text =
        |word: &str| format!("---\nname: notes\ndescription: {word}\n---\n\n# Notes\n\n- {word}\n");
    sandbox.project.write("notes/SKILL.md", text("theirs"));
    sandbox.home.write(INSTALLED, text("ours")).write("skills/notes/more.md", "more");
    sandbox.manifest("skills.notes = './notes'").run("merge --union").code(0);
    assert_eq!(sandbox.project.read("notes/SKILL.md"), text("theirs") + "- ours\n");
    assert!(sandbox.project.exists("notes/more.md"));
    sandbox.assert_plan(&[]);
}

#[test]
fn a_record_that_both_sides_changed_needs_a_side() {
    let sandbox = Sandbox::new();
    sandbox.manifest("mcp.docs.command = 'first'").apply();
    sandbox.home.edit("config.yaml", "first", "ours");
    sandbox.manifest("mcp.docs.command = 'theirs'");
    sandbox.run("merge --union").code(2).says("choose one version with `--ours` or `--theirs`");
    sandbox.run("merge --ours").code(0).says("Rescued");
    assert!(sandbox.project.read("hermes.toml").contains("ours"));
    sandbox.assert_plan(&[]);
}
