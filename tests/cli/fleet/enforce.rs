//! `[enforce]`: no layer can loosen another.

use crate::support::Sandbox;

const COMPANY: &str = "skills.basics = './basics'
[enforce]
allow_sources = ['acme/*']
require = ['skill.basics']
config = { approvals.mode = 'manual' }
licenses = ['MIT', 'Apache-2.0']
waive_dangerous = false
";

fn company() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.project.skill("basics", "basics").write("company.toml", COMPANY);
    sandbox.manifest("include = ['company.toml', 'team.toml']");
    for name in ["acme/skills", "other/skills"] {
        let repo = sandbox.repo(name);
        for (skill, license) in [
            ("free", "license: MIT OR GPL-3.0-only"),
            ("strict", "license: GPL-3.0-only"),
            ("bare", ""),
        ] {
            repo.write(
                &format!("{skill}/SKILL.md"),
                format!("---\nname: {skill}\ndescription: A skill.\n{license}\n---\nText.\n"),
            );
        }
        repo.commit();
    }
    sandbox
}

#[test]
fn a_breach_points_at_both_places_whatever_the_team_enforces_itself() {
    let sandbox = company();
    for (team, rule_line, cause) in [
        (
            "skills.free = 'other/skills/free'\nenforce.allow_sources = ['*/*']",
            3,
            "comes from other/skills",
        ),
        ("skills.basics = false\nenforce.require = []", 4, "required, and is not declared"),
        ("disabled_skills = ['basics']", 4, "turned off"),
        (
            "config.approvals.mode = 'off'\nenforce.config.approvals.mode = 'off'",
            5,
            "another value",
        ),
        ("config.approvals = 'off'", 5, "another value"),
        (
            "profiles.side = { inherit = true, config.approvals.mode = 'off' }",
            5,
            "side:config.approvals.mode",
        ),
        ("skills.strict = 'acme/skills/strict'", 6, "is GPL-3.0-only"),
        ("skills.bare = 'acme/skills/bare'", 6, "is not known"),
        ("policy.waive_dangerous = true\nenforce.waive_dangerous = true", 7, "waive_dangerous"),
    ] {
        sandbox.project.write("team.toml", team);
        let refused = sandbox.run("apply --yes").code(1).says(cause);
        refused.says("team.toml:1").says(&format!("company.toml:{rule_line}"));
    }
    sandbox.project.write("team.toml", "enforce = false");
    sandbox.run("apply --yes").code(1).says("team.toml:1");
    assert!(!sandbox.home.exists(""));
}

#[test]
fn enforced_settings_are_applied_in_every_profile() {
    let sandbox = company();
    sandbox.project.write(
        "team.toml",
        "skills.free = 'acme/skills/free'\nprofiles.side.skills.basics = './basics'",
    );
    sandbox.apply();
    sandbox.home.edit("profiles/side/config.yaml", "manual", "smart");
    sandbox.assert_plan(&[("side:config.approvals.mode", "update")]);
    sandbox.run("adopt side:config.approvals.mode").code(1).says("company.toml:5");
}

#[test]
fn a_breach_on_another_machine_fails_lint_and_diff() {
    let sandbox = company();
    sandbox.project.write("team.toml", "");
    super::commit(&sandbox);
    for team in [
        "hosts.data.config.approvals.mode = 'off'",
        "labels.lab.skills.basics = false",
        "hosts.data.skills.free = 'other/skills/free'",
    ] {
        sandbox.project.write("team.toml", team);
        sandbox.run("lint").code(2).says("against `[enforce]`");
        sandbox.run("diff").code(1).says("against `[enforce]`");
    }
}

#[test]
fn the_machines_own_file_holds_too() {
    let mut sandbox = Sandbox::new();
    sandbox.env("HERMESCTL_ENFORCE", "../rules.toml").manifest("config.approvals.mode = 'off'");
    sandbox.run("plan").code(1).says("rules.toml");
    for rules in [
        "\u{feff}[enforce]\r\nconfig.approvals.mode = 'manual'\r\n",
        "\nconfig.approvals.mode = 'manual'",
    ] {
        sandbox.root.write("rules.toml", rules);
        sandbox.run("plan").code(1).says("hermes.toml:1").says("rules.toml:2");
    }
    for (rules, cause) in [
        ("deny = ['db-cleanup']", "no address"),
        ("deny = ['sha256:12']", "whole digest"),
        ("licenses = ['MTI']", "SPDX"),
        ("version = 2", "upgrade"),
    ] {
        sandbox.root.write("rules.toml", rules);
        sandbox.run("plan").code(1).says(cause);
    }
}
