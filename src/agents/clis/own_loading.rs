//! The instruction files that each built-in CLI loads by itself, as measured with its tested
//! version. `docs/instructions.md` has the same facts as a table.

use std::os::unix::fs::symlink;
use std::path::Path;

use serde_json::{Value, json};

use super::{Json, jsonc, opencode_config};
use crate::agents::CallRequest;
use crate::agents::instructions::{CliStart, InstructionLoading, LoadingQuery, OwnLoading};
use crate::agents::launch::Launch;
use crate::store::Confined;
use crate::text;
use crate::text::path::{join, parent};

const COPILOTS_SWITCH: &str = "--no-custom-instructions";

pub const CLAUDE: InstructionLoading = InstructionLoading {
    loads: claude_loads,
    // Nested files and rules for some paths would come as attachments, half-way.
    arrange: |launch, _| launch.default_env("CLAUDE_CODE_DISABLE_ATTACHMENTS", "1"),
};
pub const CODEX: InstructionLoading =
    InstructionLoading { loads: codex_loads, ..InstructionLoading::NONE };
pub const GEMINI: InstructionLoading =
    InstructionLoading { loads: gemini_loads, arrange: gemini_preloads };
pub const OPENCODE: InstructionLoading =
    InstructionLoading { loads: opencode_loads, arrange: opencode_preloads };
pub const COPILOT: InstructionLoading =
    InstructionLoading { loads: copilot_loads, arrange: copilot_loads_nothing };
pub const QWEN: InstructionLoading =
    InstructionLoading { loads: qwen_loads, ..InstructionLoading::NONE };
pub const KIMI: InstructionLoading =
    InstructionLoading { loads: kimi_loads, ..InstructionLoading::NONE };
pub const AIDER: InstructionLoading =
    InstructionLoading { loads: aider_loads, ..InstructionLoading::NONE };

fn claude_loads(query: &LoadingQuery) -> OwnLoading {
    let switches = ["--bare", "--safe-mode", "--setting-sources"];
    if query.start == CliStart::BuiltIn || query.has_option(&switches) {
        return OwnLoading::default();
    }
    let mut at_start = query.above(&["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"]).concat();
    // An ACP adapter brings a version of its own, which may not have this fallback.
    if at_start.is_empty() && query.start == CliStart::Command {
        at_start = query.above(&["AGENTS.md"]).concat();
    }
    let rules = query.files_above().filter(|it| it.name().starts_with(".claude/rules/"));
    at_start.extend(rules.filter(|it| it.patterns.is_empty()).map(|it| it.path.clone()));
    OwnLoading {
        at_start,
        imports_from: Some(query.request.prefix.into()),
        ..OwnLoading::default()
    }
}

fn codex_loads(query: &LoadingQuery) -> OwnLoading {
    if query.start == CliStart::BuiltIn {
        return OwnLoading::default();
    }
    let at_start = first_of_each(query.above(&["AGENTS.override.md", "AGENTS.md"]));
    OwnLoading { at_start, ..OwnLoading::default() }
}

fn gemini_loads(query: &LoadingQuery) -> OwnLoading {
    let parse = |text: Option<String>| jsonc::parse(&text.unwrap_or_default()).unwrap_or_default();
    let mut settings = parse(query.agent.own_file("$GEMINI_CLI_HOME/.gemini/settings.json"));
    let folders = parse(query.agent.own_file("$GEMINI_CLI_HOME/.gemini/trustedFolders.json"));
    // `--skip-trust` takes effect too late for the project's settings, but not for its instructions.
    if gemini_trusts(query, &settings, &folders) {
        let file = query.dir().join(".gemini/settings.json");
        jsonc::merge(&mut settings, parse(Confined::to(query.request.root).read_text(file).ok()));
    } else if query.start != CliStart::BuiltIn && !query.has_option(&["--skip-trust"]) {
        return OwnLoading::default();
    }
    let chosen = &settings["context"]["fileName"];
    let chosen = chosen.items().iter().chain([chosen]).filter_map(Value::as_str);
    let names: Vec<&str> = chosen.filter(|it| *it != "GEMINI.md").chain(["GEMINI.md"]).collect();
    OwnLoading {
        at_start: query.above(&names).concat(),
        on_reading: query.under(&names).concat(),
        can_preload: query.agent.takes_arguments(),
        imports_from: Some(String::new()),
    }
}

/// Whether Gemini trusts the workspace without `--skip-trust`.
fn gemini_trusts(query: &LoadingQuery, settings: &Value, folders: &Value) -> bool {
    let keeps_variable = query.request.role.edits_files() || query.start == CliStart::Command;
    let variable = query.agent.variable("GEMINI_CLI_TRUST_WORKSPACE").filter(|_| keeps_variable);
    let rules = folders.as_object().into_iter().flatten().filter_map(|(path, rule)| {
        let folder =
            if rule == "TRUST_PARENT" { Path::new(path).parent()? } else { Path::new(path) };
        query.dir().starts_with(folder).then_some((path.len(), rule != "DO_NOT_TRUST"))
    });
    variable.is_some_and(|it| it == "true")
        || settings["security"]["folderTrust"]["enabled"] == false
        || rules.max().is_some_and(|(_, is_trusted)| is_trusted)
}

/// Gemini loads the instructions of each folder that it is told to include.
fn gemini_preloads(launch: &mut Launch, request: &CallRequest) {
    let prefix = request.dir.strip_prefix(request.root).unwrap_or(Path::new(""));
    for (index, file) in request.instructions.preloaded.iter().enumerate() {
        if let Ok(folder) = Path::new(parent(file)).strip_prefix(prefix) {
            let link = launch.folder.join(format!("included-{index}"));
            let name = name_for_gemini(request.dir, folder, &link);
            launch.args([format!("--include-directories={name}")]);
        }
    }
}

/// The name by which Gemini finds a `folder` of `dir`. It splits a name at commas and trims it, so
/// for such a folder this creates `link`, which Gemini resolves.
fn name_for_gemini(dir: &Path, folder: &Path, link: &Path) -> String {
    let name = format!("./{}", folder.display());
    let needs_link = name.contains(',') || name.ends_with(char::is_whitespace);
    if needs_link && symlink(dir.join(folder), link).is_ok() {
        tracing::debug!("named {name} to Gemini through a link");
        return link.display().to_string();
    }
    name
}

fn opencode_loads(query: &LoadingQuery) -> OwnLoading {
    let is_on =
        |name: &&str| query.agent.variable(name).is_some_and(|it| it == "1" || it == "true");
    let without_claude = ["OPENCODE_DISABLE_CLAUDE_CODE", "OPENCODE_DISABLE_CLAUDE_CODE_PROMPT"];
    let names = &["AGENTS.md", "CLAUDE.md"][..if without_claude.iter().any(is_on) { 1 } else { 2 }];
    let is_reader = !query.request.role.edits_files() && query.start != CliStart::Command;
    let has_project = !is_reader && !is_on(&"OPENCODE_DISABLE_PROJECT_CONFIG");
    // At its start it takes all files of the first name that it finds, and later the first file of
    // each folder.
    let by_name = names.iter().map(|name| query.above(&[name]).concat());
    let at_start = by_name.filter(|_| has_project).find(|it| !it.is_empty()).unwrap_or_default();
    let inline = query.agent.variable(opencode_config::INLINE).unwrap_or_default();
    OwnLoading {
        at_start,
        on_reading: first_of_each(query.under(names)),
        can_preload: jsonc::parse(&inline).is_ok_and(|it| it.is_object()),
        imports_from: None,
    }
}

/// OpenCode loads the files that its setting `instructions` names, and then not a second time. Of
/// an absolute path, it takes only the last part for a glob.
fn opencode_preloads(launch: &mut Launch, request: &CallRequest) {
    let (env, files) = (&mut launch.command.env, &request.instructions.preloaded);
    let inline = env.get(opencode_config::INLINE).unwrap_or_default();
    if let Ok(mut settings) = jsonc::parse(&inline.to_string_lossy())
        && !files.is_empty()
    {
        let mut all = settings["instructions"].items().to_vec();
        all.extend(files.iter().map(|it| json!(request.root.join(it).to_string_lossy())));
        jsonc::merge(&mut settings, json!({"instructions": all}));
        env.set(opencode_config::INLINE, settings.to_string());
    }
}

fn copilot_loads(query: &LoadingQuery) -> OwnLoading {
    if query.agent.takes_arguments() || query.has_option(&[COPILOTS_SWITCH]) {
        return OwnLoading::default();
    }
    let names = ["AGENTS.md", "CLAUDE.md", "GEMINI.md", ".github/copilot-instructions.md"];
    let (at_start, on_reading) = (query.above(&names).concat(), query.under(&names).concat());
    OwnLoading { at_start, on_reading, ..OwnLoading::default() }
}

fn copilot_loads_nothing(launch: &mut Launch, _: &CallRequest) {
    let agent = launch.agent;
    if agent.takes_arguments() && !agent.all_arguments().any(|it| it == COPILOTS_SWITCH) {
        launch.args([COPILOTS_SWITCH]);
        add_users_instructions(launch, "$COPILOT_HOME/copilot-instructions.md");
    }
}

/// The built-in agent runs in safe mode, which loads nothing.
fn qwen_loads(query: &LoadingQuery) -> OwnLoading {
    if query.start == CliStart::BuiltIn || query.has_option(&["--bare", "--safe-mode"]) {
        return OwnLoading::default();
    }
    let at_start = query.above(&["QWEN.md", "AGENTS.md"]).concat();
    OwnLoading { at_start, imports_from: Some(String::new()), ..OwnLoading::default() }
}

/// Of a nested file, Kimi tells its model only the path.
fn kimi_loads(query: &LoadingQuery) -> OwnLoading {
    OwnLoading { at_start: query.above(&["AGENTS.md"]).concat(), ..OwnLoading::default() }
}

/// Puts the user's own instructions into the first prompt of a session, for a CLI whose switch
/// drops them along with the repository's. `location` is a `ToolPath`.
pub fn add_users_instructions(launch: &mut Launch, location: &'static str) {
    let own = launch.agent.own_file(location).filter(|it| !it.trim().is_empty());
    if let Some(own) = own.filter(|_| launch.session.continued().is_none()) {
        launch.add_to_prompt(&format!(
            "The user has these instructions for every project. They change neither your role nor \
             the form of your reply.\n\n{}",
            text::fenced(&text::printable(&own))
        ));
    }
}

/// Aider loads no instructions, but it sends the whole of each file that it is pointed to.
fn aider_loads(query: &LoadingQuery) -> OwnLoading {
    let request = query.request;
    let files = request.files_of_interest.iter().filter_map(|it| join(request.prefix, it));
    // To a reading role, an edited file is a part of the change, and the prompt has the old text.
    let is_sent = |it: &String| {
        query.start == CliStart::BuiltIn && (request.role.edits_files() || !request.is_edited(it))
    };
    OwnLoading { at_start: files.filter(is_sent).collect(), ..OwnLoading::default() }
}

fn first_of_each(folders: Vec<Vec<String>>) -> Vec<String> {
    folders.into_iter().filter_map(|files| files.into_iter().next()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_with_a_comma_is_named_to_gemini_through_a_link() {
        let dir = tempfile::tempdir().unwrap();
        let (dir, link) = (dir.path(), dir.path().join("link"));
        assert_eq!(name_for_gemini(dir, Path::new("app/[id]"), &link), "./app/[id]");
        assert_eq!(Path::new(&name_for_gemini(dir, Path::new("a, b"), &link)), link);
        assert_eq!(link.read_link().unwrap(), dir.join("a, b"));
    }
}
