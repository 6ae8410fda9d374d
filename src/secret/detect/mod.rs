//! The detector: where in a text the secrets are, and how sure that is.
//!
//! It runs on every declared value in a drift check, so it compiles no regular expression, and each
//! pass takes time in proportion to the text.

mod finding;
mod labels;
mod random;
mod tokens;
mod urls;

pub use finding::{Confidence, Finding, Form, merge_ranges, runs};
pub use labels::password_of_login;
pub use tokens::find_private_keys;
pub use urls::split_user;

/// Every finding in `text`. They come in no order, and may overlap.
pub fn find(text: &str) -> Vec<Finding> {
    let mut found = Vec::new();
    tokens::find(text, &mut found);
    tokens::find_private_keys(text, &mut found);
    urls::find(text, &mut found);
    labels::find(text, &mut found);
    random::find(text, &mut found);
    found.retain(|finding| !finding.range.is_empty());
    found
}
