//! Finds the ignored code without which the base's tests do not load.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::TreeBuilder;
use super::build::{has_word_in_path, is_native_module};
use crate::error::Result;
use crate::languages::build::{self, has_extension};
use crate::store::file_name;
use crate::text::globs::is_listed;
use crate::{secrets, text};

/// The usual names, in any language, of folders that hold compiled copies of the source.
const OUTPUT_FOLDERS: &str = "build dist out";
/// Words in the paths of code that holds a person's own settings, and so may hold passwords.
const PRIVATE_WORDS: &str = "conf config credential credentials env key keys local password \
                             passwords private secret secrets settings token tokens";
const LARGEST_FILE: u64 = 16 << 20;

impl TreeBuilder<'_> {
    /// Copies from the checkout the ignored code that these errors of the base's tests name as
    /// missing. Missing build output is not copied: its package is marked for building. Returns
    /// whether it copied a file or marked a package.
    pub fn bring_missing_files(&mut self, errors: &[&str]) -> Result<bool> {
        self.last_brought = Default::default();
        let modules: BTreeSet<_> = errors.iter().flat_map(|it| missing_modules(it)).collect();
        if modules.is_empty() || self.workspace.location.in_place {
            return Ok(false);
        }
        let (root, users_root) = (&self.workspace.root, &self.workspace.repository().root);
        let mut ignored = self.workspace.repository().ignored_files()?;
        ignored.retain(|path| is_code(path) && !root.join(path).exists());
        let is_named = |path: &&PathBuf| modules.iter().any(|it| is_module(path, it, root));
        let (mut built, mut files): (Vec<_>, Vec<_>) =
            ignored.iter().filter(is_named).cloned().partition(|path| self.is_build_output(path));
        add_imported(&mut files, &ignored, users_root);
        files.retain(|path| !self.is_build_output(path) && !may_be_secret(path, users_root));
        let mut packages = Vec::new();
        // Leave out stale copies of generated files, such as setuptools leaves in `build/`.
        built.retain(|it| files.iter().all(|file| file_name(file) != file_name(it)));
        for path in built {
            let mut finders = build::all().filter_map(|it| it.package_that_builds);
            match finders.find_map(|find| find(root, &path)) {
                Some(package) if self.state.needed_packages.insert(package.clone()) => {
                    packages.push(package);
                }
                _ if packages.is_empty() => {
                    self.state.unmade_output.insert(path);
                }
                _ => {}
            }
        }
        let found_any = !files.is_empty() || !packages.is_empty();
        if !packages.is_empty() {
            self.builds.forget();
        }
        self.state.has_asked_for_files |= found_any;
        self.workspace.bring_generated(&files)?;
        self.last_brought = (files, packages);
        self.save().map(|()| found_any)
    }

    /// Undoes the last [`Self::bring_missing_files`]. Call it if the tests still do not load.
    pub fn withdraw_missing_files(&mut self) -> Result<()> {
        let (files, packages) = std::mem::take(&mut self.last_brought);
        if !packages.is_empty() {
            self.state.needed_packages.retain(|package| !packages.contains(package));
            self.builds.forget();
        }
        self.workspace.withdraw_generated(&files)?;
        self.save()
    }

    /// Whether an ignored file of the checkout is compiled from tracked source.
    fn is_build_output(&self, path: &Path) -> bool {
        let root = &self.workspace.root;
        let is_output_folder = |folder: &Path| {
            let name = file_name(folder);
            let is_usual = is_listed(OUTPUT_FOLDERS, name)
                || build::all().any(|it| is_listed(it.output_folders, name))
                || (name == "lib" && root.join(folder).with_file_name("src").is_dir());
            is_usual && !root.join(folder).exists()
        };
        is_native_module(path)
            || build::all().filter_map(|it| it.is_compiled_copy).any(|is_copy| is_copy(root, path))
            || path.ancestors().skip(1).any(is_output_folder)
    }
}

/// The modules that an error's lines name as missing, each as a path.
fn missing_modules(error: &str) -> Vec<String> {
    let module_in = |line: &str| {
        let lower = line.to_ascii_lowercase();
        let mut known = build::all().flat_map(|it| it.missing_module_errors);
        let (start, (words, find)) = known.find_map(|it| Some((lower.find(it.0)?, it)))?;
        find(&line[..start], &line[start + words.len()..])
    };
    error.lines().filter_map(module_in).collect()
}

/// Whether the file at `path` is `module`, or lies in a folder that is `module`.
fn is_module(path: &Path, module: &str, root: &Path) -> bool {
    let module = Path::new(module).strip_prefix(root).unwrap_or(Path::new(module));
    let is_name = |part: &&std::ffi::OsStr| !matches!(part.to_str(), Some("." | ".." | "@" | "~"));
    let module: PathBuf = module.iter().filter(is_name).collect();
    let stem = file_name(path).split('.').next().unwrap_or_default();
    let names = [path.with_extension(""), path.with_file_name(stem)];
    let is_it = |name: &Path| name.ends_with(&module);
    !module.as_os_str().is_empty()
        && (path.ancestors().any(is_it)
            || names.iter().any(|name| is_it(name))
            || build::all().filter_map(|it| it.is_imported_as).any(|is_it| is_it(path, &module)))
}

/// Adds the ignored files that `files` import from their own folders, since the tests would fail on
/// those imports next.
fn add_imported(files: &mut Vec<PathBuf>, ignored: &[PathBuf], users_root: &Path) {
    let mut next = 0;
    while let Some(file) = files.get(next).cloned() {
        let text = text::read(&users_root.join(&file)).unwrap_or_default();
        let imports = text.lines().filter(|it| it.contains("import") || it.contains("require"));
        let is_mark = |c: char| !c.is_alphanumeric() && !"_-".contains(c);
        let words: BTreeSet<_> = imports.flat_map(|line| line.split(is_mark)).collect();
        for other in ignored.iter().filter(|other| other.parent() == file.parent()) {
            let stem = file_name(other).split('.').next().unwrap_or_default();
            if words.contains(stem) && !files.contains(other) {
                files.push(other.clone());
            }
        }
        next += 1;
    }
}

fn is_code(path: &Path) -> bool {
    is_native_module(path) || build::all().any(|it| has_extension(path, it.generated_extensions))
}

/// Whether an ignored file may hold a secret, and so must not be copied. Code that says it was
/// generated is judged by its content alone, and other code by its name too.
fn may_be_secret(path: &Path, users_root: &Path) -> bool {
    let file = users_root.join(path);
    let is_small = file.metadata().is_ok_and(|it| it.len() <= LARGEST_FILE);
    let Some(text) = is_small.then(|| text::read(&file).ok()).flatten() else { return true };
    let is_generated = text.lines().take(10).any(|line| line.to_lowercase().contains("generated"));
    (!is_generated && has_word_in_path(path, PRIVATE_WORDS)) || secrets::redact(&text) != text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_names_the_file_that_is_missing() {
        for (error, path) in [
            ("E   ModuleNotFoundError: No module named 'a._version'", "src/a/_version.py"),
            ("ModuleNotFoundError: No module named 'a.gen'", "a/gen/api_pb2.py"),
            (
                "ImportError: cannot import name '_v' from partially initialized module 'a'",
                "a/_v.py",
            ),
            ("No module named 'a._fast'", "a/_fast.cpython-312-x86_64-linux-gnu.so"),
            ("Error: Cannot find module '../gen/client'", "src/gen/client.js"),
            ("Error [ERR_MODULE_NOT_FOUND]: Cannot find module '/w/gen/a.js' imported", "gen/a.js"),
            ("Error: Failed to resolve import \"./routes.gen.js\" from \"a.ts\"", "routes.gen.ts"),
            ("error[E0583]: file not found for module `tables`", "src/tables.rs"),
            ("a.go:3:8: no required module provides package example.com/a/pb; to", "pb/a.pb.go"),
        ] {
            let names = |path: &str| {
                missing_modules(error)
                    .iter()
                    .any(|it| is_module(Path::new(path), it, Path::new("/w")))
            };
            assert!(names(path), "{error}");
            assert!(!names("a/other.py"), "{error}");
        }
        assert_eq!(missing_modules("AssertionError: 'a.gen' != 'b'"), [""; 0]);
    }
}
