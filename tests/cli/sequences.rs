//! Random sequences of manifest changes, hand edits, applies, adoptions and rollbacks.

use std::collections::BTreeMap;

use crate::support::{Sandbox, skill_text};

const NAMES: [&str; 3] = ["local", "other", "remote"];
const STEPS: usize = 40;

struct World {
    sandbox: Sandbox,
    random: fastrand::Rng,
    declared: BTreeMap<&'static str, String>,
    unmanaged: &'static str,
    /// Each is unique, and was written by somebody other than hermesctl.
    work: Vec<String>,
    log: Vec<String>,
}

impl World {
    fn new(seed: u64) -> Self {
        let sandbox = Sandbox::new();
        let repo = sandbox.repo("acme/skills");
        repo.skill("remote", "remote");
        repo.commit();
        sandbox.project.skill("local", "local").skill("other", "other").write("soul.md", "soul\n");
        sandbox.manifest("");
        let (declared, work, log) = Default::default();
        Self {
            sandbox,
            random: fastrand::Rng::with_seed(seed),
            declared,
            unmanaged: "keep",
            work,
            log,
        }
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn run(&mut self, line: &str, allowed: &[i32]) -> crate::support::Outcome {
        let outcome = self.sandbox.run(line);
        self.log.push(format!("$ {line}\n{outcome}"));
        assert!(
            outcome.status.is_some_and(|code| allowed.contains(&code)),
            "{}",
            self.log.join("\n")
        );
        outcome
    }

    fn redeclare(&mut self) {
        let name = self.pick(&NAMES);
        let source =
            if name == "remote" { "acme/skills/remote".into() } else { format!("./{name}") };
        let (category, on_edit) =
            (self.pick(&["", "", "a", "b/c"]), self.pick(&["stop", "merge", "overwrite"]));
        let entry = format!(
            "{name} = {{ source = '{source}', category = '{category}', on_edit = '{on_edit}' }}\n"
        );
        match self.random.u8(..5) {
            0 => drop(self.declared.remove(name)),
            _ => drop(self.declared.insert(name, entry)),
        }
        self.unmanaged = self.pick(&[self.unmanaged, self.unmanaged, "keep", "remove"]);
        let soul = self.pick(&["soul = 'soul.md'", "soul = 'soul.md'", ""]);
        let skills: String = self.declared.values().cloned().collect();
        let text = format!("{soul}\npolicy.unmanaged = '{}'\n[skills]\n{skills}", self.unmanaged);
        self.sandbox.manifest(&text);
        self.log.push(text);
    }

    fn change_source(&mut self) {
        let file = self.pick(&["local/SKILL.md", "other/SKILL.md", "soul.md"]);
        self.sandbox.project.append(file, &format!("upstream {}\n", self.log.len()));
        self.log.push(format!("change {file}"));
    }

    fn edit_by_hand(&mut self) {
        let (work, name) = (format!("work {};", self.log.len()), self.pick(&NAMES));
        let mut files = self.sandbox.home.dir("skills").files();
        files.retain(|file| file.ends_with(&format!("{name}/SKILL.md")));
        let dir = format!(
            "skills/{}",
            files.first().map_or(name, |file| file.trim_end_matches("/SKILL.md"))
        );
        let file = match self.random.u8(..5) {
            0 => "SOUL.md".to_owned(),
            1 | 2 if !files.is_empty() => format!("{dir}/{}.md", self.log.len()),
            _ => format!("{dir}/SKILL.md"),
        };
        let home = &self.sandbox.home;
        let old = if home.exists(&file) { home.read(&file) } else { skill_text(name) };
        home.write(&file, format!("{old}{work}\n"));
        self.log.push(format!("write {work} to {file}"));
        self.work.push(work);
    }

    fn apply(&mut self) {
        let line = self.pick(&["apply --yes", "apply --yes", "apply --yes --force"]);
        self.run(line, &[0, 2]);
        let home = self.sandbox.home.snapshot();
        let second = self.sandbox.run("apply --yes --format json").json();
        assert!(second["applied"] == 0 && home.changes().is_empty(), "{}", self.log.join("\n"));
    }

    fn step(&mut self) {
        match self.random.u8(..12) {
            0..3 => self.redeclare(),
            3 => self.change_source(),
            4..7 => self.edit_by_hand(),
            7..10 => self.apply(),
            10 => {
                let address = self.pick(&["skill.local", "skill.other", "skill.remote", "soul"]);
                self.run(&format!("adopt {address}"), &[0, 1]);
            }
            _ => {
                let line =
                    self.pick(&["rollback --yes", "rollback --yes --force", "rollback 1 --yes"]);
                self.run(line, &[0, 1, 2]);
            }
        }
    }

    /// Stored trees do not count: work must be where a person can find it.
    fn assert_nothing_lost(&self) {
        let root = &self.sandbox.root;
        let is_findable = |file: &String| !file.ends_with(".pack") && !file.starts_with("github/");
        let files = root.files().into_iter().filter(is_findable);
        let text: String =
            files.map(|file| String::from_utf8_lossy(&root.bytes(&file)).into_owned()).collect();
        for work in &self.work {
            assert!(text.contains(work), "lost `{work}`\n{}", self.log.join("\n"));
        }
    }
}

/// `HERMESCTL_TEST_SEEDS` asks for more sequences than the usual few.
#[test]
fn no_work_is_lost_and_a_second_apply_is_empty() {
    let seeds = std::env::var("HERMESCTL_TEST_SEEDS").map_or(12, |seeds| seeds.parse().unwrap());
    for seed in 0..seeds {
        let mut world = World::new(seed);
        for _ in 0..STEPS {
            world.step();
            world.assert_nothing_lost();
        }
    }
}
