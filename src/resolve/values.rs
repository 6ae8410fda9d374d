//! Turns every declaration but the packages into resources, and reads the secrets.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value;

use crate::base::error::{Error, IoContext, Result, collect_all};
use crate::base::text::without_bom;
use crate::hermes::dotenv;
use crate::manifest::{EnvSource, Manifest, Spec};
use crate::resolve::content::{Content, Recipe};
use crate::resource::{Address, Kind, Resource, Resources};
use crate::secret;
use crate::source::local;
use crate::tree::{Tree, disk};

pub fn declare(
    manifest: &Manifest,
    resources: &mut Resources,
    content: &mut Content,
) -> Result<()> {
    let declared = manifest.declarations.iter().map(|(address, declaration)| {
        let resource = match &declaration.spec {
            Spec::Complete(resource) => resource.clone(),
            Spec::Env(_) => Resource::Env { seal: secret::MASK.to_owned() },
            Spec::Setting { path, value } => Resource::Setting {
                path: path.clone(),
                value: secret::masked(&sealed(path, value)),
            },
            Spec::File(source) => {
                return declare_files(address, source, resources, content)
                    .map_err(|error| declaration.place.point(error));
            }
        };
        match resources.insert(address.clone(), resource) {
            Some(_) => Err(declaration.place.point(declared_twice(address))),
            None => Ok(()),
        }
    });
    collect_all(declared).map(drop)
}

fn declared_twice(address: &Address) -> Error {
    Error::new(format!("{address} is declared twice")).help("drop one of the declarations")
}

fn sealed(path: &[String], value: &Value) -> Value {
    secret::seal_setting(path.last().map_or("", String::as_str), value, "")
}

/// A directory's files are owned one by one, so what others put beside them stays.
fn declare_files(
    address: &Address,
    source: &Path,
    resources: &mut Resources,
    content: &mut Content,
) -> Result<()> {
    let files = if address.kind == Kind::File && source.is_dir() {
        let at = |path| Address { name: format!("{}/{path}", address.name), ..address.clone() };
        let files = local::read(source)?.into_files().into_iter();
        files.map(|(path, file)| (at(path), Tree::lone_file(file))).collect()
    } else {
        vec![(address.clone(), disk::read_lone_file(source)?)]
    };
    for (address, tree) in files {
        let digest = tree.digest();
        content.learn(digest, Recipe::Held(tree));
        let mut above = address.name.match_indices('/').map(|(end, _)| &address.name[..end]);
        let outer = above.find_map(|name| {
            Some(Address { name: name.into(), ..address.clone() })
                .filter(|a| resources.contains_key(a))
        });
        if let Some(taken) = outer.or(resources.contains_key(&address).then(|| address.clone())) {
            return Err(declared_twice(&taken));
        }
        resources.insert(address, Resource::File { digest });
    }
    Ok(())
}

/// The plain value of each selected variable, and of each setting that looks secret.
pub fn secrets(
    manifest: &Manifest,
    is_selected: impl Fn(&Address) -> bool,
) -> Result<BTreeMap<Address, Value>> {
    let selected = manifest.declarations.iter().filter(|(address, _)| is_selected(address));
    let values = selected.filter_map(|(address, declaration)| {
        let value = match &declaration.spec {
            Spec::Setting { path, value } if sealed(path, value) != *value => Ok(value.clone()),
            Spec::Env(source) => variable(&address.name, source).map(Value::from),
            _ => return None,
        };
        // The line is not quoted, since it may hold the value.
        let at_place = |error: Error| error.about(address).about(declaration.place.position());
        Some(value.map(|value| (address.clone(), value)).map_err(at_place))
    });
    Ok(collect_all(values)?.into_iter().collect())
}

fn variable(name: &str, source: &EnvSource) -> Result<String> {
    let value = match source {
        EnvSource::Text(text) => text.clone(),
        EnvSource::File(path) => {
            let text = std::fs::read_to_string(path).cannot("read", path)?;
            let text = without_bom(&text);
            text.strip_suffix("\r\n").or(text.strip_suffix('\n')).unwrap_or(text).to_owned()
        }
        EnvSource::Variable(variable) => std::env::var(variable).map_err(|_| {
            Error::new(format!("the variable {variable} is not set, or is not UTF-8"))
                .help("set it for this command")
        })?,
    };
    dotenv::check_entry(name, &value).map(|()| value)
}
