//! Follows a test's module path from its crate's root to the file that holds it.

use std::collections::HashMap;

use crate::runner::{Tree, tree};

/// The files found so far, by crate root and module path.
#[derive(Default)]
pub struct Modules(HashMap<(String, String), String>);

impl Modules {
    pub fn file_of(&mut self, tree: &Tree, crate_root: &str, test: &str) -> String {
        let path = test.rsplit_once("::").unwrap_or_default().0;
        let entry = self.0.entry((crate_root.into(), path.into()));
        entry.or_insert_with(|| find_module(tree, crate_root, path)).clone()
    }
}

fn find_module(tree: &Tree, crate_root: &str, path: &str) -> String {
    let mut file = crate_root.to_owned();
    let mut dir = tree::parent(crate_root).to_owned();
    for module in path.split("::").filter(|module| !module.is_empty()) {
        dir = tree::join(&dir, module.trim_start_matches("r#")).unwrap_or_default();
        if !tree.read(&file).contains(&format!("mod {module} {{")) {
            let mut places = [format!("{dir}.rs"), format!("{dir}/mod.rs")].into_iter();
            file = places.find(|place| tree.absolute(place).is_file()).unwrap_or(file);
        }
    }
    file
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runner::recordings::project;

    #[test]
    fn a_test_is_placed_in_the_file_of_its_module() {
        let folder = project(&[
            ("src/lib.rs", "mod a; mod tests { }"),
            ("src/tests.rs", ""),
            ("src/a/mod.rs", "mod b;"),
            ("src/a/b.rs", "mod tests { }"),
        ]);
        let tree = Tree::new(folder.path(), "");
        let file_of = |test| Modules::default().file_of(&tree, "src/lib.rs", test);
        assert_eq!(file_of("a::b::tests::adds"), "src/a/b.rs");
        assert_eq!(file_of("tests::adds"), "src/lib.rs");
        assert_eq!(file_of("adds"), "src/lib.rs");
    }
}
