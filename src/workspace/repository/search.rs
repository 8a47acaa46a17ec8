//! Searches a tree that is not checked out.

use std::collections::{BTreeMap, HashSet};
use std::io::{self, Read};

use super::git::{failure, fields};
use crate::error::Result;
use crate::workspace::{Repository, TreeEntry, TreeId};

impl Repository {
    /// The path of every file in the tree.
    pub fn list_tree(&self, tree: &TreeId) -> Result<Vec<String>> {
        let listing = self.git.run(&["ls-tree", "-r", "-z", "--name-only", &tree.0])?;
        Ok(fields(&listing).map(|path| String::from_utf8_lossy(path).into_owned()).collect())
    }

    /// The entry of every file in the tree, by its path.
    pub fn entries_of(&self, tree: &TreeId) -> Result<BTreeMap<String, TreeEntry>> {
        let listing = self.git.run(&["ls-tree", "-r", "-z", &tree.0])?;
        let entry = |line| {
            let (details, path) = std::str::from_utf8(line).ok()?.split_once('\t')?;
            let mut details = details.split(' ');
            Some((path.to_owned(), TreeEntry::listed(details.next()?, details.nth(1)?)?))
        };
        Ok(fields(&listing).filter_map(entry).collect())
    }

    /// The names of the files and folders at the top of the tree.
    pub fn list_top(&self, tree: &TreeId) -> Result<Vec<String>> {
        let listing = self.git.run(&["ls-tree", "-z", "--name-only", &tree.0])?;
        Ok(fields(&listing).map(|name| String::from_utf8_lossy(name).into_owned()).collect())
    }

    /// Hands a file's content to `read` as it arrives, so that its size does not matter.
    pub fn stream<T>(
        &self,
        entry: &TreeEntry,
        read: impl Fn(&mut dyn Read) -> io::Result<T>,
    ) -> Result<T> {
        self.plumbing.stream(&entry.object, read)
    }

    /// The `texts` that occur in some file of the tree. No text may have a line break in it.
    pub fn texts_in(&self, tree: &TreeId, texts: &[&str]) -> Result<Vec<String>> {
        if texts.is_empty() {
            return Ok(Vec::new());
        }
        let flags = ["-o", "-h", "--no-line-number", "--no-column"];
        let matches = self.grep(tree, &flags, texts, &[])?;
        let matches = String::from_utf8_lossy(&matches);
        // git prints only the longer of two texts that match at one place.
        let matches: HashSet<_> = matches.lines().collect();
        let held = texts.iter().filter(|text| matches.iter().any(|it| it.contains(**text)));
        Ok(held.map(|&text| text.to_owned()).collect())
    }

    /// Whether `text` is the full id of something in the repository.
    pub fn is_object_id(&self, text: &str) -> Result<bool> {
        let has_form =
            matches!(text.len(), 40 | 64) && text.bytes().all(|it| it.is_ascii_hexdigit());
        Ok(has_form && self.plumbing.find(text)?.is_some())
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
        let patterns = Vec::from_iter(extensions.iter().map(|extension| format!("*.{extension}")));
        let listing = self.grep(tree, &["-l", "-z", "-w"], words, &patterns)?;
        let paths = fields(&listing).filter_map(|name| name.get(tree.0.len() + 1..));
        Ok(paths.map(|path| String::from_utf8_lossy(path).into_owned()).collect())
    }

    /// Runs `git grep` for the literal `texts`. They go in on stdin, where no other user's `ps`
    /// shows them.
    fn grep(
        &self,
        tree: &TreeId,
        flags: &[&str],
        texts: &[&str],
        paths: &[String],
    ) -> Result<Vec<u8>> {
        let command = self.git.env("GIT_LITERAL_PATHSPECS", "0").command(&["grep"]).args(flags);
        let command = command.args(["-F", "-a", "--no-color", "--no-textconv", "-f", "-"]);
        let output =
            command.args([&tree.0, "--"]).args(paths).output(texts.join("\n").as_bytes())?;
        // Exit code 1 says that no file has any.
        if !matches!(output.status.code(), Some(0 | 1)) {
            return Err(failure("grep", &output));
        }
        Ok(output.stdout)
    }
}
