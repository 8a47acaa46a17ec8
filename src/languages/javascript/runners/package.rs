//! Reads the scripts of `package.json`, and writes out the commands that call them.

use serde_json::Value;

use crate::languages::tool_name;
use crate::runner::{ScriptCall, ShellWord, SuiteContext, shell};
use crate::text::path;

/// The `package.json` in a suite's folder. One that is missing or broken reads as empty.
pub struct PackageJson(pub Value);

impl PackageJson {
    pub fn read(context: &SuiteContext) -> Self {
        Self(serde_json::from_str(&context.read_in_dir("package.json")).unwrap_or_default())
    }

    /// The text of a script, or `None` if it is missing, empty or the placeholder from `npm init`.
    pub fn script(&self, name: &str) -> Option<&str> {
        let script = self.0["scripts"][name].as_str()?;
        (!script.trim().is_empty() && !script.contains("no test specified")).then_some(script)
    }

    pub fn has_workspaces(&self) -> bool {
        self.0.get("workspaces").is_some()
    }

    pub fn depends_on(&self, name: &str) -> bool {
        ["dependencies", "devDependencies"].iter().any(|key| self.0[key].get(name).is_some())
    }
}

/// The package manager that runs the suite's scripts, going by the nearest lock file.
pub fn manager(context: &SuiteContext) -> &'static str {
    let locks = [("package-lock.json", "npm"), ("pnpm-lock.yaml", "pnpm"), ("yarn.lock", "yarn")];
    let lock_in = |dir| locks.iter().find(|(lock, _)| context.absolute(dir).join(lock).exists());
    path::ancestors(&context.dir).find_map(lock_in).map_or("npm", |(_, manager)| manager)
}

/// Sets the variables of a package manager that tests are known to read.
pub fn prepare_environment(context: &mut SuiteContext) {
    let package = PackageJson::read(context);
    for key in ["name", "version"] {
        if let Some(value) = package.0[key].as_str().filter(|value| !value.contains('\0')) {
            context.env.set(format!("npm_package_{key}"), value);
        }
    }
}

/// Writes out `npm test`, `pnpm run x`, `yarn x` or `run-s x y`, with the `pre` and `post` scripts.
///
/// Running a script's text directly is the only way to take `--watch` out of it, to put a flag
/// before its files, or to tell its commands apart.
pub fn expand_script(words: &[ShellWord], context: &SuiteContext) -> Option<ScriptCall> {
    let is_setting =
        |word: &ShellWord| word.is_assignment() || matches!(tool_name(word), "env" | "cross-env");
    let (settings, words) = words.split_at(words.iter().position(|word| !is_setting(word))?);
    let assignments = settings.iter().filter(|word| word.is_assignment());
    let settings = assignments.map(|word| format!("export {}", word.spelling)).collect();
    // Under Plug'n'Play, only Yarn can find the runner.
    if context.upwards(".pnp.cjs").any(|file| file.exists()) {
        return None;
    }
    let package = PackageJson::read(context);
    if let Some(names) = listed_scripts(words, &package) {
        let call = |name: &&str| format!("{} run {}", manager(context), shell_words::quote(name));
        let scripts = names.iter().map(call).collect();
        return Some(ScriptCall { name: String::new(), settings, scripts });
    }
    let (name, args) = called_script(without_coverage(words))?;
    let script = format!("{} {}", package.script(name)?, shell::spell(args));
    let hook = |prefix: &str| package.script(&format!("{prefix}{name}")).map(String::from);
    // Only the package manager can set its `npm_…` variables.
    if script.contains("npm_") {
        return None;
    }
    let scripts = [hook("pre"), Some(script), hook("post")].into_iter().flatten().collect();
    Some(ScriptCall { name: name.into(), settings, scripts })
}

/// The command without a coverage tool at its front: `npm test`, for `nyc --all npm test`.
fn without_coverage(words: &[ShellWord]) -> &[ShellWord] {
    match words {
        [tool, rest @ ..] if matches!(tool_name(tool), "c8" | "nyc") => {
            &rest[rest.iter().take_while(|word| word.is_flag()).count()..]
        }
        _ => words,
    }
}

/// The scripts that a command of npm-run-all names. Returns `None` for any other command, and for
/// one whose scripts cannot simply be run one after the other.
fn listed_scripts<'a>(words: &[ShellWord], package: &'a PackageJson) -> Option<Vec<&'a str>> {
    let (program, args) = words.split_first()?;
    let scripts = package.0["scripts"].as_object()?;
    if !matches!(tool_name(program), "run-s" | "run-p" | "npm-run-all" | "npm-run-all2") {
        return None;
    }
    let switches = ["-s", "-p", "-l", "-c", "--serial", "--sequential", "--parallel", "--silent"];
    let mut names = Vec::new();
    for word in args.iter().filter(|word| !switches.contains(&&*word.text)) {
        let is_named = |name: &&str| match word.text.split_once('*') {
            Some((start, "")) => name.strip_prefix(start).is_some_and(|end| !end.contains(':')),
            Some((start, "*")) => name.starts_with(start),
            _ => *name == word.text,
        };
        let count = names.len();
        names.extend(scripts.keys().map(String::as_str).filter(is_named));
        if names.len() == count {
            return None;
        }
    }
    Some(names)
}

/// The name of the script that a package manager's command calls, and the arguments for it.
fn called_script(words: &[ShellWord]) -> Option<(&str, &[ShellWord])> {
    let (manager, words) = words.split_first()?;
    if !matches!(tool_name(manager), "npm" | "pnpm" | "yarn") {
        return None;
    }
    let (name, rest) = skip(words, &["-s", "--silent", "run", "run-script"]).split_first()?;
    let args = match skip(rest, &["-s", "--silent"]) {
        [dashes, args @ ..] if dashes.text == "--" => args,
        // npm keeps these for itself, and `--workspaces` changes what runs.
        [flag, ..] if flag.is_flag() && tool_name(manager) == "npm" => return None,
        args => args,
    };
    Some((if name.text == "t" { "test" } else { &name.text }, args))
}

/// The words after any at the front that are among `leading`.
fn skip<'a>(words: &'a [ShellWord], leading: &[&str]) -> &'a [ShellWord] {
    &words[words.iter().take_while(|word| leading.contains(&word.text.as_str())).count()..]
}
