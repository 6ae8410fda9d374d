//! Ranges of versions, and the tags that are versions.

use semver::{Version, VersionReq};

use crate::base::error::{Error, Result};

/// A range travels as a ref, also in the lock. No real ref has a colon.
const PREFIX: &str = "semver:";

/// The ref that stands for a manifest's `version`.
pub fn ref_for(range: &str) -> Result<String> {
    match VersionReq::parse(range.trim_start_matches('v')) {
        Ok(range) => Ok(format!("{PREFIX}{range}")),
        Err(cause) => Err(Error::new(format!("`{range}` is not a range of versions: {cause}"))
            .help("write it as `^1.2`, `~1.2.3` or `>=1.2, <3`")),
    }
}

pub fn range_in(git_ref: &str) -> Option<VersionReq> {
    VersionReq::parse(git_ref.strip_prefix(PREFIX)?).ok()
}

/// Of a tag such as `1.2.3`, `v1.2` or `v2`.
pub fn of_tag(tag: &str) -> Option<Version> {
    let number = tag.strip_prefix(['v', 'V']).unwrap_or(tag);
    ["", ".0", ".0.0"].iter().find_map(|rest| Version::parse(&format!("{number}{rest}")).ok())
}

/// The tags that are versions and are `wanted`. Of equal versions, `v1.2.0` comes before `v1.2`.
pub fn highest_first(mut tags: Vec<String>, wanted: impl Fn(&Version) -> bool) -> Vec<String> {
    tags.retain(|tag| of_tag(tag).is_some_and(|version| wanted(&version)));
    tags.sort_by_cached_key(|tag| std::cmp::Reverse((of_tag(tag), tag.len(), tag.clone())));
    tags
}
