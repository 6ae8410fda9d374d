//! Secrets that say what they are: tokens of published formats, and private keys.

use super::finding::{Confidence, Finding, Form, run_length, runs};
use crate::secret::shape::starts_with_any_case;

struct Format {
    /// In lower case; any case matches. The scanner has a cue for each, in `rules/credentials.rs`.
    prefixes: &'static [&'static str],
    /// What the rest may hold beside letters and digits.
    extra: &'static [u8],
    /// The least length of the rest.
    length: usize,
    /// The least number of dots in the rest.
    dots: usize,
}

const FORMATS: &[Format] = &[
    Format { prefixes: &["akia"], extra: b"", length: 16, dots: 0 },
    Format {
        prefixes: &[
            "ghp_",
            "gho_",
            "ghs_",
            "ghu_",
            "ghr_",
            "hf_",
            "npm_",
            "doo_v1_",
            "dop_v1_",
            "dor_v1_",
            "shpat_",
            "whsec_",
            "gsk_",
            "xai-",
            "pplx-",
            "dapi",
            "sk-",
            "lin_api_",
            "ntn_",
            "age-secret-key-",
        ],
        extra: b"",
        length: 32,
        dots: 0,
    },
    Format {
        prefixes: &[
            "github_pat_",
            "glpat-",
            "sk_live_",
            "rk_live_",
            "pypi-ag",
            "xoxb-",
            "xoxp-",
            "xoxa-",
            "xapp-",
        ],
        extra: b"_-",
        length: 20,
        dots: 0,
    },
    Format {
        prefixes: &["sk-ant-", "sk-proj-", "sk-or-", "sk-svcacct-", "gocspx-", "tvly-", "nvapi-"],
        extra: b"_-",
        length: 24,
        dots: 0,
    },
    Format { prefixes: &["aiza", "ya29.", "hvs."], extra: b"_-", length: 32, dots: 0 },
    // A JSON web token, and SendGrid's key.
    Format { prefixes: &["eyj"], extra: b"_-.", length: 60, dots: 2 },
    Format { prefixes: &["sg."], extra: b"_-.", length: 66, dots: 1 },
    Format { prefixes: &["hooks.slack.com/services/"], extra: b"/", length: 40, dots: 0 },
];

/// Shorter tokens are mostly examples, but may be real ones that were cut short.
const SHORTEST_FRAGMENT: usize = 8;

pub fn find(text: &str, found: &mut Vec<Finding>) {
    find_telegram_tokens(text, found);
    let mut judged_until = 0;
    for word in runs(text, b"") {
        let rest = &text.as_bytes()[word.start..];
        if word.start < judged_until || rest.len() < SHORTEST_FRAGMENT {
            continue;
        }
        let initial = rest[0].to_ascii_lowercase();
        for format in FORMATS {
            let Some(prefix) = format.prefixes.iter().find(|prefix| {
                prefix.as_bytes()[0] == initial && starts_with_any_case(rest, prefix)
            }) else {
                continue;
            };
            let start = word.start + prefix.len();
            let end = start + run_length(&rest[prefix.len()..], format.extra);
            if end - start >= format.length {
                judged_until = judged_until.max(end);
            }
            let body = text[start..end].trim_end_matches('.');
            let range = word.start..start + body.len();
            let is_words = !body.contains(|c: char| c.is_ascii_digit() || c.is_ascii_uppercase());
            if body.len() >= format.length && body.matches('.').count() >= format.dots && !is_words
            {
                found.push(Finding::new(range, Form::Token, Confidence::Sure));
            } else if body.len() >= SHORTEST_FRAGMENT {
                found.push(Finding::new(range, Form::Token, Confidence::Faint));
            }
        }
    }
}

/// A bot's number, `:AA`, and 33 more characters.
fn find_telegram_tokens(text: &str, found: &mut Vec<Finding>) {
    let bytes = text.as_bytes();
    for (colon, _) in text.match_indices(":AA") {
        let digits = bytes[..colon].iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
        let length = run_length(&bytes[colon + 1..], b"_-");
        if digits >= 8 && length >= 35 {
            let range = colon - digits..colon + 1 + length;
            found.push(Finding::new(range, Form::Token, Confidence::Sure));
        }
    }
}

/// Each line of a key in PEM format is a finding of its own. So a diff keeps its lines, and a
/// command that is put between `BEGIN` and `END` stays in sight.
pub fn find_private_keys(text: &str, found: &mut Vec<Finding>) {
    const BEGIN: &str = "-----BEGIN ";
    const FULL_LINE: usize = 40;
    for (begin, _) in text.match_indices(BEGIN) {
        let Some((title, rest)) = text[begin + BEGIN.len()..].split_once("-----") else { continue };
        if !title.contains("PRIVATE KEY") {
            continue;
        }
        let offset = text.len() - rest.len();
        let body = rest.split("-----").next().unwrap_or_default();
        let mut follows_full_line = false;
        for line in runs(body, b"+/=") {
            let is_full = line.len() >= FULL_LINE;
            if is_full || follows_full_line {
                let range = offset + line.start..offset + line.end;
                found.push(Finding::new(range, Form::PrivateKey, Confidence::Sure));
            }
            follows_full_line = is_full;
        }
    }
}
