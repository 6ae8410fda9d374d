//! Downloads one skill from the source that serves it, and checks that it is a skill.

use tracing::debug;

use super::{browse_sh, clawhub, direct, lobehub, well_known};
use crate::base::error::{Error, Result};
use crate::base::text::without_bom;
use crate::source::context::Context;
use crate::source::names::SKILL_FILE;
use crate::source::remote::Remote;
use crate::source::request::{Fetched, Request, Revision, Want};
use crate::tree::{File, Tree};

pub fn fetch(context: &Context, request: &Request) -> Result<Fetched> {
    let identifier = request.remote.identifier();
    if matches!(request.want, Want::Plugin | Want::Collection(_)) {
        return Err(Error::new(format!("`{identifier}` is a single skill")).help(
            "declare it under `skills`; plugins and collections come from git or a directory",
        ));
    }
    let mut revision = Revision::default();
    let files = match &request.remote {
        Remote::ClawHub { owner, slug, version } => {
            let skill = clawhub::Skill { context, owner: owner.as_deref(), slug };
            let pinned = request.at.as_ref().and_then(|at| at.version.clone());
            let version = match (pinned, version) {
                (Some(pinned), _) => pinned,
                (None, Some(declared)) if declared != "latest" => declared.clone(),
                (None, _) => skill.latest_version()?,
            };
            debug!("clawhub/{slug}: downloading version {version}");
            let files = skill.files(&version);
            revision.version = Some(version);
            files
        }
        Remote::Url(url) => direct::files(context, url),
        Remote::WellKnown { index, name } => well_known::files(context, index, name),
        Remote::LobeHub(id) => lobehub::files(context, id),
        Remote::BrowseSh(slug) => browse_sh::files(context, slug),
        Remote::Git(_) => Err(Error::new(format!("`{identifier}` is a git repository"))),
    };
    let tree = Tree::new(files?).map_err(|error| error.about(&identifier))?;
    check_skill_file(&tree).map_err(|error| error.about(&identifier))?;
    let name = request.remote.default_name().unwrap_or_default();
    Ok(Fetched { revision, dir: String::new(), name, tree })
}

fn check_skill_file(tree: &Tree) -> Result<()> {
    let Some(text) = tree.get(SKILL_FILE).and_then(File::text) else {
        return Err(Error::new(format!("it has no {SKILL_FILE} in UTF-8 at its root"))
            .help("Hermes could not load it: tell its publisher"));
    };
    if without_bom(text).trim().is_empty() {
        return Err(Error::new(format!("the server sent an empty {SKILL_FILE}"))
            .help("check the URL, or try again later"));
    }
    // Sites answer with a page, and status 200, for a login or for any path that they lack.
    let start: String = without_bom(text).trim_start().chars().take(14).collect();
    if ["<!doctype html", "<html"].iter().any(|tag| start.to_lowercase().starts_with(tag)) {
        return Err(Error::new("the server sent a web page, not Markdown")
            .help("use the URL of the raw file, and check that it needs no login"));
    }
    Ok(())
}
