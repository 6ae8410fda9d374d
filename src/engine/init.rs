//! Writes a first manifest. It never overwrites one.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::import::{self, Import};
use super::ui::Ui;
use super::workspace::{Workspace, manifest_in};
use crate::base::error::{Error, IoContext, Result};
use crate::fs::{self, FileStyle};
use crate::manifest::{self, FILE_NAMES};
use crate::repo::{attributes, transaction};
use crate::report::init::{InitReport, Skipped};
use crate::resource::Item;
use crate::syntax::Syntax;

const SCHEMA_FILE: &str = "hermes.schema.json";

/// What the new manifest declares.
pub enum Contents {
    /// Examples to start from.
    Starter,
    /// What the home holds.
    Home,
    /// What `hermes skills snapshot export` wrote to this file.
    Snapshot(PathBuf),
    /// The profile distribution in this repository or directory.
    Distribution(String),
    /// The plugin pack in this file.
    Pack(PathBuf),
}

pub fn run(workspace: &Workspace, contents: &Contents, ui: &dyn Ui) -> Result<InitReport> {
    transaction::retry(|| init(workspace, contents, ui))
}

fn init(workspace: &Workspace, contents: &Contents, ui: &dyn Ui) -> Result<InitReport> {
    let path = free_path(workspace)?;
    workspace.repository(&path).settle()?;
    let starter = match Syntax::of(&path) {
        Syntax::Toml => include_str!("../manifest/starter.toml"),
        Syntax::Yaml => include_str!("../manifest/starter.yaml"),
    };

    let import = match contents {
        Contents::Starter => None,
        Contents::Snapshot(snapshot) => Some(import::snapshot::import(snapshot, workspace, &path)?),
        Contents::Distribution(source) => {
            Some(import::distribution::import(source, workspace, &path)?)
        }
        Contents::Pack(pack) => Some(import::pack::import(pack, workspace, &path)?),
        Contents::Home => {
            let root = workspace.root()?;
            root.read_dir().cannot("read", &root)?;
            Some(import::home::import(&root, workspace, &path)?)
        }
    };
    // The starter's first paragraph has the schema line and the version.
    let header = starter.split("\n\n").next().unwrap_or_default().trim_end();
    let text = match &import {
        Some(import) => import.text(&path, header)?,
        None => starter.to_owned(),
    };

    let import = import.unwrap_or_default();
    let dir = fs::parent(&path);
    let existing = fs::nearest_existing(dir);
    fs::create_dirs(dir, FileStyle::of_home(existing)?)
        .and_then(|()| write(workspace, &path, &text, &import, ui))
        .inspect_err(|_| fs::prune(dir, existing))?;
    let mut kinds = BTreeMap::new();
    for item in &import.items {
        *kinds.entry(item.address.kind.word).or_default() += 1;
    }
    Ok(InitReport {
        manifest: path,
        declared: import.items.iter().map(|item| item.address.to_string()).collect(),
        skipped: import
            .skipped
            .iter()
            .map(|(address, error)| Skipped::new(address, error))
            .collect(),
        kinds,
        notes: import.all_notes(),
    })
}

fn write(
    workspace: &Workspace,
    path: &Path,
    text: &str,
    import: &Import,
    ui: &dyn Ui,
) -> Result<()> {
    let mut transaction = workspace.repository(path).begin()?;
    let interrupted = ui.catch_interrupts()?;
    for (copy, tree) in import.items.iter().filter_map(|item| item.copy.as_ref()) {
        transaction.create_if_missing(copy, tree)?;
    }
    attributes::protect_patches(
        import.items.iter().filter_map(Item::patch_file),
        &mut transaction,
    )?;
    let schema = path.with_file_name(SCHEMA_FILE);
    if !fs::exists(&schema)? {
        transaction.write_text(&schema, None, &manifest::schema())?;
    }
    transaction.write_text(path, None, text)?;
    transaction.unless_interrupted(&interrupted)?.commit(|warning| ui.warn(warning))
}

/// Where the manifest goes. Fails if one is there.
fn free_path(workspace: &Workspace) -> Result<PathBuf> {
    let path = match workspace.named_manifest()? {
        Some(named) => named,
        None => workspace.environment.absolute(Path::new("."))?,
    };
    if path.is_dir() {
        return match manifest_in(&path)? {
            Some(existing) => Err(exists_already(&existing)),
            None => Ok(path.join(FILE_NAMES[0])),
        };
    }
    if fs::exists(&path)? {
        return Err(exists_already(&path));
    }
    Ok(path)
}

fn exists_already(path: &Path) -> Error {
    Error::new(format!("{} exists already", path.display()))
        .help("edit it, or choose another with `--file`")
}
