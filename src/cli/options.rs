//! The options that several commands have.

use std::path::PathBuf;

use crate::base::environment::Environment;
use crate::engine::choice::NamedSource;
use crate::engine::converge::{self, Approval};
use crate::engine::workspace::{self, Workspace};
use crate::model::{Profile, TypedAddress};
use crate::resource::PackageKind;
use crate::source::Spelling;
use crate::state;

#[derive(clap::Args)]
#[command(next_help_heading = "Common options")]
pub struct CommonOptions {
    /// The manifest [default: $HERMESCTL_MANIFEST, hermes.toml here or above, or the last applied]
    #[arg(short, long, global = true, value_name = "FILE")]
    file: Option<PathBuf>,
    /// The Hermes home [default: $HERMES_HOME, or ~/.hermes]
    #[arg(long, global = true, value_name = "DIR")]
    home: Option<PathBuf>,
    /// Limit the run to one profile; `default` is the top level
    #[arg(short, long, global = true, value_name = "NAME")]
    profile: Option<String>,
    /// Use this host name for the manifest's overlays
    #[arg(long, global = true, value_name = "NAME")]
    host: Option<String>,
    /// Fetch nothing
    #[arg(long, global = true)]
    offline: bool,
    /// Fail where hermes.lock would change
    #[arg(long, global = true)]
    locked: bool,
    /// Say on stderr why each decision was made
    #[arg(short, long, global = true)]
    pub verbose: bool,
}

impl CommonOptions {
    pub fn into_workspace(self, environment: Environment) -> Workspace {
        let cache_dir = match environment.non_empty("HERMESCTL_CACHE") {
            Some(dir) => Some(PathBuf::from(dir)),
            None => dirs::cache_dir().map(|dir| dir.join("hermesctl")),
        };
        Workspace {
            home: self.home,
            manifest: self.file,
            profile: self.profile.as_deref().map(Profile::parse),
            host: self.host.unwrap_or_else(state::host_name),
            cache_dir,
            offline: self.offline,
            locked: self.locked,
            environment,
            secret_files: Default::default(),
        }
    }
}

#[derive(clap::Args)]
pub struct Selection {
    /// Only this resource, what is inside it and what it needs; may be repeated
    #[arg(long = "target", value_name = "ADDRESS")]
    targets: Vec<TypedAddress>,
    /// Overwrite what is in the way, keeping a copy
    #[arg(long)]
    force: bool,
}

impl From<Selection> for workspace::Selection {
    fn from(Selection { targets, force }: Selection) -> Self {
        Self { targets, force }
    }
}

#[derive(clap::Args)]
pub struct Confirmation {
    /// Do not ask
    #[arg(short, long)]
    yes: bool,
    /// Show every changed line
    #[arg(long)]
    diff: bool,
}

impl From<Confirmation> for converge::Options {
    fn from(Confirmation { yes, diff }: Confirmation) -> Self {
        Self { approval: if yes { Approval::Given } else { Approval::Ask }, diffs: diff }
    }
}

#[derive(clap::Args)]
pub struct SourceArgs {
    /// A source as a manifest spells it, or a link to a skill
    source: String,
    /// The directory in a git repository
    #[arg(long, value_name = "DIR")]
    path: Option<String>,
    /// A branch, tag or commit; on ClawHub, a version
    #[arg(long = "ref", value_name = "REF")]
    git_ref: Option<String>,
    /// The source is a plugin
    #[arg(long)]
    plugin: bool,
    /// The source is a directory of skills
    #[arg(long, conflicts_with = "plugin")]
    collection: bool,
}

impl From<SourceArgs> for NamedSource {
    fn from(SourceArgs { source, path, git_ref, plugin, collection }: SourceArgs) -> Self {
        let kind = if plugin {
            Some(PackageKind::Plugin)
        } else if collection {
            Some(PackageKind::Collection)
        } else {
            None
        };
        Self { spelling: Spelling { source: source.trim().to_owned(), path, git_ref }, kind }
    }
}
