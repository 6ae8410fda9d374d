//! A directory in a git repository, and what its spelling says about it.

use crate::secret::without_credentials;
use crate::source::context::Context;
use crate::source::names::{PREFIXES, is_slug, join, last_part};
use crate::source::trust::Trust;

const GITHUB: &str = "https://github.com";
const HERMES_REPO: &str = "NousResearch/hermes-agent";
const TRUSTED_REPOS: [&str; 4] =
    ["anthropics/skills", "huggingface/skills", "NVIDIA/skills", "openai/skills"];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    /// As git takes it, with any credentials.
    pub url: String,
    /// As declared, so below the catalogue for `official/` and `bundled/`.
    pub dir: String,
    pub git_ref: Option<String>,
    pub layout: Layout,
}

/// Where else a skill is looked for when `dir` holds none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Layout {
    /// Nowhere.
    Exact,
    /// Below the repository's tap paths and `skills/`.
    Tap,
    /// Anywhere, also by the name in its frontmatter, as skills.sh lists it.
    SkillsSh,
    /// In Hermes's catalogue of optional skills.
    Official,
    /// In Hermes's catalogue of bundled skills.
    Bundled,
}

impl Location {
    pub fn catalogue(layout: Layout, dir: String) -> Self {
        Self { url: format!("{GITHUB}/{HERMES_REPO}.git"), dir, git_ref: None, layout }
    }

    /// The prefix and the directory of the catalogue, if this is in one.
    fn in_catalogue(&self) -> Option<(&'static str, &'static str)> {
        match self.layout {
            Layout::Official => Some(("official", "optional-skills")),
            Layout::Bundled => Some(("bundled", "skills")),
            _ => None,
        }
    }

    pub fn label(&self) -> String {
        if let Some((prefix, _)) = self.in_catalogue() {
            return prefix.to_owned();
        }
        match self.github_repo() {
            Some(repo) => repo.to_owned(),
            None => without_credentials(&self.url),
        }
    }

    pub fn identifier(&self) -> String {
        join(&self.label(), &self.dir)
    }

    pub fn trust(&self) -> Trust {
        // Anyone can open a pull request, and GitHub serves it from the repository's own URL.
        let is_pull_request = self
            .git_ref
            .as_ref()
            .is_some_and(|name| name.strip_prefix("refs/").unwrap_or(name).starts_with("pull/"));
        if is_pull_request {
            Trust::Community
        } else if self.in_catalogue().is_some() {
            Trust::Builtin
        } else if self.github_repo().is_some_and(|repo| TRUSTED_REPOS.contains(&repo)) {
            Trust::Trusted
        } else {
            Trust::Community
        }
    }

    /// The name of a directory. The root goes by the repository's.
    pub fn name_of<'a>(&'a self, dir: &'a str) -> &'a str {
        if !dir.is_empty() {
            return last_part(dir);
        }
        let repo = self.url.strip_suffix(".git").unwrap_or(&self.url).trim_end_matches('/');
        repo.rsplit(['/', ':']).next().filter(|name| !matches!(*name, "." | "..")).unwrap_or("")
    }

    /// The declared directory, from the root of the repository.
    pub fn full_dir(&self) -> String {
        join(self.in_catalogue().map_or("", |(_, root)| root), &self.dir)
    }

    /// The URL to give to git, which for a catalogue may be a mirror's.
    pub fn fetch_url(&self, context: &Context) -> String {
        match self.in_catalogue() {
            Some((prefix, _)) => format!("{}/{HERMES_REPO}.git", context.origin(prefix, GITHUB)),
            None => self.url.clone(),
        }
    }

    /// The directories below which a skill is looked for by name. Each group is tried only
    /// if the groups before it hold no such skill.
    pub fn search_roots<'a>(&self, context: &'a Context) -> Vec<Vec<&'a str>> {
        let repo = self.github_repo().unwrap_or_default();
        let taps = context.taps.iter().filter(|tap| tap.repo.eq_ignore_ascii_case(repo));
        let taps = taps.map(|tap| tap.path.trim_start_matches("./").trim_matches('/'));
        let usual = taps.chain(["skills"]).collect();
        match self.layout {
            Layout::Exact => Vec::new(),
            Layout::Tap => vec![usual],
            Layout::SkillsSh => {
                vec![usual, vec![".agents/skills"], vec![".claude/skills"], vec![""]]
            }
            Layout::Official | Layout::Bundled => {
                self.in_catalogue().into_iter().map(|(_, root)| vec![root]).collect()
            }
        }
    }

    /// `owner/repo`, however the URL spells github.com. An owner named like a prefix is left as a
    /// URL, or it would pass for that source in a policy.
    fn github_repo(&self) -> Option<&str> {
        let (authority, path) = match self.url.split_once("://") {
            Some(("file", _)) => return None,
            Some((_, rest)) => rest.split_once('/')?,
            None => self.url.split_once(':')?,
        };
        let host = authority.rsplit('@').next()?.split(':').next()?;
        let repo = path.strip_suffix(".git").unwrap_or(path).trim_matches('/');
        let (owner, name) = repo.split_once('/')?;
        let is_plain = is_slug(owner) && is_slug(name) && !PREFIXES.contains(&owner);
        if host.eq_ignore_ascii_case("github.com") && is_plain { Some(repo) } else { None }
    }
}
