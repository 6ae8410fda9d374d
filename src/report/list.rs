//! The result of `list`.

use std::cmp::Reverse;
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
    /// With `--unused`: how many of those go to the skills that are listed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unused_tokens: Option<u32>,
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
    pub views: u64,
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

impl ListReport {
    /// A skill that the agent has only read has been of use too.
    pub fn keep_unused(&mut self) {
        self.skills.retain(|skill| skill.index_tokens > 0 && skill.uses == 0 && skill.views == 0);
        self.skills.sort_by_key(|skill| Reverse(skill.index_tokens));
        self.plugins.clear();
        self.unused_tokens = Some(self.skills.iter().map(|skill| skill.index_tokens).sum());
    }

    fn unused_text(&self, tokens: u32, paths: &Paths) -> String {
        let mut text = format!("Home {}\n\n", styled(BOLD, paths.short(&self.home)));
        if self.skills.is_empty() {
            return text + "Every skill in the prompt has been used.\n";
        }
        let width = column(self.skills.iter().map(|skill| &skill.name));
        for ListedSkill { name, index_tokens, path, .. } in &self.skills {
            let (name, path) = (styled(BOLD, padded(name, width)), styled(DIM, paths.short(path)));
            let _ = writeln!(text, "  {name}  {index_tokens:>3} tokens  {path}");
        }
        let (skills, all) = (count(self.skills.len(), "skill"), self.index_tokens);
        text + &format!(
            "\n{skills} never used, for about {tokens} of the index's {all} tokens a prompt.\n"
        ) + "`skills.disabled` under [config] takes a skill out of the prompt.\n"
    }
}

impl Render for ListReport {
    fn text(&self, paths: &Paths) -> String {
        if let Some(tokens) = self.unused_tokens {
            return self.unused_text(tokens, paths);
        }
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
