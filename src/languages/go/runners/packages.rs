//! The packages that `go test` is given, and the files of their tests.

use std::collections::{BTreeSet, HashMap};

use crate::runner::{Invocation, ShellWord, SuiteContext, TestJob, shell};
use crate::store::{entries, file_name};
use crate::text::{globs::is_listed, path};

/// Takes the package patterns out of the command, and leaves `"$@"` in their place.
pub fn take_packages(invocation: &mut Invocation) -> Vec<String> {
    let is_package = |previous: &str, word: &ShellWord| {
        let text = word.text.as_str();
        let is_value = ["-coverpkg", "-o", "-C", "-exec", "-modfile", "-run"].contains(&previous);
        let is_pattern = text == "." || text.starts_with("./") || text.ends_with("/...");
        // The shell must still expand a word with `*` or `$`.
        is_pattern && !is_value && !text.contains(['*', '$'])
    };
    let args = || shell::with_previous(&invocation.args);
    let place = args().position(|(previous, word)| is_package(previous, word));
    let packages = args().filter(|(previous, word)| is_package(previous, word));
    let packages = packages.map(|(_, word)| word.text.clone()).collect();
    invocation.remove(is_package);
    invocation.place_arguments(place.unwrap_or(invocation.args.len()));
    packages
}

/// The packages of the selected files, or `None` if a file might lie outside the `patterns` of the
/// command, where naming its folder would be an error or would run other tests.
///
/// A run of picked tests is repeated if it fails in that way, so it need not be as careful.
pub fn selected_packages(job: &TestJob, patterns: &[String]) -> Option<Vec<String>> {
    let (context, is_picked) = (&job.context, job.hints.picks_tests());
    if !is_picked && patterns != ["./..."] {
        return None;
    }
    let mut packages = BTreeSet::new();
    for file in job.selection.as_ref()? {
        let dir = path::below(&context.dir, path::parent(file))?;
        let is_ignored = dir.split('/').any(|part| is_listed(".* _* testdata vendor", part));
        let is_inner = module_of(context, path::parent(file)) != module_of(context, &context.dir);
        let may_be_excluded = !is_picked && context.read(file).contains("//go:build");
        let is_named = patterns.iter().any(|pattern| has_folder(pattern, dir));
        if is_ignored || is_inner || may_be_excluded || !is_named {
            return None;
        }
        packages.insert(format!("./{dir}"));
    }
    Some(packages.into_iter().collect())
}

/// Whether a pattern such as `./store` or `./cmd/...` has the package in this folder.
fn has_folder(pattern: &str, dir: &str) -> bool {
    let folder = |text: &str| path::join("", text).filter(|_| text.starts_with('.'));
    match pattern.strip_suffix("/...") {
        Some(outer) => folder(outer).is_some_and(|it| path::ancestors(dir).any(|dir| dir == it)),
        None => folder(pattern).is_some_and(|folder| folder == dir),
    }
}

/// The folder and the import path of the nearest module around `dir`.
fn module_of<'a>(context: &SuiteContext, dir: &'a str) -> Option<(&'a str, String)> {
    path::ancestors(dir).find_map(|dir| {
        let manifest = context.read(&path::join(dir, "go.mod")?);
        let line = manifest.lines().find_map(|line| line.strip_prefix("module"))?;
        Some((dir, line.split_whitespace().next()?.trim_matches('"').to_owned()))
    })
}

/// The test file of each function in a package, since go's events name no file.
pub fn files_by_function(
    context: &SuiteContext,
    import_path: &str,
) -> Option<HashMap<String, String>> {
    let (module_dir, module) = module_of(context, &context.dir)?;
    let dir = path::join(module_dir, path::below(&module, import_path)?)?;
    let listed = entries(&context.absolute(&dir));
    let paths = BTreeSet::from_iter(listed.filter_map(|it| path::join(&dir, file_name(&it))));
    let mut files = HashMap::new();
    for path in paths.iter().filter(|path| path.ends_with("_test.go")) {
        let text = context.read(path);
        let functions = text.lines().filter_map(|line| line.strip_prefix("func ")?.split_once('('));
        files.extend(functions.map(|(name, _)| (name.to_owned(), path.clone())));
    }
    Some(files)
}
