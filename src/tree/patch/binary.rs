//! Binary patches are applied by libgit2, which checks that the old content is the expected one.

use diffy::binary::{BinaryBlock, BinaryBlockKind, BinaryPatch};
use git2::{Diff, FileMode, Odb, Repository};

use super::stale;
use crate::base::error::Result;
use crate::tree::check_size;

pub fn apply(old: &[u8], patch: &BinaryPatch) -> Result<Vec<u8>> {
    let failed = || stale("the binary patch does not apply");
    let BinaryPatch::Full { forward, reverse } = patch else { return Err(failed()) };
    check_size(1, forward.data.size.max(reverse.data.size))?;
    let header = b"diff --git a/f b/f\nindex 1111111..2222222 100644\nGIT binary patch\n";
    in_memory(old, &[&header[..], &block(forward), &block(reverse)].concat()).map_err(|_| failed())
}

fn block(block: &BinaryBlock) -> Vec<u8> {
    let kind = match block.kind {
        BinaryBlockKind::Literal => "literal",
        BinaryBlockKind::Delta => "delta",
    };
    let heading = format!("{kind} {}\n", block.data.size);
    [heading.as_bytes(), block.data.data.trim_ascii_end(), b"\n\n"].concat()
}

fn in_memory(old: &[u8], patch: &[u8]) -> Result<Vec<u8>, git2::Error> {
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
