//! The skill and the plugin that ship inside the program.

use crate::base::error::{Error, Result};
use crate::manifest::PackageKind;
use crate::tree::{File, Tree};

pub const NAME: &str = "hermesctl";

const SKILL: &[(&str, &str)] = &[("SKILL.md", include_str!("../../skills/hermesctl/SKILL.md"))];
const PLUGIN: &[(&str, &str)] = &[
    ("__init__.py", include_str!("../../plugin/__init__.py")),
    ("plugin.yaml", include_str!("../../plugin/plugin.yaml")),
];

pub fn tree(kind: PackageKind, name: &str) -> Result<Tree> {
    let files = match (kind, name) {
        (PackageKind::Skill, NAME) => SKILL,
        (PackageKind::Plugin, NAME) => PLUGIN,
        _ => {
            return Err(Error::new(format!("no {} called `{name}` is built in", kind.word()))
                .help(format!("the built-in skill and plugin are both called `{NAME}`")));
        }
    };
    Tree::new(files.iter().map(|(path, text)| ((*path).to_owned(), File::plain(*text))))
}
