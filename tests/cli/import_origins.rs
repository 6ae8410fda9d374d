//! `init` on what came from somewhere: clones, links, the hub, Hermes's own skills, distributions.

use serde_json::{Value, json};

use crate::installed::real_hermes;
use crate::support::{Hermes, Repo, Sandbox};

/// Gives Hermes three skills of its own, which its repository has too.
fn ship_skills(sandbox: &mut Sandbox) {
    let repo = sandbox.repo("NousResearch/hermes-agent");
    for name in ["gifs", "notes", "maps"] {
        repo.skill(&format!("skills/media/{name}"), name);
    }
    repo.write("skills/media/DESCRIPTION.md", "Media.\n");
    repo.commit();
    let shipped = repo.join("skills");
    sandbox.env("HERMES_BUNDLED_SKILLS", shipped);
}

fn seed(hermes: &Hermes) -> Value {
    hermes.python(
        "from tools import skills_sync; report(sorted(skills_sync.sync_skills(True)['copied']))",
    )
}

#[test]
fn a_cloned_profile_inherits_and_says_only_how_it_differs() {
    let sandbox = Sandbox::new();
    for home in [sandbox.home.clone(), sandbox.home.dir("profiles/work")] {
        home.skill("skills/a", "a").skill("skills/b", "b").write("SOUL.md", "Be brief.\n");
        home.write("config.yaml", "display: {skin: mono}\nmodel: {default: big}\n");
    }
    let job = json!({ "id": "a", "name": "digest", "prompt": "Sum up.", "schedule": { "kind": "interval", "minutes": 60 } });
    sandbox.home.write("cron/jobs.json", json!({ "jobs": [job] }).to_string());
    sandbox.home.edit("profiles/work/config.yaml", "big", "small");
    sandbox.run("init --from-home").code(0);

    let manifest = sandbox.project.read("hermes.toml");
    let work = manifest.split_once("[profiles.work").unwrap().1;
    assert!(work.contains("inherit = true") && work.contains("small"), "{manifest}");
    assert!(
        !work.contains("mono") && !work.contains("skills") && !sandbox.project.exists("profiles"),
        "{manifest}"
    );
    let mut actions = sandbox.actions();
    actions.remove("profile.work");
    assert!(actions.values().all(|action| action == "claim"), "{actions:?}");
    sandbox.run("apply --yes --home second").code(0).never_says("warning");
    let work = sandbox.project.dir("second/profiles/work");
    assert!(work.exists("skills/b/SKILL.md") && !work.exists("cron/jobs.json"));
}

#[test]
fn inheriting_a_bot_token_or_a_job_is_a_warning() {
    let sandbox = Sandbox::new();
    let top = "env.TELEGRAM_BOT_TOKEN = '1:abc'\ncron.digest = { schedule = '1h', prompt = 'Sum up.' }\n\
               [profiles.work]\ninherit = true\n";
    sandbox
        .manifest(top)
        .run("plan")
        .code(0)
        .says("two gateways")
        .says("run twice")
        .never_says("1:abc");
    sandbox.manifest(&format!("{top}env.TELEGRAM_BOT_TOKEN = '2:def'\ncron.digest = false"));
    sandbox.run("plan").code(0).never_says("warning");
}

#[test]
fn a_link_is_declared_by_its_target_and_stays_a_link() {
    let sandbox = Sandbox::new();
    sandbox.user.skill("src/notes", "notes").write("src/notes/.git/HEAD", "");
    sandbox.home.symlink("skills/notes", sandbox.user.join("src/notes"));
    sandbox.run("init --from-home").code(0).never_says("Not imported");
    assert!(sandbox.project.read("hermes.toml").contains(r#"notes = "~/src/notes""#));
    sandbox.apply();
    sandbox.user.append("src/notes/SKILL.md", "More.\n");
    sandbox.apply();
    assert!(sandbox.home.join("skills/notes").is_symlink());
    sandbox.assert_no_drift();

    sandbox.run("apply --yes --home second").code(0);
    assert!(sandbox.project.read("second/skills/notes/SKILL.md").ends_with("More.\n"));
    sandbox.manifest("").apply();
    assert!(sandbox.home.exists("skills/notes/SKILL.md"));
}

#[test]
fn bundled_skills_that_were_deleted_stay_away_and_an_edited_one_becomes_a_patch() {
    let mut sandbox = Sandbox::new();
    ship_skills(&mut sandbox);
    let Some(hermes) = sandbox.hermes() else { return };
    real_hermes(&sandbox);
    assert_eq!(seed(&hermes), json!(["gifs", "maps", "notes"]));
    sandbox.home.remove("skills/media/gifs").append("skills/media/notes/SKILL.md", "One.\nTwo.\n");

    let review = sandbox.run("review --format json").code(0).json();
    let notes =
        review["items"].as_array().unwrap().iter().find(|item| item["address"] == "skill.notes");
    let file = &notes.unwrap()["files"][0];
    assert_eq!([&file["added"], &file["removed"]], [2, 0], "{file}");

    sandbox.run("init --from-home").code(0);
    let manifest = sandbox.project.read("hermes.toml");
    assert!(
        manifest.contains("bundled/media/notes") && !manifest.contains("DESCRIPTION"),
        "{manifest}"
    );
    assert!(sandbox.project.read("patches/notes.patch").ends_with("+One.\n+Two.\n"));
    sandbox.apply();

    sandbox.user.remove(".hermes");
    sandbox.apply();
    assert_eq!(seed(&hermes), json!(["maps"]));
    assert!(sandbox.home.read("skills/media/notes/SKILL.md").ends_with("Two.\n"));
    sandbox.assert_no_drift();
}

#[test]
fn a_bundled_skill_whose_place_a_declared_one_took_does_not_count_as_deleted() {
    let mut sandbox = Sandbox::new();
    ship_skills(&mut sandbox);
    let Some(hermes) = sandbox.hermes() else { return };
    seed(&hermes);
    sandbox.home.remove("skills/media/gifs").remove("skills/media/maps");
    sandbox.project.skill("atlas", "maps").skill("other", "other");
    sandbox.manifest("skills.atlas = './atlas'\nskills.other = './other'").apply();
    let review = sandbox.run("review").code(0);
    review.says("deleted_bundled_skill.gifs").never_says("deleted_bundled_skill.maps");
}

#[test]
fn a_deleted_bundled_skill_is_removed_where_hermes_seeded_it_first() {
    let mut sandbox = Sandbox::new();
    ship_skills(&mut sandbox);
    let Some(hermes) = sandbox.hermes() else { return };
    seed(&hermes);
    sandbox.manifest("deleted_bundled_skills = ['gifs']").apply();
    assert_eq!(seed(&hermes), json!([]));
    assert!(!sandbox.home.exists("skills/media/gifs") && sandbox.home.exists("skills/media/maps"));
    sandbox.manifest("").apply();
    assert_eq!(seed(&hermes), json!(["gifs"]));
}

#[test]
fn removing_bundled_skills_converges_though_hermes_insists_on_its_own() {
    let mut sandbox = Sandbox::new();
    sandbox.root.skill("shipped/hermes-agent", "hermes-agent").skill("shipped/gifs", "gifs");
    sandbox.env("HERMES_BUNDLED_SKILLS", sandbox.root.join("shipped"));
    let Some(hermes) = sandbox.hermes() else { return };
    seed(&hermes);
    let seeded = sandbox.root.dir("seeded");
    seeded.copy_from(sandbox.home.join("skills"));
    sandbox.manifest("bundled_skills = 'remove'").apply();
    assert!(!sandbox.home.exists("skills/hermes-agent"));

    if hermes.is_later() {
        assert_eq!(seed(&hermes), json!(["hermes-agent"]));
    } else {
        seeded.remove("gifs");
        let line = seeded.read(".bundled_manifest").lines().last().unwrap().to_owned();
        sandbox.home.dir("skills").copy_from(seeded.write(".bundled_manifest", line));
    }
    sandbox.assert_no_drift();
}

/// Records each skill as one that Hermes's hub installed from `repo`.
fn install_from_hub(sandbox: &Sandbox, hermes: &Hermes, repo: &Repo, names: &[&str]) {
    for name in names {
        repo.skill(name, name);
        sandbox.home.skill(&format!("skills/{name}"), name);
    }
    repo.commit();
    hermes.python(&format!(
        "
        from tools.skills_guard import content_hash
        from tools.skills_hub import HubLockFile, SKILLS_DIR
        for name in {names:?}:
            HubLockFile().record_install(name, 'github', 'acme/skills/' + name, 'community', 'safe',
                content_hash(SKILLS_DIR / name), name, ['SKILL.md'])"
    ));
}

#[test]
fn a_hub_skill_that_its_source_dropped_or_changed_is_carried() {
    let sandbox = Sandbox::new();
    let Some(hermes) = sandbox.hermes() else { return };
    let repo = sandbox.repo("acme/skills");
    install_from_hub(&sandbox, &hermes, &repo, &["same", "changed", "dropped"]);
    repo.append("changed/SKILL.md", "New.\n").remove("dropped");
    repo.commit();

    sandbox
        .run("init --from-home")
        .code(0)
        .says("skill.changed: copied")
        .says("skill.dropped: copied");
    assert_eq!(sandbox.project.dir("skills").files(), ["changed/SKILL.md", "dropped/SKILL.md"]);
    assert!(sandbox.actions().values().all(|action| action == "claim"));
}

#[test]
fn a_target_fetches_only_what_it_needs() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("acme/skills");
    repo.skill("pdf", "pdf");
    repo.commit();
    sandbox.manifest(
        "skills = { pdf = 'acme/skills/pdf', gone = 'acme/gone/gone' }
         bundles.docs.skills = ['pdf']",
    );
    sandbox.run("apply --yes").code(1);
    sandbox.run("apply --yes --target bundle.docs").code(0);
    assert!(sandbox.home.exists("skills/pdf/SKILL.md") && !sandbox.home.exists("skills/gone"));
}

#[test]
fn the_skills_in_create_dir_become_a_volume() {
    let sandbox = Sandbox::new();
    sandbox.user.skill("learned/ops/deploy", "deploy");
    sandbox.home.write("config.yaml", "skills: {create_dir: ~/learned}\n");
    sandbox.run("init --from-home").code(0).never_says("Not imported");
    sandbox.apply();
    sandbox.user.remove(".hermes").remove("learned");
    sandbox.apply();
    assert!(sandbox.user.exists("learned/ops/deploy/SKILL.md"));
}

#[test]
fn init_starts_from_a_distribution() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("acme/research-bot");
    repo.write("SOUL.md", "Cite sources.\n").skill("skills/arxiv", "arxiv").write("mcp.json", "{}");
    repo.write("config.yaml", "model: {default: big}\n").write(".env", "A_TOKEN=SECRET-1-long\n");
    repo.commit();
    sandbox.run("init --from-distribution acme/research-bot").code(1).says("distribution.yaml");
    repo.write("distribution.yaml", "name: research\nenv_requires: [{name: SERP_KEY}]\n");
    repo.commit();

    let local = repo.display().to_string();
    for (dir, source) in [("a", "github.com/acme/research-bot"), ("b", &local)] {
        let init = sandbox
            .run(&format!("-p research init --from-distribution {source} -f {dir}/hermes.toml"));
        init.code(0).says("SERP_KEY").says("mcp.json").never_says("SECRET");
        sandbox.run(&format!("apply --yes -f {dir} --home {dir}-home")).code(0);
        let profile = sandbox.project.dir(&format!("{dir}-home/profiles/research"));
        assert_eq!(profile.read("SOUL.md"), "Cite sources.\n");
        assert!(
            profile.exists("skills/arxiv/SKILL.md") && profile.read("config.yaml").contains("big")
        );
    }
    assert_eq!(sandbox.project.files_with("SECRET"), [""; 0]);
}
