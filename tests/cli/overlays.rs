//! Another machine is read only for what its overlays can change. Nothing of it may be missed.

use crate::support::Sandbox;

#[test]
fn a_mistake_that_shows_only_on_another_host_is_reported() {
    for (manifest, mistake) in [
        ("hosts.far.skils.pdf = './pdf'", "unknown key `skils`"),
        ("hosts.far = 5", "expected a table"),
        ("hosts.far.profiles = 5", "expected a table"),
        ("hosts.far.policy.on_edit = 'never'", "never"),
        ("hosts.far.skills.pdf.ref = 'v2'", "`source` is missing"),
        ("profiles.work = {}\nhosts.far.profiles.Work = {}", "also declared"),
        ("config.mcp_servers.a.url = 'u'\nhosts.far.mcp.a.url = 'u'", "also declared"),
        ("mcp.a.url = 'u'\nhosts.far.config.mcp_servers.a.url = 'u'", "also declared"),
        ("config.plugins.enabled = ['a']\nhosts.far.plugins.b = true", "already manages"),
        ("disabled_skills = ['a']\nhosts.far.config.skills.disabled = ['b']", "already manages"),
        ("volumes.a.path = '/srv/a'\nhosts.far.volumes.b.path = '/srv/a/b'", "overlaps"),
        (
            "mcp.a.url = 'u'\nprofiles.work.config.mcp_servers.a.url = 'u'\n\
             hosts.far.profiles.work.inherit = true",
            "also declared",
        ),
        (
            "profiles.work = { inherit = true, mcp.a.url = 'u' }\n\
             hosts.far.config.mcp_servers.a.url = 'u'",
            "also declared",
        ),
        // This machine's overlay mends what every other machine gets.
        ("mcp.a.args = []\nhosts.'*'.mcp.a.url = 'u'", "cannot start this server"),
    ] {
        Sandbox::new().manifest(manifest).run("plan").code(1).says(mistake);
    }
}

#[test]
fn an_overlay_may_complete_what_the_rest_declares() {
    let sandbox = Sandbox::new();
    sandbox.manifest(
        "mcp.a.url = 'u'\nprofiles.work.inherit = true\nvolumes.v.path = 'v'\n\
         [hosts.far]\nmcp.a.timeout = 5\nprofiles.work.mcp.a.timeout = 9\nvolumes.v.skills = {}",
    );
    sandbox.run("plan").code(0);
}

#[test]
fn every_host_has_its_packages_pinned() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("acme/skills");
    let mut commits = Vec::new();
    for tag in ["v1", "v2", "v3", "v4"] {
        repo.skill("pdf", "pdf").write("pdf/version", tag);
        commits.push(repo.commit());
        repo.git(&format!("tag {tag}"));
    }
    sandbox.manifest(
        "skills.pdf = { source = 'acme/skills/pdf', ref = 'v1' }\n\
         profiles.work.inherit = true\n\
         hosts.'*'.config.display.skin = 'mono'\n\
         hosts.one.skills.pdf.ref = 'v2'\n\
         hosts.two.profiles.work.skills.pdf.ref = 'v3'\n\
         hosts.three.profiles.new = { inherit = true, skills.pdf.ref = 'v4' }",
    );
    sandbox.run("lock").code(0);
    let lock = sandbox.project.read("hermes.lock");
    for commit in commits {
        assert!(lock.contains(&commit), "{commit} is not in\n{lock}");
    }
}
