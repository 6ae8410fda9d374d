//! Reads a skill, collection or plugin, with its files and scan, without declaring it.

use super::choice::NamedSource;
use super::ui::Ui;
use super::workspace::Workspace;
use crate::base::error::{Error, Result};
use crate::base::text::nearest;
use crate::hermes::frontmatter::Frontmatter;
use crate::kinds;
use crate::report::inspect::{Contents, InspectReport, Item, ListedFile};
use crate::resolve::gate;
use crate::resource::PackageKind;
use crate::scan;
use crate::secret::without_credentials;
use crate::source::{Fetched, Source};
use crate::tree::{File, Tree};

pub struct Options {
    pub source: NamedSource,
    /// The file whose text to give, in place of `SKILL.md` or `plugin.yaml`.
    pub show: Option<String>,
}

pub fn run(workspace: &Workspace, options: Options, ui: &dyn Ui) -> Result<InspectReport> {
    let manifest = workspace.manifest_or_empty()?;
    let choice = options.source.choose(workspace, &manifest, ui)?;
    let read = choice.read(&manifest, workspace, |fetched| {
        Ok((item(choice.kind, &fetched, options.show.as_deref())?, fetched.revision))
    })?;
    // The skills of a collection are all at one revision.
    let (items, revisions): (Vec<_>, Vec<_>) = read.into_iter().unzip();
    let revision = revisions.into_iter().next().unwrap_or_default();

    let typed = without_credentials(&choice.spelling.source);
    let (source, trust) = match &choice.source {
        Source::Remote(remote) => {
            (remote.identifier(), Some(gate::trust(&manifest.policy, &typed, remote)))
        }
        Source::Local(_) | Source::Builtin => (typed, None),
    };
    let contents = match choice.kind {
        PackageKind::Plugin => Contents::Plugins(items),
        _ => Contents::Skills(items),
    };
    Ok(InspectReport {
        source,
        trust,
        commit: revision.commit,
        version: revision.version,
        contents,
    })
}

fn item(kind: PackageKind, fetched: &Fetched, show: Option<&str>) -> Result<Item> {
    let Fetched { name, tree, .. } = fetched;
    let facts = kinds::facts(kind, if name.is_empty() { "skill" } else { name }, tree)?;
    let skill_md = if kind == PackageKind::Plugin { None } else { tree.get("SKILL.md") };
    let usual = match kind {
        PackageKind::Skill => skill_md,
        PackageKind::Plugin => {
            tree.get("plugin.yaml").or(tree.get("plugin.yml")).or(tree.get("plugin.json"))
        }
        PackageKind::Collection | PackageKind::Include => None,
    };
    let entry = |(path, file): (&str, &File)| ListedFile {
        path: path.to_owned(),
        bytes: file.bytes.len(),
        executable: file.executable,
    };
    Ok(Item {
        name: facts.name,
        description: skill_md
            .map(|file| Frontmatter::parse(&file.bytes).description)
            .unwrap_or_default(),
        digest: tree.digest(),
        scan: scan::scan(tree),
        reach: scan::Reach::of(tree),
        index_tokens: facts.index_tokens,
        requires_env: facts.requires_env,
        files: tree.iter().map(entry).collect(),
        text: match show {
            Some(path) => Some(text_of(tree, path)?.to_owned()),
            None => usual.map(|file| String::from_utf8_lossy(&file.bytes).into_owned()),
        },
    })
}

fn text_of<'a>(tree: &'a Tree, path: &str) -> Result<&'a str> {
    let listed = "without `--show`, the files are listed";
    let file = tree.get(path.trim_start_matches("./")).ok_or_else(|| {
        let near = nearest(path, tree.iter().map(|(path, _)| path));
        Error::new(format!("there is no file `{path}`"))
            .help(near.map_or(listed.to_owned(), |near| format!("did you mean `{near}`?")))
    })?;
    file.text().ok_or_else(|| Error::new(format!("`{path}` is not text")).help(listed))
}
