//! Whether a value is a real credential, or only stands for one.

use crate::scan::context::Hit;
use crate::scan::pattern::Pattern;
use crate::scan::report::{Verdict, caution_if};
use crate::secret;

static LABEL: Pattern =
    Pattern::code(&[r"^(?:://\w+:|.*(?:bearer|basic) |.*\s-p|.*,\s|[^=:]*[=:]|.* )"]);

pub fn is_token(hit: &Hit) -> Verdict {
    caution_if(secret::holds_token(&hit.document.original[hit.at.clone()]))
}

/// A manual's code blocks are full of made-up passwords, so those are passed over.
pub fn is_real_password(hit: &Hit) -> Verdict {
    let at = hit.at.start + LABEL.find(hit.matched()).map_or(0, |label| label.end())..hit.at.end;
    let value = String::from_utf8_lossy(&hit.document.original[at]);
    let is_example = hit.document.is_prose && hit.is_code();
    caution_if(!is_example && secret::looks_generated(&value))
}
