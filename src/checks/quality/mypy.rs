//! mypy, for Python's types.

use regex::regex;

use crate::checks::automation::{ProjectUse, ToolSigns};
use crate::checks::type_checking::runs_in;
use crate::checks::{Analyser, CheckContext, Diagnostic, Folder, Gap, Output, Severity, Subject};
use crate::error::Result;

const SIGNS: ToolSigns = ToolSigns {
    commands: &["mypy"],
    hooks: "mypy",
    other_modes: "",
    valued_options: "--always-false --always-true --cache-dir --cobertura-xml-report --config \
                     --config-file --disable-error-code --enable-error-code \
                     --enable-incomplete-feature --exclude --follow-imports --html-report \
                     --junit-xml --module --num-workers --output --package --platform \
                     --python-executable --python-version --txt-report --xml-report -O -m -n -p",
};
/// The project's options that would write files, install packages or change the report's form.
const DROPPED: &str = "--*-report --cache-dir --color-output --hide-error-codes --install-types \
                       --junit-xml --non-interactive --output --pretty -O";
/// The arguments of the published pre-commit hook, unless the project gives its own.
const HOOK_ARGS: [&str; 2] = ["--ignore-missing-imports", "--scripts-are-modules"];

pub(super) const ANALYSER: Analyser = Analyser {
    name: "mypy",
    command: &["mypy"],
    // Its cache goes by a file's size and second, which two trees can share.
    args: &["--cache-dir=/dev/null", "--no-pretty", "--show-error-codes", "--no-color-output"],
    subject: Subject::Types(&SIGNS),
    reads: &["*.py *.pyi"],
    is_set_up: |folder| runs_in(folder, &SIGNS, settings_in(folder).is_some()),
    runs_if_installed: false,
    suppression: None,
    run: |context| {
        let arguments = |usage: &ProjectUse, paths| arguments(context, usage, paths);
        context.check_types(&SIGNS, arguments, |command| parse(&context.run(command)?))
    },
};

/// The text of the section with mypy's own settings.
fn settings_in(folder: &Folder) -> Option<String> {
    let files = ["mypy.ini", ".mypy.ini", "pyproject.toml", "setup.cfg"];
    files.iter().find_map(|file| section_of(&folder.read(file)?))
}

fn section_of(text: &str) -> Option<String> {
    let heading = regex!(r"(?m)^\[(tool\.)?mypy\]|^\[\[tool\.mypy\.").find(text)?;
    text.get(heading.end()..)?.split("\n[").next().map(String::from)
}

fn arguments(context: &CheckContext, usage: &ProjectUse, mut paths: Vec<String>) -> Vec<String> {
    let folder = context.folder;
    let named = usage.values_of("--config --config-file").pop();
    let settings = named.map_or_else(|| settings_in(&folder), |it| section_of(&folder.read(&it)?));
    let names_code = usage.has("--module --package -m -p")
        || settings
            .is_some_and(|it| regex!(r"(?m)^\s*(files|modules|packages)\s*[=:]").is_match(&it));
    if paths.is_empty() && !names_code {
        paths.push(".".into());
    }
    // Of a module and its stub it takes only the stub, and refuses to be given both.
    let stubs: Vec<String> =
        paths.iter().filter_map(|it| it.strip_suffix('i')).map(Into::into).collect();
    paths.retain(|path| !(path.ends_with(".py") && stubs.contains(path)));
    let defaults =
        HOOK_ARGS.iter().filter(|_| usage.hook.as_ref().is_some_and(|it| it.has_default_args));
    // A mypy from outside the project's environment would call each of its packages missing.
    let environment = context.env.get("VIRTUAL_ENV").filter(|_| usage.hook.is_none());
    let python = environment.map(|it| format!("--python-executable={}/bin/python", it.display()));
    let own = defaults.map(|&it| it.into()).chain(python);
    own.chain(usage.options_without(DROPPED)).chain(paths).collect()
}

fn parse(output: &Output) -> Result<Vec<Diagnostic>> {
    // With code 2, an error such as one of syntax has kept it from checking anything.
    let is_stopped = output.expect_code(&[0, 1, 2])?.code == 2;
    let error =
        regex!(r"^(.+?\.pyi?)(?::([0-9]+))?(?::[0-9]+)*: error: (.*?)(?:  \[([a-z-]+)\])?$");
    let diagnostic = |line: &str| {
        let found = error.captures(line)?;
        let rule = found.get(4).map_or("error", |it| it.as_str());
        let diagnostic = if is_stopped {
            Diagnostic::new(rule, Severity::Blocker, &found[3]).with_gap(Gap::Whole)
        } else {
            Diagnostic::new(rule, Severity::Major, &found[3])
        };
        Some(diagnostic.at(&found[1], found.get(2).and_then(|it| it.as_str().parse().ok())))
    };
    let lines = output.stdout.lines().chain(output.stderr.lines());
    let diagnostics: Vec<_> = lines.filter_map(diagnostic).collect();
    if output.code != 0 && diagnostics.is_empty() { Err(output.failure()) } else { Ok(diagnostics) }
}
