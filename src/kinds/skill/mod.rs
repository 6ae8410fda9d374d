//! `[skills]` and `[collections]`: directories that Hermes loads, in a home or in a volume.

pub mod create_dir;
mod declare;
mod handler;
mod history;
mod import;
mod kind;
mod learning;
mod links;
mod loadable;
mod observe;
mod provenance;
mod records;
mod seeded;

pub use declare::read_volume;
pub use handler::Skills;
pub use history::{Maker, SkillHistory, bundled_original, index_tokens, pending_writes};
pub use kind::{KIND, Skill, builtin, facts, needs};
pub use loadable::instructions;
pub use observe::unwanted_in;
pub use provenance::remote_item;
