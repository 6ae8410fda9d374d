//! Takes credentials out of URLs before they are shown or stored.

use super::detect::split_user;
use super::names::hints_at_secret;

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

fn without_secret_queries(text: &str) -> String {
    let ends_url = |c: char| c.is_whitespace() || matches!(c, '`' | '"' | '\'' | '>' | '#');
    let mut clean = String::with_capacity(text.len());
    for word in text.split_inclusive(ends_url) {
        let url = word.trim_end_matches(ends_url);
        match url.split_once('?') {
            Some((address, query)) if url.contains("://") => {
                let kept: Vec<_> = query.split('&').filter(|pair| !may_be_secret(pair)).collect();
                let mark = if kept.is_empty() { "" } else { "?" };
                clean.extend([address, mark, &kept.join("&"), &word[url.len()..]]);
            }
            _ => clean.push_str(word),
        }
    }
    clean
}

fn may_be_secret(parameter: &str) -> bool {
    hints_at_secret(parameter.split('=').next().unwrap_or_default())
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
