//! A machine's status as metrics, for node_exporter's textfile collector.

use std::fmt::Write;

use super::status::StatusReport;
use crate::model::Action;

type Sample<'a> = (Vec<(&'static str, &'a str)>, i64);

pub fn render(report: &StatusReport) -> String {
    let status = &report.brief;
    let (home, labels) = (status.home.to_string_lossy(), status.labels.join(","));
    let mut text = String::new();
    let mut gauge = |name: &str, help: &str, samples: Vec<Sample>| {
        if !samples.is_empty() {
            let _ = writeln!(text, "# HELP hermesctl_{name} {help}\n# TYPE hermesctl_{name} gauge");
        }
        for (own, value) in samples {
            let pairs = [("host", status.host.as_str()), ("home", &home)].into_iter().chain(own);
            let pairs = Vec::from_iter(
                pairs.map(|(label, value)| format!("{label}=\"{}\"", escaped(value))),
            );
            let _ = writeln!(text, "hermesctl_{name}{{{}}} {value}", pairs.join(","));
        }
    };
    let one = |value: Option<i64>| Vec::from_iter(value.map(|value| (Vec::new(), value)));
    let seconds = |time: Option<&String>| Some(time?.parse::<jiff::Timestamp>().ok()?.as_second());

    gauge("info", "The machine's labels.", vec![(vec![("labels", &labels)], 1)]);
    gauge(
        "up",
        "Whether all of the status could be read.",
        one(Some(report.failures.is_empty().into())),
    );
    gauge(
        "status_timestamp_seconds",
        "When these metrics were made.",
        one(seconds(Some(&status.time))),
    );
    gauge("generation", "The number of the last generation.", one(Some(status.generation as i64)));
    gauge(
        "last_apply_timestamp_seconds",
        "When an apply last changed the home.",
        one(seconds(status.applied_at.as_ref())),
    );
    gauge(
        "last_sync_timestamp_seconds",
        "When a sync last went through.",
        one(seconds(status.synced_at.as_ref())),
    );
    let revision = status.revision.as_deref().zip(seconds(status.revision_since.as_ref()));
    gauge(
        "revision_timestamp_seconds",
        "When the home first got the commit that it is at.",
        Vec::from_iter(revision.map(|(commit, since)| (vec![("revision", commit)], since))),
    );
    gauge(
        "dirty",
        "Whether that commit was applied with changes that were not committed.",
        one(Some(status.dirty.into())),
    );
    gauge(
        "drift",
        "Whether the home differs from its manifest.",
        one(status.drift.map(Into::into)),
    );

    let actions =
        [Action::Create, Action::Update, Action::Delete, Action::Conflict, Action::Unmanaged];
    let with_action = |action: Action| {
        (
            vec![("action", action.name())],
            status.changes.iter().filter(|it| it.action == action).count() as i64,
        )
    };
    gauge(
        "changes",
        "The resources that have drifted, by the plan's action.",
        actions.map(with_action).into(),
    );
    gauge("review_items", "What awaits review.", one(Some(status.review.len() as i64)));
    let of_kind = |kind| {
        (
            vec![("kind", kind)],
            report.installed.iter().filter(|one| one.kind == kind).count() as i64,
        )
    };
    gauge("installed", "The managed skills and plugins.", ["skill", "plugin"].map(of_kind).into());
    let tasks = status.boards.iter().flat_map(|board| {
        let progress = board.progress;
        let states = [
            ("done", progress.done),
            ("running", progress.running),
            ("waiting", progress.waiting),
            ("failed", progress.failed),
            ("held", progress.held),
        ];
        states.map(|(state, number)| {
            (vec![("board", board.slug.as_str()), ("state", state)], number as i64)
        })
    });
    gauge("tasks", "The declared tasks, by board and state.", tasks.collect());
    text
}

fn escaped(value: &str) -> String {
    value.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n")
}
