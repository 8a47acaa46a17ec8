//! The TypeScript compiler, as a type checker.

use std::path::Path;

use regex::regex;

use crate::checks::automation::{ProjectUse, ToolSigns};
use crate::checks::type_checking::runs_in;
use crate::checks::{Analyser, CheckContext, Diagnostic, Gap, Output, Severity, Subject};
use crate::error::Result;
use crate::languages::files::Suppression;

const SIGNS: ToolSigns = ToolSigns {
    commands: &["tsc"],
    hooks: "tsc",
    other_modes: "--clean --init --listFilesOnly --noCheck --showConfig --watch -v -w",
    valued_options: "--declarationDir --jsx --lib --module --moduleResolution --outDir --outFile \
                     --project --rootDir --target --tsBuildInfoFile --types -m -p -t",
};
/// The project's options that are about the output, or that Karajan sets itself.
const DROPPED: &str = "--build --emitDeclarationOnly --force --incremental --noEmit --outFile \
                       --pretty --tsBuildInfoFile --verbose -b -f -i";
const SETTINGS: &str = "tsconfig.json";
/// The errors of the parser have numbers below this. After one of them, no type is checked.
const FIRST_LATER_CODE: u32 = 1185;

pub(super) const ANALYSER: Analyser = Analyser {
    name: "tsc",
    command: &["tsc"],
    // `--build` has to come first, so the arguments are given for each use.
    args: &[],
    subject: Subject::Types(&SIGNS),
    reads: &["*.ts *.mts *.cts *.tsx *.js *.mjs *.cjs *.jsx tsconfig*.json"],
    is_set_up: |folder| {
        // These compilers know more kinds of file, whose imports `tsc` would call missing.
        let has_other = ["\"vue-tsc\"", "\"svelte-check\"", "\"astro\""];
        let has_other = has_other.iter().any(|name| folder.mentions("package.json", name));
        runs_in(folder, &SIGNS, folder.has(SETTINGS) && !has_other)
    },
    runs_if_installed: false,
    suppression: Some(Suppression {
        clues: &["@ts-expect-error"],
        pattern: r"(?://|/\*)\s*(@ts-expect-error)\b",
    }),
    run,
};

fn run(context: &CheckContext) -> Result<Vec<Diagnostic>> {
    let scratch = context.request.workspace.scratch()?;
    let build_info = scratch.path().join("types.tsbuildinfo");
    let arguments = |usage: &ProjectUse, paths| arguments(context, usage, paths);
    context.check_types(&SIGNS, arguments, |command| {
        let is_build = command.args.iter().any(|it| it == "--build" || it == "-b");
        let command = if is_build {
            command.arg("--force")
        } else {
            command
                .args(["--noEmit", "--emitDeclarationOnly", "false", "--incremental"])
                .args(["--tsBuildInfoFile".as_ref(), build_info.as_path()])
        };
        parse(&context.run(command.args(["--pretty", "false"]))?)
    })
}

fn arguments(context: &CheckContext, usage: &ProjectUse, paths: Vec<String>) -> Vec<String> {
    // A project that refers to others can be checked only by building those.
    let has_references = usage.name.is_empty()
        && context
            .folder
            .read(SETTINGS)
            .is_some_and(|it| regex!(r#"(?m)^[^/\n]*"references"\s*:\s*\[\s*\{"#).is_match(&it));
    if usage.has("--build -b") || has_references {
        return [vec!["--build".into()], usage.options_among("--noEmit"), paths].concat();
    }
    // Files on the command line would switch the project's settings off.
    let is_file = |it: &String| usage.hook.is_none() && Path::new(it).extension().is_some();
    usage.options_without(DROPPED).into_iter().chain(paths.into_iter().filter(is_file)).collect()
}

fn parse(output: &Output) -> Result<Vec<Diagnostic>> {
    let error = regex!(r"(?m)^(?:(\S.*?)\(([0-9]+),[0-9]+\): )?error TS([0-9]+): (.*(?:\n +.*)*)");
    let errors: Vec<_> = error.captures_iter(&output.stdout).collect();
    if output.code != 0 && errors.is_empty() {
        return Err(output.failure());
    }
    let is_stopped =
        errors.iter().all(|it| it[3].parse().is_ok_and(|code: u32| code < FIRST_LATER_CODE));
    let diagnostic = |found: &regex::Captures| {
        let (rule, file) = (format!("TS{}", &found[3]), found.get(1).map(|it| it.as_str()));
        let diagnostic = if is_stopped || file.is_none_or(|it| it.ends_with(".json")) {
            Diagnostic::new(rule, Severity::Blocker, &found[4]).with_gap(Gap::Whole)
        } else {
            Diagnostic::new(rule, Severity::Major, &found[4])
        };
        match file {
            Some(file) => diagnostic.at(file, found[2].parse().ok()),
            None => diagnostic,
        }
    };
    Ok(errors.iter().map(diagnostic).collect())
}
