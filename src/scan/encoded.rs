//! Finds text that is stored as Base64 or hex, so that the rules can read it too.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD_NO_PAD;

/// Shorter runs are mostly names and paths, and too short to hold an attack.
const SHORTEST_RUN: usize = 24;

/// For each byte, whether it can be part of Base64, of hex, or of `\x41` escapes.
static IN_ALPHABET: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0;
    while byte < 128_u8 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'\\');
        byte += 1;
    }
    table
};

/// Each run that decodes to text, with its offset.
pub fn texts(bytes: &[u8]) -> impl Iterator<Item = (usize, Vec<u8>)> {
    let ends_run = |byte: &u8| !IN_ALPHABET[usize::from(*byte)];
    let mut start = 0;
    std::iter::from_fn(move || {
        loop {
            // Looking back from the end of a window skips most of ordinary text unread.
            if let Some(gap) = bytes.get(start..start + SHORTEST_RUN)?.iter().rposition(ends_run) {
                start += gap + 1;
                continue;
            }
            let run = bytes[start..].split(ends_run).next()?;
            let at = start;
            start += run.len();
            if let Some(text) = decode(run) {
                return Some((at, text));
            }
        }
    })
}

/// Decodes a run, if the result starts like text.
fn decode(run: &[u8]) -> Option<Vec<u8>> {
    let decoded = if run.starts_with(b"\\x") {
        let digits: Vec<u8> = run.iter().copied().filter(|byte| !b"\\x".contains(byte)).collect();
        const_hex::decode(digits).ok()?
    } else {
        let whole_groups = &run[..run.len() / 4 * 4];
        const_hex::decode(run)
            .or_else(|_| STANDARD_NO_PAD.decode(run))
            .or_else(|_| STANDARD_NO_PAD.decode(whole_groups))
            .ok()?
    };
    let is_text = |byte: &u8| byte.is_ascii_graphic() || byte.is_ascii_whitespace() || *byte == 0;
    if decoded.iter().take(SHORTEST_RUN).all(is_text) { Some(decoded) } else { None }
}
