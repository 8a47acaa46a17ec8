//! Finds the scripts that a command line runs.

use std::path::{Path, PathBuf};

use crate::languages::files::Convention;
use crate::text::path::{file_name, normalize};

/// The limit on the folders in which a script is looked for. Each `cd` doubles their number.
const MOST_FOLDERS: usize = 256;

/// The files that a command line runs: each program, and the first argument of an interpreter.
/// A `cd` may be undone in many ways, so a script is looked for in every folder entered so far.
pub(super) fn scripts_of(dir: &str, command: &str) -> Vec<String> {
    let (mut folders, mut scripts) = (vec![PathBuf::from(dir)], Vec::new());
    for part in command.split(['&', ';', '|', '\n', '(', ')']) {
        let mut words = part.split_whitespace().filter(|word| !is_setting(word));
        let names = match words.next() {
            Some("cd") => {
                let target = words.next().unwrap_or_default();
                let entered: Vec<_> = folders.iter().map(|it| follow(it, target)).collect();
                folders
                    .extend(entered.into_iter().take(MOST_FOLDERS.saturating_sub(folders.len())));
                continue;
            }
            Some("make") => vec!["Makefile", "GNUmakefile", "makefile"],
            Some("just") => vec!["justfile", "Justfile"],
            Some(program) if is_interpreter(program) => Vec::from_iter(words.next()),
            program => Vec::from_iter(program),
        };
        let paths = names.iter().flat_map(|name| folders.iter().map(|it| follow(it, name)));
        scripts.extend(paths.map(|path| path.to_string_lossy().into_owned()));
    }
    scripts
}

/// Where a path in a command leads from `folder`. A `..` too many stops at the root, since the
/// command may have entered a folder in a way that is not followed here.
fn follow(folder: &Path, word: &str) -> PathBuf {
    normalize(&folder.join(word.trim_matches(['"', '\''])))
}

/// Whether a word of a command is a variable, or a flag with which an interpreter still runs its
/// script. With other flags, as in `sh -n`, the file is only input.
fn is_setting(word: &str) -> bool {
    let is_plain_flag = |letters: &str| letters.chars().all(|letter| "euvwxB".contains(letter));
    word.contains('=') || word == "env" || word.strip_prefix('-').is_some_and(is_plain_flag)
}

fn is_interpreter(program: &str) -> bool {
    let name = file_name(program).trim_end_matches(|c: char| c == '.' || c.is_ascii_digit());
    matches!(name, "sh" | "bash" | "zsh") || Convention::Interpreter.includes(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_script_is_found_after_a_change_of_folder() {
        let scripts = scripts_of("", "(cd api && ./run) && cd web && make && sh ../ci/check.sh");
        for script in ["api/run", "web/Makefile", "ci/check.sh"] {
            assert!(scripts.contains(&script.into()), "{script}");
        }
    }

    #[test]
    fn a_command_names_its_scripts_but_not_their_input() {
        let scripts = scripts_of("api", "A=1 ./ci/prepare src/a.py && sh 'run.sh' src/b.py");
        assert_eq!(scripts, ["api/ci/prepare", "api/run.sh"]);
        let scripts =
            scripts_of("", "/bin/bash -e a.sh; env A=1 .venv/bin/python3.12 -u b.py c.py");
        assert_eq!(scripts, ["a.sh", "b.py"]);
        assert!(!scripts_of("", "node --check a.js").contains(&"a.js".into()));
    }
}
