//! Says which files and overlays declare a thing, and what needs it.

use super::addresses;
use super::selector::Selector;
use super::workspace::Workspace;
use crate::base::error::{Error, Result};
use crate::base::text::{nearest, some_of};
use crate::kinds;
use crate::manifest::Manifest;
use crate::model::{Address, TypedAddress};
use crate::report::explain::{Explanation, Mention};
use crate::resolve::PinningMode;
use crate::resource::{Need, Resource};
use crate::source::Source;
use crate::syntax::edit::{OVERLAYS, without_overlay};
use crate::syntax::{Node, Place};

/// The one address that somebody means, or `None` if they mean a source. No source is spelt like an
/// address.
pub fn address_in(workspace: &Workspace, typed: &str) -> Result<Option<Address>> {
    let profile = workspace.profile.as_ref();
    if let Ok(address) = typed.parse::<TypedAddress>()
        && !typed.contains(['*', '?'])
    {
        return Ok(Some(address.within(profile)));
    }
    let Ok(selector) = typed.parse::<Selector>() else { return Ok(None) };
    if Source::parse(typed, None, None).is_ok() && typed.parse::<TypedAddress>().is_err() {
        return Ok(None);
    }
    // A misspelt source gets its own error, also where there is no manifest.
    let known = addresses::known(workspace).unwrap_or_default();
    let mut named = Vec::from_iter(known.into_iter().filter(|it| selector.names(it, profile)));
    if named.len() > 1 {
        let choices = some_of(named.iter().map(Address::to_string).collect());
        return Err(Error::new(format!("`{typed}` means several things"))
            .help(format!("name one: {choices}")));
    }
    Ok(named.pop())
}

pub fn run(workspace: &Workspace, address: Address) -> Result<Explanation> {
    let manifest = workspace.manifest()?;
    let desired = workspace.resolve_ungated(&manifest, PinningMode::Report)?.desired;
    let resource = desired.resources.get(&address);
    let layers = mentions(&manifest, &address, manifest.place_of(&address, resource))?;
    if layers.is_empty() && resource.is_none() {
        let known = Vec::from_iter(desired.resources.keys().map(Address::to_string));
        let help = nearest(&address.to_string(), known.iter().map(String::as_str))
            .map_or("`hermesctl review` lists what nobody declared".to_owned(), |meant| {
                format!("did you mean {meant}?")
            });
        return Err(Error::new(format!("no layer declares {address}")).help(help));
    }
    let is_it = |need: &Need| match need {
        Need::Resource(needed) => *needed == address,
        Need::Named { kind, profile, name } => {
            (*kind, profile) == (address.kind, &address.profile)
                && resource.is_some_and(|it| it.names().contains(&name.as_str()))
        }
    };
    let needs_it =
        |(other, resource): &(&Address, &Resource)| resource.needs(other).iter().any(is_it);
    Ok(Explanation {
        summary: resource.map(|resource| resource.summary(&address)),
        denied: resource.is_some_and(|resource| desired.deny.covers_resource(&address, resource)),
        layers,
        needed_by: desired
            .resources
            .iter()
            .filter(needs_it)
            .map(|(other, _)| other.clone())
            .collect(),
        address: address.clone(),
    })
}

/// `place` is one of them, if this machine gets it.
fn mentions(manifest: &Manifest, address: &Address, place: Option<&Place>) -> Result<Vec<Mention>> {
    let mut paths: Vec<Vec<String>> = Vec::new();
    let profile = Vec::from_iter(
        address
            .profile
            .name()
            .into_iter()
            .flat_map(|name| ["profiles".to_owned(), name.to_owned()]),
    );
    for section in kinds::handlers_for(address.kind).flat_map(|handler| handler.sections()) {
        let keys =
            [section.key].into_iter().chain(address.name.split('.').filter(|key| !key.is_empty()));
        paths.push(profile.iter().cloned().chain(keys.map(str::to_owned)).collect());
    }
    if let Some(place) = place {
        paths.extend(
            Node::parse(&place.file.path, &place.file.text)?
                .path_to(&place.span)
                .map(|keys| without_overlay(&keys).to_vec()),
        );
    }
    paths.sort();
    paths.dedup();

    let mut found = Vec::new();
    for file in &manifest.files {
        let top = Node::parse(&file.path, &file.text)?;
        let overlays = OVERLAYS.iter().flat_map(|group| {
            top.get(group)
                .into_iter()
                .flat_map(Node::entries)
                .map(move |(name, table)| (Some(format!("{group}.{}", name.to_lowercase())), table))
        });
        for (overlay, scope) in [(None, &top)].into_iter().chain(overlays) {
            for node in paths
                .iter()
                .filter_map(|keys| keys.iter().try_fold(scope, |table, key| table.get(key)))
            {
                let applies = overlay.as_ref().is_none_or(|name| manifest.overlays.contains(name));
                let position = Place { file: file.clone(), span: node.key_place().span }.position();
                let drops = node.is_false() && !matches!(address.kind.word, "config" | "plugin");
                found.push(Mention { position, overlay: overlay.clone(), applies, drops });
            }
        }
    }
    // A member of a list, or an enforced setting, has no keys of its own.
    if found.is_empty() {
        found.extend(place.map(|place| Mention {
            position: place.position(),
            overlay: overlay_around(place),
            applies: true,
            drops: false,
        }));
    }
    found.sort_by_key(|mention| {
        (
            !mention.applies,
            mention
                .overlay
                .as_ref()
                .map(|name| manifest.overlays.iter().position(|other| other == name)),
        )
    });
    Ok(found)
}

fn overlay_around(place: &Place) -> Option<String> {
    fn holds(node: &Node, place: &Place) -> bool {
        let mut inside =
            node.items().unwrap_or_default().iter().chain(node.entries().map(|(_, child)| child));
        node.key_place().span == place.span || inside.any(|child| holds(child, place))
    }
    let top = Node::parse(&place.file.path, &place.file.text).ok()?;
    OVERLAYS.iter().find_map(|group| {
        top.get(group)?
            .entries()
            .find(|(_, table)| holds(table, place))
            .map(|(name, _)| format!("{group}.{name}"))
    })
}
