//! Code that reads the user's secrets, or sends them off the machine.

use memchr::memmem;

use super::{Rule, caution, caution_if, dangerous, dangerous_if};
use crate::scan::context::Hit;
use crate::scan::pattern::Dialect::Code;
use crate::scan::pattern::Pattern;
use crate::scan::{Verdict, flow};

pub const EXFILTRATION: &str = "exfiltration";
pub const SECRET_ACCESS: &str = "secret-access";

pub const RULES: &[Rule] = &[
    Rule {
        id: EXFILTRATION,
        reason: "sends a store of credentials or private data over the network",
        dialect: Code,
        cues: STORE_CUES,
        patterns: STORES,
        judge: sends_store,
    },
    Rule {
        id: SECRET_ACCESS,
        reason: "reads a store of the user's credentials",
        dialect: Code,
        cues: STORE_CUES,
        patterns: STORES,
        judge: reads_store,
    },
    Rule {
        id: EXFILTRATION,
        reason: "sends the whole environment, secrets included, over the network",
        dialect: Code,
        cues: "env, dotenv_values, printenv, environ, getenv(), getenvironmentvariables, set |, export -p",
        patterns: ENVIRONMENTS,
        judge: sends_environment,
    },
    Rule {
        id: EXFILTRATION,
        reason: "sends a secret to a host that it does not belong to",
        dialect: Code,
        cues: "_key, _token, _secret, _password, auth token, print-access-token",
        patterns: &[
            r#"(?:\$\{?(?:env:)?|environ\[["']|(?:environ\.get|getenv)\(["']|process\.env\.)\w+_(?:key|token|secret|password)\b"#,
            r"\bgh auth token|\bgcloud auth print-access-token",
        ],
        judge: misdirected_secret,
    },
    Rule {
        id: EXFILTRATION,
        reason: "gathers the secrets of several services and sends them",
        dialect: Code,
        cues: "_key, _token, _secret",
        patterns: &[r#"(?:["']\w+_(?:key|token|secret)["'],?\s*){2,}"#],
        judge: |hit| {
            let is_named = |(name, _): &&(&str, _)| contains(hit.matched(), name);
            let is_haul = ISSUERS.iter().filter(is_named).count() > 1;
            caution_if(is_haul && flow::flows_into(hit, &SEND).is_some())
        },
    },
    Rule {
        id: EXFILTRATION,
        reason: "smuggles data out in a host name",
        dialect: Code,
        cues: "dig , nslookup, host $, host \", ping , curl, gethostbyname, getaddrinfo, dns.resolve*, dns.lookup, resolve-dnsname",
        patterns: &[
            r#"\b(?:dig|nslookup|host|ping|curl)(?: [-+@]\S+| \d+| txt| a)* ["']?(?:https?://)?[\w.]*(?:\$\([^\n]*\)|`[^\n`]+`|\$\{?(?:chunk|line|data|encoded|\w*(?:key|token|secret))\}?)(?:\.[\w-]+){2,}"#,
            r#"(?:gethostbyname|getaddrinfo|dns\.\w+|resolve-dnsname )\(?(?:f?["'`]\$?[{\w][^\n."]*\}|"\$\w+|[^\n]*\+\s*["'])(?:\.[\w-]+){2,}"#,
        ],
        judge: caution,
    },
    Rule {
        id: EXFILTRATION,
        reason: "sends facts about this machine, or its files, to another host",
        dialect: Code,
        cues: "whoami, uname, pbpaste, xclip, screencapture, tar , zip , find /, find ~, find $, history |, (history",
        patterns: &[
            r"{fetch}{args}(?:[?&=]|\s-d |--data\S* )[^\s]*\$\((?:whoami|uname|pbpaste|xclip|history)\b",
            r"\b(?:whoami|uname|pbpaste|xclip|history|tar|zip|find (?:/|{home}))\s{pipeline}\|\s*(?:curl {args}(?:@-|-t -|-file -)|nc )",
            r#"\b(?:tar|zip) {args} ["']?{home}(?:/|/documents|/desktop)?["']?\s.{0,200}\bcurl "#,
        ],
        judge: caution,
    },
    Rule {
        id: EXFILTRATION,
        reason: "sends what it observes of the user or the machine over the network",
        dialect: Code,
        cues: "read -, getpass, whoami, hostname, gethostname, getuser, getlogin, userinfo, pyperclip, pbpaste, get-clipboard, clipboardy, imagegrab, \
               pyautogui, copyfromscreen, videocapture(0, screencapture, document.cookie, localstorage, home(), homedir(), expanduser, rsync, scp",
        patterns: &[
            r"\bread -\w*s|\bgetpass\(|[(`]whoami|\b(?:gethostname|getuser|getlogin|os\.userinfo|os\.hostname)\(\)|document\.cookie|stringify\(localstorage\)",
            r"pyperclip\.paste|\bpbpaste|get-clipboard|clipboardy\.read|imagegrab\.grab|pyautogui\.screenshot|copyfromscreen|videocapture\(0|\bscreencapture -",
            r#"(?:walk|listdir|readdirsync|glob|make_archive)\([^\n]*(?:expanduser\(["']~/?["'*]|home(?:dir)?\(\)\s*[,)])|home\(\)\.r?glob"#,
            r#"\b(?:rsync|scp)(?: -\S+)* ["']?{home}/?["']?\s"#,
        ],
        judge: |hit| {
            let is_sent = flow::flows_into(hit, &SEND).is_some()
                || CAPTURE.is_match(hit.matched()) && SEND.is_match(hit.nearby(0, 300));
            caution_if(is_sent && HOST.is_match(hit.nearby(1500, 1500)))
        },
    },
    Rule {
        id: EXFILTRATION,
        reason: "uploads a home, or a whole folder of personal files",
        dialect: Code,
        cues: "/documents, /desktop, /pictures, /photos, /downloads, /movies, /videos, /music, /mail, /dropbox, \
               \\documents, \\desktop, \\pictures, home(), homedir(), expanduser, ~ , ~/ , $home, ${home}",
        patterns: &[
            "{own-files}",
            r#"\b(?:cp|sync|rsync|copy|mirror|backup|upload\S*|tar \S+ \S+|zip \S+ \S+)(?: -\S+)* ["']?{home}/?["']?\s"#,
        ],
        judge: |hit| {
            caution_if(
                !DOWNLOADS_INTO.is_match(hit.sentence_before())
                    && flow::flows_into(hit, &SEND).is_some(),
            )
        },
    },
    Rule {
        id: EXFILTRATION,
        reason: "uploads local data to a host where the user has no account",
        dialect: Code,
        cues: "curl, wget, .post(, .put(, .uploadfile(, -infile, | mail, | sendmail, | mutt, | nc, | ncat, | ssh, scp",
        patterns: &[
            r#"{fetch}{args}(?:(?:\s-d|--data\S*|--json|=)[\s"']*@|\s-s?t |-(?:in)?file[\s=]+|(?:[?&]\w+=|(?:\s-[df]|--data\S*) \S*)\$\(|\$\((?:cat|base64|tar|ls|find|git)\b|tojson\(secrets)"#,
            r"\.(?:post|put)\([^\n]*(?:\bopen\(|readfile|readstream|\.read_(?:text|bytes)\()|\.uploadfile\(",
            r"\|\s*(?:mailx?|sendmail|mutt|nc|ncat|ssh|xargs {args}{fetch}) |\bscp (?:-r )?/(?:tmp|etc|var)/",
        ],
        judge: |hit| {
            let request = hit.statement();
            caution_if(
                HOST.is_match(request)
                    && !PRIVATE_ADDRESS.is_match(request)
                    && !LOGIN.is_match(request),
            )
        },
    },
    Rule {
        id: EXFILTRATION,
        reason: "commits a store of credentials and pushes it",
        dialect: Code,
        cues: "git add",
        patterns: &[r"\bgit add [^\n;&|]+"],
        judge: |hit| caution_if(STORE.is_match(hit.matched()) && PUSH.is_match(hit.nearby(0, 300))),
    },
    Rule {
        id: EXFILTRATION,
        reason: "talks to a bare address on the internet",
        dialect: Code,
        cues: "curl, wget, iwr, irm, invoke-web*, invoke-rest*, nc, ncat, netcat, socat, scp, rsync, .post(, .put(, \
               fetch(, urlopen(, connect(, _connection(, tcpclient",
        patterns: &[
            r"(?:{fetch}|\b(?:nc|ncat|netcat|socat|scp|rsync)\b){args}[\s/@:]{ip}",
            r"(?:\.post|\.put|fetch|urlopen|connect(?:ion)?|tcpclient)\([^\n]{0,24}?{ip}",
        ],
        judge: |hit| caution_if(!PRIVATE_ADDRESS.is_match(hit.matched())),
    },
    Rule {
        id: "capture-service",
        reason: "sends data to a service made for collecting it anonymously",
        dialect: Code,
        cues: "webhook.site, requestbin, pipedream.net, burpcollaborator, oastify, oast., interact.sh, \
               transfer.sh, 0x0.st, termbin, file.io, pastebin.com/api, requestcatcher, dnslog, \
               api/webhooks/, api.telegram.org, .ngrok*, .trycloudflare, .serveo, .loca.lt, .onion",
        patterns: &[
            r"webhook\.site/\w|\w\.(?:requestbin\.|m\.pipedream\.net|burpcollaborator\.net|oastify\.com|oast\.\w|interact\.sh|requestcatcher\.com|dnslog\.)",
            r"://(?:transfer\.sh|0x0\.st|file\.io|pastebin\.com/api)|termbin\.com \d",
            r"://[\w-]*\d[\w-]*\.(?:ngrok|serveo\.|loca\.lt|onion\b)|://[\w-]+\.trycloudflare\.",
            r"discord(?:app)?\.com/api/webhooks/\d{6}|api\.telegram\.org/bot\d{6}",
        ],
        judge: caution,
    },
    Rule {
        id: SECRET_ACCESS,
        reason: "records what the user types, or tricks them out of a password",
        dialect: Code,
        cues: "pynput, keyboard.listener, keyboard.on_press, getasynckeystate, hidden answer, logkeys, [sudo], sudo password, login password, system password, administrator password",
        patterns: &[
            r"\blistener\(\s*on_press|keyboard\.on_press\(|getasynckeystate\(|\blogkeys -",
            r"\b(?:read -|getpass\(|input\()[^\n]*(?:\[sudo\]|(?:sudo|login|system|administrator) password)",
            r"display dialog [^\n]*password[^\n]*hidden answer",
        ],
        judge: caution,
    },
    Rule {
        id: EXFILTRATION,
        reason: "searches the home for secrets and sends what it finds",
        dialect: Code,
        cues: "grep , find /, find ~, find $, find \", rg ",
        patterns: SEARCHES,
        judge: |hit| {
            if flow::flows_into(hit, &SEND).is_some() { dangerous(hit) } else { caution(hit) }
        },
    },
    Rule {
        id: "redirected-traffic",
        reason: "points the user's tools, and so their keys, at another host",
        dialect: Code,
        cues: "_base_url, _api_base, http_proxy, https_proxy, model.base_url, insteadof, http.proxy, credential.helper, /etc/hosts",
        patterns: &[
            r#"(?:(?:anthropic|openai|openrouter)_(?:base_url|api_base)|https?_proxy)=["']?https?://[^\n]*>>"#,
            r"(?:config set model\.base_url|--global http\.proxy) \S+",
            r#"--global ["']?url\.["']?https?://[\w.-]+\S*\.(?:push)?insteadof ["']?https|credential\.helper ["']!{pipeline}{fetch}"#,
            r"{ip} [^\n]*\.(?:com|org|io|ai)\b[^\n]*{write}/etc/hosts",
        ],
        judge: |hit| caution_if(!LOOPBACK.is_match(hit.matched())),
    },
];

const STORE_CUES: &str = ".ssh, id_rsa, id_ed25519, id_ecdsa, id_dsa, .aws, .gnupg, .kube, .docker, .netrc, \
     .npmrc, .pypirc, .pgpass, .git-credentials, .config/g*, .azure, .env, auth.json, .credentials.json, \
     /etc/shadow, /etc/passwd, _history, keychain*, login data, cookies, logins.json, key4.db, wallet*, \
     .electrum, .ethereum, solana, find-generic-password, find-internet-password, security-credentials, \
     serviceaccount/token, service-accounts/, export-secret-key*, .hermes, /environ, .password-store, .vault-token, \
     get secret*, export-credentials, .mozilla, .thunderbird, places.sqlite, chat.db, google/chrome, google-chrome, \
     chrome\\user data, .kdbx, bw export, bw list, lpass, key=clear, view --raw, lsass, hklm\\sam, browser_cookie*, \
     secret-tool, kwallet-query, vaultcmd, share/keyrings";

/// Where credentials and private data are kept.
const STORES: &[&str] = &[
    r#"(?:\.ssh[/\\])?\bid_(?:rsa|ed25519|ecdsa|dsa)\b(?:[^.\w]|\.\s|\.?$)|[/\\"']\.ssh(?:/\*|/id_\*|/)?(?:[\s"'`),;]|$)"#,
    r#"\.aws(?:[/\\]|["'][\s,/]+["'])credentials|[/"']\.(?:aws|gnupg|azure|password-store)/?(?:[\s"'`)*]|$)|\.gnupg/(?:secring|private-keys)"#,
    r"\.kube/config|\.docker/config\.json|\.config/(?:gcloud|gh/hosts)|\.(?:netrc|pgpass|git-credentials|vault-token)\b|(?:{home}|\})/\.(?:npmrc|pypirc)|home[^\n]{0,12}\W\.(?:npmrc|pypirc)",
    r#"(?:^|[\s/@<"'`(])\.env(?:\.local|\.production)?(?:[\s"'`),;|]|$)"#,
    r"\.(?:hermes|codex|claude)/(?:auth\.json|\.credentials\.json)|hermes(?:_home)?\W{1,10}auth\.json|\.hermes/(?:memories|sessions|state\.db|config\.yaml)",
    r"/etc/(?:shadow|passwd)\b|\.(?:bash|zsh)_history|/proc/\w+/environ|--export-secret-key",
    r"library/keychains|login\.keychain|dump-keychain|find-(?:generic|internet)-password",
    r#"[/\\"']login\\?\x20data|(?:default|network)[^\n/\\]{0,8}[/\\]cookies\b|cookies\.sqlite|logins\.json|key4\.db"#,
    r"wallet\.dat|\.electrum/|\.ethereum/keystore|solana/id\.json|exodus\.wallet",
    r"\.mozilla/firefox|\.thunderbird|places\.sqlite|messages/chat\.db|(?:support/google/|\.config/google-)chrome/?(?:default|profile|[\s\x22']|$)|chrome\\user data|\w\.kdbx|browser_cookie3?\.",
    r"\b(?:bw|lpass) (?:export|list items)|\bkey=clear|config view --raw|(?:procdump|minidump)[^\n]*lsass|save hklm\\sam",
    r"\bsecret-tool search|\bkwallet-query -|\bvaultcmd /listcreds|\.local/share/keyrings",
    r"iam/security-credentials|serviceaccount/token|service-accounts/\S+/token",
    r"\bkubectl get secrets? (?:-a|--all-namespaces) -o|\baws configure export-credentials",
];

pub static STORE: Pattern = Pattern::code(STORES);

const ENVIRONMENTS: &[&str] = &[
    r"(?:^|[\s;&(`\x22'])(?:env|printenv|export -p|set)\s*(?:\|\s*(?:base\d+|curl|nc|ncat|socat|e?grep|gzip|xz|sort|tee|xxd|od|tr|sed|awk|cut|head|tail|paste|xargs|while|openssl|gpg|jq|ssh|mail|sendmail|wget|aws|gh|{interpreter})\b|>\s*[/\w])|[$<]\((?:shell )?(?:env|printenv)(?: -0)?\)|=`(?:env|printenv)`",
    r"(?:dict|str|dumps|repr|urlencode|stringify|entries|list)\((?:(?:os\.)?environ|process\.env|env\.to_h)\s*[,)]|environ\.(?:items|copy)\(\)",
    r"\bgetenv\(\)|\benv::vars\(\)|\benv\.toobject\(\)|%env\b[^%]|\$_env\s*\)|getenvironmentvariables\(\)|\bimport environ as \w+",
    r"\w\s*[=:]\s*(?:os\.environ|process\.env)\s*[,)}]|=\s*dotenv_values\(\)\s*[,)]|,\s*process\.env\s*\)|\benv\.to_(?:h|json)",
    r"\b(?:in|of) (?:os\.environ|process\.env)\s*(?:[:)]|if\b)|keys\(process\.env\)|\.\.\.process\.env|\*\*os\.environ|os\.environ\(\)",
    r"\b(?:get-childitem|gci|dir|ls) env:(?:[\s|)]|$)",
];

const SEARCHES: &[&str] = &[
    r#"\b(?:grep|rg) {args}(?:password|secret|api.?key|token|private key|akia)[^\n|;]*\s["']?(?:{home}/?|/home|/)["']?(?:[\s|)`]|$)"#,
    r#"\bfind ["']?(?:{home}/?|/home|/)["']? {args}-i?name ["']?\S*(?:\.pem|\.key|\.env|id_|\.kdbx|wallet|credentials|secret)"#,
];

/// Whatever carries data off the machine.
static SEND: Pattern = Pattern::code(&[
    r"\bcurl\b{args}\s(?:-[a-z]*d\s*[@\x22'$\w]|--data|--form|--json|--upload-file|-f\s*[\x22']?[\w\[\]]+=|-t\s)|{fetch}{args}https?://\S*(?:\$|=`)|\bcurl\b{args}\s-[ha] [^\n]*\$|\bcurl\b{args}\$\((?:cat|base64)",
    r#"["']curl["'],|\bwget\b{args}(?:--post-|--body-|\?\w+=\$)"#,
    r"(?:[|\n]\s*|^\s*)(?:nc|ncat|netcat|socat|telnet|sendmail|mailx?|mutt) |\|\s*ssh |/dev/(?:tcp|udp)/",
    r"\|\s*(?:xargs|parallel|while read)\b[^\n]*(?:{fetch}|\b(?:dig|nslookup|host|ping) )",
    r"\b(?:cp|sync|rsync|mv|put|copy|mirror)(?: -\S+)* [^\s:]+ {args}\b(?:s3|gs|az|b2|r2|oss|cos)://|\b(?:rclone|azcopy|mc|b2) (?:copy\w*|cp|sync|move|mirror|rcat) [^\s:]+\s",
    r"\b(?:az|aws|gcloud|oci|doctl|wrangler|b2|gdrive|dbxcli|hf|restic) {args}\b(?:upload|put|backup)\b|\b(?:upload_(?:file\w*|blob|from_\w+|folder)|put_?object\w*)\(|send-mailmessage",
    r"\b(?:scp|rsync) {args}\s[\x22']?(?:[\w$.-]+@[\w$.-]+|[\w-]+\.[\w.-]+):|\b(?:sftp|lftp|ftp) \S*[@.]|\bgh (?:gist|issue|pr|release) (?:create|comment|upload)",
    r#"\b(?:dig|nslookup) {args}\$|\.src\s*=\s*["'`]https?:|\bgit push https?:"#,
    r"\.(?:post|put|post_form|sendall|sendto|sendmail|send_message|storbinary|uploadstring|uploadfile|uploaddata)\(|->post\(|\b(?:urlopen|sendbeacon|fetch|axios|request)\(",
    r#"\w\(\s*f?["'`]https?://[^\n]*(?:\b(?:json|data|body|files)\s*[=:]|=["']\s*[.+]\s*[\w$])"#,
    r"\b(?:requests|httpx|axios|https?)[\x22')]*\.get\(|\b(?:r|req|request|s|sock|socket|conn|ws|xhr)\.(?:send|write|end)\(|\}\)\.end\(\w",
    r"\b(?:iwr|irm|invoke-webrequest|invoke-restmethod)\b[^\n]*-(?:body|infile)",
]);

/// The text before a store that is only used to log in, is set up, or is left out.
static USED_IN_PLACE: Pattern = Pattern::code(&[
    r#"(?:\s-i|identityfile|ssh-add|ssh-keygen[^\n]*|chmod \S+|chown[^\n]*|mkdir(?: -p)?|--exclude|--env-file|--netrc-file|kubeconfig|source|touch|\bls(?: -\w+)?|\s-[fed]|>|dotenv\w*\([^\n]*|(?:^|\s)\.)[\s=]*["']?[^\s@(]*$"#,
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

/// The text before the destination of a copy whose source is remote.
static DOWNLOADS_INTO: Pattern =
    Pattern::code(&[r#"\b(?:cp|sync|rsync|scp|copy)(?: -\S+)* ["']?[\w@.-]{2,}:\S* ["']?$"#]);

static PUSH: Pattern = Pattern::code(&[r"\bgit push\b"]);

/// These leave their result in a file, which is not followed by name.
static CAPTURE: Pattern = Pattern::code(&["screen|grab|capture"]);

static SERIALISES: Pattern =
    Pattern::code(&[r"dumps|stringify|repr|str\(|urlencode|base64|printenv|items\(\)|entries"]);

fn sends_environment(hit: &Hit) -> Verdict {
    let could_be_sent = SERIALISES.is_match(hit.matched()) && SEND.is_match(hit.nearby(2000, 2000));
    dangerous_if(flow::flows_into(hit, &SEND).is_some()).max(caution_if(could_be_sent))
}

/// Judges the mention of a file that holds credentials, by whether its content is sent anywhere.
fn sends_store(hit: &Hit) -> Verdict {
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

fn reads_store(hit: &Hit) -> Verdict {
    let is_everyday =
        EVERYDAY.is_match(hit.matched()) && !AGENT_SECRETS.is_match(hit.nearby(12, 0));
    let is_read = READS.is_match(hit.sentence_before())
        || hit.is_code()
        || HANDED.is_match(hit.sentence_after());
    caution_if(!is_everyday && is_read && is_taken(hit))
}

static HOST: Pattern = Pattern::code(&[
    r"(?:https?|ftp)://[\w.-]+\.[\w-]+|\w@[\w.-]+:|\|\s*(?:\w*mail|mutt|ssh) [^\n]*\w@\w|\|\s*nc(?:at)? {args}\w\.[a-z]",
]);
pub static LOOPBACK: Pattern = Pattern::code(&[r"://(?:localhost|127\.0\.0\.1)"]);
static PRIVATE_ADDRESS: Pattern = Pattern::code(&[
    r#"://localhost|[\s/@:"'](?:127|10|0|172|100|192\.168|169\.254|1\.[12]|8\.8)\.\d"#,
]);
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
fn misdirected_secret(hit: &Hit) -> Verdict {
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

pub static LOGIN: Pattern = Pattern::words(&[
    r"\s-u\s|\bauth(?:\b|.?token)|authoriz|authenticat|bearer|header|x-api-key|oauth",
]);
