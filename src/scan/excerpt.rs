//! The few words of a finding that are shown, with anything like a credential masked.

use crate::base::text::one_line;
use crate::secret;

const WIDTH: usize = 120;

/// The part of `line` around the offset `at`.
pub fn excerpt(line: &[u8], at: usize) -> String {
    let mut masked = line.to_vec();
    for secret in secret::doubtful_ranges(line) {
        masked[secret].fill(b'*');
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
