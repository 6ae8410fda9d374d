//! What the manifest means for messages: where paths start, and which warnings are silenced.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use crate::manifest::Policy;

/// Every copy of a workspace shares one. It is filled in when the manifest is first found and read,
/// since a command that needs no manifest is not to read one for the sake of its messages.
#[derive(Clone, Default)]
pub struct Presentation {
    repository: Arc<OnceLock<PathBuf>>,
    silenced: Arc<OnceLock<BTreeSet<String>>>,
}

impl Presentation {
    pub fn note_repository(&self, dir: &Path) {
        self.repository.get_or_init(|| dir.to_owned());
    }

    pub fn note_policy(&self, policy: &Policy) {
        self.silenced.get_or_init(|| policy.silence.clone());
    }

    pub fn repository(&self) -> Option<PathBuf> {
        self.repository.get().cloned()
    }

    pub fn silences(&self, code: &str) -> bool {
        self.silenced.get().is_some_and(|codes| codes.contains(code))
    }
}
