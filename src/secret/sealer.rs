//! Turns a plain value into one that can be stored, shown and compared.

use std::borrow::Cow;
use std::ops::Range;

use serde_json::Value;

use super::detect::{Confidence, merge_ranges};
use super::known::Known;
use super::place::Place;
use super::plain::Secret;
use super::seal::{Seal, Template, looks_sealed, markers, replace_ranges};

/// How much of a value is secret.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    /// All of it, however it looks.
    Whole,
    /// The parts that the detector finds, and the known values.
    Detected,
}

/// One secret inside a value.
pub struct HiddenPart {
    /// Where in the value it is, such as `.args[2]`. The second in one text is `.args[2] (2)`.
    pub path: String,
    pub secret: Secret,
}

/// In each method, `keys` lead to the value, as `["mcp_servers", "docs", "env", "DB_PASS"]` do.
#[derive(Clone, Copy)]
pub struct Sealer<'a> {
    salt: &'a str,
    known: &'a Known,
}

impl<'a> Sealer<'a> {
    pub fn new(salt: &'a str, known: &'a Known) -> Self {
        Self { salt, known }
    }

    /// Replaces each secret in a declared value: `Bearer abc` becomes `Bearer (secret 0123456789ab)`.
    pub fn seal(&self, keys: &[String], plain: &Secret, extent: Extent) -> Value {
        match extent {
            Extent::Whole => self.seal_whole(plain.expose()),
            Extent::Detected => {
                self.seal_parts(Place::at(keys), plain.expose(), None, Confidence::Likely)
            }
        }
    }

    /// Seals a value from a home so that it can be compared with `model`, a stored or declared one.
    ///
    /// Each text that is what the model has in its place gets the model's spelling, so the two are
    /// equal even if the detector or the known values have changed since the model was sealed.
    /// Any other text is somebody else's, and in it what is in doubt is sealed too.
    pub fn seal_like(
        &self,
        keys: &[String],
        plain: &Secret,
        extent: Extent,
        model: &Value,
    ) -> Value {
        let plain = plain.expose();
        match extent {
            Extent::Whole if self.is_spelling_of(model, plain) => model.clone(),
            Extent::Whole => self.seal_whole(plain),
            Extent::Detected => {
                self.seal_parts(Place::at(keys), plain, Some(model), Confidence::Possible)
            }
        }
    }

    /// What each seal in `sealed` stands for, given the `plain` value that it was made from.
    pub fn hidden_parts(&self, sealed: &Value, plain: &Secret) -> Vec<HiddenPart> {
        let mut parts = Vec::new();
        self.add_hidden_parts("", sealed, plain.expose(), &mut parts);
        parts
    }

    fn add_hidden_parts(
        &self,
        path: &str,
        sealed: &Value,
        plain: &Value,
        parts: &mut Vec<HiddenPart>,
    ) {
        match sealed {
            Value::Array(items) => {
                for (index, item) in items.iter().enumerate() {
                    self.add_hidden_parts(&format!("{path}[{index}]"), item, &plain[index], parts);
                }
            }
            Value::Object(entries) => {
                for (key, entry) in entries {
                    self.add_hidden_parts(&format!("{path}.{key}"), entry, &plain[key], parts);
                }
            }
            Value::String(sealed) if markers(sealed).next().is_some() => {
                let text = text_of(plain);
                let hidden = Template::parse(sealed).sealed_parts(&text, self.salt);
                for (index, part) in hidden.unwrap_or(vec![&text]).into_iter().enumerate() {
                    let path = if index == 0 {
                        path.to_owned()
                    } else {
                        format!("{path} ({})", index + 1)
                    };
                    parts.push(HiddenPart { path, secret: Secret::new(part) });
                }
            }
            _ => {}
        }
    }

    fn seal_whole(&self, plain: &Value) -> Value {
        Seal::of(&text_of(plain), self.salt).to_string().into()
    }

    fn seal_parts(
        &self,
        place: Place,
        plain: &Value,
        model: Option<&Value>,
        least: Confidence,
    ) -> Value {
        if let Some(model) = model
            && self.is_spelling_of(model, plain)
        {
            return model.clone();
        }
        match plain {
            Value::String(text) => {
                let ranges = self.secret_ranges(place, text, least);
                replace_ranges(text, ranges, |part| Seal::of(part, self.salt).to_string()).into()
            }
            Value::Number(number) if place.is_secret_number(number) => self.seal_whole(plain),
            Value::Array(items) => {
                let mut sealed = Vec::new();
                for (index, item) in items.iter().enumerate() {
                    let model = model.and_then(|model| model.get(index));
                    sealed.push(self.seal_parts(place.item(items, index), item, model, least));
                }
                sealed.into()
            }
            Value::Object(entries) => {
                let mut sealed = serde_json::Map::new();
                for (key, entry) in entries {
                    let model = model.and_then(|model| model.get(key));
                    sealed.insert(
                        key.clone(),
                        self.seal_parts(place.entry(key), entry, model, least),
                    );
                }
                sealed.into()
            }
            other => other.clone(),
        }
    }

    /// Whether `model` is a text or number that stands for `plain`.
    fn is_spelling_of(&self, model: &Value, plain: &Value) -> bool {
        match model {
            Value::String(model) => {
                let template = Template::parse(model);
                (plain.is_string() || template.is_one_marker())
                    && template.sealed_parts(&text_of(plain), self.salt).is_some()
            }
            Value::Number(_) => model == plain,
            _ => false,
        }
    }

    fn secret_ranges(&self, place: Place, text: &str, least: Confidence) -> Vec<Range<usize>> {
        let mut ranges = self.known.ranges(text);
        ranges.extend(place.find(text, least).into_iter().map(|finding| finding.range));
        // A text that only looks like a seal is sealed too, so that every marker is a real one.
        ranges.extend(markers(text).map(|marker| marker.range));
        if looks_sealed(text) {
            ranges.push(0..text.len());
        }
        merge_ranges(ranges)
    }
}

/// What is hashed for a value: a text as it is, and anything else as JSON.
fn text_of(value: &Value) -> Cow<'_, str> {
    match value {
        Value::String(text) => text.into(),
        other => other.to_string().into(),
    }
}
