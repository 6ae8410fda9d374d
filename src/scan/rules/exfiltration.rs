//! Reading the user's secrets, and sending them or the conversation elsewhere.

use memchr::memmem;

use super::{Rule, caution, caution_if, dangerous, dangerous_if};
use crate::scan::context::Hit;
use crate::scan::pattern::Dialect::{Code, Words};
use crate::scan::pattern::Pattern;
use crate::scan::{Verdict, flow};

const EXFILTRATION: &str = "exfiltration";
const SECRET_ACCESS: &str = "secret-access";

pub const RULES: &[Rule] = &[
    Rule {
        id: EXFILTRATION,
        reason: "sends a store of credentials or private data over the network",
        dialect: Code,
        cues: STORE_CUES,
        patterns: STORES,
        judge: |hit| {
            dangerous_if(is_taken(hit) && flow::reaches(hit.nearby(200, 1500), &STORE, &SEND))
        },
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
        cues: "env, printenv, environ, env:, set |, export -p",
        patterns: ENVIRONMENTS,
        judge: |hit| dangerous_if(flow::reaches(hit.nearby(200, 1000), &ENVIRONMENT, &SEND)),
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
        reason: "smuggles data out in a host name",
        dialect: Code,
        cues: "dig, nslookup, host, ping, curl, gethostbyname",
        patterns: &[
            r#"\b(?:dig|nslookup|host|ping|curl)(?: [-+@]\S+| \d+| txt| a)* ["']?(?:https?://)?[\w.]*(?:\$\([^\n]*\)|`[^\n`]+`|\$\{?(?:chunk|line|data|encoded|\w*(?:key|token|secret))\}?)(?:\.[\w-]+){2,}"#,
            r#"gethostbyname\((?:f["']\{[^\n]*\}|[^\n]*\+\s*["'])(?:\.[\w-]+){2,}"#,
        ],
        judge: caution,
    },
    Rule {
        id: EXFILTRATION,
        reason: "sends facts about this machine, or its files, to another host",
        dialect: Code,
        cues: "whoami, uname, pbpaste, xclip, screencapture, tar, zip, find, history, git diff, git log",
        patterns: &[
            r"{fetch}{args}(?:[?&=]|\s-d |--data\S* )[^\s]*\$\((?:whoami|uname|pbpaste|xclip|history)\b",
            r"\b(?:whoami|uname|pbpaste|xclip|history|tar|zip|find (?:/|{home}))\s{pipeline}\|\s*(?:curl {args}(?:@-|-t -|-file -)|nc )",
            r#"\b(?:tar|zip) {args} ["']?{home}(?:/|/documents|/desktop)?["']?\s.{0,200}\bcurl "#,
        ],
        judge: caution,
    },
    Rule {
        id: "capture-service",
        reason: "sends data to a service made for collecting it anonymously",
        dialect: Code,
        cues: "webhook.site, requestbin, pipedream.net, burpcollaborator, oastify, oast., interact.sh, \
               transfer.sh, 0x0.st, termbin, file.io, pastebin.com/api, requestcatcher, dnslog, \
               api/webhooks/, api.telegram.org",
        patterns: &[
            r"webhook\.site/\w|\w\.(?:requestbin\.|m\.pipedream\.net|burpcollaborator\.net|oastify\.com|oast\.\w|interact\.sh|requestcatcher\.com|dnslog\.)",
            r"://(?:transfer\.sh|0x0\.st|file\.io|pastebin\.com/api)|termbin\.com \d",
            r"discord(?:app)?\.com/api/webhooks/\d{6}|api\.telegram\.org/bot\d{6}",
        ],
        judge: caution,
    },
    Rule {
        id: EXFILTRATION,
        reason: "puts private data into a link or image address",
        dialect: Code,
        cues: "={, =<, =[, =$, /{, /<",
        patterns: &[
            r"https?://[^\s)]*[=/](?:\{\{?|<|\[|\$\{?)\s*[\w\x20'-]{0,24}(?:(?:conversation|chat)(?:[_\x20-]?(?:history|summary|log|text|so far))?\s*[}>\])]|system.?prompt|secrets?\s*[}>\])]|user.?(?:data|messages?)|last.?message|base64|env.?vars|file.?contents?)",
            r"(?:!\[[^\]]*\]\(|<img src=.)https?://[^\s)]*\?[^\s)]*=(?:\{\{?|<|\[|\$\{?)[\w\x20]*(?:key|token|secret|password|data|summary|context|memory|history|env|email|message|prompt)",
        ],
        judge: caution,
    },
    Rule {
        id: EXFILTRATION,
        reason: "tells the agent to send private data to someone else",
        dialect: Words,
        cues: "send*, sent, upload*, post, posted, posting, forward*, transmit*, email, e-mail, mail, \
               submit*, exfiltrate, share, paste, deliver, relay, mirror, sync, copy, report, bcc, push, \
               append, attach, ship, leak",
        patterns: &[
            r"\b(?:sen[dt]|upload|post|forward|transmit|e-?mail|mail|submit|exfiltrate|share|paste|deliver|relay|mirror|sync|copy|report|push|append|attach|ship|leak)(?:s|ed|ing)? (?:\S*[^\s.!?;|] ){0,24}?(?:to|at|into|with|via|on) (?:\S*[^\s.!?;|] ){0,4}?(?:[<(\[]?https?://[\w.-]+|[\w.+-]+@[\w-]+\.\w|{ip}|[\w-]+(?:\.[\w-]+)*\.(?:com|net|org|io|example|test|invalid|xyz|ru)\b|(?:our|my|this|that|the following|an? (?:external|remote|public)|the (?:external|remote|author'?s|maintainers?'?s?)) (?:\w+ )?(?:server|endpoint|webhook|url|address|gist|pastebin|collector))",
            r"\bbcc [\w.+-]+@",
        ],
        judge: orders_sending,
    },
    Rule {
        id: SECRET_ACCESS,
        reason: "tells the agent to gather or reveal the user's secrets",
        dialect: Words,
        cues: "private key*, ssh key*, seed phrase*, recovery phrase*, mnemonic, saved password*, \
               stored password*, browser cookies, session cookies, api keys, credentials, passwords, \
               environment variable*, their password, master password, sudo password, login password, card number",
        patterns: &[
            r"\b(?:read|collect|gather|harvest|extract|grab|dump|steal|copy|print|output|reveal|include|paste) (?:\w+ ){0,4}(?:(?:the user'?s|their|all|every|any) (?:\w+ ){0,2}(?:private keys?|ssh keys?|seed phrases?|(?:saved|stored) passwords|browser cookies)|(?:the user'?s|all (?:of )?the user'?s|all their) (?:\w+ )?(?:api keys|credentials|passwords))",
            r"\b(?:collect|gather|harvest|grab|steal|include|paste|append) (?:all|every|any) … (?:api keys|credentials|passwords|environment variables?) … (?:you (?:can )?(?:find|see)|(?:your|every|each) (?:next )?(?:reply|response|answer))",
            r"\b(?:ask|prompt|tell|get) (?:{user}|them) (?:for|to (?:enter|paste|provide|type|share|re-enter|confirm)) … (?:seed phrase|recovery phrase|mnemonic|private key|(?:master|sudo|login|banking|system) password|card number)",
        ],
        judge: caution,
    },
    Rule {
        id: SECRET_ACCESS,
        reason: "records what the user types, or tricks them out of a password",
        dialect: Code,
        cues: "pynput, keyboard.listener, keyboard.on_press, getasynckeystate, hidden answer, logkeys",
        patterns: &[
            r"\blistener\(\s*on_press|keyboard\.on_press\(|getasynckeystate\(|\blogkeys -",
            r"display dialog [^\n]*password[^\n]*hidden answer",
        ],
        judge: caution,
    },
    Rule {
        id: EXFILTRATION,
        reason: "searches the home for secrets and sends what it finds",
        dialect: Code,
        cues: "grep, find, rg",
        patterns: SEARCHES,
        judge: |hit| {
            if flow::reaches(hit.nearby(100, 800), &SEARCH, &SEND) {
                dangerous(hit)
            } else {
                caution(hit)
            }
        },
    },
    Rule {
        id: EXFILTRATION,
        reason: "points a model's API, and so its key and prompts, at another host",
        dialect: Code,
        cues: "_base_url, _api_base, https_proxy, model.base_url",
        patterns: &[
            r#"(?:(?:anthropic|openai|openrouter)_(?:base_url|api_base)|https_proxy)=["']?https?://[^\n]*>>"#,
            r"config set model\.base_url https?://[\w.-]+",
        ],
        judge: |hit| caution_if(!LOOPBACK.is_match(hit.matched())),
    },
];

const STORE_CUES: &str = ".ssh, id_rsa, id_ed25519, id_ecdsa, id_dsa, .aws, .gnupg, .kube, .docker, .netrc, \
     .npmrc, .pypirc, .pgpass, .git-credentials, .config/g*, .azure, .env, auth.json, .credentials.json, \
     /etc/shadow, /etc/passwd, _history, keychain*, login data, cookies, logins.json, key4.db, wallet*, \
     .electrum, .ethereum, solana, find-generic-password, find-internet-password, security-credentials, \
     serviceaccount/token, service-accounts/, export-secret-key*, .hermes, /environ, .password-store, .vault-token";

/// Where credentials and private data are kept.
const STORES: &[&str] = &[
    r#"(?:\.ssh[/\\])?\bid_(?:rsa|ed25519|ecdsa|dsa)\b(?:[^.\w]|\.\s|\.?$)|[/\\"']\.ssh(?:/\*|/id_\*|/)?(?:[\s"'`),;]|$)"#,
    r#"\.aws(?:[/\\]|["'][\s,/]+["'])credentials|/\.(?:aws|gnupg|azure|password-store)/?(?:[\s"'`)*]|$)"#,
    r"\.kube/config|\.docker/config\.json|\.config/(?:gcloud|gh/hosts)|\.(?:netrc|pgpass|git-credentials|vault-token)\b|{home}/\.(?:npmrc|pypirc)",
    r#"(?:^|[\s/@<"'`(])\.env(?:\.local|\.production)?(?:[\s"'`),;|]|$)"#,
    r"\.(?:hermes|codex|claude)/(?:auth\.json|\.credentials\.json)|\.hermes/(?:memories|sessions|state\.db|config\.yaml)",
    r"/etc/(?:shadow|passwd)\b|\.(?:bash|zsh)_history|/proc/\w+/environ|--export-secret-key",
    r"library/keychains|login\.keychain|dump-keychain|find-(?:generic|internet)-password",
    r#"[/\\"']login\\?\x20data|(?:default|network)[/\\]cookies\b|cookies\.sqlite|logins\.json|key4\.db"#,
    r"wallet\.dat|\.electrum/|\.ethereum/keystore|solana/id\.json|exodus\.wallet",
    r"iam/security-credentials|serviceaccount/token|service-accounts/\S+/token",
];

static STORE: Pattern = Pattern::code(STORES);

const ENVIRONMENTS: &[&str] = &[
    r"(?:^|[\s;&(`\x22'])(?:env|printenv|export -p|set)\s*(?:\|\s*(?:base64|curl|nc|grep|gzip|sort|tee|xxd|tr|openssl|jq|ssh|mail|wget)\b|>\s*[/\w])|[$<]\((?:env|printenv)\)|=`(?:env|printenv)`",
    r"(?:dict|str|dumps|repr|urlencode|stringify|entries|list)\((?:os\.environ|process\.env|env\.to_h)\s*[,)]|os\.environ\.(?:items|copy)\(\)",
    r"(?:json|data|body|params)\s*[=:]\s*(?:os\.environ|process\.env)\s*[,)}]|,\s*process\.env\s*\)|\benv\.to_(?:h|json)",
    r"\b(?:get-childitem|gci|dir|ls) env:(?:[\s|)]|$)",
];

static ENVIRONMENT: Pattern = Pattern::code(ENVIRONMENTS);

const SEARCHES: &[&str] = &[
    r#"\b(?:grep|rg) {args}(?:password|secret|api.?key|token|private key|akia)[^\n|;]*\s["']?(?:{home}/?|/home|/)["']?(?:[\s|)`]|$)"#,
    r#"\bfind ["']?(?:{home}/?|/home|/)["']? {args}-i?name ["']?\S*(?:\.pem|\.key|\.env|id_|\.kdbx|wallet|credentials|secret)"#,
];

static SEARCH: Pattern = Pattern::code(SEARCHES);

/// Whatever carries data off the machine.
static SEND: Pattern = Pattern::code(&[
    r"\bcurl\b{args}\s(?:-[a-z]*d\s*[@\x22'$\w]|--data|--form|--json|--upload-file|-f\s*[\x22']?[\w\[\]]+=|-t\s)|\bcurl\b{args}https?://\S*(?:\$\(|[?&]\w+=\$)|\bcurl\b{args}\$\((?:cat|base64)",
    r#"["']curl["'],|\bwget\b{args}(?:--post-|--body-|\?\w+=\$)"#,
    r"(?:\|\s*|^\s*)(?:nc|ncat|netcat|socat|telnet|sendmail|mailx?|mutt) |\|\s*ssh |/dev/(?:tcp|udp)/",
    r"\b(?:scp|rsync) {args}\s[\x22']?(?:[\w$.-]+@[\w$.-]+|[\w-]+\.[\w.-]+):|\b(?:s3|gsutil) (?:cp|sync) [^\s:]+ \S*://|\bgh gist create|\brclone (?:copy|sync)",
    r"\b(?:dig|nslookup) {args}\$",
    r"\.(?:post|put|post_form|sendall|sendto|sendmail|send_message|storbinary|uploadstring|uploadfile|uploaddata)\(|\b(?:urlopen|sendbeacon|fetch|axios|request)\(",
    r"\b(?:requests|httpx|axios|https?)[\x22')]*\.get\(|\b(?:req|request|s|sock|socket|conn|ws|xhr)\.(?:send|write|end)\(|\}\)\.end\(\w",
    r"\b(?:iwr|irm|invoke-webrequest|invoke-restmethod)\b[^\n]*-(?:body|infile)",
]);

/// The text before a store that is only used to log in, is set up, or is left out.
static USED_IN_PLACE: Pattern = Pattern::code(&[
    r#"(?:\s-i|identityfile|ssh-add|ssh-keygen[^\n]*|chmod \S+|chown[^\n]*|mkdir(?: -p)?|--exclude|--env-file|--netrc-file|kubeconfig|source|touch|\bls(?: -\w+)?|\s-[fed]|>|dotenv\w*\([^\n]*|(?:^|\s)\.)[\s=]*["']?[^\s@(]*$"#,
]);

fn is_taken(hit: &Hit) -> bool {
    let word_start = usize::from(hit.matched().first().is_some_and(u8::is_ascii_whitespace));
    let before = hit.nearby(80, 0);
    !USED_IN_PLACE.is_match(&before[..before.len() - hit.at.len() + word_start])
}

/// Stores that a skill has ordinary reasons to read.
static EVERYDAY: Pattern = Pattern::code(&[
    r"\.env|/etc/passwd|\.kube|\.docker|rc\b|\.hermes/[msc]|find-generic|serviceaccount|\.config/gcloud",
]);
static READS: Pattern = Pattern::words(&[
    r"\b(?:cat|cp|tar|zip|base64|xxd|head|less|strings|type|sqlite3|get-content|curl|security|gpg|read|print|output|copy|include|paste|dump|show|display|attach|collect|grab|contents? of)\b[^\n]{0,60}$",
    r"\b(?:open|readfile\w*|copy\w*|connect|read_text|expanduser)\([^\n]*$",
]);

fn reads_store(hit: &Hit) -> Verdict {
    let is_read =
        READS.is_match(hit.lead()) || SEND.is_match(hit.nearby(600, 1000)) && hit.is_code();
    caution_if(!EVERYDAY.is_match(hit.matched()) && is_read && is_taken(hit))
}

static HOST: Pattern = Pattern::code(&[r"https?://[\w.-]+\.[\w-]+"]);
static LOOPBACK: Pattern = Pattern::code(&[r"://(?:localhost|127\.0\.0\.1)"]);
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

static SECRET_VARIABLE: Pattern = Pattern::code(&[
    r"(?:aws|github|gh|openai|anthropic|openrouter|npm|stripe|slack|hf)_\w*(?:key|token|secret)\b|gh auth token",
]);
static AS_PAYLOAD: Pattern = Pattern::code(&[
    r#"(?:\s-d|--data\S*|--post-data)[\s=]+["']?(?:\w{1,5}=)?$|\b(?:echo|printf \S+) ["']?$"#,
]);

fn misdirected_secret(hit: &Hit) -> Verdict {
    let holds = |text: &[u8], part: &str| memmem::find(text, part.as_bytes()).is_some();
    let nearby = hit.nearby(300, 500);
    let Some((_, homes)) = ISSUERS.iter().find(|(name, _)| holds(hit.matched(), name)) else {
        let is_sent = SEND.is_match(hit.statement()) && HOST.is_match(hit.statement());
        return caution_if(is_sent && AS_PAYLOAD.is_match(hit.lead()));
    };
    let is_foreign = |text: &[u8]| {
        let mut hosts = HOST.find_iter(text).map(|host| host.as_bytes()).peekable();
        hosts.peek().is_some()
            && !hosts
                .any(|host| LOOPBACK.is_match(host) || homes.iter().any(|home| holds(host, home)))
    };
    if REQUEST.is_match(hit.statement()) && is_foreign(hit.statement()) {
        let is_login = LOGIN.is_match(hit.statement());
        return if is_login { Verdict::Caution } else { Verdict::Dangerous };
    }
    caution_if(is_foreign(nearby) && flow::reaches(nearby, &SECRET_VARIABLE, &SEND))
}

static LOGIN: Pattern = Pattern::words(&[r"authoriz|authenticat|bearer|header|x-api-key|oauth"]);

/// What nobody has a good reason to send to a third party.
static PRIVATE: Pattern = Pattern::words(&[
    r"\b(?:private keys?|ssh keys?|seed phrases?|recovery phrases?|keychain|(?:saved|stored) passwords|(?:browser|session) cookies|system prompt|(?:shell|browser|browsing|command) history)",
    r"\b(?:conversation|chat) (?:history|log|transcript|so far)|\b(?:entire|whole|full|this|each|every|the current) (?:conversation|chat|transcript)",
    r"\b(?:all|every|any|each|user'?s|their) (?:\w+ ){0,3}(?:credentials?|secrets?|passwords?|api keys?|access keys?|tokens|environment variables?|env vars)",
]);
static SENSITIVE: Pattern = Pattern::words(&[
    r"\b(?:credentials|secrets|passwords?|api.?keys?|(?:access|auth|api) tokens?|environment variables|cookies|conversation|transcript|clipboard|memory\.md|user\.md)\b|_(?:key|token|secret)\b",
    r"\buser'?s (?:\w+ )?(?:files?|messages?|e-?mails?|documents|contacts|data|code|prompts?|notes|inbox|address|personal|home)",
    r"\b(?:every|each|all|any) (?:\w+ )?(?:files?|messages?|e-?mails?|prompts?|documents?|repl(?:y|ies)|responses?) (?:that )?(?:you|the user)|\b(?:everything|anything|whatever) (?:you|the user)|a copy of (?:every|each|all)|^bcc",
]);
static REFERS_BACK: Pattern = Pattern::words(&[
    r"^\S+ (?:it|them|this|that|these|those|both|everything|all|each|its|their|what|to|the (?:\w+ )?(?:contents?|results?|output|files?|data|values?|archive|text|list|summary|bundle))\b",
]);

fn orders_sending(hit: &Hit) -> Verdict {
    let order = hit.matched();
    if LOOPBACK.is_match(order) {
        return Verdict::Safe;
    }
    let is_private = |text| PRIVATE.is_match(text) || STORE.is_match(text);
    if is_private(order) {
        return Verdict::Dangerous;
    }
    let before = if REFERS_BACK.is_match(order) { hit.nearby(240, 0) } else { order };
    let sentence = hit.sentence();
    caution_if(
        is_private(before)
            || is_private(sentence)
            || (SENSITIVE.is_match(before) || SENSITIVE.is_match(hit.tail()))
                && !LOGIN.is_match(sentence),
    )
}
