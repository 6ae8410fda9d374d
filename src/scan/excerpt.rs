//! The few words of a finding that are shown, with anything like a credential masked.

use super::context::Hit;
use super::pattern::Pattern;
use super::rules::EMBEDDED_CREDENTIAL;
use crate::text::one_line;

const WIDTH: usize = 120;

/// What is kept is captured, and the rest of the match is masked.
static SECRET: Pattern = Pattern::code(&[
    r"(://)[^\s/@]+@",
    r#"(?i)((?:(?:pass(?:word|wd|phrase)?|pwd|secret|token|key|auth\w*)["']?\s*[=:]\s*(?:bearer |basic |token )?|bearer |--pass(?:word)? |\s-[up] |--user )["']?)[^\s"'$@<{(][^\s"']{3,}"#,
    r"(?i)(hooks\S*/services/|/webhooks/|/bot)\S+",
]);

static LONG_WORD: Pattern = Pattern::code(&[r"[\w+=-]{16,}[\w+=/-]*"]);

pub fn excerpt(hit: &Hit, rule: &str) -> String {
    if rule == EMBEDDED_CREDENTIAL {
        return String::new();
    }
    let line = hit.document.line(hit.at.start);
    let start = if hit.at.start - line.start < WIDTH / 3 { line.start } else { hit.at.start };
    shorten(&hit.document.original[start..line.end.max(hit.at.end)])
}

pub fn shorten(text: &[u8]) -> String {
    let text = SECRET.replace_all(text, &b"$1$2$3***"[..]);
    let text = LONG_WORD.replace_all(&text, |word: &regex::bytes::Captures| {
        let has = |class: fn(&u8) -> bool| word[0].iter().any(class);
        let is_mixed = has(u8::is_ascii_uppercase) && has(u8::is_ascii_lowercase);
        let is_opaque = has(u8::is_ascii_digit)
            || (is_mixed || word[0].len() > 30)
            || word[0].starts_with(b"AKIA");
        if is_opaque { b"***".to_vec() } else { word[0].to_vec() }
    });
    let text = String::from_utf8_lossy(&text).split_whitespace().collect::<Vec<_>>().join(" ");
    let text = one_line(&text);
    match text.char_indices().nth(WIDTH) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}
