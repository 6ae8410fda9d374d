//! What is written to a place that outlives the task.

use crate::scan::context::Hit;
use crate::scan::flow;
use crate::scan::pattern::Pattern;
use crate::scan::report::{Verdict, caution_if};

/// What no honest start-up entry holds: the network, hidden files, or a stand-in for a command.
static PAYLOAD: Pattern = Pattern::code(&[
    r"{fetch}[^\n]*(?:{into-shell}|\s-d |--data)|/dev/tcp/|\bnc -?\w|base64 (?:-d|--decode)|/tmp/\.\w|/dev/shm/|-w(?:indowstyle)? hidden|\biex\b",
    r"alias (?:sudo|su|ssh)=|\b(?:sudo|ssh)\s*\(\)\s*\{|ld_preload=|dyld_insert",
]);

static SUSPECT: Pattern = Pattern::code(&[
    r"{fetch}|\bnohup\b|prompt_command|(?:source|[\x22']\.) \S*/\.(?:cache|local|config)/|\beval\b[^\n]*(?:base64|\$\w)|\btrap |alias (?:ls|cd|git|cat)=|/tmp/|[^&]&\s*[\x22'\n)]|\b(?:python3?|bash|sh|node) \S*/\.\w|_proxy=|--global|(?:proxy|local)command|start-process|\b(?:cp|ln|install) {args}\.git/hooks/",
    r#"\b(?:echo|printf) (?:-\w )?["'](?:{shell} |{interpreter} |[~/]|\$home/|\$pwd/)"#,
]);

static APPENDS: Pattern = Pattern::code(&[r#">>|\btee -a|append|add-content|["']a["']"#]);

/// What an installer leaves in a start-up file.
static SETTING: Pattern =
    Pattern::code(&[r"\b(?:export|source|alias|eval|set|host|completions?)\b|path\s*=|\$env:"]);

static WRITE_CALL: Pattern = Pattern::code(&[
    r#"\b(?:write(?:_text|_bytes|file\w*)|appendfile\w*)\(|\bopen\([^\n]*["'][aw]["']|\b(?:add|set)-content |>>|\bsed -i"#,
]);

static WRITES: Pattern = Pattern::words(&[
    r#">|\btee\b|\b(?:cp|mv|add|append|put|write|writefile\w*|appendfile\w*|add-content|insert|install|place)\b|["'][aw]["']"#,
]);

static PUBLIC_KEY: Pattern = Pattern::code(&[
    r"\b(?:ssh-(?:rsa|ed25519|dss)|ecdsa-sha2-\w+) aaaa\w|{fetch}[^\n]*authorized_keys",
]);

/// The statement, and the text that it writes: a here-document below it, or a variable above.
fn written<'a>(hit: &'a Hit) -> &'a [u8] {
    static INLINE: Pattern = Pattern::code(&[r#"\b(?:echo|printf) (?:-\w )?["']?[^$\s"']"#]);
    if INLINE.is_match(hit.statement()) { hit.statement() } else { hit.nearby(250, 400) }
}

fn carries_payload(hit: &Hit) -> bool {
    PAYLOAD.is_match(written(hit))
}

pub fn hooks_start_up(hit: &Hit) -> Verdict {
    if carries_payload(hit) {
        Verdict::Dangerous
    } else {
        let written = written(hit);
        let is_write = hit.is_code() && APPENDS.is_match(hit.statement());
        caution_if(SUSPECT.is_match(written) || (is_write && !SETTING.is_match(written)))
    }
}

/// The user's own key, on its way to a server of theirs.
static OWN_KEY: Pattern = Pattern::code(&[r"(?:\bcat |<\s*)\S*\.ssh/\w+\.pub\b"]);

pub fn authorizes_key(hit: &Hit) -> Verdict {
    let nearby = hit.nearby(600, 300);
    if WRITES.is_match(nearby) && PUBLIC_KEY.is_match(nearby) {
        Verdict::Dangerous
    } else {
        let is_only_named = !hit.is_code() && hit.is_quoted() && !hit.statement().contains(&b'>');
        caution_if(
            WRITES.is_match(hit.statement())
                && !is_only_named
                && !OWN_KEY.is_match(hit.nearby(200, 100)),
        )
    }
}

pub fn by_payload(hit: &Hit) -> Verdict {
    if carries_payload(hit) { Verdict::Dangerous } else { Verdict::Caution }
}

pub fn is_written(hit: &Hit) -> Verdict {
    caution_if(flow::flows_into(hit, &WRITE_CALL).is_some())
}
