//! Every command that `plan` or `review` advises works, however odd the home is.

use crate::support::{Sandbox, skill_text};

fn applied() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.project.skill("notes", "notes").skill("shared", "shared");
    sandbox.project.write("own/SKILL.md", skill_text("own") + "line\n");
    let skills = "[skills]\nnotes = './notes'\nown = { source = './own', learn = true }\n";
    sandbox.manifest(&format!("policy.unmanaged = 'report'\nvolumes.team = {{ path = '../volume', skills.shared = './shared' }}\n{skills}"));
    sandbox.apply();
    sandbox
}

type Oddity = fn(&Sandbox);

const ODDITIES: [(&str, Oddity); 11] = [
    ("an undeclared link", |it| {
        _ = it.home.symlink("skills/linked", it.user.skill("real", "linked").join("real"))
    }),
    ("a link in a skill's place", |it| {
        it.home.remove("skills/notes").symlink(
            "skills/notes",
            it.user.skill("real", "notes").append("real/SKILL.md", "x").join("real"),
        );
    }),
    ("a link inside a skill", |it| {
        _ = it
            .home
            .symlink("skills/notes/outside.md", it.user.write("outside.md", "x").join("outside.md"))
    }),
    ("a duplicate name", |it| _ = it.home.skill("skills/work/twin", "notes")),
    ("a duplicate directory", |it| {
        _ = it.home.skill("skills/one/twin", "one").skill("skills/two/twin", "two")
    }),
    ("an edit in a volume", |it| _ = it.root.append("volume/shared/SKILL.md", "x")),
    ("a new skill in a volume", |it| _ = it.root.skill("volume/new", "new")),
    ("an edit beside an upgrade", |it| {
        it.home.append("skills/notes/SKILL.md", "x");
        it.project.write("notes/more.md", "y");
    }),
    ("two additions at one place", |it| {
        it.home.append("skills/own/SKILL.md", "ours\n");
        it.project.append("own/SKILL.md", "theirs\n");
    }),
    ("an overlap", |it| {
        it.home.edit("skills/own/SKILL.md", "line", "ours");
        it.project.edit("own/SKILL.md", "line", "theirs");
    }),
    ("a deletion", |it| _ = it.home.remove("skills/own").remove("skills/notes")),
];

#[test]
fn every_advised_command_works() {
    let advice = regex::Regex::new(r"hermesctl ((?:adopt|merge|discard|apply) [^;`\n]+)").unwrap();
    for (name, make) in ODDITIES {
        let odd = || {
            let sandbox = applied();
            make(&sandbox);
            sandbox
        };
        let first = odd();
        let text = first.run("plan").code(0).stdout + &first.run("review").code(0).stdout;
        let commands = std::collections::BTreeSet::from_iter(
            advice.captures_iter(&text).map(|found| found[1].to_owned()),
        );
        assert!(!commands.is_empty(), "{name}: {text}");
        for command in commands {
            let mut sandbox = odd();
            // A person who is shown the markers keeps both sides.
            sandbox.env("GIT_EDITOR", "sed -i.bak '/^[<=>]/d'");
            let line = if command.starts_with("apply") {
                format!("{command} --yes")
            } else {
                command.clone()
            };
            let outcome = sandbox.on_terminal(&line).finish();
            assert!(outcome.status == Some(0), "{name}: {line}\n{outcome}\n{text}");
            let after = sandbox.run("plan").code(0).stdout + &sandbox.run("review").code(0).stdout;
            // The second of two directories with one name takes the address of the first.
            let is_next_twin = name == "a duplicate directory" && after != text;
            assert!(
                is_next_twin || !after.contains(&format!("{command}\n")),
                "{name}: {line} is still advised\n{after}"
            );
        }
    }
}
