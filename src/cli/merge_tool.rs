//! Has a person settle one file, in git's merge tool or else in their editor. Both work on a copy,
//! so markers never reach a home.

use std::path::Path;
use std::process::Command;

use crate::base::error::{Error, IoContext, Result};
use crate::fs;
use crate::repo::git::Git;
use crate::tree::merge::{Conflict, has_markers};

/// The file as they saved it. `None` if they did not change it.
pub fn settle(conflict: &Conflict, marked: &str) -> Result<Option<Vec<u8>>> {
    let scratch = fs::scratch_dir()?;
    let name =
        Path::new(conflict.path).file_name().and_then(|name| name.to_str()).unwrap_or("file");
    let (git, path) = (Git::in_dir(scratch.path()), scratch.path().join(name));
    git.run(&["init", "--quiet"])?;
    let mut command = if git.run(&["config", "merge.tool"]).is_ok() {
        stage_versions(&git, name, conflict)?;
        git.with_setting("mergetool.keepBackup", "false").command(&["mergetool", "--no-prompt"])
    } else {
        // Git's own order is GIT_EDITOR, core.editor, VISUAL and EDITOR, each a shell command.
        let editor = git.run(&["var", "GIT_EDITOR"]).map_err(|error| error.help("set EDITOR"))?;
        let mut command = Command::new("sh");
        command.arg("-c").arg(format!("{editor} \"$@\"")).arg(&editor).arg(&path);
        command
    };
    fs::save(&path, marked.as_bytes())?;
    let status =
        command.stdout(std::io::stderr()).status().cannot("run", Path::new("the editor"))?;

    let saved = fs::read(&path).cannot("read", &path)?;
    if saved == marked.as_bytes() {
        return Ok(None);
    }
    let problem = if !status.success() {
        "the editor failed"
    } else if has_markers(&String::from_utf8_lossy(&saved)) {
        "it still has conflict markers"
    } else {
        return Ok(Some(saved));
    };
    let kept = scratch.keep().join(name);
    Err(Error::new(problem)
        .about(conflict.path)
        .help(format!("what you saved is kept in {}", kept.display())))
}

/// Makes the file one that is in conflict in the scratch repository, as `git mergetool` expects.
fn stage_versions(git: &Git, name: &str, conflict: &Conflict) -> Result<()> {
    let (path, mut entries) = (git.dir.join(name), String::new());
    for (stage, file) in [(1, conflict.base), (2, conflict.ours), (3, conflict.theirs)] {
        if let Some(file) = file {
            fs::save(&path, &file.bytes)?;
            let blob = git.run(&["hash-object", "-w", "--no-filters", "--", name])?;
            entries += &format!("100644 {blob} {stage}\t{name}\0");
        }
    }
    let list = git.dir.join(".git/entries");
    fs::save(&list, entries.as_bytes())?;
    let mut command = git.command(&["update-index", "-z", "--index-info"]);
    command.stdin(fs::open(&list).cannot("read", &list)?);
    if command.status().cannot("run", Path::new("git"))?.success() {
        Ok(())
    } else {
        Err(Error::new("git could not stage the conflict")
            .help("unset `merge.tool`, to use an editor"))
    }
}
