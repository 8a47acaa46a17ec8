//! Names the checks that the project's automation would make on a change, and that Karajan does not.

use std::collections::BTreeSet;
use std::path::Path;

use super::quality::{COVERED_HOOKS, OTHER_TOOLS};
use super::{Check, CheckResult, Folder};
use crate::change::Change;
use crate::config::Config;
use crate::text;
use crate::text::globs::is_listed;

const CHECK: &str = "other-checks";
/// How many of them are named. The rest are counted.
const MOST_NAMES: usize = 8;

/// The result that names them, or `None` if there are none. `checks` are those that Karajan makes.
pub(super) fn result(
    root: &Path,
    change: &Change,
    checks: &[Check],
    config: &Config,
) -> Option<CheckResult> {
    let own = checks.iter().flat_map(|it| [it.name.to_owned(), it.command_line()]);
    let own = own.chain(config.workspace.format.clone()).collect::<Vec<_>>().join(" ");
    let is_made = |name: &str| {
        let program = name.split(' ').next().unwrap_or_default();
        own.split([' ', '/', ';', '\n']).any(|word| word == program)
            || config.security.tools.contains_key(program)
    };
    let files = change.files.iter().filter(|file| file.new.is_some());
    let paths: Vec<&Path> = files.map(|file| file.exact_path()).collect();
    let folders: BTreeSet<&Path> = paths.iter().flat_map(|it| it.ancestors().skip(1)).collect();
    let [mut tools, mut hooks, mut unknown] = [const { BTreeSet::new() }; 3];
    for folder in folders.into_iter().map(|path| Folder::on_disk(root, path)) {
        for (reads, signs) in OTHER_TOOLS {
            let is_read = |it: &&&Path| {
                it.starts_with(folder.path) && is_listed(reads, &it.to_string_lossy())
            };
            let read = || paths.iter().filter(is_read);
            let uses = read().next().map(|_| folder.uses_of(signs)).unwrap_or_default();
            let uses = uses.into_iter().map(|it| it.with_known_operands(root, change));
            for usage in uses.filter(|usage| read().any(|path| usage.reads(path))) {
                if usage.hook.is_some() { &mut hooks } else { &mut tools }.insert(usage.name);
            }
        }
        unknown.extend(unknown_hooks(&folder, &paths));
    }
    // A check of the user's own may run all the hooks.
    if is_made("pre-commit") {
        hooks.clear();
        unknown.clear();
    }
    tools.append(&mut hooks);
    // The known tools come first, since they are the likeliest to object.
    let names: Vec<&String> = tools.iter().chain(&unknown).filter(|it| !is_made(it)).collect();
    let reason = format!("the project also runs {}", text::enumeration(&names, MOST_NAMES));
    (!names.is_empty()).then(|| CheckResult::not_checked(CHECK, reason))
}

/// The ids of the folder's hooks that run nothing known, and that may read one of the files.
fn unknown_hooks(folder: &Folder, paths: &[&Path]) -> Vec<String> {
    let is_known = |word: &str| {
        let mut all = OTHER_TOOLS.iter().map(|(_, signs)| signs);
        is_listed(COVERED_HOOKS, word)
            || all.any(|it| is_listed(it.hooks, word) || it.commands.contains(&word))
    };
    let hooks = folder.file_hooks().into_iter().filter(|(id, entry, hook)| {
        !entry.split([' ', '\'', '"']).chain([id.as_str()]).any(is_known)
            && paths.iter().any(|path| path.starts_with(folder.path) && hook.covers(path))
    });
    hooks.map(|(id, ..)| id).collect()
}
