//! Nodes into values: typed scalars, expanded aliases and `<<` merges.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::ops::Range;
use std::rc::Rc;

use indexmap::IndexMap;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::parse::{Body, Node, Scalar, parse};
use super::{Result, YamlError, scalar};
use crate::base::text::without_bom;

/// A value with its place in the text, in bytes.
#[derive(Debug, Clone, PartialEq)]
pub struct Spanned {
    pub span: Range<usize>,
    pub kind: Kind,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Kind {
    /// `text` is the scalar as typed, without quotes: `1.10` stays `1.10`.
    Scalar {
        value: Value,
        text: String,
    },
    List(Vec<Spanned>),
    /// Each key as typed, its place and its value.
    Map(Vec<(String, Range<usize>, Spanned)>),
}

/// Reads one of Hermes's files. A duplicate key is an error, as it is to newer releases.
pub fn load(text: &str) -> Result<Value> {
    Loader::new(text, Keys::Typed).root(parse(text)?)
}

/// Like [`load`], but of duplicate keys the last one counts, as in Hermes 0.19.
pub fn load_last_wins(text: &str) -> Result<Value> {
    Loader::new(text, Keys::LastWins).root(parse(text)?)
}

/// Reads a manifest. Keys, dates and whatever else JSON cannot hold are strings.
pub fn load_spanned(text: &str) -> Result<Spanned> {
    let nothing = Kind::Scalar { value: Value::Null, text: String::new() };
    let loader = Loader::new(text, Keys::Text);
    parse(text)?.map_or(Ok(Spanned { span: 0..0, kind: nothing }), |root| loader.spanned(&root))
}

/// Reads a document into a type, with serde_yaml. That follows YAML 1.2, where `off` is a string,
/// so this is only for files in which the difference cannot matter.
pub fn deserialize<T: DeserializeOwned>(text: &str) -> Result<T> {
    // serde_yaml has no limits of its own on size, and only a loose one on aliases.
    parse(text)?;
    serde_yaml::from_str(without_bom(text)).map_err(|cause| {
        // Serde's own message can quote a value, which might be a secret.
        let line = cause.location().map(|location| location.line());
        YamlError { line, ..YamlError::new("this value is not of the expected type") }
    })
}

/// How the keys of a map are read.
#[derive(Clone, Copy, PartialEq)]
pub enum Keys {
    /// A key has a type like any scalar, so `on` and `true` are one key. A duplicate is an error.
    Typed,
    /// Like `Typed`, but the last of duplicate keys counts.
    LastWins,
    /// A key is its text. A duplicate is an error.
    Text,
}

/// The nodes of each key and value of a map, by the key's name.
type Entries<'n> = IndexMap<String, (&'n Node, &'n Rc<Node>)>;

pub struct Loader<'a> {
    text: &'a str,
    keys: Keys,
}

impl<'a> Loader<'a> {
    pub fn new(text: &'a str, keys: Keys) -> Self {
        Self { text, keys }
    }

    fn root(&self, root: Option<Rc<Node>>) -> Result<Value> {
        root.map_or(Ok(Value::Null), |root| self.consume(root))
    }

    /// Like [`Self::value`], but frees each entry of a map once it is read, so that a large
    /// document is not held twice.
    fn consume(&self, node: Rc<Node>) -> Result<Value> {
        let Body::Map(entries, _) = &node.body else { return self.value(&node) };
        let entries = self.entries(entries)?.into_iter();
        let children: Vec<_> = entries.map(|(name, (_key, value))| (name, value.clone())).collect();
        // The parent would keep every child alive.
        drop(node);
        let mut map = serde_json::Map::with_capacity(children.len());
        for (name, child) in children {
            map.insert(name, self.consume(child)?);
        }
        Ok(map.into())
    }

    /// The value, with a hash in the place of each collection that lies off all of `paths`. That
    /// is enough to edit at those paths and to tell whether anything else changed. With the path
    /// `a.b`, `{a: {b: [1], c: [2]}, d: 3}` gives `{a: {b: [1], c: HASH}, d: 3}`.
    pub fn outline(&self, node: &Node, paths: &[&[String]]) -> Result<Value> {
        if paths.is_empty() && !matches!(node.content(), Body::Scalar(_)) {
            let hasher = BuildHasherDefault::<DefaultHasher>::default();
            return Ok(hasher.hash_one(self.value(node)?).into());
        }
        let Body::Map(entries, _) = node.content() else { return self.value(node) };
        let mut paths_below: HashMap<&String, Vec<&[String]>> = HashMap::new();
        for path in paths {
            let Some((name, rest)) = path.split_first() else { return self.value(node) };
            paths_below.entry(name).or_default().push(rest);
        }
        let mut map = serde_json::Map::with_capacity(entries.len());
        for (name, (_key, value)) in self.entries(entries)? {
            let paths = paths_below.remove(&name).unwrap_or_default();
            map.insert(name, self.outline(value, &paths)?);
        }
        Ok(map.into())
    }

    fn value(&self, node: &Node) -> Result<Value> {
        match &node.body {
            Body::Alias(anchor) => self.value(anchor),
            Body::Scalar(scalar) => self.scalar(node, scalar),
            Body::List(items, _) => {
                let mut list = Vec::with_capacity(items.len());
                for item in items {
                    list.push(self.value(item)?);
                }
                Ok(Value::Array(list))
            }
            Body::Map(entries, _) => {
                let mut map = serde_json::Map::with_capacity(entries.len());
                for (name, (_key, value)) in self.entries(entries)? {
                    map.insert(name, self.value(value)?);
                }
                Ok(map.into())
            }
        }
    }

    fn spanned(&self, node: &Node) -> Result<Spanned> {
        let kind = match &node.body {
            Body::Alias(anchor) => self.spanned(anchor)?.kind,
            Body::Scalar(scalar) => {
                let value = scalar::value(scalar).filter(|value| !value.is_object());
                let text = scalar.text.to_string();
                Kind::Scalar { value: value.unwrap_or_else(|| text.as_str().into()), text }
            }
            Body::List(items, _) => {
                Kind::List(items.iter().map(|item| self.spanned(item)).collect::<Result<_>>()?)
            }
            Body::Map(entries, _) => {
                let mut map = Vec::new();
                for (name, (key, value)) in self.entries(entries)? {
                    map.push((name, key.span.clone(), self.spanned(value)?));
                }
                Kind::Map(map)
            }
        };
        Ok(Spanned { span: node.span.clone(), kind })
    }

    fn scalar(&self, node: &Node, scalar: &Scalar) -> Result<Value> {
        scalar::value(scalar).ok_or_else(|| {
            self.error(node, "this is not the date or number that it looks like; put it in quotes")
        })
    }

    /// A map's entries after merging: its own win, then those of the earlier map of a `<<` list.
    fn entries<'n>(&self, entries: &'n [(Rc<Node>, Rc<Node>)]) -> Result<Entries<'n>> {
        let (mut merged, mut own) = (Entries::new(), Entries::with_capacity(entries.len()));
        for (key, value) in entries {
            let Some(name) = self.key(key)? else {
                let sources = match value.content() {
                    Body::List(items, _) => &items[..],
                    _ => std::slice::from_ref(value),
                };
                for source in sources.iter().rev() {
                    let Body::Map(entries, _) = source.content() else {
                        return Err(self.error(source, "`<<` takes a map or a list of maps"));
                    };
                    merged.extend(self.entries(entries)?);
                }
                continue;
            };
            match own.insert(name, (key, value)) {
                // A value that loses must still be readable.
                Some((_, earlier)) if self.keys == Keys::LastWins => {
                    self.value(earlier)?;
                }
                Some((earlier, _)) => {
                    let line = self.error(earlier, "").line.unwrap_or_default();
                    return Err(
                        self.error(key, format!("duplicate key; the first is on line {line}"))
                    );
                }
                None => {}
            }
        }
        if merged.is_empty() {
            return Ok(own);
        }
        merged.extend(own);
        Ok(merged)
    }

    /// The name of a key, or `None` for `<<`.
    pub fn key(&self, key: &Node) -> Result<Option<String>> {
        let Body::Scalar(scalar) = key.content() else {
            return Err(self.error(key, "a key cannot be a list or a map; put it in quotes"));
        };
        Ok(match &*scalar.text {
            "<<" if scalar.plain => None,
            text if text == "=" || self.keys == Keys::Text => Some(text.to_owned()),
            _ => Some(scalar::key_name(self.scalar(key, scalar)?)),
        })
    }

    fn error(&self, node: &Node, message: impl Into<String>) -> YamlError {
        YamlError::at(self.text, node.span.start, message)
    }
}
