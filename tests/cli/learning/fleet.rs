//! Three to five machines learn and sync in a random order, with pushes that race and runs that are
//! killed.

use std::collections::{BTreeMap, BTreeSet};

use crate::support::Outcome;
use crate::support::team::{Machine, Team};

const STEPS: usize = 40;
/// Few, so that two machines often make a skill of one name.
const SKILLS: [&str; 4] = ["runbook", "alpha", "beta", "gamma"];
const MEMORIES: [&str; 2] = ["USER.md", "MEMORY.md"];

struct Fleet {
    team: Team,
    machines: Vec<Machine>,
    random: fastrand::Rng,
    /// Each line that an agent wrote is one of these words.
    written: BTreeSet<String>,
    /// Those that an agent had before it, and deleted or replaced.
    deleted: BTreeSet<String>,
    log: Vec<String>,
}

/// `HERMESCTL_TEST_SEEDS` asks for more runs than the usual few.
#[test]
fn every_line_ends_on_every_machine_once() {
    let seeds = std::env::var("HERMESCTL_TEST_SEEDS").map_or(3, |seeds| seeds.parse().unwrap());
    for seed in 0..seeds {
        let mut fleet = Fleet::new(seed);
        for _ in 0..STEPS {
            fleet.step();
        }
        fleet.settle();
        fleet.assert_converged();
    }
}

fn words_in(text: &str) -> impl Iterator<Item = String> {
    text.split_whitespace().filter(|word| word.starts_with("lesson")).map(str::to_owned)
}

/// Each skill's text, and each memory's entries in a fixed order.
fn knowledge(machine: &Machine) -> BTreeMap<&'static str, String> {
    let mut texts = BTreeMap::new();
    for name in SKILLS.into_iter().filter(|name| machine.home.exists(&format!("skills/{name}"))) {
        texts.insert(name, machine.home.read(&format!("skills/{name}/SKILL.md")));
    }
    for file in MEMORIES {
        let mut entries = machine.memories(file);
        entries.sort();
        texts.insert(file, entries.join("\n"));
    }
    texts
}

impl Fleet {
    fn new(seed: u64) -> Self {
        let team = Team::new();
        let machines =
            (0..3 + seed % 3).map(|number| team.machine(&format!("m{number}"))).collect();
        let (random, log) = (fastrand::Rng::with_seed(seed), vec![format!("seed {seed}")]);
        Self { team, machines, random, written: BTreeSet::new(), deleted: BTreeSet::new(), log }
    }

    #[track_caller]
    fn check(&self, holds: bool, what: &str) {
        assert!(holds, "{what}\n{}\n{what}", self.log.join("\n"));
    }

    fn step(&mut self) {
        let index = self.random.usize(..self.machines.len());
        match self.random.u8(..20) {
            0..7 => self.change_skill(index),
            7..10 => self.change_memory(index),
            10..15 => _ = self.sync(index),
            15..18 => self.kill_a_sync(index),
            _ => self.race(),
        }
    }

    fn new_word(&mut self) -> String {
        let word = format!("lesson{:03}", self.written.len());
        self.written.insert(word.clone());
        word
    }

    fn change_skill(&mut self, index: usize) {
        let (name, choice) = (SKILLS[self.random.usize(..SKILLS.len())], self.random.u8(..10));
        let path = format!("skills/{name}/SKILL.md");
        if !self.machines[index].home.exists(&path) {
            self.machines[index].create_skill(name, 1);
        } else if choice == 0 {
            self.deleted.extend(words_in(&self.machines[index].home.read(&path)));
            self.machines[index].delete_skill(name);
            return self.log.push(format!("m{index} deletes {name}"));
        }
        let (word, text) = (self.new_word(), self.machines[index].home.read(&path));
        let old = words_in(&text).next().filter(|_| choice == 1);
        let text = match &old {
            Some(old) => text.replace(old, &word),
            None if choice < 5 => {
                text.replace(&format!("# {name}\n"), &format!("# {name}\n- {word}\n"))
            }
            None => format!("{text}- {word}\n"),
        };
        self.log.push(format!("m{index} writes {word} in {name}, in place of {old:?}"));
        self.deleted.extend(old);
        self.machines[index].home.write(&path, text);
    }

    fn change_memory(&mut self, index: usize) {
        let (file, word, replaces) =
            (MEMORIES[self.random.usize(..2)], self.new_word(), self.random.u8(..3) == 0);
        let mut old = None;
        self.machines[index].edit_memories(file, |entries| {
            old = if replaces { entries.pop() } else { None };
            entries.push(word.clone());
        });
        self.log.push(format!("m{index} remembers {word}, in place of {old:?}"));
        self.deleted.extend(old);
    }

    /// Returns whether it reported a conflict. Nothing else may keep it from succeeding.
    fn judge(&mut self, index: usize, outcome: Outcome) -> bool {
        self.log.push(format!("m{index} syncs: {outcome}"));
        let has_conflict =
            outcome.status == Some(2) && outcome.stdout.contains("hermesctl merge skill.");
        self.check(outcome.status == Some(0) || has_conflict, "a sync failed");
        self.machines[index].assert_checkout_is_clean();
        has_conflict
    }

    fn sync(&mut self, index: usize) -> bool {
        let outcome = self.machines[index].sync();
        self.judge(index, outcome)
    }

    fn kill_a_sync(&mut self, index: usize) {
        let (machine, fault) = (&self.machines[index], format!("crash:{}", self.random.u8(1..70)));
        let outcome = machine.finish(machine.command("sync --yes").env("HERMESCTL_FAULT", &fault));
        self.log.push(format!("m{index} syncs with {fault}: {outcome}"));
    }

    fn race(&mut self) {
        (0..self.machines.len()).for_each(|index| self.change_memory(index));
        let children = Vec::from_iter(
            self.machines.iter().map(|machine| machine.command("sync --yes").spawn().unwrap()),
        );
        for (index, child) in children.into_iter().enumerate() {
            let outcome = self.machines[index].wait(child);
            self.judge(index, outcome);
        }
    }

    /// A person settles each reported conflict by keeping both sides. One round then gets every
    /// lesson to the repository, and the next one to every machine.
    fn settle(&mut self) {
        for _ in 0..2 {
            for index in 0..self.machines.len() {
                if self.sync(index) {
                    let outcome = self.machines[index].run("merge --union").code(0);
                    self.log.push(format!("m{index} merges: {outcome}"));
                    let has_conflict = self.sync(index);
                    self.check(!has_conflict, "a conflict outlived its merge");
                }
            }
        }
    }

    fn assert_converged(&self) {
        let first = knowledge(&self.machines[0]);
        let words = Vec::from_iter(first.values().flat_map(|text| words_in(text)));
        for word in &self.written {
            let times = words.iter().filter(|other| *other == word).count();
            self.check(
                times == 1 || (times == 0 && self.deleted.contains(word)),
                &format!("{word} is there {times} times: {first:#?}"),
            );
        }
        let tip = self.team.git("rev-parse main");
        for machine in &self.machines {
            self.check(
                knowledge(machine) == first,
                &format!("{} differs: {:#?} {first:#?}", machine.host, knowledge(machine)),
            );
            let home = machine.home.snapshot();
            machine.sync().code(0);
            home.assert_unchanged();
            machine.assert_plan(&[]);
            assert_eq!(
                [self.team.git("rev-parse main"), machine.git("rev-parse HEAD")],
                [&*tip; 2]
            );
        }
    }
}
