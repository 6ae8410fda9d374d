//! One thing of each kind: how it is declared, and how somebody puts work into it.

use rusqlite::Connection;
use serde_json::json;

use crate::support::{Dir, skill_text};

pub struct Thing {
    /// Its file of declarations is `NAME.toml`. `MARK` in that becomes `mark-NAME`.
    pub name: &'static str,
    /// What `adopt` is given.
    pub address: &'static str,
    /// The ways to declare it.
    pub declarations: &'static [&'static str],
    pub edit: Edit,
}

/// How work gets into the home. None of these takes earlier work out.
pub enum Edit {
    /// At the end of a skill, or in a new file beside that. A missing skill is made.
    Skill,
    /// At the end of this file, if it is there.
    Append(&'static str),
    /// After the thing's mark in this file, if it is there.
    AfterMark(&'static str),
    /// As a new member of this list under `skills` in `config.yaml`.
    Member(&'static str),
    /// As a field that Hermes does not know.
    TapField,
    PairedUser,
    TaskTitle,
    /// It holds no text.
    Nothing,
}

const fn thing(
    name: &'static str,
    address: &'static str,
    edit: Edit,
    declarations: &'static [&'static str],
) -> Thing {
    Thing { name, address, declarations, edit }
}

#[rustfmt::skip]
pub const THINGS: &[Thing] = &[
    thing("local", "skill.local", Edit::Skill, &[
        "skills.local = './local'",
        "skills.local = { source = './local', category = 'a', on_edit = 'merge' }",
        "skills.local = { source = './local', category = 'b/c', on_edit = 'overwrite' }",
    ]),
    thing("remote", "skill.remote", Edit::Skill, &[
        "skills.remote = 'acme/skills/remote'",
        "skills.remote = { source = 'acme/skills/remote', on_edit = 'overwrite' }",
        "skills.remote = { source = 'acme/skills/remote', category = 'a', on_edit = 'merge' }",
    ]),
    thing("member", "skill.member", Edit::Skill, &["collections.all = './all'"]),
    thing("volume", "volume.team/shared", Edit::Append("../../volume/shared/SKILL.md"), &[
        "volumes.team = { path = '../volume', skills.shared = './shared' }",
    ]),
    thing("plugin", "plugin.hello", Edit::Append("plugins/hello/__init__.py"), &[
        "plugins.hello = './hello'",
        "plugins.hello = { source = './hello', enabled = false }",
    ]),
    thing("switch", "plugin.disk-cleanup", Edit::Nothing, &[
        "plugins.disk-cleanup = true",
        "plugins.disk-cleanup = false",
    ]),
    thing("seeding", "bundled_skills", Edit::Nothing, &[
        "bundled_skills = 'opt-out'",
        "bundled_skills = 'seed'",
    ]),
    thing("soul", "soul", Edit::Append("SOUL.md"), &["soul = 'soul.md'"]),
    thing("memory", "memory.user", Edit::Append("memories/USER.md"), &["memories.user = 'user.md'"]),
    thing("file", "file.scripts/run.sh", Edit::Append("scripts/run.sh"), &[
        "files.'scripts/run.sh' = 'run.sh'",
    ]),
    thing("bundle", "bundle.daily", Edit::AfterMark("skill-bundles/daily.yaml"), &[
        "bundles.daily = { skills = ['local'], instruction = 'MARK one' }",
        "bundles.daily = { skills = ['local'], instruction = 'MARK two' }",
    ]),
    thing("env", "env.WORD", Edit::AfterMark(".env"), &[
        "env.WORD = 'MARK one'",
        "env.WORD = 'MARK two'",
    ]),
    // A short value is not copied, since the plan shows it.
    thing("config", "config.agent.system_prompt", Edit::AfterMark("config.yaml"), &[
        "config.agent.system_prompt = 'MARK and then far more words than one line of a plan has room for'",
        "config.agent.system_prompt = 'MARK and then other words, for which that line has no room either'",
    ]),
    thing("deleted", "deleted_bundled_skill", Edit::Nothing, &["deleted_bundled_skills = ['gifs']"]),
    thing("disabled", "disabled_skill", Edit::Member("disabled"), &["disabled_skills = ['old']"]),
    thing("external", "external_dir", Edit::Member("external_dirs"), &["external_dirs = ['/srv/old']"]),
    thing("trusted", "trusted_project_dir", Edit::Member("trusted_project_dirs"), &[
        "trusted_project_dirs = ['/src/old']",
    ]),
    thing("tap", "tap.acme/skills", Edit::TapField, &[
        "taps = ['acme/skills']",
        "taps = [{ repo = 'acme/skills', path = 'other/' }]",
    ]),
    thing("mcp", "mcp.docs", Edit::AfterMark("config.yaml"), &[
        "mcp.docs = { command = 'serve', args = ['MARK one'] }",
        "mcp.docs = { command = 'serve', args = ['MARK two'] }",
    ]),
    thing("cron", "cron.digest", Edit::AfterMark("cron/jobs.json"), &[
        "cron.digest = { schedule = '0 9 * * *', prompt = 'MARK one' }",
        "cron.digest = { schedule = 'every 2h', prompt = 'MARK two' }",
    ]),
    thing("webhook", "webhook.deploys", Edit::AfterMark("webhook_subscriptions.json"), &[
        "webhooks.deploys = { events = ['push'], prompt = 'MARK one' }",
        "webhooks.deploys = { events = ['push'], prompt = 'MARK two' }",
    ]),
    thing("pairing", "pairing.telegram", Edit::PairedUser, &["pairing.telegram = ['42']"]),
    thing("profile", "profile.work", Edit::AfterMark("profiles/work/profile.yaml"), &[
        "profiles.work.description = 'MARK one'",
        "profiles.work.description = 'MARK two'",
    ]),
    thing("board", "board.ops", Edit::AfterMark("kanban/boards/ops/board.json"), &[
        "boards.ops.description = 'MARK one'",
        "boards.ops = { description = 'MARK two', icon = 'x' }",
    ]),
    thing("task", "task.default/audit", Edit::TaskTitle, &[
        "boards.default.tasks.audit.title = 'MARK one'",
        "boards.default.tasks.audit.title = 'MARK two'",
    ]),
];

/// The files beside the manifest that the declarations name.
pub const SOURCES: [&str; 7] = [
    "local/SKILL.md",
    "all/member/SKILL.md",
    "shared/SKILL.md",
    "hello/__init__.py",
    "soul.md",
    "user.md",
    "run.sh",
];

impl Thing {
    pub fn mark(&self) -> String {
        format!("mark-{}", self.name)
    }

    /// Puts the word `work` into the home. Returns false if there is nothing to put it into.
    pub fn add_work(&self, home: &Dir, work: &str, random: &mut fastrand::Rng) -> bool {
        match self.edit {
            Edit::Skill => {
                edit_skill(home, self.name, work, random);
                true
            }
            Edit::Append(file) => rewrite(home, file, |text| format!("{text}# {work}\n")),
            Edit::AfterMark(file) => rewrite(home, file, |text| {
                // An earlier value may stand in a comment, where an edit would be no edit.
                let is_live = |line: &&str| !line.starts_with('#') && line.contains(&self.mark());
                let Some(line) = text.lines().find(is_live) else { return text.to_owned() };
                let edited = line.replace(&self.mark(), &format!("{}-{work}", self.mark()));
                let lines = text.lines().map(|other| if other == line { &edited } else { other });
                lines.map(|line| format!("{line}\n")).collect()
            }),
            Edit::Member(list) => rewrite(home, "config.yaml", |text| {
                let mut config: serde_json::Value = serde_yaml::from_str(text).unwrap();
                let mut members = config["skills"][list].as_array().cloned().unwrap_or_default();
                members.push(if list == "disabled" {
                    work.into()
                } else {
                    json!(format!("/{work}"))
                });
                config["skills"][list] = members.into();
                serde_yaml::to_string(&config).unwrap()
            }),
            Edit::TapField => rewrite(home, "skills/.hub/taps.json", |text| {
                text.replacen("\"repo\"", &format!("\"{work}\": true, \"repo\""), 1)
            }),
            Edit::PairedUser => rewrite(home, "platforms/pairing/telegram-approved.json", |text| {
                let mut users: serde_json::Value = serde_json::from_str(text).unwrap();
                users[work] = json!({ "user_name": "", "approved_at": 1.0 });
                users.to_string()
            }),
            Edit::TaskTitle if home.exists("kanban.db") => {
                let board = Connection::open(home.join("kanban.db")).unwrap();
                let sql = "UPDATE tasks SET title = title || ' ' || ? WHERE status != 'archived'";
                board.execute(sql, [work]).unwrap() > 0
            }
            Edit::TaskTitle | Edit::Nothing => false,
        }
    }
}

/// Returns whether the file is there and has changed.
fn rewrite(home: &Dir, file: &str, change: impl Fn(&str) -> String) -> bool {
    if !home.exists(file) {
        return false;
    }
    let old = home.read(file);
    let new = change(&old);
    home.write(file, &new);
    new != old
}

fn edit_skill(home: &Dir, name: &str, work: &str, random: &mut fastrand::Rng) {
    let skills = home.dir("skills");
    let found = skills.files().into_iter().find(|file| file.ends_with(&format!("{name}/SKILL.md")));
    match found {
        Some(file) if random.bool() => skills.append(&file, &format!("{work}\n")),
        Some(file) => {
            skills.write(&file.replace("SKILL.md", &format!("{}.md", random.u32(..))), work)
        }
        None => skills.write(&format!("{name}/SKILL.md"), format!("{}{work}\n", skill_text(name))),
    };
}
