//! The runner for Django's tests. Projects start them from scripts of their own, so the reporter is
//! loaded with the interpreter, and attaches itself when Django's runner is imported.

use super::{pytest, unittest};
use crate::error::Result;
use crate::languages::find_runner;
use crate::runner::{
    Invocation, ProjectFolder, Proposal, ShellWord, SuiteContext, SuiteEvidence, TestJob,
    TestReport, TestRunner, shell,
};
use crate::text::path;

pub const RUNNER: TestRunner = TestRunner {
    name: "django",
    recognise,
    propose,
    run,
    one_file,
    picking: super::PICKING,
    can_list: false,
};

const HOOK: (&str, &str) = ("sitecustomize.py", include_str!("reporters/sitecustomize.py"));
const REPORTER: (&str, &str) = ("karajan_django.py", include_str!("reporters/karajan_django.py"));
const SCRIPTS: &[&str] = &["runtests.py", "run_tests.py", "tests/runtests.py"];
const SETTINGS: &[&str] = &["tests/settings.py", "tests/test_settings.py", "test_settings.py"];

/// Recognises Django's own programs, and a project's script or `make` target that runs its tests.
fn recognise(words: &[ShellWord], context: &SuiteContext) -> Option<usize> {
    let programs = ["manage.py", "django-admin", "django-admin.py", "django"];
    match words {
        [program, test, ..] if programs.contains(&program.program()) && test.text == "test" => {
            Some(2)
        }
        [make, target] if make.program() == "make" => {
            recipe_runs_tests(&target.text, context).then_some(1)
        }
        [script, ..] if script.text.ends_with(".py") && script.program() != "manage.py" => {
            let text = context.read_in_dir(&script.text);
            let clues = ["\"test\"", "'test'", "get_runner", "DiscoverRunner"];
            let runs_tests = text.contains("django") && clues.iter().any(|it| text.contains(it));
            (runs_tests && !text.contains("pytest")).then_some(1)
        }
        _ => None,
    }
}

/// Whether the recipe of a `make` target starts Django's runner.
fn recipe_runs_tests(target: &str, context: &SuiteContext) -> bool {
    let makefile = context.read_in_dir("Makefile");
    let rule = format!("{target}:");
    let after_rule = makefile.lines().skip_while(|line| !line.starts_with(&rule)).skip(1);
    let mut recipe = after_rule.map_while(|line| line.strip_prefix('\t'));
    let runs_tests = |line: &str| {
        let line = line.trim_start_matches('@').replace("$(PYTHON)", "python");
        // A recipe that calls make could call itself.
        !line.contains("make") && is_test_command(&line.replace(['(', ')'], ""), context)
    };
    // The reporter is found through PYTHONPATH.
    !makefile.contains("PYTHONPATH") && recipe.any(runs_tests)
}

fn is_test_command(line: &str, context: &SuiteContext) -> bool {
    let found = shell::words(line).and_then(|words| find_runner(&words, context));
    found.is_some_and(|(runner, _)| runner.name == RUNNER.name)
}

fn propose(folder: &ProjectFolder) -> Option<Proposal> {
    let command = project_command(folder).or_else(|| command_for_settings(folder))?;
    // A project that has set pytest up runs Django's tests with it, as pytest-django does.
    (!pytest::is_chosen(folder)).then_some((command, SuiteEvidence::Tests))
}

/// The command by which the project itself starts the runner.
fn project_command(folder: &ProjectFolder) -> Option<String> {
    let python = super::interpreter(folder);
    if folder.read("manage.py").contains("django") {
        return Some(format!("{python} manage.py test"));
    }
    let scripts = SCRIPTS.iter().map(|script| format!("{python} {script}"));
    let tox = folder.read("tox.ini");
    let from_tox = tox.lines().filter_map(|line| {
        let line = line.trim().trim_start_matches("commands").trim_start_matches([' ', '=']);
        let line = line.split("{posargs").next()?.replace("{envpython}", python);
        // Nothing would set the variables that tox does.
        let has_settings = !tox.contains("DJANGO_SETTINGS_MODULE");
        (has_settings && !line.contains('{')).then(|| line.trim().to_owned())
    });
    let mut commands = scripts.chain(["make test".into()]).chain(from_tox);
    commands.find(|command| is_test_command(command, &folder.context))
}

/// A command for an application that has only settings for its tests, or for a site whose
/// `manage.py` is in an inner folder.
fn command_for_settings(folder: &ProjectFolder) -> Option<String> {
    let python = super::interpreter(folder);
    if let Some(path) = SETTINGS.iter().find(|path| folder.read(path).contains("INSTALLED_APPS")) {
        let module = path.trim_end_matches(".py").replace('/', ".");
        return Some(format!("{python} -m django test --settings={module}"));
    }
    let tests = super::test_files(folder);
    let mut sites = folder.files.iter().filter_map(|file| file.strip_suffix("/manage.py"));
    let site = sites.find(|site| {
        folder.read(&format!("{site}/manage.py")).contains("django")
            && tests.iter().all(|file| path::below(site, file).is_some())
    })?;
    let site = shell_words::quote(site);
    Some(format!("{python} {site}/manage.py test {site}"))
}

fn one_file(invocation: &mut Invocation, context: &SuiteContext) -> Option<&'static str> {
    // A project's own script or recipe need not pass a label on.
    invocation.launcher.last().filter(|word| word.text == "test")?;
    let path_options = "--pattern --pythonpath --settings --top-level-directory -k -p -t";
    invocation.remove_operands(path_options, context);
    invocation.prepend(&["LABEL"]);
    Some("LABEL is its dotted name, as `shop.tests.test_cart` is for `shop/tests/test_cart.py`")
}

fn run(job: &mut TestJob, invocation: Invocation) -> Result<TestReport> {
    super::run(job, invocation, &[unittest::MAIN, REPORTER, HOOK])
}
