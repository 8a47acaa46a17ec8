//! Reads a project's pre-commit hooks, and finds the programs that pre-commit has installed for them.

use std::path::{Path, PathBuf};

use regex::{Regex, regex};
use serde_json::Value;

use super::{ProjectUse, ToolSigns};
use crate::checks::output::items;
use crate::checks::{Folder, quality};
use crate::process::Environment;
use crate::store::{Confined, entries};
use crate::text::globs::is_listed;

const FILE: &str = ".pre-commit-config.yaml";

/// What a pre-commit hook adds to a command: which files it gets, and where its program is from.
#[derive(Debug, Clone, Default)]
pub(in crate::checks) struct Hook {
    /// The patterns that a path must match, with `true`, and those that it must not.
    patterns: Vec<(PathRegex, bool)>,
    /// The file types of which a file must have one, for each list.
    types: Vec<Vec<String>>,
    excluded_types: Vec<String>,
    /// Whether the files are appended to the command.
    pub passes_files: bool,
    /// Whether the project leaves the arguments to the published hook.
    pub has_default_args: bool,
    /// The address and the revision of the repository that publishes the hook.
    source: Option<(String, String)>,
}

/// A hook's regular expression for paths. Of the look-arounds, only a leading `^(?!…)` is known.
#[derive(Debug, Clone)]
struct PathRegex {
    /// `None` if the expression cannot be read.
    wanted: Option<Regex>,
    unwanted: Option<Regex>,
}

impl PathRegex {
    fn new(pattern: &str) -> Self {
        let ahead = regex!(r"^\^\(\?!((?:[^()]|\([^()]*\))*)\)(.*)$").captures(pattern);
        let at_start = |part: &str| Regex::new(&format!("^(?:{part})")).ok();
        match ahead {
            Some(parts) => Self { wanted: at_start(&parts[2]), unwanted: at_start(&parts[1]) },
            None => Self { wanted: Regex::new(pattern).ok(), unwanted: None },
        }
    }

    /// Whether the path matches, or `None` if that is not known.
    fn matches(&self, path: &str) -> Option<bool> {
        let is_unwanted = self.unwanted.as_ref().is_some_and(|it| it.is_match(path));
        Some(self.wanted.as_ref()?.is_match(path) && !is_unwanted)
    }
}

impl Hook {
    fn read(config: &Value, repo: &Value, hook: &Value) -> Self {
        let pattern =
            |of: &Value, key, is_wanted| Some((PathRegex::new(of[key].as_str()?), is_wanted));
        let patterns =
            [config, hook].map(|it| [pattern(it, "files", true), pattern(it, "exclude", false)]);
        let each_type = strings(&hook["types"]).into_iter().map(|it| vec![it]);
        let source = repo["repo"].as_str().zip(repo["rev"].as_str());
        Self {
            patterns: patterns.into_iter().flatten().flatten().collect(),
            types: each_type
                .chain([strings(&hook["types_or"])])
                .filter(|it| !it.is_empty())
                .collect(),
            excluded_types: strings(&hook["exclude_types"]),
            passes_files: hook["pass_filenames"] != false,
            has_default_args: source.is_some() && hook["args"].is_null(),
            source: source.map(|(address, revision)| (address.into(), revision.into())),
        }
    }

    /// Whether the hook is for the file at `path`. A pattern that cannot be read leaves it out.
    pub fn covers(&self, path: &Path) -> bool {
        let path = &*path.to_string_lossy();
        let is_of = |types: &Vec<String>| types.iter().any(|it| quality::has_hook_type(path, it));
        self.patterns.iter().all(|(pattern, is_wanted)| pattern.matches(path) == Some(*is_wanted))
            && self.types.iter().all(is_of)
            && !is_of(&self.excluded_types)
    }

    /// The program in the environment that pre-commit has made for this revision of the hook, if it
    /// has made one.
    pub fn installed_program(&self, name: &str, env: &Environment) -> Option<PathBuf> {
        let (address, revision) = self.source.as_ref()?;
        let under = |variable, path| Some(PathBuf::from(env.get(variable)?).join(path));
        let store = under("PRE_COMMIT_HOME", "")
            .or_else(|| under("XDG_CACHE_HOME", "pre-commit"))
            .or_else(|| under("HOME", ".cache/pre-commit"))?;
        let address = address.trim_end_matches('/').trim_end_matches(".git");
        // Each clone is made by fetching one revision, and git notes which.
        let is_fetched = |line: &str| {
            line.ends_with(address)
                && (line.starts_with(revision) || line.contains(&format!("'{revision}'")))
        };
        let is_clone = |clone: &PathBuf| {
            let fetched = Confined::to(clone).read_text(".git/FETCH_HEAD");
            fetched.is_ok_and(|it| it.lines().any(is_fetched))
        };
        let folders = entries(&store).filter(is_clone).flat_map(|clone| entries(&clone));
        let environments = folders.filter(|it| is_listed("*_env-*", &it.to_string_lossy()));
        environments.map(|it| it.join("bin").join(name)).find(|it| it.is_file())
    }
}

/// The hooks in the folder's pre-commit settings that run the tool.
pub(super) fn uses_of(folder: &Folder, signs: &ToolSigns) -> Vec<ProjectUse> {
    let names = signs.commands.iter().flat_map(|it| it.split(' ')).chain(signs.hooks.split(' '));
    let text = folder.read(FILE).filter(|text| names.into_iter().any(|name| text.contains(name)));
    let config = text.and_then(|text| serde_saphyr::from_str(&text).ok());
    let config: Value = config.unwrap_or_default();
    let mut uses = Vec::new();
    for repo in items(&config["repos"]) {
        for hook in items(&repo["hooks"]) {
            let (id, args) = (hook["id"].as_str().unwrap_or_default(), strings(&hook["args"]));
            let found = match hook["entry"].as_str() {
                Some(entry) => signs.uses_in(&script_of(entry, &args), folder.path),
                None if is_listed(signs.hooks, id) => vec![signs.use_with(id, &args, folder.path)],
                None => Vec::new(),
            };
            let with_hook = |it| ProjectUse { hook: Some(Hook::read(&config, repo, hook)), ..it };
            uses.extend(found.into_iter().map(with_hook));
        }
    }
    uses
}

impl Folder<'_> {
    /// The id, the `entry` and the choice of files of each hook that runs before a commit or a push.
    pub(in crate::checks) fn file_hooks(&self) -> Vec<(String, String, Hook)> {
        let config = self.read(FILE).and_then(|text| serde_saphyr::from_str(&text).ok());
        let config: Value = config.unwrap_or_default();
        let is_gate = |hook: &&Value| {
            let stages = strings(&hook["stages"]);
            stages.is_empty() || stages.iter().any(|it| is_listed("commit pre-commit *push", it))
        };
        let mut found = Vec::new();
        for repo in items(&config["repos"]) {
            for hook in items(&repo["hooks"]).filter(is_gate) {
                let [id, entry] = ["id", "entry"].map(|it| hook[it].as_str().unwrap_or("").into());
                found.push((id, entry, Hook::read(&config, repo, hook)));
            }
        }
        found
    }
}

/// The command line of a hook with an `entry`, or the script that it hands to a shell.
fn script_of(entry: &str, args: &[String]) -> String {
    let words = [shell_words::split(entry).unwrap_or_default(), args.into()].concat();
    match &words[..] {
        [shell, option, script, ..] if shell.ends_with("sh") && option == "-c" => script.clone(),
        _ => shell_words::join(words),
    }
}

/// The items of a list as text. YAML reads an argument such as `100` as a number.
fn strings(list: &Value) -> Vec<String> {
    items(list).map(|it| it.as_str().map_or_else(|| it.to_string(), String::from)).collect()
}
