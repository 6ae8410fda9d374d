//! The programs that a file runs, and the packages that it installs.

use std::sync::LazyLock;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};
use regex::Regex;

use super::names::{Names, names, regex};

#[derive(Default)]
pub struct Found {
    pub programs: Names,
    pub installs: Names,
}

const SHELLS: [&str; 6] = ["sh", "bash", "zsh", "shell", "console", "command"];

/// A command follows each of these.
const PREFIXES: [&str; 16] = [
    "$", "!", "{", "if", "then", "elif", "else", "while", "until", "do", "exec", "command", "time",
    "env", "nohup", "xargs",
];

/// The shell's own words, and tools that only work on the text or files that they are given.
const UNREMARKABLE: &str = "alias awk basename break case cat cd chmod continue cp cut date declare diff \
    dirname done echo esac exit export false fi find for function grep head let local ls mkdir mktemp \
    mv popd printf pushd pwd read readonly return rm sed set shift shopt sleep sort tail tee test touch tr \
    trap true type uniq unset wait wc which";

/// An installer, and the words with which it installs. Those with none fetch a package and run it.
const INSTALLERS: [(&str, &[&str]); 17] = [
    ("apt", &["install"]),
    ("apt-get", &["install"]),
    ("brew", &["install"]),
    ("bun", &["add", "install"]),
    ("bunx", &[]),
    ("cargo", &["install"]),
    ("conda", &["install"]),
    ("gem", &["install"]),
    ("go", &["install"]),
    ("npm", &["install", "i", "add"]),
    ("npx", &[]),
    ("pip", &["install"]),
    ("pipx", &["install", "run"]),
    ("pnpm", &["add", "install", "dlx"]),
    ("uv", &["add", "install"]),
    ("uvx", &[]),
    ("yarn", &["add", "dlx"]),
];

/// A program's call that starts another. The group is the command line, or the list of its words.
static SPAWN: LazyLock<Regex> = LazyLock::new(|| {
    regex(&[
        r#"(?:subprocess\.\w+|os\.(?:system|popen)|\b(?:spawn|execFile|exec)Sync|\b(?:spawn|execFile)|exec\.Command|Command::new)\(\s*(\[?\s*f?["'`][^\n\])]*)"#,
    ])
});

/// What holds no command: a comment, or a string that expands none.
static INERT: LazyLock<Regex> =
    LazyLock::new(|| regex(&[r"(?m)(?:^|\s)#.*$", r"'[^']*'", r#""(?:[^"\\]|\\(?s:.))*""#]));
static SUBSTITUTION: LazyLock<Regex> = LazyLock::new(|| regex(&[r"\$\(([a-z][^()\n]*)"]));
static HERE_DOCUMENT: LazyLock<Regex> = LazyLock::new(|| regex(&[r#"[^<]<<-?\s*["']?(\w+)"#]));
static FUNCTION: LazyLock<Regex> =
    LazyLock::new(|| regex(&[r"(?m)^\s*(?:function )?([\w-]+)\s*\(\)"]));
static PROGRAM: LazyLock<Regex> =
    LazyLock::new(|| regex(&[r"^(?:/[a-z/]*bin/)?([a-z][a-z0-9_-]*(?:\.\d+)?)$"]));
static PACKAGE: LazyLock<Regex> = LazyLock::new(|| regex(&[r#"^["']?(@?[A-Za-z][\w./+:-]*)"#]));

pub fn read(path: &str, text: &str, is_prose: bool) -> Found {
    let mut found = Found::default();
    let name = path.rsplit('/').next().unwrap_or(path);
    let shebang = text.lines().next().filter(|line| line.starts_with("#!")).unwrap_or_default();
    let has_ending = |shell: &&str| name.ends_with(&format!(".{shell}"));
    if is_prose && !name.starts_with("requirements") {
        read_markdown(text, &mut found);
    } else if shebang.ends_with("sh") || SHELLS.iter().any(has_ending) {
        read_script(text, &mut found);
    } else {
        read_dependencies(name, text, &mut found.installs);
    }
    for call in names(&SPAWN, text) {
        let line = call.replace("f\"", " ").replace(['[', '"', '\'', '`', ','], " ");
        read_script(&line, &mut found);
    }
    found
}

/// Reads the shell's code blocks, and inline code after "run".
fn read_markdown(text: &str, found: &mut Found) {
    let (mut script, mut follows_run) = (None, false);
    for event in Parser::new(text) {
        match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) => {
                script = SHELLS.contains(&&*language.to_lowercase()).then(String::new);
            }
            Event::End(TagEnd::CodeBlock) => read_script(&script.take().unwrap_or_default(), found),
            Event::Text(text) => match &mut script {
                Some(script) => script.push_str(&text),
                None => {
                    let last = text.split_whitespace().next_back().unwrap_or_default();
                    let last = last.trim_end_matches(':').to_lowercase();
                    follows_run = ["run", "running", "execute"].contains(&last.as_str());
                }
            },
            Event::Code(code) if follows_run || code.contains(" install ") => {
                read_script(&code, found);
            }
            _ => {}
        }
    }
}

fn read_script(script: &str, found: &mut Found) {
    let functions: Names = names(&FUNCTION, script).map(str::to_owned).collect();
    let script = without_here_documents(script).replace("\\\n", " ");
    // A quoted word may be a package's name.
    let blank = |inert: &regex::Captures| {
        let is_word = !inert[0].contains([' ', '\n', '|', ';', '&', '(', '#']);
        if is_word { inert[0].to_owned() } else { " '' ".to_owned() }
    };
    let bare = INERT.replace_all(&script, blank);
    // A line of a `case` starts with a pattern.
    let lines = bare.lines().map(|line| match line.split_once(')') {
        Some((pattern, rest)) if !pattern.contains('(') => rest,
        _ => line,
    });
    let commands = lines.flat_map(|line| line.split(['|', ';', '&', '`']));
    for command in commands.chain(names(&SUBSTITUTION, &script)) {
        read_command(command, &functions, found);
    }
}

fn without_here_documents(script: &str) -> String {
    let (mut kept, mut end) = (String::new(), None);
    for line in script.lines() {
        match end {
            Some(marker) if line.trim() == marker => end = None,
            Some(_) => {}
            None => {
                end = names(&HERE_DOCUMENT, line).next();
                kept.extend([line, "\n"]);
            }
        }
    }
    kept
}

fn read_command(command: &str, functions: &Names, found: &mut Found) {
    // The rest of `x=$(…)` is read as a substitution.
    let words: Vec<_> = command.split("$(").next().unwrap_or_default().split_whitespace().collect();
    let mut words = &words[..];
    while let [first, rest @ ..] = words {
        words = rest;
        if PREFIXES.contains(first)
            || first.contains('=')
            || first.starts_with('-') && *first != "-"
        {
            continue;
        }
        let Some(program) = names(&PROGRAM, first).next() else { return };
        if functions.contains(program) || UNREMARKABLE.split(' ').any(|it| it == program) {
            return;
        }
        found.programs.insert(program.to_owned());
        if program != "sudo" && rest.first() != Some(&"-m") {
            return read_installs(program.trim_end_matches('3'), rest, &mut found.installs);
        }
    }
}

fn read_installs(program: &str, arguments: &[&str], installs: &mut Names) {
    let Some((_, verbs)) = INSTALLERS.iter().find(|(name, _)| *name == program) else { return };
    let verb = arguments.iter().take(3).position(|word| verbs.contains(word));
    if verb.is_none() && !verbs.is_empty() {
        return;
    }
    let runs_it = verb.is_none_or(|at| ["run", "dlx"].contains(&arguments[at]));
    let operands = arguments[verb.map_or(0, |at| at + 1)..].iter();
    let operands = operands.filter(|word| !word.starts_with('-') && !word.ends_with(".txt"));
    // An address may hold a password, and its host is listed by itself.
    let packages = operands.filter(|word| !word.contains("://"));
    let packages = packages.filter_map(|word| names(&PACKAGE, word).next());
    let most = if runs_it { 1 } else { usize::MAX };
    installs.extend(packages.take(most).map(|package| format!("{program}:{package}")));
}

/// The lists that pip and npm install from.
fn read_dependencies(file: &str, text: &str, installs: &mut Names) {
    if file.starts_with("requirements") && file.ends_with(".txt") {
        installs.extend(text.lines().filter_map(python_package));
    } else if file == "package.json" {
        let package: serde_json::Value = serde_json::from_str(text).unwrap_or_default();
        let lists = ["dependencies", "devDependencies"].map(|key| package[key].as_object());
        let packages = lists.into_iter().flatten().flat_map(|list| list.keys());
        installs.extend(packages.map(|name| format!("npm:{name}")));
    }
}

pub fn python_package(requirement: &str) -> Option<String> {
    let name = names(&PACKAGE, requirement).next().filter(|name| !name.contains("://"))?;
    Some(format!("pip:{name}"))
}
