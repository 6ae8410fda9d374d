//! The second pass: finds the tables for one machine's system, labels and host name.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use glob::Pattern;

use super::host_names;
use super::identity::{checked_label, read_labels};
use super::layer::package_names;
use super::load::WILDCARDS;
use crate::base::error::{Error, Result};
use crate::base::limits;
use crate::base::warning::Warning;
use crate::resource::Section;
use crate::syntax::{Node, Reader, parse_glob};

pub const SYSTEMS: [&str; 2] = ["linux", "macos"];

/// Whether the overlay `[hosts.PATTERN]` applies to this host.
pub fn matches_host(pattern: &str, host: &str) -> Result<bool> {
    let (pattern, host) = (parse_glob(&pattern.to_lowercase())?, host.to_lowercase());
    Ok(pattern.matches(&host) || host.split('.').next().is_some_and(|short| pattern.matches(short)))
}

/// The `[os.*]`, `[labels.*]` and `[hosts.*]` tables.
#[derive(Default)]
pub struct Overlays {
    systems: Vec<Overlay<String>>,
    labels: Vec<Overlay<String>>,
    hosts: Vec<Overlay<Pattern>>,
    /// The labels that each of `hosts` gives.
    given_labels: Vec<BTreeSet<String>>,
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
    labels: BTreeSet<usize>,
    hosts: Vec<usize>,
}

impl Machine {
    fn with(&self, labels: impl IntoIterator<Item = usize>) -> Self {
        Self { labels: self.labels.iter().copied().chain(labels).collect(), ..self.clone() }
    }
}

/// The indices of some labels, and of some hosts.
type Declarers = [BTreeSet<usize>; 2];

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
        let labels = root.take("labels");
        for (name, node) in labels.iter().flat_map(|node| reader.entries(node)) {
            let selector = reader.check(&node.key_place(), checked_label(name.trim()));
            overlays
                .labels
                .extend(selector.map(|selector| Overlay { selector, table: node.clone() }));
        }
        for (glob, node) in hosts.iter().flat_map(|node| reader.entries(node)) {
            let pattern = parse_glob(&glob.to_lowercase());
            if let Some(selector) = reader.check(&node.key_place(), pattern) {
                let index = overlays.hosts.len();
                overlays.hosts_by_text.entry(selector.to_string()).or_default().push(index);
                if glob.contains(WILDCARDS) {
                    overlays.host_patterns.push(index);
                }
                let mut table = node.clone();
                overlays.given_labels.push(read_labels(table.take("labels").as_ref(), reader));
                overlays.hosts.push(Overlay { selector, table });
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
        let system = self.systems.iter().position(|overlay| overlay.selector == system);
        let machine =
            Machine { system, labels: BTreeSet::new(), hosts: hosts.into_iter().collect() };
        self.with_labels(&machine, &self.labels_given_to(&machine))
    }

    /// The labels that `[hosts]` gives it, whether or not they have an overlay.
    pub fn labels_given_to(&self, machine: &Machine) -> BTreeSet<String> {
        machine.hosts.iter().flat_map(|index| &self.given_labels[*index]).cloned().collect()
    }

    pub fn with_labels(&self, machine: &Machine, labels: &BTreeSet<String>) -> Machine {
        machine.with(
            (0..self.labels.len()).filter(|index| labels.contains(&self.labels[*index].selector)),
        )
    }

    fn bare(&self, system: &str) -> Machine {
        Machine { system: self.machine(system, "").system, ..Machine::default() }
    }

    /// By package, the labels and the hosts whose overlays have a say in it.
    fn declarers<'a>(&'a self, sections: &[&Section]) -> BTreeMap<&'a str, Declarers> {
        let mut declarers = BTreeMap::<&str, Declarers>::new();
        let (mut inheritors, tables) = (
            Declarers::default(),
            [
                self.labels.iter().map(|it| &it.table).collect::<Vec<_>>(),
                self.hosts.iter().map(|it| &it.table).collect(),
            ],
        );
        for (group, tables) in tables.iter().enumerate() {
            for (index, table) in tables.iter().enumerate() {
                for name in package_names(table, sections) {
                    declarers.entry(name).or_default()[group].insert(index);
                }
                // `inherit` merges a profile's packages with the top level's, whatever their names.
                if table
                    .get("profiles")
                    .into_iter()
                    .flat_map(Node::entries)
                    .any(|(_, profile)| profile.get("inherit").is_some())
                {
                    inheritors[group].insert(index);
                }
            }
        }
        for [labels, hosts] in declarers.values_mut() {
            labels.extend(&inheritors[0]);
            hosts.extend(&inheritors[1]);
        }
        declarers
    }

    /// A label that shares a package with another overlay may make sense only beside that.
    pub fn dependent_labels(&self, sections: &[&Section]) -> HashSet<usize> {
        let shared = self
            .declarers(sections)
            .into_values()
            .filter(|[labels, hosts]| labels.len() + hosts.len() > 1);
        shared.flat_map(|[labels, _]| labels).collect()
    }

    /// Every machine that the manifest describes, which the lock has to cover.
    pub fn all_machines(&self, sections: &[&Section]) -> Vec<Machine> {
        let dependent = self.dependent_labels(sections);
        let mut machines = Vec::new();
        for system in SYSTEMS {
            let bare = self.bare(system);
            machines.push(bare.clone());
            machines.extend(
                (0..self.labels.len())
                    .filter(|label| !dependent.contains(label))
                    .map(|label| bare.with([label])),
            );
            machines
                .extend(self.hosts.iter().map(|host| self.machine(system, host.selector.as_str())));
        }
        let mut seen = HashSet::new();
        machines.retain(|machine| seen.insert(machine.clone()));
        machines
    }

    /// The machines at which several overlays meet in one package, and so may declare it as none
    /// of them does alone. Any machine can have any labels.
    pub fn overlaps(&self, sections: &[&Section]) -> Result<Vec<Machine>> {
        let (mut groups, mut machines, mut label_sets) = (HashSet::new(), Vec::new(), 0);
        for (name, declarers) in self.declarers(sections) {
            if !groups.insert(declarers.clone()) {
                continue;
            }
            let [labels, hosts] = declarers;
            let patterns: Vec<_> = hosts.iter().map(|index| &self.hosts[*index].selector).collect();
            let mut host_names = Vec::from_iter(patterns.iter().map(|glob| glob.to_string()));
            if host_names.iter().any(|glob| glob.contains(WILDCARDS)) {
                host_names.extend(
                    host_names::matching_several(&patterns).map_err(|error| error.about(name))?,
                );
            }
            let mut meeting = Vec::from(SYSTEMS.map(|system| self.bare(system)));
            meeting.extend(
                host_names.iter().flat_map(|host| SYSTEMS.map(|os| self.machine(os, host))),
            );
            for label in labels {
                label_sets += meeting.len();
                if label_sets > limits::LABEL_SETS {
                    return Err(Error::new(
                        "the labels that declare it can be combined in too many ways",
                    )
                    .about(name)
                    .help("declare it under fewer labels, such as one that those machines share"));
                }
                let with_it = Vec::from_iter(meeting.iter().map(|machine| machine.with([label])));
                meeting.extend(with_it);
            }
            machines.extend(meeting);
        }
        let mut seen: HashSet<_> = self.all_machines(sections).into_iter().collect();
        machines.retain(|machine| seen.insert(machine.clone()));
        Ok(machines)
    }

    pub fn has_systems(&self) -> bool {
        !self.systems.is_empty()
    }

    pub fn labels(&self) -> impl Iterator<Item = (&str, &Node)> {
        self.labels.iter().map(|overlay| (overlay.selector.as_str(), &overlay.table))
    }

    pub fn hosts(&self) -> impl Iterator<Item = (&Pattern, &Node)> {
        self.hosts.iter().map(|overlay| (&overlay.selector, &overlay.table))
    }

    /// Warns where a pattern overrides what an earlier overlay says of one host by its name.
    pub fn overridden(&self, machine: &Machine) -> Vec<Warning> {
        let (names, patterns): (Vec<usize>, Vec<usize>) =
            machine.hosts.iter().partition(|index| !self.host_patterns.contains(index));
        let mut warnings = Vec::new();
        for name in names {
            for &pattern in patterns.iter().filter(|pattern| **pattern > name) {
                let (own, later) = (&self.hosts[name], &self.hosts[pattern]);
                if let Some(keys) = first_clash(&own.table, &later.table) {
                    let (own, later) = (&own.selector, &later.selector);
                    let text = format!(
                        "hosts.{later} overrides `{keys}` of hosts.{own}, since it comes later; move it above that"
                    );
                    warnings.push(Warning::new("overridden-host", text));
                }
            }
        }
        warnings
    }

    /// Such as `os.linux` and `hosts.web-*`, in the order in which they apply.
    pub fn names(&self, machine: &Machine) -> Vec<String> {
        let system = machine.system.map(|index| format!("os.{}", self.systems[index].selector));
        let labels =
            machine.labels.iter().map(|index| format!("labels.{}", self.labels[*index].selector));
        let hosts =
            machine.hosts.iter().map(|index| format!("hosts.{}", self.hosts[*index].selector));
        system.into_iter().chain(labels).chain(hosts).collect()
    }

    /// A machine's overlays, in the order in which they apply.
    pub fn tables<'a>(&'a self, machine: &Machine) -> impl Iterator<Item = &'a Node> {
        let system = machine.system.map(|index| &self.systems[index].table);
        let labels = machine.labels.iter().map(|index| &self.labels[*index].table);
        system
            .into_iter()
            .chain(labels)
            .chain(machine.hosts.iter().map(|index| &self.hosts[*index].table))
    }

    /// The overlays that set `machine` apart from one that is read too. A host or a label is
    /// compared with its bare system, and a bare system with `here`, which is read in full.
    pub fn setting_apart<'a>(&'a self, machine: &'a Machine, here: &'a Machine) -> Vec<&'a Node> {
        if machine.hosts.is_empty() && machine.labels.is_empty() {
            return self.tables(machine).chain(self.tables(here)).collect();
        }
        self.tables(machine).skip(usize::from(machine.system.is_some())).collect()
    }
}

/// The keys of a value that both tables set, and differently. Lists are left out, since most unite.
fn first_clash(earlier: &Node, later: &Node) -> Option<String> {
    earlier.entries().find_map(|(key, own)| {
        let other = later.get(key).filter(|other| other.items().is_err())?;
        if own.is_table() && other.is_table() {
            return first_clash(own, other).map(|keys| format!("{key}.{keys}"));
        }
        (own.value() != other.value()).then(|| key.to_owned())
    })
}
