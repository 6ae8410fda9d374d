//! The Skills Hub's sources, on loopback servers whose replies follow each one's own documents.

use serde_json::json;
use sha2::{Digest, Sha256};

use crate::support::server::{Reply, Server, zip_of};
use crate::support::{Outcome, Sandbox, skill_text};

const INDEX: &str = "/.well-known/skills/index.json";

fn declare(sandbox: &Sandbox, server: &Server, skills: &str) {
    let mirrors = ["clawhub", "lobehub", "browse-sh"].map(|it| format!("{it} = 'URL'\n")).concat();
    sandbox.manifest(
        &format!("[registries]\n{mirrors}[skills]\n{skills}").replace("URL", &server.url),
    );
}

#[track_caller]
fn refused(server: &Server, source: &str) -> Outcome {
    let sandbox = Sandbox::new();
    declare(&sandbox, server, &format!("notes = '{source}'"));
    let outcome = sandbox.run("apply --yes").code(1);
    assert!(!sandbox.home.exists("skills") && !sandbox.project.exists("hermes.lock"));
    outcome
}

fn publish(server: &Server, version: &str) {
    let zip =
        zip_of(&[("SKILL.md", skill_text("claw").as_bytes()), ("version", version.as_bytes())]);
    server.json("/api/v1/skills/claw", json!({"skill": {}, "latestVersion": {"version": version}}));
    server.file(&format!("/api/v1/download?slug=claw&version={version}"), zip);
}

fn digest(bytes: impl AsRef<[u8]>) -> String {
    format!("sha256:{}", const_hex::encode(Sha256::digest(bytes)))
}

#[test]
fn hermes_loads_a_skill_from_every_source_and_leaves_it_alone() {
    let (sandbox, server) = (Sandbox::new(), Server::new());
    let (agent, tap) = (sandbox.repo("NousResearch/hermes-agent"), sandbox.repo("acme/tap"));
    agent.skill("optional-skills/security/vault", "vault").skill("optional-skills/ml/tune", "tune");
    agent.skill("skills/media/gifs", "gifs");
    agent.commit();
    tap.skill(".claude/skills/listed", "listed");
    tap.commit();
    publish(&server, "1.0.0");
    let (logo, direct) =
        ([137, 80, 0, 255], skill_text("direct") + "Run `scripts/go.sh`, not scripts/mine.sh.");
    let meta = json!({"title": "Poet", "description": "Verse: any #form\nat all", "tags": ["a, b", "yes"]});
    server
        .json(
            INDEX,
            json!({"skills": [{"name": "site", "files": ["SKILL.md", "assets/a #1.png"]}]}),
        )
        .file("/.well-known/skills/site/SKILL.md", skill_text("site"))
        .file("/.well-known/skills/site/assets/a%20%231.png", logo)
        .file("/direct/SKILL.md", direct)
        .file("/direct/scripts/go.sh", "echo go\n")
        .json("/poet.json", json!({"meta": meta, "config": {"systemRole": "Rhyme."}}))
        .json(
            "/api/skills/shop.example/buy-1",
            json!({"skillMdUrl": format!("{}/blob", server.url)}),
        )
        .file("/blob", skill_text("buy"));
    declare(
        &sandbox,
        &server,
        "vault = 'official/security/vault'
         tune = 'official/tune'
         gifs = 'bundled/media/gifs'
         listed = 'skills-sh/acme/tap/listed'
         claw = 'clawhub/claw'
         site = 'well-known:URL/.well-known/skills/site'
         direct = 'URL/direct/SKILL.md'
         poet = 'lobehub/poet'
         buy = 'browse-sh/shop.example/buy-1'",
    );
    sandbox.apply();
    let skills = sandbox.home.dir("skills");
    assert_eq!(skills.bytes("site/assets/a #1.png"), logo);
    assert_eq!(skills.dir("direct").files(), ["SKILL.md", "scripts/go.sh"]);
    sandbox.root.remove("cache").remove("user/.hermes");
    sandbox.run("apply --yes --locked").code(0);

    let Some(hermes) = sandbox.hermes() else { return };
    let loaded = hermes.python(
        "from tools.skills_tool import skill_view, skills_list
names = sorted(skill['name'] for skill in json.loads(skills_list())['skills'])
views = {name: json.loads(skill_view(name)) for name in names}
report([[name for name in names if views[name]['success']], views['poet']['description'], views['poet']['tags']])",
    );
    let names = ["buy", "claw", "direct", "gifs", "listed", "poet", "site", "tune", "vault"];
    assert_eq!(loaded, json!([names, meta["description"], meta["tags"]]));
    publish(&server, "2.0.0");
    let (requests, lock) = (server.requests().len(), skills.read(".hub/lock.json"));
    hermes.run("skills update").code(0).says("No updates");
    assert_eq!((server.requests().len(), skills.read(".hub/lock.json")), (requests, lock));
    sandbox.assert_no_drift();
}

#[test]
fn a_lobehub_agent_becomes_the_file_that_hermes_would_write() {
    let (sandbox, server) = (Sandbox::new(), Server::new());
    let meta = json!({"title": "Poet", "description": "Writes verse", "tags": ["art", "words"]});
    let agent = json!({"identifier": "poet", "meta": meta, "config": {"systemRole": ""}});
    declare(&sandbox, server.json("/poet.json", agent.clone()), "poet = 'lobehub/poet'");
    sandbox.apply();
    let Some(hermes) = sandbox.hermes() else { return };
    let script =
        format!("report(Joined('tools.skills_hub').LobeHubSource._convert_to_skill_md({agent}))");
    assert_eq!(hermes.python(&script), sandbox.home.read("skills/poet/SKILL.md"));
}

#[test]
fn clawhub_is_pinned_by_version() {
    let (sandbox, server) = (Sandbox::new(), Server::new());
    let version = || {
        sandbox.apply();
        sandbox.home.read("skills/claw/version")
    };
    publish(&server, "1.0.0");
    declare(&sandbox, &server, "claw = 'clawhub/claw'");
    assert_eq!(version(), "1.0.0");
    publish(&server, "1.1.0");
    sandbox.root.remove("cache").remove("user/.hermes");
    assert_eq!(version(), "1.0.0");
    sandbox.run("lock --upgrade").code(0).says("1.0.0").says("1.1.0");
    assert_eq!(version(), "1.1.0");
    declare(&sandbox, &server, "claw = { source = 'clawhub/@ann/claw', ref = '1.0.0' }");
    assert_eq!(version(), "1.0.0");
    assert_eq!(server.hits("/api/v1/download?slug=claw&version=1.0.0&owner=ann"), 1);
}

#[test]
fn a_clawhub_zip_becomes_what_hermes_loads() {
    let (sandbox, server) = (Sandbox::new(), Server::new());
    publish(&server, "1");
    declare(&sandbox, &server, "claw = 'clawhub/claw'");
    for owner in ["ann", "bob"] {
        let zip = zip_of(&[
            ("skill.md", skill_text("claw").as_bytes()),
            ("_meta.json", owner.as_bytes()),
        ]);
        server.file("/api/v1/download", zip);
        sandbox.apply();
        assert_eq!(sandbox.home.dir("skills/claw").files(), ["SKILL.md"]);
        sandbox.root.remove("cache").remove("user/.hermes");
    }
}

#[test]
fn clawhub_failures_name_their_cause() {
    let server = Server::new();
    refused(&server, "clawhub/claw").says("404");
    publish(&server, "1");
    let blocked = Reply::ok("Blocked: flagged as malicious").header("Content-Type", "text/plain");
    let skill = ("SKILL.md", &b"text"[..]);
    for (reply, cause) in [
        (blocked.status(403), "flagged as malicious"),
        (Reply::ok("{}"), "cannot unpack"),
        (Reply::ok(zip_of(&[("README.md", b"")])), "no SKILL.md"),
        (Reply::ok(zip_of(&[skill, ("../x", b"")])), "`../x` is not allowed"),
        (Reply::ok(zip_of(&[skill, ("skill.md", b"")])), "the same path"),
    ] {
        refused(server.reply("/api/v1/download", reply), "clawhub/claw").says(cause);
    }
    server
        .json("/api/v1/skills/claw", json!({"skill": {}, "latestVersion": null, "items": []}))
        .json(
            "/api/v1/download",
            json!({"sourceRef": "public-github", "repo": "a/b", "path": "c"}),
        );
    refused(&server, "clawhub/claw").says("declare `a/b/c`");
    let owners = json!({"matches": [{"ownerHandle": "ann", "slug": "claw"}]}).to_string();
    server.reply("/api/v1/skills/claw", Reply::ok(owners).status(409));
    refused(&server, "clawhub/claw").says("clawhub/@ann/claw");
}

#[test]
fn an_index_with_digests_or_archives_is_verified() {
    let (sandbox, server) = (Sandbox::new(), Server::new());
    let [listed, single, packed] = ["listed", "single", "packed"].map(skill_text);
    let mut tar = tar::Builder::new(flate2::write::GzEncoder::new(Vec::new(), Default::default()));
    tar.append_dir_all(".", sandbox.root.dir("packed").write("SKILL.md", &packed)).unwrap();
    let tar = tar.into_inner().unwrap().finish().unwrap();
    let entries = json!([
        {"name": "listed", "files": [{"path": "SKILL.md", "digest": digest(&listed)}]},
        {"name": "single", "type": "skill-md", "url": "/one.md", "digest": digest(&single)},
        {"name": "packed", "type": "archive", "url": "packed.tar.gz", "digest": digest(&tar)},
    ]);
    let schema = "https://schemas.agentskills.io/discovery/0.2.0/schema.json";
    server
        .json(INDEX, json!({"$schema": schema, "skills": entries}))
        .file("/.well-known/skills/listed/SKILL.md", &*listed)
        .file("/one.md", &*single)
        .file("/.well-known/skills/packed.tar.gz", tar);
    let lines = ["listed", "single", "packed"].map(|it| format!("{it} = 'URL{INDEX}#{it}'\n"));
    declare(&sandbox, &server, &lines.concat());
    sandbox.apply();
    assert_eq!(server.hits(INDEX), 1);
    for name in ["listed", "single", "packed"] {
        assert_eq!(sandbox.home.read(&format!("skills/{name}/SKILL.md")), skill_text(name));
    }
    server.file("/one.md", "changed");
    refused(&server, &format!("URL{INDEX}#single")).says("does not match the digest");
}

#[test]
fn the_other_sources_name_their_failures() {
    let server = Server::new();
    let site = "well-known:URL/.well-known/skills/notes";
    refused(server.file(INDEX, "<html>"), site).says("not JSON");
    refused(server.json(INDEX, json!({"$schema": "urn:9"})), site).says("schema is unknown");
    server.json(INDEX, json!({"skills": [{"name": "notes", "type": "oci", "url": INDEX}]}));
    refused(&server, site).says("unknown type `oci`");
    server.json(INDEX, json!({"skills": [{"name": "note"}]}));
    refused(&server, site).says("did you mean `note`?");
    server.json(INDEX, json!({"skills": [{"name": "notes", "files": ["SKILL.md", "gone.md"]}]}));
    server.file("/.well-known/skills/notes/SKILL.md", skill_text("notes"));
    refused(&server, site).says("gone.md").says("404");

    refused(server.file("/a.md", "<!DOCTYPE html>Sign in"), "URL/a.md").says("a web page");
    refused(server.file("/a.md", "See scripts/../../key"), "URL/a.md").says("not allowed");
    server.file("/a.md", "See scripts/a.sh").reply("/scripts", Reply::ok("").status(403));
    refused(&server, "URL/a.md").says("scripts/a.sh").says("403");

    refused(&server, "lobehub/poet").says("404");
    refused(server.json("/poet.json", json!({"error": 1})), "lobehub/poet").says("not an agent");
    refused(server.json("/api/skills/a/b", json!({})), "browse-sh/a/b").says("names no file");
    refused(&server, "official/security/vault").says("cannot fetch");
    refused(&server, "skills-sh/acme/tap/x").says("cannot fetch");
}

#[test]
fn a_mirror_of_the_catalogue_is_used_and_stays_out_of_the_lock() {
    let (sandbox, server) = (Sandbox::new(), Server::new());
    let agent = sandbox.repo("NousResearch/hermes-agent");
    agent.skill("optional-skills/security/vault", "vault");
    agent.commit();
    server.on("/", sandbox.git_backend());
    sandbox.manifest(&format!(
        "registries.official = '{}/'\nskills.vault = 'official/vault'",
        server.url
    ));
    sandbox.apply();
    assert!(server.hits("/NousResearch/hermes-agent.git/") > 0);
    assert!(!sandbox.project.read("hermes.lock").contains(&server.url));
}

#[test]
fn clawhub_must_answer_for_the_named_owner_and_may_list_a_versions_files() {
    let (sandbox, server) = (Sandbox::new(), Server::new());
    let skill =
        json!({ "skill": {}, "owner": { "handle": "bob" }, "latestVersion": { "version": "1" } });
    server.json("/api/v1/skills/claw", skill);
    refused(&server, "clawhub/@ann/claw").says("belongs to @bob");

    server.json(
        "/api/v1/skills/claw/versions/1",
        json!({ "files": { "SKILL.md": skill_text("claw") } }),
    );
    declare(&sandbox, &server, "claw = 'clawhub/@bob/claw'");
    sandbox.apply();
    assert_eq!(sandbox.home.read("skills/claw/SKILL.md"), skill_text("claw"));
}
