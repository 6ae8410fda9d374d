//! What a rule consists of, and the simplest ways to judge a match.

use crate::scan::Verdict;
use crate::scan::context::Hit;
use crate::scan::pattern::Dialect;

pub struct Rule {
    /// Rules that find one thing in different ways share an id.
    pub id: &'static str,
    pub reason: &'static str,
    pub dialect: Dialect,
    /// Words, separated by `, `, of which a statement must hold one to be matched at all. A final `*`
    /// lets the word go on. Rare ones keep the scan fast.
    pub cues: &'static str,
    pub patterns: &'static [&'static str],
    /// How bad a match is, supposing that it is meant.
    pub judge: fn(&Hit) -> Verdict,
}

pub fn dangerous(_: &Hit) -> Verdict {
    Verdict::Dangerous
}

pub fn caution(_: &Hit) -> Verdict {
    Verdict::Caution
}

pub fn dangerous_if(condition: bool) -> Verdict {
    if condition { Verdict::Dangerous } else { Verdict::Safe }
}

pub fn caution_if(condition: bool) -> Verdict {
    if condition { Verdict::Caution } else { Verdict::Safe }
}
