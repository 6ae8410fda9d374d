//! The second pass: finds the tables for one machine's system and host name.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use glob::Pattern;

use super::host_names;
use super::layer::package_names;
use super::load::WILDCARDS;
use crate::base::error::{Error, Result};
use crate::resource::Section;
use crate::syntax::{Node, Reader, parse_glob};

pub const SYSTEMS: [&str; 2] = ["linux", "macos"];

/// Whether the overlay `[hosts.PATTERN]` applies to this host.
pub fn matches_host(pattern: &str, host: &str) -> Result<bool> {
    let (pattern, host) = (parse_glob(&pattern.to_lowercase())?, host.to_lowercase());
    Ok(pattern.matches(&host) || host.split('.').next().is_some_and(|short| pattern.matches(short)))
}

/// The `[os.*]` and `[hosts.*]` tables.
#[derive(Default)]
pub struct Overlays {
    systems: Vec<Overlay<String>>,
    hosts: Vec<Overlay<Pattern>>,
    /// The indices in `hosts` by each selector's text, so that a plain name needs no search.
    hosts_by_text: HashMap<String, Vec<usize>>,
    /// The indices of the selectors that have a wildcard.
    host_patterns: Vec<usize>,
}

struct Overlay<Selector> {
    selector: Selector,
    table: Node,
}

/// Which overlays one machine gets, by their indices.
#[derive(PartialEq, Eq, Hash, Clone, Default)]
pub struct Machine {
    system: Option<usize>,
    hosts: Vec<usize>,
}

impl Overlays {
    pub fn take_from(root: &mut Node, reader: &Reader) -> Self {
        let mut overlays = Self::default();
        let (systems, hosts) = (root.take("os"), root.take("hosts"));
        for (name, node) in systems.iter().flat_map(|node| reader.entries(node)) {
            if !SYSTEMS.contains(&name.to_lowercase().as_str()) {
                let error = Error::new(format!("unknown system `{name}`"));
                reader.fail(&node.key_place(), error.help("write `linux` or `macos`"));
            }
            overlays.systems.push(Overlay { selector: name.to_lowercase(), table: node.clone() });
        }
        for (glob, node) in hosts.iter().flat_map(|node| reader.entries(node)) {
            let pattern = parse_glob(&glob.to_lowercase());
            if let Some(selector) = reader.check(&node.key_place(), pattern) {
                let index = overlays.hosts.len();
                overlays.hosts_by_text.entry(selector.to_string()).or_default().push(index);
                if glob.contains(WILDCARDS) {
                    overlays.host_patterns.push(index);
                }
                overlays.hosts.push(Overlay { selector, table: node.clone() });
            }
        }
        overlays
    }

    /// A pattern matches the whole host name, or its part before the first dot.
    pub fn machine(&self, system: &str, host: &str) -> Machine {
        let host = host.to_lowercase();
        let short = host.split('.').next().unwrap_or_default();
        let mut hosts = BTreeSet::new();
        for name in [host.as_str(), short] {
            hosts.extend(self.hosts_by_text.get(name).into_iter().flatten());
            let patterns = self.host_patterns.iter();
            hosts.extend(patterns.filter(|index| self.hosts[**index].selector.matches(name)));
        }
        Machine {
            system: self.systems.iter().position(|overlay| overlay.selector == system),
            hosts: hosts.into_iter().collect(),
        }
    }

    /// Every machine that the manifest describes, which the lock has to cover.
    pub fn all_machines(&self) -> Vec<Machine> {
        let mut machines = Vec::new();
        for system in SYSTEMS {
            machines.push(Machine { hosts: Vec::new(), ..self.machine(system, "") });
            machines
                .extend(self.hosts.iter().map(|host| self.machine(system, host.selector.as_str())));
        }
        let mut seen = HashSet::new();
        machines.retain(|machine| seen.insert(machine.clone()));
        machines
    }

    /// The machines at which several host overlays meet in one package, and so may declare it as
    /// none of them does alone.
    pub fn overlaps(&self, sections: &[&Section]) -> Result<Vec<Machine>> {
        let mut declarers: BTreeMap<&str, BTreeSet<usize>> = BTreeMap::new();
        for (index, overlay) in self.hosts.iter().enumerate() {
            for name in package_names(&overlay.table, sections) {
                declarers.entry(name).or_default().insert(index);
            }
        }
        // `inherit` merges a profile's packages with the top level's, whatever their names.
        let inherits = |index: &usize| {
            let profiles =
                self.hosts[*index].table.get("profiles").into_iter().flat_map(Node::entries);
            profiles.filter_map(|(_, profile)| profile.get("inherit")).count() > 0
        };
        let inheritors: BTreeSet<_> = (0..self.hosts.len()).filter(inherits).collect();
        let (mut groups, mut machines) = (HashSet::new(), Vec::new());
        for (name, group) in declarers.iter().map(|(name, group)| (name, group | &inheritors)) {
            let patterns: Vec<_> = group.iter().map(|index| &self.hosts[*index].selector).collect();
            // Plain names are machines already.
            if patterns.iter().any(|glob| glob.as_str().contains(WILDCARDS)) && groups.insert(group)
            {
                let hosts =
                    host_names::matching_several(&patterns).map_err(|error| error.about(name))?;
                machines
                    .extend(hosts.iter().flat_map(|host| SYSTEMS.map(|os| self.machine(os, host))));
            }
        }
        let mut seen: HashSet<_> = self.all_machines().into_iter().collect();
        machines.retain(|machine| seen.insert(machine.clone()));
        Ok(machines)
    }

    /// Such as `os.linux, hosts.web-*`.
    pub fn names(&self, machine: &Machine) -> String {
        let system = machine.system.map(|index| format!("os.{}", self.systems[index].selector));
        let hosts =
            machine.hosts.iter().map(|index| format!("hosts.{}", self.hosts[*index].selector));
        system.into_iter().chain(hosts).collect::<Vec<_>>().join(", ")
    }

    /// A machine's overlays, in the order in which they apply.
    pub fn tables<'a>(&'a self, machine: &'a Machine) -> impl Iterator<Item = &'a Node> {
        let system = machine.system.map(|index| &self.systems[index].table);
        system.into_iter().chain(machine.hosts.iter().map(|index| &self.hosts[*index].table))
    }

    /// The overlays that set `machine` apart from one that is read too. A host is compared with
    /// its bare system, and a bare system with `here`, which is read in full.
    pub fn setting_apart<'a>(&'a self, machine: &'a Machine, here: &'a Machine) -> Vec<&'a Node> {
        if machine.hosts.is_empty() {
            return self.tables(machine).chain(self.tables(here)).collect();
        }
        machine.hosts.iter().map(|index| &self.hosts[*index].table).collect()
    }
}
