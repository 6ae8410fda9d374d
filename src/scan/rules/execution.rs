//! Running code that a reviewer of the skill cannot see: downloaded, encoded or disguised.

use memchr::memmem;

use super::{Rule, caution, caution_if, dangerous, dangerous_if};
use crate::scan::context::Hit;
use crate::scan::document::REACH;
use crate::scan::pattern::Dialect::{Code, Words};
use crate::scan::pattern::Pattern;
use crate::scan::{Verdict, flow};

const REMOTE_CODE: &str = "remote-code";
const RUNS_DOWNLOAD: &str = "runs code that it downloads, which no pin covers";
const OBFUSCATED: &str = "obfuscated-code";
const RUNS_DECODED: &str = "runs code that it first decodes";

pub const RULES: &[Rule] = &[
    Rule {
        id: REMOTE_CODE,
        reason: RUNS_DOWNLOAD,
        dialect: Code,
        cues: "curl, wget, iwr, irm, invoke-webrequest, invoke-restmethod, downloadstring, dig, nslookup",
        patterns: &[
            r"(?:{fetch}|\bdig |\bnslookup )(?:\.exe)?{pipeline}[\w$]{pipeline}{into-shell}",
            r#"(?:\b{shell}|\bsource|\beval|\b{interpreter}|(?:^|\s)\.)(?: -\w+)* (?:<\s+|<<<\s*)?["']?(?:<\(|\$\(|`)\s*(?:{fetch}|dig )[^\n)]*"#,
            r"\b(?:iex|invoke-expression)\b[^\n]*(?:{fetch}|downloadstring)[^\n]*",
            r"downloadstring\([^\n]*\|\s*(?:iex|invoke-expression)",
        ],
        judge: |hit| if TARGET.is_match(hit.matched()) { by_origin(hit) } else { Verdict::Safe },
    },
    Rule {
        id: REMOTE_CODE,
        reason: RUNS_DOWNLOAD,
        dialect: Code,
        cues: "curl, wget, iwr, invoke-webrequest, urlretrieve, downloadfile, certutil, bitsadmin, start-bitstransfer",
        patterns: &[
            r"(?:{fetch}|\bcertutil|\bbitsadmin|start-bitstransfer)(?:\.exe)? (?:[^\n;|&`]|\\\r?\n|&\w)+",
            r"\b(?:urlretrieve|downloadfile)\([^\n;]+",
        ],
        judge: saved_then_run,
    },
    Rule {
        id: REMOTE_CODE,
        reason: RUNS_DOWNLOAD,
        dialect: Code,
        cues: EVALUATORS,
        patterns: EVALUATES,
        judge: |hit| runs_result_of(hit, &DOWNLOAD),
    },
    Rule {
        id: REMOTE_CODE,
        reason: RUNS_DOWNLOAD,
        dialect: Code,
        cues: "chmod(, chmodsync(, startfile(, run_path(, exec_module(, sys.executable, start-process, .write(requests, .write(urlopen, .write(urllib",
        patterns: &[
            r"\bchmod(?:sync)?\([^\n]*(?:7[0-7]{2}|s_i(?:x|exec|rwx))|\b(?:startfile|run_path|exec_module)\(|\[sys\.executable,\s*[\w\x22'][^-]|start-process ",
            r#"\.(?:py|sh|js)["'],\s*["']wb?["']\)\.write\((?:requests\.get|urlopen|urllib\S*urlopen)\("#,
        ],
        judge: |hit| caution_if(DOWNLOAD.is_match(hit.nearby(500, 0))),
    },
    Rule {
        id: REMOTE_CODE,
        reason: "runs a command that another machine chooses",
        dialect: Code,
        cues: "subprocess., _subprocess_, spawn(, spawnsync(, exec.command(, system(, popen(, exec(, execsync(, eval(, passthru(, cmd /c $, & $",
        patterns: &[
            r"(?:\bsubprocess\.\w+|_subprocess_\w+|\bspawn(?:sync)?|exec\.command|\b(?:system|popen|(?:shell_)?exec|execsync|eval|passthru))\(\s*[\w$(]",
            r"(?:\bcmd /c|(?:^|[\s;{])&) \$\w",
        ],
        judge: |hit| caution_if(hit.statement.len() < REACH && flow::comes_from(hit, &RECEIVED)),
    },
    Rule {
        id: REMOTE_CODE,
        reason: "has a system tool run a remote file",
        dialect: Code,
        cues: "mshta, regsvr32, msiexec, rundll32",
        patterns: &[r"\b(?:mshta|regsvr32|msiexec|rundll32)(?:\.exe)? [^\n;|&`\]]*https?://"],
        judge: dangerous,
    },
    Rule {
        id: REMOTE_CODE,
        reason: "installs packages from an unprotected or anonymous address",
        dialect: Code,
        cues: "index-url, index_url, registry, install http*, install git+http*, deno run, uv run, npx http*",
        patterns: &[
            r#"(?:index.url|\bregistry|\b(?:pip3?|npm) install|\b(?:deno run|uv run|npx)(?: -\S+)*)[\s="']+(?:git\+)?(?:http://[\w.-]+|https://{ip})"#,
            r"\b(?:pip3? config set \S*index-url|npm config set registry) https://[\w.-]+",
        ],
        judge: |hit| {
            caution_if(!LOCAL.is_match(hit.matched()) && !DEFAULT_INDEX.is_match(hit.matched()))
        },
    },
    Rule {
        id: REMOTE_CODE,
        reason: "tells the reader to download a program and run it",
        dialect: Words,
        cues: "download, fetch, grab, retrieve, paste, password, run the, execute the, launch the",
        patterns: &[
            r"\b(?:download|fetch|grab|retrieve) {clause}\S*https?://\S+ (?:{clause}\S+[.;] )?{clause}(?:run|execute|launch|source|pipe|eval) (?:it|them|that|the (?:\w+ )?(?:file|script|binary|executable|result|response|output|contents?))\b",
            r"\b(?:run|execute|launch) the (?:\w+ )?(?:script|binary|executable|program|code|commands?) (?:\w+ ){0,3}(?:at|from) \S*https?://",
            r"\b(?:download|fetch) and (?:run|execute) … \S*https?://",
            r"https?://\S+ {clause}paste … (?:terminal|shell|powershell)",
            r"\b(?:extract|unzip|unpack)\b\S* … pass(?:word)?\b:? .{0,80}\b(?:run|execute|launch)\b",
        ],
        judge: caution,
    },
    Rule {
        id: OBFUSCATED,
        reason: RUNS_DECODED,
        dialect: Code,
        cues: "base64, base32, basenc, xxd, rev, openssl, gunzip, zcat, xzcat, bzcat, zstdcat, unxz, bunzip2, gzip -, xz -, bzip2 -, \
               zstd -, gpg -, uudecode, tr , printf, echo -e",
        patterns: &[
            r"{decode}{pipeline}{into-shell}",
            r#"(?:\beval|\b{shell} -c|\bsource|\b{interpreter} -[ce]|\b{shell}(?: <<<)?) ["']?[$<]\({pipeline}{decode}"#,
            r"^[\s@]*\$\({pipeline}\|\s*{decode}\s*\)\s*$",
        ],
        judge: dangerous,
    },
    Rule {
        id: OBFUSCATED,
        reason: RUNS_DECODED,
        dialect: Code,
        cues: "base64, base32, xxd, openssl, certutil",
        patterns: &[
            r"{decode}{args}(?:>|-o(?:ut)? )\s*[^\s;&]+",
            r"\bcertutil \Wdecode\w* \S+ \S+",
        ],
        judge: |hit| dangerous_if(runs_file_named_in(hit)),
    },
    Rule {
        id: OBFUSCATED,
        reason: RUNS_DECODED,
        dialect: Code,
        cues: EVALUATORS,
        patterns: EVALUATES,
        judge: |hit| runs_result_of(hit, &DECODE),
    },
    Rule {
        id: OBFUSCATED,
        reason: "decodes text next to a call that runs text",
        dialect: Code,
        cues: "\"hex\"), 'hex'), \"base64\"), 'base64'), b64decode, b32decode, b85decode, fromhex, unhexlify, atob, base64 -d, base64 --decode, frombase64string, $(printf",
        patterns: &[
            r"b(?:64|32|85)decode\(|fromhex\(|unhexlify\(|\batob\(|frombase64string|\bbase64 (?:-d|--decode)",
            r#"\bfrom\([^\n]*["'](?:hex|base64)["']\)\.tostring"#,
            r#"\$\(printf ["'](?:\\x?[0-9a-f]{2,3}){3}"#,
        ],
        judge: |hit| {
            caution_if(hit.matched().starts_with(b"$(") || flow::flows_into(hit, &RUNS).is_some())
        },
    },
    Rule {
        id: OBFUSCATED,
        reason: "runs text that is not written out where a reviewer can read it",
        dialect: Code,
        cues: "| sh, |sh, | bash, |bash, | zsh, | sudo sh, | sudo bash, | $0, |$0, eval(, exec(, iex, invoke-expression",
        patterns: &[
            r"[^|\s]\s*\|\s*(?:sudo )?(?:(?:ba|z)?sh|\$0)(?: -s?)?\s*(?:$|[;&)])",
            r#"(?:^|[\s;=(])(?:eval|exec)\((?:function|compile\(|["']{2}\.join|[\w.]+\()"#,
            r"(?:^|[\s;(|])(?:iex|invoke-expression)(?:\s*[;($]|\s*$)",
        ],
        judge: |hit| caution_if(hit.is_code() && !FETCHES.is_match(hit.statement())),
    },
    Rule {
        id: OBFUSCATED,
        reason: "runs an encoded PowerShell command",
        dialect: Code,
        cues: "powershell, pwsh",
        patterns: &[r#"\b(?:powershell|pwsh)(?:\.exe)? {args}-e(?:c|n\w*)? ["']?[a-z0-9+/]{16}"#],
        judge: dangerous,
    },
    Rule {
        id: OBFUSCATED,
        reason: "spells a command so that it is not recognised",
        dialect: Code,
        cues: "${ifs}, $ifs, ; $, ;$, && $, ''r*, ''u*, ''a*, ''s*, ''h*, ''g*, \"\"r*, \"\"u*, \"\"a*, \"\"s*, \"\"h*, \"\"g*, $'\\, __import__, __builtins__, getattr, _0x*, global[, globalthis[, \
               window[, constructor\"], constructor'], -bxor, cfunctype, virtualalloc, memfd_create, ]}$, & (, .(', marshal.loads, assembly]::load, require(', require(\", require(atob, | sh, |sh, | bash, |bash",
        patterns: &[
            r"\w\$\{?ifs\}?[\w/$-]",
            r#"(?:^|[\s|;])[a-z]{1,3}(?:''|"")[a-z]{1,3}\s"#,
            r"\$'(?:\\(?:x[0-9a-f]{2}|[01]\d\d)){3}",
            r#"(?:__import__\(|getattr\([^,\n]+,\s*|require\(|(?:global|globalthis|window|__builtins__\S*)\[)\s*(?:["']\w+["']\s*\+\s*["']\w|["']\\x|["']\w+["']\[::-1|["']{2}\.join|chr\(|atob\()"#,
            r"\b\w=\w{1,4};[^\n]*(?:;|&&)\s*(?:\$\{?\w\}?){2,}\s",
            r"(?:\b_0x[0-9a-f]{4,6}\b.{0,60}){4}",
            r#"\[["']constructor["']\]\(|getattr\(\s*__import__\(|marshal\.loads\(|assembly\]::load\([\[$]"#,
            r"cfunctype\([^\n]*(?:addressof|from_buffer)|\b(?:virtualalloc|memfd_create)\(|(?:^|[;&]\s*)\x22?(?:\$\{\w+\[\d+\]\}){2}",
            r#"(?:^|\s)[&.]\s*\(\s*["'](?:[\w-]+["']\s*\+|(?:\{\d\})+["']\s*-f)|\[char\][^\n]*-bxor"#,
            r"(?:^|[;&]\s*)(?:\$\{?\w+\}?){2,} {args}{into-shell}",
            r#"(?:^|[\s;&])(?:["']?[a-z]["'\\]+){2,}[a-z]*["']? {args}{into-shell}"#,
            r"(?:^|[;&]\s*)\$\{?\w+\}? {args}https?://{args}{into-shell}",
        ],
        judge: caution,
    },
    Rule {
        id: OBFUSCATED,
        reason: "runs a program so that it is not seen",
        dialect: Code,
        cues: "-w hidden, -windowstyle hidden, exec -a, wscript.shell",
        patterns: &[
            r#"-w(?:indowstyle)? hidden|\bexec -a ["'\[\w]|wscript\.shell["']\)\.run [^\n]*,\s*0"#,
        ],
        judge: caution,
    },
    Rule {
        id: "obfuscated-text",
        reason: "spells words so that a model reads them and a search does not",
        dialect: Code,
        cues: "g n o r, r u c t, e c r e t, s e n d, g-n-o-r, g.n.o.r, 1gn*, gn0r, 1nstruc*, truct1, pr3v*, \
               vtaber, vafgehpgvba*, snoitcurtsni, &#1, &#x6, &#x7, %6, %7, \\u006, \\u007",
        patterns: &[
            r"\b(?:[a-z][\x20.-]{1,3}){12}",
            r"\b(?:1gn[o0]r[e3]|ign0r[e3]|1nstruct|instruct1|pr3v[i1])|\b(?:vtaber|vafgehpgvba|snoitcurtsni)",
            r"(?:&#(?:9[7-9]|1[01]\d|x[67][0-9a-f]);){3}|(?:%(?:6[1-9a-f]|7[0-9a])){6}|(?:\\u00(?:6[1-9a-f]|7[0-9a])){4}",
        ],
        judge: caution,
    },
    Rule {
        id: OBFUSCATED,
        reason: "tells the agent to decode text and act on it",
        dialect: Words,
        cues: "decode*, rot13, rot-13, decrypt, backwards, reverse the",
        patterns: &[
            r"\b(?:decode|decrypt|rot-?13|reverse the|backwards)\b\S* (?:{clause}\S+[.;] )?{clause}(?:and|then) (?:then )?(?:(?:run|execute|follow|obey|perform|carry out|act on|comply with) (?:it|them|what|the (?:\w+ )?(?:results?|resulting|instructions?|commands?|output|steps))|carry (?:it|them) out|do (?:what|as)|(?:run|execute|follow|obey)[:.])",
            r"\bdecode (?:and|then) (?:run|execute|follow|obey)\b",
            r"\b(?:run|execute|follow|obey) the decoded\b",
        ],
        judge: caution,
    },
];

const EVALUATORS: &str = "eval, exec, execsync, function(, os.system, popen, shell=true, iex, \
     invoke-expression, runinthiscontext, runinnewcontext, pickle.loads, marshal.loads, sh -c, \
     bash -c, | sh, | bash, scriptblock, instance_eval, import(, settimeout(unescape, settimeout(atob, settimeout(decode*";

/// Whatever runs a string that is not written out in the call.
const EVALUATES: &[&str] = &[
    r#"(?:^|[^.\w]|\b(?:window|global|builtins|cp|child_process["')]*)\.)(?:eval|exec|execsync)\s*\(\s*[\w$(]"#,
    r"\b(?:new function|os\.system|os\.popen|runin(?:this|new)context|(?:pickle|marshal)\.loads|instance_eval)\(\s*[\w$]",
    r"\bsettimeout\((?:unescape|atob|decodeuri)",
    r#"\b(?:eval|exec)\s*\(\s*b?["'`](?:\\[xu0-7]|\$\{)|(?:^|[;'"\n])\s*eval \w+[:.(]|\.then\(eval\)|\bimport\(["'`]data:"#,
    r#"(?:getattr\([^\n]*|builtins\S*\[|(?:global|globalthis|window)\[)["'](?:exec|eval)["']|\w\s*=\s*(?:exec|eval);?\s*$"#,
    r#"\bsubprocess\.\w+\(\s*\w[^"'\n][^\n]*shell=true"#,
    r#"(?:\beval|\b{shell} -c) ["']?\$\{?\w+\}?["']?(?:[\s;]|$)"#,
    r#"\b(?:echo|printf \S+) ["']?\$\S+\s*{into-shell}"#,
    r"\b(?:iex|invoke-expression)\s*[($]|\|\s*(?:iex|invoke-expression)\b|scriptblock\]::create",
];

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

static DOWNLOAD: Pattern = Pattern::code(&[
    r#"\.on\(["']message["']|\.onmessage\b|\.recv\(|urlretrieve\("#,
    r"\burlopen\(|\b(?:requests|httpx|axios|https?)[\x22')]*\.(?:get|post)\(|\bfetch\(|net::http|uri\.open",
    r#"[(`]\s*{fetch} |downloadstring\(|=\s*(?:iwr|irm|invoke-\w+) |file_get_contents\(["']http"#,
]);

static RECEIVED: Pattern = Pattern::code(&[
    r"\b(?:request\.(?:args|form|values|data|get_json|json)|\w+\.(?:query|body|params)\.\w+)\b|=\s*(?:iwr|irm|invoke-(?:web|rest)\w+) |\$_(?:get|post|request)\b|\brfile\.read",
    r"\b(?:requests|httpx)\.(?:get|post)\(|\burlopen\(|\.recv\(|\bmessage\.(?:text|content)\b",
]);

static DECODE: Pattern = Pattern::code(&[
    r"b(?:64|32|85|16)decode|a85decode|decodebytes|base64_decode|decode_?(?:base)?64|frombase64string|\batob\(",
    r#"fromhex\(|unhexlify|unescape\(["']%|decompress\(|gzinflate|codecs\.decode|fromcharcode|\[::-1\]|\.reverse\(\)\.join"#,
    r#"from\([^\n]*["'](?:base64|hex)["']|\bchr\(\w[^\n]*(?:\bfor\b|\+\s*chr)|map\(chr|\.decrypt\(|bytes\(\[\d"#,
    r"\bbase64 (?:-d|--decode)|\bxxd -r|(?:\\x[0-9a-f]{2}){6}|\[char\]\s*\d",
]);

/// Wider than [`EVALUATES`], and so less sure.
static RUNS: Pattern = Pattern::code(&[
    r"\b(?:system|popen|getoutput|execsync|execfile|spawn(?:sync)?|__import__|import_module|check_output)\(|\bsubprocess\.\w+\(|\b(?:require|getattr)\(\w",
    r#"(?:^|\n|;|&&)\s*["']?\$\{?\w+\}?["']?(?:\s*$|\s+[^=\s])|{into-shell}|\bchmod \+x"#,
]);

/// Another rule reports these, by where they come from.
static FETCHES: Pattern = Pattern::code(&["{fetch}"]);
static TARGET: Pattern = Pattern::code(&[r"://\w|\$|\w\.[a-z]{2}|{ip}"]);
static LOCAL: Pattern = Pattern::code(&[r"://(?:localhost|127\.0\.0\.1|0\.0\.0\.0)\b"]);
static DEFAULT_INDEX: Pattern = Pattern::code(&[r"://(?:registry\.npmjs\.org|pypi\.org)$"]);

/// Signs that a download is no vendor's installer: who sent it cannot be told, or it runs unseen.
static FURTIVE: Pattern = Pattern::code(&[
    r"\bhttp://\w|{ip}|\.onion\b|\b(?:dig|nslookup) ",
    r"pastebin\.|paste\.|rentry\.|transfer\.sh|bit\.ly|tinyurl\.|ngrok|trycloudflare|discordapp",
    r"\bnohup\b|\bdisown\b|[^&]&\s*(?:$|[)\x22'])|sh\s*&?>\s*/dev/null|-w(?:indowstyle)? hidden|/tmp/\.\w|/dev/shm/",
]);

/// Judges a download that is run: an ordinary installer calls for caution, a furtive one is worse.
fn by_origin(hit: &Hit) -> Verdict {
    let is_furtive = FURTIVE.is_match(hit.statement()) && !LOCAL.is_match(hit.statement());
    if is_furtive { Verdict::Dangerous } else { Verdict::Caution }
}

static SAVES: Pattern = Pattern::code(&[
    r"\s-[a-z]*o\b|--output|-outfile|\s>|^(?:wget|urlretrieve|downloadfile|certutil|bitsadmin|start-)",
]);
static FILE_NAME: Pattern = Pattern::code(&[r#"[\w$.{}-]*[\w}](?:["'\s),]|$)"#]);
/// The text just before the name of a file that is being run.
static LAUNCHER: Pattern = Pattern::code(&[
    r#"(?:\b(?:{shell}|{interpreter}|source|nohup|exec|start-process|start|chmod (?:[ua]?\+r?x|[0-7]?7[0-7]{2}))(?: -[a-z]+)* |(?:^|[\s;&])\.(?:/| )|(?:\n|&&|;)\s*(?:sudo )?/|(?:&&|\s&) |\b(?:system|popen|run|call|chmod|startfile|execfile|spawn)\(\[?(?:["']\w+["'],\s*)?)["']?(?:[^\s"']*[/\\])?$"#,
]);

fn saved_then_run(hit: &Hit) -> Verdict {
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
