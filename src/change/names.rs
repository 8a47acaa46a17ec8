//! Lists of file and folder names.

use std::path::Path;

/// Whether one of the folders that hold the path has a listed name.
pub(super) fn is_under(path: &Path, folder_names: &str) -> bool {
    let mut folders = path.parent().into_iter().flatten();
    folders.any(|folder| is_listed(folder_names, &folder.to_string_lossy()))
}

/// `list` has words between spaces, in which `*` stands for anything. Compiling so many globs
/// would take longer than all the matching in a run.
pub(super) fn is_listed(list: &str, name: &str) -> bool {
    list.split_whitespace().any(|pattern| matches(pattern, name))
}

fn matches(pattern: &str, name: &str) -> bool {
    let Some((head, rest)) = pattern.split_once('*') else { return pattern == name };
    name.strip_prefix(head).is_some_and(|tail| {
        (0..=tail.len()).filter_map(|start| tail.get(start..)).any(|tail| matches(rest, tail))
    })
}
