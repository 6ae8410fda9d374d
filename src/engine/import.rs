//! Describes a whole home, or a snapshot of one, as a new manifest.

use std::collections::HashSet;
use std::path::Path;

use serde_json::Value;

use super::workspace::Workspace;
use crate::base::error::{Error, Result};
use crate::hermes::config::{self, Config};
use crate::hermes::dotenv::{self, DotEnv};
use crate::hermes::snapshot::Snapshot;
use crate::hermes::{chosen, home, taps};
use crate::kinds::{self, env, setting, skill};
use crate::manifest::Manifest;
use crate::model::{Address, Naming, PROFILE, Profile};
use crate::resource::{
    Candidate, FileCache, Inventory, Item, Layout, Purpose, Resources, SourceDir,
};
use crate::syntax::Syntax;
use crate::syntax::arrange::arrange;
use crate::syntax::edit::{Edit, edit_text, section};

/// What is written above each section.
const COMMENTS: [(&str, &str); 16] = [
    ("bundled_skills", "Hermes seeds none of its own skills."),
    ("soul", "The agent's persona."),
    ("external_dirs", "More directories that Hermes finds skills in."),
    ("trusted_project_dirs", "Projects whose skills Hermes may load."),
    ("disabled_skills", "Skills that are switched off, and bundled ones that were deleted."),
    ("taps", "Repositories that Hermes searches for skills."),
    ("skills", "Each skill, and where it comes from."),
    ("plugins", "Each plugin's source; `true` or `false` switches one that comes with Hermes."),
    ("files", "Other files of the home, and their copies here."),
    ("bundles", "Skills that are loaded together."),
    ("env", "Entries of .env. For a secret, say where its value is and remove the `#`."),
    ("config", "Settings of config.yaml. Any other stays as it is."),
    ("cron", "Scheduled jobs."),
    ("webhooks", "Webhook subscriptions."),
    ("boards", "Kanban boards."),
    ("profiles", "The other profiles. All of the above is the default one."),
];

/// Holds the place of a variable's line, until that is made a comment.
const TO_FILL_IN: &str = "hermesctl-variable-to-fill-in";

#[derive(Default)]
pub struct Import {
    pub items: Vec<Item>,
    pub skipped: Vec<(Address, Error)>,
    /// What else the user should know of the result.
    pub notes: Vec<String>,
}

impl Import {
    pub fn of_home(workspace: &Workspace, manifest: &Path) -> Result<Self> {
        let (root, nothing, files) = (workspace.root()?, Resources::new(), FileCache::default());
        let layout = Layout::new(&root, &nothing, &workspace.environment);
        let (sources, known) =
            (SourceDir::new(manifest, &root, &[]), files.secrets_in_home(&root)?);
        let named = home::profiles(&root)?.into_iter().map(Profile::Named);

        let installed = workspace.installed_hermes();
        let defaults = installed.as_ref().map_or(&Value::Null, |hermes| &hermes.defaults);
        let mut import = Self::default();
        for profile in [Profile::Default].into_iter().chain(named) {
            if workspace.profile.as_ref().is_some_and(|only| *only != profile) {
                continue;
            }
            let inventory = Inventory {
                purpose: Purpose::Import,
                layout: &layout,
                profile: &profile,
                files: &files,
                known: &known,
                sources: &sources,
                declared: &nothing,
            };
            // A file that cannot be read is reported by its kind.
            let unchosen = unchosen_settings(&inventory, defaults).unwrap_or_default();
            import.note_memories(&inventory.home());
            for mut candidate in kinds::list_all(&inventory) {
                if unchosen.contains(&candidate.address) {
                    continue;
                }
                // A job's directory is expanded when the manifest is read.
                if let Ok(item) = &mut candidate.item
                    && let Some(Value::String(dir)) = item.value.get_mut("workdir")
                {
                    *dir = inventory.portable(dir);
                }
                let is_profile = candidate.address.kind == PROFILE;
                if !import.add(candidate, workspace, manifest) && is_profile {
                    break;
                }
            }
        }
        import.note_local_paths(workspace);
        Ok(import)
    }

    fn note_memories(&mut self, home: &Path) {
        for name in ["MEMORY.md", "USER.md"] {
            let path = home.join("memories").join(name);
            if path.metadata().is_ok_and(|metadata| metadata.len() > 0) {
                let path = path.display();
                self.notes.push(format!("{path} is the agent's own; copy it by hand to keep it"));
            }
        }
    }

    /// A setting is compared as it is spelled, so a portable spelling would change the home.
    fn note_local_paths(&mut self, workspace: &Workspace) {
        let Some(user_home) = &workspace.environment.user_home else { return };
        let start = format!("\"{}/", user_home.display());
        for Item { address, value, .. } in &self.items {
            if address.kind == setting::KIND && value.to_string().contains(&start) {
                self.notes.push(format!(
                    "{address} holds a path of this machine; for others, put it under [hosts]"
                ));
            }
        }
    }

    pub fn of_snapshot(path: &Path, workspace: &Workspace, manifest: &Path) -> Result<Self> {
        let snapshot = Snapshot::read(path)?;
        let mut candidates = Vec::new();
        for tap in &snapshot.taps {
            let address = Address::top_level(kinds::TAP, taps::normal_repo(&tap.repo));
            let item = Ok(kinds::tap_item(&address, &taps::normal_path(&tap.path)));
            candidates.push(Candidate { address, item });
        }
        for listed in &snapshot.skills {
            let address = Address::top_level(skill::KIND, listed.key());
            let item = match listed.spelling() {
                Some(source) => skill::remote_item(&address, &source, &listed.category),
                None => Err(Error::new("the snapshot does not say where it came from")
                    .help("import its home instead")),
            };
            candidates.push(Candidate { address, item });
        }
        let (mut import, mut seen) = (Self::default(), HashSet::new());
        for mut candidate in candidates {
            if !seen.insert(candidate.address.to_string().to_lowercase()) {
                candidate.item = Err(
                    Error::new("the snapshot lists it twice").help("the first one is declared")
                );
            }
            import.add(candidate, workspace, manifest);
        }
        Ok(import)
    }

    /// Returns whether it was taken.
    fn add(&mut self, candidate: Candidate, workspace: &Workspace, manifest: &Path) -> bool {
        let Candidate { address, item } = candidate;
        match item.and_then(|item| check_alone(&item, workspace, manifest).map(|()| item)) {
            Ok(mut item) => {
                self.share_copy(&mut item);
                self.items.push(item);
                true
            }
            Err(error) => {
                self.skipped.push((address, error));
                false
            }
        }
    }

    /// Points a skill at another profile's copy, if that is the same, as it is after `--clone`.
    fn share_copy(&self, item: &mut Item) {
        let Some((_, tree)) = &item.copy else { return };
        if item.address.kind != skill::KIND || item.address.profile.is_default() {
            return;
        }
        let same = self.items.iter().find(|other| {
            other.address.kind == skill::KIND
                && other.address.name == item.address.name
                && other.value.get("category") == item.value.get("category")
                && other.copy.as_ref().is_some_and(|(_, other_tree)| other_tree == tree)
        });
        if let Some(same) = same {
            item.value = same.value.clone();
            item.copy = None;
        }
    }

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

/// The settings that Hermes wrote by itself: its bookkeeping, and its `defaults`.
fn unchosen_settings(inventory: &Inventory, defaults: &Value) -> Result<HashSet<Address>> {
    let config = inventory.files.read::<Config>(config::path(&inventory.home()))?;
    let env = inventory.files.read::<DotEnv>(home::env_path(&inventory.home()))?;
    let mut unchosen = HashSet::new();
    for (path, value) in config.leaves() {
        if chosen::is_bookkeeping(&path) || chosen::is_default(&path, value, defaults, &env) {
            unchosen.insert(setting::address(inventory.profile, &path));
        }
    }
    Ok(unchosen)
}

/// Fails unless a manifest of this item alone is valid, so that none can spoil the rest.
fn check_alone(item: &Item, workspace: &Workspace, manifest: &Path) -> Result<()> {
    let text = edit_text(manifest, "", &item.edits())?;
    // A task is valid only beside its parents.
    if !matches!(item.address.kind.naming, Naming::Inside(_)) {
        Manifest::load(manifest, "", &workspace.environment, &[(manifest.to_owned(), text)])?;
    }
    Ok(())
}
