//! A machine on which random things happen, and what must hold after each.

use super::refusals;
use super::things::{SOURCES, THINGS, Thing};
use crate::support::{Outcome, Sandbox};

/// Skills that only `add` and `remove` declare.
const EXTRAS: [&str; 3] = ["extra-a", "extra-b", "extra-c"];

pub struct World {
    sandbox: Sandbox,
    random: fastrand::Rng,
    /// Each is a unique word, and was written by somebody other than hermesctl.
    work: Vec<String>,
    log: Vec<String>,
}

impl World {
    /// Everything is declared and applied.
    pub fn new(seed: u64) -> Self {
        let sandbox = Sandbox::new();
        let repo = sandbox.repo("acme/skills");
        for name in EXTRAS.into_iter().chain(["remote"]) {
            repo.skill(name, name);
        }
        repo.commit();
        let project = &sandbox.project;
        project.skill("local", "local").skill("all/member", "member").skill("shared", "shared");
        project.write("hello/plugin.yaml", "name: hello\n").write("hello/__init__.py", "# hi\n");
        project
            .write("soul.md", "Be brief.\n")
            .write("run.sh", "true\n")
            .write("user.md", "Tea.\n");

        let random = fastrand::Rng::with_seed(seed);
        let log = vec![format!("seed {seed}")];
        let mut world = Self { sandbox, random, work: Vec::new(), log };
        world.reset_manifest();
        for thing in THINGS {
            world.declare(thing, thing.declarations[0]);
        }
        world.sandbox.apply();
        world
    }

    pub fn step(&mut self) {
        match self.random.u8(..24) {
            0..4 => self.redeclare(),
            4 => self.change_source(),
            5 if self.random.bool() => self.reset_manifest(),
            5..12 => self.edit_by_hand(),
            12..16 => self.apply(),
            16 => self.import(),
            17..22 => {
                let line = self.any_command();
                self.run(&line);
            }
            _ => self.run_several_at_once(),
        }
        self.assert_nothing_lost();
    }

    fn pick<'a, T>(&mut self, choices: &'a [T]) -> &'a T {
        &choices[self.random.usize(..choices.len())]
    }

    #[track_caller]
    fn check(&self, holds: bool, what: &str) {
        assert!(holds, "{what}\n{}", self.log.join("\n"));
    }

    /// As a person would. What they overwrite, they still have in git.
    fn save(&mut self, file: &str, text: String) {
        let project = &self.sandbox.project;
        if project.exists(file) {
            self.sandbox.root.write(&format!("git/{}", self.log.len()), project.read(file));
        }
        project.write(file, &text);
        self.log.push(format!("save {file}: {text}"));
    }

    /// Drops what `add` and `adopt` have declared at the top.
    fn reset_manifest(&mut self) {
        let files: Vec<_> = THINGS.iter().map(|thing| format!("{}.toml", thing.name)).collect();
        let unmanaged = self.pick(&["keep", "keep", "remove"]);
        self.save(
            "hermes.toml",
            format!("include = {files:?}\npolicy.unmanaged = '{unmanaged}'\n"),
        );
    }

    fn declare(&mut self, thing: &Thing, text: &str) {
        self.save(&format!("{}.toml", thing.name), text.replace("MARK", &thing.mark()) + "\n");
    }

    fn redeclare(&mut self) {
        for _ in 0..3 {
            let thing = self.pick(THINGS);
            let text = if self.random.u8(..3) == 0 { "" } else { *self.pick(thing.declarations) };
            self.declare(thing, text);
        }
    }

    fn change_source(&mut self) {
        let (file, work) = (self.pick(&SOURCES), self.new_word());
        self.sandbox.project.append(file, &format!("# {work}\n"));
        self.log.push(format!("write {work} to the source {file}"));
        self.work.push(work);
    }

    fn new_word(&self) -> String {
        format!("work{:04}", self.log.len())
    }

    fn edit_by_hand(&mut self) {
        for _ in 0..2 {
            let (thing, work) = (self.pick(THINGS), self.new_word());
            if thing.add_work(&self.sandbox.home, &work, &mut self.random) {
                self.log.push(format!("write {work} to {}", thing.name));
                self.work.push(work);
            }
        }
    }

    /// Adopts what was edited more often than not.
    fn adopt_line(&mut self) -> String {
        let edited = |thing: &&Thing| {
            self.log
                .iter()
                .rev()
                .take(20)
                .any(|line| line.ends_with(&format!(" to {}", thing.name)))
        };
        let mut choices: Vec<&Thing> = THINGS.iter().filter(edited).collect();
        choices.push(self.pick(THINGS));
        let thing = *self.pick(&choices);
        // A list member or a paired user is named by the word that it is.
        let member = self.log.iter().rev().find_map(|line| {
            line.strip_prefix("write ")?.strip_suffix(&format!(" to {}", thing.name))
        });
        let member = member.unwrap_or("old");
        match thing.name {
            "disabled" => format!("adopt {}.{member}", thing.address),
            "external" | "trusted" => format!("adopt {}./{member}", thing.address),
            "pairing" => format!("adopt {}/{member}", thing.address),
            _ => format!("adopt {}", thing.address),
        }
    }

    fn any_command(&mut self) -> String {
        match self.random.u8(..12) {
            0..4 => self.adopt_line(),
            4 | 5 => format!("add acme/skills/{}", self.pick(&EXTRAS)),
            6 => format!("remove {}", self.pick(&["extra-a", "extra-b", "local", "remote"])),
            7 => "vendor".into(),
            8 => format!("gc --keep {}", self.random.u8(1..4)),
            9 => "apply --yes".into(),
            _ => format!("rollback --yes {}", self.pick(&["", "--force", "1", "0 --force"])),
        }
    }

    /// A failure must have a reason that is true, and must leave the repository as it was.
    fn run(&mut self, line: &str) -> Outcome {
        let project = self.sandbox.project.snapshot();
        let outcome = self.sandbox.run(&format!("{line} --format json"));
        self.log.push(format!("$ {line}\n{outcome}"));
        if !matches!(outcome.status, Some(0 | 2)) {
            let refusal = refusals::find(line, &outcome);
            let is_true = refusal.is_some_and(|refusal| (refusal.is_true)(&self.sandbox, line));
            self.check(is_true, "it failed for no good reason");
            let changes = project.changes();
            self.check(changes.iter().all(String::is_empty), &format!("it changed {changes:?}"));
        }
        outcome
    }

    /// Here a reason may have been true only for a moment. An `add` that succeeds must still count.
    fn run_several_at_once(&mut self) {
        let lines = [self.any_command(), self.any_command(), self.any_command()];
        let spawn = |line| self.sandbox.command(&format!("{line} --format json")).spawn().unwrap();
        let children: Vec<_> = lines.iter().map(spawn).collect();
        let outcomes: Vec<_> = children.into_iter().map(|child| self.sandbox.wait(child)).collect();
        for (line, outcome) in lines.iter().zip(&outcomes) {
            self.log.push(format!("$ {line} &\n{outcome}"));
        }
        for (line, outcome) in lines.iter().zip(&outcomes) {
            if !matches!(outcome.status, Some(0 | 2)) {
                let met_another =
                    matches!(outcome.json()["error"]["code"].as_str(), Some("busy" | "stale"));
                let is_known = met_another || refusals::find(line, outcome).is_some();
                self.check(is_known, &format!("`{line}` failed for no good reason"));
            } else if let Some(name) = line.strip_prefix("add acme/skills/")
                && !lines.contains(&format!("remove {name}"))
            {
                let is_declared = self.sandbox.project.read("hermes.toml").contains(name);
                self.check(is_declared, &format!("`{line}` was undone"));
            }
        }
    }

    fn apply(&mut self) {
        let line = self.pick(&["apply --yes", "apply --yes", "apply --yes --force"]);
        self.run(line);
        let home = self.sandbox.home.snapshot();
        let second = self.run("apply --yes").json();
        // SQLite's readers touch its index.
        let mut changes = home.changes();
        changes.retain(|path| !path.is_empty() && !path.starts_with("kanban.db-"));
        self.check(second["applied"] == 0 && changes.is_empty(), &format!("wrote {changes:?}"));
    }

    /// The copies are removed again, so that they cannot stand in for work that is lost later.
    fn import(&mut self) {
        let outcome = self.run("init --from-home --file ../imported/hermes.toml");
        self.check(outcome.status == Some(0), "the home could not be imported");
        self.run("plan --file ../imported/hermes.toml");
        self.sandbox.root.remove("imported");
    }

    /// Stored trees and generations do not count: work must be where a person can find it.
    fn assert_nothing_lost(&self) {
        let root = &self.sandbox.root;
        let is_hidden = |file: &str| {
            file.starts_with("github/")
                || file.starts_with("cache/")
                || (file.contains("hermesctl/") && !file.contains("/rescued/"))
        };
        let mut text = String::new();
        for file in root.files().iter().filter(|file| !is_hidden(file)) {
            text += &String::from_utf8_lossy(&root.bytes(file));
        }
        for work in &self.work {
            self.check(text.contains(work), &format!("lost `{work}`"));
        }
    }
}
