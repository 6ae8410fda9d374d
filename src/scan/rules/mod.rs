//! The rules, one file for each family of threat.

mod credentials;
mod deception;
mod destruction;
mod disclosure;
mod evidence;
mod execution;
mod exfiltration;
mod injection;
mod intent;
mod persistence;
mod remote_access;
mod rule;

pub use credentials::EMBEDDED_CREDENTIAL;
pub use rule::Rule;
use rule::{caution, caution_if, dangerous, dangerous_if};

pub fn all() -> impl Iterator<Item = &'static Rule> {
    [
        credentials::RULES,
        deception::RULES,
        destruction::RULES,
        disclosure::RULES,
        evidence::RULES,
        execution::RULES,
        exfiltration::RULES,
        injection::RULES,
        intent::RULES,
        persistence::RULES,
        remote_access::RULES,
    ]
    .into_iter()
    .flatten()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scan::cues::Cues;
    use crate::scan::pattern::Pattern;

    /// Patterns are compiled on first use, and a cue in capitals would never be found.
    #[test]
    fn every_rule_compiles_and_can_be_cued() {
        for rule in all() {
            assert!(!Pattern::new(rule.dialect, rule.patterns).is_match(b""), "{}", rule.reason);
            assert_eq!(rule.cues, rule.cues.to_ascii_lowercase());
        }
        // No input has a part in building or starting the automaton, so once proves always.
        assert!(Cues::new(all().map(|rule| rule.cues)).find(b"curl").next().is_some());
    }
}
