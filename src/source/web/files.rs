//! The files of a skill that is being downloaded.

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use crate::tree::File;

/// Each file with its path, before they are checked and become a tree.
pub type Files = Vec<(String, File)>;

/// A relative file path as a link that can name nothing but that path.
pub fn link_to(path: &str) -> String {
    const SPECIAL: &AsciiSet = &CONTROLS.add(b'%').add(b'?').add(b'#').add(b'\\').add(b' ');
    format!("./{}", utf8_percent_encode(path, SPECIAL))
}
