//! Searches a tree that is not checked out.

use std::io::{self, Read};

use super::git::fields;
use super::{Entry, Repository, TreeId};
use crate::error::{Error, Result};
use crate::text;

impl Repository {
    /// The path of every file in the tree.
    pub fn list_tree(&self, tree: &TreeId) -> Result<Vec<String>> {
        let listing = self.git.run(&["ls-tree", "-r", "-z", "--name-only", &tree.0])?;
        Ok(fields(&listing).map(|path| String::from_utf8_lossy(path).into_owned()).collect())
    }

    /// Hands a file's content to `read` as it arrives, so that its size does not matter.
    pub fn stream<T>(
        &self,
        entry: &Entry,
        read: impl Fn(&mut dyn Read) -> io::Result<T>,
    ) -> Result<T> {
        self.plumbing.stream(&entry.object, read)
    }

    /// The files that have one of these `extensions`, and one of the `words` as a whole word.
    pub fn files_with_words(
        &self,
        tree: &TreeId,
        words: &[&str],
        extensions: &[&str],
    ) -> Result<Vec<String>> {
        if words.is_empty() {
            return Ok(Vec::new());
        }
        let flags = ["-l", "-z", "-w", "-F", "-a", "--no-color", "--no-textconv", "-f", "-"];
        let command = self.git.env("GIT_LITERAL_PATHSPECS", "0").command(&["grep"]).args(flags);
        let patterns = extensions.iter().map(|extension| format!("*.{extension}"));
        let output =
            command.args([&tree.0, "--"]).args(patterns).output(words.join("\n").as_bytes())?;
        // 1 says that no file has any.
        if !matches!(output.status.code(), Some(0 | 1)) {
            let cause = text::excerpt(&String::from_utf8_lossy(&output.stderr), 2000);
            return Err(Error::failed(format!("`git grep` failed: {cause}")));
        }
        let paths = fields(&output.stdout).filter_map(|name| name.get(tree.0.len() + 1..));
        Ok(paths.map(|path| String::from_utf8_lossy(path).into_owned()).collect())
    }
}
