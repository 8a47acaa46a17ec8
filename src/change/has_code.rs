//! Finds out whether a tree has any code at all.

use super::FileKind;
use super::formats::ContentKind;
use super::kind::by_path;
use crate::error::Result;
use crate::text;
use crate::workspace::{Repository, TreeId};

/// The most bytes of a file that are read. A larger file that may be code is taken for code.
const LARGEST_FILE: usize = 256 << 10;
/// The most files that are looked at. A larger tree is taken to have code.
const MOST_FILES: usize = 1000;

/// Whether any file of the tree is source or test code, and is not blank.
pub fn has_code(repository: &Repository, tree: &TreeId) -> Result<bool> {
    use ContentKind::{Script, Template};
    let paths = repository.list_tree(tree)?;
    if paths.len() > MOST_FILES {
        return Ok(true);
    }
    for path in paths {
        let is_code =
            |content| matches!(by_path(&path, content), FileKind::Source | FileKind::Test);
        if !is_code(Script) && !is_code(Template) {
            continue;
        }
        let text = repository.small_file_in(tree, &path, LARGEST_FILE)?.map(|it| text::decode(&it));
        if text.is_none_or(|it| !it.trim().is_empty() && is_code(ContentKind::of_text(Some(&it)))) {
            return Ok(true);
        }
    }
    tracing::debug!("the tree has no source and no tests");
    Ok(false)
}
