//! How Rust's tests are written.

use std::path::{Path, PathBuf};

use crate::languages::TestIdioms;

pub const IDIOMS: TestIdioms = TestIdioms {
    common_words: "assert_eq fn let self",
    module_folder: Some(module_folder),
    is_inverted: Some(|old, new| {
        new.contains("#[should_panic]") && new.contains("assert") && !old.contains("should_panic")
    }),
    is_doctest: Some(|case| case.group.contains("doctests of ")),
};

fn module_folder(source: &Path) -> Option<PathBuf> {
    let module = (source.extension()? == "rs").then(|| source.with_extension(""))?;
    let is_root = ["mod", "lib", "main"].iter().any(|name| module.ends_with(name));
    Some(module.parent().filter(|_| is_root).unwrap_or(&module).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_module_declares_the_files_of_its_folder() {
        for (source, folder) in [
            ("src/cart.rs", Some("src/cart")),
            ("src/cart/mod.rs", Some("src/cart")),
            ("shop/src/lib.rs", Some("shop/src")),
            ("src/cart.py", None),
        ] {
            assert_eq!(module_folder(Path::new(source)), folder.map(PathBuf::from), "{source}");
        }
    }
}
