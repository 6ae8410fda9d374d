//! `hermesctl search`

use anstyle::Style;
use serde_json::json;

use super::{Context, Exit, Output};
use crate::base::error::{Error, Result};
use crate::cli::terminal::{self, BOLD, DIM, styled};
use crate::report::style::column;
use crate::resolve::{self, gate};
use crate::source::{Hit, Scope};

const DESCRIPTION_CHARS: usize = 80;

/// Find skills in the declared taps and the registries
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hermesctl search pdf forms
  hermesctl search --from taps
  hermesctl search https://docs.example.com")]
pub struct Args {
    /// Words to look for, or the URL of a site whose skills to list
    #[arg(required_unless_present = "from", value_name = "WORD")]
    words: Vec<String>,
    /// Search only here: a tap, `taps`, official, skills-sh, clawhub, lobehub or browse-sh
    #[arg(long, value_name = "ORIGIN", value_delimiter = ',')]
    from: Vec<String>,
    /// The most results from each origin
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u16).range(1..))]
    limit: u16,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let manifest = context.manifest_or_empty()?;
        let policy = &manifest.policy;
        let scope = Scope {
            only: &self.from,
            may_ask: &|origin| gate::allows_some_of(policy, origin),
            may_list: &|spelling, remote| gate::check_source(policy, spelling, remote).is_ok(),
        };
        let fetcher = resolve::fetcher(&manifest, &context.cache_dir()?, context.offline);
        let found = fetcher.search(&self.words.join(" "), self.limit.into(), &scope)?;

        let failures = found.failures.into_iter().map(|(origin, error)| error.about(origin));
        if found.answers == 0 {
            return Error::all(failures).map(|()| Exit::Failed);
        }
        let warnings: Vec<_> = failures.map(|error| error.to_string()).collect();
        warnings.iter().for_each(terminal::warn);
        self.output.print_old(&json!({ "skills": found.hits, "warnings": warnings }), || {
            let origins: Vec<_> =
                found.hits.chunk_by(|a, b| a.origin == b.origin).map(list).collect();
            if origins.is_empty() { "No skill matches.\n".into() } else { origins.join("\n") }
        })?;
        Ok(Exit::Done)
    }
}

/// The hits of one origin.
fn list(hits: &[Hit]) -> String {
    let width = column(hits.iter().map(|hit| &hit.source));
    let lines = hits.iter().map(|hit| {
        let group = hit.group.iter().map(|title| styled(DIM, format!("[{title}] ")));
        let line = format!(
            "  {}  {}{}",
            styled(Style::new(), format!("{:width$}", hit.source)),
            group.collect::<String>(),
            styled(Style::new(), summary(&hit.description))
        );
        format!("{}\n", line.trim_end())
    });
    format!("{}\n{}", styled(BOLD, &hits[0].origin), lines.collect::<String>())
}

fn summary(description: &str) -> String {
    let text = description.split_whitespace().collect::<Vec<_>>().join(" ");
    match text.char_indices().nth(DESCRIPTION_CHARS) {
        Some((end, _)) => format!("{}…", text[..end].trim_end()),
        None => text,
    }
}
