//! The configuration that OpenCode gets in a reading role.
//!
//! The project's own configuration is switched off there, since it can grant permissions and start
//! programs. What it says about models and providers is carried over, or the code could go to
//! another vendor.

use std::path::{Path, PathBuf};

use regex::{Captures, regex};
use serde_json::{Map, Value, json};

use super::jsonc;
use crate::agents::launch::Launch;
use crate::error::{Error, Result};
use crate::store::Confined;

/// The variable that names a further configuration file, which ranks just below the project's.
const EXTRA_FILE: &str = "OPENCODE_CONFIG";
/// The variable that holds settings as JSON. They outrank the project's files.
pub const INLINE: &str = "OPENCODE_CONFIG_CONTENT";

/// The keys that decide who gets to see the code.
const ROUTING_KEYS: [&str; 7] = [
    "model",
    "small_model",
    "provider",
    "enabled_providers",
    "disabled_providers",
    "share",
    "autoshare",
];
/// OpenCode's own agents that may be asked during a reading role's call.
const OWN_AGENTS: [&str; 4] = ["build", "compaction", "summary", "title"];

/// The project's configuration files, each outranking those before it.
pub fn project_files(dir: &Path, root: &Path) -> Vec<PathBuf> {
    let mut folders: Vec<PathBuf> = folders_up(dir, root).map(Path::to_owned).collect();
    folders.reverse();
    folders.extend(folders_up(dir, root).map(|folder| folder.join(".opencode")));
    let names = ["opencode.json", "opencode.jsonc"];
    let files = folders.iter().flat_map(|folder| names.map(|name| folder.join(name)));
    files.filter(|file| file.is_file()).collect()
}

fn folders_up<'a>(dir: &'a Path, root: &'a Path) -> impl Iterator<Item = &'a Path> {
    dir.ancestors().take_while(move |folder| folder.starts_with(root))
}

/// What the project's files say about models and providers, without their other settings.
pub fn project_routing(dir: &Path, root: &Path) -> Result<Value> {
    let mut project = json!({});
    for file in project_files(dir, root) {
        let content = anchor_file_references(&read_inside(&file, root)?, &file);
        let settings = jsonc::parse(&content).map_err(|why| unreadable(&file, root, why))?;
        jsonc::merge(&mut project, settings);
    }
    let kept = ROUTING_KEYS.iter().filter_map(|&key| Some((key.into(), project.get(key)?.clone())));
    let mut routing = Value::Object(kept.collect::<Map<_, _>>());
    for name in OWN_AGENTS {
        if let Some(model) = model_of_agent(name, &project, dir, root)? {
            jsonc::merge(&mut routing, json!({"agent": {name: {"model": model}}}));
        }
    }
    // A writing role is played by the default agent, whose model outranks the general one.
    let default_agent = project["default_agent"].as_str().unwrap_or("build");
    if let Some(model) = model_of_agent(default_agent, &project, dir, root)? {
        jsonc::merge(&mut routing, json!({"model": model, "agent": {"build": {"model": model}}}));
    }
    Ok(routing)
}

/// The model of one of OpenCode's agents. It is set in the settings, or in the front matter of a
/// Markdown file, which outranks them.
fn model_of_agent(name: &str, project: &Value, dir: &Path, root: &Path) -> Result<Option<String>> {
    let in_settings = ["mode", "agent"].iter().find_map(|key| project[key][name]["model"].as_str());
    let mut model = in_settings.map(str::to_owned);
    let files = folders_up(dir, root).flat_map(|folder| {
        ["agent", "agents"].map(|kind| folder.join(format!(".opencode/{kind}/{name}.md")))
    });
    for file in files.filter(|file| file.is_file()) {
        let content = read_inside(&file, root)?;
        let lines = content.strip_prefix("---").unwrap_or_default().lines().skip(1);
        let mut header = lines.take_while(|line| line.trim_end() != "---");
        let named = header.find_map(|line| line.strip_prefix("model:")?.split_whitespace().next());
        model = named.map(|it| it.trim_matches(['"', '\'']).to_owned()).or(model);
    }
    Ok(model)
}

/// Reads a file, and fails if it is a link that leads out of the workspace.
fn read_inside(file: &Path, root: &Path) -> Result<String> {
    if !Confined::to(root).has(file) {
        return Err(unreadable(file, root, "it is a link that leads out of the workspace"));
    }
    Ok(Confined::to(root).read_text(file)?)
}

fn unreadable(file: &Path, root: &Path, why: impl std::fmt::Display) -> Error {
    let name = file.strip_prefix(root).unwrap_or(file).display();
    let problem = format!("cannot tell from {name} which model opencode may use: {why}");
    Error::usage(problem, "correct that file, or give the reading roles to another agent")
}

/// Makes each `{file:PATH}` absolute. The path is relative to the file that holds it, and the
/// settings are about to be copied elsewhere.
fn anchor_file_references(content: &str, file: &Path) -> String {
    let folder = file.with_file_name("");
    let anchor = |found: &Captures| format!("{{file:{}}}", folder.join(&found[1]).display());
    regex!(r"\{file:([^/~{}][^}]*)\}").replace_all(content, anchor).into_owned()
}

/// Gives OpenCode `routing` at the rank of the project's files, and `overrides` above every file.
pub fn apply(launch: &mut Launch, mut routing: Value, overrides: Value) -> Result<()> {
    if routing == json!({}) && overrides == json!({}) {
        return Ok(());
    }
    let value_of = |name| launch.command.env.get(name).filter(|value| !value.is_empty());
    let users_inline = jsonc::parse(&value_of(INLINE).unwrap_or_default().to_string_lossy());
    match (value_of(EXTRA_FILE), users_inline) {
        (None, Ok(mut inline)) => {
            jsonc::merge(&mut inline, overrides);
            launch.command.env.set(INLINE, inline.to_string());
            set_extra_file(launch, &routing)
        }
        (None, Err(_)) => {
            jsonc::merge(&mut routing, overrides);
            set_extra_file(launch, &routing)
        }
        (Some(_), Ok(inline)) => {
            jsonc::merge(&mut routing, inline);
            jsonc::merge(&mut routing, overrides);
            launch.command.env.set(INLINE, routing.to_string());
            Ok(())
        }
        (Some(_), Err(why)) => Err(Error::usage(
            format!("cannot add a reading role's settings to {INLINE}: {why}"),
            format!("make it valid JSON, or unset {EXTRA_FILE}"),
        )),
    }
}

fn set_extra_file(launch: &mut Launch, settings: &Value) -> Result<()> {
    let file = launch.file("opencode.json", settings.to_string())?;
    launch.command.env.set(EXTRA_FILE, file);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn routing_of(files: &[(&str, &str)]) -> (Result<Value>, tempfile::TempDir) {
        let root = tempfile::tempdir().unwrap();
        for (name, content) in files {
            let file = root.path().join(name);
            fs_err::create_dir_all(file.parent().unwrap()).unwrap();
            fs_err::write(file, content).unwrap();
        }
        (project_routing(&root.path().join("app"), root.path()), root)
    }

    #[test]
    fn only_models_and_providers_are_kept_and_the_nearest_file_wins() {
        let outer = r#"{"model": "a/1", "mcp": {"x": {}}, "permission": "allow",
            "provider": {"a": {"options": {"apiKey": "{file:key}"}}}}"#;
        let inner = r#"{"model": "a/2", /* local */ "enabled_providers": ["a"],
            "agent": {"title": {"model": "a/3", "permission": "allow"}},}"#;
        let (routing, root) =
            routing_of(&[("opencode.json", outer), ("app/opencode.jsonc", inner)]);
        let key = format!("{{file:{}/key}}", root.path().display());
        let expected = json!({
            "model": "a/2",
            "enabled_providers": ["a"],
            "provider": {"a": {"options": {"apiKey": key}}},
            "agent": {"title": {"model": "a/3"}},
        });
        assert_eq!(routing.unwrap(), expected);
    }

    #[test]
    fn the_default_agents_model_outranks_the_general_one() {
        let settings = r#"{"model": "a/1", "default_agent": "mine"}"#;
        let agent = "---\nmodel: 'a/2'\n---\nmodel: a/3\n";
        let files = [("opencode.json", settings), (".opencode/agents/mine.md", agent)];
        assert_eq!(routing_of(&files).0.unwrap()["model"], "a/2");
    }

    #[test]
    fn a_file_that_cannot_be_read_is_not_taken_for_an_empty_one() {
        let error = routing_of(&[(".opencode/opencode.json", "{\"model\": ")]).0.unwrap_err();
        assert!(error.message.contains(".opencode/opencode.json"), "{error}");
    }
}
