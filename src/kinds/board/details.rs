//! A board's name, description and the like, in its `board.json`.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use super::kind::{BOARD_INFO, DeclaredBoard};
use super::{declare, graphs, import, live};
use crate::base::error::Result;
use crate::hermes::kanban::{BoardMetadata, new_metadata};
use crate::model::{Address, KindId, State};
use crate::resource::{
    Advisor, Candidate, Context, Entry, FileCache, Inventory, KindInfo, Observation, Ownership,
    Section, Subject,
};

impl DeclaredBoard {
    /// The fields that are declared, as the file has them or as Hermes fills them in.
    fn seen_in(&self, metadata: &BoardMetadata, slug: &str) -> Map<String, Value> {
        let mut fields = metadata.fields(slug);
        fields.retain(|field, _| self.0.contains_key(field));
        fields
    }

    /// The declared fields that somebody else has set: they hold neither Hermes's default nor what
    /// we declare or last applied.
    fn set_by_others(
        &self,
        metadata: &BoardMetadata,
        subject: Subject,
        context: Context,
    ) -> Map<String, Value> {
        let address = subject.address;
        let defaults = new_metadata(&address.name, 0);
        let mut edited = self.seen_in(metadata, &address.name);
        edited.retain(|field, value| defaults.get(field) != Some(value));
        for side in [subject.desired, subject.last].into_iter().flatten() {
            let Some(Self(declared)) = side.get() else { continue };
            let seen = context.seal_like(side, address, edited.clone().into());
            edited.retain(|field, _| declared.get(field) != seen.get(field));
        }
        edited
    }
}

impl Entry for DeclaredBoard {
    type File = BoardMetadata;
    const INFO: &'static KindInfo = BOARD_INFO;
    const SECTIONS: &'static [Section] = &[declare::SECTION, graphs::SECTION];

    fn paths(address: &Address, context: Context) -> Vec<PathBuf> {
        vec![live::paths(&address.name, context.layout, context.files).metadata]
    }

    fn get(&self, metadata: &BoardMetadata, address: &Address) -> Option<Value> {
        metadata.exists().then(|| self.seen_in(metadata, &address.name).into())
    }

    fn set(
        &self,
        metadata: &mut BoardMetadata,
        address: &Address,
        _last: Option<&Self>,
    ) -> Result<()> {
        metadata.set(&address.name, &self.0);
        Ok(())
    }

    /// A board is never removed.
    fn remove(&self, _metadata: &mut BoardMetadata, _address: &Address) {}

    fn stand_in(_address: &Address, _home: &Path, _files: &FileCache) -> Option<Self> {
        None
    }

    fn list(_kind: &'static KindId, inventory: &Inventory) -> Result<Vec<Candidate>> {
        import::list(inventory)
    }

    /// A database alone is a board too.
    fn inspect(
        &self,
        metadata: &BoardMetadata,
        subject: Subject,
        context: Context,
        observation: &mut Observation,
    ) -> Result<()> {
        let slug = &subject.address.name;
        if !metadata.exists() && live::paths(slug, context.layout, context.files).database.exists()
        {
            observation.state = Some(State::of(self.seen_in(metadata, slug)));
            observation.as_last =
                subject.last_as::<Self>().map(|last| State::of(last.seen_in(metadata, slug)));
        }
        let theirs = self.set_by_others(metadata, subject, context);
        let was_applied = |field: &String| {
            subject.last_as::<Self>().is_some_and(|last| last.0.contains_key(field))
        };
        if theirs.is_empty() {
            observation.ownership = Ownership::Replaceable;
        } else if !theirs.keys().any(was_applied) {
            observation.ownership = Ownership::TakenOver;
            // In the fields that were declared last time, it may well be as applied.
            observation.as_last = None;
        }
        Ok(())
    }

    fn advise(&self, address: &Address, advisor: &mut Advisor) {
        let Context { layout, files, .. } = advisor.context;
        let metadata =
            files.read::<BoardMetadata>(live::paths(&address.name, layout, files).metadata);
        if metadata.is_ok_and(|metadata| metadata.fields(&address.name)["archived"] == true) {
            let text = "the board is archived, so Hermes runs none of its tasks";
            advisor.warn(address, "archived-board", text);
        }
    }
}
