//! The files that a line of code loads, read from its text so that any language will do.

use std::sync::LazyLock;

use regex::Regex;

use super::formats::has_extension;
use super::names::is_listed;
use super::snapshot::{Snapshot, folder_of, folders_of, join};
use crate::error::Result;
use crate::text::path::file_name;

const LOADING_WORDS: &str = "__import__ dofile from import import_module include include_once load \
                             path require require_once require_relative source";
const FOLDER_MODULES: &str = "index.* __init__.py mod.rs";
/// How many lines the names of one import may run over.
const LONGEST_IMPORT: usize = 200;

/// A file that another names.
pub(super) struct Mention {
    pub path: String,
    pub line: usize,
    /// Whether it is imported. If not, its path stands in a string, as when it is run.
    pub is_import: bool,
}

/// The files of `tree` that are named on those lines of `text` for which `is_wanted` holds.
pub(super) fn mentions(
    tree: &Snapshot,
    path: &str,
    text: &str,
    is_wanted: impl Fn(&str) -> bool,
) -> Result<Vec<Mention>> {
    let lines: Vec<&str> = text.lines().collect();
    let mut mentions = Vec::new();
    for (index, line) in lines.iter().enumerate().filter(|(_, line)| is_wanted(line)) {
        let mut words = line.split(|c: char| !c.is_alphanumeric() && c != '_');
        let is_import = words.any(|word| is_listed(LOADING_WORDS, word))
            || path.ends_with(".go") && is_go_import(line)
            || is_shell(path) && line.trim_start().starts_with(". ");
        let mut add = |paths: Vec<String>, is_import| {
            mentions.extend(paths.into_iter().map(|path| Mention {
                path,
                line: index + 1,
                is_import,
            }));
        };
        for module in modules(path, &lines[index..]) {
            add(resolve(tree, path, &module, true)?, true);
        }
        for string in strings(path, line) {
            let is_python_name = is_import && path.ends_with(".py") && !string.contains('/');
            if is_python_name {
                add(resolve(tree, path, &python_path(string), true)?, true);
            }
            if is_import && path.ends_with(".go") {
                add(go_package(tree, path, string)?, true);
            } else if line.contains("sys.path") {
                add(python_folder(tree, path, string)?, true);
            } else {
                // A bare name in JavaScript is a package's.
                let is_path = string.contains('/') || !has_extension(path, "*js *jsx *ts tsx");
                add(resolve(tree, path, string, is_import && is_path)?, is_import);
            }
        }
    }
    Ok(mentions)
}

fn is_shell(path: &str) -> bool {
    has_extension(path, "sh bash zsh") || !file_name(path).contains('.')
}

fn is_go_import(line: &str) -> bool {
    line.trim_end().ends_with('"') && line.split_whitespace().count() <= 2
}

/// What could be a path: each string without spaces, and in a shell script each word.
fn strings<'a>(path: &str, line: &'a str) -> Vec<&'a str> {
    static STRING: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"["'`<]([0-9A-Za-z_./@~#-]+)["'`>]"#).expect("a valid pattern")
    });
    if is_shell(path) {
        let words = line.split(|c: char| !c.is_alphanumeric() && !"_./-$".contains(c));
        // In `$root/a/b`, the variable is most likely a folder above the script.
        let after_variable = |word: &'a str| match word.strip_prefix('$') {
            Some(rest) => rest.split_once('/').map(|(_, path)| path),
            None => Some(word),
        };
        return words.filter_map(after_variable).filter(|word| word.contains('/')).collect();
    }
    STRING.captures_iter(line).filter_map(|found| Some(found.get(1)?.as_str())).collect()
}

/// As paths without an extension, the modules that the statement on the first line names.
fn modules(path: &str, lines: &[&str]) -> Vec<String> {
    let line = lines.first().copied().unwrap_or_default();
    if path.ends_with(".py") {
        let is_open = line.contains("import (") && !line.contains(')');
        let rest =
            lines.iter().take(LONGEST_IMPORT).position(|line| !is_open || line.contains(')'));
        let statements = lines[..=rest.unwrap_or(0)].join(" ");
        return statements.split([';', ':']).flat_map(python_modules).collect();
    }
    let name = line.split_once("mod ").and_then(|(_, rest)| rest.split_once(';'));
    let Some((name, _)) = name.filter(|_| path.ends_with(".rs")) else { return Vec::new() };
    match file_name(path).trim_end_matches(".rs") {
        "lib" | "main" | "mod" => vec![format!("./{name}")],
        owner => vec![format!("./{owner}/{name}")],
    }
}

fn python_modules(statement: &str) -> Vec<String> {
    let names = |list: &str| -> Vec<String> {
        let items = list.split([',', '(', ')']).filter_map(|item| item.split_whitespace().next());
        items.map(python_path).collect()
    };
    let statement = statement.trim_start();
    let from = statement.strip_prefix("from ").and_then(|rest| rest.split_once(" import "));
    let Some((module, list)) = from else {
        return statement.strip_prefix("import ").map(names).unwrap_or_default();
    };
    let module = python_path(module.trim());
    let members = names(list).into_iter().map(|name| format!("{module}/{name}"));
    members.chain([module.clone()]).collect()
}

/// `..a.b` as `./../a/b`.
fn python_path(module: &str) -> String {
    let name = module.trim_start_matches('.');
    match module.len() - name.len() {
        0 => name.replace('.', "/"),
        dots => format!("./{}{}", "../".repeat(dots - 1), name.replace('.', "/")),
    }
}

/// Where a path may lead: from the file's folder, or from one above it if it does not say.
fn places(from: &str, target: &str) -> Vec<String> {
    if target.starts_with("./") || target.starts_with("../") {
        // A script's paths start at the folder that it is run in.
        let folders = folders_of(from).take(if is_shell(from) { usize::MAX } else { 1 });
        return folders.map(|folder| join(folder, target)).collect();
    }
    let target = target.trim_start_matches(['@', '~', '#', '/']);
    let roots = folders_of(from).flat_map(|folder| [folder.to_owned(), join(folder, "src")]);
    roots.map(|root| join(&root, target)).collect()
}

/// The files that `target` stands for. The name of a module lacks its extension.
pub(super) fn resolve(
    tree: &Snapshot,
    from: &str,
    target: &str,
    is_module: bool,
) -> Result<Vec<String>> {
    let mut found = Vec::new();
    for place in places(from, target) {
        found.extend(tree.paths()?.get(&place).cloned());
        if is_module {
            // TypeScript is imported by the name of what it compiles to.
            let stem =
                [".js", ".mjs", ".cjs", ".jsx"].iter().find_map(|end| place.strip_suffix(end));
            let prefix = format!("{}.", stem.unwrap_or(&place));
            let length = prefix.len();
            let files = tree.starting_with(prefix)?.filter(|it| !it[length..].contains(['.', '/']));
            found.extend(files.map(String::from));
            for name in FOLDER_MODULES.split(' ') {
                let prefix = join(&place, name.trim_end_matches('*'));
                found.extend(tree.starting_with(prefix)?.map(String::from));
            }
        }
        if !found.is_empty() {
            break;
        }
    }
    // To import a Python module is to run the packages that hold it.
    if let Some(module) = found.first().filter(|it| is_module && it.ends_with(".py")).cloned() {
        let paths = tree.paths()?;
        found.extend(
            folders_of(&module).map_while(|it| paths.get(&join(it, "__init__.py"))).cloned(),
        );
    }
    Ok(found)
}

/// The files of a package of the importer's own module.
fn go_package(tree: &Snapshot, from: &str, import: &str) -> Result<Vec<String>> {
    let manifests = tree.manifests_for(from)?;
    let Some(manifest) = manifests.iter().find(|it| file_name(it) == "go.mod") else {
        return Ok(Vec::new());
    };
    let text = tree.text(manifest)?;
    let module = text.lines().find_map(|line| line.strip_prefix("module "));
    let inside = module.and_then(|module| import.strip_prefix(module.trim())?.strip_prefix('/'));
    let Some(inside) = inside else { return Ok(Vec::new()) };
    let folder = join(folder_of(manifest), inside);
    Ok(tree
        .files_in(&folder)?
        .filter(|it| it.ends_with(".go") && !it.ends_with("_test.go"))
        .map(String::from)
        .collect())
}

/// The modules that a folder on Python's search path offers.
fn python_folder(tree: &Snapshot, from: &str, target: &str) -> Result<Vec<String>> {
    let mut found = Vec::new();
    for folder in places(from, target) {
        found.extend(tree.files_in(&folder)?.filter(|it| it.ends_with(".py")).map(String::from));
    }
    Ok(found)
}
