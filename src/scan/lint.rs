//! Whether a skill is well formed: the rules of agentskills.io, and Hermes's advice.

use std::fmt::{self, Display};

use serde::Serialize;
use serde_json::Value;
use unicode_normalization::UnicodeNormalization;

use super::pattern::Pattern;
use crate::base::text::one_line;
use crate::hermes::frontmatter::{Frontmatter, INDEXED_CHARS, NAME_CHARS, Quirk};
use crate::tree::{Tree, links};

/// The rule's name, which is also the code of a plan's warning.
pub const OUTSIDE_LINK: &str = "outside-link";

const DESCRIPTION_CHARS: usize = 1024;
const COMPATIBILITY_CHARS: usize = 500;
const BODY_CHARS: usize = 24_000;
const REFERENCE_FILES: usize = 60;
/// A body reads as an incident log if it cites at least this many ticket numbers, and on average
/// one in every [`TICKET_SPAN`] characters.
const TICKETS: usize = 4;
const TICKET_SPAN: usize = 2000;

static TICKET: Pattern =
    Pattern::code(&[r"(?:^|[^\w/&])#\d{3,6}\b", r"(?i)\b(?:pr|issue)\s*#?\d{3,6}\b"]);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Error,
    /// Advice, which fails only a strict run.
    Warning,
}

#[derive(Debug, Clone, Serialize)]
pub struct Problem {
    pub level: Level,
    pub rule: &'static str,
    pub message: String,
}

impl Problem {
    pub fn error(rule: &'static str, message: impl Display) -> Self {
        Self { level: Level::Error, rule, message: message.to_string() }
    }

    pub fn warning(rule: &'static str, message: impl Display) -> Self {
        Self { level: Level::Warning, rule, message: message.to_string() }
    }
}

impl Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.rule, one_line(&self.message))
    }
}

/// The problems of the skill in a directory called `directory`, errors first.
pub fn lint(directory: &str, tree: &Tree) -> Vec<Problem> {
    let Some(file) = tree.get("SKILL.md") else {
        return vec![Problem::error("skill-file", "it has no `SKILL.md`, in that letter case")];
    };
    let skill = Frontmatter::parse(&file.bytes);
    let mut problems: Vec<_> = skill.quirks.iter().filter_map(check_quirk).collect();
    if problems.iter().all(|problem| problem.level == Level::Warning) {
        problems.extend(check_name(&skill, directory));
        problems.extend(check_description(&skill));
        problems.extend(check_optional_fields(&skill));
    }
    problems.extend(check_size(&skill.body, tree));
    for link in links::leading_outside(tree) {
        let message = format!("it links to `{link}`, which is not installed with it; move that in");
        problems.push(Problem::warning(OUTSIDE_LINK, message));
    }
    problems.sort_by_key(|problem| problem.level);
    problems
}

fn check_quirk(quirk: &Quirk) -> Option<Problem> {
    match quirk {
        // `check_name` reports this one, with a remedy.
        Quirk::LongName => None,
        _ if *quirk == Quirk::NoBlock || quirk.drops_skill() => {
            Some(Problem::error("frontmatter", quirk))
        }
        _ => Some(Problem::warning("frontmatter", quirk)),
    }
}

fn check_name(skill: &Frontmatter, directory: &str) -> Option<Problem> {
    let Some(name) = skill.name.as_deref().filter(|name| !name.is_empty()) else {
        return Some(Problem::error("name", format!("it has no name; add `name: {directory}`")));
    };
    let is_word = |word: &str| {
        !word.is_empty() && word.nfkc().all(|c| c.is_alphanumeric() && !c.is_uppercase())
    };
    let fault = if name.chars().count() > NAME_CHARS {
        format!("is over {NAME_CHARS} characters; shorten it")
    } else if !name.split('-').all(is_word) {
        "must be lower-case letters and digits, with single hyphens between them".to_owned()
    } else if !name.nfkc().eq(directory.nfkc()) {
        format!("differs from its directory, `{directory}`; rename one of them")
    } else {
        return None;
    };
    Some(Problem::error("name", format!("the name `{name}` {fault}")))
}

fn check_description(skill: &Frontmatter) -> Option<Problem> {
    let text = skill.fields.get("description").and_then(Value::as_str).unwrap_or_default();
    match text.trim().chars().count() {
        0 => Some(Problem::error(
            "description",
            "it has no description; say in a string what it does and when to use it",
        )),
        length if length > DESCRIPTION_CHARS => Some(Problem::error(
            "description",
            format!("the description has {length} characters; the limit is {DESCRIPTION_CHARS}"),
        )),
        length if length > INDEXED_CHARS => Some(Problem::warning(
            "long-description",
            format!("the description has {length} characters; the model is shown {INDEXED_CHARS}"),
        )),
        _ => None,
    }
}

/// Other fields pass, as do maps inside `metadata`: Hermes's own settings are both.
fn check_optional_fields(skill: &Frontmatter) -> Vec<Problem> {
    let field = |name| skill.fields.get(name).filter(|value| !value.is_null());
    let fits = |text: &str| (1..=COMPATIBILITY_CHARS).contains(&text.chars().count());
    let is_yaml = !skill.quirks.iter().any(|quirk| matches!(quirk, Quirk::InvalidYaml(_)));
    let mut problems = Vec::new();
    if field("compatibility").is_some_and(|value| !value.as_str().is_some_and(fits)) {
        let message = format!("it must be a string of 1 to {COMPATIBILITY_CHARS} characters");
        problems.push(Problem::error("compatibility", message));
    }
    if is_yaml && field("metadata").is_some_and(|value| !value.is_object()) {
        problems.push(Problem::error("metadata", "it must be a map"));
    }
    problems
}

fn check_size(body: &str, tree: &Tree) -> Vec<Problem> {
    let mut problems = Vec::new();
    let length = body.chars().count();
    if length > BODY_CHARS {
        let message = format!(
            "the body has {length} characters, over {BODY_CHARS}; move detail into `references/`"
        );
        problems.push(Problem::warning("long-body", message));
    }
    let references = tree.iter().filter(|(path, _)| path.starts_with("references/")).count();
    if references > REFERENCE_FILES {
        let message = format!(
            "it has {references} reference files, over {REFERENCE_FILES}; merge them by topic"
        );
        problems.push(Problem::warning("many-references", message));
    }
    let prose: String = body.split("```").step_by(2).collect();
    let tickets = TICKET.find_iter(prose.as_bytes()).count();
    if tickets >= TICKETS && tickets * TICKET_SPAN >= prose.chars().count() {
        let message = format!(
            "the body cites {tickets} PR and issue numbers; state the lesson, not the incident"
        );
        problems.push(Problem::warning("incident-log", message));
    }
    problems
}
