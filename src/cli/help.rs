//! The top level's `--help`, which groups the commands by task.

use std::fmt::Write;

use clap::Command;

const GROUPS: [(&str, &[&str]); 7] = [
    ("Make the home match the manifest", &["init", "plan", "apply", "sync"]),
    ("Keep or drop what the agent has learned", &["review", "adopt", "discard", "ignore", "merge"]),
    (
        "Choose skills and plugins",
        &["search", "inspect", "add", "remove", "lock", "outdated", "vendor"],
    ),
    ("Check them", &["list", "lint", "audit"]),
    ("Go back", &["history", "rollback", "gc"]),
    ("Run fleets and boards", &["diff", "status", "run", "wait"]),
    ("Set up an editor or a shell", &["schema", "completions"]),
];

/// Clap has one heading for all commands, so the list is written into its template.
pub fn with_groups(program: Command) -> Command {
    let (header, literal) = (program.get_styles().get_header(), program.get_styles().get_literal());
    let width = program.get_subcommands().map(|it| it.get_name().len()).max().unwrap_or(0);
    let mut list = String::new();
    for (heading, names) in GROUPS {
        let _ = writeln!(list, "{header}{heading}:{header:#}");
        for command in names.iter().filter_map(|name| program.find_subcommand(name)) {
            let (name, about) =
                (command.get_name(), command.get_about().cloned().unwrap_or_default());
            let _ = writeln!(list, "  {literal}{name:width$}{literal:#}  {about}");
        }
        list.push('\n');
    }
    let template = format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n\n{list}{header}Options:{header:#}\n{{options}}{{after-help}}"
    );
    program.help_template(template)
}
