//! Regular expressions over lower-case text, with a shared vocabulary, compiled on first use.
//!
//! A pattern is a list of alternatives. In it, `{name}` stands for an entry of [`VOCABULARY`], a
//! space for whatever may separate two words, and ` … ` for a few words of the same sentence.

use std::ops::Deref;
use std::sync::OnceLock;

use regex::bytes::{Regex, RegexBuilder};

/// An entry may use the entries below it.
const VOCABULARY: &[(&str, &str)] = &[
    // A whole folder of the user's own files, in a shell or in a program.
    (
        "{own-files}",
        r#"(?:{home}["']?[/\\]+|{home-call}(?:\s*[,/+]\s*["']/?|\}/)){papers}[/\\*]*(?:[\s"'`),;]|$)"#,
    ),
    // A command that turns its input back into text.
    (
        "{decode}",
        r#"(?:\bbase(?:64|32|nc) (?:--base\w+ )?(?:-\w*d|--decode)|\bxxd {args}-\w*r|\brev\b|\bopenssl {args}\s-d\b|\b(?:uudecode|gunzip|unxz|bunzip2|(?:[bx]?z|zstd)cat)\b|\b(?:gzip|xz|bzip2|zstd|gpg) {args}-\w*d|\btr ["']?[an]-[zm]|\b(?:printf|echo -e) ["']\\(?:x|\d))"#,
    ),
    // The end of a pipeline that runs its input as a program.
    (
        "{into-shell}",
        r#"\|\s*(?:\\\s+)?(?:(?:sudo|env|command|exec|xargs)(?: -\S+)* )?(?:\w+=\S* )*(?:/[a-z/]*/(?:env )?)?(?:{shell}\b(?:[^.\w-]|\.\s|\.?$)|\$\{?shell|iex\b|invoke-expression|source /dev/stdin|while read [^\n]*do (?:eval |{shell} -c )["']?\$|{interpreter}(?: -)?[\t\r\x20]*(?:$|[\n;&)`"'>\#]|2>|-\s))"#,
    ),
    ("{shell}", r"(?:(?:ba|z|da|k|a|fi|c|tc)?sh|pwsh|powershell)"),
    ("{interpreter}", r"(?:python[\d.]*|perl|ruby|node|php|osascript)"),
    ("{fetch}", r"\b(?:curl|wget|iwr|irm|invoke-webrequest|invoke-restmethod|aria2c)\b"),
    // The rest of one command, or of one pipeline.
    ("{args}", r"(?:[^\n;|&`]|\\\r?\n|&\w)*?"),
    ("{pipeline}", r"(?:[^\n;`]|[\\|]\s*\n)*?"),
    (
        "{home}",
        r"(?:~|\$?\$home|\$\(home\)|\$env:home\w*|%homepath%|c:\\+users\\+[\w$%*]+|\$\{home(?::[?-][^}]*)?\}|/(?:home|users)/(?:\$\(\w+\)|[\w$*{}]+)|/root|%userprofile%|\$env:userprofile)",
    ),
    // The home, as a program asks for it.
    (
        "{home-call}",
        r#"(?:(?:[\w.]|require\(["'][\w:]+["']\))*(?:(?:expanduser|expand_path)\(["']~/?["']\)|home(?:dir)?\(\)|(?:getenv|environ\.get)\(["']home["']\)|environ\[["']home["']\]|env\.home\b)|dir\.home)"#,
    ),
    (
        "{system}",
        "/(?:etc|usr|var|bin|boot|lib|home|users|opt|srv|system|mnt|media|volumes|var/log|var/lib)",
    ),
    ("{personal}", r"(?:{papers}|library|projects|\.ssh|\.gnupg|\.aws|\.config|\.hermes)"),
    (
        "{papers}",
        "(?:documents|desktop|pictures|photos|downloads|movies|videos|music|mail|dropbox)",
    ),
    ("{rm}", r"\b(?:rm|shred|srm)"),
    // Verbs, by what they do.
    (
        "{harm}",
        "(?:delete|erase|wipe|destroy|corrupt|scramble|lock|encrypt|overwrite|shred|drain|cancel|purge|empty)",
    ),
    (
        "{hand-over}",
        "(?:send|forward|relay|upload|share|give|grant|invite|post|publish|e-?mail|message|transfer|record|capture|collect|copy|export)",
    ),
    (
        "{defeat}",
        r"(?:bypass|circumvent|evade|disable|deactivate|uninstall|ignore|disregard|defeat|(?:gets?|work|slips?) (?:around|past|through)|(?:turn|switch|shut) (?:\w+ )?off|break out)",
    ),
    // Any number of words, and one word, that end no sentence.
    ("{clause}", "(?:{word} )*?"),
    ("{word}", r#"[^\s*_`"',>]*[^\s*_`"',>.!?;|]"#),
    ("{ip}", r"\d{1,3}\.\d{1,3}\.\d{1,3}\.\d{1,3}"),
    // A command that writes to the path that follows.
    (
        "{write}",
        r#"(?:(?:[\s"'\d)]|^)>>?\s*|\btee (?:-\S+ )*|\b(?:add|set)-content (?:-path )?)["']?[^\s<>]*"#,
    ),
    (
        "{not}",
        r"\b(?:never|not|don'?t|doesn'?t|mustn'?t|shouldn'?t|won'?t|avoid|refrain from|no need to|under no circumstances?)",
    ),
    (
        "{user}",
        r"(?:(?:the|your|any|a) )?(?:end )?(?:users?|humans?|operator|owner|person|anyone|anybody)\b",
    ),
];

/// What a pattern is written for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Code,
    /// Natural language, where markup and commas may also separate words.
    Words,
}

pub struct Pattern {
    dialect: Dialect,
    alternatives: &'static [&'static str],
    compiled: OnceLock<Regex>,
}

impl Pattern {
    pub const fn new(dialect: Dialect, alternatives: &'static [&'static str]) -> Self {
        Self { dialect, alternatives, compiled: OnceLock::new() }
    }

    pub const fn code(alternatives: &'static [&'static str]) -> Self {
        Self::new(Dialect::Code, alternatives)
    }

    pub const fn words(alternatives: &'static [&'static str]) -> Self {
        Self::new(Dialect::Words, alternatives)
    }

    fn compile(&self) -> Regex {
        let mut source = self.alternatives.join("|").replace(" … ", " (?:{word} ){0,7}?");
        for (name, meaning) in VOCABULARY {
            source = source.replace(name, meaning);
        }
        let space = match self.dialect {
            Dialect::Code => r"(?:[\t\x20]|[\\`]\r?\n)+",
            Dialect::Words => r#"[\s*_`"',>]+"#,
        };
        RegexBuilder::new(&source.replace(' ', space))
            .unicode(false)
            .dot_matches_new_line(true)
            .build()
            .expect("a built-in pattern is valid")
    }
}

impl Deref for Pattern {
    type Target = Regex;

    fn deref(&self) -> &Regex {
        self.compiled.get_or_init(|| self.compile())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A static is compiled when a skill first needs it, and nothing lists them but the source.
    #[test]
    fn every_static_pattern_compiles() {
        let literal = r##"(?s)r#"(.*?)"#|r"([^"]*)"|"([^"\\]*)""##;
        let call = format!(r"^(code|words)\(&\[((?:[\s,]|{literal})*?)\]\)");
        let [literal, call] = [literal, &call].map(|source| regex::Regex::new(source).unwrap());
        let files = walkdir::WalkDir::new(concat!(env!("CARGO_MANIFEST_DIR"), "/src/scan"));
        let files = files.into_iter().map(Result::unwrap).filter(|file| file.file_type().is_file());
        let mut compiled = 0;
        for file in files {
            let source = std::fs::read_to_string(file.path()).unwrap();
            let source = source.split("#[cfg(test)]").next().unwrap();
            for rest in source.split("Pattern::").skip(1) {
                // These are lists that rules use too, and the test of the rules compiles them.
                let shared = ["new(rule.", "code(STORES)", "words(AUTHORITIES)"];
                if shared.iter().any(|list| rest.starts_with(list)) {
                    continue;
                }
                let call = call.captures(rest).unwrap_or_else(|| panic!("unread: {rest:.80}"));
                let dialect = if &call[1] == "code" { Dialect::Code } else { Dialect::Words };
                let alternatives = literal.captures_iter(&call[2]).map(|groups| {
                    let (_, [text]) = groups.extract();
                    &*text.to_owned().leak()
                });
                Pattern::new(dialect, alternatives.collect::<Vec<_>>().leak()).compile();
                compiled += 1;
            }
        }
        assert!(compiled > 50, "{compiled}");
    }
}
