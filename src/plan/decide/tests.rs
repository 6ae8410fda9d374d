//! Runs the rule on each row of the table in `docs/architecture.md`, as that page has it.

use serde_json::json;

use super::{Rules, decide};
use crate::model::{Action, Address, State};
use crate::resource::{Observation, Resource, Subject};
use crate::tree::Digest;

const PAGE: &str = include_str!("../../../docs/architecture.md");
const HEADING: &str = "| Declared | Last applied | In the home | Action |";

/// The versions that a cell stands for. `None` is nothing.
fn versions(cell: &str) -> Vec<Option<&'static str>> {
    match cell {
        "D" => vec![Some("D")],
        "L" => vec![Some("L")],
        "other" => vec![Some("other")],
        "none" | "absent" => vec![None],
        "L or none" => vec![Some("L"), None],
        "D or L" => vec![Some("D"), Some("L")],
        "other or absent" => vec![Some("other"), None],
        "any" => vec![Some("D"), Some("L"), None],
        unknown => panic!("the table has a new sort of cell: {unknown}"),
    }
}

fn file(version: &str) -> Resource {
    let stored = json!({ "file": { "digest": Digest::of_bytes(version.as_bytes()) } });
    serde_json::from_str(&stored.to_string()).unwrap()
}

fn setting(version: &str) -> Resource {
    let stored = json!({ "setting": { "path": ["a"], "value": version } });
    serde_json::from_str(&stored.to_string()).unwrap()
}

fn action(kind: fn(&str) -> Resource, sides: [Option<&str>; 3], rules: &Rules) -> Action {
    let address: Address = serde_json::from_str("\"file.a\"").unwrap();
    let [desired, last, present] = sides.map(|side| side.map(kind));
    let subject = Subject { address: &address, desired: desired.as_ref(), last: last.as_ref() };
    let present: Option<State> = present.map(|resource| resource.state());
    decide(subject, &Observation::of(present), rules).action
}

/// Each combination of sides that the table covers, and the action that it gives.
fn documented() -> Vec<([Option<&'static str>; 3], &'static str)> {
    let rows = PAGE.lines().skip_while(|line| !line.starts_with(HEADING)).skip(2);
    let mut cases = Vec::new();
    for row in rows.take_while(|line| line.starts_with('|')) {
        let cells: Vec<_> = row.split('|').map(str::trim).collect();
        let action = cells[4].split('`').nth(1).unwrap_or(cells[4]);
        for desired in versions(cells[1]) {
            for last in versions(cells[2]) {
                for present in versions(cells[3]) {
                    cases.push(([desired, last, present], action));
                }
            }
        }
    }
    cases
}

#[test]
fn the_documented_table_holds() {
    let cases = documented();
    assert_eq!(cases.len(), 13, "the table must cover every combination");
    for (sides, expected) in cases {
        assert_eq!(action(file, sides, &Rules::default()).name(), expected, "{sides:?}");
    }
}

#[test]
fn force_and_a_kind_that_holds_no_work_turn_only_conflicts_into_updates() {
    let force = Rules { force: true, ..Rules::default() };
    for (sides, documented) in documented() {
        let expected = if documented == "conflict" { "update" } else { documented };
        assert_eq!(action(file, sides, &force).name(), expected, "{sides:?}");
        assert_eq!(action(setting, sides, &Rules::default()).name(), expected, "{sides:?}");
    }
}
