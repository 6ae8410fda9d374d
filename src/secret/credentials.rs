//! Takes credentials out of URLs before they are shown or stored.

/// Removes passwords, tokens and signatures from every URL in `text`. An SSH user name stays.
pub fn without_credentials(text: &str) -> String {
    let mut clean = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, after)) = rest.split_once("://") {
        clean.push_str(before);
        clean.push_str("://");
        let scheme = before.rsplit(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or_default();
        let (user, after) = split_user(after);
        if let Some(user) = user
            && scheme.eq_ignore_ascii_case("ssh")
        {
            clean.extend(user.split(':').take(1).chain(["@"]));
        }
        rest = after;
    }
    clean.push_str(rest);
    if clean.contains('?') && clean.contains("://") {
        without_secret_queries(&clean)
    } else {
        clean
    }
}

/// Splits what follows `://` after its `user:password@`.
fn split_user(text: &str) -> (Option<&str>, &str) {
    let word = text.split(char::is_whitespace).next().unwrap_or_default();
    let authority = word.split(['/', '?', '#']).next().unwrap_or_default();
    // People paste passwords with a `/` in them, which then look like a port that is no number.
    let host = authority.rsplit(['@', ']']).next().unwrap_or_default();
    let has_false_port = host.split_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_err());
    match if has_false_port { word } else { authority }.rfind('@') {
        Some(at) => (Some(&text[..at]), &text[at + 1..]),
        None => (None, text),
    }
}

fn without_secret_queries(text: &str) -> String {
    let ends_url = |c: char| c.is_whitespace() || matches!(c, '`' | '"' | '\'' | '>' | '#');
    let words = text.split_inclusive(ends_url).map(|word| {
        let url = word.trim_end_matches(ends_url);
        let Some((address, query)) = url.split_once('?').filter(|_| url.contains("://")) else {
            return word.to_owned();
        };
        let kept: Vec<_> = query.split('&').filter(|pair| !is_secret(pair)).collect();
        let mark = if kept.is_empty() { "" } else { "?" };
        format!("{address}{mark}{}{}", kept.join("&"), &word[url.len()..])
    });
    words.collect()
}

fn is_secret(pair: &str) -> bool {
    const HINTS: [&str; 9] =
        ["token", "key", "secret", "sig", "pass", "pwd", "auth", "credential", "jwt"];
    let name = pair.split('=').next().unwrap_or_default().to_ascii_lowercase();
    name == "code" || HINTS.iter().any(|hint| name.contains(hint))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_go_and_the_rest_stays() {
        for (text, clean) in [
            ("https://me:TOKEN@host/x.git", "https://host/x.git"),
            ("git+HTTPS://TOKEN@host:8/x", "git+HTTPS://host:8/x"),
            ("https://me:TO/K@EN@host/x.git", "https://host/x.git"),
            ("ssh://git:TOKEN@host/x", "ssh://git@host/x"),
            ("at 'http://a:b@x/' and http://c@y.", "at 'http://x/' and http://y."),
            ("`https://h/a.md?ref=v1&private_token=T` is", "`https://h/a.md?ref=v1` is"),
            ("https://h/a.md?X-Amz-Signature=T#top", "https://h/a.md#top"),
        ] {
            assert_eq!(without_credentials(text), clean);
        }
        for text in ["git@host:x.git", "https://h:80/@me/a.md", "http://[::1]/@x", "why?key=1"] {
            assert_eq!(without_credentials(text), text);
        }
    }
}
