//! A parsed source: a directory, the built-in skill, or something to fetch.

use url::{Position, Url};

use super::git::Location;
use super::names::last_part;
use super::trust::Trust;
use crate::secret::without_credentials;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    /// A directory, as it was typed.
    Local(String),
    Builtin,
    Remote(Remote),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Remote {
    Git(Location),
    /// A Markdown file, with the files that it refers to.
    Url(Url),
    WellKnown {
        index: Url,
        name: String,
    },
    ClawHub {
        owner: Option<String>,
        slug: String,
        version: Option<String>,
    },
    LobeHub(String),
    BrowseSh(String),
}

impl Remote {
    /// A short name for plans and progress, without credentials.
    pub fn label(&self) -> String {
        match self {
            Self::Git(location) => location.label(),
            Self::Url(url) | Self::WellKnown { index: url, .. } => {
                url[Position::BeforeHost..Position::AfterPort].to_owned()
            }
            _ => self.identifier(),
        }
    }

    /// The canonical spelling, which policies match, without credentials.
    pub fn identifier(&self) -> String {
        match self {
            Self::Git(location) => location.identifier(),
            Self::Url(url) => without_credentials(url.as_str()),
            Self::WellKnown { index, name } => {
                let base = index.path().trim_end_matches("index.json");
                format!("well-known:{}{base}{name}", index.origin().ascii_serialization())
            }
            Self::ClawHub { owner: Some(owner), slug, .. } => format!("clawhub/@{owner}/{slug}"),
            Self::ClawHub { slug, .. } => format!("clawhub/{slug}"),
            Self::LobeHub(id) => format!("lobehub/{id}"),
            Self::BrowseSh(slug) => format!("browse-sh/{slug}"),
        }
    }

    pub fn trust(&self) -> Trust {
        match self {
            Self::Git(location) => location.trust(),
            _ => Trust::Community,
        }
    }

    /// Whether the spelling ends in the skill's own name, and not in a file's or a repository's.
    pub fn names_its_skill(&self) -> bool {
        match self {
            Self::Git(location) => !location.dir.is_empty(),
            Self::Url(_) | Self::BrowseSh(_) => false,
            _ => true,
        }
    }

    /// The name that the spelling suggests for the skill.
    pub fn default_name(&self) -> Option<String> {
        let name = match self {
            Self::Git(location) => location.name_of(&location.dir),
            Self::Url(url) => {
                let mut parts = url.path().rsplit('/');
                let (stem, _) = parts.next()?.rsplit_once('.')?;
                let is_generic = ["skill", "readme", "index"].contains(&&*stem.to_lowercase());
                if is_generic { parts.next()? } else { stem }
            }
            Self::WellKnown { name, .. } | Self::ClawHub { slug: name, .. } => name,
            Self::LobeHub(slug) | Self::BrowseSh(slug) => last_part(slug),
        };
        if name.is_empty() { None } else { Some(name.to_owned()) }
    }
}
