//! What may not be adopted unasked. `sync` spreads text that a model wrote and nobody has read.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::text::shell_word;
use crate::model::{Address, Reason};
use crate::resource::{Item, Need, Resource};
use crate::scan;
use crate::tree::{File, Tree, diff};
use crate::{fs, kinds};

/// Files that are read, and not run. Any other may be a script, or steer one.
const INERT_ENDINGS: [&str; 10] =
    ["md", "markdown", "txt", "rst", "csv", "png", "jpg", "jpeg", "gif", "webp"];

/// Where a commit can hold a change.
pub struct Bounds {
    pub repository: PathBuf,
    pub submodules: Vec<PathBuf>,
}

impl Bounds {
    pub fn check(&self, path: &Path) -> Result<()> {
        let path = fs::resolved(path);
        let place = if !path.starts_with(&self.repository) {
            "outside the repository"
        } else if self.submodules.iter().any(|submodule| path.starts_with(submodule)) {
            "in a submodule"
        } else {
            return Ok(());
        };
        Err(Error::new(format!("its source is {place}"))
            .of_kind(ErrorKind::Refused)
            .help("adopt and commit it yourself"))
    }
}

fn refusal(address: &Address, why: impl std::fmt::Display) -> Error {
    let address = shell_word(&address.to_string());
    Error::new(why).of_kind(ErrorKind::Refused).help(format!(
        "read it with `hermesctl review {address}`, and then `adopt` or `discard` it"
    ))
}

/// `is_contested` says that the declaration has changed too.
pub fn check_item(item: &Item, is_contested: bool) -> Result<()> {
    let address = &item.address;
    if is_contested {
        return Err(refusal(address, "its declaration has changed too"));
    }
    match &item.copy {
        Some(_) if item.patch_file().is_some() => {
            Err(refusal(address, "it is one of Hermes's own skills"))
        }
        Some((_, tree)) => check_edit(address, &Tree::default(), tree),
        None if address.kind == kinds::skill::KIND => {
            Err(refusal(address, "its source is not in the repository"))
        }
        None => check_edit(
            address,
            &Tree::default(),
            &Tree::lone_file(File::plain(texts_in(&item.value))),
        ),
    }
}

fn texts_in(value: &Value) -> String {
    match value {
        Value::String(text) => format!("{text}\n"),
        Value::Array(items) => items.iter().map(texts_in).collect(),
        Value::Object(fields) => fields.values().map(texts_in).collect(),
        _ => String::new(),
    }
}

/// Refuses a change to code, and whatever the scanner finds in `new` and not in `old`.
pub fn check_edit(address: &Address, old: &Tree, new: &Tree) -> Result<()> {
    let [old, new] = [old, new].map(|tree| with_file_name(address, tree));
    let (old, new) = (old?, new?);
    for (path, before, after) in diff::differing(&old, &new) {
        let ending = path.rsplit_once('.').map_or("", |(_, ending)| ending).to_lowercase();
        if !INERT_ENDINGS.contains(&ending.as_str()) || after.is_some_and(|file| file.executable) {
            return Err(refusal(address, format!("{path} may run as code")));
        }
        if adds_inline_command(before, after) {
            return Err(refusal(
                address,
                format!("{path} has a command that Hermes runs as code when it loads the skill"),
            ));
        }
    }
    // Nobody is there to read a note, so it counts too.
    let [known, found] =
        [&old, &new].map(scan::scan).map(|report| [report.findings, report.notes].concat());
    let is_new = |finding: &&scan::Finding| {
        !known.iter().any(|old| {
            (old.rule, &old.file, &old.excerpt) == (finding.rule, &finding.file, &finding.excerpt)
        })
    };
    match found.iter().find(is_new) {
        Some(finding) => Err(refusal(address, format!("the scanner flags {finding}"))),
        None => Ok(()),
    }
}

/// A lone file goes by its own name if it is one of `[files]`. Anything else is prose.
fn with_file_name(address: &Address, tree: &Tree) -> Result<Tree> {
    let Some(file) = tree.as_lone_file() else { return Ok(tree.clone()) };
    let name = if address.kind == kinds::FILE {
        address.name.clone()
    } else {
        format!("{}.md", address.kind.word)
    };
    Tree::new([(name, file.clone())])
}

/// With `skills.inline_shell`, Hermes runs what stands between "!`" and "`".
fn adds_inline_command(before: Option<&File>, after: Option<&File>) -> bool {
    let old_lines: HashSet<&str> =
        before.and_then(File::text).unwrap_or_default().lines().collect();
    let mut lines = after.and_then(File::text).unwrap_or_default().lines();
    lines.any(|line| {
        line.split_once("!`").is_some_and(|(_, rest)| rest.contains('`'))
            && !old_lines.contains(line)
    })
}

/// Refuses what runs code, names a script, or lets more through.
pub fn check_declared(address: &Address, resource: &Resource) -> Result<()> {
    let is_script = |need: &Need| need.kind() == kinds::FILE;
    if resource.runs_code(address, Reason::Outdated)
        || resource.needs(address).iter().any(is_script)
    {
        return Err(refusal(address, "it runs code").about(address));
    }
    if resource.loosens(address, false) {
        return Err(refusal(address, "it loosens one of Hermes's guards").about(address));
    }
    Ok(())
}
