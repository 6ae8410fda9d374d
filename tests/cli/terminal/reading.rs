//! Long plans: folding, the pager and the prompt.

use super::with_skills;
use crate::support::{Outcome, Sandbox};

#[test]
fn the_first_plan_of_an_imported_home_fits_on_a_screen_and_shows_what_changes() {
    let sandbox = Sandbox::new();
    for number in 0..100 {
        sandbox.home.skill(&format!("skills/s{number}"), &format!("s{number}"));
    }
    sandbox.run("init --from-home").code(0);
    sandbox.project.append("hermes.toml", "\n[config]\ndisplay.compact = true\n");

    let plan = sandbox.run("plan").code(0).says("+ config.display.compact").says("100 skill");
    assert!(plan.stdout.lines().count() + plan.stderr.lines().count() < 12, "{plan}");
    for line in ["plan --list", "plan --diff", "apply --list"] {
        sandbox.run(line).says("= skill.s99");
    }
    assert_eq!(sandbox.actions().len(), 101);
}

#[test]
fn a_long_run_is_folded_but_a_conflict_or_an_overwritten_edit_never_is() {
    let sandbox = with_skills(30);
    sandbox.run("apply --yes").code(0).says("+ 30 × skill").never_says("skill.s29");
    for name in (0..30).map(|index| format!("s{index:02}")) {
        let side = if name.as_str() < "s15" { &sandbox.home } else { &sandbox.project };
        side.append(&format!("skills/{name}/SKILL.md"), "more\n");
    }
    sandbox.run("plan").says("! skill.s14").says("~ 15 × skill").says("`--list`");
    sandbox.run("plan --force").says("~ skill.s14").says("~ 15 × skill");
}

#[test]
fn the_prompt_shows_the_diff_on_request_and_asks_again() {
    let sandbox = with_skills(1);
    sandbox.apply();
    sandbox.project.append("skills/s00/SKILL.md", "a new line\n");
    sandbox.on_terminal("apply").wait_for("[y/N]").finish().code(1).never_says("a new line");
    let asked = sandbox.on_terminal("apply").wait_for("[y/N]").type_line("d").wait_for("[y/N]");
    asked.type_line("y").finish().code(0).says("+a new line").says("Applied 1 change");
}

fn on_screen(sandbox: &Sandbox, line: &str, pager: &str) -> Outcome {
    let mut command = sandbox.command(line);
    command.env("PAGER", pager).env("TERM", "xterm");
    sandbox.on_screen(command, 24).finish()
}

#[test]
fn only_long_text_that_is_there_to_be_read_goes_through_the_pager() {
    let (sandbox, pager) = (with_skills(30), "sed 's/^/paged:/'");
    for line in ["plan --list", "apply --list"] {
        on_screen(&sandbox, line, pager).says("paged:").says("skill.s29");
    }
    on_screen(&sandbox, "plan --list", "no-such-pager").code(0).says("skill.s29");
    on_screen(&sandbox, "plan --list", "").code(0).says("skill.s29");
    on_screen(&sandbox, "plan --list --check", "true").code(2);
    let mut piped = sandbox.command("plan --list");
    sandbox.finish(piped.env("PAGER", pager)).never_says("paged:");
    for line in ["plan", "plan --list --no-pager", "plan --format json", "apply --list --yes"] {
        on_screen(&sandbox, line, pager).code(0).never_says("paged:");
    }
}

#[test]
fn rescued_is_said_of_work_and_not_of_a_claimed_copy() {
    let sandbox = with_skills(2);
    sandbox.home.skill("skills/s00", "s00").skill("skills/s01", "s01");
    sandbox.apply();
    sandbox.project.append("skills/s00/SKILL.md", "upgraded\n");
    sandbox.run("apply --yes").code(0).never_says("Rescued");
    assert_eq!(sandbox.home.dir(".hermesctl/rescued").files().len(), 1);

    sandbox.home.append("skills/s01/SKILL.md", "learned\n");
    sandbox.run("apply --yes --force").code(0).says("Rescued ~/.hermes/.hermesctl/rescued/");
}

#[test]
fn paths_start_at_the_repository_wherever_they_can_still_be_used() {
    let sandbox = with_skills(1);
    sandbox.apply();
    sandbox.home.append("skills/s00/SKILL.md", "learned\n");
    let project = sandbox.project.0.display().to_string();
    sandbox.run("adopt s00").code(0).says(" skills/s00").never_says(&project);

    sandbox.manifest("skills.gone = './gone'\n");
    sandbox.run("plan").code(1).says("[hermes.toml:1:").never_says(&project);
    let mut elsewhere = sandbox.command("plan");
    sandbox.finish(elsewhere.current_dir(&sandbox.user)).code(1).says(&project);
}
