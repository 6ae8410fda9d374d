//! `trusted_project_dirs`, `external_dirs` and `disabled_skills`: lists in `config.yaml` that are
//! owned member by member, so that what others add to them stays.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::setting;
use crate::base::error::{Error, Result};
use crate::hermes::config::{self, Config, List};
use crate::hermes::home;
use crate::model::{Address, KindId, Naming, Profile, Reason, State};
use crate::resource::{
    Adoption, Advisor, Backup, Candidate, Context, Declarer, Entry, FileCache, Inventory, Item,
    ItemShape, Kind, KindInfo, Layering, Level, Need, Observation, Resource, Secrets, Section,
    Subject, WhenDifferent, WhenUndeclared, of_kind,
};
use crate::syntax::{Node, schema};

const TRUSTED: &KindId =
    &KindId { word: "trusted_project_dir", order: 120, naming: Naming::Text, format: 1 };
pub const EXTERNAL: &KindId =
    &KindId { word: "external_dir", order: 130, naming: Naming::Text, format: 1 };
pub const DISABLED: &KindId =
    &KindId { word: "disabled_skill", order: 140, naming: Naming::Text, format: 1 };

const INFO: &KindInfo = &KindInfo {
    tag: "member",
    ids: &[TRUSTED, EXTERNAL, DISABLED],
    when_different: WhenDifferent::Overwrite,
    when_undeclared: WhenUndeclared::Remove,
    backup: Backup::CopyIfRemoved,
    secrets: Secrets::None,
    adoption: Adoption::Allowed,
};

const SECTIONS: &[Section] = &[
    section(
        "trusted_project_dirs",
        "Git roots whose own skills Hermes may load.",
        |node, declarer| {
            read(TRUSTED, node, declarer);
        },
    ),
    section("external_dirs", "Further directories of skills.", |node, declarer| {
        read(EXTERNAL, node, declarer);
    }),
    section("disabled_skills", "Skills that Hermes hides.", |node, declarer| {
        read(DISABLED, node, declarer);
    }),
];

const fn section(
    key: &'static str,
    about: &'static str,
    read: fn(&Node, &mut Declarer),
) -> Section {
    Section {
        key,
        about,
        level: Level::Profile,
        is_droppable: false,
        layering: |_| Layering::APPEND,
        schema: || schema::list(json!({ "type": "string" })),
        read,
    }
}

fn read(kind: &'static KindId, section: &Node, declarer: &mut Declarer) {
    let reader = declarer.reader;
    for node in reader.items(section) {
        let member = if kind == DISABLED {
            node.not_blank()
        } else {
            reader.path_at(node).map(|dir| dir.to_string_lossy().into_owned())
        };
        if let Some(member) = reader.check(&node.place, member) {
            declarer.declare(declarer.address(kind, &member), node, Ok(ListEntry));
        }
    }
}

fn list_of(kind: &'static KindId) -> List {
    if kind == TRUSTED {
        List::TrustedProjectDirs
    } else if kind == EXTERNAL {
        List::ExternalDirs
    } else {
        List::DisabledSkills
    }
}

/// What one of a profile's lists holds once the plan is applied.
pub fn members_after(
    kind: &'static KindId,
    profile: &Profile,
    context: Context,
) -> BTreeSet<String> {
    let declared_in = |resources| {
        let members = of_kind(resources, kind).filter(|(address, _)| address.profile == *profile);
        members.map(|(address, _)| address.name.clone()).collect::<BTreeSet<_>>()
    };
    let config = context.files.read::<Config>(config::path(&context.layout.profile_dir(profile)));
    let listed = config.map(|config| config.members(list_of(kind))).unwrap_or_default();
    let not_ours = &BTreeSet::from_iter(listed) - &declared_in(&context.last.resources);
    &not_ours | &declared_in(&context.desired.resources)
}

/// The address says which member of which list.
#[derive(PartialEq, Serialize, Deserialize)]
pub struct ListEntry;

impl Kind for ListEntry {
    fn info(&self) -> &'static KindInfo {
        INFO
    }

    fn state(&self) -> State {
        State::of(true)
    }

    fn with_state(&self, _state: &State) -> Option<Resource> {
        Some(Self.into())
    }

    fn summary(&self, address: &Address) -> String {
        format!("added to {}", list_of(address.kind).path().join("."))
    }

    fn needs(&self, _address: &Address) -> Vec<Need> {
        Vec::new()
    }

    fn runs_code(&self, _address: &Address, _reason: Reason) -> bool {
        false
    }

    fn loosens(&self, address: &Address, is_removed: bool) -> bool {
        if address.kind == DISABLED { is_removed } else { !is_removed }
    }
}

impl Entry for ListEntry {
    type File = Config;
    const INFO: &'static KindInfo = INFO;
    const SECTIONS: &'static [Section] = SECTIONS;

    fn paths(address: &Address, context: Context) -> Vec<PathBuf> {
        vec![config::path(&context.layout.home(address))]
    }

    fn get(&self, config: &Config, address: &Address) -> Option<Value> {
        config.contains(list_of(address.kind), &address.name).then_some(Value::Bool(true))
    }

    fn set(&self, config: &mut Config, address: &Address, _last: Option<&Self>) -> Result<()> {
        config.add(list_of(address.kind), &address.name);
        Ok(())
    }

    fn remove(&self, config: &mut Config, address: &Address) {
        config.remove(list_of(address.kind), &address.name);
    }

    fn stand_in(_address: &Address, _home: &Path, _files: &FileCache) -> Option<Self> {
        Some(Self)
    }

    fn list(kind: &'static KindId, inventory: &Inventory) -> Result<Vec<Candidate>> {
        let config = inventory.files.read::<Config>(config::path(&inventory.home()))?;
        let key = format!("{}s", kind.word);
        let mut candidates = Vec::new();
        for member in config.members(list_of(kind)) {
            let name = if kind == DISABLED {
                member.clone()
            } else {
                config.directory(&member).display().to_string()
            };
            // In a manifest, a relative path would start somewhere else.
            let spelling = if member.starts_with(['~', '/', '$']) { &member } else { &name };
            candidates.push(inventory.candidate(kind, &name, |address| {
                let first_part = member.split('/').next().unwrap_or_default();
                if kind != DISABLED && first_part.starts_with('~') && first_part != "~" {
                    return Err(Error::new(format!("a manifest does not expand `{first_part}`"))
                        .help("write the path out in config.yaml"));
                }
                let spelling = inventory.portable(spelling);
                Ok(Item::new(address, &[&key], spelling).shaped(ItemShape::MEMBER))
            }));
        }
        Ok(candidates)
    }

    fn inspect(
        &self,
        config: &Config,
        subject: Subject,
        context: Context,
        observation: &mut Observation,
    ) -> Result<()> {
        let (list, member) = (list_of(subject.address.kind), &subject.address.name);
        observation.note = config.repairs(&[list]);
        if context.is_leaving_and_claimed(subject.address) {
            observation.foreign_record = Some(json!({ list.path().join("."): [member] }));
        }
        observation.blocked =
            setting::read_only_advice(&context.layout.home(subject.address), || {
                let name = list.path().join(".");
                match subject.desired {
                    Some(_) => format!("add {member:?} to {name}"),
                    None => format!("remove {member:?} from {name}"),
                }
            });
        Ok(())
    }

    /// Without `skills/`, Hermes's first listing is empty, whatever the external directories hold.
    fn required_dir(address: &Address, context: Context) -> Option<PathBuf> {
        (address.kind == EXTERNAL).then(|| home::skills_dir(&context.layout.home(address)))
    }

    fn advise(&self, address: &Address, advisor: &mut Advisor) {
        let dir = Path::new(&address.name);
        if address.kind == TRUSTED && dir.is_dir() && !dir.join(".git").exists() {
            let text = "this is not a git root, and Hermes trusts by exact root";
            advisor.warn(address, "not-a-git-root", text);
        }
        setting::warn_if_pinned(address, &list_of(address.kind).path(), advisor);
    }
}
