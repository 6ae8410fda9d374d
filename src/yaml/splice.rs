//! Carries the difference between two values over to the text of the first, in one pass.

use std::collections::HashSet;
use std::ops::Range;
use std::rc::Rc;

use serde_json::{Map, Value};

use super::dump::{self, INDENT, is_block};
use super::load::{Keys, Loader};
use super::parse::{Body, Layout, Node};
use super::scalar::opaque_text;
use super::{Result, YamlError, lines};

const ALIASED: &str = "this value is shared through an anchor, so a change here would change \
                       others too; write it out in each place";

/// The text with `new` in the place of `old`, and where the first change was made.
pub fn rewrite(
    text: &str,
    root: Option<&Node>,
    old: &Value,
    new: &Value,
) -> Result<(String, usize)> {
    let newline = if text[..lines::next(text, 0)].ends_with("\r\n") { "\r\n" } else { "\n" };
    let lacks_final_break = !lines::begins(text, text.len()) || text.ends_with(lines::BLANKS);
    let closed = format!("{text}{}", if lacks_final_break { newline } else { "" });
    let mut splicer = Splicer { text: &closed, splices: Vec::new() };
    match root {
        Some(root) => splicer.value(root, Place::Root, old, new)?,
        None => splicer.insert(closed.len(), dump::dump(new)),
    }

    splicer.splices.sort_by_key(|(range, _)| (range.start, range.end));
    let (mut edited, mut copied) = (String::with_capacity(closed.len()), 0);
    for (range, replacement) in &splicer.splices {
        edited += closed.get(copied..range.start).unwrap_or_default();
        edited += &replacement.replace('\n', newline);
        copied = copied.max(range.end);
    }
    edited += text.get(copied..).unwrap_or_default();
    Ok((edited, splicer.splices.first().map_or(0, |(range, _)| range.start)))
}

#[derive(Clone, Copy)]
enum Place<'a> {
    Root,
    /// Under this key of a block map.
    Block(&'a Node),
    /// Under this key of a map in braces.
    Flow(&'a Node),
}

/// An item of a list or an entry of a map.
struct Member {
    span: Range<usize>,
    stays: bool,
}

struct Splicer<'a> {
    /// Ends with a line break.
    text: &'a str,
    /// Each range of the text to replace, and its replacement.
    splices: Vec<(Range<usize>, String)>,
}

impl Splicer<'_> {
    /// Records the splices that turn `node`, whose value is `old`, into `new`.
    fn value(&mut self, node: &Node, place: Place, old: &Value, new: &Value) -> Result<()> {
        if old == new {
            return Ok(());
        }
        let is_alias = matches!(node.body, Body::Alias(_));
        if node.shared.get() || is_alias && reaches_inside(old, new) {
            return Err(YamlError::at(self.text, node.span.start, ALIASED));
        }
        // A collection that loses all its members, or an empty one that gains deep ones, is
        // better written anew.
        let can_edit_members =
            |layout: &Layout| if layout.flow { opaque_text(new).is_none() } else { is_block(new) };
        match (&node.body, old, new) {
            (Body::Map(entries, layout), Value::Object(old), Value::Object(new))
                if can_edit_members(layout) && !old.is_empty() =>
            {
                self.map(node, entries, *layout, old, new)
            }
            (Body::List(items, layout), Value::Array(old), Value::Array(new))
                if can_edit_members(layout) && !(old.is_empty() && new.iter().any(is_block)) =>
            {
                self.list(items, *layout, old, new);
                Ok(())
            }
            _ => {
                self.replace(node, place, new);
                Ok(())
            }
        }
    }

    /// Edits the entries that stay, deletes those that `new` lacks, and appends the new ones.
    fn map(
        &mut self,
        node: &Node,
        entries: &[(Rc<Node>, Rc<Node>)],
        layout: Layout,
        old: &Map<String, Value>,
        new: &Map<String, Value>,
    ) -> Result<()> {
        let loader = Loader::new(self.text, Keys::Typed);
        let (mut members, mut own) = (Vec::new(), HashSet::new());
        for (key, value) in entries {
            let name = loader.key(key)?;
            let stays = name.as_ref().is_none_or(|name| new.contains_key(name));
            members.push(Member { span: key.span.start..value.span.end, stays });
            let Some(name) = name else { continue };
            if let (Some(old), Some(new)) = (old.get(&name), new.get(&name)) {
                let place = if layout.flow { Place::Flow(key) } else { Place::Block(key) };
                self.value(value, place, old, new)?;
            }
            own.insert(name);
        }
        // What `<<` brought in can be overridden, but neither removed nor edited within.
        let mut merged = old.iter().filter(|(name, _)| !own.contains(*name));
        if merged.any(|(name, old)| {
            new.get(name).is_none_or(|new| old != new && reaches_inside(old, new))
        }) {
            return Err(YamlError::at(self.text, node.span.start, ALIASED));
        }
        let added = new
            .iter()
            .filter(|(name, value)| !own.contains(*name) && old.get(*name) != Some(value));
        if layout.flow {
            self.flow(
                layout,
                &members,
                added.map(|(name, value)| dump::flow_entry(name, value)).collect(),
            );
        } else {
            let indent = lines::indent(self.text, layout.inside);
            self.block(
                &members,
                added.map(|(name, value)| dump::entry(name, value, indent)).collect(),
            );
        }
        Ok(())
    }

    /// Keeps the items with which the new list begins, and appends the rest.
    fn list(&mut self, items: &[Rc<Node>], layout: Layout, old: &[Value], new: &[Value]) {
        let mut added = new.iter().peekable();
        let members: Vec<_> = (self.item_spans(items, layout).into_iter().zip(old))
            .map(|(span, old)| Member { span, stays: added.next_if_eq(&old).is_some() })
            .collect();
        if layout.flow {
            self.flow(
                layout,
                &members,
                added.map(|value| dump::inline(value, dump::Context::Flow)).collect(),
            );
        } else {
            let indent = lines::indent(self.text, layout.inside);
            self.block(&members, added.map(|value| dump::item(value, indent)).collect());
        }
    }

    /// In a block list an item starts on the line of its dash.
    fn item_spans(&self, items: &[Rc<Node>], layout: Layout) -> Vec<Range<usize>> {
        if layout.flow {
            return items.iter().map(|item| item.span.clone()).collect();
        }
        let later_dashes = items.iter().map(|item| lines::next_token(self.text, item.span.end));
        let dashes = std::iter::once(layout.inside).chain(later_dashes);
        dashes.zip(items).map(|(dash, item)| dash..item.span.end).collect()
    }

    /// Deletes the lines of the members that go, and puts the `added` lines after the last member.
    fn block(&mut self, members: &[Member], added: String) {
        for member in members.iter().filter(|member| !member.stays) {
            self.delete_lines(&member.span);
        }
        if let Some(last) = members.last() {
            self.insert(lines::next(self.text, last.span.end), added);
        }
    }

    /// Deletes and appends members inside brackets or braces, in the style that is there: `[a, b]`
    /// becomes `[a, b, c]`, a list with a member on each line gets a new line, and a trailing
    /// comma stays.
    fn flow(&mut self, layout: Layout, members: &[Member], added: Vec<String>) {
        let text = self.text;
        let comma = |member: &Member| lines::after(text, member.span.end, ',');
        let has_own_line = |member: &Member| {
            let end = lines::skip_blanks(text, member.span.end);
            lines::begins(text, member.span.start)
                && lines::ends(text, end + usize::from(text[end..].starts_with(',')))
        };
        for member in members.iter().filter(|member| !member.stays) {
            if has_own_line(member) {
                self.delete_lines(&member.span);
            } else {
                self.delete(member.span.clone());
            }
            if let Some(end) = comma(member) {
                self.delete_comma(end);
            }
        }

        let Some(last) = members.last() else {
            return self.insert(layout.inside, added.join(", "));
        };
        let trailing = if comma(last).is_some() { "," } else { "" };
        let kept = members.iter().rfind(|member| member.stays);
        let adds_lines = has_own_line(last) && !added.is_empty();
        match kept.map(|kept| (kept.span.end, comma(kept))) {
            Some((end, None)) if adds_lines => self.insert(end, ",".to_owned()),
            Some((_, Some(end))) if !adds_lines && trailing.is_empty() => self.delete_comma(end),
            _ => {}
        }
        if adds_lines {
            let margin = " ".repeat(lines::indent(text, last.span.start));
            let added = added.join(&format!(",\n{margin}"));
            self.insert(lines::next(text, last.span.end), format!("{margin}{added}{trailing}\n"));
        } else if let Some(kept) = kept {
            self.insert(kept.span.end, added.iter().flat_map(|member| [", ", member]).collect());
        } else {
            self.insert(layout.inside, added.join(", "));
        }
    }

    /// Writes `new` in the place of the whole node.
    fn replace(&mut self, node: &Node, place: Place, new: &Value) {
        let (text, span) = (self.text, node.span.clone());
        // A block collection goes member by member, so that the comments between them stay.
        let members = match &node.body {
            Body::List(items, layout) if !layout.flow => self.item_spans(items, *layout),
            Body::Map(entries, layout) if !layout.flow => {
                entries.iter().map(|(key, value)| key.span.start..value.span.end).collect()
            }
            _ => Vec::new(),
        };
        for member in &members {
            self.delete_lines(member);
        }
        match place {
            Place::Root if !members.is_empty() => {
                self.insert(lines::next(text, span.end), dump::dump(new))
            }
            Place::Root if span.is_empty() => {
                let at = if lines::begins(text, span.start) {
                    lines::start(text, span.start)
                } else {
                    text.len()
                };
                self.insert(at, dump::dump(new));
            }
            Place::Root => {
                let start = text[..span.start].trim_end_matches(lines::BLANKS).len();
                let gap = if lines::begins(text, start) { "" } else { "\n" };
                self.splices.push((
                    start..span.end,
                    format!("{gap}{}", dump::dump(new).trim_end_matches('\n')),
                ));
            }
            Place::Flow(key) if span.is_empty() => {
                self.splices.push((
                    key.span.end..span.end,
                    format!(": {}", dump::inline(new, dump::Context::Flow)),
                ));
            }
            Place::Flow(_) => self.splices.push((span, dump::inline(new, dump::Context::Flow))),
            Place::Block(key) => {
                let colon = lines::after(text, key.span.end, ':').unwrap_or(key.span.end);
                if is_block(new) {
                    if members.is_empty() && lines::begins(text, span.start) {
                        self.delete_lines(&span);
                    } else if members.is_empty() {
                        self.delete(colon..span.end);
                    }
                    let indent = lines::indent(text, key.span.start) + INDENT;
                    self.insert(lines::next(text, span.end), dump::block(new, indent));
                } else if span.is_empty() || !members.is_empty() {
                    self.insert(colon, format!(" {}", dump::inline(new, dump::Context::Block)));
                } else {
                    self.splices.push((span, dump::inline(new, dump::Context::Block)));
                }
            }
        }
    }

    fn insert(&mut self, at: usize, text: String) {
        if !text.is_empty() {
            self.splices.push((at..at, text));
        }
    }

    fn delete(&mut self, range: Range<usize>) {
        self.splices.push((range, String::new()));
    }

    fn delete_lines(&mut self, span: &Range<usize>) {
        self.delete(lines::start(self.text, span.start)..lines::next(self.text, span.end));
    }

    /// Deletes the comma that ends at `end`, and the gap between it and the next member.
    fn delete_comma(&mut self, end: usize) {
        let gap =
            if lines::ends(self.text, end) { end } else { lines::skip_blanks(self.text, end) };
        self.delete(end - 1..gap);
    }
}

/// Whether a change is one within a collection, rather than its replacement.
fn reaches_inside(old: &Value, new: &Value) -> bool {
    old.is_array() && new.is_array() || old.is_object() && new.is_object()
}
