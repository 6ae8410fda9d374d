//! A search's words, and the skills that match them.

use serde::Serialize;
use serde_json::Value;

use super::names::last_part;

/// A skill that a search found.
#[derive(Clone, Debug, Serialize)]
pub struct Hit {
    pub name: String,
    pub description: String,
    /// What to declare.
    pub source: String,
    /// The tap or registry that lists it.
    pub origin: String,
    /// Its heading in the tap's `skills.sh.json`.
    pub group: Option<String>,
}

impl Hit {
    pub(super) fn new(name: &str, description: &str, source: String) -> Self {
        let (name, description) = (name.to_owned(), description.trim().to_owned());
        Self { name, description, source, origin: String::new(), group: None }
    }
}

#[derive(Clone)]
pub struct Query {
    pub text: String,
    pub limit: usize,
}

/// How well a skill's name matches a query. The best sorts first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    ExactName,
    PartOfName,
    Other,
}

impl Query {
    /// Whether each word is in the hit or in `other_fields`, which are strings or lists of them.
    pub fn matches(&self, hit: &Hit, other_fields: &[&Value]) -> bool {
        let mut texts = vec![hit.name.as_str(), last_part(&hit.source), &hit.description];
        texts.extend(hit.group.as_deref());
        for field in other_fields {
            match field {
                Value::Array(items) => texts.extend(items.iter().filter_map(Value::as_str)),
                _ => texts.extend(field.as_str()),
            }
        }
        let searched = texts.join(" ").to_lowercase();
        self.text.to_lowercase().split_whitespace().all(|word| searched.contains(word))
    }

    pub fn rank(&self, hit: &Hit) -> Rank {
        let name = hit.name.to_lowercase();
        let wanted = self.text.to_lowercase().replace(' ', "-");
        if name == wanted {
            Rank::ExactName
        } else if name.contains(&wanted) {
            Rank::PartOfName
        } else {
            Rank::Other
        }
    }
}
