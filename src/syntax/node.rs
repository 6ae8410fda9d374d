//! TOML and YAML as one tree of values, each of which knows where it was written.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use indexmap::IndexMap;
use serde_json::Value;
use toml::de::{DeTable, DeValue};

use super::place::{Place, SourceFile};
use super::template;
use crate::base::error::{Error, Result};
use crate::base::limits;
use crate::base::text::without_bom;
use crate::yaml;

#[derive(Debug, Clone)]
pub struct Node {
    pub place: Place,
    /// Where its key is, in the same file. For a list item, that is the item.
    key_span: Range<usize>,
    pub shape: Shape,
}

#[derive(Debug, Clone)]
pub enum Shape {
    /// With its spelling where that can stand for text, so that a `ref` of `1.10` is not `1.1`.
    Scalar(Value, Option<String>),
    List(Vec<Node>),
    Table(IndexMap<String, Node>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    Toml,
    Yaml,
}

impl Syntax {
    pub fn of(path: &Path) -> Self {
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        if ["yaml", "yml", "json"].iter().any(|e| extension == *e) {
            Self::Yaml
        } else {
            Self::Toml
        }
    }
}

/// Refuses TOML that is too dense to parse: each `0,` of an array takes hundreds of bytes.
pub fn check_toml_size(path: &Path, text: &str) -> Result<()> {
    let limit = limits::TOML_TOKENS;
    // A token has at least one byte, so most files need no count.
    if text.len() > limit && toml_parser::Source::new(text).lex().nth(limit).is_some() {
        let path = path.display();
        return Err(Error::new(format!("{path} passes the limit of {limit} TOML tokens"))
            .help("keep long lists of data in files of their own, or split the manifest"));
    }
    Ok(())
}

impl Node {
    pub fn parse(path: &Path, text: &str) -> Result<Self> {
        let file = SourceFile::new(path, without_bom(text));
        let invalid = |message: String, span: Range<usize>| {
            // A fault at the very end is one of the last line that holds anything.
            let end = file.text.trim_end().len();
            let (error, span) = (Error::new(message), span.start.min(end)..span.end.min(end));
            Place { file: file.clone(), span }.point(error.help("mend the syntax at this place"))
        };
        match Syntax::of(path) {
            Syntax::Toml => {
                check_toml_size(path, text)?;
                let table = DeTable::parse(&file.text).map_err(|e| {
                    invalid(format!("invalid TOML: {}", e.message()), e.span().unwrap_or_default())
                })?;
                Self::from_toml(&file, 0..0, 0..0, DeValue::Table(table.into_inner()), 0)
            }
            Syntax::Yaml => match yaml::load_spanned(&file.text) {
                Ok(root) => Ok(Self::from_yaml(&file, 0..0, root)),
                Err(error) => Err(match error.offset {
                    Some(offset) => invalid(error.message, offset..offset),
                    None => error.in_file(path),
                }),
            },
        }
    }

    fn from_toml(
        file: &Arc<SourceFile>,
        key_span: Range<usize>,
        span: Range<usize>,
        value: DeValue,
        depth: usize,
    ) -> Result<Self> {
        let place = Place { file: file.clone(), span };
        if depth > limits::NESTING {
            let error = Error::new(format!("this is nested more than {} deep", limits::NESTING));
            return Err(place.point(error.help("flatten it")));
        }
        let child = |key_span, value: toml::Spanned<DeValue>| {
            Self::from_toml(file, key_span, value.span(), value.into_inner(), depth + 1)
        };
        let number = |value: Option<Value>| match value.filter(Value::is_number) {
            Some(value) => {
                Ok(Shape::Scalar(value, file.text.get(place.span.clone()).map(Into::into)))
            }
            None => Err(place.point(Error::new("this number is out of range").help("quote it"))),
        };
        let shape = match value {
            // A line's end inside `"""` is the editor's choice. Git may change it on checkout, too.
            DeValue::String(text) if place.file.text[place.span.clone()].contains("\r\n") => {
                Shape::Scalar(text.replace("\r\n", "\n").into(), None)
            }
            DeValue::String(text) => Shape::Scalar(text.into_owned().into(), None),
            DeValue::Boolean(flag) => Shape::Scalar(flag.into(), None),
            DeValue::Datetime(time) => Shape::Scalar(time.to_string().into(), None),
            DeValue::Integer(n) => {
                number(i64::from_str_radix(n.as_str(), n.radix()).ok().map(Value::from))?
            }
            DeValue::Float(n) => number(n.as_str().parse::<f64>().ok().map(Value::from))?,
            DeValue::Array(items) => Shape::List(
                items.into_iter().map(|item| child(item.span(), item)).collect::<Result<_>>()?,
            ),
            DeValue::Table(entries) => {
                let mut table = IndexMap::with_capacity(entries.len());
                for (key, value) in entries {
                    let node = child(key.span(), value)?;
                    table.insert(key.into_inner().into_owned(), node);
                }
                Shape::Table(table)
            }
        };
        Ok(Self { place, key_span, shape })
    }

    fn from_yaml(file: &Arc<SourceFile>, key_span: Range<usize>, value: yaml::Spanned) -> Self {
        let shape = match value.kind {
            yaml::Kind::Scalar { value, text } => Shape::Scalar(value, Some(text)),
            yaml::Kind::List(items) => Shape::List(
                items
                    .into_iter()
                    .map(|item| Self::from_yaml(file, item.span.clone(), item))
                    .collect(),
            ),
            yaml::Kind::Map(entries) => Shape::Table(
                entries.into_iter().map(|(k, at, v)| (k, Self::from_yaml(file, at, v))).collect(),
            ),
        };
        Self { place: Place { file: file.clone(), span: value.span }, key_span, shape }
    }

    /// Another value at the same place.
    pub fn with_shape(&self, shape: Shape) -> Self {
        Self { place: self.place.clone(), key_span: self.key_span.clone(), shape }
    }

    /// A copy of a table with only these keys, in the table's order. Any other value is copied.
    pub fn with_only(&self, keys: &BTreeSet<&str>) -> Self {
        let Some(table) = self.as_table() else { return self.clone() };
        let mut found: Vec<_> = keys.iter().filter_map(|key| table.get_full(*key)).collect();
        found.sort_by_key(|(index, ..)| *index);
        let entries = found.into_iter().map(|(_, key, node)| (key.clone(), node.clone()));
        self.with_shape(Shape::Table(entries.collect()))
    }

    pub fn key_place(&self) -> Place {
        Place { file: self.place.file.clone(), span: self.key_span.clone() }
    }

    /// The keys that lead to the entry whose key is at `span`.
    pub fn path_to(&self, span: &Range<usize>) -> Option<Vec<String>> {
        self.entries().find_map(|(key, node)| {
            let rest = if node.key_span == *span { Some(Vec::new()) } else { node.path_to(span) };
            Some([vec![key.to_owned()], rest?].concat())
        })
    }

    /// An empty key in YAML, which says nothing.
    pub fn is_null(&self) -> bool {
        matches!(self.shape, Shape::Scalar(Value::Null, _))
    }

    /// `null`, `~` or `{}`, as opposed to a heading with nothing under it.
    pub fn is_spelt_empty(&self) -> bool {
        match &self.shape {
            Shape::Scalar(Value::Null, Some(spelling)) => !spelling.is_empty(),
            Shape::Table(table) if table.is_empty() => self
                .place
                .file
                .text
                .get(self.place.span.start..)
                .is_some_and(|rest| rest.starts_with('{')),
            _ => false,
        }
    }

    pub fn is_false(&self) -> bool {
        matches!(self.shape, Shape::Scalar(Value::Bool(false), _))
    }

    /// Whether this is a `false` that drops an earlier layer's entry, where `false` could also be a value.
    pub fn is_dropped(&self) -> bool {
        matches!(&self.shape, Shape::Scalar(Value::Bool(false), Some(spelling)) if spelling.is_empty())
    }

    pub fn into_dropped(self) -> Self {
        Self { shape: Shape::Scalar(false.into(), Some(String::new())), ..self }
    }

    /// The text, if it is a template that renders to something else.
    pub fn template(&self) -> Option<&str> {
        let Shape::Scalar(Value::String(text), _) = &self.shape else { return None };
        Some(text.as_str()).filter(|text| self.place.is_in_template() && template::has_syntax(text))
    }

    pub fn holds_template(&self) -> bool {
        match &self.shape {
            Shape::Scalar(..) => self.template().is_some(),
            Shape::List(items) => items.iter().any(Self::holds_template),
            Shape::Table(table) => table.values().any(Self::holds_template),
        }
    }

    /// A value that stands at this place without being written there.
    pub fn with_value(&self, value: Value) -> Self {
        self.with_shape(match value {
            Value::Array(items) => {
                Shape::List(items.into_iter().map(|item| self.with_value(item)).collect())
            }
            Value::Object(fields) => Shape::Table(
                fields.into_iter().map(|(key, field)| (key, self.with_value(field))).collect(),
            ),
            Value::String(_) | Value::Null => Shape::Scalar(value, None),
            other => Shape::Scalar(other.clone(), Some(other.to_string())),
        })
    }

    pub fn is_table(&self) -> bool {
        matches!(self.shape, Shape::Table(_))
    }

    fn as_table(&self) -> Option<&IndexMap<String, Node>> {
        if let Shape::Table(table) = &self.shape { Some(table) } else { None }
    }

    /// None unless it is a table.
    pub fn entries(&self) -> impl Iterator<Item = (&str, &Node)> {
        self.as_table().into_iter().flatten().map(|(key, node)| (key.as_str(), node))
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.as_table()?.get(key).filter(|node| !node.is_null())
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Node> {
        let Shape::Table(table) = &mut self.shape else { return None };
        table.get_mut(key)
    }

    pub fn take(&mut self, key: &str) -> Option<Node> {
        let Shape::Table(table) = &mut self.shape else { return None };
        table.shift_remove(key).filter(|node| !node.is_null())
    }

    pub fn mismatch(&self, expected: &str, example: &str) -> Error {
        let found = match &self.shape {
            Shape::Scalar(Value::Null, _) => "nothing",
            Shape::Scalar(Value::Bool(_), _) => "true or false",
            Shape::Scalar(Value::Number(_), _) => "a number",
            Shape::Scalar(..) => "text",
            Shape::List(_) => "a list",
            Shape::Table(_) => "a table",
        };
        Error::new(format!("expected {expected}, found {found}")).help(format!("write {example}"))
    }

    pub fn text(&self) -> Result<String> {
        match &self.shape {
            Shape::Scalar(Value::String(text), _) => Ok(text.clone()),
            Shape::Scalar(value, Some(spelling)) if !value.is_null() => Ok(spelling.clone()),
            _ => Err(self.mismatch("text", "it in quotes")),
        }
    }

    pub fn trimmed(&self) -> Result<String> {
        self.text().map(|text| text.trim().to_owned())
    }

    pub fn not_blank(&self) -> Result<String> {
        let text = self.trimmed()?;
        if text.is_empty() {
            return Err(Error::new("this is blank").help("fill it in, or leave it out"));
        }
        Ok(text)
    }

    pub fn flag(&self) -> Result<bool> {
        self.value()
            .as_bool()
            .ok_or_else(|| self.mismatch("true or false", "one of them, unquoted"))
    }

    pub fn integer(&self) -> Result<i64> {
        self.value().as_i64().ok_or_else(|| self.mismatch("a whole number", "digits, unquoted"))
    }

    pub fn items(&self) -> Result<&[Node]> {
        match &self.shape {
            Shape::List(items) => Ok(items),
            _ => Err(self.mismatch("a list", "it in brackets: [\"…\"]")),
        }
    }

    pub fn value(&self) -> Value {
        match &self.shape {
            Shape::Scalar(value, _) => value.clone(),
            Shape::List(items) => items.iter().map(Self::value).collect(),
            Shape::Table(table) => {
                table.iter().map(|(k, node)| (k.clone(), node.value())).collect()
            }
        }
    }
}
