//! Adopts into a template, which is never replaced with what it renders to.

use std::collections::HashSet;
use std::path::Path;

use serde_json::Value;

use crate::base::error::{Error, ErrorKind, Result};
use crate::repo::drafts::Drafts;
use crate::syntax::edit::{Edit, dotted};
use crate::syntax::template;
use crate::tree::merge::{Strategy, merge};
use crate::tree::{File, Tree, disk};

/// The template at `path`, before and after it gets the change from `rendered` to `edited`. Whether
/// it then renders to `edited` is for the caller to check.
pub fn carry_edit(path: &Path, rendered: &Tree, edited: &Tree) -> Result<(Tree, Tree)> {
    let old = disk::read_lone_file(path)?;
    let (Some(base), Some(edit)) =
        (rendered.as_lone_file().and_then(File::text), edited.as_lone_file())
    else {
        return Err(cannot_take_edit(path));
    };
    let base_lines: HashSet<&str> = base.lines().collect();
    let as_template = |line: &str| {
        if base_lines.contains(line.trim_end_matches(['\r', '\n'])) {
            line.to_owned()
        } else {
            template::escape(line).into_owned()
        }
    };
    let text: String = edit
        .text()
        .ok_or_else(|| cannot_take_edit(path))?
        .split_inclusive('\n')
        .map(as_template)
        .collect();
    let escaped = Tree::lone_file(File { bytes: text.into(), ..edit.clone() });
    // To the merge, the lines that have Jinja in them are what the other side has changed.
    let strategy = Strategy { keeps_additions: |_| true, keeps_repeats: true, prefer: None };
    // A template renders with LF, and keeps its own line ends.
    let has_crlf = old.as_lone_file().and_then(File::text).is_some_and(|it| it.contains("\r\n"));
    let new = merge(rendered, &escaped, &replaced(&old, "\r\n", "\n"), strategy)
        .map_err(|_| cannot_take_edit(path))?;
    Ok((old, if has_crlf { replaced(&new, "\n", "\r\n") } else { new }))
}

fn replaced(template: &Tree, from: &str, to: &str) -> Tree {
    match template.as_lone_file().and_then(|file| Some((file, file.text()?))) {
        Some((file, text)) => {
            Tree::lone_file(File { bytes: text.replace(from, to).into(), ..file.clone() })
        }
        None => template.clone(),
    }
}

pub fn cannot_take_edit(path: &Path) -> Error {
    Error::new(format!("the edit changes what {} fills in or includes", path.display()))
        .of_kind(ErrorKind::Refused)
        .help("make the same change in that template or in `[vars]`; `--for-host` keeps a copy for this host alone")
}

/// Refuses edits of a manifest file that would overwrite a template in it.
pub fn check_none_is_replaced(file: &Path, edits: &[Edit], drafts: &mut Drafts) -> Result<()> {
    if !drafts.is_template(file)? {
        return Ok(());
    }
    for edit in edits {
        if let Edit::Set { path, .. } | Edit::Remove { path } = edit
            && drafts.value(file, path)?.is_some_and(|value| has_logic(&value))
        {
            return Err(Error::new(format!("`{}` is a template in {}", dotted(path), file.display()))
                .of_kind(ErrorKind::Refused)
                .help("change it or its variable by hand; `--for-host` keeps the value for this host alone"));
        }
    }
    Ok(())
}

fn has_logic(value: &Value) -> bool {
    match value {
        Value::String(text) => template::has_logic(text),
        Value::Array(items) => items.iter().any(has_logic),
        Value::Object(fields) => fields.values().any(has_logic),
        _ => false,
    }
}
