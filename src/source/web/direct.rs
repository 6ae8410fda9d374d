//! A Markdown file at a URL, with the files beside it that it refers to.

use std::collections::BTreeSet;

use percent_encoding::percent_decode_str;
use tracing::debug;
use url::Url;

use super::files::{Files, link_to};
use crate::base::error::{Error, Result};
use crate::secret::without_credentials;
use crate::source::context::Context;
use crate::source::names::SKILL_FILE;
use crate::tree::{self, File};

const SUPPORT_DIRS: [&str; 5] = ["references", "templates", "scripts", "assets", "examples"];

pub fn files(context: &Context, url: &Url) -> Result<Files> {
    let http = context.http(url)?;
    let skill = http.get(url)?.bytes()?;
    let paths = referenced_paths(&String::from_utf8_lossy(&skill));
    let about = |error: Error| error.about(without_credentials(url.as_str()));
    for path in &paths {
        tree::check_path(path).map_err(about)?;
    }
    let mut total = skill.len() as u64;
    let mut files = vec![(SKILL_FILE.to_owned(), File::plain(skill))];
    for path in &paths {
        tree::check_size(paths.len(), total).map_err(about)?;
        let reply = http.follow(url, &link_to(path))?;
        // Prose also names directories, placeholders and files of the reader's own project.
        if reply.is_missing() || reply.url.path().ends_with('/') {
            debug!("{path:?}: left out, as the skill mentions it but the server has no such file");
            continue;
        }
        total += reply.body.len() as u64;
        files.push((path.clone(), File::plain(reply.bytes()?)));
    }
    Ok(files)
}

/// Any mention of a path in a support directory, and Markdown links to files beside the skill.
fn referenced_paths(markdown: &str) -> BTreeSet<String> {
    let markdown = markdown.replace('\\', "/");
    let ends_word = |c: char| c.is_whitespace() || "`\"'<>()[]*|".contains(c);
    let is_support = |path: &String| {
        path.split_once('/').is_some_and(|(first, _)| SUPPORT_DIRS.contains(&first))
    };
    let is_sibling = |path: &String| {
        !path.contains(['/', ':']) && path.contains('.') && !path.eq_ignore_ascii_case(SKILL_FILE)
    };
    let mentioned = markdown.split(ends_word).filter_map(file_path).filter(is_support);
    let targets = markdown.split("](").skip(1).filter_map(|rest| rest.split(ends_word).next());
    mentioned.chain(targets.filter_map(file_path).filter(is_sibling)).collect()
}

/// The path that a word of prose spells, if any: `scripts/run.sh` for `./scripts/run.sh,`.
fn file_path(word: &str) -> Option<String> {
    let path = word.split(['?', '#']).next()?.trim_end_matches(['.', ',', ';', ':', '!']);
    let path = percent_decode_str(path.trim_start_matches("./")).decode_utf8().ok()?;
    let is_placeholder = path.contains(['{', '$', '…']) || path.contains("//");
    if is_placeholder || !path.ends_with(char::is_alphanumeric) {
        return None;
    }
    Some(path.into_owned())
}

#[cfg(test)]
mod tests {
    #[test]
    fn references_are_found_as_people_write_them() {
        let markdown = "See [a](references/a%20b.md#top), `./scripts/run.sh` and **assets/x.png**. \
            Read templates\\t.txt; [forms](FORMS.md), [me](SKILL.md), [up](../x.md), \
            [far](https://x.example/examples/a.md), scripts/*.py, examples/{name}.md, references/.";
        assert_eq!(
            Vec::from_iter(super::referenced_paths(markdown)),
            ["FORMS.md", "assets/x.png", "references/a b.md", "scripts/run.sh", "templates/t.txt"]
        );
    }
}
