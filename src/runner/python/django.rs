//! Django's test runner. Projects start it from scripts of their own, so the reporter is loaded
//! with the interpreter, and attaches itself when the runner is imported.

use super::{pytest, unittest};
use crate::error::Result;
use crate::runner::{
    Basis, Folder, Invocation, Job, Proposal, Runner, TestReport, Tree, Word, events, python,
    shell, tree,
};

pub const RUNNER: Runner = Runner { name: "django", recognise, propose, run };

const HOOK: (&str, &str) = ("sitecustomize.py", include_str!("../reporters/sitecustomize.py"));
const REPORTER: (&str, &str) =
    ("karajan_django.py", include_str!("../reporters/karajan_django.py"));
const SCRIPTS: &[&str] = &["runtests.py", "run_tests.py", "tests/runtests.py"];
const SETTINGS: &[&str] = &["tests/settings.py", "tests/test_settings.py", "test_settings.py"];

fn recognise(words: &[Word]) -> Option<usize> {
    let programs = ["manage.py", "django-admin", "django-admin.py", "django"];
    matches!(words, [program, test, ..] if programs.contains(&program.program()) && test.text == "test")
        .then_some(2)
}

/// Whether the words start a script of the project, or a `make` target, that runs Django's runner.
pub fn is_started_by(words: &[Word], tree: &Tree) -> bool {
    match words {
        [make, target] if make.program() == "make" => recipe_runs_tests(&target.text, tree),
        [script, ..] if script.text.ends_with(".py") && script.program() != "manage.py" => {
            let text = tree.read(&tree::join(&tree.dir, &script.text).unwrap_or_default());
            let signs = ["\"test\"", "'test'", "get_runner", "DiscoverRunner"];
            text.contains("django")
                && signs.iter().any(|sign| text.contains(sign))
                && !text.contains("pytest")
        }
        _ => false,
    }
}

fn recipe_runs_tests(target: &str, tree: &Tree) -> bool {
    let makefile = tree.read(&tree::join(&tree.dir, "Makefile").unwrap_or_default());
    let rule = format!("{target}:");
    let after_rule = makefile.lines().skip_while(|line| !line.starts_with(&rule)).skip(1);
    let mut recipe = after_rule.map_while(|line| line.strip_prefix('\t'));
    let runs_tests = |line: &str| {
        let line = line.trim_start_matches('@').replace("$(PYTHON)", "python");
        // A recipe that calls make could call itself.
        !line.contains("make") && is_test_command(&line.replace(['(', ')'], ""), tree)
    };
    // The reporter is found through PYTHONPATH.
    !makefile.contains("PYTHONPATH") && recipe.any(runs_tests)
}

fn is_test_command(line: &str, tree: &Tree) -> bool {
    let found = shell::words(line).and_then(|words| Invocation::parse(&words, tree));
    found.is_some_and(|(runner, _)| runner.name == RUNNER.name)
}

fn propose(folder: &Folder) -> Option<Proposal> {
    let command = project_command(folder).or_else(|| command_for_settings(folder))?;
    // A project that has set pytest up runs Django's tests with it, as pytest-django does.
    (!pytest::is_chosen(folder)).then(|| Proposal::new(command, Basis::Tests))
}

/// The way in which the project itself starts the runner.
fn project_command(folder: &Folder) -> Option<String> {
    let python = python::interpreter(folder);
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
    commands.find(|command| is_test_command(command, &folder.tree))
}

/// For an application with only settings for its tests, or a site one folder down.
fn command_for_settings(folder: &Folder) -> Option<String> {
    let python = python::interpreter(folder);
    if let Some(path) = SETTINGS.iter().find(|path| folder.read(path).contains("INSTALLED_APPS")) {
        let module = path.trim_end_matches(".py").replace('/', ".");
        return Some(format!("{python} -m django test --settings={module}"));
    }
    let tests = python::test_files(folder);
    let mut sites = folder.files.iter().filter_map(|file| file.strip_suffix("/manage.py"));
    let site = sites.find(|site| {
        folder.read(&format!("{site}/manage.py")).contains("django")
            && tests.iter().all(|file| tree::below(site, file).is_some())
    })?;
    let site = shell_words::quote(site);
    Some(format!("{python} {site}/manage.py test {site}"))
}

fn run(job: &mut Job, mut invocation: Invocation) -> Result<TestReport> {
    python::install(job, &mut invocation, &[unittest::MAIN, REPORTER, HOOK])?;
    job.execute(&invocation.script(), &[])?;
    Ok(events::read(job, &python::DIALECT))
}
