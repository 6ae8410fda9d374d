//! Finds text that is stored as Base64 or hex, so that the rules can read it too.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD_NO_PAD;

/// Shorter runs are mostly names and paths, and too short to hold an attack.
const SHORTEST: usize = 24;

static IS_DIGIT: [bool; 256] = {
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
    let is_other = |byte: &u8| !IS_DIGIT[usize::from(*byte)];
    let mut start = 0;
    std::iter::from_fn(move || {
        loop {
            // Looking back from the end of a window skips most of ordinary text unread.
            if let Some(gap) = bytes.get(start..start + SHORTEST)?.iter().rposition(is_other) {
                start += gap + 1;
                continue;
            }
            let run = bytes[start..].split(is_other).next()?;
            let at = start;
            start += run.len();
            if let Some(text) = decode(run) {
                return Some((at, text));
            }
        }
    })
}

fn decode(run: &[u8]) -> Option<Vec<u8>> {
    let decoded = if run.starts_with(b"\\x") {
        let digits: Vec<u8> = run.iter().copied().filter(|byte| !b"\\x".contains(byte)).collect();
        hex::decode(digits).ok()?
    } else {
        let whole_groups = &run[..run.len() / 4 * 4];
        let base64 =
            |_| STANDARD_NO_PAD.decode(run).or_else(|_| STANDARD_NO_PAD.decode(whole_groups));
        hex::decode(run).or_else(base64).ok()?
    };
    let is_text = |byte: &u8| byte.is_ascii_graphic() || byte.is_ascii_whitespace() || *byte == 0;
    decoded.iter().take(SHORTEST).all(is_text).then_some(decoded)
}
