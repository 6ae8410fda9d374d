//! Jinja templates: the text of a `version = 2` manifest, and the files that it names as templates.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment, ErrorKind, UndefinedBehavior, Value};
use regex::Regex;

use super::document::read_document;
use crate::base::error::{Error, Result};
use crate::base::limits;
use crate::base::text::{nearest, without_bom};
use crate::fs;

const OPENINGS: [&str; 3] = ["{{", "{%", "{#"];
const STACK_BYTES: usize = 64 << 20;
const WATCH_INTERVAL: Duration = Duration::from_millis(5);

pub fn has_syntax(text: &str) -> bool {
    OPENINGS.iter().any(|opening| text.contains(opening))
}

/// The template that renders to `text`.
pub fn escape(text: &str) -> Cow<'_, str> {
    static OPENING: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\{[{%#]").expect("the pattern is a constant"));
    OPENING.replace_all(text, "{{ '$0' }}")
}

/// Whether it is more than what [`escape`] makes.
pub fn has_logic(text: &str) -> bool {
    let plain =
        OPENINGS.iter().fold(text.to_owned(), |text, opening| text.replace(&*escape(opening), " "));
    has_syntax(&plain)
}

/// Whether all of its syntax is like `{{ host }}` or `{{ office.city }}`. That has no steps that could
/// run away, so it needs no thread to watch it.
fn only_substitutes(text: &str) -> bool {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '.';
    let mut pieces = text.split("{{");
    if pieces.next().is_some_and(has_syntax) {
        return false;
    }
    pieces.all(|piece| match piece.split_once("}}") {
        Some((name, after)) => name.trim_matches(' ').chars().all(is_in_name) && !has_syntax(after),
        None => false,
    })
}

/// What a template can refer to.
#[derive(Clone, Default)]
pub struct Names(Arc<BTreeMap<Value, Value>>);

impl Names {
    pub fn set(&mut self, name: &str, value: &serde_json::Value) {
        Arc::make_mut(&mut self.0).insert(name.into(), Serde(value).into());
    }

    fn as_context(&self) -> Value {
        Value::from_dyn_object(Arc::clone(&self.0))
    }

    fn unknown(&self, name: Option<&str>) -> Error {
        let names = Vec::from_iter(self.0.keys().filter_map(Value::as_str));
        let Some(name) = name else {
            return Error::new("the template uses a field or an item that is not there")
                .help("check it against `[vars]`");
        };
        let meant = nearest(name, names.iter().copied())
            .map_or(String::new(), |meant| format!("did you mean `{meant}`? "));
        Error::new(format!("unknown name `{name}`"))
            .help(format!("{meant}the names here are {}", names.join(", ")))
    }
}

/// What all the templates of one manifest may still use up.
pub struct Allowance {
    bytes: usize,
    time: Duration,
}

impl Default for Allowance {
    fn default() -> Self {
        Self { bytes: limits::DOCUMENT_BYTES as usize, time: limits::TEMPLATE_TIME }
    }
}

fn environment() -> Environment<'static> {
    let mut environment = Environment::new();
    if let Ok(syntax) = SyntaxConfig::builder().keep_trailing_newline(true).build() {
        environment.set_syntax(syntax);
    }
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_auto_escape_callback(|_| AutoEscape::None);
    environment.set_fuel(Some(limits::TEMPLATE_STEPS));
    environment
}

pub fn check_syntax(text: &str) -> Result<()> {
    let environment = environment();
    let parsed = environment.template_from_str(text).map(drop);
    parsed.map_err(|cause| explain(&cause, &environment, text, &Names::default()))
}

impl Allowance {
    /// Text that is one `{{ … }}` and no more keeps that value's type, such as a number or a list.
    pub fn render_text(&mut self, text: &str, names: &Names) -> Result<serde_json::Value> {
        let is_simple = only_substitutes(text);
        let (text, names, room) = (text.to_owned(), names.clone(), self.bytes);
        let work = move || {
            let environment = environment();
            let failed = |cause| explain(&cause, &environment, &text, &names);
            let rendered = within(room, |output| {
                environment
                    .template_from_str(&text)
                    .and_then(|template| template.render_captured_to(names.as_context(), output))
                    .map(drop)
                    .map_err(failed)
            })?;
            let inner = text.strip_prefix("{{").and_then(|rest| rest.strip_suffix("}}"));
            let expression =
                inner.filter(|inner| !inner.starts_with(['-', '+']) && !inner.contains("}}"));
            let value = expression.and_then(|inner| {
                environment.compile_expression(inner).ok()?.eval(names.as_context()).ok()
            });
            let typed = value.and_then(|value| serde_json::to_value(value).ok());
            Ok((rendered.len(), typed.unwrap_or(rendered.into())))
        };
        let (length, value) = if is_simple { work()? } else { self.watched(work)? };
        self.bytes -= length;
        Ok(value)
    }

    /// The template and all that it includes must be inside `repository`.
    pub fn render_file(&mut self, path: &Path, repository: &Path, names: &Names) -> Result<String> {
        let (name, repository, names, room) = (
            path.to_string_lossy().into_owned(),
            fs::resolved(repository),
            names.clone(),
            self.bytes,
        );
        let text = read_template(path, &repository)?;
        let is_simple = only_substitutes(&text);
        let work = move || {
            let mut environment = environment();
            environment.set_path_join_callback(|name, parent| {
                fs::parent(Path::new(parent)).join(name).to_string_lossy().into_owned().into()
            });
            environment.set_loader(move |name| match read_template(Path::new(name), &repository) {
                Ok(text) => Ok(Some(text)),
                Err(_)
                    if fs::resolved(Path::new(name)).starts_with(&repository)
                        && !Path::new(name).exists() =>
                {
                    Ok(None)
                }
                Err(error) => Err(minijinja::Error::new(ErrorKind::BadInclude, error.to_string())),
            });
            within(room, |output| {
                let template = environment.template_from_named_str(&name, &text);
                let rendered = template
                    .and_then(|template| template.render_captured_to(names.as_context(), output));
                rendered.map(drop).map_err(|cause| explain_in_file(&cause, &environment, &names))
            })
        };
        let rendered = if is_simple { work()? } else { self.watched(work)? };
        self.bytes -= rendered.len();
        Ok(rendered)
    }

    /// A few steps can double a text until memory is full, and nothing can stop them. So they run on
    /// a thread, which is left behind if it takes too much: the error then ends the program.
    fn watched<T: Send + 'static>(
        &mut self,
        work: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (sender, receiver) = mpsc::channel();
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
        thread.spawn(move || sender.send(work()).map_err(drop)).map_err(Error::new)?;
        let (start, mut least_memory) = (Instant::now(), usize::MAX);
        loop {
            let result = receiver.recv_timeout(WATCH_INTERVAL);
            let memory = match result {
                Err(RecvTimeoutError::Timeout) => {
                    memory_stats::memory_stats().map_or(0, |stats| stats.physical_mem)
                }
                Err(RecvTimeoutError::Disconnected) => break,
                Ok(result) => {
                    self.time = self.time.saturating_sub(start.elapsed());
                    return result;
                }
            };
            least_memory = least_memory.min(memory);
            if start.elapsed() > self.time || memory - least_memory > limits::TEMPLATE_MEMORY {
                break;
            }
        }
        *self = Self { bytes: 0, time: Duration::ZERO };
        Err(too_much())
    }

    pub fn is_used_up(&self) -> bool {
        self.time.is_zero()
    }
}

fn too_much() -> Error {
    let (size, seconds) =
        (limits::mebibytes(limits::DOCUMENT_BYTES), limits::TEMPLATE_TIME.as_secs());
    Error::new("the template passes a limit of time, memory or size").help(format!(
        "shorten its loops: a manifest's templates may take {seconds} seconds, and make {size}"
    ))
}

/// Gathers what `write` writes, up to `room` bytes.
fn within(room: usize, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<String> {
    struct Limited(Vec<u8>, usize);
    impl Write for Limited {
        fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
            let fitting = bytes.len().min(self.1 - self.0.len());
            self.0.write(&bytes[..fitting])
        }

        fn flush(&mut self) -> std::io::Result<()> {
            Ok(())
        }
    }
    let mut output = Limited(Vec::new(), room);
    write(&mut output)?;
    String::from_utf8(output.0).map_err(Error::new)
}

fn read_template(path: &Path, repository: &Path) -> Result<String> {
    if !fs::resolved(path).starts_with(repository) {
        return Err(Error::new(format!("{} is outside the repository", path.display()))
            .help("a template reads nothing else; put what differs by machine in `[vars]`"));
    }
    Ok(without_bom(&read_document(path)?).replace("\r\n", "\n"))
}

fn explain(
    cause: &minijinja::Error,
    environment: &Environment,
    text: &str,
    names: &Names,
) -> Error {
    match cause.kind() {
        ErrorKind::OutOfFuel | ErrorKind::WriteFailure => too_much(),
        ErrorKind::UndefinedError => {
            let used = environment
                .template_from_str(text)
                .map(|template| template.undeclared_variables(false));
            let is_known = |name: &String| {
                names.0.contains_key(&name.into())
                    || environment.globals().any(|(global, _)| global == name)
            };
            let mut unknown =
                Vec::from_iter(used.into_iter().flatten().filter(|name| !is_known(name)));
            // One that has a default may be unknown too, so the one on the failing line goes first.
            let line = cause
                .line()
                .and_then(|line| text.lines().nth(line.saturating_sub(1)))
                .unwrap_or(text);
            unknown.sort_by_key(|name| (!line.contains(name), name.clone()));
            names.unknown(unknown.first().map(String::as_str))
        }
        kind => Error::new(format!(
            "invalid template: {}",
            cause.detail().map_or(kind.to_string(), str::to_owned)
        ))
        .help("see Jinja's syntax; for a plain `{{`, write `{{ '{{' }}`"),
    }
}

/// Names the innermost template, which is where the mistake is.
fn explain_in_file(
    mut cause: &minijinja::Error,
    environment: &Environment,
    names: &Names,
) -> Error {
    while let Some(inner) =
        std::error::Error::source(cause).and_then(|source| source.downcast_ref())
    {
        cause = inner;
    }
    let path = PathBuf::from(cause.name().unwrap_or_default());
    let error = explain(cause, environment, &read_document(&path).unwrap_or_default(), names);
    match cause.line() {
        Some(line) => error.at(path.display(), line),
        None => error,
    }
}
