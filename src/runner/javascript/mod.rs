//! JavaScript and TypeScript, and how their runners are found and started.

mod jest;
pub mod messages;
mod mocha;
mod node;
mod package;
mod plant;
mod vitest;

pub use package::expand_script;

use super::{Basis, Folder, Invocation, Job, Language, Proposal, TestReport, Tree, Word, events};
use crate::error::Result;
use crate::process::{Ending, Environment};
use package::Package;

pub const LANGUAGE: Language = Language {
    extensions: &["js", "cjs", "mjs", "jsx", "ts", "cts", "mts", "tsx"],
    manifests: &["package.json"],
    runners: &[jest::RUNNER, vitest::RUNNER, mocha::RUNNER, node::RUNNER],
    plant: plant::plant,
};

const EVENTS: (&str, &str) = ("events.cjs", include_str!("../reporters/events.cjs"));

/// The package's test script, whichever runner it starts; or else `command`, if the package depends
/// on its program.
fn propose(folder: &Folder, command: &str) -> Option<Proposal> {
    let package = Package::read(&folder.tree);
    if package.script("test").is_some() {
        let is_workspace = package.has_workspaces() || folder.has("pnpm-workspace.yaml");
        let basis = if is_workspace { Basis::Workspace } else { Basis::Tests };
        return Some(Proposal::new(format!("{} test", package::manager(&folder.tree)), basis));
    }
    let program = command.split(' ').next()?;
    let proposal = || Proposal::new(format!("npx {command}"), basis_without_script(folder));
    package.depends_on(program).then(proposal)
}

fn basis_without_script(folder: &Folder) -> Basis {
    let is_test = |file: &&str| {
        file.contains(".test.")
            || file.contains(".spec.")
            || matches!(*file, "test.js" | "test.mjs")
            || (file.starts_with("test/") && folder.has("package.json"))
    };
    if folder.files.iter().any(is_test) { Basis::Tests } else { Basis::Source }
}

/// Returns the path of the reporter.
fn install(job: &Job, reporter: (&str, &str)) -> Result<String> {
    events::install(job, &[EVENTS, reporter])?;
    Ok(job.scratch(reporter.0))
}

/// Sets the variables of a package manager that tests are known to read.
pub fn set_package_variables(tree: &Tree, env: &mut Environment) {
    let package = Package::read(tree);
    for key in ["name", "version"] {
        if let Some(value) = package.field(key).filter(|value| !value.contains('\0')) {
            env.set(format!("npm_package_{key}"), value);
        }
    }
}

/// Runs the command, and `read`s the report.
fn execute(
    job: &mut Job,
    mut invocation: Invocation,
    files: &[String],
    read: impl FnOnce(&mut Job) -> TestReport,
) -> Result<TestReport> {
    drop_coverage_threshold(&mut invocation.launcher);
    job.execute(&invocation.script(), files)?;
    let report = read(job);
    let has_failed = job.has_exited() && job.ending() != Ending::Exited(0);
    let stopped_early =
        has_failed && report.cases.is_empty() && report.trouble.is_some() && !report.is_refused();
    if stopped_early && let Some(errors) = messages::type_errors(&job.output(), &job.tree) {
        return Ok(errors);
    }
    Ok(report)
}

/// A selection of the tests would never reach it.
fn drop_coverage_threshold(launcher: &mut Vec<Word>) {
    launcher.retain(|word| !matches!(word.text.as_str(), "--check-coverage" | "--100"));
    if let Some(index) = launcher.iter().position(|word| matches!(word.program(), "c8" | "nyc")) {
        launcher.insert(index + 1, Word::literal("--check-coverage=false"));
    }
}

fn read_events(job: &mut Job) -> TestReport {
    events::read(job, &messages::DIALECT)
}
