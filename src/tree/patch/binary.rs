//! Binary patches are encoded and applied by libgit2. Unlike diffy, it stops inflating at the
//! declared size, and checks that the old content is the expected one.

use diffy::binary::{BinaryBlock, BinaryBlockKind, BinaryPatch};
use git2::{Diff, DiffOptions, FileMode, ObjectType, Odb, Oid, Repository};

use super::error::stale;
use crate::base::error::Result;
use crate::tree::{File, check_size};

/// A file's section of a patch, from its `GIT binary patch` line on.
pub fn create(old: &[u8], new: &[u8]) -> String {
    let mut options = DiffOptions::new();
    options.show_binary(true).force_binary(true);
    let patch = git2::Patch::from_buffers(old, None, new, None, Some(&mut options))
        .and_then(|mut patch| patch.to_buf())
        .expect("comparing two buffers needs only memory");
    let patch = String::from_utf8_lossy(&patch);
    patch.split_inclusive('\n').skip_while(|line| !line.starts_with("GIT binary patch")).collect()
}

/// Git's id for the content, which `git apply` needs for a binary file. All zeros for no file.
pub fn blob_id(file: Option<&File>) -> String {
    let id = file.and_then(|file| Oid::hash_object(ObjectType::Blob, &file.bytes).ok());
    id.map_or_else(|| "0".repeat(40), |id| id.to_string())
}

pub fn apply(old: &[u8], patch: &BinaryPatch) -> Result<Vec<u8>> {
    let failed = || stale("the binary patch does not apply");
    let BinaryPatch::Full { forward, reverse } = patch else { return Err(failed()) };
    check_size(1, forward.data.size.max(reverse.data.size))?;
    let header = b"diff --git a/f b/f\nindex 1111111..2222222 100644\nGIT binary patch\n";
    apply_in_memory(old, &[&header[..], &block(forward), &block(reverse)].concat())
        .map_err(|_| failed())
}

fn block(block: &BinaryBlock) -> Vec<u8> {
    let kind = match block.kind {
        BinaryBlockKind::Literal => "literal",
        BinaryBlockKind::Delta => "delta",
    };
    let heading = format!("{kind} {}\n", block.data.size);
    [heading.as_bytes(), block.data.data.trim_ascii_end(), b"\n\n"].concat()
}

/// libgit2 applies patches only to repositories, so this makes one with a single file, `f`.
fn apply_in_memory(old: &[u8], patch: &[u8]) -> Result<Vec<u8>, git2::Error> {
    let objects = Odb::new()?;
    objects.add_new_mempack_backend(1)?;
    let repository = Repository::from_odb(objects)?;
    let mut tree = repository.treebuilder(None)?;
    tree.insert("f", repository.blob(old)?, FileMode::Blob.into())?;
    let tree = repository.find_tree(tree.write()?)?;
    let patched = repository.apply_to_tree(&tree, &Diff::from_buffer(patch)?, None)?;
    let file = patched.get(0).ok_or_else(|| git2::Error::from_str("the file is gone"))?;
    Ok(repository.find_blob(file.id)?.content().to_vec())
}
