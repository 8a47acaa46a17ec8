//! package.json, and the package managers that run its scripts.

use serde_json::Value;

use crate::gates::runners::{Tree, Word, shell, tree};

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

/// The shell text that `npm test`, `pnpm run x` or `yarn x` stands for. Running it directly is the
/// only way to take `--watch` out of it, or to put a flag before its files.
pub fn expand_script(words: &[Word], tree: &Tree) -> Option<String> {
    let is_setting =
        |word: &Word| word.is_assignment() || matches!(word.program(), "env" | "cross-env");
    let (settings, words) = words.split_at(words.iter().position(|word| !is_setting(word))?);
    let (name, args) = called_script(words)?;
    // Under Plug'n'Play, only Yarn can find the runner.
    if tree::ancestors(&tree.dir).any(|dir| tree.absolute(dir).join(".pnp.cjs").exists()) {
        return None;
    }
    let package = Package::read(tree);
    // Only the package manager can set its `npm_…` variables.
    let script = package.script(name).filter(|script| !script.contains("npm_"))?;
    let assignments = settings.iter().filter(|word| word.is_assignment());
    let mut steps: Vec<_> = assignments.map(|word| format!("export {}", word.spelling)).collect();
    steps.extend(package.script(&format!("pre{name}")).map(|script| format!("( {script} )")));
    steps.push(format!("{script} {}", shell::spell(args)));
    Some(steps.join(" && "))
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
