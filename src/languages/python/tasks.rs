//! The command lines in the files of Python's task runners: tox, nox, Hatch, PDM and Poe.

use regex::regex;
use serde_json::Value;

use crate::languages::manifest::toml;

const TASK_KEYS: &str = "/tool/hatch/envs /tool/pdm/scripts /tool/poe/tasks /tool/taskipy/tasks";
/// The keys under which a task runner lists packages or explains a task.
const NO_COMMANDS: &str = "dependencies description extra-dependencies features help";
/// How deep references are followed, and the length of text after which they are not.
const MOST_NESTING: usize = 4;
const LONGEST_BLOCK: usize = 16 << 10;

/// The commands of `tox.ini`.
pub(super) fn in_ini(text: &str) -> Vec<String> {
    let commands = regex!(r"(?m)^commands\w*\s*=(.*(?:\n(?:[ \t#].*)?)*)");
    let lines = |block: &str| {
        let block = &with_references(block, text);
        // A line may begin with the environments that it is for, and with `-` to ignore a failure.
        regex!(r"(?m)^\s*(?:[\w,!{}-]+: +)?(?:- )?").replace_all(&filled_in(block), "").into_owned()
    };
    commands.captures_iter(text).map(|found| lines(&found[1])).collect()
}

/// `block` with the value of each `{[section]key}` that the file `text` defines.
fn with_references(block: &str, text: &str) -> String {
    let value = |found: &regex::Captures| {
        let section = text.split_once(&format!("\n[{}]", &found[1]));
        let section = section.map(|it| it.1).or(text.strip_prefix(&format!("[{}]", &found[1])));
        let keys = regex!(r"(?m)^([\w-]+)\s*=(.*(?:\n(?:[ \t#].*)?)*)");
        let mut keys =
            keys.captures_iter(section.and_then(|it| it.split("\n[").next()).unwrap_or(""));
        let Some(key) = keys.find(|it| it[1] == found[2]) else { return found[0].to_owned() };
        // The lines of other values are words of one command.
        let separator = if key[1].starts_with("commands") { "\n" } else { " " };
        let lines = key[2].lines().map(str::trim).filter(|it| !it.starts_with('#'));
        lines.collect::<Vec<_>>().join(separator).replace("\\ ", " ").trim().to_owned()
    };
    let reference = regex!(r"\{\[([^\]]+)\]([\w-]+)\}");
    // A value may refer to another, or even to itself.
    (0..MOST_NESTING).fold(block.to_owned(), |block, _| {
        if block.len() > LONGEST_BLOCK {
            block
        } else {
            reference.replace_all(&block, value).into()
        }
    })
}

/// The commands of `tox.toml`.
pub(super) fn in_tox_toml(text: &str) -> Vec<String> {
    of_tox(&toml(text))
}

/// The commands of the tasks in `pyproject.toml`.
pub(super) fn in_project(text: &str) -> Vec<String> {
    let project = toml(text);
    let tox = &project["tool"]["tox"];
    let mut found =
        [of_tox(tox), in_ini(tox["legacy_tox_ini"].as_str().unwrap_or_default())].concat();
    let mut pending: Vec<_> = TASK_KEYS.split(' ').filter_map(|key| project.pointer(key)).collect();
    while let Some(value) = pending.pop() {
        let members = value.as_object().into_iter().flatten();
        let tasks = members.filter(|(key, _)| !NO_COMMANDS.split(' ').any(|it| it == *key));
        pending.extend(tasks.map(|(_, task)| task).chain(value.as_array().into_iter().flatten()));
        found.extend(value.as_str().map(filled_in));
    }
    found
}

/// The calls of `session.run` in `noxfile.py`. An argument that is no literal becomes a variable.
pub(super) fn in_noxfile(text: &str) -> Vec<String> {
    let call = regex!(r"(?m)^[^#\n]*\.run\(((?:[^()]|\([^()]*\))*)\)");
    let argument = regex!(r#""([^"]*)"|'([^']*)'|[^,\s][^,]*"#);
    let word = |found: regex::Captures| match found.get(1).or(found.get(2)) {
        Some(literal) => shell_words::quote(literal.as_str()).into_owned(),
        None if found[0].contains('=') || found[0].contains("posargs") => String::new(),
        None => "${X}".into(),
    };
    let line = |args: &str| argument.captures_iter(args).map(word).collect::<Vec<_>>().join(" ");
    call.captures_iter(text).map(|found| line(&found[1])).collect()
}

/// The commands of tox's TOML form, in which each is a list of words.
fn of_tox(settings: &Value) -> Vec<String> {
    let named = settings["env"].as_object().into_iter().flat_map(|it| it.values());
    let environments = named.chain([&settings["env_run_base"]]);
    let commands = environments.filter_map(|it| it["commands"].as_array()).flatten();
    let words = |part: &Value| -> Vec<String> {
        let parts = part["default"].as_array().map_or(std::slice::from_ref(part), Vec::as_slice);
        parts.iter().filter_map(Value::as_str).map(filled_in).collect()
    };
    let line =
        |command: &Value| Some(shell_words::join(command.as_array()?.iter().flat_map(words)));
    commands.filter_map(line).collect()
}

/// A command with the defaults of its placeholders for arguments and for the project's folder.
fn filled_in(command: &str) -> String {
    let command = regex!(r"\{(?:pos)?args(?::([^}]*))?\}").replace_all(command, "$1");
    regex!(r"\{(?:toxinidir|tox_root|root)\}").replace_all(&command, ".").replace("{/}", "/")
}
