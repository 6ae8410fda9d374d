//! Reads a node into a struct that derives `Deserialize`.
//!
//! Serde stops at the first error, and a person wants to see all of them. So a wrong value is
//! reported to the [`Reader`], serde gets an empty value of the right type in its place, and reading
//! goes on. A manifest with any such error is never used.

use std::cell::Cell;
use std::os::unix::ffi::OsStringExt;

use serde::de::value::{Error as SerdeError, MapDeserializer, SeqDeserializer};
use serde::de::{DeserializeOwned, Deserializer, Error as _, IntoDeserializer, Visitor};

use super::node::Node;
use super::reader::Reader;
use crate::base::error::{Error, Result};

impl Reader<'_> {
    /// Reads a value, or a table of fixed keys. Any other key is a mistake.
    pub fn parse<T: DeserializeOwned + Default>(&self, node: &Node) -> T {
        self.parse_beside(node, &[])
    }

    /// Like [`Self::parse`], for a table that also has `other_keys`, which the caller reads.
    pub fn parse_beside<T: DeserializeOwned + Default>(
        &self,
        node: &Node,
        other_keys: &[&str],
    ) -> T {
        let mut known = Vec::new();
        let parsed = self.parse_part(node, &mut known);
        if !known.is_empty() {
            self.refuse_unknown_keys(node, &[&known, other_keys].concat());
        }
        parsed
    }

    /// Reads a table whose keys are those of two structs together.
    pub fn parse_two<A, B>(&self, table: &Node) -> (A, B)
    where
        A: DeserializeOwned + Default,
        B: DeserializeOwned + Default,
    {
        let mut known = Vec::new();
        let parsed = (self.parse_part(table, &mut known), self.parse_part(table, &mut known));
        self.refuse_unknown_keys(table, &known);
        parsed
    }

    /// If `T` is a struct, adds its keys to `known`.
    fn parse_part<T: DeserializeOwned + Default>(&self, node: &Node, known: &mut Vec<&str>) -> T {
        let keys = Cell::default();
        let parsed = T::deserialize(NodeDeserializer { reader: self, node, keys: Some(&keys) });
        known.extend(keys.get());
        self.check(&node.place, parsed.map_err(Error::new)).unwrap_or_default()
    }
}

#[derive(Clone, Copy)]
struct NodeDeserializer<'a> {
    reader: &'a Reader<'a>,
    node: &'a Node,
    /// Where the outermost struct leaves its keys, since its table may have others too.
    keys: Option<&'a Cell<&'static [&'static str]>>,
}

type Parsed<T> = Result<T, SerdeError>;

impl<'a> NodeDeserializer<'a> {
    fn child(self, node: &'a Node) -> Self {
        Self { reader: self.reader, node, keys: None }
    }

    fn or_empty<T: Default>(self, value: Result<T>) -> T {
        self.reader.check(&self.node.place, value).unwrap_or_default()
    }
}

impl<'de> IntoDeserializer<'de> for NodeDeserializer<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'de> Deserializer<'de> for NodeDeserializer<'_> {
    type Error = SerdeError;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Parsed<V::Value> {
        self.node.value().deserialize_any(visitor).map_err(SerdeError::custom)
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Parsed<V::Value> {
        visitor.visit_bool(self.or_empty(self.node.flag()))
    }

    fn deserialize_i64<V: Visitor<'de>>(self, visitor: V) -> Parsed<V::Value> {
        // Not zero, which a later test of the value's range would report again.
        visitor.visit_i64(self.reader.check(&self.node.place, self.node.integer()).unwrap_or(1))
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Parsed<V::Value> {
        visitor.visit_string(self.or_empty(self.node.text()))
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Parsed<V::Value> {
        if self.node.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    /// The names are those of the types in `fields.rs`.
    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Parsed<V::Value> {
        let text = match name {
            "Trimmed" => self.node.trimmed(),
            "Name" => self.node.not_blank(),
            "FilePath" => {
                let bytes =
                    self.or_empty(self.reader.path_at(self.node)).into_os_string().into_vec();
                return visitor.visit_newtype_struct(bytes.into_deserializer());
            }
            _ => return visitor.visit_newtype_struct(self),
        };
        visitor.visit_newtype_struct(self.or_empty(text).into_deserializer())
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Parsed<V::Value> {
        let items = self.reader.items(self.node).into_iter().map(|item| self.child(item));
        visitor.visit_seq(SeqDeserializer::new(items))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Parsed<V::Value> {
        let entries = self.reader.entries(self.node).into_iter();
        visitor.visit_map(MapDeserializer::new(entries.map(|(key, node)| (key, self.child(node)))))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Parsed<V::Value> {
        match self.keys {
            Some(keys) => keys.set(fields),
            None => self.reader.refuse_unknown_keys(self.node, fields),
        }
        let given = fields.iter().filter_map(|key| Some((*key, self.child(self.node.get(key)?))));
        visitor.visit_map(MapDeserializer::new(given))
    }

    /// A variant may be written in any letter case.
    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Parsed<V::Value> {
        let chosen = self.node.trimmed().and_then(|typed| {
            let typed = typed.to_lowercase();
            variants.iter().find(|variant| **variant == typed).ok_or_else(|| {
                let choices = variants.join("`, `");
                Error::new(format!("unknown value `{typed}`, expected one of `{choices}`"))
                    .help("write one of those")
            })
        });
        let variant = self.reader.check(&self.node.place, chosen).or(variants.first());
        visitor.visit_enum(variant.copied().unwrap_or_default().into_deserializer())
    }

    serde::forward_to_deserialize_any! {
        i8 i16 i32 u8 u16 u32 u64 f32 f64 char str bytes byte_buf unit unit_struct tuple
        tuple_struct identifier ignored_any
    }
}
