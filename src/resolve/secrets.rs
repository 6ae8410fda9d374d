//! Reads the secrets that a manifest keeps elsewhere: in files, in variables, or behind a command.

use std::collections::{BTreeMap, HashMap};
use std::io::{IsTerminal, Read};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, PoisonError, mpsc};

use serde_json::Value;

use super::values::plain_state;
use crate::base::environment::Environment;
use crate::base::error::{Error, ErrorKind, IoContext, Result, collect_all};
use crate::base::limits;
use crate::base::retry::wait_until;
use crate::base::text::without_bom;
use crate::hermes::home;
use crate::manifest::Manifest;
use crate::model::{Address, State};
use crate::resource::{Declaration, FileCache, SecretCommand, SecretSource, Spec, Unread};
use crate::secret::Secret;
use crate::source::kill_with_descendants;

/// Which sources of secrets a run reads.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Reading {
    All,
    /// A command may prompt, or leave a trace in a vault's log.
    #[default]
    NoCommands,
    Nothing,
}

impl Reading {
    fn takes(self, source: &SecretSource) -> bool {
        self == Self::All
            || (self == Self::NoCommands && !matches!(source, SecretSource::Command(_)))
    }
}

#[derive(Default)]
pub struct SecretStates {
    /// The plain state of each resource that can hold a secret. An unread one is a mask in it.
    pub plain: BTreeMap<Address, Secret>,
    pub unread: Unread,
}

/// A secret that is kept outside the manifest is read only if it `is_selected`.
pub fn read(
    manifest: &Manifest,
    reader: &SecretReader,
    is_selected: impl Fn(&Address) -> bool,
) -> Result<SecretStates> {
    let (mut results, mut unread) = (Vec::new(), Unread::new());
    for (address, declaration) in &manifest.declared.resources {
        let Some(plain) = plain_state(&declaration.resource) else { continue };
        match &declaration.spec {
            Spec::Secret { field, source }
                if is_selected(address) && !reader.reading.takes(source) =>
            {
                unread.insert(address.clone(), *field);
                results.push(Ok((address.clone(), Secret::new(plain))));
            }
            _ if is_selected(address) => {
                // The line is not quoted, since it may hold the value.
                let at_place = |error: Error| declaration.place.name_only(error.about(address));
                let revealed = reveal(address, declaration, plain, reader).map_err(at_place);
                results.push(revealed.map(|secret| (address.clone(), secret)));
            }
            Spec::Complete => results.push(Ok((address.clone(), Secret::new(plain)))),
            _ => {}
        }
    }
    Ok(SecretStates { plain: collect_all(results)?.into_iter().collect(), unread })
}

/// The resources whose secret is in a file.
pub fn files(manifest: &Manifest) -> impl Iterator<Item = (&Address, &Path)> {
    manifest.declared.resources.iter().filter_map(|(address, declaration)| {
        match &declaration.spec {
            Spec::Secret { source: SecretSource::File(path), .. } => {
                Some((address, path.as_path()))
            }
            _ => None,
        }
    })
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

/// What this run has read. Each source is read once, however many profiles name it and however
/// often the manifest is resolved: it may be a named pipe, or a command that prompts.
#[derive(Default, Clone)]
pub struct SecretCache(Arc<Mutex<HashMap<SecretSource, Result<String>>>>);

impl SecretCache {
    fn get(&self, source: SecretSource, read: impl FnOnce() -> Result<String>) -> Result<String> {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        known
            .entry(source)
            .or_insert_with(|| read().map(|text| without_last_line_ending(&text)))
            .clone()
    }
}

pub struct SecretReader<'a> {
    pub environment: &'a Environment,
    pub cache: &'a SecretCache,
    pub reading: Reading,
    /// The home that the secrets are for.
    pub root: &'a Path,
}

impl SecretReader<'_> {
    fn read(&self, source: &SecretSource, address: &Address) -> Result<String> {
        let (text, origin) = match source {
            SecretSource::File(path) => {
                let real = SecretSource::File(path.canonicalize().unwrap_or_else(|_| path.clone()));
                (
                    self.cache.get(real, || std::fs::read_to_string(path).cannot("read", path))?,
                    path.display().to_string(),
                )
            }
            SecretSource::Variable(name) => (self.variable(name)?, format!("the variable {name}")),
            SecretSource::Command(command) => (
                self.cache.get(source.clone(), || run(command))?,
                format!("the output of `{}`", command.program),
            ),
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
                .help("set it for this command, or use `plan --no-secrets`")),
        }
    }
}

fn without_last_line_ending(text: &str) -> String {
    let text = without_bom(text);
    text.strip_suffix("\r\n").or(text.strip_suffix('\n')).unwrap_or(text).to_owned()
}

/// What the command prints. It has the terminal for its prompts. Without one, its messages would go
/// to a log, where they could show the secret, and so are dropped.
fn run(SecretCommand { program, arguments, dir, timeout }: &SecretCommand) -> Result<String> {
    let failed = |what: String| {
        Error::new(format!("the command `{program}` {what}")).help("run it yourself to see why")
    };
    let stderr = if std::io::stderr().is_terminal() { Stdio::inherit() } else { Stdio::null() };
    // A relative program starts at the manifest, as its arguments do.
    let mut command =
        Command::new(if program.contains('/') { dir.join(program) } else { program.into() });
    command.args(arguments).current_dir(dir).stdout(Stdio::piped()).stderr(stderr);
    let mut child = command.spawn().map_err(|cause| {
        failed(format!("cannot be started: {cause}")).help("install it, or put it on PATH")
    })?;

    let (stdout, (sender, receiver)) = (child.stdout.take(), mpsc::channel());
    let read_all = move || {
        let mut text = String::new();
        let read = stdout.map_or(Ok(0), |stdout| {
            stdout.take(limits::SECRET_BYTES + 1).read_to_string(&mut text)
        });
        sender.send(read.map(|_| text)).map_err(drop)
    };
    std::thread::Builder::new().spawn(read_all).map_err(Error::new)?;
    let start = std::time::Instant::now();
    let output = receiver.recv_timeout(*timeout);
    let mut status = None;
    let has_ended = output.is_ok()
        && wait_until(timeout.saturating_sub(start.elapsed()), || {
            status = child.try_wait().map_err(Error::new)?;
            Ok(status.is_some())
        })?;
    if !has_ended {
        kill_with_descendants(&mut child).map_err(Error::new)?;
    }
    match (output, status) {
        (Ok(Ok(text)), _) if text.len() as u64 > limits::SECRET_BYTES => {
            Err(failed(format!("prints more than {}", limits::mebibytes(limits::SECRET_BYTES))))
        }
        (Ok(Ok(text)), Some(status)) if status.success() => Ok(text),
        (Ok(Err(_)), _) => Err(failed("prints something that is not UTF-8".into())),
        (_, Some(status)) => Err(failed(format!("failed, with {status}"))),
        _ => Err(failed(format!("took over {} seconds", timeout.as_secs()))
            .of_kind(ErrorKind::Busy)
            .help("unlock its vault, or give it a longer `timeout`")),
    }
}
