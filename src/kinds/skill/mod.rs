//! `[skills]` and `[collections]`: directories that Hermes loads, in a home or in a volume.

mod declare;
mod handler;
mod history;
mod import;
mod kind;
mod links;
mod loadable;
mod observe;
mod records;

pub use declare::read_volume;
pub use handler::Skills;
pub use history::{Maker, SkillHistory, index_tokens, pending_writes};
pub use import::remote_item;
pub use kind::{KIND, Skill, builtin, facts, needs};
pub use observe::undeclared_in;
