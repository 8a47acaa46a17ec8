//! What the JavaScript runners share: package.json, our reporters, and error messages.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::events::{self, Dialect};
use super::folder::{Basis, Proposal};
use super::tree::{self, Tree};
use super::{Folder, Invocation, Job, Report};
use crate::error::Result;
use crate::process::Ending;

pub const DIALECT: Dialect = Dialect { is_syntax_error, tidy: without_library_frames };

const EVENTS: (&str, &str) = ("events.cjs", include_str!("reporters/events.cjs"));

/// A package.json; one that is missing or broken reads as empty.
pub struct Package(Value);

impl Package {
    pub fn read(tree: &Tree, dir: &str) -> Self {
        let text = tree.read(&tree::join(dir, "package.json").unwrap_or_default());
        Self(serde_json::from_str(&text).unwrap_or_default())
    }

    pub fn script(&self, name: &str) -> Option<&str> {
        let script = self.0["scripts"][name].as_str()?;
        (!script.trim().is_empty() && !script.contains("no test specified")).then_some(script)
    }

    fn depends_on(&self, name: &str) -> bool {
        ["dependencies", "devDependencies"].iter().any(|key| self.0[key].get(name).is_some())
    }
}

/// The package's test script, whichever runner it starts; or else `program`, if it is a dependency.
pub fn propose(folder: &Folder, program: &str) -> Option<Proposal> {
    let package = Package::read(&folder.tree, &folder.tree.dir);
    let is_workspace = package.0.get("workspaces").is_some() || folder.has("pnpm-workspace.yaml");
    if package.script("test").is_some() {
        let basis = if is_workspace { Basis::Workspace } else { Basis::Tests };
        return Some(Proposal::new(format!("{} test", package_manager(&folder.tree)), basis));
    }
    let command =
        if program == "vitest" { "npx vitest run".into() } else { format!("npx {program}") };
    package.depends_on(program).then(|| Proposal::new(command, basis_without_script(folder)))
}

pub fn basis_without_script(folder: &Folder) -> Basis {
    let is_test = |file: &&str| {
        file.contains(".test.")
            || file.contains(".spec.")
            || matches!(*file, "test.js" | "test.mjs")
            || (file.starts_with("test/") && folder.has("package.json"))
    };
    if folder.files.iter().any(is_test) { Basis::Tests } else { Basis::Source }
}

fn package_manager(tree: &Tree) -> &'static str {
    let locks = [("package-lock.json", "npm"), ("pnpm-lock.yaml", "pnpm"), ("yarn.lock", "yarn")];
    tree::ancestors(&tree.dir)
        .find_map(|dir| locks.iter().find(|(lock, _)| tree.absolute(dir).join(lock).exists()))
        .map_or("npm", |(_, manager)| manager)
}

pub fn install(job: &Job, reporter: (&str, &str)) -> Result<String> {
    events::install(job, &[EVENTS, reporter])?;
    Ok(job.scratch(reporter.0))
}

/// Runs the command much as a package manager would, and `read`s the report.
pub fn execute(
    job: &mut Job,
    mut invocation: Invocation,
    files: &[String],
    read: impl FnOnce(&mut Job) -> Report,
) -> Result<Report> {
    let package = Package::read(&job.tree, &job.tree.dir);
    for key in ["name", "version"] {
        if let Some(value) = package.0[key].as_str().filter(|value| !value.contains('\0')) {
            job.env.set(format!("npm_package_{key}"), value);
        }
    }
    // A coverage threshold would fail a selection.
    invocation.launcher.retain(|word| !matches!(word.text.as_str(), "--check-coverage" | "--100"));
    if let Some(index) =
        invocation.launcher.iter().position(|word| matches!(word.program(), "c8" | "nyc"))
    {
        invocation.launcher.insert(index + 1, super::Word::literal("--check-coverage=false"));
    }
    job.execute(&invocation.script(), files, &mut ())?;
    let report = read(job);
    let stopped_early =
        report.cases.is_empty() && report.trouble.is_some() && job.ending() != Ending::Exited(0);
    Ok(stopped_early.then(|| type_errors(&job.output(), &job.tree)).flatten().unwrap_or(report))
}

/// In `tsc && jest`, a test for code that is not there yet stops at the compiler.
fn type_errors(output: &str, tree: &Tree) -> Option<Report> {
    static ERROR: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)^(.+?)(?:\(\d+,\d+\):|:\d+:\d+ -) error TS\d+: .*")
            .expect("a valid pattern")
    });
    let mut report = Report::default();
    for error in ERROR.captures_iter(output) {
        let (line, [file]) = error.extract();
        report.add_load_error(tree.locate(file), line, is_syntax_error(line));
    }
    report.explains_a_failure().then_some(report)
}

pub fn is_syntax_error(message: &str) -> bool {
    // TypeScript numbers its parser's errors from 1000; from 1192 on, they are mixed with others.
    static SYNTAX: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"SyntaxError|PARSE_ERROR|Parse failure|Transform failed|invalid JS syntax|\bTS1(0\d|1[0-8])\d\b";
        Regex::new(pattern).expect("a valid pattern")
    });
    // Node calls these syntax errors too.
    let others = ["does not provide an export named", "Named export '", "at JSON.parse"];
    SYNTAX.is_match(message) && !others.iter().any(|words| message.contains(words))
}

pub fn without_library_frames(message: &str) -> String {
    let is_noise = |line: &str| {
        line.trim_start().starts_with("at ")
            && ["node_modules/", "node:", "<anonymous>)"].iter().any(|mark| line.contains(mark))
    };
    message.lines().filter(|line| !is_noise(line)).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::super::recordings::{outline, project};
    use super::*;

    #[test]
    fn the_compiler_before_the_runner_gives_load_errors() {
        let folder = project(&[("a.ts", ""), ("b.ts", "")]);
        let output = "a.ts(1,10): error TS2305: Module '\"./calc\"' has no exported member 'sub'.\n\
                      b.ts(3,1): error TS1005: ')' expected.\n";
        let report = type_errors(output, &Tree::new(folder.path(), "")).unwrap();
        assert_eq!(outline(&report), ["load error in a.ts", "syntax error in b.ts"]);
    }
}
