//! Three-way merge of one text, line by line.

use std::collections::HashSet;
use std::ops::Range;

use similar::{ChangeTag, DiffTag, TextDiff};

use crate::tree::diff::PATIENCE;

const OURS_MARKER: &str = "<<<<<<< this machine";
const THEIRS_MARKER: &str = ">>>>>>> the other side";

/// How a person chose to settle the places that both sides changed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Prefer {
    Ours,
    Theirs,
    /// The lines of both.
    Union,
}

#[derive(Clone, Copy)]
pub struct Rules {
    pub keeps_additions: bool,
    pub keeps_repeats: bool,
    pub prefer: Option<Prefer>,
}

type Lines<'a> = Vec<&'a str>;

/// One side's change: these lines stand in the place of a range of the base's.
struct Change<'a> {
    replaces: Range<usize>,
    lines: &'a [&'a str],
    is_ours: bool,
}

pub fn has_markers(text: &str) -> bool {
    text.lines().any(|line| line.starts_with(OURS_MARKER) || line.starts_with(THEIRS_MARKER))
}

/// The merged text. If there are conflicts, it is the error, and has markers around them.
pub fn merge(base: &str, ours: &str, theirs: &str, rules: Rules) -> Result<String, String> {
    // A model often leaves off the last line break, and adding a line then changes two.
    let ending = if ours.contains("\r\n") { "\r\n" } else { "\n" };
    let is_cut = |text: &str| !text.is_empty() && !text.ends_with('\n');
    let ends_cut = if is_cut(ours) == is_cut(base) { is_cut(theirs) } else { is_cut(ours) };
    let whole = |text: &str| if is_cut(text) { format!("{text}{ending}") } else { text.to_owned() };
    let texts = [base, ours, theirs].map(whole);
    let [base, ours, theirs] =
        texts.each_ref().map(|text| Lines::from_iter(text.split_inclusive('\n')));

    let mut changes = changes_from(&base, &ours, true);
    changes.extend(changes_from(&base, &theirs, false));
    changes.sort_by_key(|change| (change.replaces.start, change.replaces.end, change.is_ours));
    // Two keys that are added to the frontmatter may be the same one.
    let body_start =
        if base.is_empty() { frontmatter_length(&ours) } else { frontmatter_length(&base) };

    let (mut merged, mut done, mut has_conflict) = (String::new(), 0, false);
    for group in touching(&changes) {
        let range = span(group);
        merged.extend(base[done..range.start].iter().copied());
        done = range.end;
        let [ours, theirs] = [true, false].map(|side| {
            with_changes(&base, &range, group.iter().filter(|change| change.is_ours == side))
        });
        let is_frontmatter = range.start < body_start;
        if let Some(lines) = settle(&base, group, &ours, &theirs, rules, is_frontmatter) {
            merged.extend(lines);
        } else {
            has_conflict = true;
            let (ours, theirs) = (ours.concat(), theirs.concat());
            merged += &format!(
                "{OURS_MARKER}{ending}{ours}======={ending}{theirs}{THEIRS_MARKER}{ending}"
            );
        }
    }
    merged.extend(base[done..].iter().copied());
    if has_conflict {
        return Err(merged);
    }
    if ends_cut && merged.ends_with(ending) {
        merged.truncate(merged.len() - ending.len());
    }
    Ok(merged)
}

/// The lines that both texts have, in their order.
pub fn common(one: &str, other: &str) -> String {
    let diff = TextDiff::configure().timeout(PATIENCE).diff_lines(one, other);
    let unchanged = diff.iter_all_changes().filter(|change| change.tag() == ChangeTag::Equal);
    unchanged.map(|change| change.value()).collect()
}

fn changes_from<'a>(base: &[&'a str], side: &'a [&'a str], is_ours: bool) -> Vec<Change<'a>> {
    let diff = TextDiff::configure().timeout(PATIENCE).diff_slices(base, side);
    let changed = diff.ops().iter().filter(|op| op.tag() != DiffTag::Equal);
    changed
        .map(|op| Change { replaces: op.old_range(), lines: &side[op.new_range()], is_ours })
        .collect()
}

/// The number of lines up to and with the `---` that ends the frontmatter.
fn frontmatter_length(lines: &[&str]) -> usize {
    let is_fence = |line: &&str| line.trim() == "---";
    if !lines.first().is_some_and(is_fence) {
        return 0;
    }
    lines[1..].iter().position(is_fence).map_or(0, |index| index + 2)
}

/// Splits sorted changes wherever an unchanged line lies between them.
fn touching<'a, 'b>(changes: &'b [Change<'a>]) -> Vec<&'b [Change<'a>]> {
    let (mut groups, mut first, mut end) = (Vec::new(), 0, 0);
    for (index, change) in changes.iter().enumerate() {
        if index > first && change.replaces.start > end {
            groups.push(&changes[first..index]);
            first = index;
        }
        end = end.max(change.replaces.end);
    }
    if first < changes.len() {
        groups.push(&changes[first..]);
    }
    groups
}

fn span(group: &[Change]) -> Range<usize> {
    let end = group.iter().map(|change| change.replaces.end).max().unwrap_or_default();
    group.first().map_or(end, |change| change.replaces.start)..end
}

/// A range of the base, with changes that do not overlap made in it.
fn with_changes<'a, 'b: 'a>(
    base: &[&'b str],
    range: &Range<usize>,
    changes: impl Iterator<Item = &'a Change<'b>>,
) -> Lines<'b> {
    let (mut lines, mut done) = (Lines::new(), range.start);
    for change in changes {
        lines.extend(&base[done..change.replaces.start]);
        lines.extend(change.lines);
        done = change.replaces.end;
    }
    lines.extend(&base[done..range.end]);
    lines
}

/// What one place becomes, given what each side has there. `None` is a conflict.
fn settle<'a>(
    base: &[&'a str],
    group: &[Change<'a>],
    ours: &[&'a str],
    theirs: &[&'a str],
    rules: Rules,
    is_frontmatter: bool,
) -> Option<Lines<'a>> {
    let range = span(group);
    let before = &base[range.clone()];
    if theirs == before || includes(before, ours, theirs) {
        return Some(ours.to_vec());
    }
    if ours == before || includes(before, theirs, ours) {
        return Some(theirs.to_vec());
    }
    let keeps_additions = rules.keeps_additions && !is_frontmatter;
    if keeps_additions && before.is_empty() {
        return Some(if rules.keeps_repeats {
            [theirs, ours].concat()
        } else {
            united(ours, theirs)
        });
    }
    let only_touch = group.windows(2).all(|pair| pair[0].replaces.end <= pair[1].replaces.start);
    if keeps_additions && only_touch {
        return Some(with_changes(base, &range, group.iter()));
    }
    Some(match rules.prefer? {
        Prefer::Ours => ours.to_vec(),
        Prefer::Theirs => theirs.to_vec(),
        Prefer::Union if is_frontmatter => united(&without_keys_of(theirs, ours), theirs),
        Prefer::Union => united(ours, theirs),
    })
}

/// `lines` less the top-level YAML keys that `other` sets too, since a key can have only one value.
fn without_keys_of<'a>(other: &[&str], lines: &[&'a str]) -> Lines<'a> {
    fn key(line: &str) -> Option<&str> {
        line.split_once(':')
            .map(|(key, _)| key)
            .filter(|key| key.starts_with(char::is_alphanumeric))
    }
    let taken: HashSet<&str> = other.iter().filter_map(|line| key(line)).collect();
    let (mut kept, mut is_taken) = (Lines::new(), false);
    for &line in lines {
        is_taken =
            key(line).map_or(is_taken && line.starts_with([' ', '-']), |key| taken.contains(key));
        if !is_taken {
            kept.push(line);
        }
    }
    kept
}

/// Whether `larger` has the change from `before` to `smaller` in it, as it does once somebody has
/// merged the two by hand.
fn includes(before: &[&str], larger: &[&str], smaller: &[&str]) -> bool {
    if larger == smaller {
        return true;
    }
    let [before, in_larger, in_smaller]: [HashSet<&&str>; 3] =
        [before, larger, smaller].map(HashSet::from_iter);
    let mut rest = larger.iter();
    let has_its_lines = smaller.iter().all(|line| rest.any(|other| other == line));
    let lacks_its_removals = before.difference(&in_smaller).all(|line| !in_larger.contains(line));
    // A side that only removes lines is no part of one that rewrites them.
    !in_smaller.is_subset(&before) && has_its_lines && lacks_its_removals
}

/// Their lines, and then those of ours that say something else. Theirs come first, so that every
/// machine ends with the lines in the order in which they reached the source.
fn united<'a>(ours: &[&'a str], theirs: &[&'a str]) -> Lines<'a> {
    let in_theirs: HashSet<&str> = theirs.iter().copied().collect();
    let (mut added, mut is_in_code, mut follows_repeat) = (Lines::new(), false, false);
    for &line in ours {
        let is_fence = line.trim_start().starts_with("```");
        is_in_code ^= is_fence;
        let is_prose = !is_in_code && !is_fence && line.contains(char::is_alphanumeric);
        if is_prose && in_theirs.contains(line) {
            follows_repeat = true;
            if added.iter().all(|line| line.trim().is_empty()) {
                added.clear();
            }
        } else if !(follows_repeat && added.is_empty() && line.trim().is_empty()) {
            added.push(line);
        }
    }
    [theirs, &added].concat()
}
