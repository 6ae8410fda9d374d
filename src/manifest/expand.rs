//! The third pass: a profile with `inherit = true` gets the top level's sections beneath its own.

use super::layer::lay_over;
use crate::resource::{Level, Section};
use crate::syntax::{Node, Shape};

pub fn inherit(root: &mut Node, sections: &[&Section]) {
    let inherits =
        |profile: &Node| profile.get("inherit").is_some_and(|flag| flag.flag().is_ok_and(|on| on));
    let has_heirs =
        root.get("profiles").is_some_and(|all| all.entries().any(|(_, one)| inherits(one)));
    if !has_heirs {
        return;
    }
    let inherited = sections.iter().filter(|section| section.level == Level::Profile);
    let inherited = inherited
        .filter_map(|section| Some((section.key.to_owned(), root.get(section.key)?.clone())));
    let inherited = Shape::Table(inherited.collect());

    let Some(Node { shape: Shape::Table(profiles), .. }) = root.get_mut("profiles") else { return };
    for profile in profiles.values_mut().filter(|profile| inherits(profile)) {
        let own = profile.clone();
        profile.shape = inherited.clone();
        lay_over(profile, own, sections);
    }
}
