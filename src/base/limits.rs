//! Every limit on input, in one place. `docs/manifest.md` states them.

use std::time::Duration;

const MIB: u64 = 1024 * 1024;

/// One manifest file, lock or YAML document.
pub const DOCUMENT_BYTES: u64 = 16 * MIB;
pub const NESTING: usize = 64;
/// Values in one YAML document, with its aliases expanded.
pub const YAML_NODES: usize = 1_000_000;
/// Keys, values, punctuation, comments and runs of space in one TOML file.
pub const TOML_TOKENS: usize = 2_000_000;
pub const INCLUDED_FILES: usize = 1_000;
/// Names that are tried to find which host patterns can match one host.
pub const HOST_NAMES: usize = 20_000;

/// Sets of labels that are tried to find how their overlays can declare a package together.
pub const LABEL_SETS: usize = 20_000;
/// One template's steps, and what it may add to the memory in use.
pub const TEMPLATE_STEPS: u64 = 2_000_000;
pub const TEMPLATE_MEMORY: usize = 256 * MIB as usize;
/// All the templates of a manifest.
pub const TEMPLATE_TIME: Duration = Duration::from_secs(10);
/// The tasks of one board and the links between them, with each `for_each` expanded.
pub const BOARD_TASKS: usize = 100_000;
pub const BOARD_LINKS: usize = 1_000_000;
/// What a secret's command prints, and how long it may take unless it says otherwise.
pub const SECRET_BYTES: u64 = MIB;
pub const SECRET_COMMAND_TIME: Duration = Duration::from_secs(120);

/// One skill or plugin, and so also one unpacked archive.
pub const TREE_FILES: usize = 20_000;
pub const TREE_BYTES: u64 = 256 * MIB;
/// One `.gitignore` in a package, and a package's `keep`.
pub const IGNORE_BYTES: u64 = 64 * 1024;

/// One run of git in the user's own repository, such as a fetch or a push.
pub const CHECKOUT_GIT_TIME: Duration = Duration::from_secs(5 * 60);

/// Paths that one search of a git commit visits.
pub const REPOSITORY_PATHS: usize = 1_000_000;

/// One HTTP reply.
pub const DOWNLOAD_BYTES: u64 = 128 * MIB;
pub const JSON_VALUES: usize = 1_000_000;
/// A path in an archive. macOS takes no longer one.
pub const PATH_BYTES: usize = 1024;

/// What a diff shows of one line, and of one file.
pub const DIFF_LINE_BYTES: usize = 64 * 1024;
pub const DIFF_BYTES: usize = 4 * MIB as usize;

/// One script that launches Hermes, and how many of them may call one another.
pub const LAUNCHER_BYTES: u64 = 128 * 1024;
pub const LAUNCHER_DEPTH: usize = 8;
/// How long the installed Hermes may take to describe itself, and to scan skills.
pub const HERMES_ANSWER_TIME: Duration = Duration::from_secs(60);
pub const HERMES_SCAN_TIME: Duration = Duration::from_secs(3600);

pub fn mebibytes(bytes: u64) -> String {
    format!("{} MiB", bytes / MIB)
}
