//! How people name things on a command line: by address, by bare name or by glob.

use std::collections::BTreeSet;
use std::fmt::{self, Display};
use std::str::FromStr;

use crate::base::error::{Error, Result};
use crate::base::text::nearest;
use crate::kinds;
use crate::model::{Address, AddressPattern, KindId, Profile, TypedAddress};

#[derive(Clone)]
pub struct Selector {
    typed: String,
    pub form: Form,
}

#[derive(Clone)]
pub enum Form {
    /// It names what is at or inside it.
    Address(TypedAddress),
    /// Such as `skill.git-*`.
    Glob(AddressPattern),
    /// An address without its kind, such as `runbook`.
    Name,
    /// A glob that starts with no kind, such as `git-*`.
    NameGlob(glob::Pattern),
}

impl FromStr for Selector {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let form = if text.contains(['*', '?']) {
            let pattern = AddressPattern::parse(text)?;
            if kinds::ids().any(|kind| pattern.may_match(kind)) {
                Form::Glob(pattern)
            } else {
                Form::NameGlob(glob::Pattern::new(text).map_err(Error::new)?)
            }
        } else {
            match text.parse() {
                Ok(address) => Form::Address(address),
                Err(error) if text.starts_with("collection.") => return Err(error),
                Err(_) => Form::Name,
            }
        };
        Ok(Self { typed: text.to_owned(), form })
    }
}

impl Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.typed)
    }
}

impl Selector {
    pub fn is_glob(&self) -> bool {
        matches!(self.form, Form::Glob(_) | Form::NameGlob(_))
    }

    pub fn may_match(&self, kind: &KindId) -> bool {
        match &self.form {
            Form::Address(typed) => typed.clone().within(None).kind == kind,
            Form::Glob(pattern) => pattern.may_match(kind),
            Form::Name | Form::NameGlob(_) => true,
        }
    }

    /// `profile` is the one that the run is limited to.
    pub fn names(&self, address: &Address, profile: Option<&Profile>) -> bool {
        let is_in_profile = profile.is_none_or(|only| address.owner() == only.name());
        let names = [&address.name, address.member()];
        match &self.form {
            Form::Address(typed) => typed.clone().within(profile).covers(address),
            Form::Glob(pattern) => is_in_profile && pattern.matches(address),
            Form::Name => is_in_profile && names.contains(&self.typed.as_str()),
            Form::NameGlob(glob) => is_in_profile && names.iter().any(|name| glob.matches(name)),
        }
    }

    /// Those of the `candidates` that it names. Fails if that is none, or if a bare name is that of
    /// several. `among` ends the sentence "nothing …", and `help` says where they are listed.
    pub fn pick<'a>(
        &self,
        candidates: impl Iterator<Item = &'a Address> + Clone,
        profile: Option<&Profile>,
        (among, help): (&str, &str),
    ) -> Result<BTreeSet<&'a Address>> {
        let named: BTreeSet<_> =
            candidates.clone().filter(|address| self.names(address, profile)).collect();
        if named.is_empty() {
            let error = Error::new(if self.is_glob() {
                format!("nothing {among} matches `{self}`")
            } else {
                format!("`{self}` is not an address, and nothing {among} is called that")
            });
            return Err(match nearest(&self.typed, candidates.map(|it| it.name.as_str())) {
                Some(meant) => error.help(format!("did you mean `{meant}`?")),
                None => error.help(help),
            });
        }
        if named.len() > 1 && matches!(self.form, Form::Name) {
            let choices = Vec::from_iter(named.iter().map(ToString::to_string)).join("`, `");
            return Err(Error::new(format!("several things are called `{self}`"))
                .help(format!("name one: `{choices}`")));
        }
        Ok(named)
    }
}
