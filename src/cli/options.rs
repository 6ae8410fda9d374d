//! The options that several commands have.

use std::path::PathBuf;

use crate::base::environment::Environment;
use crate::base::error::Result;
use crate::engine::addresses;
use crate::engine::choice::NamedSource;
use crate::engine::converge::{self, Approval};
use crate::engine::describe::Detail;
use crate::engine::selector::Selector;
use crate::engine::workspace::Workspace;
use crate::hermes::home;
use crate::manifest::{Identity, checked_label};
use crate::model::{Overlay, Profile};
use crate::resource::PackageKind;
use crate::source::Spelling;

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
    /// Use this host name for the manifest's overlays [default: $HERMESCTL_HOST, or this machine's]
    #[arg(long, global = true, value_name = "NAME")]
    host: Option<String>,
    /// Give this machine a label, beside those in $HERMESCTL_LABELS; may be repeated
    #[arg(long = "label", global = true, value_name = "NAME")]
    labels: Vec<String>,
    /// Use the host name and labels that the last apply was given
    #[arg(long, global = true, conflicts_with_all = ["host", "labels"])]
    same_machine: bool,
    /// Fetch nothing
    #[arg(long, global = true)]
    offline: bool,
    /// Fail where hermes.lock would change
    #[arg(long, global = true)]
    locked: bool,
    /// Print long output straight to the terminal, and not through $HERMESCTL_PAGER or $PAGER
    #[arg(long, global = true)]
    pub no_pager: bool,
    /// Say on stderr why each decision was made
    #[arg(short, long, global = true)]
    pub verbose: bool,
}

impl CommonOptions {
    pub fn into_workspace(self, environment: Environment) -> Result<Workspace> {
        let cache_dir = match environment.non_empty("HERMESCTL_CACHE") {
            Some(dir) => Some(PathBuf::from(dir)),
            None => dirs::cache_dir().map(|dir| dir.join("hermesctl")),
        };
        let root = home::locate(self.home.as_deref(), &environment).ok();
        let mut workspace = Workspace {
            names_machine: self.host.is_some() || !self.labels.is_empty(),
            skips_missing_secrets: false,
            identity: Identity::find(self.host, &self.labels, root.as_deref(), &environment)?,
            home: self.home,
            manifest: self.file,
            profile: self.profile.as_deref().map(Profile::parse),
            cache_dir,
            offline: self.offline,
            locked: self.locked,
            environment,
            secret_reading: Default::default(),
            secret_cache: Default::default(),
            include_pins: Default::default(),
            shared_stats: None,
            presentation: Default::default(),
        };
        if self.same_machine {
            workspace.assume_last_machine(&workspace.state_dir()?.latest()?);
        }
        Ok(workspace)
    }
}

#[derive(clap::Args)]
pub struct Selection {
    /// Only this address, name or glob, with what is inside it and what it needs; may be repeated
    #[arg(long = "target", value_name = "ADDRESS")]
    targets: Vec<Selector>,
    /// Overwrite what is in the way, keeping a copy
    #[arg(long)]
    force: bool,
}

impl From<Selection> for addresses::Selection {
    fn from(Selection { targets, force }: Selection) -> Self {
        Self { targets, force }
    }
}

#[derive(clap::Args)]
#[group(id = "overlay", multiple = false)]
pub struct OverlayArgs {
    /// Declare it only for the hosts that match this pattern
    #[arg(long, value_name = "PATTERN")]
    for_host: Option<String>,
    /// Declare it only for the machines that have this label
    #[arg(long, value_name = "NAME", value_parser = checked_label)]
    for_label: Option<String>,
}

impl From<OverlayArgs> for Option<Overlay> {
    fn from(OverlayArgs { for_host, for_label }: OverlayArgs) -> Self {
        for_host.map(Overlay::Host).or(for_label.map(Overlay::Label))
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
    /// List every change and warning, folding none
    #[arg(long)]
    list: bool,
}

impl From<Confirmation> for converge::Options {
    fn from(Confirmation { yes, diff, list }: Confirmation) -> Self {
        Self {
            approval: if yes { Approval::Given } else { Approval::Ask },
            detail: Detail { diffs: diff, unfolded: list, graph: false },
        }
    }
}

#[derive(clap::Args)]
pub struct SourceArgs {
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

impl SourceArgs {
    pub fn of(&self, source: &str) -> NamedSource {
        let kind = if self.plugin {
            Some(PackageKind::Plugin)
        } else if self.collection {
            Some(PackageKind::Collection)
        } else {
            None
        };
        let (path, git_ref) = (self.path.clone(), self.git_ref.clone());
        NamedSource { spelling: Spelling { source: source.trim().to_owned(), path, git_ref }, kind }
    }
}
