//! The rules that a language gives for its tests, and those that each of its test runners gives.

use super::{
    ErrorPatternKind, Invocation, Picking, PlantTarget, ProjectFolder, Proposal, ShellWord,
    SuiteContext, TestCase, TestJob, TestReport,
};
use crate::error::Result;
use crate::text::globs::has_extension;

/// The rules for finding, running and reading the tests of one language.
///
/// One test script may call the tools of several languages. So every field from `terms` on is
/// consulted for every suite, whichever language it has.
pub struct TestRules {
    /// The extensions of the files that the runners take tests from, such as `"rb"`. A language
    /// without runners has none, whatever the extensions of its source are.
    pub test_extensions: &'static str,
    /// The files that make their folder a project which may have a suite, such as `"Gemfile"`.
    /// Unlike the manifests of the `workspace` rules, these may be a runner's settings too.
    pub project_files: &'static str,
    /// The test runners. The first that proposes a command for a folder gets that folder.
    pub runners: &'static [TestRunner],
    /// Returns a test file's text with tests added that must fail, or `None` if they might not run.
    pub plant: Option<fn(&PlantTarget) -> Option<String>>,
    /// Returns the language's names of each [`TermKind`], such as
    /// `Check => "rubocop, bundle audit"`. A name may have several words, so these lists are
    /// separated by `", "`. The kinds that do not apply are named in a last arm that gives `""`. A
    /// `_` arm is not allowed.
    pub terms: fn(TermKind) -> &'static str,
    /// Returns the regular expressions for each [`ErrorPatternKind`] that the language and its
    /// tools print, such as `MissingCodeCause => &["NoMethodError"]`. The kinds that do not apply
    /// are named in a last arm that gives `&[]`. A `_` arm is not allowed.
    pub error_patterns: fn(ErrorPatternKind) -> &'static [&'static str],
    /// Picks the error out of some lines of output, where a pattern for
    /// [`ErrorPatternKind::Diagnostic`] cannot, as with the last line of a traceback.
    pub find_error: Option<ErrorFinder>,
    /// Sets or removes variables for the tests, such as `INSTA_UPDATE=no`. Those that checks need
    /// too are listed under `Convention::CheckVariable` instead.
    pub prepare_environment: Option<fn(&mut SuiteContext)>,
    /// Looks up the package script that a command calls, as `composer test` does.
    pub expand_script: Option<CommandReader<Option<ScriptCall>>>,
    /// Whether a command only checks, where its name in [`TermKind::Check`] cannot tell, as with a
    /// compiler whose settings say that it writes nothing.
    pub is_check: Option<CommandReader<bool>>,
    /// Given a suite's missing program and the name of its runner, returns better advice than
    /// "install `program`", such as "run `bundle install`".
    pub install_hint: Option<fn(&str, &str) -> Option<&'static str>>,
    /// Returns the source of a compiled file that a runner has reported, since it is the source
    /// that a change edits: `src/a.test.ts`, for `dist/a.test.js`.
    pub source_of: Option<fn(&str, &SuiteContext) -> Option<String>>,
    /// Returns the files that may hold a class, for a JUnit report that names no file. The class is
    /// given as a path, so `shop/CartTest` may yield `src/test/java/shop/CartTest.java`.
    pub files_of_class: Option<fn(&str) -> Vec<String>>,
    /// Sees each case of a configured command's JUnit report before it is added, to allow for the
    /// quirks of the runner that wrote it. Returns `true` if the case must not be added.
    pub should_skip_junit_case: Option<fn(&mut TestReport, &TestCase, &SuiteContext) -> bool>,
    /// For a runner that reports an expected failure as a pass: whether an edit from the first text
    /// to the second marks a test as expected to fail, as adding `#[should_panic]` does.
    pub is_inverted: Option<fn(&str, &str) -> bool>,
    /// Whether a case that is reported in a source file is an example in its documentation, such
    /// as `|case| case.id.contains(".py::")`.
    pub is_doctest: Option<fn(&TestCase) -> bool>,
    /// For a runner that lists its tests, and whose listing lacks the subtests that a test run reports.
    pub subtests: Option<SubtestRules>,
}

/// The signs by which a test's text shows that it may start subtests.
#[derive(Clone, Copy)]
pub struct SubtestRules {
    /// The names of the functions that start one, such as `Run`.
    pub starters: &'static [&'static str],
    /// Whether a test function could start one, by itself or through any helper that it calls.
    pub can_start: fn(&str) -> bool,
}

/// A function that answers a question about one command, given as its words.
pub type CommandReader<T> = fn(&[ShellWord], &SuiteContext) -> T;

/// A function that finds the error in some lines of output.
pub type ErrorFinder = fn(&[&str]) -> Option<String>;

impl TestRules {
    /// Whether the language's runners could take tests from this file, going by its extension.
    pub fn owns(&self, file: &str) -> bool {
        has_extension(file, self.test_extensions)
    }

    pub fn has_runner(&self, name: &str) -> bool {
        self.runners.iter().any(|runner| runner.name == name)
    }
}

/// A program that runs tests, and whose results Karajan can read test by test.
pub struct TestRunner {
    /// The name that is stored with a suite and shown to the user, such as `"rspec"`.
    pub name: &'static str,
    /// If the words start this runner, returns how many of them name it, such as two for
    /// `cargo test -q`. Any launchers have been taken off the front.
    pub recognise: CommandReader<Option<usize>>,
    /// Returns the test command for a folder that uses this runner, when none is configured.
    pub propose: fn(&ProjectFolder) -> Option<Proposal>,
    /// Runs the command, and reports what the runner said. [`super::TestJob::conclude`] then adds
    /// what follows from how it ended.
    pub run: fn(&mut TestJob, Invocation) -> Result<TestReport>,
    /// Edits the command so that it runs one test file, for a writing role to type. A word in
    /// capitals stands for that file, and the result says what to put there, such as
    /// `"FILE is its path"`. It is `None` if this command cannot be narrowed.
    pub one_file: fn(&mut Invocation, &SuiteContext) -> Option<&'static str>,
    /// What `run` can do with the tests that its job's hints pick.
    pub picking: Picking,
    /// Whether `run` follows [`super::RunHints::only_lists`].
    pub can_list: bool,
}

/// A kind of program, option or folder whose names a language lists in [`TestRules::terms`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TermKind {
    /// A program or a subcommand that runs the command after it on this machine, such as `bundle`
    /// and `exec`. A `*` at the end of a name stands for any ending, such as a version.
    Launcher,
    /// An option of a launcher whose value is the next word, such as `--with`.
    LauncherOption,
    /// An ending that a program's file may have without being another program, such as `.phar`.
    ProgramExtension,
    /// An option with which a runner only builds, lists or measures, such as `--no-run`.
    NoTestsOption,
    /// An option with a value that changes how the tests run but not which, such as `--reporter`.
    /// Two commands that differ only in these have the same tests, so one is run.
    SettingOption,
    /// An option without a value that changes how the tests run but not which: `--coverage`.
    SettingSwitch,
    /// A program that runs the project's named tasks, such as `rake`.
    TaskRunner,
    /// A word that, in the name of a task or a package script, says that it only checks: `lint`.
    CheckName,
    /// A command of a test script that reads the code and makes nothing. Here and in the next four
    /// kinds, a name is a program followed by any words that must be among its arguments: `go vet`.
    Check,
    /// A command that runs tests, but is not a [`TestRunner`].
    Tests,
    /// A command that makes or installs what the tests use.
    Build,
    /// A command that removes files or stops servers.
    Cleanup,
    /// A command that shows or uploads the coverage.
    CoverageReport,
    /// A folder of dependencies, build output or samples, in which no suite is looked for.
    /// Underscores around its name do not count. The search for projects to run analysers on has
    /// its own list, `Convention::UncheckedFolder`.
    NoSuiteFolder,
    /// A file that makes its folder a [`Self::NoSuiteFolder`], whatever the folder is called.
    NoSuiteMarker,
    /// A folder of tests. A manifest inside one belongs to a fixture, and not to a project.
    TestFolder,
}

/// The scripts that a command such as `npm test` or `run-s lint unit` stands for.
pub struct ScriptCall {
    /// The script's name. It is empty if the command names several.
    pub name: String,
    /// An `export` command for each variable that the caller sets.
    pub settings: Vec<String>,
    /// The shell text of each script, in the order in which they run.
    pub scripts: Vec<String>,
}
