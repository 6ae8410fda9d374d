//! An apply that touches every kind of resource is stopped at each of its steps in turn.

use std::collections::BTreeMap;

use regex::Regex;
use rusqlite::Connection;

use crate::support::{Dir, Sandbox, steps};

const BEFORE: &str = "
taps = ['acme/old']
external_dirs = ['/srv/old']
soul = './soul.md'
env.GONE = 'first secret'
mcp.old.command = 'old-server'
webhooks.old.secret = 'third secret'
pairing.telegram = ['1001']

[skills]
upgraded = './upgraded'
edited = { source = './edited', on_edit = 'overwrite' }
merged = { source = './merged', on_edit = 'merge' }
moved = { source = './moved', category = 'here' }
dropped = { source = './dropped', protect = true }

[plugins]
hello = './hello'

[bundles.old]
skills = ['dropped']

[config]
display.compact = true

[boards.default.tasks]
renamed.title = 'old title'
retired.title = 'retired'

[volumes.team]
path = '../volume'
skills.upgraded = './upgraded'
";

const AFTER: &str = "
taps = ['acme/new']
trusted_project_dirs = ['/src/app']
disabled_skills = ['noisy']
bundled_skills = 'opt-out'
soul = './soul.md'
files.'skins/calm.yaml' = './calm.yaml'
env.KEY = 'second secret'
mcp.new.command = 'new-server'
webhooks.new = { secret = 'fourth secret', skills = ['added'] }
pairing = { telegram = ['1002'], slack = ['U1'] }

[skills]
upgraded = { source = './upgraded', protect = true }
edited = { source = './edited', on_edit = 'overwrite' }
merged = { source = './merged', on_edit = 'merge' }
moved = { source = './moved', category = 'there' }
added = { source = './added', category = 'new' }

[plugins]
hello = './hello'
disk-cleanup = true

[bundles.new]
skills = ['added']

[config]
display.skin = 'calm'

[cron.digest]
schedule = '0 9 * * *'
prompt = 'Sum up'

[profiles.work]
description = 'Works'

[boards.default]
name = 'Main'
tasks.renamed.title = 'new title'
tasks.child = { title = 'child', parents = ['renamed'] }

[volumes.team]
path = '../volume'
skills.upgraded = './upgraded'
";

const SKILLS: [&str; 6] = ["upgraded", "edited", "merged", "moved", "dropped", "added"];
const LOST_EDIT: &str = "an edit that is overwritten";
const SITES: [&str; 2] = ["user/.hermes", "volume"];

/// A home as `BEFORE` leaves it, with edits, and a repository that has moved on to `AFTER`.
fn scene() -> Sandbox {
    let mut sandbox = Sandbox::new();
    // With one thread, step N is the same step in every run.
    sandbox.env("RAYON_NUM_THREADS", "1");
    let project = &sandbox.project;
    for name in SKILLS {
        project.skill(name, name).write(&format!("{name}/notes.md"), "one\n");
    }
    project.write("hello/plugin.yaml", "name: hello\n").write("hello/keys.example", "empty");
    project.write("soul.md", "old").write("calm.yaml", "name: calm\n");
    sandbox.home.write("config.yaml", "# mine\ndisplay:\n  compact: false\n");
    sandbox.manifest(BEFORE).apply();

    sandbox.home.write("skills/edited/mine.md", LOST_EDIT).write("skills/merged/mine.md", "stays");
    sandbox.home.write("plugins/hello/keys", "filled in");
    for name in ["upgraded", "merged"] {
        project
            .append(&format!("{name}/SKILL.md"), "two\n")
            .write(&format!("{name}/notes.md"), "two\n");
    }
    project.write("hello/__init__.py", "").write("soul.md", "new");
    sandbox.manifest(AFTER);
    sandbox
}

fn copy(sandbox: &Sandbox, from: &Dir, to: &Dir) {
    for site in SITES {
        if to.exists(site) {
            to.remove(site);
        }
        to.mkdir(site);
        let mut cp = sandbox.tool("cp");
        sandbox.finish(cp.arg("-pR").arg(from.join(site).join(".")).arg(to.join(site))).code(0);
    }
}

/// Each skill and plugin that Hermes would load, as its files.
fn packages(sandbox: &Sandbox) -> Vec<BTreeMap<String, String>> {
    let areas =
        ["user/.hermes/skills", "user/.hermes/plugins", "volume"].map(|it| sandbox.root.dir(it));
    let mut packages: BTreeMap<_, BTreeMap<_, _>> = BTreeMap::new();
    for area in &areas {
        for file in area.files().into_iter().filter(|file| !file.starts_with('.')) {
            let (dir, name) = file.rsplit_once('/').unwrap();
            packages.entry(area.join(dir)).or_default().insert(name.to_owned(), area.read(&file));
        }
    }
    packages.into_values().collect()
}

/// All that Hermes can see, less times and random ids. Reading it proves that it parses.
fn visible(sandbox: &Sandbox, varying: &Regex) -> BTreeMap<String, String> {
    let mut seen = BTreeMap::new();
    for entry in SITES.iter().flat_map(|site| walkdir::WalkDir::new(sandbox.root.join(site))) {
        let path = entry.unwrap().into_path();
        let name = path.strip_prefix(&sandbox.root).unwrap().to_str().unwrap().to_owned();
        let is_ours = name.contains("/.hermesctl") || name.contains(".hub/hermesctl/");
        let content = match name.rsplit('.').next().unwrap() {
            _ if is_ours || name.contains("kanban.db-") => continue,
            _ if path.is_dir() || name.ends_with("audit.log") => String::new(),
            "db" => tasks(&path),
            "json" => sandbox.root.json(&name).to_string(),
            "yaml" => format!(
                "{:?}",
                serde_yaml::from_str::<serde_yaml::Value>(&sandbox.root.read(&name)).unwrap()
            ),
            _ => sandbox.root.read(&name),
        };
        let content = varying.replace_all(&content, "");
        seen.insert(name.clone(), format!("{:o} {content}", sandbox.root.mode(&name)));
    }
    seen
}

fn tasks(database: &std::path::Path) -> String {
    let sql = "SELECT group_concat(title || status || (SELECT count(*) FROM task_links WHERE child_id = id))
               FROM (SELECT * FROM tasks ORDER BY title)";
    Connection::open(database).unwrap().query_row(sql, [], |row| row.get(0)).unwrap()
}

fn stop_at_every_step(fault: &str, can_exchange: bool) {
    let mut sandbox = scene();
    if !can_exchange {
        sandbox.env("HERMESCTL_NO_EXCHANGE", "1");
    }
    let varying = Regex::new(r#""(\w+_at|id)":("[^"]*"|[\d.]+)"#).unwrap();
    let saved = sandbox.root.dir("saved");
    copy(&sandbox, &sandbox.root, &saved);
    let mut whole = packages(&sandbox);
    sandbox.apply();
    whole.extend(packages(&sandbox));
    let undisturbed = visible(&sandbox, &varying);

    for step in steps() {
        copy(&sandbox, &saved, &sandbox.root);
        let mut apply = sandbox.command("apply --yes");
        let stopped = sandbox.finish(apply.env("HERMESCTL_FAULT", format!("{fault}:{step}")));
        match stopped.status {
            // A clean-up that fails is only a warning.
            Some(0) if stopped.stderr.contains("nothing there is needed") => {}
            Some(0) => return assert!(step > 100, "only {step} steps"),
            status => assert_eq!(status, (fault == "error").then_some(1), "step {step}\n{stopped}"),
        }
        for package in packages(&sandbox) {
            assert!(whole.contains(&package), "step {step} leaves {package:?}");
        }
        visible(&sandbox, &varying);

        let next = sandbox.run("apply --yes");
        assert_eq!(next.status, Some(0), "after step {step}\n{stopped}\n{next}");
        let now = visible(&sandbox, &varying);
        let differing: Vec<_> =
            now.iter().filter(|(path, it)| undisturbed.get(*path) != Some(it)).collect();
        assert!(now == undisturbed, "after step {step}: {differing:#?}\n{stopped}\n{next}");
        let state = sandbox.home.dir(".hermesctl");
        assert_eq!(state.dir("rescued").files_with(LOST_EDIT).len(), 1, "after step {step}");
        assert!(!state.exists("intent.json") && !state.exists("staging"), "after step {step}");
        assert_eq!(sandbox.run("plan --check").status, Some(0), "after step {step}");
    }
}

#[test]
fn a_crash_at_any_step() {
    stop_at_every_step("crash", true);
}

#[test]
fn a_crash_at_any_step_without_exchange() {
    stop_at_every_step("crash", false);
}

#[test]
fn an_error_at_any_step() {
    stop_at_every_step("error", true);
}

#[test]
fn an_error_at_any_step_without_exchange() {
    stop_at_every_step("error", false);
}
