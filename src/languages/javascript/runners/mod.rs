//! The test runners of JavaScript and TypeScript, and what they share. `package` reads the
//! package's scripts, and `reporters/` holds the plug-ins through which the runners report.

mod jest;
mod launchers;
mod messages;
mod mocha;
mod node;
mod package;
mod patterns;
mod plant;
mod titles;
mod typescript;
mod vitest;

use crate::error::Result;
use crate::process::Ending;
use crate::runner::{
    ErrorPatternKind::*, Invocation, ProjectFolder, Proposal, ShellWord, SuiteContext,
    SuiteEvidence, TermKind::*, TestJob, TestReport, TestRules, events,
};
use package::PackageJson;

pub static RULES: TestRules = TestRules {
    test_extensions: "js cjs mjs jsx ts cts mts tsx",
    project_files: "package.json",
    runners: &[jest::RUNNER, vitest::RUNNER, mocha::RUNNER, node::RUNNER],
    plant: Some(plant::plant),
    terms: |kind| match kind {
        Launcher => "bunx, c8, cross-env, dotenv, node, npm, npx, nyc, pnpm, yarn",
        LauncherOption => {
            "--env-file, --import, --loader, --package, --reporter, --require, -e, -p, -r"
        }
        ProgramExtension => ".js, .cjs, .mjs",
        NoTestsOption => "--clearCache, --listTests",
        SettingOption => "--env, --environment, --reporter, --testEnvironment",
        SettingSwitch => "--coverage, --run",
        TaskRunner => "npm, pnpm, yarn",
        CheckName => "eslint, prettier",
        Check => {
            "attw, biome, c8 check-coverage, cspell, deno fmt, deno lint, depcheck, dtslint, \
             eslint, flow, installed-check, jscs, jshint, knip, lockfile-lint, markdownlint, \
             markdownlint-cli2, next lint, npm audit, nyc check-coverage, oxfmt, oxlint, \
             prettier, publint, semistandard, size-limit, standard, stylelint, svelte-check, \
             ts-standard, tsd, tslint, tstyche, vitest typecheck, xo"
        }
        Tests => {
            "ava, borp, bun test, cypress run, deno test, jasmine, karma, lab, playwright test, \
             qunit, tap, tape, uvu"
        }
        Build => {
            "babel, esbuild, npm ci, npm install, pnpm install, rollup, swc, tsc, tsdown, tsgo, \
             tsup, unbuild, vite build, vue-tsc, webpack"
        }
        Cleanup => "del, del-cli, rimraf",
        CoverageReport => "c8 report, nyc report",
        NoSuiteFolder => "node_modules",
        TestFolder => "__tests__",
        NoSuiteMarker => "",
    },
    error_patterns: |kind| match kind {
        Diagnostic => {
            &["^(Cannot find|Could not locate) (module|package)|^(expect|assert)[.(].*received"]
        }
        Preamble => &["^(●|Jest encountered) "],
        AssertionCause => &["^Error: (Snapshot|expected) "],
        MissingCodeCause => &[
            "is not (a function|a constructor|defined)|Cannot find (module|package)",
            "does not provide an export named",
        ],
        ErrorCause => &["^thrown: |^test timed out after"],
        ProcessKilled => &["Worker exited unexpectedly|^npm (error|ERR!) signal SIG"],
        MissingDependency => &[
            "Cannot find (module|package) '[@a-z]|MISSING DEPENDENCY",
            "(Preset|Test environment|Module) [@a-z][^ ]* .*(not|cannot be) found",
            "npx canceled due to missing packages",
        ],
        Unfinished | Logged | NotImplementedCause | AssertionLine | ErrorLine | TestKilled => &[],
    },
    find_error: None,
    prepare_environment: Some(package::prepare_environment),
    expand_script: Some(package::expand_script),
    is_check: Some(typescript::only_checks_types),
    install_hint: Some(install_hint),
    source_of: Some(typescript::source_of),
    files_of_class: None,
    should_skip_junit_case: None,
    is_inverted: None,
    is_doctest: None,
    subtests: None,
};

const EVENTS: (&str, &str) = ("events.cjs", include_str!("reporters/events.cjs"));

/// Proposes the package's test script, whichever runner it starts. Without a script it proposes
/// `command`, if the package depends on that program.
fn propose(folder: &ProjectFolder, command: &str) -> Option<Proposal> {
    let package = PackageJson::read(&folder.context);
    if package.script("test").is_some() {
        let is_workspace = package.has_workspaces() || folder.has("pnpm-workspace.yaml");
        let evidence = if is_workspace { SuiteEvidence::Workspace } else { SuiteEvidence::Tests };
        return Some((format!("{} test", package::manager(&folder.context)), evidence));
    }
    let program = command.split(' ').next()?;
    package.depends_on(program).then(|| (format!("npx {command}"), evidence_without_script(folder)))
}

/// The evidence for a folder that has no test script, which only the names of its files give.
fn evidence_without_script(folder: &ProjectFolder) -> SuiteEvidence {
    let is_test = |file: &&str| {
        file.contains(".test.")
            || file.contains(".spec.")
            || matches!(*file, "test.js" | "test.mjs")
            || (file.starts_with("test/") && folder.has("package.json"))
    };
    if folder.files.iter().any(is_test) { SuiteEvidence::Tests } else { SuiteEvidence::Source }
}

/// Writes a reporter, given by its name and source, to the scratch folder, and returns its path.
fn install(job: &TestJob, reporter: (&str, &str)) -> Result<String> {
    events::install(job, &[EVENTS, reporter], &titles::patterns(&job.hints))?;
    Ok(job.scratch(reporter.0))
}

/// The advice for a missing program. Every program but node comes with the project's dependencies.
fn install_hint(program: &str, runner: &str) -> Option<&'static str> {
    let hint = "install the project's dependencies, or set workspace.setup to `npm ci` or its like";
    (program != "node" && RULES.has_runner(runner)).then_some(hint)
}

/// Runs the command on `files`, and calls `read` for the report. A run that stopped at the type
/// checker gives that checker's errors instead.
fn execute(
    job: &mut TestJob,
    mut invocation: Invocation,
    files: &[String],
    read: impl FnOnce(&mut TestJob) -> TestReport,
) -> Result<TestReport> {
    if job.hints.picks_tests() && !invocation.has_moved {
        launchers::drop_slow_ones(&mut invocation.launcher, &job.context);
    }
    launchers::drop_coverage_threshold(&mut invocation.launcher);
    job.execute(&invocation.script(), files)?;
    let report = read(job);
    let has_failed = job.has_exited() && job.ending != Ending::Exited(0);
    let is_empty =
        report.cases.is_empty() && report.suite_error.is_some() && !report.is_over_limit();
    if has_failed && is_empty {
        return Ok(messages::type_errors(&job.output(), &job.context).unwrap_or(report));
    }
    Ok(report)
}

/// Ends a runner's `one_file`: adds the file, and starts a program of the package through npx,
/// since only a package script has it on its `PATH`.
fn with_file(invocation: &mut Invocation, context: &SuiteContext) -> &'static str {
    launchers::drop_coverage_threshold(&mut invocation.launcher);
    let launcher = &mut invocation.launcher;
    let is_installed = |word: &ShellWord| {
        let mut places = context.upwards("node_modules/.bin");
        !word.text.contains('/') && places.any(|folder| folder.join(&word.text).exists())
    };
    let program = launcher.iter().position(|word| !word.is_assignment());
    if let Some(index) = program.filter(|&it| launcher.get(it).is_some_and(is_installed)) {
        launcher.insert(index, ShellWord::literal("npx"));
    }
    invocation.args.push(ShellWord::literal("FILE"));
    "FILE is its path"
}

fn read_events(job: &mut TestJob) -> TestReport {
    events::read(job, &messages::ERROR_FORMAT)
}
