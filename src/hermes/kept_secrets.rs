//! The comments in a `.env` that hold secrets which an apply took out of use. No other file of a
//! home is meant for secrets, and Hermes reads no comment.

use super::dotenv::DotEnv;
use crate::base::text::without_bom;

/// How long a comment stays.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lifetime {
    /// Until a person deletes it.
    Indefinite,
    /// Until the secret in that place is rotated again.
    OneRotation,
}

/// It holds a secret, so it has no `Debug`.
pub struct KeptSecret {
    /// Where it was, such as `mcp.docs.env.DB_PASS`.
    pub place: String,
    pub value: String,
    pub lifetime: Lifetime,
}

impl KeptSecret {
    /// All of its comment but the value: `# hermesctl kept env.KEY: `.
    fn label(&self) -> String {
        let word = match self.lifetime {
            Lifetime::Indefinite => "kept",
            Lifetime::OneRotation => "rotated",
        };
        format!("# hermesctl {word} {}: ", escape(&self.place))
    }
}

/// Adds a comment for each secret at the end of the file, unless it is there already.
pub fn add(env: &mut DotEnv, secrets: &[KeptSecret]) {
    let text = env.render();
    let body = without_bom(&text);
    let bom = &text[..text.len() - body.len()];
    let newline = if body.contains("\r\n") { "\r\n" } else { "\n" };
    let mut lines: Vec<String> = body.split_inclusive('\n').map(str::to_owned).collect();
    for secret in secrets {
        let label = secret.label();
        let comment = format!("{label}{}{newline}", escape(&secret.value));
        let earlier = match secret.lifetime {
            Lifetime::Indefinite => lines.iter_mut().find(|line| **line == comment),
            Lifetime::OneRotation => lines.iter_mut().find(|line| line.starts_with(&label)),
        };
        if let Some(earlier) = earlier {
            *earlier = comment;
            continue;
        }
        if let Some(last) = lines.last_mut()
            && !last.ends_with('\n')
        {
            last.push_str(newline);
        }
        lines.push(comment);
    }
    *env = DotEnv::parse(&format!("{bom}{}", lines.concat()));
}

/// Spells `text` as the inside of a JSON string, on one line and with no quote of either kind.
/// For python-dotenv, a quote in a comment would close one that an earlier line left open.
fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if c == '\\' {
            escaped.push_str("\\\\");
        } else if c == '\n' {
            escaped.push_str("\\n");
        } else if matches!(c, '"' | '\'') || c.is_control() || (c.is_whitespace() && c != ' ') {
            escaped.push_str(&format!("\\u{:04x}", u32::from(c)));
        } else {
            escaped.push(c);
        }
    }
    escaped
}
