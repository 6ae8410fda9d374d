//! The result of `list`.

use std::fmt::Write;
use std::path::PathBuf;

use anstyle::Style;
use serde::Serialize;

use super::render::Render;
use super::style::{BOLD, DIM, PLAIN, Paths, YELLOW, column, padded, styled};
use super::wording::short_revision;
use crate::base::text::count;
use crate::hermes::visibility::Tier;
use crate::scan::license::License;
use crate::tree::Digest;

#[derive(Serialize)]
pub struct ListReport {
    pub home: PathBuf,
    pub skills: Vec<ListedSkill>,
    pub plugins: Vec<ListedPlugin>,
    pub index_tokens: u32,
}

#[derive(Serialize)]
pub struct ListedSkill {
    pub name: String,
    pub description: String,
    pub path: String,
    pub tier: Tier,
    /// `visible`, or a word for why not.
    pub status: &'static str,
    pub reason: Option<String>,
    pub reason_code: Option<&'static str>,
    pub ambiguous_with: Vec<String>,
    /// The path by which Hermes's main branch lists it, where two skills have one name.
    pub listed_as: Option<String>,
    /// Later versions hide it unless a plugin finds each of these apps.
    pub requires_apps: Vec<String>,
    /// What decides, session by session, whether the prompt's index has it.
    pub conditions: Vec<String>,
    pub missing_env: Vec<String>,
    pub missing_config: Vec<String>,
    #[serde(flatten)]
    pub provenance: Provenance,
    pub uses: u64,
    pub last_used_at: Option<String>,
    pub index_tokens: u32,
}

/// What is known of a skill or plugin in a home.
#[derive(Default, Serialize)]
pub struct Provenance {
    pub source: Option<String>,
    pub revision: Option<String>,
    /// Of what is there now.
    pub digest: Option<Digest>,
    /// It is not as hermesctl installed it.
    pub edited: bool,
    pub license: Option<License>,
}

#[derive(Serialize)]
pub struct ListedPlugin {
    pub name: String,
    #[serde(flatten)]
    pub provenance: Provenance,
}

impl Render for ListReport {
    fn text(&self, paths: &Paths) -> String {
        let Self { home, skills, index_tokens: tokens, .. } = self;
        let width = column(skills.iter().map(|skill| &skill.name));
        let (visible, hidden): (Vec<_>, Vec<_>) =
            skills.iter().partition(|skill| skill.is_visible());
        let mut text = format!("Home {}\n\n", styled(BOLD, paths.short(home)));
        for (heading, skills) in [("", &visible), ("Hidden\n", &hidden)] {
            if !skills.is_empty() {
                text.push_str(heading);
                text.extend(skills.iter().map(|skill| skill.text(width, paths)));
                text.push('\n');
            }
        }
        let (visible, hidden) = (count(visible.len(), "skill"), hidden.len());
        text + &format!(
            "{visible} visible, {hidden} hidden. The index costs about {tokens} tokens a prompt.\n"
        )
    }
}

impl ListedSkill {
    fn is_visible(&self) -> bool {
        self.status == "visible"
    }

    fn text(&self, width: usize, paths: &Paths) -> String {
        let name = styled(BOLD, padded(&self.name, width));
        let mut text = format!("  {name}  {}\n", styled(DIM, paths.short(&self.path)));
        let mut note = |style: Style, label: &str, items: &[String]| {
            if !items.is_empty() {
                let note = styled(style, format!("{label}{}", items.join(", ")));
                let _ = writeln!(text, "  {}  {note}", padded("", width));
            }
        };
        let Provenance { source, revision, edited, license, .. } = &self.provenance;
        let at = revision
            .as_deref()
            .map_or(String::new(), |revision| format!(" @ {}", short_revision(revision)));
        let facts = [
            source.as_ref().map(|source| format!("from {source}{at}")),
            edited.then(|| "edited".to_owned()),
            license.as_ref().map(|it| it.text().to_owned()),
            (self.uses > 0).then(|| count(self.uses as usize, "use")),
        ];
        note(DIM, "", &Vec::from_iter(facts.into_iter().flatten()));
        note(PLAIN, "", self.reason.as_slice());
        note(PLAIN, "Hermes's main branch lists it as ", self.listed_as.as_slice());
        if self.is_visible() {
            note(YELLOW, "after 0.19, Hermes hides it without the apps: ", &self.requires_apps);
            let rivals: Vec<_> = self.ambiguous_with.iter().map(|path| paths.short(path)).collect();
            note(YELLOW, "ambiguous, so it will not load by name: see ", &rivals);
            note(PLAIN, "in the prompt only ", &self.conditions);
            note(YELLOW, "missing variables: ", &self.missing_env);
            note(YELLOW, "missing under skills.config: ", &self.missing_config);
        }
        text
    }
}
