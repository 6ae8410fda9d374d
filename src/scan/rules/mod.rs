//! The rules, one file of data for each family of threat. [`Rule`] describes their keys.

mod rule;

use std::sync::LazyLock;

use serde::Deserialize;

#[cfg(test)]
pub use rule::Setting;
pub use rule::{Level, Rule};

pub const EMBEDDED_CREDENTIAL: &str = "embedded-credential";

const FAMILIES: [&str; 12] = [
    include_str!("credentials.toml"),
    include_str!("deception.toml"),
    include_str!("destruction.toml"),
    include_str!("disclosure.toml"),
    include_str!("evidence.toml"),
    include_str!("exfiltration.toml"),
    include_str!("hidden-text.toml"),
    include_str!("injection.toml"),
    include_str!("obfuscation.toml"),
    include_str!("persistence.toml"),
    include_str!("remote-access.toml"),
    include_str!("remote-code.toml"),
];

#[derive(Deserialize)]
struct Family {
    rule: Vec<Rule>,
}

pub static ALL: LazyLock<Vec<Rule>> = LazyLock::new(|| {
    let parse = |text| toml::from_str::<Family>(text).expect("the built-in rules are valid");
    FAMILIES.into_iter().flat_map(|text| parse(text).rule).collect()
});
