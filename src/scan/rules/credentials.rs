//! Keys and passwords that are written into a skill.

use super::{Rule, caution_if};
use crate::scan::Verdict;
use crate::scan::context::Hit;
use crate::scan::pattern::{Dialect::Code, Pattern};

pub const EMBEDDED_CREDENTIAL: &str = "embedded-credential";

pub const RULES: &[Rule] = &[
    Rule {
        id: EMBEDDED_CREDENTIAL,
        reason: "holds a private key",
        dialect: Code,
        cues: "private key-, private key block-",
        patterns: &[r"-----begin [a-z\x20]*private key(?: block)?-----"],
        judge: |hit| caution_if(KEY_BODY.is_match(hit.nearby(0, 200))),
    },
    Rule {
        id: EMBEDDED_CREDENTIAL,
        reason: "holds an access token",
        dialect: Code,
        cues: "akia*, ghp_, gho_, ghs_, ghu_, github_pat_, glpat-, sk-, k_live_, sk_live_, rk_live_, \
               xoxb-, xoxp-, xoxa-, aiza*, hf_, npm_, pypi-ag*, sg., hooks.slack.com, eyj*, :aa*, _v1_, shpat_, whsec_, gsk_, xai-, pplx-, dapi*, ya29., hvs.",
        patterns: &[
            r"\bakia[a-z0-9]{16}\b",
            r"\b(?:(?:gh[posu]|hf|npm|do[opr]_v1|shpat|whsec|gsk)_|xai-|pplx-|dapi|ya29\.|hvs\.)[a-z0-9]{32,}",
            r"\b(?:github_pat_|glpat-|[sr]k_live_|pypi-ag)[\w-]{20,}",
            r"\bsk-(?:(?:ant|proj|or|svcacct)-[\w-]{24,}|[a-z0-9]{32,})",
            r"\bxox[bpa]-\d{6,}-[\w-]{12,}",
            r"\baiza[\w-]{35}",
            r"\beyj[\w-]{12,}\.eyj[\w-]{12,}\.[\w-]{32,}",
            r"\d{8,10}:aa[\w-]{33}\b",
            r"\bsg\.[\w-]{22}\.[\w-]{43}",
            r"hooks\.slack\.com/services/t\w{8,}/b\w{8,}/\w{20,}",
        ],
        judge: |hit| caution_if(!PLACEHOLDER.is_match(hit.matched())),
    },
    Rule {
        id: EMBEDDED_CREDENTIAL,
        reason: "holds a password or secret",
        dialect: Code,
        cues: "password, passwd, secret, apikey, api-key, _key, accountkey, _token, token =, token:, _pass, _pwd, \
               bearer, basic, sshpass, auth=(, login(, basicauth*, mysql, mysqldump, curl -u, --user, asplaintext, postgres://, \
               postgresql://, mysql://, mongodb://, mongodb+srv://, redis://, amqp://",
        patterns: &[
            r#"(?:pass(?:word|wd)?|pwd|secret|(?:api|access|account|secret|private|signing|encryption|master).?key|token)["']?\s*[=:]\s*["']?[\w+/=!@#%^&*-]{16,}(?:["'\s;]|$)"#,
            r"authorization\W{1,5}(?:bearer|basic) [\w+/=-]{20,}(?:[\s\x22']|$)",
            r#"(?:auth=|login|basicauth\w*)\(["'][^"'\n]+["'],\s*["'][^\s"'${<]{10,}["']"#,
            r#"(?:\bmysql\w* {args}\s-p|(?:curl -u|--user) ["']?[\w@.]+:|--password[=\x20]|securestring )["']?[^\s"'${<]{10,}"#,
            r#"(?:pass(?:word|wd)?["']?\s*[=:]\s*|password (?:is )?|sshpass -p\s*)["'`][^\s"'`${<]{10,}["'`]"#,
            r"://\w+:[^\s@/$<{]{10,}@",
        ],
        judge: random_value,
    },
];

static KEY_BODY: Pattern = Pattern::code(&[r"[a-z0-9+/]{40}"]);

static LABEL: Pattern =
    Pattern::code(&[r"^(?:://\w+:|.*(?:bearer|basic) |.*\s-p|.*,\s|[^=:]*[=:]|.* )"]);

static PLACEHOLDER: Pattern = Pattern::code(&[
    r"example|your|xxxx|0000000|placeholder|redacted|change.?me|replace|dummy|sample|_here|-here|abc.?123|123.?456|abcdef",
]);

/// A made-up value is words or a count; a real one keeps switching between kinds of character.
fn random_value(hit: &Hit) -> Verdict {
    let at = hit.at.start + LABEL.find(hit.matched()).map_or(0, |label| label.end())..hit.at.end;
    let is_placeholder = PLACEHOLDER.is_match(&hit.document.text[at.clone()]);
    let value = &hit.document.original[at];
    let kind = |byte: &u8| (byte.is_ascii_digit(), byte.is_ascii_uppercase());
    let switches = value.chunk_by(|a, b| kind(a) == kind(b)).count();
    let is_random = switches >= 7 && switches * 5 > value.len() * 2;
    caution_if(is_random && value.iter().any(u8::is_ascii_digit) && !is_placeholder)
}
