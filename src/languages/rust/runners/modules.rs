//! Follows a test's module path from its crate's root to the file that holds it.

use std::collections::HashMap;

use crate::runner::SuiteContext;
use crate::text::path;

/// A cache of the modules' files, by crate root and module path.
#[derive(Default)]
pub struct ModuleFiles(HashMap<(String, String), String>);

impl ModuleFiles {
    /// The file that holds `test`, which is given by its path in the crate, such as
    /// `a::tests::adds`.
    pub fn file_of(&mut self, context: &SuiteContext, crate_root: &str, test: &str) -> String {
        let path = test.rsplit_once("::").unwrap_or_default().0;
        let entry = self.0.entry((crate_root.into(), path.into()));
        entry.or_insert_with(|| find_module(context, crate_root, path)).clone()
    }
}

fn find_module(context: &SuiteContext, crate_root: &str, path: &str) -> String {
    let mut file = crate_root.to_owned();
    let mut dir = path::parent(crate_root).to_owned();
    for module in path.split("::").filter(|module| !module.is_empty()) {
        dir = path::join(&dir, module.trim_start_matches("r#")).unwrap_or_default();
        if !context.read(&file).contains(&format!("mod {module} {{")) {
            let mut places = [format!("{dir}.rs"), format!("{dir}/mod.rs")].into_iter();
            file = places.find(|place| context.absolute(place).is_file()).unwrap_or(file);
        }
    }
    file
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runner::recordings::{self, project};

    #[test]
    fn a_test_is_placed_in_the_file_of_its_module() {
        let folder = project(&[
            ("src/lib.rs", "mod a; mod tests { }"),
            ("src/tests.rs", ""),
            ("src/a/mod.rs", "mod b;"),
            ("src/a/b.rs", "mod tests { }"),
        ]);
        let context = recordings::context_in(folder.path());
        let file_of = |test| ModuleFiles::default().file_of(&context, "src/lib.rs", test);
        assert_eq!(file_of("a::b::tests::adds"), "src/a/b.rs");
        assert_eq!(file_of("tests::adds"), "src/lib.rs");
        assert_eq!(file_of("adds"), "src/lib.rs");
    }
}
