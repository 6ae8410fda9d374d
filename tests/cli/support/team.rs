//! Several machines that share one repository, which is `origin` to each.

use std::ops::{Deref, DerefMut};

use serde_json::{Value, json};

use super::{Dir, Outcome, Sandbox, skill_text};

/// The skill `runbook` and both memories, all left to the agents.
pub const LEARNING: &str = "\
[skills]
runbook = { source = './skills/runbook', learn = true }

[memories]
user = 'memories/USER.md'
agent = 'memories/MEMORY.md'

[sync]
adopt = ['skill.*', 'memory.*']
";

pub struct Team {
    /// It has the repositories. Its project is a checkout in which a person edits.
    pub hub: Machine,
    pub origin: Dir,
}

pub struct Machine {
    sandbox: Sandbox,
    pub host: String,
}

impl Deref for Machine {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.sandbox
    }
}

impl DerefMut for Machine {
    fn deref_mut(&mut self) -> &mut Sandbox {
        &mut self.sandbox
    }
}

impl Team {
    /// With [`LEARNING`] committed.
    pub fn new() -> Self {
        let hub = Machine { sandbox: Sandbox::new(), host: "hub".into() };
        let origin = hub.root.dir("origin.git");
        hub.git(&format!("init --quiet --bare --initial-branch=main {}", origin.display()));
        hub.git("init --quiet --initial-branch=main");
        hub.git(&format!("remote add origin {}", origin.display()));
        let runbook =
            skill_text("runbook") + "\n## Pitfalls\n\n- Check the date.\n\n## Steps\n\n1. Look.\n";
        hub.project.write("skills/runbook/SKILL.md", runbook).write("hermes.toml", LEARNING);
        hub.project.write("memories/USER.md", "Likes tea.\n").write("memories/MEMORY.md", "");
        hub.commit();
        hub.git("push --quiet --set-upstream origin main");
        Self { hub, origin }
    }

    /// A person changes the repository, and pushes that.
    pub fn change(&self, change: impl FnOnce(&Machine)) {
        self.hub.git("pull --quiet --ff-only");
        change(&self.hub);
        self.hub.commit();
        self.hub.git("push --quiet");
    }

    /// A machine with nothing on it, for which GitHub is the hub's.
    pub fn bare_machine(&self, host: &str) -> Machine {
        let sandbox = Sandbox::new();
        sandbox.root.symlink("github", self.hub.root.mkdir("github").0);
        Machine { sandbox, host: host.into() }
    }

    /// A machine that has been set up with one `sync`.
    pub fn machine(&self, host: &str) -> Machine {
        let machine = self.bare_machine(host);
        machine.run(&format!("sync --yes --file . {}", self.origin.display())).code(0);
        machine
    }

    /// Runs git in the shared repository.
    #[track_caller]
    pub fn git(&self, line: &str) -> String {
        self.hub.git(&format!("-C {} {line}", self.origin.display()))
    }

    /// Has the shared repository run a script before it takes a push.
    pub fn before_push(&self, script: &str) {
        self.origin
            .write("hooks/pre-receive", format!("#!/bin/sh\n{script}\n"))
            .chmod("hooks/pre-receive", 0o755);
    }
}

impl Machine {
    pub fn run(&self, line: &str) -> Outcome {
        self.sandbox.run(&format!("{line} --host {}", self.host))
    }

    pub fn sync(&self) -> Outcome {
        self.run("sync --yes")
    }

    pub fn try_git(&self, line: &str) -> Outcome {
        self.finish(self.tool("git").args(line.split_whitespace()).env("GIT_EDITOR", "true"))
    }

    /// Runs git in the checkout, which must succeed, and gives its trimmed output.
    #[track_caller]
    pub fn git(&self, line: &str) -> String {
        self.try_git(line).code(0).stdout.trim().to_owned()
    }

    #[track_caller]
    pub fn commit(&self) {
        self.git("add --all");
        self.git("commit --quiet --message change");
    }

    #[track_caller]
    pub fn assert_checkout_is_clean(&self) {
        assert_eq!(self.git("status --porcelain"), "");
    }

    pub fn runbook(&self) -> String {
        self.home.read("skills/runbook/SKILL.md")
    }

    /// As the agent would, under the runbook's first heading.
    pub fn add_pitfall(&self, text: &str) {
        self.home.edit(
            "skills/runbook/SKILL.md",
            "\n\n## Steps",
            &format!("\n- {text}\n\n## Steps"),
        );
    }

    /// Changes Hermes's usage records.
    pub fn edit_usage(&self, change: impl FnOnce(&mut Value)) {
        let path = "skills/.usage.json";
        let mut usage = if self.home.exists(path) { self.home.json(path) } else { json!({}) };
        change(&mut usage);
        self.home.write(path, usage.to_string());
    }

    /// As the background review leaves it, after so many uses.
    pub fn create_skill(&self, name: &str, uses: u32) {
        self.home.skill(&format!("skills/{name}"), name);
        self.edit_usage(|usage| usage[name] = json!({ "created_by": "agent", "use_count": uses }));
    }

    /// As Hermes does it.
    pub fn delete_skill(&self, name: &str) {
        self.home.remove(&format!("skills/{name}"));
        self.edit_usage(|usage| drop(usage.as_object_mut().unwrap().remove(name)));
    }

    /// `file` is `USER.md` or `MEMORY.md`.
    pub fn memories(&self, file: &str) -> Vec<String> {
        let text = self.home.read(&format!("memories/{file}"));
        text.split("\n§\n").filter(|entry| !entry.is_empty()).map(str::to_owned).collect()
    }

    pub fn edit_memories(&self, file: &str, change: impl FnOnce(&mut Vec<String>)) {
        let mut entries = self.memories(file);
        change(&mut entries);
        self.home.write(&format!("memories/{file}"), entries.join("\n§\n"));
    }
}
