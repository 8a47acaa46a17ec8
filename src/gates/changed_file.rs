//! A file of a change, as the secret scan and the analysers see it.

/// A file that exists in the new tree. Paths are from the repository's root.
#[derive(Debug, Clone, Default)]
pub struct ChangedFile {
    pub path: String,
    /// At the base; `None` if the file is new.
    pub old_path: Option<String>,
    /// Empty for a binary or huge file.
    pub text: String,
    /// The number and the text of each added line, in order.
    pub added: Vec<(usize, String)>,
}

impl ChangedFile {
    pub fn adds_line(&self, line: u64) -> bool {
        self.added.binary_search_by_key(&line, |&(number, _)| number as u64).is_ok()
    }
}
