//! `hermesctl add`

use super::flagged_skills::{FlagArgs, with_commands};
use super::options::{OverlayArgs, SourceArgs};
use super::output::{Exit, Output};
use crate::base::error::Result;
use crate::engine::add::{self, Fields, Options};
use crate::engine::workspace::Workspace;

/// Declare skills, collections or plugins, and pin them
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hermesctl add anthropics/skills/skills/pdf anthropics/skills/skills/docx
  hermesctl add https://github.com/acme/skills/tree/v2/deploy --category devops
  hermesctl add obra/superpowers/skills --collection --except 'writing-*'
  hermesctl -p backend add ./skills/notes")]
pub struct Args {
    /// Sources as a manifest spells them, or links to skills
    #[arg(required = true, value_name = "SOURCE")]
    sources: Vec<String>,
    #[command(flatten)]
    reading: SourceArgs,
    /// Its key in the manifest, and its directory in the home [default: from the source]
    #[arg(long)]
    name: Option<String>,
    /// The directory below skills/ to install it in
    #[arg(long, value_name = "DIR", conflicts_with = "plugin")]
    category: Option<String>,
    /// Take only these skills of a collection
    #[arg(long, value_name = "GLOB", conflicts_with = "plugin")]
    only: Vec<String>,
    /// Leave out these skills of a collection
    #[arg(long, value_name = "GLOB", conflicts_with = "plugin")]
    except: Vec<String>,
    /// Accept the scan's findings at this digest, which `inspect` prints
    #[arg(long, value_name = "[SKILL=]DIGEST", conflicts_with = "plugin")]
    reviewed: Vec<String>,
    #[command(flatten)]
    flags: FlagArgs,
    #[command(flatten)]
    overlay: OverlayArgs,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn run(self, workspace: &Workspace) -> Result<Exit> {
        let Self {
            sources,
            reading,
            name,
            category,
            only,
            except,
            reviewed,
            flags,
            overlay,
            output,
        } = self;
        let fields = Fields { category, only, except, reviewed };
        let sources = sources.iter().map(|source| reading.of(source)).collect();
        let options =
            Options { sources, name, fields, overlay: overlay.into(), given: flags.into() };
        let report = with_commands(add::run(workspace, options, &output.ui(workspace)), workspace)?;
        output.print(&report, workspace)
    }
}
