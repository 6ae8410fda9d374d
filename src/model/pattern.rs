//! A glob over addresses, such as `skill.*` or `work:config.display.*`.

use glob::Pattern;

use super::address::Address;
use super::kind_id::{KindId, Naming};
use super::profile::Profile;
use crate::base::error::{Error, Result};

/// Without a profile in front, it matches in every profile. It also matches what is inside its
/// match, as `--target` does: `config.display` has every setting below it.
#[derive(Clone, Debug)]
pub struct AddressPattern {
    profile: Option<Pattern>,
    word: Pattern,
    name: Option<Pattern>,
}

impl AddressPattern {
    pub fn parse(text: &str) -> Result<Self> {
        let glob = |part: &str| {
            Pattern::new(part).map_err(|cause| {
                Error::new(format!("`{text}` is no glob: {}", cause.msg))
                    .help("write `[[]` for a plain `[`")
            })
        };
        let (head, name) =
            text.split_once('.').map_or((text, None), |(head, name)| (head, Some(name)));
        let (profile, word) =
            head.split_once(':').map_or((None, head), |(profile, word)| (Some(profile), word));
        Ok(Self {
            profile: profile.map(|name| glob(&name.to_lowercase())).transpose()?,
            word: glob(word)?,
            name: name.map(glob).transpose()?,
        })
    }

    /// The text of a pattern that matches this address, in its own profile alone.
    pub fn spelling_for(address: &Address) -> String {
        let text = Pattern::escape(&address.to_string());
        if address.profile.is_default() { format!("{}:{text}", Profile::Default) } else { text }
    }

    pub fn may_match(&self, kind: &KindId) -> bool {
        self.word.matches(kind.word)
    }

    /// For a thing that also goes by another kind's word, or by another name.
    pub fn matches_name(&self, profile: &Profile, word: &str, name: &str) -> bool {
        self.word.matches(word)
            && self.profile.as_ref().is_none_or(|glob| glob.matches(&profile.to_string()))
            && self.name.as_ref().is_none_or(|glob| glob.matches(name))
    }

    pub fn matches(&self, address: &Address) -> bool {
        let separator = if address.kind.naming == Naming::Keys { '.' } else { '/' };
        let ends = address.name.match_indices(separator).map(|(end, _)| end);
        let mut names = ends.chain([address.name.len()]).map(|end| &address.name[..end]);
        self.may_match(address.kind)
            && self.profile.as_ref().is_none_or(|glob| glob.matches(&address.profile.to_string()))
            && self.name.as_ref().is_none_or(|glob| names.any(|name| glob.matches(name)))
    }
}

/// Whether what somebody typed means the package of this kind and name. It may have the kind's word
/// in front, and may be a glob.
pub fn means_package(typed: &str, word: &str, name: &str) -> bool {
    let glob = Pattern::new(typed).ok().filter(|_| typed.contains(['*', '?']));
    let spellings = [name.to_owned(), format!("{word}.{name}")];
    spellings.iter().any(|it| it == typed || glob.as_ref().is_some_and(|glob| glob.matches(it)))
}
