//! A plan as one page that loads nothing else. Its template, style and script are in `page/`.

use std::collections::{BTreeMap, BTreeSet};

use base64::prelude::{BASE64_STANDARD, Engine};
use indexmap::IndexMap;
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior, Value, context};
use serde::Serialize;

use super::style::Paths;
use super::view::{BoardView, ChangeView, PlanView, TaskView};
use super::{drawing, hunks, wording};
use crate::base::error::{Error, Result};
use crate::base::text::printable;
use crate::model::Action;
use crate::tree::Digest;

const TEMPLATE: &str = include_str!("page/plan.html");
const STYLE: &str = include_str!("page/plan.css");
const SCRIPT: &str = include_str!("page/plan.js");

/// Hermes's columns in its dashboard's order, and whether each is shown when empty.
const COLUMNS: [(&str, bool); 8] = [
    ("triage", false),
    ("todo", true),
    ("scheduled", false),
    ("ready", true),
    ("running", true),
    ("blocked", false),
    ("review", false),
    ("done", true),
];

/// In a plan of up to this many changes, edits start unfolded. In a longer one, conflicts and
/// new code are also named at the top.
const SHORT_PLAN: usize = 12;

#[derive(Serialize)]
struct Row<'a> {
    #[serde(flatten)]
    change: &'a ChangeView,
    symbol: char,
    /// The count in the summary that includes it.
    tally: &'static str,
    open: bool,
    /// For each file, what happens to it and the lines of its diff.
    diffs: Vec<(String, Vec<hunks::Line<'a>>)>,
}

#[derive(Serialize)]
struct Board<'a> {
    slug: &'a str,
    progress: String,
    figures: Vec<drawing::Figure<'a>>,
    columns: Vec<(&'a str, Vec<&'a TaskView>)>,
}

/// Fills in a template of `page/`, which also gets the style and the script.
pub fn page(name: &str, template: &str, values: Value) -> Result<String> {
    let fill = || {
        let mut environment = Environment::new();
        environment
            .set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?);
        environment.set_undefined_behavior(UndefinedBehavior::SemiStrict);
        environment.add_global("style", inline(STYLE));
        environment.add_global("script", inline(SCRIPT));
        // The name's extension turns escaping on.
        environment.render_named_str(name, template, values)
    };
    let page = fill().map_err(|cause| Error::new(format!("cannot draw the page: {cause}")))?;
    Ok(printable(&page).into_owned() + "\n")
}

pub fn render(plan: &PlanView, paths: &Paths) -> Result<String> {
    let is_short = plan.changes.len() <= SHORT_PLAN;
    let rows: Vec<_> = plan.changes.iter().map(|change| row(change, is_short)).collect();
    let row_of: BTreeMap<_, _> = plan.changes.iter().map(|c| &c.address).zip(1usize..).collect();
    let profiles: BTreeSet<_> = plan.changes.iter().map(|change| &change.profile).collect();

    let values = context! {
        home => paths.short(&plan.home),
        machine => wording::machine(plan),
        is_short,
        drift => plan.drift,
        lock => Serde(&plan.lock),
        warnings => Serde(&plan.warnings),
        summary => wording::summary(plan),
        tallies => Serde(wording::tallies(&plan.summary)),
        index_tokens => wording::index_tokens(plan.index_tokens),
        profiles => Serde(profiles),
        rows => Serde(rows),
        row_of => Serde(row_of),
        figures => Serde(drawing::of_resources(&plan.graph)),
        boards => Serde(plan.boards.iter().map(board).collect::<Vec<_>>()),
    };
    page("plan.html", TEMPLATE, values)
}

fn row(change: &ChangeView, is_short: bool) -> Row<'_> {
    let diffs = change.files.iter().map(|file| {
        (wording::file_note(file), hunks::lines(file.hunks.as_deref().unwrap_or_default()))
    });
    Row {
        change,
        symbol: wording::symbol(change.action),
        tally: if change.held_by.is_some() { "held" } else { change.action.name() },
        open: change.action == Action::Conflict || (is_short && change.action == Action::Update),
        diffs: diffs.collect(),
    }
}

/// The board as the apply leaves it.
fn board(board: &BoardView) -> Board<'_> {
    let mut columns: IndexMap<_, _> = COLUMNS.map(|(status, _)| (status, Vec::new())).into();
    for task in &board.tasks {
        columns.entry(&task.status_after).or_default().push(task);
    }
    columns.retain(|status, tasks| !tasks.is_empty() || COLUMNS.contains(&(status, true)));
    Board {
        slug: &board.slug,
        progress: wording::progress(&board.progress),
        figures: drawing::of_board(board),
        columns: columns.into_iter().collect(),
    }
}

/// Our own style or script, with the hash by which the page's security policy admits it.
fn inline(source: &str) -> Value {
    context! {
        source => Value::from_safe_string(source.to_owned()),
        hash => Value::from_safe_string(BASE64_STANDARD.encode(Digest::of_bytes(source.as_bytes()).0)),
    }
}
