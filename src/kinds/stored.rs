//! How addresses and resources are read from text. That takes the list of kinds, so it is here.
//!
//! A resource is stored as `{"TAG": FIELDS}`, or as `"TAG"` if its type has no fields.

use std::fmt;
use std::str::FromStr;

use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;

use super::list::{ALL, ids};
use crate::base::error::Error;
use crate::model::{Address, TypedAddress};
use crate::resource::Resource;

impl FromStr for TypedAddress {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Self::parse(text, ids())
    }
}

impl<'de> Deserialize<'de> for Address {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let typed = String::deserialize(deserializer)?.parse::<TypedAddress>();
        typed.map(|typed| typed.within(None)).map_err(de::Error::custom)
    }
}

impl Serialize for Resource {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (tag, fields) = (self.info().tag, (**self).to_json());
        if fields.is_null() {
            tag.serialize(serializer)
        } else {
            serializer.collect_map([(tag, fields)])
        }
    }
}

impl<'de> Deserialize<'de> for Resource {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ResourceVisitor)
    }
}

struct ResourceVisitor;

impl<'de> Visitor<'de> for ResourceVisitor {
    type Value = Resource;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a resource")
    }

    fn visit_str<E: de::Error>(self, tag: &str) -> Result<Resource, E> {
        decode(tag, "null")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Resource, A::Error> {
        match map.next_entry::<&str, &RawValue>()? {
            Some((tag, fields)) => decode(tag, fields.get()),
            None => Err(de::Error::custom("a resource has no tag")),
        }
    }
}

fn decode<E: de::Error>(tag: &str, fields: &str) -> Result<Resource, E> {
    match ALL.iter().find(|handler| handler.info().tag == tag) {
        Some(handler) => handler.decode(fields).map_err(E::custom),
        None => Err(E::custom("a resource is of an unknown kind")),
    }
}
