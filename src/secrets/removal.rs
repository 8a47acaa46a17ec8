//! Takes the values of copied files out of an agent's edits, before git stores them.
//!
//! A mark stands in each value's place. The scan objects to the mark as it would to the value, so
//! the edit goes back to its author, and no commit of an attempt holds the secret.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::{COPIED, Secret, copied, find, id_of, known};
use crate::error::Result;
use crate::limits::LARGEST_TEXT;
use crate::workspace::Workspace;

/// The start of a mark. The digits of the secret's id follow it.
const MARK: &str = "removed-secret-";

/// Replaces each copied value in the workspace's edited files by a mark.
pub fn remove_copied_values(workspace: &Workspace) -> Result<()> {
    if known::current().of_files().next().is_none() {
        return Ok(());
    }
    // The value in a larger file stays there, and the scan objects to it.
    for (path, text) in workspace.edited_texts(LARGEST_TEXT)? {
        let marked = with_marks(&text);
        if marked != text {
            workspace.replace_text(&path, &marked)?;
        }
    }
    Ok(())
}

fn with_marks(text: &str) -> String {
    let (mut marked, mut copied) = (String::new(), 0);
    for (range, secret) in find(text).into_iter().filter(|(_, it)| it.rule == COPIED) {
        if !text[range.clone()].starts_with(MARK) && range.end > copied {
            marked += &text[copied..range.start.max(copied)];
            marked += &secret.id.replace("id:", MARK);
            copied = range.end;
        }
    }
    marked + &text[copied..]
}

/// The marks in `text`, each as the secret that it stands for.
pub(super) fn marks(text: &str) -> Vec<(Range<usize>, Secret)> {
    static PATTERN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(&format!("{MARK}[0-9a-f]{{8}}")).expect("a valid pattern"));
    if !text.contains(MARK) {
        return Vec::new();
    }
    let known = known::current();
    let secret = |mark: &str| {
        let mut secrets = known.of_files().filter_map(copied::secret);
        let secret = secrets.find(|it| it.id.replace("id:", MARK) == mark);
        // A value that has been allowed since is no longer known, but its mark must still go.
        let mut secret =
            secret.unwrap_or(Secret::copied(id_of(mark), "a value of a copied file".into()));
        secret.description += &format!(", now replaced by the mark `{mark}`");
        secret
    };
    PATTERN.find_iter(text).map(|it| (it.range(), secret(it.as_str()))).collect()
}
