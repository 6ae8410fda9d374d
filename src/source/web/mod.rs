//! The sources that are read over HTTP, one file each.

mod archive;
pub mod browse_sh;
pub mod clawhub;
mod direct;
pub mod lobehub;
pub mod skills_sh;
pub mod well_known;

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde_json::Value;

use super::{Fetched, Fetcher, Remote, Request, Revision, SKILL_FILE, Want};
use crate::base::error::{Error, Result};
use crate::base::text::without_bom;
use crate::tree::{File, Tree};

type Files = Vec<(String, File)>;

pub fn fetch(fetcher: &Fetcher, request: &Request) -> Result<Fetched> {
    let identifier = request.remote.identifier();
    if matches!(request.want, Want::Plugin | Want::Collection(_)) {
        return Err(Error::new(format!("`{identifier}` is a single skill")).help(
            "declare it under `skills`; plugins and collections come from git or a directory",
        ));
    }
    let mut revision = Revision::default();
    let files = match &request.remote {
        Remote::ClawHub { owner, slug, version } => {
            let skill = clawhub::Skill { fetcher, owner: owner.as_deref(), slug };
            let pinned = request.at.as_ref().and_then(|at| at.version.clone());
            let named = pinned.or_else(|| version.clone().filter(|name| name != "latest"));
            skill.files(revision.version.insert(named.map_or_else(|| skill.latest(), Ok)?))
        }
        Remote::Url(url) => direct::files(fetcher, url),
        Remote::WellKnown { index, name } => well_known::files(fetcher, index, name),
        Remote::LobeHub(id) => lobehub::files(fetcher, id),
        Remote::BrowseSh(slug) => browse_sh::files(fetcher, slug),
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
    // Sites answer with a page, and status 200, for a login or for any path that they lack.
    let start: String = without_bom(text).trim_start().chars().take(14).collect();
    if ["<!doctype html", "<html"].iter().any(|tag| start.to_lowercase().starts_with(tag)) {
        return Err(Error::new("the server sent a web page, not Markdown")
            .help("use the URL of the raw file, and check that it needs no login"));
    }
    Ok(())
}

/// A relative file path as a link that can name nothing but that path.
fn link_to(path: &str) -> String {
    const SPECIAL: &AsciiSet = &CONTROLS.add(b'%').add(b'?').add(b'#').add(b'\\').add(b' ');
    format!("./{}", utf8_percent_encode(path, SPECIAL))
}

/// A string in a reply, or else the empty one. Registries leave out fields, or make them null.
pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// A list in a reply: the value at `key`, or the reply itself.
pub(super) fn list<'a>(value: &'a Value, key: &str) -> &'a [Value] {
    value[key].as_array().or(value.as_array()).map_or(&[], Vec::as_slice)
}
