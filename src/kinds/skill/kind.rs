//! What a skill is.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::base::error::{Error, Result};
use crate::base::is_default;
use crate::base::text::count;
use crate::hermes::frontmatter::Frontmatter;
use crate::hermes::home;
use crate::kinds::tap;
use crate::model::{Address, KindId, Naming, OnEdit, Profile, Reason, State, VOLUME};
use crate::resource::{
    Adoption, Backup, Facts, Kind, KindInfo, Layout, Need, Origin, Resource, Secrets,
    WhenDifferent, WhenUndeclared, check_name,
};
use crate::tree::keep::Keep;
use crate::tree::merge::Strategy;
use crate::tree::{Digest, File, Tree, links};

pub const KIND: &KindId = &KindId { word: "skill", order: 50, naming: Naming::Text, format: 1 };

pub const INFO: &KindInfo = &KindInfo {
    tag: "skill",
    ids: &[KIND, VOLUME],
    when_different: WhenDifferent::Conflict,
    when_undeclared: WhenUndeclared::RemoveByPolicy,
    backup: Backup::Copy,
    secrets: Secrets::None,
    adoption: Adoption::Allowed,
};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Skill {
    /// Its directory below `skills/` or a volume: the category, if any, then its key.
    pub dir: String,
    pub digest: Digest,
    pub facts: Facts,
    pub origin: Origin,
    #[serde(default, skip_serializing_if = "is_default")]
    pub on_edit: OnEdit,
    #[serde(default, skip_serializing_if = "is_default")]
    pub protect: bool,
    /// Hermes's records are to show it as the agent's own.
    #[serde(default, skip_serializing_if = "is_default")]
    pub learn: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub keep: Vec<String>,
}

impl Skill {
    /// The name of its directory, which is also its key in the manifest.
    pub fn key(&self) -> &str {
        self.dir.rsplit('/').next().unwrap_or_default()
    }
}

impl Kind for Skill {
    fn info(&self) -> &'static KindInfo {
        INFO
    }

    fn state(&self) -> State {
        State::Content(self.digest)
    }

    fn with_state(&self, state: &State) -> Option<Resource> {
        Some(Self { digest: state.digest()?, ..self.clone() }.into())
    }

    fn summary(&self, _address: &Address) -> String {
        format!("{}, {}", self.origin.label(), count(self.facts.files, "file"))
    }

    fn needs(&self, address: &Address) -> Vec<Need> {
        if address.kind == VOLUME {
            return vec![Need::Resource(Address::top_level(VOLUME, address.container()))];
        }
        // The first two parts of `owner/repo/dir` may be a tap.
        let source = self.origin.source.as_str();
        let repo = source.match_indices('/').nth(1).map_or(source, |(end, _)| &source[..end]);
        vec![Need::Resource(Address::new(&address.profile, tap::KIND, repo))]
    }

    /// The agent chooses whether to run a skill's scripts, and the scanner has read them.
    fn runs_code(&self, _address: &Address, _reason: Reason) -> bool {
        false
    }

    fn loosens(&self, _address: &Address, _is_removed: bool) -> bool {
        false
    }

    /// The frontmatter's name comes first.
    fn names(&self) -> Vec<&str> {
        vec![&self.facts.name, self.key(), &self.dir]
    }

    fn package(&self) -> Option<(&Origin, &Facts)> {
        Some((&self.origin, &self.facts))
    }

    fn on_edit(&self) -> OnEdit {
        self.on_edit
    }

    fn merge_strategy(&self) -> Strategy {
        if self.learn { Strategy::LEARNING } else { Strategy::STRICT }
    }

    fn format(&self) -> u32 {
        if self.learn { 2 } else { 1 }
    }

    fn keep(&self) -> Keep {
        Keep { globs: self.keep.clone(), names: Vec::new() }
    }

    fn dir(&self) -> Option<&str> {
        Some(&self.dir)
    }

    /// It counts as protected until an apply has seen that it is not.
    fn after_crash(&self, last: &Resource) -> Option<Resource> {
        let protect = self.protect || last.get::<Self>()?.protect;
        Some(Self { protect, ..self.clone() }.into())
    }
}

/// What something needs that names these skills of a profile.
pub fn needs(profile: &Profile, names: &[String]) -> Vec<Need> {
    let need =
        |name: &String| Need::Named { kind: KIND, profile: profile.clone(), name: name.clone() };
    names.iter().map(need).collect()
}

/// The directory that a skill's `dir` starts at.
pub fn area(address: &Address, layout: &Layout) -> PathBuf {
    match layout.volume(address) {
        Some(volume) => volume.clone(),
        None => home::skills_dir(&layout.home(address)),
    }
}

pub fn facts(key: &str, tree: &Tree) -> Result<Facts> {
    check_name(key)?;
    let skill_md = tree.get("SKILL.md").ok_or_else(|| {
        Error::new("the source has no SKILL.md").help(
            "point at the skill's own directory, or declare a directory of skills as a collection",
        )
    })?;
    let frontmatter = Frontmatter::parse(&skill_md.bytes);
    let name = frontmatter.name.clone().unwrap_or_else(|| key.to_owned());
    Ok(Facts {
        index_tokens: frontmatter.index_tokens(&name),
        name,
        files: tree.iter().len(),
        requires_env: frontmatter.required_env,
        outside_links: links::leading_outside(tree),
        ..Facts::default()
    })
}

/// The skill that ships inside the program.
pub fn builtin() -> Result<Tree> {
    let text = include_str!("../../../skills/hermesctl/SKILL.md");
    Tree::new([("SKILL.md".to_owned(), File::plain(text))])
}
