//! The few words of a finding that are shown, with anything like a credential masked.

use super::pattern::Pattern;
use crate::base::text::one_line;

const WIDTH: usize = 120;

/// Places where a value is a credential, however it looks.
static LABELLED: Pattern = Pattern::code(&[
    r"://([^\s/@]+)@",
    r#"(?i)(?:(?:pass(?:word|wd|phrase)?|pwd|secret|token|key|auth\w*)["']?\s*[=:]\s*(?:bearer |basic |token )?|bearer |--pass(?:word)? |\s-[up] |--user )["']?([^\s"'$@<{(][^\s"']{3,})"#,
    r"(?i)(?:hooks\S*/services/|/webhooks/|/bot\d|\bakia|\bgh[posu]_|\bsk-|\bxox.-|_live_|glpat-)(\S+)",
]);

static LONG_WORD: Pattern = Pattern::code(&[r"[\w+=/-]{16,}"]);

/// The part of `line` around the offset `at`.
pub fn excerpt(line: &[u8], at: usize) -> String {
    let mut masked = line.to_vec();
    let labelled =
        LABELLED.captures_iter(line).filter_map(|all| all.iter().skip(1).flatten().next());
    for secret in
        labelled.chain(LONG_WORD.find_iter(line).filter(|word| is_opaque(word.as_bytes())))
    {
        masked[secret.range()].fill(b'*');
    }
    let earliest = at.saturating_sub(WIDTH / 3);
    let start = masked[..earliest].iter().rposition(u8::is_ascii_whitespace);
    let start = start.filter(|start| at - start < WIDTH / 2).unwrap_or(earliest);
    let mut shown = masked.split_off(start);
    shown.dedup_by(|a, b| a == b && matches!(a, b'*' | b' '));
    let mut shown = one_line(String::from_utf8_lossy(&shown).trim());
    if let Some((end, _)) = shown.char_indices().nth(WIDTH) {
        shown.replace_range(end.., "…");
    }
    shown
}

/// Not a name or a path that a person would write.
fn is_opaque(word: &[u8]) -> bool {
    let longest = word.split(|byte| b"/_-".contains(byte)).map(<[u8]>::len).max().unwrap_or(0);
    let has = |class: fn(&u8) -> bool| word.iter().any(class);
    longest >= 24 || has(u8::is_ascii_digit) && (longest >= 16 || has(u8::is_ascii_uppercase))
}
