//! Keys and passwords that are written into a skill.

use super::{Rule, caution_if};
use crate::scan::Verdict;
use crate::scan::context::Hit;
use crate::scan::pattern::{Dialect::Code, Pattern};
use crate::secret;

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
               xoxb-, xoxp-, xoxa-, aiza*, hf_, npm_, pypi-ag*, sg., hooks.slack.com, eyj*, :aa*, _v1_, shpat_, whsec_, gsk_, xai-, pplx-, dapi*, ya29., hvs., \
               ghr_, xapp-, gocspx-, tvly-, lin_api_, ntn_, nvapi-, age-secret-key-",
        // Any word that is long enough. The formats are those that `secret` knows.
        patterns: &[r"[\w.:/-]{20,}"],
        judge: |hit| caution_if(secret::holds_token(&hit.document.original[hit.at.clone()])),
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

fn random_value(hit: &Hit) -> Verdict {
    let at = hit.at.start + LABEL.find(hit.matched()).map_or(0, |label| label.end())..hit.at.end;
    let value = String::from_utf8_lossy(&hit.document.original[at]);
    caution_if(secret::looks_generated(&value))
}
