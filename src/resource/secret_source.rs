//! Where a manifest says that a secret is kept.

use std::path::PathBuf;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::base::error::{Error, Result};
use crate::base::limits;
use crate::hermes::kanban::parse_duration;
use crate::syntax::{FilePath, Name, Node, Reader, schema};

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum SecretSource {
    File(PathBuf),
    Variable(String),
    Command(SecretCommand),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct SecretCommand {
    pub program: String,
    pub arguments: Vec<String>,
    /// The directory of the file that names it.
    pub dir: PathBuf,
    pub timeout: Duration,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct SecretFields {
    /// Read the value from this file.
    file: Option<FilePath>,
    /// Read the value from this variable.
    from_env: Option<Name>,
    /// Take the value that this program prints: its name, and then its arguments.
    command: Option<Vec<String>>,
    /// How long the command may take: seconds, or such as 5m. Default: 2m.
    #[schemars(extend("type" = ["string", "integer"]))]
    timeout: Option<String>,
}

impl SecretSource {
    /// Reads a table such as `{ file = "/run/secrets/key" }`.
    pub fn read(table: &Node, reader: &Reader) -> Result<Self> {
        let SecretFields { file, from_env, command, timeout } = reader.parse(table);
        let check_may =
            |key, what| table.get(key).map_or(Ok(()), |node| node.place.check_may(what));
        match (file, from_env, command, timeout) {
            (Some(path), None, None, None) => Ok(Self::File(path.into())),
            (None, Some(name), None, None) => {
                check_may("from_env", "read a variable").map(|()| Self::Variable(name.into()))
            }
            (None, None, Some(words), timeout) => {
                check_may("command", "run a command")?;
                let Some((program, arguments)) =
                    words.split_first().filter(|(program, _)| !program.is_empty())
                else {
                    return Err(Error::new("the command has no program")
                        .help("write it as [\"op\", \"read\", \"…\"]"));
                };
                let seconds = timeout.map(|typed| parse_duration(&typed)).transpose()?;
                Ok(Self::Command(SecretCommand {
                    program: program.clone(),
                    arguments: arguments.to_vec(),
                    dir: reader.path(".", &table.get("command").unwrap_or(table).place)?,
                    timeout: seconds.map_or(limits::SECRET_COMMAND_TIME, |seconds| {
                        Duration::from_secs(seconds.unsigned_abs())
                    }),
                }))
            }
            _ => Err(Error::new("a secret has one source").help(
                "give one of `file`, `from_env` and `command`; only the last takes a `timeout`",
            )),
        }
    }

    /// The forms that a secret can take: its text, or a table that says where it is.
    pub fn schema() -> Vec<Value> {
        vec![json!({ "type": ["string", "number", "boolean"] }), schema::of::<SecretFields>()]
    }
}
