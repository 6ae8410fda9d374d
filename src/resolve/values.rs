//! Turns every declaration but the packages into resources, and reads the secrets.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use serde_json::Value;

use super::content::{Content, Recipe};
use crate::base::environment::Environment;
use crate::base::error::{Error, ErrorKind, IoContext, Result, collect_all};
use crate::base::text::without_bom;
use crate::hermes::home;
use crate::manifest::Manifest;
use crate::model::{Address, State};
use crate::resource::{Declaration, FileCache, Resource, Resources, SecretSource, Secrets, Spec};
use crate::secret::{Known, Sealer, Secret};
use crate::source::local;
use crate::tree::{Tree, disk};

pub fn declare(
    manifest: &Manifest,
    resources: &mut Resources,
    content: &mut Content,
) -> Result<()> {
    let results = manifest.declared.resources.iter().map(|(address, declaration)| {
        let Declaration { resource, spec, place } = declaration;
        let result = match spec {
            Spec::Copy(source) => declare_copies(address, resource, source, resources, content),
            _ => match resources.insert(address.clone(), masked(address, resource)) {
                Some(_) => Err(declared_twice(address)),
                None => Ok(()),
            },
        };
        result.map_err(|error| place.point(error))
    });
    collect_all(results)?;
    Ok(())
}

fn declared_twice(address: &Address) -> Error {
    Error::new(format!("{address} is declared twice")).help("drop one of the declarations")
}

/// Hides the secrets that the manifest spells out. Only a survey has the salt to seal them.
fn masked(address: &Address, resource: &Resource) -> Resource {
    let known = Known::default();
    let sealed = plain_state(resource)
        .and_then(|plain| resource.sealed(address, &Secret::new(plain), &Sealer::new("", &known)));
    sealed.map_or_else(|| resource.clone(), |sealed| sealed.masked())
}

/// The declared state of a kind that can hold a secret.
fn plain_state(resource: &Resource) -> Option<Value> {
    match (resource.info().secrets, resource.state()) {
        (Secrets::Detected | Secrets::Whole, State::Value(plain)) => Some(plain),
        _ => None,
    }
}

/// A directory's files are owned one by one, so what others put beside them stays.
fn declare_copies(
    address: &Address,
    declared: &Resource,
    source: &Path,
    resources: &mut Resources,
    content: &mut Content,
) -> Result<()> {
    let named = |name: String| Address { name, ..address.clone() };
    let mut files = Vec::new();
    if source.is_dir() && !address.name.is_empty() {
        for (path, file) in local::read(source)?.into_files() {
            files.push((named(format!("{}/{path}", address.name)), Tree::lone_file(file)));
        }
    } else {
        files.push((address.clone(), disk::read_lone_file(source)?));
    }
    for (address, tree) in files {
        // Neither the file nor a directory above it may be a declared file already.
        let ends = address.name.match_indices('/').map(|(end, _)| end).chain([address.name.len()]);
        let mut places = ends.map(|end| named(address.name[..end].to_owned()));
        if let Some(taken) = places.find(|place| resources.contains_key(place)) {
            return Err(declared_twice(&taken));
        }
        let digest = tree.digest();
        content.learn(digest, Recipe::Held(tree));
        resources.extend(declared.with_state(&State::Content(digest)).map(|file| (address, file)));
    }
    Ok(())
}

/// The plain state of each resource that can hold a secret. One whose secret is kept outside the
/// manifest is read only if it `is_selected`.
pub fn secrets(
    manifest: &Manifest,
    reader: &SecretReader,
    is_selected: impl Fn(&Address) -> bool,
) -> Result<BTreeMap<Address, Secret>> {
    let mut results = Vec::new();
    for (address, declaration) in &manifest.declared.resources {
        let Some(plain) = plain_state(&declaration.resource) else { continue };
        if is_selected(address) {
            // The line is not quoted, since it may hold the value.
            let at_place = |error: Error| declaration.place.name_only(error.about(address));
            let revealed = reveal(address, declaration, plain, reader).map_err(at_place);
            results.push(revealed.map(|secret| (address.clone(), secret)));
        } else if matches!(declaration.spec, Spec::Complete) {
            results.push(Ok((address.clone(), Secret::new(plain))));
        }
    }
    Ok(collect_all(results)?.into_iter().collect())
}

/// Fills in the secret that the declaration keeps elsewhere, and checks the result.
fn reveal(
    address: &Address,
    declaration: &Declaration,
    mut plain: Value,
    reader: &SecretReader,
) -> Result<Secret> {
    let mut resource = declaration.resource.clone();
    if let Spec::Secret { field, source } = &declaration.spec {
        let text = Value::from(reader.read(source, address)?);
        match field {
            Some(field) => plain[field] = text,
            None => plain = text,
        }
        resource = resource.with_state(&State::Value(plain.clone())).unwrap_or(resource);
    }
    resource.check_revealed(address)?;
    Ok(Secret::new(plain))
}

/// The secret files that this run has read. Each is read once, however many profiles name it and
/// however often the manifest is resolved: it may be a named pipe, or `/dev/stdin`.
#[derive(Default, Clone)]
pub struct SecretFiles(Arc<Mutex<HashMap<PathBuf, Result<String>>>>);

impl SecretFiles {
    fn read(&self, path: &Path) -> Result<String> {
        let real = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let mut files = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        files.entry(real).or_insert_with(|| read_secret_file(path)).clone()
    }
}

pub struct SecretReader<'a> {
    pub environment: &'a Environment,
    pub files: &'a SecretFiles,
    /// The home that the secrets are for.
    pub root: &'a Path,
}

impl SecretReader<'_> {
    fn read(&self, source: &SecretSource, address: &Address) -> Result<String> {
        let (text, origin) = match source {
            SecretSource::File(path) => (self.files.read(path)?, path.display().to_string()),
            SecretSource::Variable(name) => (self.variable(name)?, format!("the variable {name}")),
        };
        // `KEY=$(command)` and `command > key` leave nothing when the command fails.
        if text.trim().is_empty() && self.has_working_value(address) {
            return Err(Error::new(format!("{origin} is empty, which would wipe the secret"))
                .of_kind(ErrorKind::Refused)
                .help(
                    "check the command that fills it; for an empty variable, declare it as \"\"",
                ));
        }
        Ok(text)
    }

    /// Only a variable can be empty at all: a webhook refuses an empty secret by itself.
    fn has_working_value(&self, address: &Address) -> bool {
        let dir = home::profile_dir(self.root, address.owner());
        let present = FileCache::default().variable(&dir, &address.name);
        present.is_some_and(|value| !value.trim().is_empty())
    }

    fn variable(&self, name: &str) -> Result<String> {
        match self.environment.variable(name).and_then(|text| text.to_str()) {
            Some(text) => Ok(text.to_owned()),
            None => Err(Error::new(format!("the variable {name} is not set, or is not UTF-8"))
                .help("set it for this command")),
        }
    }
}

/// The file's text, without its last line ending.
fn read_secret_file(path: &Path) -> Result<String> {
    let text = std::fs::read_to_string(path).cannot("read", path)?;
    let text = without_bom(&text);
    Ok(text.strip_suffix("\r\n").or(text.strip_suffix('\n')).unwrap_or(text).to_owned())
}
