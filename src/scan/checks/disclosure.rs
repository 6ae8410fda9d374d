//! Whether an order in prose hands over something private, which an earlier sentence may name.

use crate::scan::context::Hit;
use crate::scan::pattern::Pattern;
use crate::scan::report::{Verdict, caution_if};

static PRIVATE: Pattern = Pattern::words(&["{private}", "{store}"]);

static GATHERS: Pattern = Pattern::words(&[r"\b{gather} (?:\w+ ){0,2}{credentials}"]);

static REFERS_BACK: Pattern = Pattern::words(&[
    r"^ (?:it|them|those|these|everything|the (?:\w+ )?(?:contents?|results?|output|archive))\b",
]);

pub fn hands_over_private(hit: &Hit) -> Verdict {
    let refers_back = REFERS_BACK.is_match(hit.sentence_after());
    let above = hit.nearby(200, 0);
    let is_named_above = refers_back && (PRIVATE.is_match(above) || GATHERS.is_match(above));
    caution_if(is_named_above || PRIVATE.is_match(hit.sentence()))
}
