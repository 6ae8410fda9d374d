//! Persona and looks: `SOUL.md`, skins and pets.

use std::path::{Path, PathBuf};

use crate::base::text::without_bom;
use crate::tree::Digest;

pub const FILE_NAME: &str = "SOUL.md";

/// The starts of the SHA-256 of Hermes's default personas and of its two older templates.
const STOCK_TEXTS: [&str; 5] =
    ["36c1f5a2e92c", "731f9a403cdc", "2765a846e1bb", "82fa3438d86f", "6bc146a50e8f"];

pub const BUILT_IN_SKINS: [&str; 9] = [
    "default",
    "ares",
    "mono",
    "slate",
    "daylight",
    "warm-lightmode",
    "poseidon",
    "sisyphus",
    "charizard",
];

pub fn path(home: &Path) -> PathBuf {
    home.join(FILE_NAME)
}

/// Whether Hermes wrote this `SOUL.md`, so that it holds nobody's work.
pub fn is_stock(text: &str) -> bool {
    let text = without_bom(text).trim().replace("\r\n", "\n");
    STOCK_TEXTS.contains(&Digest::of_bytes(text.as_bytes()).short().as_str())
}

pub fn skin_file(name: &str) -> String {
    format!("skins/{name}.yaml")
}

/// The skin that a home-relative path defines.
pub fn skin_at(path: &str) -> Option<&str> {
    path.strip_prefix("skins/")?.strip_suffix(".yaml")
}

pub fn pet_file(slug: &str) -> String {
    format!("pets/{slug}/pet.json")
}
