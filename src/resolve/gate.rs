//! Which sources may be asked, and which scan verdicts may be installed.

use std::collections::HashSet;

use glob::Pattern;

use super::content::Content;
use super::pins::Pins;
use crate::base::error::{Error, ErrorKind, Flag, Result};
use crate::manifest::{Manifest, Policy};
use crate::repo::lockfile::PinnedTree;
use crate::resource::{Desired, Package, PackageKind};
use crate::scan::{self, Verdict};
use crate::source::{Remote, Trust, matches_source};

const FINDINGS_SHOWN: usize = 12;

pub fn is_listed_as_trusted(policy: &Policy, spelling: &str, remote: &Remote) -> bool {
    matches_source(&policy.trusted_sources, spelling, remote)
}

pub fn trust(policy: &Policy, spelling: &str, remote: &Remote) -> Trust {
    let is_raised = is_listed_as_trusted(policy, spelling, remote);
    remote.trust().max(if is_raised { Trust::Trusted } else { Trust::Community })
}

pub fn check_source(policy: &Policy, spelling: &str, remote: &Remote) -> Result<()> {
    if policy.allow_sources.as_ref().is_none_or(|allowed| matches_source(allowed, spelling, remote))
    {
        return Ok(());
    }
    let source = remote.identifier();
    Err(Error::new(format!("`policy.allow_sources` does not allow {source}"))
        .of_kind(ErrorKind::Refused)
        .help(format!("choose another source, or add {source:?} to `allow_sources`")))
}

/// Whether any source that starts with the parts of `prefix` could be allowed.
pub fn allows_some_of(policy: &Policy, prefix: &str) -> bool {
    let prefix = prefix.to_lowercase();
    let could_match = |glob: &Pattern| {
        let parts = glob.as_str().split('/').take_while(|part| *part != "**");
        let mut pairs = parts.zip(prefix.split('/'));
        pairs.all(|(glob, part)| Pattern::new(glob).is_ok_and(|glob| glob.matches(part)))
    };
    policy.allow_sources.as_ref().is_none_or(|allowed| allowed.iter().any(could_match))
}

pub fn check_allowed(manifest: &Manifest) -> Result<()> {
    let mut reported = HashSet::new();
    Error::all(manifest.all_packages().filter_map(|package| {
        let error = check_source(&manifest.policy, &package.spelling, package.remote()?).err()?;
        reported.insert(error.to_string()).then(|| package.blame(error))
    }))
}

/// Goes by the lock's verdicts, so a waiver that leaves the manifest lapses at once.
pub fn check_verdicts(
    manifest: &Manifest,
    pins: &Pins,
    desired: &Desired,
    content: &Content,
) -> Result<()> {
    let mut refusals = Vec::new();
    let mut reported = HashSet::new();
    for (package, pin) in pins.iter().filter(|(package, _)| package.kind != PackageKind::Plugin) {
        // What is denied is never installed, and must not keep its own recall from running.
        let is_denied = |tree: &&PinnedTree| {
            let source = package.remote().map(Remote::identifier);
            desired.deny.covers(
                &package.address(&tree.key),
                &tree.facts().name,
                source.as_deref(),
                &[tree.digest, tree.unpatched()],
            )
        };
        for tree in pin.trees.iter().filter(|tree| desired.deny.is_empty() || !is_denied(tree)) {
            // A lock from which the verdict was cut vouches for nothing.
            let verdict = tree.verdict.unwrap_or(Verdict::Dangerous);
            if let Some(remote) = package.remote()
                && verdict != Verdict::Safe
            {
                let trust = trust(&manifest.policy, &package.spelling, remote);
                let is_reviewed = package.options.reviewed.get(&tree.key) == Some(&tree.digest);
                let passes = match verdict {
                    Verdict::Dangerous => is_reviewed && manifest.policy.waive_dangerous,
                    _ => is_reviewed || trust == Trust::Trusted,
                };
                if !passes && trust != Trust::Builtin && reported.insert((&tree.key, tree.digest)) {
                    refusals.push(refusal(package, tree, verdict, trust, content));
                }
            }
        }
    }
    Error::all(refusals)
}

fn refusal(
    package: &Package,
    tree: &PinnedTree,
    verdict: Verdict,
    trust: Trust,
    content: &Content,
) -> Error {
    let (key, digest) = (&tree.key, tree.digest);
    let mut message =
        format!("the scan judges `{key}` {}, and its source is {}", verdict.name(), trust.name());
    if package.options.reviewed.get(key).is_some_and(|reviewed| *reviewed != digest) {
        message.push_str("; it has changed since it was reviewed");
    }
    let findings = content.cached(&digest).ok().flatten().map(|tree| scan::scan(&tree).findings);
    let findings = findings.unwrap_or_default();
    for finding in findings.iter().take(FINDINGS_SHOWN) {
        message.push_str(format!("\n{finding}\n    {}", finding.excerpt).trim_end());
    }
    if findings.len() > FINDINGS_SHOWN {
        let more = findings.len() - FINDINGS_SHOWN;
        message.push_str(&format!("\nand {more} more, which `hermesctl audit` shows"));
    }
    let mut help = match package.kind {
        PackageKind::Collection => format!(
            "leave it out with `except`, or read it and add to the collection:\nreviewed.{key:?} = \"{digest}\""
        ),
        _ => {
            format!("if you have read it and accept it, add to the skill:\nreviewed = \"{digest}\"")
        }
    };
    if verdict == Verdict::Dangerous {
        help.push_str("\nand to `[policy]`:\nwaive_dangerous = true");
    }
    let flag = Flag {
        package: package.label(),
        skill: key.clone(),
        digest: Some(digest.to_string()),
        is_dangerous: verdict == Verdict::Dangerous,
    };
    package.blame(Error::new(message).of_kind(ErrorKind::Refused).help(help).flagging(flag))
}
