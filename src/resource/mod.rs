//! The contract between the kinds of resource and the stages that work on them.
//!
//! A kind says what it is by [`Kind`], and how it is kept in a home by [`Handler`]. Most kinds are
//! one entry of a file that Hermes also writes, and implement [`Entry`], which gives them a handler.
//! A kind that is a directory or file of its own gives its observation a [`Location`], and the
//! stages then swap, rescue, diff and adopt it.

mod advisor;
mod change;
mod context;
mod deny;
mod entry;
mod file_cache;
mod file_edit;
mod handler;
mod inventory;
mod kind;
mod observation;
mod origin;
mod package;
mod secret_source;
mod section;
mod sides;
mod source_dir;

pub use advisor::Advisor;
pub use change::{Change, Subject};
pub use context::{Context, Layout};
pub use deny::Deny;
pub use entry::{Entries, Entry};
pub use file_cache::FileCache;
pub use file_edit::{EditRole, FileEdit, Phase, SharedDocument};
pub use handler::{Editing, Handler, Raced, Undeclared};
pub use inventory::{Candidate, Inventory, Purpose, Upstream, check_added_secrets, obstacle};
pub use kind::{
    Adoption, Backup, Kind, KindInfo, Need, Resource, Secrets, WhenDifferent, WhenUndeclared,
};
pub use observation::{Location, Merge, Observation, Observed, Obstacle, Ownership};
pub use origin::{Facts, Origin};
pub use package::{
    BUILTIN_NAME, BUILTIN_SOURCE, Owner, Package, PackageKind, PackageOptions, SOURCE_FORMS,
    check_name,
};
pub use secret_source::{SecretCommand, SecretSource};
pub use section::{Declaration, Declarations, Declarer, Layering, Level, Section, Spec};
pub use sides::{Desired, Ledger, Released, Resources, Unread, of_kind, task_id, volumes};
pub use source_dir::{Item, ItemShape, SourceDir};
