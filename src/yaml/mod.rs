//! YAML as Hermes types it (version 1.1, where `off` is false and `010` is eight), and edits
//! that keep the rest of a file.

mod dump;
mod edit;
mod error;
mod lines;
mod load;
mod parse;
mod scalar;
mod splice;
#[cfg(test)]
mod tests;

pub use dump::{Context, dump, inline};
pub use edit::{Edit, apply_to, edit};
use error::Result;
pub use error::YamlError;
pub use load::{Kind, Spanned, deserialize, load, load_last_wins, load_spanned};
pub use scalar::opaque_text;
