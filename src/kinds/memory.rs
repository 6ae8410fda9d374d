//! `[memories]`: what the agent remembers of its work and of its user, owned entry by entry.
//!
//! A memory is compared and stored like a file. The agent's changes to it always stand, and the
//! source's changes are made among them, in place and under Hermes's lock.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::setting;
use crate::base::error::{Error, ErrorKind, Result};
use crate::hermes::config::{self, Config};
use crate::hermes::memories::{Entries, MemoryFile, STORES, Store};
use crate::model::{Address, KindId, Naming, OnEdit, Reason, State};
use crate::resource::{
    Adoption, Backup, Candidate, Change, Context, Declarer, Editing, FileEdit, Handler, Inventory,
    Item, Kind, KindInfo, Layering, Level, Merge, Need, Observation, Obstacle, Purpose, Resource,
    Secrets, Section, Spec, Subject, WhenDifferent, WhenUndeclared,
};
use crate::syntax::{Node, schema};
use crate::tree::{Digest, File, Tree};

pub const KIND: &KindId = &KindId { word: "memory", order: 85, naming: Naming::Text, format: 2 };

const INFO: &KindInfo = &KindInfo {
    tag: "memory",
    ids: &[KIND],
    when_different: WhenDifferent::Conflict,
    when_undeclared: WhenUndeclared::Keep,
    backup: Backup::Copy,
    secrets: Secrets::None,
    adoption: Adoption::Allowed,
};

const SECTION: Section = Section {
    key: "memories",
    about: "The files that hold the agent's memories: `user` for USER.md, and `agent` for MEMORY.md.",
    level: Level::Profile,
    is_droppable: false,
    layering: Layering::merged,
    schema: || {
        let file = json!({ "anyOf": [schema::text("A file of entries."), schema::dropped()] });
        let properties = json!({ "user": file, "agent": file });
        json!({ "type": ["object", "null"], "properties": properties, "additionalProperties": false })
    },
    read,
};

fn read(section: &Node, declarer: &mut Declarer) {
    let reader = declarer.reader;
    reader.refuse_unknown_keys(section, &STORES.map(|store| store.name));
    for store in &STORES {
        let Some(node) = section.get(store.name).filter(|node| !node.is_false()) else { continue };
        let declaration = reader.source_at(node).and_then(|source| {
            if source.is_dir() {
                return Err(Error::new("this is a directory").help("name one file of entries"));
            }
            Ok((Memory { digest: Digest::UNKNOWN }, Spec::Copy(source)))
        });
        declarer.declare_with(declarer.address(KIND, store.name), node, declaration);
    }
}

fn entries_of(tree: &Tree) -> Option<Entries> {
    match tree.as_lone_file() {
        Some(file) => file.text().map(Entries::of_text),
        None => Some(Entries::default()),
    }
}

/// The entries as a source holds them.
fn tree_of(entries: &Entries) -> Tree {
    let ending = if entries.is_empty() { "" } else { "\n" };
    Tree::lone_file(File::plain(entries.text() + ending))
}

/// Merges three versions of a source file. It fails only if one of them is no text.
pub fn merge(base: &Tree, ours: &Tree, theirs: &Tree) -> Option<Tree> {
    let in_theirs = entries_of(theirs)?;
    let merged = Entries::merge(&entries_of(base)?, &entries_of(ours)?, &in_theirs);
    Some(if merged == in_theirs { theirs.clone() } else { tree_of(&merged) })
}

#[derive(PartialEq, Serialize, Deserialize)]
pub struct Memory {
    digest: Digest,
}

impl Kind for Memory {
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
        "the declared entries".into()
    }

    fn needs(&self, _address: &Address) -> Vec<Need> {
        Vec::new()
    }

    fn runs_code(&self, _address: &Address, _reason: Reason) -> bool {
        false
    }

    fn loosens(&self, _address: &Address, _is_removed: bool) -> bool {
        false
    }

    fn on_edit(&self) -> OnEdit {
        OnEdit::Merge
    }

    fn merge(&self, base: &Tree, ours: &Tree, theirs: &Tree) -> Result<Tree, Vec<String>> {
        merge(base, ours, theirs).ok_or_else(|| vec!["its entries".to_owned()])
    }
}

/// The entries of a declared or applied version. If that is no longer stored, none are known.
fn stored(memory: Option<&Memory>, address: &Address, context: Context) -> Result<Entries> {
    let Some(memory) = memory else { return Ok(Entries::default()) };
    let tree = context.trees.cached(&memory.digest)?.unwrap_or_default();
    entries_of(&tree).ok_or_else(|| {
        Error::new("its source is not UTF-8").about(address).help("save it as UTF-8")
    })
}

fn store_of(address: &Address) -> Result<&'static Store> {
    Store::named(&address.name).ok_or_else(|| {
        Error::new("there is no such memory").about(address).help("name `user` or `agent`")
    })
}

/// Why Hermes could not take `new` in the place of `old`. What shrinks is always taken.
fn excess(
    old: &Entries,
    new: &Entries,
    address: &Address,
    context: Context,
) -> Result<Option<String>> {
    let store = store_of(address)?;
    let keys = store.limit_setting.map(String::from);
    let config = context.files.read::<Config>(config::path(&context.layout.home(address)))?;
    let declared = context.desired.resources.get(&setting::address(&address.profile, &keys));
    let limit = match declared {
        Some(setting) => setting.state().parse(),
        None => config.get(&keys).and_then(Value::as_u64),
    };
    let limit = limit.unwrap_or(store.default_limit);
    let length = |entries: &Entries| entries.text().chars().count() as u64;
    if length(new) <= limit.max(length(old)) {
        return Ok(None);
    }
    let (length, setting) = (length(new), keys.join("."));
    Ok(Some(format!(
        "it would have {length} characters, and {setting} is {limit}; \
         raise that under [config], or shorten its source"
    )))
}

pub struct Memories;

impl Handler for Memories {
    fn info(&self) -> &'static KindInfo {
        INFO
    }

    fn decode(&self, json: &str) -> serde_json::Result<Resource> {
        serde_json::from_str::<Memory>(json).map(Resource::from)
    }

    fn sections(&self) -> &'static [Section] {
        &[SECTION]
    }

    fn observe(&self, subject: Subject, context: Context) -> Result<Observation> {
        let (address, last) = (subject.address, subject.last_as::<Memory>());
        let Some(desired) = subject.desired_as::<Memory>() else {
            return Ok(Observation::default());
        };
        let file = context
            .files
            .read::<MemoryFile>(store_of(address)?.path(&context.layout.home(address)))?;
        let (base, wanted) =
            (stored(last, address, context)?, stored(Some(desired), address, context)?);
        let Some(present) = &file.entries else {
            let blocked =
                excess(&Entries::default(), &wanted, address, context)?.map(Obstacle::new);
            return Ok(Observation { blocked, ..Observation::default() });
        };

        let content = tree_of(present);
        // A source may spell the same entries in another way.
        let digest = if *present == wanted { desired.digest } else { content.digest() };
        let mut observation = Observation::of(Some(State::Content(digest)));
        match last {
            Some(last) if *present == base => observation.as_last = Some(last.state()),
            Some(_) => {}
            // All that the agent had before we came counts as added to nothing.
            None => observation.recorded = Some(Tree::default().digest()),
        }
        let merged = Entries::merge(&base, present, &wanted);
        observation.blocked = excess(present, &merged, address, context)?.map(Obstacle::new);
        observation.merge =
            Some(Merge::Clean(if merged == *present { content.clone() } else { tree_of(&merged) }));
        observation.content = Some(content);
        Ok(observation)
    }

    /// Memories are personal, so only `adopt` of one by its name declares it.
    fn list(&self, _kind: &'static KindId, inventory: &Inventory) -> Result<Vec<Candidate>> {
        let mut candidates = Vec::new();
        for store in &STORES {
            let file = inventory.files.read::<MemoryFile>(store.path(&inventory.home()))?;
            let Some(entries) = file.entries.as_ref().filter(|entries| !entries.is_empty()) else {
                continue;
            };
            candidates.push(inventory.candidate(KIND, store.name, |address| {
                if inventory.purpose == Purpose::Import {
                    return Err(Error::new("memories are personal")
                        .of_kind(ErrorKind::Refused)
                        .help(format!(
                            "to carry them under [memories], run `hermesctl adopt {address}`"
                        )));
                }
                let (mut item, tree) =
                    (Item::new(address, &[SECTION.key, store.name], Value::Null), tree_of(entries));
                inventory.check_tree(store.file_name, &tree)?;
                let copy = format!("memories/{}", store.file_name);
                item.value = inventory.sources.copy_in(&mut item, &copy, tree)?.into();
                Ok(item)
            }));
        }
        Ok(candidates)
    }

    fn edits<'a>(&self, editing: Editing<'a>) -> Result<Vec<FileEdit<'a>>> {
        let changes = editing.of_kind(KIND).filter(|change| change.replaces());
        changes.map(|change| edit(change, editing.context)).collect()
    }
}

/// Makes the planned change among whatever the agent has written since the plan.
fn edit<'a>(change: &Change, context: Context) -> Result<FileEdit<'a>> {
    let address = change.address;
    let before = change.observed.content.as_ref().and_then(entries_of).unwrap_or_default();
    let after = match change.merged_tree().and_then(entries_of) {
        Some(merged) => merged,
        None => stored(change.subject().desired_as(), address, context)?,
    };
    let path = store_of(address)?.path(&context.layout.home(address));
    Ok(FileEdit::new(path, move |file: &mut MemoryFile| {
        let now = file.entries.as_ref().unwrap_or(&before);
        file.set(Entries::merge(&before, now, &after));
        Ok(())
    }))
}
