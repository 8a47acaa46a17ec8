//! package.json, and the package managers that run its scripts.

use serde_json::Value;

use crate::runner::{Tree, Word, shell, tree};

/// The package.json in a suite's folder; one that is missing or broken reads as empty.
pub struct Package(Value);

impl Package {
    pub fn read(tree: &Tree) -> Self {
        let text = tree.read(&tree::join(&tree.dir, "package.json").unwrap_or_default());
        Self(serde_json::from_str(&text).unwrap_or_default())
    }

    /// `None` for the placeholder that `npm init` writes, too.
    pub fn script(&self, name: &str) -> Option<&str> {
        let script = self.0["scripts"][name].as_str()?;
        (!script.trim().is_empty() && !script.contains("no test specified")).then_some(script)
    }

    pub fn field(&self, key: &str) -> Option<&str> {
        self.0[key].as_str()
    }

    pub fn has_workspaces(&self) -> bool {
        self.0.get("workspaces").is_some()
    }

    pub fn depends_on(&self, name: &str) -> bool {
        ["dependencies", "devDependencies"].iter().any(|key| self.0[key].get(name).is_some())
    }
}

pub fn manager(tree: &Tree) -> &'static str {
    let locks = [("package-lock.json", "npm"), ("pnpm-lock.yaml", "pnpm"), ("yarn.lock", "yarn")];
    tree::ancestors(&tree.dir)
        .find_map(|dir| locks.iter().find(|(lock, _)| tree.absolute(dir).join(lock).exists()))
        .map_or("npm", |(_, manager)| manager)
}

/// What `npm test`, `pnpm run x`, `yarn x` or `run-s x y` stands for.
pub struct ScriptCall {
    pub name: String,
    /// An `export` for each variable that the caller sets.
    pub settings: Vec<String>,
    /// The shell text of the script, between those of its `pre` and `post` scripts.
    pub scripts: Vec<String>,
}

/// Running a script's text directly is the only way to take `--watch` out of it, to put a flag
/// before its files, or to tell its steps apart.
pub fn expand_script(words: &[Word], tree: &Tree) -> Option<ScriptCall> {
    let is_setting =
        |word: &Word| word.is_assignment() || matches!(word.program(), "env" | "cross-env");
    let (settings, words) = words.split_at(words.iter().position(|word| !is_setting(word))?);
    let assignments = settings.iter().filter(|word| word.is_assignment());
    let settings = assignments.map(|word| format!("export {}", word.spelling)).collect();
    // Under Plug'n'Play, only Yarn can find the runner.
    if tree::ancestors(&tree.dir).any(|dir| tree.absolute(dir).join(".pnp.cjs").exists()) {
        return None;
    }
    let package = Package::read(tree);
    if let Some(names) = listed_scripts(words, &package) {
        let call = |name: &&str| format!("{} run {}", manager(tree), shell_words::quote(name));
        return Some(ScriptCall {
            name: String::new(),
            settings,
            scripts: names.iter().map(call).collect(),
        });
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

/// `npm test`, for `nyc --reporter=text npm test`.
fn without_coverage(words: &[Word]) -> &[Word] {
    match words {
        [tool, rest @ ..] if matches!(tool.program(), "c8" | "nyc") => {
            &rest[rest.iter().take_while(|word| word.is_flag()).count()..]
        }
        _ => words,
    }
}

/// The scripts that npm-run-all is told to run, if one after the other will do.
fn listed_scripts<'a>(words: &[Word], package: &'a Package) -> Option<Vec<&'a str>> {
    let (program, args) = words.split_first()?;
    let scripts = package.0["scripts"].as_object()?;
    if !matches!(program.program(), "run-s" | "run-p" | "npm-run-all" | "npm-run-all2") {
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

/// The script's name, and the arguments that are handed on to it.
fn called_script(words: &[Word]) -> Option<(&str, &[Word])> {
    let (manager, words) = words.split_first()?;
    if !matches!(manager.program(), "npm" | "pnpm" | "yarn") {
        return None;
    }
    let (name, rest) = skip(words, &["-s", "--silent", "run", "run-script"]).split_first()?;
    let args = match skip(rest, &["-s", "--silent"]) {
        [dashes, args @ ..] if dashes.text == "--" => args,
        // npm keeps these for itself, and `--workspaces` changes what runs.
        [flag, ..] if flag.is_flag() && manager.program() == "npm" => return None,
        args => args,
    };
    Some((if name.text == "t" { "test" } else { &name.text }, args))
}

fn skip<'a>(words: &'a [Word], leading: &[&str]) -> &'a [Word] {
    &words[words.iter().take_while(|word| leading.contains(&word.text.as_str())).count()..]
}
