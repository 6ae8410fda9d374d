//! Which parts of a manifest are checked against one another.

/// A section, and one entry of it or else all of it.
type Part = (&'static str, Option<&'static str>);

/// Another machine's overlay is read with only the entries that it names. A section whose `read`
/// looks at other entries lists them here, so that an overlay which names one brings the others.
pub const CHECKED_TOGETHER: &[&[Part]] = &[
    &[("config", Some("mcp_servers")), ("mcp", None)],
    &[("config", Some("plugins")), ("plugins", None)],
    &[
        ("config", Some("skills")),
        ("trusted_project_dirs", None),
        ("external_dirs", None),
        ("disabled_skills", None),
    ],
    &[("boards", None), ("graphs", None)],
    &[("volumes", None)],
];

/// The section that is kept as it was written, for commands that fill it in later.
pub const GRAPHS: &str = "graphs";

/// Whether the templates at these keys are left to their kind, which has more names for them.
pub fn renders_itself(keys: &[&str]) -> bool {
    matches!(keys, [GRAPHS] | ["boards", _, "tasks"])
}
