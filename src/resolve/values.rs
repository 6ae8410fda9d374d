//! Turns every declaration but the packages into resources.

use std::path::Path;

use serde_json::Value;

use super::content::{Content, Recipe};
use crate::base::error::{Error, Result, collect_all};
use crate::manifest::Manifest;
use crate::model::{Address, State};
use crate::resource::{Declaration, Resource, Resources, Secrets, Spec};
use crate::secret::{Known, Sealer, Secret};
use crate::source::local;
use crate::tree::{File, Tree, disk};

pub fn declare(
    manifest: &Manifest,
    resources: &mut Resources,
    content: &mut Content,
) -> Result<()> {
    let results = manifest.declared.resources.iter().map(|(address, declaration)| {
        let Declaration { resource, spec, place } = declaration;
        let result = match spec {
            Spec::Copy(source) => copies(address, source)
                .and_then(|files| declare_files(files, resource, resources, content)),
            Spec::Rendered { template, text } => rendered(template, text).and_then(|tree| {
                declare_files(vec![(address.clone(), tree)], resource, resources, content)
            }),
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
pub fn plain_state(resource: &Resource) -> Option<Value> {
    match (resource.info().secrets, resource.state()) {
        (Secrets::Detected | Secrets::Whole, State::Value(plain)) => Some(plain),
        _ => None,
    }
}

/// A directory's files are owned one by one, so what others put beside them stays.
fn copies(address: &Address, source: &Path) -> Result<Vec<(Address, Tree)>> {
    let named = |name: String| Address { name, ..address.clone() };
    let mut files = Vec::new();
    if source.is_dir() && !address.name.is_empty() {
        for (path, file) in local::read(source)?.into_files() {
            files.push((named(format!("{}/{path}", address.name)), Tree::lone_file(file)));
        }
    } else {
        files.push((address.clone(), disk::read_lone_file(source)?));
    }
    Ok(files)
}

/// A script is executable if its template is.
fn rendered(template: &Path, text: &str) -> Result<Tree> {
    let executable =
        disk::read_lone_file(template)?.as_lone_file().is_some_and(|file| file.executable);
    Ok(Tree::lone_file(File { bytes: text.into(), executable }))
}

fn declare_files(
    files: Vec<(Address, Tree)>,
    declared: &Resource,
    resources: &mut Resources,
    content: &mut Content,
) -> Result<()> {
    for (address, tree) in files {
        // Neither the file nor a directory above it may be a declared file already.
        let ends = address.name.match_indices('/').map(|(end, _)| end).chain([address.name.len()]);
        let mut places =
            ends.map(|end| Address { name: address.name[..end].to_owned(), ..address.clone() });
        if let Some(taken) = places.find(|place| resources.contains_key(place)) {
            return Err(declared_twice(&taken));
        }
        let digest = tree.digest();
        content.learn(digest, Recipe::Held(tree));
        resources.extend(declared.with_state(&State::Content(digest)).map(|file| (address, file)));
    }
    Ok(())
}
