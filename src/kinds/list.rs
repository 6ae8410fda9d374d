//! The closed list of kinds. The stages reach every kind through it.

use std::collections::BTreeSet;

use super::{
    board, bundle, bundled_skills, cron, deleted_bundled, env, file, list_entry, mcp, memory,
    pairing, plugin, profile, setting, skill, tap, volume, webhook,
};
use crate::model::{Address, KindId, VOLUME};
use crate::resource::{Candidate, Entries, Handler, Inventory, Level, Resource, Section};

pub static ALL: &[&dyn Handler] = &[
    &profile::Profiles,
    &Entries::<tap::Tap>::HANDLER,
    &bundled_skills::Markers,
    &Entries::<deleted_bundled::DeletedSkill>::HANDLER,
    &volume::Volumes,
    &skill::Skills,
    &plugin::Plugins,
    &plugin::Toggles,
    &file::Files,
    &memory::Memories,
    &bundle::Bundles,
    &Entries::<env::Variable>::HANDLER,
    &Entries::<setting::Setting>::HANDLER,
    &Entries::<list_entry::ListEntry>::HANDLER,
    &Entries::<mcp::McpServer>::HANDLER,
    &Entries::<cron::CronJob>::HANDLER,
    &Entries::<webhook::Webhook>::HANDLER,
    &Entries::<pairing::ApprovedUser>::HANDLER,
    &Entries::<board::DeclaredBoard>::HANDLER,
    &board::Tasks,
];

/// `None` only for a type that is missing from the list.
pub fn handler_of(resource: &Resource) -> Option<&'static dyn Handler> {
    let tag = resource.info().tag;
    ALL.iter().copied().find(|handler| handler.info().tag == tag)
}

/// The handlers whose resources can have this kind of address.
pub fn handlers_for(kind: &'static KindId) -> impl Iterator<Item = &'static dyn Handler> {
    ALL.iter().copied().filter(move |handler| handler.info().ids.contains(&kind))
}

/// The same for any two addresses that mean one resource to Hermes.
pub fn normal_address(address: &Address) -> Address {
    match handlers_for(address.kind).next() {
        Some(handler) => {
            Address::new(&address.profile, address.kind, handler.normal_name(&address.name))
        }
        None => address.clone(),
    }
}

/// Every kind of address. One that two types share comes twice.
pub fn ids() -> impl Iterator<Item = &'static KindId> {
    ALL.iter().flat_map(|handler| handler.info().ids).copied()
}

/// Everything of one kind in a profile, as a manifest would declare it. A file that cannot be read
/// is one failed candidate, whose address has no name.
pub fn list(kind: &'static KindId, inventory: &Inventory) -> Vec<Candidate> {
    let mut candidates = Vec::new();
    for handler in handlers_for(kind) {
        match handler.list(kind, inventory) {
            Ok(listed) => candidates.extend(listed),
            Err(error) => candidates.push(inventory.candidate(kind, "", |_| Err(error))),
        }
    }
    candidates
}

/// The same for every kind, in their order.
pub fn list_all(inventory: &Inventory) -> Vec<Candidate> {
    let kinds: BTreeSet<_> = ids().collect();
    kinds.into_iter().flat_map(|kind| list(kind, inventory)).collect()
}

pub fn sections() -> Vec<&'static Section> {
    ALL.iter().flat_map(|handler| handler.sections()).collect()
}

/// Whether each profile can have things of this kind.
pub fn is_per_profile(kind: &'static KindId) -> bool {
    kind != VOLUME
        && handlers_for(kind)
            .flat_map(|handler| handler.sections())
            .any(|section| section.level == Level::Profile)
}

/// Of the section that has this key.
pub fn is_droppable(key: &str) -> bool {
    sections().iter().any(|section| section.key == key && section.is_droppable)
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn no_two_kinds_share_a_tag_a_word_an_order_or_a_key() {
        let tags: HashSet<_> = ALL.iter().map(|handler| handler.info().tag).collect();
        assert_eq!(tags.len(), ALL.len());
        for (one, other) in ids().flat_map(|one| ids().map(move |other| (one, other))) {
            assert_eq!(one.word == other.word, one.order == other.order, "{one:?} {other:?}");
        }
        let keys: HashSet<_> = sections().iter().map(|section| section.key).collect();
        assert_eq!(keys.len(), sections().len());
    }
}
