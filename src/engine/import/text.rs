//! Lays an import out as a person would write it: in sections, each under a comment.

use std::path::Path;

use super::items::Import;
use crate::base::error::Result;
use crate::hermes::dotenv;
use crate::kinds::env;
use crate::resource::Item;
use crate::syntax::Syntax;
use crate::syntax::arrange::arrange;
use crate::syntax::edit::{Edit, edit_text, section};

/// What is written above each section.
const COMMENTS: [(&str, &str); 18] = [
    ("bundled_skills", "Hermes seeds none of its own skills."),
    ("soul", "The agent's persona."),
    ("external_dirs", "More directories that Hermes finds skills in."),
    ("trusted_project_dirs", "Projects whose skills Hermes may load."),
    ("disabled_skills", "Skills that are switched off."),
    ("deleted_bundled_skills", "Skills that come with Hermes, and that it is not to seed."),
    ("taps", "Repositories that Hermes searches for skills."),
    ("skills", "Each skill, and where it comes from."),
    ("plugins", "Each plugin's source; `true` or `false` switches one that comes with Hermes."),
    ("files", "Other files of the home, and their copies here."),
    ("bundles", "Skills that are loaded together."),
    ("env", "Entries of .env. For a secret, say where its value is and remove the `#`."),
    ("config", "Settings of config.yaml. Any other stays as it is."),
    ("cron", "Scheduled jobs."),
    ("webhooks", "Webhook subscriptions."),
    ("volumes", "Skills that the agent keeps outside the home, in skills.create_dir."),
    ("boards", "Kanban boards."),
    ("profiles", "The other profiles. All of the above is the default one."),
];

/// Holds the place of a variable's line, until that is made a comment.
const TO_FILL_IN: &str = "hermesctl-variable-to-fill-in";

impl Import {
    /// `start` with the items declared in it.
    pub fn text(&self, manifest: &Path, start: &str) -> Result<String> {
        let mut edits = Vec::from_iter(self.items.iter().flat_map(Item::edits));
        for (address, _) in &self.skipped {
            let (profile, name) = (&address.profile, &address.name);
            if address.kind == env::KIND && dotenv::check_name(name).is_ok() {
                let path = section(profile.name(), &["env", name]);
                edits.push(Edit::Set { path, value: TO_FILL_IN.into() });
            }
        }
        edits.extend(self.overrides.iter().cloned());
        edits.sort_by_key(position);
        let text = arrange(manifest, &edit_text(manifest, start, &edits)?, &COMMENTS)?;
        Ok(text.split_inclusive('\n').map(|line| ready_line(line, Syntax::of(manifest))).collect())
    }
}

/// Where an edit's section goes: in the order of [`COMMENTS`], with any other before the profiles.
fn position(edit: &Edit) -> (bool, usize) {
    let (Edit::Set { path, .. }
    | Edit::Remove { path }
    | Edit::Push { path, .. }
    | Edit::Pull { path, .. }) = edit;
    let known = COMMENTS.iter().position(|(key, _)| path.first().is_some_and(|top| top == key));
    (path.first().is_some_and(|top| top == "profiles"), known.unwrap_or(COMMENTS.len()))
}

/// Turns a line that holds [`TO_FILL_IN`] into `# KEY = { from_env = "KEY" }`.
fn ready_line(line: &str, syntax: Syntax) -> String {
    if !line.trim_end().trim_end_matches(['"', '\'']).ends_with(TO_FILL_IN) {
        return line.to_owned();
    }
    let entry = line.trim_start();
    let indent = &line[..line.len() - entry.len()];
    let key = entry.split([' ', ':']).next().unwrap_or_default();
    let name = key.trim_matches(['"', '\'']);
    match syntax {
        Syntax::Toml => format!("{indent}# {key} = {{ from_env = \"{name}\" }}\n"),
        Syntax::Yaml => format!("{indent}# {key}: {{ from_env: \"{name}\" }}\n"),
    }
}
