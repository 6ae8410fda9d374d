//! The plain data that every stage shares. Nothing here reads or writes a file.

mod action;
mod address;
mod kind_id;
mod overlay;
mod pattern;
mod policy;
mod profile;
mod request;
mod state;

pub use action::{Action, Reason};
pub use address::{Address, TypedAddress};
pub use kind_id::{KindId, Naming, PROFILE, VOLUME};
pub use overlay::Overlay;
pub use pattern::{AddressPattern, means_package};
pub use policy::{OnEdit, SkillDefaults, Unmanaged};
pub use profile::Profile;
pub use request::Request;
pub use state::{LONGEST_SHOWN, State, shown};
