//! Names and relative paths, as every source spells them.

pub const SKILL_FILE: &str = "SKILL.md";

/// First parts that name a source, and so never an owner on GitHub.
pub const PREFIXES: [&str; 7] =
    ["official", "bundled", "skills-sh", "skills.sh", "clawhub", "lobehub", "browse-sh"];

/// Whether a name can stand as one part of a URL's path, as it is.
pub fn is_slug(name: &str) -> bool {
    !matches!(name, "" | "." | "..")
        && !name.starts_with('-')
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
}

/// The last part of a path: `pdf` for `skills/pdf`.
pub fn last_part(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// Joins two relative paths, either of which may be empty.
pub fn join(parent: &str, child: &str) -> String {
    let slash = if parent.is_empty() || child.is_empty() { "" } else { "/" };
    format!("{parent}{slash}{child}")
}
