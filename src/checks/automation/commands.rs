//! Reads the command lines in a folder's scripts, task files and CI jobs.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use regex::{Captures, regex};
use serde_json::Value;

use crate::checks::Folder;
use crate::checks::folder::WORKFLOWS;
use crate::languages::ManifestPart;
use crate::text::globs::is_listed;
use crate::text::path::normalize;

const TASK_FILES: &str = "Makefile makefile GNUmakefile justfile Justfile .justfile";
const JOB_FILES: &str = ".gitlab-ci.yml .travis.yml .circleci/config.yml Taskfile.yml lefthook.yml";
/// The keys of a job's file under which commands stand.
const COMMAND_KEYS: &str = "cmd cmds command run script";
const SCRIPT_FOLDERS: &str = "scripts script bin .ci ci";
const SCRIPT_NAMES: &str = "*check* *fmt* *format* *lint* *typ* ci ci.sh run";
/// The words that may stand before a command.
const LEADING_WORDS: &str = "! do else if then xargs";

/// The shell scripts that mention one of `programs`, each with the folder in which it starts.
pub(super) fn scripts_of(folder: &Folder, programs: &[&str]) -> Vec<(PathBuf, String)> {
    let read = |name: &str| folder.read(name).filter(|it| programs.iter().any(|p| it.contains(p)));
    let listed = |dir: &str| -> Vec<String> {
        folder.list(dir).iter().map(|name| format!("{dir}/{name}")).collect()
    };
    let mut own = Vec::new();
    for (names, reader) in ManifestPart::Commands.readers() {
        own.extend(names.split(' ').filter_map(read).flat_map(|text| reader(&text)));
    }
    own.extend(TASK_FILES.split(' ').filter_map(read).flat_map(|text| recipes(&text)));
    let scripts =
        SCRIPT_FOLDERS.split(' ').flat_map(listed).filter(|it| is_listed(SCRIPT_NAMES, it));
    let is_shell = |text: &String| text.lines().next().is_some_and(|it| it.contains("sh"));
    let scripts = scripts.filter_map(|name| read(&name)).filter(is_shell);
    own.extend(scripts.map(|text| with_variables(&text, &text)));
    let mut found: Vec<_> = own.into_iter().map(|script| (folder.path.into(), script)).collect();
    for name in listed(WORKFLOWS).into_iter().chain(JOB_FILES.split(' ').map(String::from)) {
        let jobs = read(&name).and_then(|text| serde_saphyr::from_str(&text).ok());
        collect_jobs(&jobs.unwrap_or_default(), [folder.path; 2], &mut found);
    }
    found
}

/// The indented lines of a file of tasks, with the file's own variables filled in.
fn recipes(text: &str) -> Vec<String> {
    let joined = text.replace("\\\n", " ");
    let lines = joined.lines().filter(|line| line.starts_with(['\t', ' ']));
    let recipe: Vec<&str> = lines.map(|it| it.trim_start_matches(['\t', ' ', '@', '-'])).collect();
    // Each line has a shell of its own.
    with_variables(&recipe.join("\n"), &joined).lines().map(String::from).collect()
}

/// `script` with the first value that `definitions` gives each variable.
fn with_variables(script: &str, definitions: &str) -> String {
    let mut values = HashMap::new();
    for found in regex!(r"(?m)^(?:export +)?([A-Za-z_]+) *[:?]?= *(.*)$").captures_iter(definitions)
    {
        values.entry(found[1].to_owned()).or_insert(found[2].trim_matches(['"', '\'']).to_owned());
    }
    let value = |found: &Captures| {
        let name = found.iter().skip(1).flatten().next().map_or("", |it| it.as_str());
        let known = values.get(name).filter(|it| !it.contains("$(shell") && !it.contains('`'));
        known.map_or(&found[0], String::as_str).to_owned()
    };
    let variable = regex!(r"\$[({]([A-Za-z_]+)[)}]|\$([A-Za-z_]+)|\{\{ *([A-Za-z_]+) *\}\}");
    // A value may have a variable in it.
    variable.replace_all(&variable.replace_all(script, value), value).into_owned()
}

/// Adds the scripts in a part of a CI file. `top` is the file's project, and `dir` the folder in
/// which this part's commands start.
fn collect_jobs(part: &Value, [top, dir]: [&Path; 2], found: &mut Vec<(PathBuf, String)>) {
    if let Value::Array(items) = part {
        return items.iter().for_each(|item| collect_jobs(item, [top, dir], found));
    }
    let keys = ["/working-directory", "/defaults/run/working-directory", "/with/working-directory"];
    let named = keys.iter().find_map(|key| part.pointer(key)?.as_str());
    let dir = &named.map_or(dir.into(), |named| normalize(&top.join(named)));
    // An action is named after its tool, and takes that tool's arguments.
    if let Some(action) = part["uses"].as_str().and_then(|it| it.split(['/', '@']).nth(1)) {
        let tool = action.trim_end_matches("action").trim_end_matches(['-', '_']);
        let args = ["args", "options", "src"].map(|it| part["with"][it].as_str().unwrap_or(""));
        found.push((dir.clone(), format!("{tool} {}", args.join(" ").replace('\n', " "))));
    }
    for (key, value) in part.as_object().into_iter().flatten() {
        let lines = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        if is_listed(COMMAND_KEYS, key) {
            let lines: Vec<&str> = lines.iter().filter_map(Value::as_str).collect();
            found.push((dir.clone(), lines.join("\n")));
        }
        collect_jobs(value, [top, dir], found);
    }
}

/// The words of each simple command in a script that starts in `dir`, with the folder that it runs
/// in. Commands in conditions, pipes and substitutions are included.
pub(super) fn split(script: &str, dir: &Path) -> Vec<(PathBuf, Vec<String>)> {
    let script = script.replace("\\\n", " ").replace("$$", "$");
    let script = regex!(r"\$?\{\{[^}]*\}\}|\$\([A-Za-z_]+\)").replace_all(&script, "$${X}");
    let (mut dir, mut found) = (dir.to_owned(), Vec::new());
    // A command ends at an operator outside quotes. A substitution begins one, even inside them.
    let simple = regex!(r#"(?:'[^'\n]*'|"(?:[^"$\n]|\$[^("\n])*\$?"|[^\n;&|()`"])+"#);
    for line in script.lines().filter(|line| !line.trim_start().starts_with('#')) {
        for command in simple.find_iter(&with_substitutions_last(line)) {
            // The operands of a command that is cut short at a substitution are not known.
            let text = regex!(r"\$$").replace(command.as_str(), "$${X}");
            let mut words = shell_words::split(&text).unwrap_or_default();
            let redirection = words.iter().position(|it| regex!(r"^[0-9]?[<>]").is_match(it));
            words.truncate(redirection.unwrap_or(words.len()));
            match &words[..] {
                [cd, target] if cd == "cd" && !has_variable(target) => {
                    dir = normalize(&dir.join(target));
                }
                _ => found.push((dir.clone(), words)),
            }
        }
    }
    found
}

/// The line with a variable in place of each substitution, whose command comes after the line. So
/// the options that follow a substitution stay with their own command.
fn with_substitutions_last(line: &str) -> String {
    let mut inner = String::new();
    let outer =
        regex!(r"'[^']*'|\$\(([^()]*)\)|`([^`]*)`").replace_all(line, |found: &Captures| {
            let Some(command) = found.get(1).or(found.get(2)) else { return found[0].to_owned() };
            inner.extend(["\n", command.as_str()]);
            "${X}".into()
        });
    outer.into_owned() + &inner
}

/// Whether a word depends on a variable. A `$` that ends a regular expression is none.
pub(super) fn has_variable(word: &str) -> bool {
    regex!(r"\$[A-Za-z_{@*]|(^|=)\{[a-z_]+(:.*)?\}|\{\[").is_match(word)
}

/// Whether a word before a command only leads up to it, or is a variable that stands alone.
pub(super) fn is_unknown_launcher(word: &str) -> bool {
    is_listed(LEADING_WORDS, word) || regex!(r"^(\$\w+|\$?\{\w+\})$").is_match(word)
}
