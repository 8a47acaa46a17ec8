//! Where tools keep their files, given the variables that move them.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;

/// The place of a tool's file or folder, as a table writes it: `~/.npm`, or `$PNPM_HOME/store` with
/// a variable first.
///
/// As in a shell, `${CARGO_HOME:-~/.cargo}/registry` gives the variable a default. The variables in
/// `DEFAULTS`, such as `XDG_DATA_HOME`, need none.
#[derive(Debug, Clone, Copy)]
pub struct ToolPath(pub &'static str);

/// The defaults of well-known variables, relative to the home folder.
const DEFAULTS: &[(&str, &str)] = &[
    ("CLAUDE_CONFIG_DIR", ".claude"),
    ("CODEX_HOME", ".codex"),
    ("COPILOT_HOME", ".copilot"),
    ("GEMINI_CLI_HOME", ""),
    ("KIMI_CODE_HOME", ".kimi-code"),
    ("QWEN_HOME", ".qwen"),
    ("XDG_CACHE_HOME", ".cache"),
    ("XDG_CONFIG_HOME", ".config"),
    ("XDG_DATA_HOME", ".local/share"),
    ("XDG_STATE_HOME", ".local/state"),
];

/// The user's home folder, if they have one.
pub fn home() -> Option<PathBuf> {
    etcetera::home_dir().ok()
}

impl ToolPath {
    /// The path on this machine, or `None` if it depends on a variable that is not set.
    pub fn path(self) -> Option<PathBuf> {
        self.path_with(&BTreeMap::new())
    }

    /// The path for a program that gets `env` on top of Karajan's variables.
    pub fn path_with(self, env: &BTreeMap<String, String>) -> Option<PathBuf> {
        self.find(&|name| env.get(name).map(Into::into).or_else(|| std::env::var_os(name)))
    }

    /// The path when no variable moves it.
    pub(super) fn usual_path(self) -> Option<PathBuf> {
        self.find(&|_| None)
    }

    fn find(self, variable: &dyn Fn(&str) -> Option<OsString>) -> Option<PathBuf> {
        let home =
            || variable("HOME").map(PathBuf::from).filter(|it| it.is_absolute()).or_else(home);
        let (first, rest) =
            self.0.split_once('}').or_else(|| self.0.split_once('/')).unwrap_or((self.0, ""));
        let start = match first.strip_prefix('$') {
            Some(name) => {
                let given = name.strip_prefix('{').and_then(|it| it.split_once(":-~/"));
                let default = given.or_else(|| DEFAULTS.iter().find(|it| it.0 == name).copied());
                let value = variable(default.map_or(name, |it| it.0)).unwrap_or_default();
                let first = std::env::split_paths(&value).next().filter(|it| it.is_absolute());
                first.or_else(|| Some(home()?.join(default?.1)))?
            }
            None if first == "~" => home()?,
            None => return Some(self.0.into()),
        };
        let rest = rest.trim_matches('/');
        Some(if rest.is_empty() { start } else { start.join(rest) })
    }
}

/// The paths of these [`ToolPath`]s, without those whose variable is not set.
pub(super) fn paths(locations: &[&'static str]) -> Vec<PathBuf> {
    locations.iter().filter_map(|it| ToolPath(it).path()).collect()
}

/// The user's own folders, which stay read-only even if they lie inside a temporary folder.
pub(super) fn users_own() -> Vec<PathBuf> {
    let mut folders = paths(&["~", "$XDG_CONFIG_HOME", "$XDG_DATA_HOME", "$XDG_STATE_HOME"]);
    // Containers without a home folder often set `HOME` to `/tmp`.
    folders.retain(|folder| folder.as_os_str() != "/tmp");
    folders
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_variable_moves_a_location_from_its_default() {
        let find = |location, tool: Option<&str>| {
            let variable = |name: &str| match name {
                "HOME" => Some("/home/me".into()),
                "TOOL" => tool.map(Into::into),
                _ => None,
            };
            ToolPath(location).find(&variable).map(|it| it.display().to_string())
        };
        assert_eq!(find("${TOOL:-~/.a/b}/c/", None).unwrap(), "/home/me/.a/b/c");
        assert_eq!(find("${TOOL:-~/.a}/c", Some("/opt:/usr")).unwrap(), "/opt/c");
        assert_eq!(find("${TOOL:-~/.a}", Some("relative")).unwrap(), "/home/me/.a");
        assert_eq!(find("$XDG_CACHE_HOME/c", None).unwrap(), "/home/me/.cache/c");
        assert_eq!(find("$TOOL/c", None), None);
    }
}
