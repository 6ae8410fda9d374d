//! TOML and YAML as one tree of values that know where they were written: how such a file is
//! parsed, read into structs, and edited. It knows none of the manifest's keys.

pub mod arrange;
mod deserialize;
mod document;
pub mod edit;
mod fields;
mod layer;
mod node;
mod place;
mod reader;
pub mod schema;
pub mod template;

pub use document::read_document;
pub use fields::{FilePath, Name, Trimmed, invalid_glob, parse_glob};
pub use layer::RemoteLayer;
pub use node::{Node, Shape, Syntax, check_toml_size};
pub use place::{Place, Provenance, SourceFile};
pub use reader::Reader;
