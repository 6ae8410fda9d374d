//! `soul` and `[files]`: single files that are copied into a home.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::skill::{self, Skill};
use crate::base::error::{Error, Result};
use crate::fs;
use crate::hermes::{bundled, credentials, home, screening, soul};
use crate::model::{Address, KindId, Naming, Reason, State};
use crate::resource::{
    Adoption, Advisor, Backup, Candidate, Context, Declarer, FileCache, Handler, Inventory, Item,
    Kind, KindInfo, Layering, Level, Location, Need, Observation, Obstacle, Ownership, Resource,
    Secrets, Section, Spec, Subject, WhenDifferent, WhenUndeclared,
};
use crate::syntax::{Node, schema};
use crate::tree::{self, Digest, disk};
use crate::yaml;

const SOUL: &KindId = &KindId { word: "soul", order: 70, naming: Naming::Text, format: 1 };
pub const KIND: &KindId = &KindId { word: "file", order: 80, naming: Naming::Path, format: 1 };

const INFO: &KindInfo = &KindInfo {
    tag: "file",
    ids: &[SOUL, KIND],
    when_different: WhenDifferent::Conflict,
    when_undeclared: WhenUndeclared::Remove,
    backup: Backup::Copy,
    secrets: Secrets::None,
    adoption: Adoption::Allowed,
};

const SECTIONS: &[Section] = &[
    Section {
        key: "soul",
        about: "The file that becomes SOUL.md.",
        level: Level::Profile,
        is_droppable: false,
        layering: Layering::merged,
        schema: || json!({ "anyOf": forms() }),
        read: |node, declarer| {
            if !node.is_false() {
                declarer.declare_with(declarer.address(SOUL, ""), node, content(node, declarer));
            }
        },
    },
    Section {
        key: "files",
        about: "A path in the home, and the file or directory to copy there.",
        level: Level::Profile,
        is_droppable: true,
        layering: Layering::merged,
        schema: || schema::named(forms()),
        read: read_files,
    },
];

fn read_files(section: &Node, declarer: &mut Declarer) {
    for (target, node) in declarer.reader.kept_entries(section) {
        let target = target.trim_start_matches("./").trim_end_matches('/');
        let source = match home::reservation(target) {
            Some(why) => Err(Error::new(format!("`[files]` cannot write `{target}`: {why}"))
                .help("use it for skins, pets, scripts, hooks and dashboard themes")),
            None => tree::check_path(target).and_then(|()| content(node, declarer)),
        };
        declarer.declare_with(declarer.address(KIND, target), node, source);
    }
}

fn forms() -> Vec<Value> {
    let template =
        json!({ "template": schema::text("A Jinja template that renders to the file.") });
    let rendered =
        json!({ "type": "object", "properties": template, "additionalProperties": false });
    vec![json!({ "type": "string" }), rendered, schema::dropped()]
}

/// The digest is filled in when the source is read.
fn content(node: &Node, declarer: &Declarer) -> Result<(CopiedFile, Spec)> {
    let reader = declarer.reader;
    let spec = match node.get("template") {
        Some(path) => {
            reader.refuse_unknown_keys(node, &["template"]);
            let (template, mut text) = (reader.source_at(path)?, String::new());
            if !reader.is_for_another_machine {
                text = reader.render_file(&template, &path.place, &declarer.names())?;
            }
            Spec::Rendered { template, text }
        }
        None if node.is_table() => {
            return Err(
                node.mismatch("a path", "`{ template = \"…\" }`, or a key with a dot in quotes")
            );
        }
        None => Spec::Copy(reader.source_at(node)?),
    };
    Ok((CopiedFile { digest: Digest::UNKNOWN }, spec))
}

/// What a job or webhook needs for its `script`.
pub fn script_need(address: &Address, script: &str) -> Need {
    Need::Resource(Address::new(&address.profile, KIND, format!("scripts/{script}")))
}

/// Warns if the resource at `address` says `name`, and so means a `file` that will not be there.
pub fn warn_if_missing(address: &Address, name: &str, file: &str, advisor: &mut Advisor) {
    let is_there = advisor.context.layout.home(address).join(file).exists();
    if !advisor.context.will_exist(&Address::new(&address.profile, KIND, file), is_there) {
        let text = format!("`{name}` names nothing: there is no {file}; add it to [files]");
        advisor.warn(address, "missing-file", text);
    }
}

#[derive(PartialEq, Serialize, Deserialize)]
pub struct CopiedFile {
    digest: Digest,
}

impl Kind for CopiedFile {
    fn info(&self) -> &'static KindInfo {
        INFO
    }

    fn state(&self) -> State {
        State::Content(self.digest)
    }

    fn with_state(&self, state: &State) -> Option<Resource> {
        Some(Self { digest: state.digest()? }.into())
    }

    fn summary(&self, _address: &Address) -> String {
        "a new file".into()
    }

    fn needs(&self, _address: &Address) -> Vec<Need> {
        Vec::new()
    }

    fn runs_code(&self, address: &Address, _reason: Reason) -> bool {
        let is_shared_by_plugins =
            address.container() == "plugins" && !address.name.ends_with(".md");
        is_shared_by_plugins || ["hooks", "scripts"].contains(&address.container())
    }

    fn loosens(&self, _address: &Address, _is_removed: bool) -> bool {
        false
    }
}

pub struct Files;

impl Handler for Files {
    fn info(&self) -> &'static KindInfo {
        INFO
    }

    fn decode(&self, json: &str) -> serde_json::Result<Resource> {
        serde_json::from_str::<CopiedFile>(json).map(Resource::from)
    }

    fn sections(&self) -> &'static [Section] {
        SECTIONS
    }

    fn observe(&self, subject: Subject, context: Context) -> Result<Observation> {
        let (address, home) = (subject.address, context.layout.home(subject.address));
        let location = if address.kind == SOUL {
            Location::alone(soul::path(&home))
        } else {
            Location::new(home.join(&address.name), home.join(address.container()))
        };
        // The manifest has checked its own keys, but not each file of a directory.
        if subject.desired.is_some() && credentials::is_in_store(&address.name) {
            return Err(Error::new("it holds credentials, which generations must not store")
                .about(address)
                .help("take it out of the directory that `[files]` copies"));
        }
        let path = location.path.clone();
        let mut parents = path.ancestors().skip(1).take_while(|dir| *dir != home);
        if let Some(file) = parents.find(|parent| parent.is_file()) {
            let blocked = Some(Obstacle::at(file, "a file; move it"));
            return Ok(Observation { location: Some(location), blocked, ..Observation::default() });
        }
        if subject.desired.is_some() && home::is_shared_file(&address.name) {
            refuse_inside_skill(address, context)?;
        }
        if !path.is_file() {
            return Observation::of_file(location, None);
        }
        let tree = disk::read_lone_file(&path)?;
        let mut observation = Observation::of_file(location, Some(State::Content(tree.digest())))?;
        let text = tree.as_lone_file().and_then(|file| file.text());
        if address.kind == SOUL && !observation.is_link && text.is_some_and(soul::is_stock) {
            observation.ownership = Ownership::Replaceable;
        }
        Ok(observation)
    }

    fn stand_in(&self, _address: &Address, _home: &Path, _files: &FileCache) -> Option<Resource> {
        Some(CopiedFile { digest: Digest::UNKNOWN }.into())
    }

    fn list(&self, kind: &'static KindId, inventory: &Inventory) -> Result<Vec<Candidate>> {
        if kind == SOUL { list_soul(inventory) } else { list_files(inventory) }
    }

    /// A skin is found by its file's name, and listed by the `name` inside it.
    fn advise(&self, subject: Subject, advisor: &mut Advisor) {
        if subject.address.kind == SOUL {
            return warn_of_dropped_persona(subject, advisor);
        }
        let Some(name) = soul::skin_at(&subject.address.name) else { return };
        let Some(file) = subject.desired_as::<CopiedFile>() else { return };
        let Some(tree) = (advisor.cached_tree)(&file.digest) else { return };
        let fields = tree.as_lone_file().and_then(|file| yaml::load(file.text()?).ok());
        let text = match fields.unwrap_or_default()["name"].as_str() {
            Some(own) if own == name => return,
            Some(own) => format!("its `name` is `{own}`, but Hermes finds it as `{name}`"),
            None => format!("Hermes ignores a skin that lacks its `name`; add `name: {name}`"),
        };
        advisor.warn(subject.address, "skin-name", text);
    }

    fn check_need(&self, address: &Address, need: &Need, advisor: &mut Advisor) {
        if let Need::Resource(file) = need {
            warn_if_missing(address, file.member(), &file.name, advisor);
        }
    }
}

/// Later versions only log what they find in the user's own persona.
fn warn_of_dropped_persona(subject: Subject, advisor: &mut Advisor) {
    let Some(file) = subject.desired_as::<CopiedFile>() else { return };
    let Some(tree) = (advisor.cached_tree)(&file.digest) else { return };
    let Some(text) = tree.as_lone_file().and_then(|file| file.text()) else { return };
    let cause = if let Some((line, character)) = screening::invisible_character(text) {
        let joins = if character == '\u{200d}' { ", which joins emoji" } else { "" };
        format!("line {line} holds the invisible U+{:04X}{joins}; remove it", u32::from(character))
    } else if let Some(phrase) = screening::blocked_phrase(text) {
        format!("it says \"{phrase}\"; reword that")
    } else {
        return;
    };
    let text = format!("Hermes 0.19 drops the whole persona, since {cause}");
    advisor.warn(subject.address, "blocked-soul", text);
}

/// A skill owns its whole directory, so a file there would be written and removed in turn.
fn refuse_inside_skill(address: &Address, context: Context) -> Result<()> {
    for (owner, resource) in &context.desired.resources {
        if let Some(skill) = resource.get::<Skill>()
            && owner.profile == address.profile
            && Path::new(&address.name).starts_with(Path::new("skills").join(&skill.dir))
        {
            return Err(Error::new(format!("it is inside {owner}"))
                .about(address)
                .help("put it in that skill's source"));
        }
    }
    Ok(())
}

/// Adds the files in `dir` that belong to no skill or plugin, and for `skills/` those below it.
/// `skills` has the directories that are known to be skills.
fn find_shared_files(home: &Path, dir: &str, skills: &HashSet<String>, names: &mut Vec<String>) {
    // What cannot be listed is reported with the skills or plugins.
    for path in fs::children(&home.join(dir)).unwrap_or_default() {
        let last = path.file_name().unwrap_or_default().to_string_lossy();
        let name = format!("{dir}/{last}");
        if last.starts_with('.') || last == "__pycache__" || skills.contains(&name) {
            continue;
        }
        let Ok(entry) = path.symlink_metadata() else { continue };
        if entry.is_file() && home::is_shared_file(&name) {
            names.push(name);
        } else if entry.is_dir() && dir != "plugins" && !path.join("SKILL.md").exists() {
            find_shared_files(home, &name, skills, names);
        }
    }
}

fn list_soul(inventory: &Inventory) -> Result<Vec<Candidate>> {
    match fs::read_if_present(&soul::path(&inventory.home()))? {
        Some(text) if !soul::is_stock(&text) => {
            Ok(vec![inventory.candidate(SOUL, "", |address| {
                let item = Item::new(address, &["soul"], Value::Null);
                with_copy(item, soul::FILE_NAME, soul::FILE_NAME, inventory)
            })])
        }
        _ => Ok(Vec::new()),
    }
}

fn list_files(inventory: &Inventory) -> Result<Vec<Candidate>> {
    let mut names = Vec::new();
    for dir in home::FILE_DIRS {
        for found in disk::walk(&inventory.home().join(dir), &[])? {
            if found.metadata.is_dir() {
                continue;
            }
            let name: PathBuf = Path::new(dir).join(&found.path).components().collect();
            names.push(name.to_string_lossy().into_owned());
        }
    }
    let skills = inventory.declared_of(skill::KIND).filter_map(|skill| skill.dir());
    let skills = skills.map(|dir| format!("skills/{dir}")).collect();
    for dir in ["skills", "plugins"] {
        find_shared_files(&inventory.home(), dir, &skills, &mut names);
    }
    names.retain(|name| !is_seeded_description(name, inventory));
    let mut candidates = Vec::new();
    for name in names {
        candidates.push(inventory.candidate(KIND, &name, |address| {
            let item = Item::new(address, &["files", &name], Value::Null);
            with_copy(item, &name, &format!("files/{name}"), inventory)
        }));
    }
    Ok(candidates)
}

/// Whether it is a category's description just as the installed Hermes seeds it.
fn is_seeded_description(name: &str, inventory: &Inventory) -> bool {
    let home = inventory.home();
    let Some(below) = name.strip_prefix("skills/") else { return false };
    if !name.ends_with("/DESCRIPTION.md") || bundled::marker_path(&home).exists() {
        return false;
    }
    let hermes = inventory.upstream.installed_hermes();
    let Some(shipped) = hermes.and_then(|hermes| hermes.bundled_dir.as_ref()) else { return false };
    // One that cannot be read is reported when it is copied.
    fs::read(&shipped.join(below))
        .is_ok_and(|shipped| fs::read(&home.join(name)).is_ok_and(|own| own == shipped))
}

/// Makes the item declare a copy, at `copy` in the repository, of the file `name` in the home.
fn with_copy(mut item: Item, name: &str, copy: &str, inventory: &Inventory) -> Result<Item> {
    let tree = inventory.read_tree(&inventory.home(), name, &[])?;
    inventory.check_tree(name, &tree)?;
    item.value = inventory.sources.copy_in(&mut item, copy, tree)?.into();
    Ok(item)
}
