//! Editing a file that Hermes also rewrites, without a lock and sometimes in place.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::flush::flush;
use super::paths::{check_writable, mount_of, parent, read_if_present};
use super::read;
use super::style::{self, FileStyle};
use super::write;
use crate::base::error::{Error, ErrorKind, IoContext, Result, if_present};

const ATTEMPTS: u32 = 40;
/// Time for a writer that has truncated the file to fill it again.
const PAUSE: Duration = Duration::from_millis(15);

/// Replaces the file's text with what `edit` makes of it; `None` on either side is no file or no
/// change. If another process writes meanwhile, `edit` runs again on what it wrote.
///
/// There are three ways to meet such a writer:
/// - It has truncated the file and not yet filled it, so `edit` fails. We pause and read again.
/// - It wrote before our swap, and we noticed. We start over from its text.
/// - It wrote just before our swap, so the swap took its file out. We edit that text, and swap
///   again.
pub fn edit_document(
    path: &Path,
    style: FileStyle,
    edit: impl Fn(Option<&str>) -> Result<Option<String>>,
) -> Result<()> {
    let target = link_target(path)?;
    let draft = draft_path(&target);
    let mut base = Base::read(&target)?;
    // What `target` holds unless somebody writes: the base, or our last attempt if that is in place.
    let mut expected = base.text.clone();
    let mut failures = 0;
    for _ in 0..ATTEMPTS {
        let text = match edit(base.text.as_deref()) {
            Ok(text) => text.or_else(|| base.text.clone()),
            Err(error) if failures == ATTEMPTS / 2 => return Err(error),
            Err(_) => {
                failures += 1;
                std::thread::sleep(PAUSE);
                let base_is_in_place = base.text == expected;
                base = base.read_again(&target)?;
                if base_is_in_place {
                    expected.clone_from(&base.text);
                }
                continue;
            }
        };
        let Some(text) = text.filter(|text| Some(text) != expected.as_ref()) else {
            return Ok(());
        };
        let outcome = replace(&target, &draft, &text, expected.as_deref(), style);
        write::remove(&draft)?;
        match outcome? {
            Outcome::Done => return flush(&[parent(&target)]),
            Outcome::ChangedBeforeSwap => {
                base = Base::read(&target)?;
                expected = base.text.clone();
            }
            Outcome::SwappedOut(theirs) => {
                base = theirs;
                expected = Some(text);
            }
        }
    }
    Err(Error::new(format!("{} keeps changing while it is being edited", path.display()))
        .of_kind(ErrorKind::Busy)
        .help("wait for the other program to finish, and run again"))
}

/// Removes what a crash in [`edit_document`] may have left.
pub fn discard_draft(path: &Path) -> Result<()> {
    write::remove(&draft_path(&link_target(path)?))
}

/// The text to edit. The open file still shows a slow writer's bytes once it has lost its name.
struct Base {
    file: Option<File>,
    text: Option<String>,
}

impl Base {
    fn read(path: &Path) -> Result<Self> {
        let file = if_present(read::open(path)).cannot("read", path)?;
        let base = Self { file, text: None }.read_again(path)?;
        // An empty file is valid YAML, and is also what a writer that truncates leaves at first.
        if base.text.as_deref() == Some("") {
            std::thread::sleep(PAUSE);
            return base.read_again(path);
        }
        Ok(base)
    }

    fn read_again(self, path: &Path) -> Result<Self> {
        let read = |mut file: &File| {
            std::io::Seek::rewind(&mut file)?;
            std::io::read_to_string(file)
        };
        let text = self.file.as_ref().map(read).transpose().cannot("read", path)?;
        Ok(Self { text, ..self })
    }
}

enum Outcome {
    Done,
    /// Somebody wrote first, and their file is in place.
    ChangedBeforeSwap,
    /// Somebody wrote between our last look and our swap, and this is what came out.
    SwappedOut(Base),
}

/// Puts `text` in the place of `target`, provided that `target` still holds `expected`.
fn replace(
    target: &Path,
    draft: &Path,
    text: &str,
    expected: Option<&str>,
    style: FileStyle,
) -> Result<Outcome> {
    let old = if_present(target.metadata()).cannot("read", target)?;
    let can_rename = write_draft(target, draft, text, old.as_ref(), style)?;
    if read_if_present(target)?.as_deref() != expected {
        return Ok(Outcome::ChangedBeforeSwap);
    }
    if expected.is_none() {
        let placed = write::rename_if_free(draft, target)?;
        return Ok(if placed { Outcome::Done } else { Outcome::ChangedBeforeSwap });
    }
    if !can_rename {
        write::overwrite(target, text.as_bytes())?;
    } else if write::exchange(draft, target)? {
        let swapped_out = Base::read(draft)?;
        if swapped_out.text.as_deref() != expected {
            return Ok(Outcome::SwappedOut(swapped_out));
        }
    } else {
        write::rename(draft, target)?;
    }
    Ok(Outcome::Done)
}

/// Returns false where the file can only be written in place: it is a mount of its own, its
/// directory is closed to us, or a new file could not be given its owner.
fn write_draft(
    target: &Path,
    draft: &Path,
    text: &str,
    old: Option<&fs::Metadata>,
    style: FileStyle,
) -> Result<bool> {
    let dir = parent(target);
    if old.is_some() && (check_writable(dir).is_err() || mount_of(target)? != mount_of(dir)?) {
        return Ok(false);
    }
    write::remove(draft)?;
    let style = if old.is_some() { style.private() } else { style };
    let file = write::create_file(draft, text.as_bytes(), false, style)?;
    if let Some(old) = old {
        if style::take_owner(&file, old).is_err() {
            return Ok(false);
        }
        file.set_permissions(old.permissions()).cannot("write", draft)?;
    }
    flush(&[draft])?;
    Ok(true)
}

/// Where the links from `path` end, even if no file is there yet.
fn link_target(path: &Path) -> Result<PathBuf> {
    if_present(path.metadata()).cannot("read", path)?; // Refuses a loop of links.
    let mut target = path.to_owned();
    while let Ok(next) = target.read_link() {
        target = parent(&target).join(next);
    }
    Ok(target)
}

fn draft_path(target: &Path) -> PathBuf {
    let name = target.file_name().unwrap_or_default().display();
    target.with_file_name(format!(".{name}.hermesctl-draft"))
}
