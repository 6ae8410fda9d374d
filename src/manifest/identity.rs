//! Who a machine is: what chooses its overlays, and what templates know of it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::base::environment::Environment;
use crate::base::error::{Error, Result};
use crate::base::system;
use crate::fs;
use crate::syntax::{Name, Node, Reader, read_document};

pub const VARS: &str = "vars";
const ENFORCE_FILE: &str = "/etc/hermesctl/enforce.toml";
const MACHINE_FILE: &str = "hermesctl.toml";

#[derive(Clone, Default)]
pub struct Identity {
    pub host: String,
    pub os: &'static str,
    pub labels: BTreeSet<String>,
    pub given: GivenMachine,
    /// The machine file's `[vars]`.
    pub vars: Option<Node>,
    /// The `[enforce]` tables that this machine has beside the manifest's.
    pub enforce: Vec<Node>,
}

/// What options and variables say of a machine. Unlike what files say, it cannot be read again later.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct GivenMachine {
    host: Option<String>,
    labels: BTreeSet<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct MachineFields {
    host: Option<Name>,
    version: Option<i64>,
}

impl Identity {
    /// From the options, then the variables, then the machine file in the home at `root`. Labels
    /// come from all three.
    pub fn find(
        host: Option<String>,
        labels: &[String],
        root: Option<&Path>,
        environment: &Environment,
    ) -> Result<Self> {
        // A home that cannot be entered is reported by whatever needs it.
        let in_home = root
            .map(|root| root.join(MACHINE_FILE))
            .filter(|path| fs::exists(path).unwrap_or(false));
        let named = environment.non_empty("HERMESCTL_MACHINE_FILE").map(PathBuf::from);
        let mut identity = match named.or(in_home) {
            Some(path) => Self::read(&path, environment)?,
            None => Self::default(),
        };
        let variable = |name| {
            environment.non_empty(name).map(|value| value.to_string_lossy().trim().to_owned())
        };
        let in_file = Some(identity.host).filter(|host| !host.is_empty());
        identity.host = in_file.unwrap_or_else(system::host_name);
        let mut given =
            GivenMachine { host: host.or(variable("HERMESCTL_HOST")), ..GivenMachine::default() };
        // The variable adds a file, since a user could otherwise point it at an empty one.
        let system_file = Some(Path::new(ENFORCE_FILE)).filter(|path| path.exists());
        for path in
            system_file.into_iter().chain(environment.non_empty("HERMESCTL_ENFORCE").map(Path::new))
        {
            identity.enforce.push(read_enforce_file(path)?);
        }
        identity.os = std::env::consts::OS;
        for list in labels.iter().chain(&variable("HERMESCTL_LABELS")) {
            for label in list.split([',', ' ']).filter(|label| !label.is_empty()) {
                given.labels.insert(checked_label(label)?);
            }
        }
        identity.take(&given);
        Ok(identity)
    }

    /// A given host name replaces this one, and given labels are added.
    pub fn take(&mut self, given: &GivenMachine) {
        if let Some(host) = &given.host {
            (self.host, self.given.host) = (host.clone(), Some(host.clone()));
        }
        self.labels.extend(given.labels.iter().cloned());
        self.given.labels.extend(given.labels.iter().cloned());
    }

    fn read(path: &Path, environment: &Environment) -> Result<Self> {
        let (mut table, reader) =
            (Node::parse(path, &read_document(path)?)?, Reader::new(environment, fs::parent(path)));
        let fields: MachineFields = reader.parse_beside(&table, &["labels", VARS]);
        if let Some(newer @ 2..) = fields.version {
            return Err(Error::newer_format(path.display(), newer));
        }
        let labels = read_labels(table.get("labels"), &reader);
        reader.finish()?;
        Ok(Self {
            host: fields.host.map(String::from).unwrap_or_default(),
            labels,
            vars: table.take(VARS),
            ..Self::default()
        })
    }
}

/// Its keys may stand under `[enforce]`, or at the top.
fn read_enforce_file(path: &Path) -> Result<Node> {
    let mut file = Node::parse(path, &read_document(path)?)?;
    if let Some(newer @ 2..) = file.take("version").and_then(|version| version.integer().ok()) {
        return Err(Error::newer_format(path.display(), newer));
    }
    let has_heading = file.entries().all(|(key, _)| key == "enforce");
    Ok(file.get("enforce").filter(|_| has_heading).unwrap_or(&file).clone())
}

pub fn read_labels(list: Option<&Node>, reader: &Reader) -> BTreeSet<String> {
    let items = list.into_iter().flat_map(|list| reader.items(list));
    items
        .filter_map(|item| {
            reader.check(&item.place, item.trimmed().and_then(|label| checked_label(&label)))
        })
        .collect()
}

/// Letter case does not count, as in a host name.
pub fn checked_label(typed: &str) -> Result<String> {
    if typed.is_empty() || !typed.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c)) {
        return Err(Error::new(format!("`{typed}` is not a label"))
            .help("use letters, digits, `-`, `_` and `.`"));
    }
    Ok(typed.to_lowercase())
}
