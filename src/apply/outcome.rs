//! What a run did besides its plan. It is filled in as the run goes, so it survives a failure.

use super::rescue::Rescued;
use crate::base::error::Error;
use crate::base::warning::Warning;
use crate::resource::Raced;

#[derive(Default)]
pub struct Outcome {
    /// The home's new generation.
    pub generation: Option<u64>,
    pub rescued: Vec<Rescued>,
    pub raced: Vec<Raced>,
    pub warnings: Vec<Warning>,
}

impl Outcome {
    /// Notes that something which nobody needs could not be removed.
    pub fn warn_of_leftover(&mut self, error: &Error) {
        let text = format!("{error}; nothing there is needed, so remove it when you can");
        let warning = Warning::new("cleanup-failed", text);
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }
}
