//! Plants secrets of generated shapes in every kind that can hold text, and then searches all
//! output and every file on the machine.

use fastrand::Rng;
use serde_json::{Value, json};

use super::{assert_confined, assert_kept, report_in_every_way, run_discreetly};
use crate::support::{Sandbox, skill_text};

const SEEDS: [u64; 2] = [1, 2];

/// Where a secret goes, for `§`.
const SHAPES: &[&str] = &[
    "Authorization: Bearer §",
    "Authorization: Basic §",
    "X-Api-Key: §",
    "API_TOKEN=§ serve",
    "export DB_PASS=§;",
    "Server=db; Password=§;",
    "https://me:§@h.example/feed",
    "https://§@h.example/feed",
    "https://h.example/?a=1&token=§",
    "serve --api-key §",
    "curl -u me:§ h.example",
    "ghp_§",
    "sk-ant-§",
];
const WORDS: &[&str] = &["then", "use", "café", "(first)", "a=b", "50%", "and", "日本"];

/// The files of the home in which Hermes needs the values.
const VALUE_FILES: &[&str] = &[
    "user/.hermes/.env",
    "user/.hermes/config.yaml",
    "user/.hermes/cron/jobs.json",
    "user/.hermes/webhook_subscriptions.json",
    "user/.hermes/skill-bundles/",
    "user/.hermes/kanban",
    "user/.hermes/profiles/work/.env",
    "user/.hermes/profiles/work/profile.yaml",
];
/// The files that are copied as they are, each as its source and its place in the home.
const COPIED_FILES: [(&str, &str); 4] = [
    ("notes/SKILL.md", "skills/notes/SKILL.md"),
    ("hello/__init__.py", "plugins/hello/__init__.py"),
    ("soul.md", "SOUL.md"),
    ("run.sh", "scripts/run.sh"),
];

struct Planter {
    random: Rng,
    planted: Vec<String>,
}

impl Planter {
    fn new(seed: u64) -> Self {
        Self { random: Rng::with_seed(seed), planted: Vec::new() }
    }

    /// One line of text, with a new secret among other words.
    fn text(&mut self) -> String {
        let random = &mut self.random;
        let mut secret = String::new();
        for _ in 0..random.usize(12..20) {
            secret.extend([random.uppercase(), random.digit(10), random.lowercase()]);
        }
        let shape = random.choice(SHAPES).unwrap().replace('§', &secret);
        let [before, after] = [(); 2].map(|()| random.choice(WORDS).unwrap());
        self.planted.push(secret);
        format!("Say {before} {shape} {after} end")
    }
}

/// Declares one resource of each kind that has text in its value, with `text` for that.
fn values(mut text: impl FnMut(&str) -> String) -> Value {
    json!({
        "env": { "WORD": text("env") },
        "config": { "agent": { "system_prompt": text("prompt") }, "x": { "list": [text("list")] } },
        "mcp": { "docs": { "command": "x", "args": [text("args")], "env": { "A": text("var") } } },
        "cron": { "digest": { "schedule": "every 1d", "prompt": text("job") } },
        "webhooks": { "ci": { "prompt": text("route"), "deliver_extra": { "a": text("extra") } } },
        "bundles": { "daily": { "skills": ["notes"], "instruction": text("bundle") } },
        "profiles": { "work": { "description": text("profile") } },
        "boards": { "ops": {
            "description": text("board"),
            "tasks": { "audit": { "title": text("title"), "body": text("body") } },
        } },
    })
}

#[test]
fn secrets_in_a_manifest_reach_only_the_files_that_hermes_reads() {
    for seed in SEEDS {
        let (sandbox, mut planter) = (Sandbox::new(), Planter::new(seed));
        let allowed = [VALUE_FILES, &["project/hermes.yaml"]].concat();
        // Created, and then rotated.
        for _ in 0..2 {
            sandbox.project.write("hermes.yaml", values(|_| planter.text()).to_string());
            report_in_every_way(&sandbox, &planter.planted);
            run_discreetly(&sandbox, "apply --yes --diff ../saved-plan.json", &planter.planted);
            sandbox.assert_no_drift();
            assert_confined(&sandbox, &planter.planted, &allowed);
        }
        sandbox.project.write("hermes.yaml", "{}");
        for line in ["apply --yes --diff", "rollback --yes --diff", "gc"] {
            run_discreetly(&sandbox, line, &planter.planted);
        }
        assert_confined(&sandbox, &planter.planted, VALUE_FILES);
        for secret in &planter.planted {
            assert!(!sandbox.home.files_with(secret).is_empty(), "seed {seed}: {secret} is lost");
        }
    }
}

#[test]
fn secrets_in_a_home_reach_no_output_no_state_and_no_repository() {
    for seed in SEEDS {
        let (sandbox, mut planter) = (Sandbox::new(), Planter::new(seed));
        let mut manifest = values(|name| format!("plain_{name}"));
        manifest["skills"] = json!({ "notes": "./notes" });
        manifest["plugins"] = json!({ "hello": "./hello" });
        manifest["soul"] = json!("soul.md");
        manifest["files"] = json!({ "scripts/run.sh": "run.sh" });
        sandbox.project.write("hermes.yaml", manifest.to_string());
        sandbox.project.write("hello/plugin.yaml", "name: hello\n");
        for (source, _) in COPIED_FILES {
            sandbox.project.write(source, skill_text("notes"));
        }
        sandbox.apply();

        for (file, name) in [
            ("config.yaml", "prompt"),
            ("config.yaml", "list"),
            ("config.yaml", "args"),
            ("config.yaml", "var"),
            ("kanban/boards/ops/board.json", "board"),
            ("cron/jobs.json", "job"),
            ("webhook_subscriptions.json", "route"),
            ("webhook_subscriptions.json", "extra"),
        ] {
            let text = planter.text();
            let spelled = if file.ends_with(".yaml") { format!("'{text}'") } else { text };
            sandbox.home.edit(file, &format!("plain_{name}"), &spelled);
        }
        let in_values = planter.planted.clone();
        for (file, name) in [
            (".env", "env"),
            ("skill-bundles/daily.yaml", "bundle"),
            ("profiles/work/profile.yaml", "profile"),
        ] {
            sandbox.home.edit(file, &format!("plain_{name}"), &format!("'{}'", planter.text()));
        }
        for (_, file) in COPIED_FILES {
            sandbox.home.append(file, &format!("{}\n", planter.text()));
        }

        let secrets = &planter.planted;
        report_in_every_way(&sandbox, secrets);
        let project = sandbox.project.snapshot();
        for address in sandbox.actions().keys() {
            let refusal = sandbox.run(&format!("adopt {address}")).code(1).to_string();
            assert!(!secrets.iter().any(|secret| refusal.contains(secret)), "{refusal}");
        }
        project.assert_unchanged();
        run_discreetly(&sandbox, "init --from-home -f ../imported/hermes.toml", secrets);
        run_discreetly(&sandbox, "apply --yes --force --diff", secrets);
        sandbox.assert_no_drift();

        // A file that was edited by hand is rescued whole, secret and all.
        assert_confined(
            &sandbox,
            secrets,
            &[VALUE_FILES, &["user/.hermes/.hermesctl/rescued/"]].concat(),
        );
        assert_confined(&sandbox, &in_values, &["user/.hermes/.env"]);
        assert_kept(&sandbox, &in_values);
        for secret in secrets {
            assert!(!sandbox.home.files_with(secret).is_empty(), "seed {seed}: {secret} is lost");
        }
    }
}
