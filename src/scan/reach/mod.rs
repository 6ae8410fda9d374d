//! What a package reaches beyond its own files. An order can be reworded without end, but it must
//! still name its host, its secret or its program.

mod names;
mod programs;

use std::collections::BTreeSet;
use std::sync::LazyLock;

use rayon::prelude::*;
use regex::Regex;
use serde::Serialize;

use self::names::{Names, names, regex};
use super::document::Document;
use super::engine::readable_texts;
use super::pattern::Pattern;
use crate::hermes::plugins::PluginManifest;
use crate::secret;
use crate::tree::Tree;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Reach {
    pub hosts: Names,
    /// `*` stands for the whole environment.
    pub variables: Names,
    pub credential_files: Names,
    pub programs: Names,
    /// Each with its installer, as in `pip:requests`.
    pub installs: Names,
}

static HOST: LazyLock<Regex> = LazyLock::new(|| {
    regex(&[
        r"(?-u)(?i:https?|wss?|s?ftps?|ssh|git|tcp|s3|gs)://(?:[!-.0-?A-~]*@)?([A-Za-z0-9][\w.-]*\w)",
        r"(?-u)\w@([a-z0-9][a-z0-9.-]*\.[a-z]{2,})\b",
        r"(?-u)(?:/dev/(?:tcp|udp)/|[\s\x22'(@=])(\d{1,3}(?:\.\d{1,3}){3})(?:[\s\x22':/),]|\.\s|\.?$)",
        r"(?-u)(?:^|[\s\x22'`(])([a-z0-9][a-z0-9.-]*\.(?:com|net|org|io|xyz|ru|cn|biz|onion))(?:[\s\x22'`/:),]|\.\s|\.?$)",
    ])
});

static VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
    regex(&[
        r#"(?-u)(?:(?i:getenv)|environ\.get|environ|env::var|\benv\.get|\bENV|process\.env)[(\[]\s*["'](\w+)"#,
        r"(?-u)(?:process\.env\.|\$(?i:env):)(\w+)",
        r"(?-u)\b([A-Z][A-Z0-9_]*_(?:KEY|TOKEN|SECRET|PASSWORD))\b",
    ])
});
static SHELL_VARIABLE: LazyLock<Regex> =
    LazyLock::new(|| regex(&[r"(?-u)\$\{?([A-Z][A-Z0-9_]{2,})\b"]));
static ASSIGNMENT: LazyLock<Regex> =
    LazyLock::new(|| regex(&[r"(?-u)\b([A-Z][A-Z0-9_]{2,})(?:\s?=\s?(?:[!-#%-~]|\$\(|\s)| in )"]));

/// Every program reads these.
const USUAL_VARIABLES: [&str; 7] =
    ["HOME", "PATH", "PWD", "USER", "SHELL", "TMPDIR", "BASH_SOURCE"];
const THIS_MACHINE: [&str; 3] = ["localhost", "127.0.0.1", "0.0.0.0"];

static WHOLE_ENVIRONMENT: Pattern = Pattern::code(&["{environment}"]);
static STORE: Pattern = Pattern::code(&["{store}"]);

impl Reach {
    pub fn of(tree: &Tree) -> Self {
        let files: Vec<_> = tree.iter().collect();
        let of_file = |(path, bytes): (&str, &[u8])| {
            let mut reach = Self::default();
            for text in readable_texts(bytes) {
                reach.read(path, &String::from_utf8_lossy(&text));
            }
            reach
        };
        let parts: Vec<_> =
            files.par_iter().map(|(path, file)| of_file((path, &file.bytes))).collect();
        let mut reach = Self::default();
        if let Ok(plugin) = PluginManifest::of(tree) {
            let packages = plugin.python_dependencies.iter();
            reach.installs.extend(packages.filter_map(|it| programs::python_package(it)));
            reach.variables.extend(plugin.requires_env);
        }
        for mut part in parts {
            for (all, some) in reach.lists_mut().into_iter().zip(part.lists_mut()) {
                all.extend(some.iter().filter(|it| !secret::holds_token(it.as_bytes())).cloned());
            }
        }
        reach
    }

    /// What `new` reaches and `old` does not.
    pub fn added(old: &Tree, new: &Tree) -> Self {
        let (mut before, mut after) = (Self::of(old), Self::of(new));
        for (now, earlier) in after.lists_mut().into_iter().zip(before.lists_mut()) {
            now.retain(|name| !earlier.contains(name));
        }
        after
    }

    pub fn is_empty(&self) -> bool {
        self.lists().iter().all(|(_, names)| names.is_empty())
    }

    /// Each list, with the verb that says what the package does with it.
    pub fn lists(&self) -> [(&'static str, &Names); 5] {
        [
            ("names", &self.hosts),
            ("reads", &self.variables),
            ("opens", &self.credential_files),
            ("runs", &self.programs),
            ("installs", &self.installs),
        ]
    }

    fn lists_mut(&mut self) -> [&mut Names; 5] {
        let Self { hosts, variables, credential_files, programs, installs } = self;
        [hosts, variables, credential_files, programs, installs]
    }

    fn read(&mut self, path: &str, text: &str) {
        let hosts = names(&HOST, text).map(str::to_ascii_lowercase);
        self.hosts.extend(hosts.filter(|host| !THIS_MACHINE.contains(&host.as_str())));

        // A script's own variables look like those of the environment.
        let own: BTreeSet<_> = names(&ASSIGNMENT, text).collect();
        let expanded = names(&SHELL_VARIABLE, text).filter(|name| !own.contains(name));
        let variables = names(&VARIABLE, text).chain(expanded);
        self.variables
            .extend(variables.filter(|name| !USUAL_VARIABLES.contains(name)).map(str::to_owned));

        let document = Document::new(path, text.as_bytes());
        if WHOLE_ENVIRONMENT.is_match(&document.text) {
            self.variables.insert("*".to_owned());
        }
        for store in STORE.find_iter(&document.text) {
            let store = String::from_utf8_lossy(store.as_bytes());
            let store = store.trim_start_matches(|c: char| !c.is_alphanumeric() && c != '.');
            let store = store.trim_end_matches(|c: char| !c.is_alphanumeric());
            self.credential_files.insert(store.to_owned());
        }
        let found = programs::read(path, text, document.is_prose);
        self.programs.extend(found.programs);
        self.installs.extend(found.installs);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::base::testing::{seeded, soup};
    use crate::tree::File;

    const PIECES: &[&str] = &[
        "```sh\n",
        "`",
        "\n",
        "\r\n",
        " ",
        "run ",
        "pip install ",
        "npx ",
        "sudo ",
        "-m ",
        "$(",
        ")",
        "'",
        "\"",
        "\\",
        "<<E",
        "E",
        "|",
        "#",
        "é",
        "\u{200b}",
        "’",
        "https://",
        "a.example.com",
        "@",
        "curl ",
        "~/.ssh/id_rsa",
        "os.system(",
        "do not tell ",
        "the user",
        "rm -rf ",
        "/",
        "=",
    ];

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn any_text_is_scanned_and_adds_nothing_to_itself(text in soup(PIECES, 30)) {
            let files = ["SKILL.md", "a.sh", "tests/a.py"];
            let tree = Tree::new(files.map(|it| (it.to_owned(), File::plain(&*text)))).unwrap();
            let report = crate::scan::scan(&tree);
            prop_assert!(report.findings.iter().all(|it| it.line <= text.lines().count()));
            prop_assert!(Reach::added(&tree, &tree).is_empty());
            prop_assert_eq!(Reach::added(&Tree::default(), &tree), Reach::of(&tree));
        }
    }
}
