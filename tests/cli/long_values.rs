//! Values that are too long for one line of a plan, and that differ in their middle.

use crate::support::Sandbox;

fn tools(middle: &str) -> String {
    let ends = "'browser', 'clarify', 'code_execution', 'cronjob', 'delegation'";
    let more = "'session_search', 'skills', 'terminal', 'todo', 'vision', 'web'";
    format!("config.platform_toolsets.cli = [{ends}, {middle}, {more}]")
}

#[test]
fn a_list_shows_the_members_that_come_and_go() {
    let sandbox = Sandbox::new();
    sandbox.manifest(&tools("'file', 'memory'")).apply();
    sandbox.manifest(&tools("'image_gen', 'memory'"));
    sandbox.run("plan").code(0).says("adds image_gen; drops file");
    sandbox.run("plan --diff").code(0).says("-- file").says("+- image_gen");
    sandbox.manifest(&tools("'memory', 'file'"));
    sandbox.run("plan").code(0).says("the same members in another order");
}

#[test]
fn a_text_shows_where_its_two_sides_part() {
    let filler = "Be brief and be kind. ".repeat(5);
    let prompt =
        |word: &str| format!("config.agent.system_prompt = '{filler}Say {word}. {filler}'");
    let sandbox = Sandbox::new();
    sandbox.manifest(&prompt("yes")).apply();
    sandbox.manifest(&prompt("no"));
    sandbox.run("plan").code(0).says("Say yes.").says("Say no.");
}
