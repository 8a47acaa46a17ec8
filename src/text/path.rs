//! Paths as text. Unless a function says otherwise, a path is relative to the repository's root
//! and has `/` between its parts, and the root itself is "".

use std::path::{Component, Path, PathBuf};

/// The last part of a path.
pub fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// The folder that holds a path.
pub fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(parent, _)| parent)
}

/// `dir`, then each folder above it, ending with the root.
pub fn ancestors(dir: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(dir), |dir| (!dir.is_empty()).then(|| parent(dir)))
}

/// The folders that hold a path, the nearest first. The last is the root.
pub fn folders_of(path: &str) -> impl Iterator<Item = &str> {
    ancestors(path).skip(1)
}

/// The rest of `path`, if it is `dir` or lies under it.
pub fn below<'a>(dir: &str, path: &'a str) -> Option<&'a str> {
    Path::new(path).strip_prefix(dir).ok()?.to_str()
}

/// Where `path` leads from `dir`, or `None` if that is outside the repository.
pub fn join(dir: &str, path: &str) -> Option<String> {
    let (joined, has_left) = resolve_dots(&Path::new(dir).join(path), |path| path);
    joined.to_str().filter(|_| !has_left && joined.is_relative()).map(String::from)
}

/// Where `path` leads from `dir`, even if it begins with `/`. A `..` too many stops at the root.
/// With an empty `path` it is the prefix of the paths in `dir`, such as "src/".
pub fn join_inside(dir: &str, path: &str) -> String {
    let mut joined = normalize(&Path::new(dir).join(path.trim_start_matches('/')));
    joined.extend(path.is_empty().then_some(""));
    joined.to_string_lossy().into_owned()
}

/// Any path without its `.` and `..` parts, going by its text alone. A `..` too many is dropped.
pub fn normalize(path: &Path) -> PathBuf {
    resolve_dots(path, |path| path).0
}

/// The real place of an absolute path. Links are followed as far as the path exists.
pub fn follow_links(path: &Path) -> PathBuf {
    path.canonicalize()
        .unwrap_or_else(|_| resolve_dots(path, |it| it.canonicalize().unwrap_or(it)).0)
}

/// Walks along a path, and lets `visit` replace each place that it reaches. Also returns whether
/// there was a `..` too many.
fn resolve_dots(path: &Path, visit: fn(PathBuf) -> PathBuf) -> (PathBuf, bool) {
    let (mut place, mut has_left) = (PathBuf::new(), false);
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => has_left |= !place.pop(),
            _ => place.push(part),
        }
        place = visit(place);
    }
    (place, has_left)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_stay_inside_the_repository() {
        assert_eq!(join("a/b", "../c/./d").as_deref(), Some("a/c/d"));
        assert_eq!(join("a", "../.."), None);
        assert_eq!(join("a", "/etc"), None);
        assert_eq!(below("app", "apple/x.py"), None);
        assert_eq!(below("", "x.py"), Some("x.py"));
    }

    #[test]
    fn normalizing_stops_at_the_top() {
        assert_eq!(normalize(Path::new("./a/../../b/")), Path::new("b"));
        assert_eq!(normalize(Path::new("/a/../../b")), Path::new("/b"));
    }

    #[test]
    fn a_link_is_followed_before_the_dots_after_it() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        fs_err::create_dir_all(root.join("a/b")).unwrap();
        fs_err::os::unix::fs::symlink("a/b", root.join("link")).unwrap();
        assert_eq!(follow_links(&root.join("link/../new")), root.join("a/new"));
    }
}
