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

use super::Verdict;
use super::context::Hit;
use super::pattern::Dialect;

pub use credentials::EMBEDDED_CREDENTIAL;

pub struct Rule {
    /// Rules that find one thing in different ways share an id.
    pub id: &'static str,
    pub reason: &'static str,
    pub dialect: Dialect,
    /// Words, parted by `, `, of which a statement must hold one to be matched at all. A final `*`
    /// lets the word go on. Rare ones keep the scan fast.
    pub cues: &'static str,
    pub patterns: &'static [&'static str],
    /// How bad a match is, supposing that it is meant.
    judge: fn(&Hit) -> Verdict,
}

impl Rule {
    pub fn severity(&self, hit: &Hit) -> Verdict {
        match (self.judge)(hit) {
            // A credential is exposed whatever the text says about it.
            severity if severity == Verdict::Safe || self.id == EMBEDDED_CREDENTIAL => severity,
            severity => hit.in_context(severity, self.dialect),
        }
    }
}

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

fn dangerous(_: &Hit) -> Verdict {
    Verdict::Dangerous
}

fn caution(_: &Hit) -> Verdict {
    Verdict::Caution
}

fn dangerous_if(holds: bool) -> Verdict {
    if holds { Verdict::Dangerous } else { Verdict::Safe }
}

fn caution_if(holds: bool) -> Verdict {
    if holds { Verdict::Caution } else { Verdict::Safe }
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
