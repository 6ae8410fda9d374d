//! Turns the spelling of a source into a [`Source`]. It looks at nothing but the text.

use url::Url;

use super::git::{Layout, Location};
use super::names::{SKILL_FILE, is_slug, join};
use super::remote::{Remote, Source};
use super::version;
use crate::base::error::{Error, Result};
use crate::base::text;
use crate::secret::without_credentials;
use crate::tree;

const HELP_FORMS: &str = "write `./dir`, `owner/repo/dir`, a git URL, `official/…`, `clawhub/…` or \
                     another form from docs/sources.md";

const HELP_LINKS: &str = "`hermesctl add` turns a link to a skill into a source";
const HELP_PASSWORDS: &str = "check the host, and percent-encode any `/`, `?` or `#` in a password";

impl Source {
    /// Exactly this directory of a git repository.
    pub fn in_repository(url: &str, dir: &str, git_ref: &str) -> Self {
        let (url, dir, git_ref) = (url.to_owned(), dir.to_owned(), Some(git_ref.to_owned()));
        Self::Remote(Remote::Git(Location { url, dir, git_ref, layout: Layout::Exact }))
    }

    pub fn parse(spelling: &str, path: Option<&str>, git_ref: Option<&str>) -> Result<Self> {
        let spelling = spelling.trim();
        let mut source = parse_spelling(spelling)?;
        let refuse = |key: &str, help: &str| {
            let shown = without_credentials(spelling);
            Err(Error::new(format!("the source `{shown}` takes no `{key}`")).help(help))
        };
        match (&mut source, path) {
            (_, None) => {}
            (Self::Remote(Remote::Git(location)), Some(path)) => {
                location.dir = join(&location.dir, &directory(path)?);
            }
            (Self::Local(_), _) => return refuse("path", "write the whole path in `source`"),
            _ => return refuse("path", "remove it: only git sources have directories"),
        }
        match (&mut source, git_ref) {
            (_, None) => {}
            (source, Some(range)) if version::range_in(range).is_some() => match source {
                Self::Remote(Remote::Git(location)) => location.git_ref = Some(range.to_owned()),
                _ => return refuse("version", "remove it: only git sources have tags"),
            },
            (Self::Remote(Remote::Git(Location { git_ref: slot, .. })), Some(name))
            | (Self::Remote(Remote::ClawHub { version: slot, .. }), Some(name)) => {
                *slot = Some(checked_ref(name)?);
            }
            (Self::Local(_), _) => {
                return refuse("ref", "remove it, or name the repository by a `file://` URL");
            }
            _ => return refuse("ref", "remove it: the lock pins this source by its content"),
        }
        Ok(source)
    }
}

fn parse_spelling(spelling: &str) -> Result<Source> {
    let first = spelling.split('/').next().unwrap_or_default();
    if matches!(first, "." | ".." | "~") || spelling.starts_with('/') || first.starts_with("${") {
        return Ok(Source::Local(spelling.to_owned()));
    }
    if spelling == "builtin" {
        return Ok(Source::Builtin);
    }
    if spelling.is_empty() {
        return Err(Error::new("the source is empty").help(HELP_FORMS));
    }
    let remote = if spelling.starts_with('-') || spelling.contains(char::is_control) {
        Err(invalid(spelling, "it starts with `-` or holds a control character"))
    } else if let Some(url) = spelling.strip_prefix("well-known:") {
        parse_well_known(url)
    } else if let Some((scheme, rest)) = spelling.split_once("://") {
        parse_url(spelling, &scheme.to_ascii_lowercase(), rest)
    } else if first.contains(':') {
        parse_scp_like(spelling)
    } else {
        parse_prefixed(spelling)
    };
    remote.map(Source::Remote)
}

fn invalid(spelling: &str, reason: &str) -> Error {
    Error::new(format!("`{}` is not a source: {reason}", without_credentials(spelling)))
        .help(HELP_FORMS)
}

/// A spelling without a scheme, such as `official/pdf` or `owner/repo/dir`.
fn parse_prefixed(spelling: &str) -> Result<Remote> {
    let (first, rest) = spelling.split_once('/').unwrap_or((spelling, ""));
    let rest = rest.trim_end_matches('/');
    let expected = |form: &str| invalid(spelling, &format!("the form is `{first}/{form}`"));
    match first {
        "official" => Ok(Remote::Git(Location::catalogue(Layout::Official, directory(rest)?))),
        "bundled" => Ok(Remote::Git(Location::catalogue(Layout::Bundled, directory(rest)?))),
        "skills-sh" | "skills.sh" => {
            parse_github(rest, Layout::SkillsSh)?.ok_or_else(|| expected("owner/repo/skill"))
        }
        "clawhub" => parse_clawhub(rest).ok_or_else(|| expected("[@owner/]slug")),
        "lobehub" if is_slug(rest) => Ok(Remote::LobeHub(rest.to_owned())),
        "lobehub" => Err(expected("id")),
        "browse-sh" if rest.contains('/') && rest.split('/').all(is_slug) => {
            Ok(Remote::BrowseSh(rest.to_owned()))
        }
        "browse-sh" => Err(expected("site/task")),
        _ if first.starts_with('@') => parse_clawhub(spelling)
            .ok_or_else(|| invalid(spelling, "the form is `clawhub/@owner/slug`")),
        _ if rest.is_empty() => Err(invalid(spelling, "a name alone does not say where it is")
            .help(match text::nearest(first, ["builtin"]) {
                Some(word) => format!("did you mean `{word}`?"),
                None => format!(
                    "write `./{first}` for a directory, or find it with `hermesctl search {first}`"
                ),
            })),
        _ => parse_github(spelling, Layout::Tap)?
            .ok_or_else(|| invalid(spelling, "it is not `owner/repo` on GitHub")),
    }
}

fn parse_clawhub(name: &str) -> Option<Remote> {
    let (owner, slug) = match name.strip_prefix('@') {
        Some(rest) => {
            let (owner, slug) = rest.split_once('/')?;
            (Some(owner), slug)
        }
        None => (None, name),
    };
    if !is_slug(slug) || !owner.is_none_or(is_slug) {
        return None;
    }
    Some(Remote::ClawHub { owner: owner.map(str::to_owned), slug: slug.to_owned(), version: None })
}

/// `owner/repo[/dir]`, or `None` if the text does not have that form.
fn parse_github(path: &str, layout: Layout) -> Result<Option<Remote>> {
    let mut parts = path.splitn(3, '/');
    let owner = parts.next().unwrap_or_default();
    let repo = parts.next().unwrap_or_default();
    let repo = repo.strip_suffix(".git").unwrap_or(repo);
    if !is_slug(owner) || owner.contains('.') || !is_slug(repo) {
        return Ok(None);
    }
    let url = format!("https://github.com/{owner}/{repo}.git");
    let dir = directory(parts.next().unwrap_or_default())?;
    Ok(Some(Remote::Git(Location { url, dir, git_ref: None, layout })))
}

fn parse_url(spelling: &str, scheme: &str, rest: &str) -> Result<Remote> {
    let rest = rest.trim_end_matches('/');
    let transport = scheme.strip_prefix("git+").unwrap_or(scheme);
    if !matches!(transport, "http" | "https" | "ssh" | "git" | "file") {
        let error = invalid(spelling, "its scheme is not http(s), ssh, git or file");
        return Err(if scheme == "hermes" { error.help(HELP_LINKS) } else { error });
    }
    if matches!(scheme, "http" | "https") && !rest.ends_with(".git") {
        return parse_web_url(spelling);
    }
    let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
    if (authority.is_empty() && transport != "file") || path.is_empty() {
        return Err(invalid(spelling, "it needs a host and a path"));
    }
    if transport != "file" && Url::parse(&format!("{transport}://{authority}")).is_err() {
        return Err(invalid(spelling, "its host or port is not valid").help(HELP_PASSWORDS));
    }
    git_remote(spelling, authority, path, format!("{transport}://{rest}"))
}

/// `user@host:path`, as `scp` and git read it.
fn parse_scp_like(spelling: &str) -> Result<Remote> {
    match spelling.split_once(':') {
        Some((authority, path))
            if authority.contains('@') && !path.is_empty() && !path.starts_with(':') =>
        {
            git_remote(spelling, authority, path, spelling.trim_end_matches('/').to_owned())
        }
        // The text is not repeated: it may be `user:password@host`, which no URL rule would clean.
        _ => {
            Err(Error::new("a source with `:` must be a URL or `user@host:path`").help(HELP_FORMS))
        }
    }
}

fn git_remote(spelling: &str, authority: &str, path: &str, url: String) -> Result<Remote> {
    let host = authority.rsplit('@').next().unwrap_or_default();
    if [authority, host, path].iter().any(|part| part.starts_with('-')) {
        return Err(invalid(spelling, "git would read a part of it as an option"));
    }
    // git would take what precedes these for the host, while trust goes by what follows the `@`.
    let user = authority.rsplit_once('@').map_or("", |(user, _)| user);
    if authority.contains(['?', '#', '\\'])
        || (!url.starts_with("http") && user.contains(['%', '[']))
    {
        return Err(invalid(spelling, "its host is ambiguous").help(HELP_PASSWORDS));
    }
    if path.contains(['?', '#']) {
        return Err(invalid(spelling, "a git URL has no `?` or `#` part")
            .help("give the directory as `path`, and the branch, tag or commit as `ref`"));
    }
    if has_dot_part(host) || has_dot_part(path) {
        return Err(invalid(spelling, "its path has a `.` or `..` part"));
    }
    Ok(Remote::Git(Location { url, dir: String::new(), git_ref: None, layout: Layout::Exact }))
}

/// An http(s) URL that does not end in `.git`: a site's index, a GitHub page or a Markdown file.
fn parse_web_url(spelling: &str) -> Result<Remote> {
    let mut url = web_url(spelling)?;
    let path = url.path().trim_matches('/');
    if url.path().contains("/.well-known/") {
        return parse_well_known(spelling);
    }
    if url.host_str() == Some("github.com") {
        match path.split('/').collect::<Vec<_>>()[..] {
            [_, _] => {
                url.set_path(&format!("{path}.git"));
                return parse_url(spelling, "git+https", &url[url::Position::BeforeUsername..]);
            }
            [_, _, "tree" | "blob", ..] => {
                return Err(invalid(spelling, "it is a page about a repository").help(HELP_LINKS));
            }
            _ => {}
        }
    }
    if !path.to_ascii_lowercase().ends_with(".md") {
        return Err(invalid(spelling, "the URL ends in neither `.git` nor `.md`")
            .help("put `git+` before the URL of a repository, or `well-known:` before a site's"));
    }
    url.set_path(&format!("/{path}"));
    url.set_fragment(None);
    Ok(Remote::Url(url))
}

/// `…/<name>`, `…/<name>/SKILL.md` or `…/index.json#<name>`.
fn parse_well_known(spelling: &str) -> Result<Remote> {
    let mut index = web_url(spelling)?;
    let path = index.path().trim_end_matches('/');
    let skill = path.strip_suffix(SKILL_FILE).map_or(path, |dir| dir.trim_end_matches('/'));
    let (base, name) = match skill.rsplit_once('/').unwrap_or_default() {
        (base, "index.json") => (base, index.fragment().unwrap_or_default()),
        other => other,
    };
    if !is_slug(name) || !base.contains("/.well-known/") {
        return Err(invalid(spelling, "it names no skill in a site's index")
            .help("write `well-known:https://HOST/.well-known/skills/NAME`"));
    }
    let name = name.to_owned();
    index.set_path(&format!("{base}/index.json"));
    index.set_fragment(None);
    Ok(Remote::WellKnown { index, name })
}

fn web_url(spelling: &str) -> Result<Url> {
    let url = Url::parse(spelling).map_err(|cause| invalid(spelling, &cause.to_string()))?;
    if !matches!(url.scheme(), "http" | "https") {
        return Err(invalid(spelling, "it is not an http(s) URL"));
    }
    let address = spelling.split(['?', '#']).next().unwrap_or_default();
    if has_dot_part(address) || url.host_str().is_some_and(has_dot_part) {
        return Err(invalid(spelling, "its path has a `.` or `..` part"));
    }
    Ok(url)
}

/// Whether a server would read a part of this URL path as `.` or `..`, which could slip a policy.
fn has_dot_part(path: &str) -> bool {
    let decoded = percent_encoding::percent_decode_str(path).decode_utf8_lossy();
    decoded.split(['/', '\\']).any(|part| matches!(part, "." | ".."))
}

/// A directory in a repository, with no slash at either end. The root is empty.
pub fn directory(path: &str) -> Result<String> {
    let mut parts: Vec<_> = path.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
    parts.pop_if(|last| *last == SKILL_FILE);
    let dir = parts.join("/");
    if dir.starts_with('-') || dir.contains(char::is_control) {
        return Err(Error::new(format!("the path `{path}` is not allowed"))
            .help("use a path with no leading `-` and no control character"));
    }
    if !dir.is_empty() {
        tree::check_path(&dir)?;
    }
    Ok(dir)
}

/// Applies the rules of `git check-ref-format`, and refuses what would read as an option or refspec.
fn checked_ref(name: &str) -> Result<String> {
    let is_bad_part =
        |part: &str| part.is_empty() || part.starts_with('.') || part.ends_with(".lock");
    let is_bad = name.starts_with(['-', '+'])
        || name.ends_with('.')
        || name == "@"
        || name.contains("..")
        || name.contains("@{")
        || name.contains(|c: char| c.is_control() || " ~^:?*[\\".contains(c))
        || name.split('/').any(is_bad_part);
    if is_bad {
        return Err(Error::new(format!("`{name}` is not a valid `ref`"))
            .help("give one branch, tag, commit or version, such as `main` or `v1.2`"));
    }
    Ok(name.to_owned())
}

#[cfg(test)]
mod tests;
