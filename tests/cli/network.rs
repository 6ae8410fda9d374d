//! Credentials, retries, time-outs, TLS, proxies and redirects. Every server is on loopback.

use std::sync::atomic::{AtomicUsize, Ordering};

use base64::Engine;
use serde_json::json;

use crate::support::server::{OTHER_PUBLIC, PUBLIC, Reply, Server, zip_of};
use crate::support::{Outcome, Sandbox, skill_text};

const TOKEN: &str = "s3cr3t-t0k3n";

fn declare<'a>(sandbox: &'a Sandbox, source: &str) -> &'a Sandbox {
    sandbox.manifest(&format!("skills.notes = '{source}'"))
}

#[track_caller]
fn refused(sandbox: &Sandbox, source: &str) -> Outcome {
    let outcome = declare(sandbox, source).run("apply --yes").code(1);
    assert!(!sandbox.home.exists("skills/notes"));
    outcome
}

/// A server with the skill at `/notes.md` and in `/acme/notes.git`.
fn serving_notes() -> (Sandbox, Server) {
    let (sandbox, server) = (Sandbox::new(), Server::new());
    let repo = sandbox.repo("acme/notes");
    repo.skill("", "notes");
    repo.commit();
    server.file("/notes.md", skill_text("notes")).on("/acme", sandbox.git_backend());
    (sandbox, server)
}

fn basic(user: &str) -> String {
    format!("Basic {}", base64::prelude::BASE64_STANDARD.encode(format!("{user}:{TOKEN}")))
}

fn require(sandbox: &Sandbox, server: &Server, credentials: String) {
    let git = sandbox.git_backend();
    server.on("/", move |request| match request.header("authorization") {
        Some(given) if given == credentials && request.target.starts_with("/acme") => git(request),
        Some(given) if given == credentials => Reply::ok(skill_text("notes")),
        _ => Reply::unauthorized(),
    });
}

#[track_caller]
fn assert_token_is_nowhere(sandbox: &Sandbox) {
    let mut files = sandbox.root.files_with(TOKEN);
    files.extend(sandbox.root.files().into_iter().filter(|path| path.contains(TOKEN)));
    files.retain(|path| path != "project/hermes.toml");
    assert!(files.is_empty(), "{files:?}");
}

#[test]
fn credentials_in_a_url_are_used_and_never_kept_or_shown() {
    for path in ["acme/notes.git", "notes.md", &format!("notes.md?private_token={TOKEN}")] {
        let (sandbox, server) = serving_notes();
        let source = format!("{}/{path}", server.url.replace("://", &format!("://me:{TOKEN}@")));
        require(&sandbox, &server, basic("another"));
        refused(&sandbox, &source).says("127.0.0.1").never_says(TOKEN);
        require(&sandbox, &server, basic("me"));
        sandbox.run("plan --diff --format json").code(0).never_says(TOKEN);
        sandbox.apply().never_says(TOKEN);
        sandbox.assert_no_drift();
        assert_token_is_nowhere(&sandbox);
    }
    let sandbox = Sandbox::new();
    refused(&sandbox, &format!("https://me:{TOKEN}@127.0.0.1/page")).never_says(TOKEN);
}

#[test]
fn the_github_token_goes_to_github_alone_and_is_not_stored() {
    let (mut sandbox, server) = serving_notes();
    let trace = sandbox.root.join("trace");
    sandbox.reach_the_world_at(&server).env("GH_TOKEN", TOKEN).env("GIT_TRACE", trace);
    sandbox.user.append(".gitconfig", "[credential]\nhelper = store\n");
    require(&sandbox, &server, basic("x-access-token"));
    let elsewhere = format!("https://{PUBLIC}/acme/notes.git");
    refused(&sandbox, &elsewhere).says("credential helper");
    let moved = Reply::redirect(&format!("{elsewhere}/info/refs?service=git-upload-pack"));
    server.reply("/acme/moved.git", moved);
    refused(&sandbox, "acme/moved");
    assert!(server.requests().iter().all(|request| request.header("authorization").is_none()));

    declare(&sandbox, "acme/notes").apply();
    assert_token_is_nowhere(&sandbox);
}

#[test]
fn a_rejected_token_blocks_neither_public_content_nor_the_users_own_helper() {
    let (mut sandbox, server) = serving_notes();
    sandbox.reach_the_world_at(&server).env("GITHUB_TOKEN", "expired");
    let git = sandbox.git_backend();
    server.on("/", move |request| match request.header("authorization") {
        Some(_) => Reply::unauthorized(),
        None if request.target == "/notes.md" => Reply::ok(skill_text("notes")),
        None => git(request),
    });
    declare(&sandbox, "acme/notes").apply();
    declare(&sandbox, &format!("https://me:expired@{PUBLIC}/notes.md")).apply();

    require(&sandbox, &server, basic("me"));
    sandbox.user.append(".gitconfig", "[credential]\nhelper = store\n");
    sandbox.user.write(".git-credentials", format!("https://me:{TOKEN}@github.com\n"));
    declare(&sandbox, "acme/notes").apply();
}

#[test]
fn a_busy_server_is_asked_again_a_few_times() {
    let (sandbox, server) = serving_notes();
    let busy = |pause| Reply::ok("").status(429).header("Retry-After", pause);
    let source = format!("{}/notes.md", server.url);
    server.reply("/notes.md", busy("0"));
    refused(&sandbox, &source).says("429 Too Many Requests");
    assert_eq!(server.hits("/notes.md"), 3);
    server.reply("/notes.md", busy("3600"));
    refused(&sandbox, &source).says("try again in 3600 seconds");
    assert_eq!(server.hits("/notes.md"), 4);

    let (git, calls) = (sandbox.git_backend(), AtomicUsize::new(0));
    server.on("/", move |request| match calls.fetch_add(1, Ordering::Relaxed) {
        0 | 2 => busy("0"),
        1 => Reply::ok(skill_text("notes")),
        _ => git(request),
    });
    sandbox.apply();
    declare(&sandbox, &format!("{}/acme/notes.git", server.url)).apply();
}

#[test]
fn a_server_that_never_answers_times_out() {
    let (mut sandbox, server) = (Sandbox::new(), Server::new());
    server.reply("/", Reply::never());
    for path in ["notes.md", "acme/notes.git"] {
        let source = format!("{}/{path}", server.url);
        refused(sandbox.env("HERMESCTL_TIMEOUT", "0.3"), &source).says("timed out");
        refused(sandbox.env("HERMESCTL_TIMEOUT", "soon"), &source).says("a number of seconds");
    }
}

#[test]
fn a_private_authority_is_trusted_once_it_is_named() {
    for path in ["notes.md", "acme/notes.git"] {
        let (mut sandbox, server) = serving_notes();
        refused(&sandbox, &format!("{}/{path}", server.url.replace("http", "https")))
            .says("SSL_CERT_FILE");
        sandbox.trust_test_authority().apply();
    }
}

#[test]
fn a_repositorys_name_is_not_taken_for_the_cause_of_a_failure() {
    let (sandbox, server) = serving_notes();
    let source = format!("{}/acme/certificates.git", server.url);
    refused(&sandbox, &source).says("check the name").never_says("SSL_CERT_FILE");
}

#[test]
fn proxies_are_used_by_scheme_and_not_for_exempt_hosts() {
    let (mut sandbox, server) = serving_notes();
    let zip = zip_of(&[("SKILL.md", skill_text("notes").as_bytes())]);
    server
        .json("/api/v1/skills/notes", json!({"tags": {"latest": "1"}}))
        .file("/api/v1/download", zip);
    // HTTP_PROXY stays the one that hangs up.
    sandbox.trust_test_authority().env("HTTPS_PROXY", &server.url).unset("NO_PROXY");
    let direct = format!("{}/notes.md", server.url);
    refused(&sandbox, &direct).says("cannot get");
    declare(&sandbox, "clawhub/notes").apply();
    assert_eq!(server.requests()[0].header("host"), Some("clawhub.ai"));
    declare(sandbox.env("NO_PROXY", "a.example, 127.0.0.0/8"), &direct).apply();

    sandbox.unset("HTTPS_PROXY").env("all_proxy", server.url.replace("http", "socks5h"));
    declare(&sandbox, "clawhub/notes").apply();
    assert_eq!(server.hits("/api/v1/download"), 2);
}

#[test]
fn credentials_follow_a_redirect_only_to_the_same_origin() {
    let (mut sandbox, server) = serving_notes();
    server.reply("/first.md", Reply::redirect(&format!("https://{PUBLIC}/second.md")));
    server.reply("/second.md", Reply::redirect(&format!("https://{OTHER_PUBLIC}/notes.md")));
    declare(sandbox.reach_the_world_at(&server), &format!("https://me:{TOKEN}@{PUBLIC}/first.md"))
        .apply();
    let requests = server.requests();
    let sent: Vec<_> = requests.iter().map(|request| request.header("authorization")).collect();
    assert_eq!(sent, [Some(&*basic("me")), Some(&basic("me")), None]);
}

#[test]
fn a_public_host_cannot_lead_to_a_private_one() {
    let (mut sandbox, private) = serving_notes();
    let public = Server::new();
    sandbox.reach_the_world_at(&public);
    let by_address = format!("{}/notes.md", private.url);
    for target in [by_address.replace("127.0.0.1", "localhost"), by_address.clone()] {
        public.reply("/moved.md", Reply::redirect(&target));
        public.json("/.well-known", json!({"skills": [{"name": "notes", "url": target}]}));
        // Whether or not the private host would itself be reached through the proxy.
        for exempt in ["127.0.0.1,localhost", ""] {
            for path in ["moved.md", ".well-known/skills/notes"] {
                let source = format!("http://{PUBLIC}/{path}");
                refused(sandbox.env("NO_PROXY", exempt), &source).says("private address");
            }
        }
    }
    assert_eq!(private.hits("/") + public.hits("/notes.md"), 0);
    declare(sandbox.env("NO_PROXY", "127.0.0.1"), &format!("{}/moved.md", public.url)).apply();
}

#[test]
fn redirects_are_bounded_and_never_leave_https() {
    let (mut sandbox, server) = serving_notes();
    sandbox.reach_the_world_at(&server);
    for (target, cause) in [
        ("/moved.md", "more than 5 redirects"),
        (&format!("http://{PUBLIC}/notes.md"), "not an HTTPS URL"),
        ("file:///notes.md", "not an HTTPS URL"),
    ] {
        server.reply("/moved.md", Reply::redirect(target));
        refused(&sandbox, &format!("https://{PUBLIC}/moved.md")).says(cause);
    }
}

#[test]
fn an_index_cannot_name_a_file_outside_its_skill() {
    let (sandbox, server) = (Sandbox::new(), Server::new());
    for path in ["../x", "a\\..\\..\\x", "/x", ".git/config"] {
        server.json("/", json!({"skills": [{"name": "notes", "files": ["SKILL.md", path]}]}));
        refused(&sandbox, &format!("{}/.well-known/skills/notes", server.url)).says("not allowed");
    }
    assert_eq!(server.hits("/"), server.hits("/.well-known/skills/index.json"));
}

#[test]
fn what_is_past_a_limit_is_refused_before_it_is_read() {
    let (sandbox, server) = (Sandbox::new(), Server::new());
    server.reply("/huge.md", Reply::ok("").header("Content-Length", "9000000000"));
    refused(&sandbox, &format!("{}/huge.md", server.url)).says("larger than 128 MiB");

    server.json(
        "/.well-known",
        json!({"skills": [{"name": "notes", "type": "archive", "url": "/z"}]}),
    );
    let site = format!("{}/.well-known/skills/notes", server.url);
    for (declared, cause) in [(1_u32 << 30, "more than 256 MiB"), (10, "cannot unpack")] {
        let mut zip = zip_of(&[("SKILL.md", &[b'a'; 5000])]);
        let record = zip.windows(4).position(|bytes| bytes == b"PK\x01\x02").unwrap();
        zip[record + 24..record + 28].copy_from_slice(&declared.to_le_bytes());
        server.file("/z", zip);
        refused(&sandbox, &site).says(cause);
    }
    for (length, cause) in [(2_000, "longer than 1024 bytes"), (100_000, "header is too long")] {
        let mut tar =
            tar::Builder::new(flate2::write::GzEncoder::new(Vec::new(), Default::default()));
        let mut header = tar::Header::new_gnu();
        header.set_size(0);
        tar.append_data(&mut header, "a".repeat(length), &b""[..]).unwrap();
        server.file("/z", tar.into_inner().unwrap().finish().unwrap());
        refused(&sandbox, &site).says(cause);
    }
    server.json("/.well-known", json!(vec![0; 1_000_001]));
    refused(&sandbox, &site).says("more than 1000000 values");
}

#[test]
fn content_that_changed_after_locking_is_not_installed() {
    let (sandbox, server) = serving_notes();
    let source = format!("{}/notes.md", server.url);
    declare(&sandbox, &source).run("lock").code(0);
    sandbox.run("apply --yes --offline").code(0);
    sandbox.root.remove("cache").remove("user/.hermes");
    sandbox.run("apply --yes --offline").code(1).says("--offline");
    server.file("/notes.md", skill_text("notes") + "Changed.");
    refused(&sandbox, &source).says("digest").says("lock --upgrade");
}
