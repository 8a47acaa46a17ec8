//! Matches names and paths against lists of simple globs, each written as one string with spaces
//! between its entries.
//!
//! In a list, `*` stands for anything within one part of a path. Patterns are matched by hand,
//! because compiling so many globs would take longer than all the matching in a run.

use super::path::{file_name, folders_of, parent};

/// Whether the list has this word, or the end of this path. `*.rb` matches `lib/a.rb` by its name,
/// and `.cargo/config` matches a path by its last two parts.
pub fn is_listed(list: &str, path: &str) -> bool {
    let name = file_name(path);
    let is_match = |pattern: &str| match pattern.rsplit_once('/') {
        Some((above, last)) => matches(last, name) && is_listed(above, parent(path)),
        None => matches(pattern, name),
    };
    // This runs for every path of a tree, and an unoptimised build takes many times as long with an
    // iterator. Most patterns are ruled out by their last character.
    let (bytes, last) = (list.as_bytes(), name.bytes().last().unwrap_or(b'*'));
    let (mut start, mut end, length) = (0, 0, bytes.len());
    while end <= length {
        if end == length || bytes[end] <= b' ' {
            let may_match = end > start && (bytes[end - 1] == last || bytes[end - 1] == b'*');
            if may_match && list.get(start..end).is_some_and(is_match) {
                return true;
            }
            start = end + 1;
        }
        end += 1;
    }
    false
}

/// Whether one of the folders that hold the path is listed.
pub fn is_under(path: &str, folders: &str) -> bool {
    folders_of(path).any(|folder| is_listed(folders, folder))
}

/// Whether what follows the last dot in the file's name is listed.
pub fn has_extension(path: &str, extensions: &str) -> bool {
    file_name(path).rsplit_once('.').is_some_and(|(_, extension)| is_listed(extensions, extension))
}

/// Whether `name` matches a pattern in which `*` stands for any text.
fn matches(pattern: &str, name: &str) -> bool {
    let Some((head, rest)) = pattern.split_once('*') else { return pattern == name };
    name.strip_prefix(head).is_some_and(|tail| {
        (0..=tail.len()).filter_map(|start| tail.get(start..)).any(|tail| matches(rest, tail))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_matches_the_last_parts_of_a_path() {
        assert!(is_listed("a.txt *_spec.rb", "lib/a_spec.rb"));
        assert!(!is_listed("test_*.py", "test_a/b.py"));
        assert!(is_listed(".cargo/config", "a/.cargo/config"));
        assert!(!is_listed(".cargo/config", "config"));
        assert!(is_under("app/src/androidTest/java/a/A.java", "src/*Test/java"));
        assert!(!is_under("src/a/SpeedTest/java/A.java", "src/*Test/java"));
        assert!(!has_extension("a.b/c", "c"));
    }
}
