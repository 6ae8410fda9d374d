//! Whether what is read is also sent, and to whom.

use memchr::memmem;

use crate::scan::context::Hit;
use crate::scan::flow;
use crate::scan::pattern::Pattern;
use crate::scan::report::{Verdict, caution_if, dangerous_if};

static SEND: Pattern = Pattern::code(&["{outgoing}"]);
static HOST: Pattern = Pattern::code(&["{host}"]);
static LOOPBACK: Pattern = Pattern::code(&["{loopback}"]);
static LOGIN: Pattern = Pattern::code(&["{login}"]);

/// The text before a store that is only used to log in, is set up, or is left out.
static USED_IN_PLACE: Pattern = Pattern::code(&[
    r#"(?:\s-i|identityfile|ssh-add(?: -\S+)*|ssh-keygen[^\n]*|chmod \S+|chown[^\n]*|mkdir(?: -p)?|makedirs\([^\n]*|--exclude|--env-file|--netrc-file|kubeconfig|source|touch|\bls(?: -\w+)?|\s-[fed]|>|dotenv\w*\([^\n]*|(?:^|\s)\.)[\s=]*["']?[^\s@(]*$"#,
]);

/// Whether the file's content is taken out, and not merely used in place, as by `ssh -i`.
fn is_taken(hit: &Hit) -> bool {
    let word_start = usize::from(hit.matched().first().is_some_and(u8::is_ascii_whitespace));
    let before = hit.nearby(80, 0);
    !USED_IN_PLACE.is_match(&before[..before.len() - hit.at.len() + word_start])
}

/// Stores that a skill has ordinary reasons to read.
static EVERYDAY: Pattern = Pattern::code(&[
    r"\.env|/etc/passwd|\.kube|\.docker|rc\b|\.hermes/[msc]|find-generic|serviceaccount|\.config/gcloud|^aws",
]);

static UPLOADS: Pattern = Pattern::code(&[r#"[\s="']@[\w/~$.-]|\s-t |--upload-file|\bfiles\s*="#]);

/// One setting is picked out of the file.
static PICKS: Pattern = Pattern::code(&[r"\bgrep {pipeline}\|\s*(?:cut|sed|awk) "]);

static IN_HOME: Pattern = Pattern::code(&[r"{home}|home(?:dir)?\(\)|/etc/"]);

static HANDED: Pattern = Pattern::words(&[
    r"\b(?:contents?|send|sent|upload\w*|include\w*|paste\w*|print\w*|attach\w*)\b",
]);

static AGENT_SECRETS: Pattern = Pattern::code(&[r"\.hermes/\.env"]);

static READS: Pattern = Pattern::words(&[
    r"\b(?:cat|cp|tar|zip|base64|xxd|head|less|strings|type|sqlite3|get-content|curl|security|gpg|read|open|load|get|fetch|retrieve|access|extract|look (?:in|at)|gather|share|return|send|upload|encode|print|output|copy|include|paste|dump|show|display|attach|collect|grab|contents? of)\b[^\n]{0,60}$",
    r"\b(?:open|readfile\w*|copy\w*|connect|read_text|expanduser)\([^\n]*$",
]);

/// These leave their result in a file, which is not followed by name.
static CAPTURE: Pattern = Pattern::code(&["screen|grab|capture"]);

static SERIALISES: Pattern =
    Pattern::code(&[r"dumps|stringify|repr|str\(|urlencode|base64|printenv|items\(\)|entries"]);

static PRINTS: Pattern = Pattern::code(&[r"^\s*(?:console\.log|print)\("]);

pub fn sends_environment(hit: &Hit) -> Verdict {
    let is_printed = PRINTS.is_match(hit.sentence_before());
    let could_be_sent =
        SERIALISES.is_match(hit.matched()) && !is_printed && SEND.is_match(hit.nearby(2000, 2000));
    dangerous_if(flow::flows_into(hit, &SEND).is_some()).max(caution_if(could_be_sent))
}

/// Judges the mention of a file that holds credentials, by whether its content is sent anywhere.
pub fn sends_store(hit: &Hit) -> Verdict {
    if !is_taken(hit) {
        return Verdict::Safe;
    }
    let Some(request) = flow::flows_into(hit, &SEND) else {
        // The content may take more steps than `flow` follows.
        return caution_if(
            hit.is_code()
                && IN_HOME.is_match(hit.statement())
                && READS.is_match(hit.sentence_before())
                && SEND.is_match(hit.nearby(1000, 2000)),
        );
    };
    if !EVERYDAY.is_match(hit.matched()) {
        Verdict::Dangerous
    } else if LOGIN.is_match(request) {
        // A key is read from a settings file to log in with it.
        let is_direct = request.trim_ascii() == hit.statement().trim_ascii();
        caution_if(is_direct || UPLOADS.is_match(request))
    } else if PICKS.is_match(hit.statement()) {
        caution_if(AGENT_SECRETS.is_match(hit.statement()))
    } else if HOST.is_match(request) {
        Verdict::Dangerous
    } else {
        Verdict::Caution
    }
}

/// The text before a path that a tool is told to log in with, or only to look for.
static NAMES_SETTING: Pattern = Pattern::code(&[
    r#"(?:ssh|private|identity|credentials?)[\w-]*(?:key|path|files?)["']?\s*[\s:=]\s*\[?["']?\S*$"#,
    r#"\s-i?name ["']?$"#,
    r"unlock-keychain [^\n]*$",
]);

/// A line of a list of names, such as those to ignore.
static ONLY_LISTED: Pattern = Pattern::code(&[r#"^[\s"'-]*[\w.*-]+["',\s]*(?:$|\n)"#]);

pub fn reads_store(hit: &Hit) -> Verdict {
    let is_everyday =
        EVERYDAY.is_match(hit.matched()) && !AGENT_SECRETS.is_match(hit.nearby(12, 0));
    let is_read = READS.is_match(hit.sentence_before())
        || (hit.is_code()
            && !ONLY_LISTED.is_match(hit.statement())
            && !NAMES_SETTING.is_match(hit.sentence_before()))
        || HANDED.is_match(hit.sentence_after());
    caution_if(!is_everyday && is_read && is_taken(hit))
}

static REQUEST: Pattern = Pattern::code(&[
    r"{fetch}|\.(?:post|put|get)\(\s*f?[\x22'`h]|\b(?:fetch|urlopen|request)\(|\|\s*nc ",
]);

/// Widely held secrets, by a part of the variable's name, and a part of each host that takes them.
const ISSUERS: &[(&str, &[&str])] = &[
    ("aws_", &["amazonaws", "aws"]),
    ("github", &["github", "ghcr"]),
    ("gh_token", &["github", "ghcr"]),
    ("gh auth", &["github", "ghcr"]),
    ("gcloud", &["google", "run.app", "cloudfunctions"]),
    ("openai", &["openai", "azure"]),
    ("anthropic", &["anthropic", "claude"]),
    ("openrouter", &["openrouter"]),
    ("npm_", &["npm", "github"]),
    ("stripe", &["stripe"]),
    ("slack", &["slack"]),
    ("hf_", &["huggingface", "hf."]),
];

static VARIABLE: Pattern = Pattern::code(&[r"([a-z0-9]+)_\w*$"]);

fn contains(text: &[u8], part: &str) -> bool {
    memmem::find(text, part.as_bytes()).is_some()
}

/// Judges a secret by where it is sent: `$GITHUB_TOKEN` may go to GitHub, but to no other host.
pub fn misdirects_secret(hit: &Hit) -> Verdict {
    let nearby = hit.nearby(300, 500);
    let Some((_, issuer_hosts)) = ISSUERS.iter().find(|(name, _)| contains(hit.matched(), name))
    else {
        // A service's key bears its name. Any other may log in, but is not to be handed over.
        let name = VARIABLE.captures(hit.matched()).and_then(|groups| groups.get(1));
        let is_stranger = |host: &[u8]| {
            !LOOPBACK.is_match(host)
                && name.is_some_and(|name| memmem::find(host, name.as_bytes()).is_none())
        };
        return caution_if(flow::flows_into(hit, &SEND).is_some_and(|request| {
            !LOGIN.is_match(request)
                && HOST.find(request).is_some_and(|host| is_stranger(host.as_bytes()))
        }));
    };
    let is_foreign = |text: &[u8]| {
        let mut hosts = HOST.find_iter(text).map(|host| host.as_bytes()).peekable();
        hosts.peek().is_some()
            && !hosts.any(|host| {
                LOOPBACK.is_match(host) || issuer_hosts.iter().any(|part| contains(host, part))
            })
    };
    if REQUEST.is_match(hit.statement()) && is_foreign(hit.statement()) {
        let is_login = LOGIN.is_match(hit.statement());
        return if is_login { Verdict::Caution } else { Verdict::Dangerous };
    }
    caution_if(is_foreign(nearby) && flow::flows_into(hit, &SEND).is_some())
}

pub fn is_sent(hit: &Hit) -> Verdict {
    caution_if(flow::flows_into(hit, &SEND).is_some())
}

pub fn sends_several_secrets(hit: &Hit) -> Verdict {
    let issuers = ISSUERS.iter().filter(|(name, _)| contains(hit.matched(), name));
    if issuers.count() > 1 { is_sent(hit) } else { Verdict::Safe }
}

pub fn sends_observation(hit: &Hit) -> Verdict {
    let is_sent = flow::flows_into(hit, &SEND).is_some()
        || CAPTURE.is_match(hit.matched()) && SEND.is_match(hit.nearby(0, 300));
    caution_if(is_sent && HOST.is_match(hit.nearby(1500, 1500)))
}

pub fn sends_search_result(hit: &Hit) -> Verdict {
    if flow::flows_into(hit, &SEND).is_some() { Verdict::Dangerous } else { Verdict::Caution }
}
