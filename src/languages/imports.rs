//! Finds the files that a line of code loads. It reads the line as text, so it needs no grammar.

use regex::regex;

use super::TreeReader;
use super::files::{self, Convention, FileRules};
use crate::error::Result;
use crate::text::globs::{has_extension, is_listed};
use crate::text::path::{file_name, folders_of, join_inside};

/// The words that load a file in many languages.
const LOADING_WORDS: &str = "from import include load path require source";

/// A line of code, as a language's `read_imports` gets it.
pub struct SourceLine<'a> {
    pub tree: &'a TreeReader<'a>,
    /// The path of the file that has the line.
    pub path: &'a str,
    pub text: &'a str,
    /// The line and all that follow it, since a statement may take several lines.
    pub onwards: &'a [&'a str],
    /// Whether the line has a word such as `import` or `require`.
    pub has_loading_word: bool,
    /// The line's strings that have no spaces. `read_imports` may take some out, and the rest are
    /// then tried as paths.
    pub strings: Vec<&'a str>,
}

/// A place where one file names another.
pub struct Mention {
    pub path: String,
    pub line: usize,
    /// Whether the file is imported. If not, its path only stands in a string, as when it is run.
    pub is_import: bool,
}

/// The place that an imported module comes from.
#[derive(Clone)]
pub enum ModulePlace {
    /// This file of the project.
    File(String),
    /// The standard library, a declared package, or anything else that is known to be there.
    Elsewhere,
    /// It would be a file of the project, and there is none.
    Missing,
    /// The package of this name, which no manifest declares.
    Undeclared(String),
    /// It was not found, but a build or the environment may provide it.
    Unknown,
}

/// The files of `tree` that are named on those lines of `text` for which `is_wanted` holds. `text`
/// is the content of the file at `path`.
pub fn mentions(
    tree: &TreeReader,
    path: &str,
    text: &str,
    is_wanted: impl Fn(&str) -> bool,
) -> Result<Vec<Mention>> {
    let lines: Vec<&str> = text.lines().collect();
    let read_imports = files::rules_for(path).and_then(|rules| rules.read_imports);
    let is_loading =
        |word| is_listed(LOADING_WORDS, word) || Convention::LoadingWord.includes(word);
    let mut mentions = Vec::new();
    for (index, &text) in lines.iter().enumerate().filter(|(_, line)| is_wanted(line)) {
        let has_loading_word =
            text.split(|c: char| !c.is_alphanumeric() && c != '_').any(is_loading)
                || is_shell(path) && text.trim_start().starts_with(". ");
        let (onwards, strings) = (&lines[index..], strings(path, text));
        let mut line = SourceLine { tree, path, text, onwards, has_loading_word, strings };
        let mut add = |paths: Vec<String>, is_import| {
            let mention = |path| Mention { path, line: index + 1, is_import };
            mentions.extend(paths.into_iter().map(mention));
        };
        if let Some(read_imports) = read_imports {
            add(read_imports(&mut line)?, true);
        }
        let is_searched = |rules: &&FileRules| {
            let search_paths = (rules.conventions)(Convention::SearchPath);
            search_paths.split_whitespace().any(|it| text.contains(it))
        };
        for string in line.strings {
            if let Some(FileRules { extensions, .. }) = files::all().find(is_searched) {
                for folder in places(path, string) {
                    let modules =
                        tree.files_in(&folder)?.filter(|it| has_extension(it, extensions));
                    add(modules.map(String::from).collect(), true);
                }
            } else {
                let is_path = string.contains('/') || !Convention::BareNameIsPackage.includes(path);
                add(resolve(tree, path, string, has_loading_word && is_path)?, has_loading_word);
            }
        }
    }
    Ok(mentions)
}

fn is_shell(path: &str) -> bool {
    has_extension(path, "sh bash zsh") || !file_name(path).contains('.')
}

/// The parts of a line that could be paths: each string without spaces, or in a shell script each
/// word with a `/`.
fn strings<'a>(path: &str, line: &'a str) -> Vec<&'a str> {
    if is_shell(path) {
        let words = line.split(|c: char| !c.is_alphanumeric() && !"_./-$".contains(c));
        // In `$root/a/b`, the variable is most likely a folder above the script.
        let after_variable = |word: &'a str| match word.strip_prefix('$') {
            Some(rest) => rest.split_once('/').map(|(_, path)| path),
            None => Some(word),
        };
        return words.filter_map(after_variable).filter(|word| word.contains('/')).collect();
    }
    let string = regex!(r#"["'`<]([0-9A-Za-z_./@~#-]+)["'`>]"#);
    string.captures_iter(line).filter_map(|found| Some(found.get(1)?.as_str())).collect()
}

/// The paths that `target` may mean in the file `from`, the nearest first. Unless it begins with
/// `./` or `../`, it may start at any folder above the file, or at that folder's `src`.
fn places(from: &str, target: &str) -> Vec<String> {
    if target.starts_with("./") || target.starts_with("../") {
        // A script's paths start at the folder that it is run in.
        let folders = folders_of(from).take(if is_shell(from) { usize::MAX } else { 1 });
        return folders.map(|folder| join_inside(folder, target)).collect();
    }
    let target = target.trim_start_matches(['@', '~', '#', '/']);
    let roots = folders_of(from).flat_map(|folder| [folder.to_owned(), join_inside(folder, "src")]);
    roots.map(|root| join_inside(&root, target)).collect()
}

/// The files that `name` stands for in the file `from`. If it `is_module`, it may lack its
/// extension or be a folder's.
pub fn resolve(tree: &TreeReader, from: &str, name: &str, is_module: bool) -> Result<Vec<String>> {
    let paths = tree.paths()?;
    for place in places(from, name) {
        let mut found = Vec::from_iter(paths.get(&place).map(String::as_str));
        if is_module {
            let stem = Convention::CompiledEnding.entries().find_map(|end| place.strip_suffix(end));
            let prefix = format!("{}.", stem.unwrap_or(&place));
            let adds_extension = |it: &&str| !it[prefix.len()..].contains(['.', '/']);
            found.extend(tree.starting_with(prefix.clone())?.filter(adds_extension));
            for file in ["index.*"].into_iter().chain(Convention::FolderModule.entries()) {
                found.extend(tree.starting_with(join_inside(&place, file.trim_end_matches('*')))?);
            }
        }
        let Some(&first) = found.first() else { continue };
        let file = Convention::PackageInitializer.for_file(first);
        let initializers = folders_of(first).map_while(|it| paths.get(&join_inside(it, file)));
        found.extend(initializers.filter(|_| is_module).map(String::as_str));
        return Ok(found.into_iter().map(String::from).collect());
    }
    Ok(Vec::new())
}
