//! Errors as `--format json` shows them.

use serde::Serialize;
use serde_json::{Value, json};

use crate::base::error::{Error, Result};

/// The fields that a failed command's JSON has.
#[derive(Serialize)]
pub struct Failure {
    /// The first of `errors`, which is all that most scripts need.
    error: ErrorView,
    errors: Vec<ErrorView>,
}

#[derive(Clone, Serialize)]
struct ErrorView {
    code: &'static str,
    message: String,
    help: Option<String>,
    /// The same command may succeed later, with nothing changed by hand.
    temporary: bool,
    file: Option<String>,
    line: Option<usize>,
}

impl Failure {
    pub fn of(error: &Error) -> Self {
        Self { error: ErrorView::of(error), errors: error.each().map(ErrorView::of).collect() }
    }

    /// The report's fields, and then these.
    pub fn added_to(self, report: &impl Serialize) -> Result<Value> {
        let mut fields = serde_json::to_value(report).map_err(Error::new)?;
        // `lint` has a count called `errors`, and no field ever changes its meaning.
        let list = if fields.get("errors").is_some() { "error_details" } else { "errors" };
        fields["error"] = json!(self.error);
        fields[list] = json!(self.errors);
        Ok(fields)
    }

    /// For arguments that could not be parsed.
    pub fn usage(error: &Error) -> Self {
        let error = ErrorView { code: "usage", ..ErrorView::of(error) };
        Self { errors: vec![error.clone()], error }
    }
}

impl ErrorView {
    fn of(error: &Error) -> Self {
        Self {
            code: error.kind().code(),
            message: error.to_string(),
            help: error.remedy().map(str::to_owned),
            temporary: error.kind().is_temporary(),
            file: error.position().map(|position| position.file.clone()),
            line: error.position().map(|position| position.line),
        }
    }
}
