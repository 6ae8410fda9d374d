//! Running a fleet: `diff`, `[enforce]`, `status`, the inventory and updates.

mod diff;
mod enforce;
mod inventory;
mod recall;
mod rollout;
mod status;
mod updates;

use crate::support::Sandbox;

/// Commits the project, which becomes a repository if need be, and gives the commit's id.
fn commit(sandbox: &Sandbox) -> String {
    let git = |line: &str| sandbox.finish(sandbox.tool("git").args(line.split(' '))).code(0).stdout;
    for line in ["init --quiet", "add --all", "commit --quiet --allow-empty --message change"] {
        git(line);
    }
    git("rev-parse HEAD").trim().to_owned()
}
