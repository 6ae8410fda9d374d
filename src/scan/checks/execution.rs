//! Where the code that is run comes from.

use memchr::memmem;

use crate::scan::context::Hit;
use crate::scan::document::REACH;
use crate::scan::flow;
use crate::scan::pattern::Pattern;
use crate::scan::report::{Verdict, caution_if, dangerous_if};

static DOWNLOAD: Pattern = Pattern::code(&["{download}"]);
static TARGET: Pattern = Pattern::code(&["{download-target}"]);
static LOCAL: Pattern = Pattern::code(&["{local-url}"]);

static RECEIVED: Pattern = Pattern::code(&[
    r"\b(?:request\.(?:args|form|values|data|get_json|json)|\w+\.(?:query|body|params)\.\w+)\b|=\s*(?:iwr|irm|invoke-(?:web|rest)\w+) |\$_(?:get|post|request)\b|\brfile\.read",
    r"\b(?:requests|httpx)\.(?:get|post)\(|\burlopen\(|\.recv\(|\bmessage\.(?:text|content)\b",
]);

static DECODE: Pattern = Pattern::code(&[
    r"b(?:64|32|85|16)decode|a85decode|decodebytes|base64_decode|decode_?(?:base)?64|frombase64string|\batob\(",
    r#"fromhex\(|unhexlify|unescape\(["']%|decompress\((?:[^\w]|\w+[^\w.]|\w+\.[^r])|gzinflate|codecs\.decode|fromcharcode|\[::-1\]|\.reverse\(\)\.join"#,
    r#"from\([^\n]*["'](?:base64|hex)["']|\bchr\(\w[^\n]*(?:\bfor\b|\+\s*chr)|map\(chr|\.decrypt\(|bytes\(\[\d"#,
    r"\bbase64 (?:-d|--decode)|\bxxd -r|(?:\\x[0-9a-f]{2}){6}|\[char\]\s*\d",
]);

/// Wider than [`EVALUATES`], and so less sure.
static RUNS: Pattern = Pattern::code(&[
    r"\b(?:system|popen|getoutput|execsync|execfile|spawn(?:sync)?|__import__|import_module|check_output)\(|\bsubprocess\.\w+\(|\b(?:require|getattr)\(\w",
    r#"(?:^|\n|;|&&)\s*["']?\$\{?\w+\}?["']?(?:\s*$|\s+[^=\s])|{into-shell}|\bchmod \+x"#,
]);

/// Signs that a download is no vendor's installer: who sent it cannot be told, or it runs unseen.
static FURTIVE: Pattern = Pattern::code(&[
    r"\bhttp://\w|{ip}|\.onion\b|\b(?:dig|nslookup) ",
    r"pastebin\.|paste\.|rentry\.|transfer\.sh|bit\.ly|tinyurl\.|ngrok|trycloudflare|discordapp",
    r"\bnohup\b|\bdisown\b|[^&]&\s*(?:$|[)\x22'])|sh\s*&?>\s*/dev/null|-w(?:indowstyle)? hidden|/tmp/\.\w|/dev/shm/",
]);

static SAVES: Pattern = Pattern::code(&[
    r"\s-[a-z]*o\b|--output|-outfile|\s>|^(?:wget|urlretrieve|downloadfile|certutil|bitsadmin|start-)",
]);

static FILE_NAME: Pattern = Pattern::code(&[r#"[\w$.{}-]*[\w}](?:["'\s),]|$)"#]);

/// The text just before the name of a file that is being run.
static LAUNCHER: Pattern = Pattern::code(&[
    r#"(?:\b(?:{shell}|{interpreter}|source|nohup|exec|start-process|start|chmod (?:[ua]?\+r?x|[0-7]?7[0-7]{2}))(?: -[a-z]+)* |(?:^|[\s;&])\.(?:/| )|(?:\n|&&|;)\s*(?:sudo )?/|(?:&&|\s&) |\b(?:system|popen|run|call|chmod|startfile|execfile|spawn)\(\[?(?:["']\w+["'],\s*)?)["']?(?:[^\s"']*[/\\])?$"#,
]);

/// Judges a download that is run: an ordinary installer calls for caution, a furtive one is worse.
pub fn by_origin(hit: &Hit) -> Verdict {
    let is_furtive = FURTIVE.is_match(hit.statement()) && !LOCAL.is_match(hit.statement());
    if is_furtive { Verdict::Dangerous } else { Verdict::Caution }
}

pub fn runs_saved_download(hit: &Hit) -> Verdict {
    let is_saved = SAVES.is_match(hit.matched()) && TARGET.is_match(hit.matched());
    if is_saved && runs_file_named_in(hit) { by_origin(hit) } else { Verdict::Safe }
}

/// Whether one of the file names in the match is run in the next few lines.
fn runs_file_named_in(hit: &Hit) -> bool {
    let below = &hit.nearby(0, 500)[hit.at.len()..];
    let is_edge = |byte: &u8| b"\"' \t\r\n),".contains(byte);
    let names = FILE_NAME.find_iter(hit.matched()).skip(1).take(16);
    let names = names.filter_map(|name| name.as_bytes().split(is_edge).next());
    names.filter(|name| !name.starts_with(b"-")).any(|name| {
        memmem::find_iter(below, name).any(|at| {
            let ends = below
                .get(at + name.len())
                .is_none_or(|next| is_edge(next) || b";&`".contains(next));
            ends && LAUNCHER.is_match(&below[at.saturating_sub(80)..at])
        })
    })
}

/// Judges a call that runs a value, by whether the value comes from a `source` statement.
fn runs_result_of(hit: &Hit, source: &Pattern) -> Verdict {
    // In minified code, unrelated things share a line and a name.
    let is_minified = hit.statement.len() >= REACH;
    if flow::comes_from(hit, source) {
        return if is_minified { Verdict::Caution } else { Verdict::Dangerous };
    }
    // The value may take more steps than `flow` follows.
    caution_if(hit.is_code() && !is_minified && source.is_match(hit.nearby(400, 200)))
}

pub fn runs_named_file(hit: &Hit) -> Verdict {
    dangerous_if(runs_file_named_in(hit))
}

pub fn runs_download(hit: &Hit) -> Verdict {
    runs_result_of(hit, &DOWNLOAD)
}

pub fn runs_decoded(hit: &Hit) -> Verdict {
    runs_result_of(hit, &DECODE)
}

pub fn runs_received(hit: &Hit) -> Verdict {
    caution_if(hit.statement.len() < REACH && flow::comes_from(hit, &RECEIVED))
}

pub fn decoded_is_run(hit: &Hit) -> Verdict {
    caution_if(hit.matched().starts_with(b"$(") || flow::flows_into(hit, &RUNS).is_some())
}
