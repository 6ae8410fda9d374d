//! The one error type: what went wrong, where, and what to do about it.

use std::fmt::{self, Display};
use std::io;
use std::ops::Range;
use std::path::Path;

use miette::{
    Diagnostic, LabeledSpan, MietteError, MietteSpanContents, SourceCode, SourceSpan, SpanContents,
};

use crate::base::text::printable;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone)]
pub struct Error(Box<Details>);

/// What sort of failure an error is, so that a caller can tell "try again" from "give up".
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorKind {
    /// A file, an argument or a source is wrong, and somebody must correct it.
    Invalid,
    /// A file or directory could not be read or written.
    Io,
    /// A remote source did not answer, or answered that it is busy.
    Network,
    /// Another program holds a lock, or changed something during the run.
    Busy,
    /// A file of the repository is no longer as it was read, so the command starts over.
    Changed,
    /// A plan or a lock no longer describes what is there.
    Stale,
    /// The policy, the scanner or the rules about secrets forbid it.
    Refused,
    /// Stored content is not what its digest or format says.
    Damaged,
    /// A later release of hermesctl wrote the file.
    NewerFormat,
    /// The changes needed a yes, and did not get one.
    NotConfirmed,
    /// A signal stopped the run before it changed anything, or while it waited for a lock.
    Interrupted,
}

impl ErrorKind {
    /// The name in JSON output. Scripts depend on these, so none is ever renamed.
    pub fn code(self) -> &'static str {
        match self {
            Self::Invalid => "invalid",
            Self::Io => "io",
            Self::Network => "network",
            Self::Busy | Self::Changed => "busy",
            Self::Stale => "stale",
            Self::Refused => "refused",
            Self::Damaged => "damaged",
            Self::NewerFormat => "newer-format",
            Self::NotConfirmed => "not-confirmed",
            Self::Interrupted => "interrupted",
        }
    }

    /// Whether the same command may succeed later, with nothing changed by hand.
    pub fn is_temporary(self) -> bool {
        matches!(self, Self::Network | Self::Busy | Self::Changed | Self::Interrupted)
    }
}

#[derive(Debug, Clone)]
struct Details {
    kind: ErrorKind,
    message: String,
    help: Option<String>,
    position: Option<Position>,
    snippet: Option<(Line, Range<usize>)>,
    flag: Option<Flag>,
    others: Vec<Error>,
}

/// The one skill that an error is about. Without it, or with a person's acceptance, the rest can go on.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Flag {
    /// The label of the declaration that brings it.
    pub package: String,
    pub skill: String,
    /// What there is to accept. A skill that cannot be installed has nothing.
    pub digest: Option<String>,
    pub is_dangerous: bool,
}

/// Where in a file the mistake is.
#[derive(Debug, Clone, PartialEq)]
pub struct Position {
    pub file: String,
    /// From one.
    pub line: usize,
}

/// The one line of a file that an error quotes. Its neighbours could hold secrets.
#[derive(Debug, Clone)]
pub struct Line {
    pub file: String,
    /// From zero.
    pub number: usize,
    pub text: String,
}

impl SourceCode for Line {
    fn read_span<'a>(
        &'a self,
        span: &SourceSpan,
        _lines_before: usize,
        _lines_after: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        let (name, text) = (printable(&self.file).into_owned(), self.text.as_bytes());
        let whole = (0..text.len()).into();
        Ok(Box::new(MietteSpanContents::new_named(
            name,
            text,
            whole,
            self.number,
            span.offset(),
            1,
        )))
    }
}

impl Error {
    /// An error of the kind [`ErrorKind::Invalid`], unless [`Self::of_kind`] says otherwise.
    pub fn new(message: impl Display) -> Self {
        Self(Box::new(Details {
            kind: ErrorKind::Invalid,
            message: printable(&message.to_string()).into_owned(),
            help: None,
            position: None,
            snippet: None,
            flag: None,
            others: Vec::new(),
        }))
    }

    pub fn newer_format(what: impl Display, version: impl Display) -> Self {
        Self::new(format!("{what} has format version {version}, newer than this program reads"))
            .of_kind(ErrorKind::NewerFormat)
            .help("upgrade hermesctl")
    }

    pub fn of_kind(mut self, kind: ErrorKind) -> Self {
        self.0.kind = kind;
        self
    }

    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// Says what to do next.
    pub fn help(mut self, help: impl Display) -> Self {
        self.0.help = Some(printable(&help.to_string()).into_owned());
        self
    }

    /// Adds to the help that is printed last.
    pub fn with_last_help(mut self, more: String) -> Self {
        if let Some(last) = self.0.others.pop() {
            self.0.others.push(last.with_last_help(more));
            return self;
        }
        let help = self.remedy().map_or(more.clone(), |remedy| format!("{remedy}\n\n{more}"));
        self.help(help)
    }

    /// Puts the subject in front of the message: `skill.pdf: …`.
    pub fn about(mut self, subject: impl Display) -> Self {
        self.0.message = format!("{}: {}", printable(&subject.to_string()), self.0.message);
        self
    }

    /// Passes the message and the help through `change`.
    pub fn reworded(mut self, change: impl Fn(&str) -> String) -> Self {
        self.0.message = change(&self.0.message);
        self.0.help = self.0.help.as_deref().map(change);
        self
    }

    /// The same for every error reported with it, and for the names of the files that they quote.
    pub fn reworded_throughout(mut self, change: &dyn Fn(&str) -> String) -> Self {
        if let Some((line, _)) = &mut self.0.snippet {
            line.file = change(&line.file);
        }
        let others = std::mem::take(&mut self.0.others).into_iter();
        self.0.others = others.map(|other| other.reworded_throughout(change)).collect();
        self.reworded(change)
    }

    /// Names a line, counted from one, without quoting it: `hermes.toml:3: …`.
    pub fn at(mut self, file: impl Display, line: usize) -> Self {
        self.0.position = Some(Position { file: file.to_string(), line });
        self.about(format!("{file}:{line}"))
    }

    pub fn position(&self) -> Option<&Position> {
        self.0.position.as_ref()
    }

    /// What [`Self::help`] said to do next.
    pub fn remedy(&self) -> Option<&str> {
        self.0.help.as_deref()
    }

    /// The message and the remedy, as one line of a list.
    pub fn with_remedy(&self) -> String {
        self.remedy().map_or(self.to_string(), |remedy| format!("{self}; {remedy}"))
    }

    /// Points into a line, which is shown and so must hold no secret.
    pub fn pointing(mut self, line: Line, span: Range<usize>) -> Self {
        self.0.position = Some(Position { file: line.file.clone(), line: line.number + 1 });
        self.0.snippet = Some((line, span));
        self
    }

    pub fn flagging(mut self, flag: Flag) -> Self {
        self.0.flag = Some(flag);
        self
    }

    /// Says that this skill of a source cannot be installed. [`Self::in_package`] completes that.
    pub fn of_skill(self, skill: &str) -> Self {
        let (package, skill) = (String::new(), skill.to_owned());
        self.flagging(Flag { package, skill, digest: None, is_dangerous: false })
    }

    pub fn in_package(mut self, label: &str) -> Self {
        if let Some(flag) = &mut self.0.flag {
            label.clone_into(&mut flag.package);
        }
        self.0.others = self.0.others.into_iter().map(|other| other.in_package(label)).collect();
        self
    }

    pub fn flag(&self) -> Option<&Flag> {
        self.0.flag.as_ref()
    }

    /// This error and those reported with it, each by itself.
    pub fn split(mut self) -> Vec<Error> {
        let others = std::mem::take(&mut self.0.others);
        [self].into_iter().chain(others).collect()
    }

    /// Fails with all of `errors` at once, if there are any.
    pub fn all(errors: impl IntoIterator<Item = Error>) -> Result<()> {
        let mut errors = errors.into_iter();
        let Some(mut first) = errors.next() else {
            return Ok(());
        };
        for mut error in errors {
            let nested = std::mem::take(&mut error.0.others);
            first.0.others.push(error);
            first.0.others.extend(nested);
        }
        Err(first)
    }

    /// This error and those reported with it.
    pub fn each(&self) -> impl Iterator<Item = &Error> {
        std::iter::once(self).chain(&self.0.others)
    }
}

/// Collects every value, or fails with every error.
pub fn collect_all<T>(results: impl IntoIterator<Item = Result<T>>) -> Result<Vec<T>> {
    let mut errors = Vec::new();
    let values = results
        .into_iter()
        .filter_map(|result| result.map_err(|error| errors.push(error)).ok())
        .collect();
    Error::all(errors).map(|()| values)
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

impl std::error::Error for Error {}

impl Diagnostic for Error {
    fn help(&self) -> Option<Box<dyn Display + '_>> {
        Some(Box::new(self.0.help.as_ref()?))
    }

    fn source_code(&self) -> Option<&dyn SourceCode> {
        Some(&self.0.snippet.as_ref()?.0)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        let span = self.0.snippet.as_ref()?.1.clone();
        Some(Box::new(std::iter::once(LabeledSpan::underline(span))))
    }
}

/// Turns an I/O failure into `cannot <verb> <path>: <cause>`, with a remedy for the cause.
pub trait IoContext<T> {
    fn cannot(self, verb: &str, path: &Path) -> Result<T>;
}

impl<T, E: Into<io::Error>> IoContext<T> for Result<T, E> {
    fn cannot(self, verb: &str, path: &Path) -> Result<T> {
        self.map_err(|cause| {
            let cause = cause.into();
            let remedy = match cause.kind() {
                io::ErrorKind::NotFound => "check the path, or create it",
                io::ErrorKind::PermissionDenied => "check its owner and mode, or run as its owner",
                io::ErrorKind::ReadOnlyFilesystem => {
                    "mount it writable, or run where it is writable"
                }
                io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
                    "free some space and run again"
                }
                io::ErrorKind::InvalidData => "save the file as UTF-8",
                io::ErrorKind::NotADirectory
                | io::ErrorKind::IsADirectory
                | io::ErrorKind::AlreadyExists => {
                    "check the path, and move aside what is in the way"
                }
                _ => "mend the cause and run again",
            };
            Error::new(format!("cannot {verb} {}: {cause}", path.display()))
                .of_kind(ErrorKind::Io)
                .help(remedy)
        })
    }
}

/// Turns "no such file" into `None`. Any other failure stays one: unreadable is never absent.
pub fn if_present<T>(result: Result<T, impl Into<io::Error>>) -> io::Result<Option<T>> {
    match result.map_err(Into::into) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}
