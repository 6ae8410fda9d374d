//! Text into a tree of nodes with their places, within the limits. The parser is a port of
//! libyaml, which Hermes itself uses, so both accept the same documents.

use std::cell::Cell;
use std::collections::HashMap;
use std::io::{Chain, Read};
use std::ops::Range;
use std::rc::Rc;

use libyaml_safer::{Encoding, Event, EventData, MappingStyle, Parser, ScalarStyle, SequenceStyle};

use super::lines::{self, BREAKS};
use super::{Result, YamlError};
use crate::base::limits;

/// The parser needs a final line break. This one can be told from the text's own afterwards.
const ADDED_BREAK: &str = "\u{2028}";

pub struct Node {
    /// Empty where a value is left out, as in `key:`.
    pub span: Range<usize>,
    pub body: Body,
    /// Whether an alias refers to it.
    pub shared: Cell<bool>,
    size: Size,
}

/// A key and its value.
type Entry = (Rc<Node>, Rc<Node>);

pub enum Body {
    Scalar(Scalar),
    List(Box<[Rc<Node>]>, Layout),
    Map(Box<[Entry]>, Layout),
    Alias(Rc<Node>),
}

pub struct Scalar {
    pub text: Box<str>,
    /// Whether its type follows from its text.
    pub plain: bool,
    /// The `int` of `!!int`.
    pub tag: Option<&'static str>,
}

#[derive(Clone, Copy)]
pub struct Layout {
    /// Written in brackets or braces.
    pub flow: bool,
    /// Just inside the bracket, or on the line of the first member.
    pub inside: usize,
}

/// What a node comes to with its aliases expanded. The limits keep each far below `u32::MAX`.
#[derive(Clone, Copy, Default)]
struct Size {
    nodes: u32,
    bytes: u32,
    depth: u32,
}

impl Node {
    /// The body, or for an alias that of its anchor.
    pub fn content(&self) -> &Body {
        match &self.body {
            Body::Alias(anchor) => &anchor.body,
            body => body,
        }
    }
}

/// The root of the document, or `None` if the text holds only comments.
pub fn parse(text: &str) -> Result<Option<Rc<Node>>> {
    if text.len() as u64 > limits::DOCUMENT_BYTES {
        let limit = limits::mebibytes(limits::DOCUMENT_BYTES);
        return Err(YamlError::new(format!("the document is larger than the limit of {limit}")));
    }
    if let Some(at) = text.find(is_forbidden) {
        return Err(YamlError::at(text, at, "invalid YAML: control characters are not allowed"));
    }
    // The parser panics on `[!tag, x]`. With a space before the comma, it is refused instead.
    if text.split(',').rev().skip(1).any(could_end_in_tag) {
        let space = |part| [part, if could_end_in_tag(part) { " ," } else { "," }];
        let mut spaced: String = text.split(',').flat_map(space).collect();
        spaced.pop();
        Composer::new(&spaced).document().map_err(|error| YamlError { offset: None, ..error })?;
    }
    Composer::new(text).document()
}

fn could_end_in_tag(text: &str) -> bool {
    text.rsplit([' ', '\n']).next().is_some_and(|word| word.contains('!'))
}

/// Whether YAML allows a character only as an escape.
pub fn is_forbidden(c: char) -> bool {
    matches!(c, '\u{fffe}' | '\u{ffff}') || c.is_control() && c != '\t' && !BREAKS.contains(&c)
}

/// Builds nodes from the parser's events.
struct Composer<'a> {
    text: &'a str,
    parser: Parser<Chain<&'a [u8], &'a [u8]>>,
    anchors: HashMap<String, Rc<Node>>,
    total: Size,
    /// Where the latest collection ended.
    closed_at: usize,
}

impl<'a> Composer<'a> {
    fn new(text: &'a str) -> Self {
        let ending = if text.ends_with(BREAKS) { "" } else { ADDED_BREAK };
        let mut parser = Parser::new();
        parser.set_encoding(Encoding::Utf8);
        parser.set_input(text.as_bytes()[lines::first(text)..].chain(ending.as_bytes()));
        Self { text, parser, anchors: HashMap::new(), total: Size::default(), closed_at: 0 }
    }

    fn document(mut self) -> Result<Option<Rc<Node>>> {
        let mut root = None;
        loop {
            let event = self.next()?;
            match event.data {
                EventData::StreamEnd => return Ok(root),
                EventData::DocumentStart { .. } if root.is_some() => {
                    let at = self.offset(event.start_mark.index);
                    return Err(self.error(at, "a second document starts here; only one is read"));
                }
                EventData::DocumentStart { .. } => root = self.node(0, None)?,
                _ => {}
            }
        }
    }

    fn next(&mut self) -> Result<Event> {
        self.parser.parse().map_err(|error| {
            // An unclosed quote or a key without its colon is noticed long after its own line.
            let problem = error.problem();
            let is_noticed_late = problem.ends_with("end of stream") || problem.ends_with("':'");
            let began = if is_noticed_late { error.context_mark() } else { None };
            let at = began.or(error.problem_mark()).map_or(0, |mark| self.offset(mark.index));
            let context = error.context().map(|context| format!(" {context}")).unwrap_or_default();
            self.error(at, format!("invalid YAML: {}{context}", error.problem()))
        })
    }

    /// The next node, or `None` at the end of a collection. `key` is where its key ends.
    fn node(&mut self, depth: usize, key: Option<usize>) -> Result<Option<Rc<Node>>> {
        let event = self.next()?;
        let mut span = self.offset(event.start_mark.index)..self.offset(event.end_mark.index);
        let before = self.total;
        let mut size = Size { nodes: 1, ..Size::default() };
        let (anchor, body) = match event.data {
            EventData::Alias { anchor } => {
                let Some(target) = self.anchors.get(&anchor).cloned() else {
                    return Err(
                        self.error(span.start, "this alias has no anchor that ends before it")
                    );
                };
                target.shared.set(true);
                size = target.size;
                self.count_size(size, depth, span.start)?;
                (None, Body::Alias(target))
            }
            EventData::Scalar { anchor, tag, mut value, plain_implicit, style, .. } => {
                if matches!(style, ScalarStyle::Literal | ScalarStyle::Folded) {
                    if value.ends_with(ADDED_BREAK) && !self.text[..span.end].ends_with(BREAKS) {
                        value.truncate(value.len() - ADDED_BREAK.len());
                    }
                    span.end = self.block_scalar_end(span.end, &value);
                } else if span.is_empty()
                    && let Some(key) = key
                {
                    // A value that is left out, as in `key:`, belongs just after the colon.
                    let at = lines::after(self.text, key, ':').unwrap_or(key);
                    span = at..at;
                } else if tag.is_some() && value.is_empty() && self.is_bare_tag_before_comma(&span)
                {
                    return Err(
                        self.error(span.start, "this tag has no value; quote it if it is text")
                    );
                }
                size.bytes = value.len() as u32;
                self.count_size(size, depth, span.start)?;
                let known = ["str", "int", "float", "bool", "null", "timestamp", "binary"];
                let tag = self.tag(tag, &known, span.start)?;
                (anchor, Body::Scalar(Scalar { text: value.into(), plain: plain_implicit, tag }))
            }
            EventData::SequenceStart { anchor, tag, style, .. } => {
                self.tag(tag, &["seq", "omap", "pairs"], span.start)?;
                self.count_size(Size { depth: 1, ..size }, depth, span.start)?;
                let layout = Layout { flow: style == SequenceStyle::Flow, inside: span.end };
                let mut items = Vec::new();
                while let Some(item) = self.node(depth + 1, None)? {
                    size.depth = size.depth.max(item.size.depth);
                    span.end = item.span.end;
                    items.push(item);
                }
                (anchor, Body::List(items.into(), layout))
            }
            EventData::MappingStart { anchor, tag, style, .. } => {
                self.tag(tag, &["map", "set"], span.start)?;
                self.count_size(Size { depth: 1, ..size }, depth, span.start)?;
                let layout = Layout { flow: style == MappingStyle::Flow, inside: span.end };
                let mut entries = Vec::new();
                while let Some(key) = self.node(depth + 1, None)?
                    && let Some(value) = self.node(depth + 1, Some(key.span.end))?
                {
                    size.depth = size.depth.max(value.size.depth).max(key.size.depth);
                    span.end = value.span.end;
                    entries.push((key, value));
                }
                (anchor, Body::Map(entries.into(), layout))
            }
            _ => {
                self.closed_at = span.end;
                return Ok(None);
            }
        };
        if let Body::List(_, layout) | Body::Map(_, layout) = &body {
            size.nodes = self.total.nodes - before.nodes;
            size.bytes = self.total.bytes - before.bytes;
            size.depth += 1;
            if layout.flow {
                span.end = self.closed_at;
            }
        }
        let node = Rc::new(Node { span, body, shared: Cell::new(false), size });
        if anchor.and_then(|name| self.anchors.insert(name, node.clone())).is_some() {
            return Err(self.error(node.span.start, "this anchor's name is already in use"));
        }
        Ok(Some(node))
    }

    fn is_bare_tag_before_comma(&self, span: &Range<usize>) -> bool {
        self.text[span.end..].starts_with(" ,") && could_end_in_tag(&self.text[span.clone()])
    }

    /// Leaves out the final line break, and the empty lines after it unless they are content.
    fn block_scalar_end(&self, end: usize, value: &str) -> usize {
        let text = &self.text[..end];
        if value == "\n" || value.ends_with("\n\n") {
            text.strip_suffix("\r\n").or(text.strip_suffix(BREAKS)).unwrap_or(text).len()
        } else {
            text.trim_end_matches(BREAKS).len()
        }
    }

    /// The name in a standard tag, such as the `int` of `!!int`. Any tag outside `known` is refused.
    fn tag(
        &self,
        tag: Option<String>,
        known: &[&'static str],
        at: usize,
    ) -> Result<Option<&'static str>> {
        let Some(tag) = tag.filter(|tag| tag != "!") else { return Ok(None) };
        let name = tag.strip_prefix("tag:yaml.org,2002:");
        match known.iter().find(|known| name == Some(known)) {
            Some(name) => Ok(Some(name)),
            None => Err(self.error(at, "unknown tag; quote a value that starts with `!`")),
        }
    }

    /// Adds `size` to the running total, and fails once the document passes a limit.
    fn count_size(&mut self, size: Size, depth: usize, at: usize) -> Result<()> {
        self.total.nodes += size.nodes;
        self.total.bytes += size.bytes;
        let limit = if depth + size.depth as usize > limits::NESTING {
            format!("{} levels of nesting", limits::NESTING)
        } else if self.total.nodes as usize > limits::YAML_NODES {
            format!("{} values, with aliases expanded", limits::YAML_NODES)
        } else if u64::from(self.total.bytes) > limits::DOCUMENT_BYTES {
            format!("{}, with aliases expanded", limits::mebibytes(limits::DOCUMENT_BYTES))
        } else {
            return Ok(());
        };
        Err(self.error(at, format!("the document passes the limit of {limit}")))
    }

    /// The parser's position as one in the text, which may start with a byte order mark.
    fn offset(&self, index: u64) -> usize {
        (index as usize + lines::first(self.text)).min(self.text.len())
    }

    fn error(&self, at: usize, message: impl Into<String>) -> YamlError {
        YamlError::at(self.text, at, message)
    }
}
