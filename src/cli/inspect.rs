//! `hermesctl inspect`

use std::fmt::Write;

use anstyle::Style;
use serde::Serialize;
use serde_json::json;

use super::choice::SourceArgs;
use super::{Context, Exit, Output};
use crate::base::error::{Error, Result};
use crate::base::text::{count, nearest, one_line, printable};
use crate::cli::terminal::{BOLD, GREEN, RED, YELLOW, styled};
use crate::hermes::frontmatter::Frontmatter;
use crate::manifest::PackageKind;
use crate::report::style::column;
use crate::resolve::{self, gate};
use crate::scan::{self, Verdict};
use crate::secret::without_credentials;
use crate::source::{Fetched, Revision, Source, Trust};
use crate::tree::{Digest, File, Tree};

/// Read a skill, with its files and scan, before adding it
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hermesctl inspect anthropics/skills/skills/pdf
  hermesctl inspect clawhub/@ann/notes --show scripts/sync.sh
  hermesctl inspect obra/superpowers/skills --collection")]
pub struct Args {
    #[command(flatten)]
    source: SourceArgs,
    /// Print this file, and not SKILL.md
    #[arg(long, value_name = "FILE", conflicts_with = "collection")]
    show: Option<String>,
    #[command(flatten)]
    output: Output,
}

/// One skill or plugin.
#[derive(Serialize)]
struct Item {
    name: String,
    description: String,
    digest: Digest,
    #[serde(flatten)]
    scan: scan::Report,
    index_tokens: u32,
    requires_env: Vec<String>,
    files: Vec<Entry>,
    /// Of the file that is shown.
    text: Option<String>,
    #[serde(skip)]
    revision: Revision,
}

#[derive(Serialize)]
struct Entry {
    path: String,
    bytes: usize,
    executable: bool,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let manifest = context.manifest_or_empty()?;
        let choice = self.source.choose(&manifest)?;
        let (kind, show) = (choice.kind, self.show.as_deref());
        let items = choice.read(&manifest, context, |fetched| Item::new(kind, fetched, show))?;

        let typed = without_credentials(&choice.spelling.source);
        let (source, trust) = match &choice.source {
            Source::Remote(it) => {
                (it.identifier(), Some(gate::trust(&manifest.policy, &typed, it)))
            }
            _ => (typed, None),
        };
        let revision = items.first().map(|item| item.revision.clone()).unwrap_or_default();
        let mut report = json!({
            "source": source,
            "trust": trust,
            "commit": revision.commit,
            "version": revision.version,
        });
        report[if kind == PackageKind::Plugin { "plugins" } else { "skills" }] = json!(items);
        self.output.print_old(&report, || {
            let head = fields([
                ("Source", source),
                ("Revision", revision.commit.or(revision.version).unwrap_or_default()),
                ("Trust", trust.map(Trust::name).unwrap_or_default().to_owned()),
            ]);
            [head].into_iter().chain(items.iter().map(Item::render)).collect::<Vec<_>>().join("\n")
        })?;
        Ok(Exit::Done)
    }
}

impl Item {
    fn new(kind: PackageKind, fetched: Fetched, show: Option<&str>) -> Result<Self> {
        let Fetched { name, tree, revision, .. } = fetched;
        let facts = resolve::facts(kind, if name.is_empty() { "skill" } else { &name }, &tree)?;
        let skill_md = tree.get("SKILL.md").filter(|_| kind != PackageKind::Plugin);
        let usual = match kind {
            PackageKind::Skill => skill_md,
            PackageKind::Plugin => tree.get("plugin.yaml").or(tree.get("plugin.yml")),
            PackageKind::Collection => None,
        };
        let entry = |(path, file): (&str, &File)| Entry {
            path: path.to_owned(),
            bytes: file.bytes.len(),
            executable: file.executable,
        };
        Ok(Self {
            name: facts.name,
            description: skill_md
                .map(|it| Frontmatter::parse(&it.bytes).description)
                .unwrap_or_default(),
            digest: tree.digest(),
            scan: scan::scan(&tree),
            index_tokens: facts.index_tokens,
            requires_env: facts.requires_env,
            files: tree.iter().map(entry).collect(),
            text: match show {
                Some(path) => Some(text_of(&tree, path)?.to_owned()),
                None => usual.map(|file| String::from_utf8_lossy(&file.bytes).into_owned()),
            },
            revision,
        })
    }

    fn render(&self) -> String {
        let mut text = format!("{}\n", styled(BOLD, &self.name));
        text += &fields([
            ("About", self.description.split_whitespace().collect::<Vec<_>>().join(" ")),
            ("Needs", self.requires_env.join(", ")),
            ("Digest", self.digest.to_string()),
        ]);
        let color = match self.scan.verdict {
            Verdict::Safe => GREEN,
            Verdict::Caution => YELLOW,
            Verdict::Dangerous => RED,
        };
        let _ = writeln!(text, "{:10}{}", "Scan", styled(color, self.scan.verdict.name()));
        for finding in &self.scan.findings {
            let _ = writeln!(text, "  {finding}\n    {}", one_line(&finding.excerpt));
        }
        text += &fields([("Files", self.files.len().to_string())]);
        // A collection is shown in brief.
        let Some(shown) = &self.text else { return text };
        let width = column(self.files.iter().map(|file| &file.path));
        for Entry { path, bytes, executable } in &self.files {
            let (path, size) = (one_line(path), count(*bytes, "byte"));
            let mode = if *executable { ", executable" } else { "" };
            let _ = writeln!(text, "  {path:width$}  {size}{mode}");
        }
        format!("{text}\n{}\n", printable(shown.replace("\r\n", "\n").trim_end()))
    }
}

/// A line for each field that has a value.
fn fields<const N: usize>(fields: [(&str, String); N]) -> String {
    let filled = fields.into_iter().filter(|(_, value)| !value.is_empty());
    filled.map(|(name, value)| format!("{name:10}{}\n", styled(Style::new(), value))).collect()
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
