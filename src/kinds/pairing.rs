//! `[pairing]`: the users whom the gateway answers on each messaging platform. They are owned one
//! by one, so a user who was approved in Hermes stays approved.

use std::path::{Path, PathBuf};

use indexmap::IndexSet;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::base::error::Result;
use crate::hermes::pairing::{self, Approved, HomeOf};
use crate::model::{Address, KindId, Naming, Profile, Reason, State};
use crate::resource::{
    Adoption, Backup, Candidate, Context, Declarer, Entry, FileCache, Inventory, Item, ItemShape,
    Kind, KindInfo, Layering, Level, Need, Observation, Resource, Secrets, Section, Subject,
    WhenDifferent, WhenUndeclared,
};
use crate::syntax::{Node, schema};

/// An address is `pairing.PLATFORM/USER`.
const KIND: &KindId = &KindId { word: "pairing", order: 154, naming: Naming::Text, format: 2 };

const INFO: &KindInfo = &KindInfo {
    tag: "pairing",
    ids: &[KIND],
    when_different: WhenDifferent::Overwrite,
    when_undeclared: WhenUndeclared::Remove,
    backup: Backup::CopyIfRemoved,
    secrets: Secrets::None,
    adoption: Adoption::Allowed,
};

const SECTION: Section = Section {
    key: "pairing",
    about: "The ids of approved users, by messaging platform.",
    level: Level::Profile,
    is_droppable: false,
    layering: |keys| if keys.is_empty() { Layering::Merge } else { Layering::APPEND },
    schema: || {
        let users = schema::list(json!({ "type": ["string", "integer"] }));
        schema::named(vec![users, schema::dropped()])
    },
    read,
};

fn read(section: &Node, declarer: &mut Declarer) {
    let reader = declarer.reader;
    for (platform, users) in reader.kept_entries(section) {
        let platform = platform.trim().to_lowercase();
        reader.check(&users.key_place(), pairing::check_platform(&platform));
        if users.is_null() {
            continue;
        }
        for user in reader.items(users) {
            if let Some(id) = reader.check(&user.place, user.not_blank()) {
                let name = format!("{platform}/{}", pairing::normal_user_id(&platform, &id));
                declarer.declare(declarer.address(KIND, &name), user, Ok(ApprovedUser));
            }
        }
    }
}

fn files_of(platform: &str, profile: &Profile, home: &Path) -> Vec<PathBuf> {
    let owner = if profile.is_default() { HomeOf::DefaultProfile } else { HomeOf::NamedProfile };
    pairing::paths(home, owner, platform)
}

#[derive(PartialEq, Serialize, Deserialize)]
pub struct ApprovedUser;

impl Kind for ApprovedUser {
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
        format!("may talk to the agent on {}", address.container())
    }

    fn needs(&self, _address: &Address) -> Vec<Need> {
        Vec::new()
    }

    fn runs_code(&self, _address: &Address, _reason: Reason) -> bool {
        false
    }

    fn loosens(&self, _address: &Address, is_removed: bool) -> bool {
        !is_removed
    }
}

impl Entry for ApprovedUser {
    type File = Approved;
    const INFO: &'static KindInfo = INFO;
    const SECTIONS: &'static [Section] = &[SECTION];

    fn paths(address: &Address, context: Context) -> Vec<PathBuf> {
        files_of(address.container(), &address.profile, &context.layout.home(address))
    }

    fn get(&self, approved: &Approved, address: &Address) -> Option<Value> {
        approved.contains(address.container(), address.member()).then_some(Value::Bool(true))
    }

    fn set(&self, approved: &mut Approved, address: &Address, _last: Option<&Self>) -> Result<()> {
        approved.approve(address.container(), address.member(), Timestamp::now());
        Ok(())
    }

    fn remove(&self, approved: &mut Approved, address: &Address) {
        approved.revoke(address.container(), address.member());
    }

    fn inspect(
        &self,
        approved: &Approved,
        subject: Subject,
        context: Context,
        observation: &mut Observation,
    ) -> Result<()> {
        let address = subject.address;
        if context.is_leaving_and_claimed(address) {
            observation.foreign_record =
                Some(approved.records(address.container(), address.member()).into());
        }
        Ok(())
    }

    fn stand_in(_address: &Address, _home: &Path, _files: &FileCache) -> Option<Self> {
        Some(Self)
    }

    fn list(_kind: &'static KindId, inventory: &Inventory) -> Result<Vec<Candidate>> {
        let mut candidates = Vec::new();
        for platform in pairing::platforms(&inventory.home())? {
            let mut users = IndexSet::new();
            for path in files_of(&platform, inventory.profile, &inventory.home()) {
                let approved = inventory.files.read::<Approved>(path)?;
                users.extend(approved.users().map(|id| pairing::normal_user_id(&platform, id)));
            }
            for id in users {
                candidates.push(inventory.candidate(
                    KIND,
                    &format!("{platform}/{id}"),
                    |address| {
                        let item = Item::new(address, &[SECTION.key, &platform], id.as_str());
                        Ok(item.shaped(ItemShape::MEMBER))
                    },
                ));
            }
        }
        Ok(candidates)
    }
}
