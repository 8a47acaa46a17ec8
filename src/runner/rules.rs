//! What a language and each of its test runners must say about themselves.

use super::{
    ErrorSign, Invocation, PlantTarget, ProjectFolder, Proposal, ShellWord, SuiteContext, TestCase,
    TestJob, TestReport,
};
use crate::error::Result;
use crate::text::names::has_extension;

/// What Karajan knows about finding, running and reading the tests of one language.
///
/// One test script may call the tools of several languages. So everything from `terms` on is
/// consulted for every suite, whichever language it has.
pub struct TestRules {
    /// The extensions of the files that the runners take tests from, such as `"rb"`.
    pub test_extensions: &'static str,
    /// The files that make their folder a project, such as `"Gemfile"`.
    pub project_files: &'static str,
    /// The test runners. The first that proposes a command for a folder gets that folder.
    pub runners: &'static [TestRunner],
    /// Returns a test file's text with tests added that must fail, or `None` if they might not run.
    pub plant: Option<fn(&PlantTarget) -> Option<String>>,
    /// The names of programs, options and folders, in lists that are separated by `", "`:
    /// `(TermKind::Check, "rubocop, bundle audit")`. A kind may have several rows.
    pub terms: fn(TermKind) -> &'static str,
    /// Regular expressions for the errors that the language and its tools print:
    /// `(ErrorSign::MissingCode, "NoMethodError")`. A sign may have several rows.
    pub signs: fn(ErrorSign) -> &'static [&'static str],
    /// Picks the error out of some lines of output, where that takes more than
    /// [`ErrorSign::Diagnostic`], as for the last line of a traceback.
    pub find_error: Option<ErrorFinder>,
    /// Sets variables that depend on the project, such as `npm_package_version`.
    pub prepare_environment: Option<fn(&mut SuiteContext)>,
    /// Looks up the package script that a command calls, as `composer test` does.
    pub expand_script: Option<CommandReader<Option<ScriptCall>>>,
    /// Whether a command only checks, where that takes more than [`TermKind::Check`] to tell, as
    /// for a compiler whose settings say that it writes nothing.
    pub is_check: Option<CommandReader<bool>>,
    /// Given a suite's missing program and the name of its runner, returns better advice than
    /// "install `program`", such as "run `bundle install`".
    pub install_hint: Option<fn(&str, &str) -> Option<&'static str>>,
    /// Returns the source of a compiled file that a runner has reported, since it is the source
    /// that a change edits: `src/a.test.ts`, for `dist/a.test.js`.
    pub source_of: Option<fn(&str, &SuiteContext) -> Option<String>>,
    /// The files that may hold a class of a JUnit report that names no file. The class is given
    /// as a path, so `shop/CartTest` may yield `src/test/java/shop/CartTest.java`.
    pub files_of_class: Option<fn(&str) -> Vec<String>>,
    /// Sees each case of a configured command's JUnit report before it is added, to allow for the
    /// habits of the runner that wrote it. Returns whether it has dealt with the case by itself.
    pub take_junit_case: Option<fn(&mut TestReport, &TestCase, &SuiteContext) -> bool>,
    /// For a runner that reports an expected failure as a pass: whether an edit from the first text
    /// to the second turns a test into such a one, as adding `#[should_panic]` does.
    pub is_inverted: Option<fn(&str, &str) -> bool>,
    /// Whether a case that is reported in a source file is an example in its documentation, such
    /// as `|case| case.id.contains(".py::")`.
    pub is_doctest: Option<fn(&TestCase) -> bool>,
}

/// A function that answers a question about one command, given as its words.
pub type CommandReader<T> = fn(&[ShellWord], &SuiteContext) -> T;

/// A function that finds the error in some lines of output.
pub type ErrorFinder = fn(&[&str]) -> Option<String>;

impl TestRules {
    /// Whether the file has one of the language's extensions.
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
    /// If the words start this runner, returns how many of them name it: two, for `cargo test -q`.
    /// Launchers have been taken off the front.
    pub recognise: CommandReader<Option<usize>>,
    /// Returns the command for a folder that has no configuration of ours, if it uses this runner.
    pub propose: fn(&ProjectFolder) -> Option<Proposal>,
    /// Runs the command, and reports what the runner said. [`super::TestJob::conclude`] then adds
    /// what follows from how it ended.
    pub run: fn(&mut TestJob, Invocation) -> Result<TestReport>,
}

/// What the names in one row of [`TestRules::terms`] are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TermKind {
    /// A program or a subcommand that runs the command after it on this machine, such as `bundle`
    /// and `exec`. A last `*` stands for any ending, such as a version.
    Launcher,
    /// An option of a launcher whose value is the next word, such as `--with`.
    LauncherOption,
    /// An ending that a program's file may have without being another program, such as `.phar`.
    ProgramExtension,
    /// An option with which a runner only builds, lists or measures, such as `--no-run`.
    OtherMode,
    /// An option with a value that changes how the tests run but not which, such as `--reporter`.
    /// Two commands that differ only in these have the same tests, so one is run.
    SettingOption,
    /// The same for an option without a value, such as `--coverage`.
    SettingSwitch,
    /// A program that runs the project's named tasks, such as `rake`.
    TaskRunner,
    /// A word that, in the name of a task or a package script, says that it only checks: `lint`.
    CheckName,
    /// A step of a test script that reads the code and makes nothing. Here and in the next four
    /// kinds, a name is a program and then words that must be among its arguments: `go vet`.
    Check,
    /// A step that runs tests, but is not a [`TestRunner`].
    Tests,
    /// A step that makes or installs what the tests use.
    Build,
    /// A step that removes files or stops servers.
    Cleanup,
    /// A step that shows or uploads the coverage.
    Publication,
    /// A folder of dependencies, build output or samples, in which no suite is looked for.
    /// Underscores around a folder's name do not count.
    NoSuiteFolder,
    /// A file that marks its folder as such a one, whatever the folder is called.
    NoSuiteMarker,
    /// A folder of tests. A manifest inside one belongs to a fixture, and not to a project.
    TestFolder,
}

/// The scripts that a command such as `npm test` or `run-s lint unit` stands for.
pub struct ScriptCall {
    /// The script's name, or nothing if the command names several.
    pub name: String,
    /// An `export` for each variable that the caller sets.
    pub settings: Vec<String>,
    /// The shell text of each script, in the order in which they run.
    pub scripts: Vec<String>,
}
