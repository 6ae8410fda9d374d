//! The terminal at real sizes: what is folded, paged and left unsaid, and how things are named.

mod completions;
mod names;
mod reading;
mod unused;
mod warnings;

use crate::support::Sandbox;

/// A manifest with a collection of skills, called `s00`, `s01` and so on.
fn with_skills(number: usize) -> Sandbox {
    let sandbox = Sandbox::new();
    for name in (0..number).map(|index| format!("s{index:02}")) {
        sandbox.project.skill(&format!("skills/{name}"), &name);
    }
    sandbox.manifest("collections.all = './skills'\n");
    sandbox
}
