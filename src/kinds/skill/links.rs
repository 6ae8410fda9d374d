//! Warns of a skill's links to files that will not be there once it is installed.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::kind::{KIND, Skill, area};
use crate::base::text::shell_word;
use crate::hermes::home;
use crate::model::Address;
use crate::resource::Advisor;
use crate::scan::lint::OUTSIDE_LINK;
use crate::tree::links::without_dots;

pub fn warn_if_broken(address: &Address, skill: &Skill, advisor: &mut Advisor) {
    let area = area(address, advisor.context.layout);
    for link in &skill.facts.outside_links {
        let target = without_dots(&format!("{}/{}/{link}", area.display(), skill.dir));
        let target = Path::new("/").join(target);
        if !target.exists() && !Declared::of(advisor).covers(&target) {
            let remedy = remedy(address, &target, advisor);
            let text = format!("it links to `{link}`, which is not installed with it; {remedy}");
            advisor.warn(address, OUTSIDE_LINK, text);
        }
    }
}

fn remedy(address: &Address, target: &Path, advisor: &Advisor) -> String {
    if target.ends_with("SKILL.md") {
        return "declare that skill too, in the same category".to_owned();
    }
    let in_home = target.strip_prefix(advisor.context.layout.home(address)).ok();
    match in_home.and_then(Path::to_str) {
        Some(path) if address.kind == KIND && home::reservation(path).is_none() => format!(
            "copy the file beside the manifest, and add to `[files]`: {path:?} = {:?}",
            format!("./{path}")
        ),
        _ => format!(
            "copy the file into the installed skill, mend the link, and run `hermesctl adopt {}`",
            shell_word(&address.to_string())
        ),
    }
}

/// The places of the declared skills and files, and the directories above them.
#[derive(Default)]
struct Declared {
    places: HashSet<PathBuf>,
    parents: HashSet<PathBuf>,
}

impl Declared {
    fn of(advisor: &Advisor) -> Arc<Self> {
        let Advisor { context, observed, .. } = *advisor;
        let find = |_: &Path| {
            let mut declared = Self::default();
            for address in context.desired.resources.keys() {
                if let Some(place) = observed.get(address).and_then(|found| found.path()) {
                    declared.places.insert(place.to_owned());
                    declared.parents.extend(place.ancestors().map(PathBuf::from));
                }
            }
            Ok(declared)
        };
        context.files.remember(context.layout.root.clone(), find).unwrap_or_default()
    }

    fn covers(&self, target: &Path) -> bool {
        self.parents.contains(target) || target.ancestors().any(|dir| self.places.contains(dir))
    }
}
