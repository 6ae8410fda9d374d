//! Asks each kind what a profile holds, and keeps what nothing declares.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::item::{ANYBODY, Context};
use crate::base::text::shell_word;
use crate::kinds::{self, mcp, memory, setting};
use crate::manifest::Manifest;
use crate::model::{self, Address, KindId, Naming, PROFILE, Profile};
use crate::report::review::{Item, Status};
use crate::resource::{Adoption, Candidate, Inventory, Purpose, SourceDir};
use crate::tree::{Tree, diff};

/// `items` has the undeclared skills, plugins and bundles already. Those only learn here whether
/// they can be adopted.
pub fn add(
    profile: &Profile,
    wanted: &dyn Fn(&KindId) -> bool,
    manifest: &Manifest,
    context: Context,
    items: &mut Vec<Item>,
) {
    let (survey, home) = (context.survey, context.survey.context());
    let inventory = Inventory {
        purpose: Purpose::Adopt,
        layout: home.layout,
        profile,
        files: home.files,
        known: home.known,
        sources: &SourceDir::new(&manifest.path, &home.layout.root, &manifest.declared.packages),
        upstream: context.upstream,
        declared: &survey.desired.resources,
    };
    let declared =
        survey.last.resources.keys().chain(context.declared.into_iter().flat_map(|all| all.keys()));
    let declared: HashSet<Address> = declared.map(kinds::normal_address).collect();
    let unchosen =
        if wanted(setting::KIND) { setting::unchosen(&inventory) } else { HashSet::new() };
    let servers = Servers::declared_in(profile, &declared);
    let listed: HashMap<_, _> =
        items.iter().enumerate().map(|(index, item)| (item.address.clone(), index)).collect();

    // Memories are personal, and a task that Hermes made would run twice if it were declared.
    let is_reviewed = |kind: &&'static KindId| {
        wanted(kind) && *kind != memory::KIND && !matches!(kind.naming, Naming::Inside(_))
    };
    for kind in BTreeSet::from_iter(kinds::ids().filter(is_reviewed)) {
        for candidate in kinds::list(kind, &inventory) {
            let address = &candidate.address;
            if address.kind != kind || declared.contains(&kinds::normal_address(address)) {
                continue;
            }
            if let Some(&index) = listed.get(address) {
                note_refusal(&candidate, &mut items[index]);
            } else if !unchosen.contains(address)
                && servers.is_listed_as(address)
                && (kind == PROFILE || !survey.observed.contains_key(address))
            {
                items.extend(item_of(&candidate));
            }
        }
    }
}

/// An MCP server is both one thing and a set of settings. It is listed as the first, unless the
/// manifest declares some of those settings.
struct Servers(HashSet<String>);

impl Servers {
    fn declared_in(profile: &Profile, declared: &HashSet<Address>) -> Self {
        let own = declared.iter().filter(|address| address.profile == *profile);
        Self(own.filter_map(Self::of_setting).map(str::to_owned).collect())
    }

    fn of_setting(address: &Address) -> Option<&str> {
        let rest = address.name.strip_prefix(mcp::CONFIG_KEY)?.strip_prefix('.')?;
        rest.split('.').next().filter(|_| address.kind == setting::KIND)
    }

    fn is_listed_as(&self, address: &Address) -> bool {
        match Self::of_setting(address) {
            Some(server) => self.0.contains(server),
            None => address.kind != mcp::KIND || !self.0.contains(&address.name),
        }
    }
}

fn note_refusal(candidate: &Candidate, item: &mut Item) {
    if let Err(error) = &candidate.item {
        item.adoptable = false;
        item.summary = Some(error.to_string());
        item.hint = error.remedy().map(str::to_owned);
    }
}

fn item_of(candidate: &Candidate) -> Option<Item> {
    let address = &candidate.address;
    let mut item = Item::new(address, Status::Created, ANYBODY.into());
    let Ok(declaration) = &candidate.item else {
        note_refusal(candidate, &mut item);
        return Some(item);
    };
    match &declaration.copy {
        Some((path, tree)) => {
            item.files = diff::compare(&Tree::default(), tree, true);
            if let [file] = &mut item.files[..] {
                file.path = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            }
        }
        // The default board needs no declaration.
        None if declaration.value.is_null() => return None,
        None if address.kind != PROFILE => item.summary = Some(model::shown(&declaration.value)),
        None => {}
    }
    item.adoptable = kinds::handlers_for(address.kind)
        .any(|handler| handler.info().adoption == Adoption::Allowed);
    item.hint = Some(if item.adoptable {
        format!("keep it: hermesctl adopt {}", shell_word(&address.to_string()))
    } else {
        format!("keep it: add [{}] to the manifest", declaration.keys.join("."))
    });
    Some(item)
}
