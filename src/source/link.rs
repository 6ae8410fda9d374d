//! Turns the links that people copy from a browser into what a manifest declares.

use percent_encoding::percent_decode_str;
use url::Url;

use super::names::{SKILL_FILE, join};
use super::remote::{Remote, Source};
use crate::base::error::{Error, ErrorKind, Result};

/// A source as a manifest spells it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Spelling {
    pub source: String,
    pub path: Option<String>,
    pub git_ref: Option<String>,
}

impl Spelling {
    pub fn parse(&self) -> Result<Source> {
        Source::parse(&self.source, self.path.as_deref(), self.git_ref.as_deref())
    }

    /// Rewrites the address of a skill's page, or a `hermes://` link. Anything else stays.
    pub fn without_link(self) -> Result<Self> {
        match Url::parse(&self.source) {
            Ok(url) if url.scheme() == "hermes" => self.rewrite_install_link(&url),
            Ok(url) if matches!(url.host_str(), Some("github.com" | "www.github.com")) => {
                Ok(self.rewrite_github_page(&url))
            }
            Ok(url) => {
                Ok(Self { source: source_of_registry_page(&url).unwrap_or(self.source), ..self })
            }
            Err(_) => Ok(self),
        }
    }

    fn rewrite_install_link(self, url: &Url) -> Result<Self> {
        let is_install =
            url.host_str() == Some("skill") && url.path().trim_matches('/') == "install";
        let source = match url.query_pairs().find(|(key, _)| key == "identifier") {
            Some((_, source)) if is_install && !source.starts_with("hermes:") => source,
            _ => {
                return Err(Error::new("the link names no skill")
                    .help("the form is `hermes://skill/install?identifier=…`"));
            }
        };
        let spelling = Self { source: source.into_owned(), ..self }.without_link()?;
        match spelling.parse()? {
            Source::Remote(Remote::Git(location)) if location.url.starts_with("file:") => {}
            Source::Remote(_) => return Ok(spelling),
            _ => {}
        }
        // Local skills pass no gate, so a web page must not be able to choose one.
        Err(Error::new("the link names something on this machine")
            .of_kind(ErrorKind::Refused)
            .help("if you mean it, give the path itself"))
    }

    fn rewrite_github_page(self, url: &Url) -> Self {
        let path = percent_decode_str(url.path()).decode_utf8_lossy();
        let parts: Vec<_> = path.trim_matches('/').splitn(4, '/').collect();
        let [owner, repo, "tree" | "blob", rest] = parts[..] else { return self };
        // The URL does not say where a branch with a `/` ends, but a ref that was given does.
        let given = self.git_ref.as_deref().and_then(|name| rest.strip_prefix(name));
        let (branch, dir) = match given.filter(|dir| dir.is_empty() || dir.starts_with('/')) {
            Some(dir) => ("HEAD", dir),
            None => rest.split_once('/').unwrap_or((rest, "")),
        };
        let dir = dir.trim_end_matches(SKILL_FILE).trim_matches('/');
        let source = join(&format!("{owner}/{repo}"), dir);
        let git_ref = match self.git_ref {
            None if branch != "HEAD" => Some(branch.to_owned()),
            given => given,
        };
        Self { source, path: self.path, git_ref }
    }
}

fn source_of_registry_page(url: &Url) -> Option<String> {
    if url.path().ends_with(".md") {
        return None;
    }
    let parts: Vec<_> = url.path().trim_matches('/').split('/').collect();
    match (url.host_str()?.trim_start_matches("www."), &parts[..]) {
        ("skills.sh", [owner, repo, skill]) => Some(format!("skills-sh/{owner}/{repo}/{skill}")),
        ("clawhub.ai", [owner, "skills", slug]) => Some(format!("clawhub/@{owner}/{slug}")),
        _ => None,
    }
}
