//! Reads a git tree, for questions about the files that a change did not touch.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use super::files::marks_a_package;
use crate::error::Result;
use crate::limits::{LARGEST_TEXT, MOST_NODES};
use crate::process::check_interrupt;
use crate::syntax::Syntax;
use crate::text;
use crate::text::path::{folders_of, join_inside};
use crate::workspace::{Repository, TreeId};

/// A reader of one git tree. It lists and parses files only when asked, and caches the results.
pub struct TreeReader<'a> {
    repository: &'a Repository,
    tree: &'a TreeId,
    paths: OnceCell<BTreeSet<String>>,
    /// The manifests of each folder that was asked about.
    manifests: RefCell<HashMap<String, Rc<[String]>>>,
    parsed: RefCell<HashMap<String, Option<Rc<Syntax>>>>,
    /// The size of `parsed`, which is emptied when it grows past [`MOST_NODES`].
    parsed_nodes: Cell<usize>,
}

impl<'a> TreeReader<'a> {
    pub fn new(repository: &'a Repository, tree: &'a TreeId) -> Self {
        let (paths, manifests, parsed, parsed_nodes) = Default::default();
        Self { repository, tree, paths, manifests, parsed, parsed_nodes }
    }

    /// The path of every file in the tree.
    pub fn paths(&self) -> Result<&BTreeSet<String>> {
        if let Some(paths) = self.paths.get() {
            return Ok(paths);
        }
        let paths = self.repository.list_tree(self.tree)?;
        Ok(self.paths.get_or_init(|| paths.into_iter().collect()))
    }

    /// The paths that begin with `prefix`.
    pub fn starting_with(&self, prefix: String) -> Result<impl Iterator<Item = &str>> {
        let from_here = self.paths()?.range(prefix.clone()..).map(String::as_str);
        Ok(from_here.take_while(move |path| path.starts_with(&prefix)))
    }

    /// The files directly in a folder.
    pub fn files_in(&self, folder: &str) -> Result<impl Iterator<Item = &str>> {
        let prefix = join_inside(folder, "");
        let length = prefix.len();
        Ok(self.starting_with(prefix)?.filter(move |path| !path[length..].contains('/')))
    }

    /// The manifests directly in a folder. A folder that has one is the top of a package.
    pub fn manifests_in(&self, folder: &str) -> Result<Rc<[String]>> {
        if let Some(cached) = self.manifests.borrow().get(folder) {
            return Ok(cached.clone());
        }
        let manifests = self.files_in(folder)?.filter(|path| marks_a_package(path));
        let manifests: Rc<[String]> = manifests.map(String::from).collect();
        self.manifests.borrow_mut().insert(folder.to_owned(), manifests.clone());
        Ok(manifests)
    }

    /// The manifests of the package that a file is in.
    pub fn manifests_for(&self, path: &str) -> Result<Rc<[String]>> {
        for folder in folders_of(path) {
            let manifests = self.manifests_in(folder)?;
            if !manifests.is_empty() {
                return Ok(manifests);
            }
        }
        Ok(Rc::default())
    }

    /// The file's text. It is empty if there is no such file, or if the file is too large to read.
    pub fn text(&self, path: &str) -> Result<String> {
        Ok(self.read(path)?.unwrap_or_default())
    }

    fn read(&self, path: &str) -> Result<Option<String>> {
        check_interrupt()?;
        let bytes = self.repository.small_file_in(self.tree, path, LARGEST_TEXT)?;
        Ok(bytes.map(|bytes| text::decode(&bytes)))
    }

    /// The parsed file, or `None` if it is missing, has no grammar or is too large to parse.
    pub fn syntax(&self, path: &str) -> Result<Option<Rc<Syntax>>> {
        let Some(grammar) = super::grammar_for(path) else { return Ok(None) };
        if let Some(cached) = self.parsed.borrow().get(path) {
            return Ok(cached.clone());
        }
        let syntax = self.read(path)?.and_then(|text| Syntax::parse(grammar, text)).map(Rc::new);
        self.parsed_nodes.update(|kept| kept + syntax.as_ref().map_or(0, |it| it.node_count()));
        if self.parsed_nodes.get() > MOST_NODES {
            self.parsed.borrow_mut().clear();
            self.parsed_nodes.set(0);
        }
        self.parsed.borrow_mut().insert(path.to_owned(), syntax.clone());
        Ok(syntax)
    }

    /// The files with one of these `extensions` that contain one of the `words`.
    pub fn mentioning(&self, words: &[&str], extensions: &[&str]) -> Result<Vec<String>> {
        self.repository.files_with_words(self.tree, words, extensions)
    }
}
