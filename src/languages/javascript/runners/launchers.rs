//! Edits the programs that stand before the runner in a command, such as `npx` and `c8`.

use tracing::debug;

use super::package::PackageJson;
use crate::languages::tool_name;
use crate::runner::{ShellWord, SuiteContext, shell};

/// Turns off the threshold of c8 or nyc, which a selection of the tests would never reach.
pub fn drop_coverage_threshold(launcher: &mut Vec<ShellWord>) {
    launcher.retain(|word| !matches!(word.text.as_str(), "--check-coverage" | "--100"));
    if let Some(index) = launcher.iter().position(|word| matches!(tool_name(word), "c8" | "nyc")) {
        launcher.insert(index + 1, ShellWord::literal("--check-coverage=false"));
    }
}

/// Takes out the launchers that a run of a few tests does not need. Each of them takes longer to
/// start than such tests take to run.
pub fn drop_slow_ones(launcher: &mut Vec<ShellWord>, context: &SuiteContext) {
    let before = launcher.len();
    drop_coverage(launcher, context);
    let is_installed = |word: &ShellWord| {
        let found = context.env.find_program(&word.text, &context.working_dir());
        found.is_some_and(|path| path.parent().is_some_and(|it| it.ends_with("node_modules/.bin")))
    };
    if let [.., npx, runner] = &launcher[..]
        && npx.text == "npx"
        && is_installed(runner)
    {
        launcher.remove(launcher.len() - 2);
    }
    if launcher.len() < before {
        debug!("starting the picked tests as `{}`", shell::spell(launcher));
    }
}

/// Takes out c8 or nyc, if only options stand between it and the runner's name. It stays if it may
/// load something that the tests need, as nyc's `require` does.
fn drop_coverage(launcher: &mut Vec<ShellWord>, context: &SuiteContext) {
    let Some((_, before_runner)) = launcher.split_last() else { return };
    let Some(start) = before_runner.iter().rposition(|word| !word.is_flag()) else { return };
    let Some([program, options @ ..]) = before_runner.get(start..) else { return };
    let only_measures = match tool_name(program) {
        "c8" => true,
        "nyc" => !nyc_may_load_modules(options, context),
        _ => false,
    };
    // In `node c8.js mocha`, the runner's name would become the name of a script.
    if only_measures && program.text == tool_name(program) {
        launcher.drain(start..launcher.len() - 1);
    }
}

fn nyc_may_load_modules(options: &[ShellWord], context: &SuiteContext) -> bool {
    let files = [".nycrc", ".nycrc.json", ".nycrc.yaml", ".nycrc.yml"];
    let scripts = ["nyc.config.js", "nyc.config.cjs", "nyc.config.mjs"];
    let settings = files.map(|file| context.read_in_dir(file)).concat()
        + &PackageJson::read(context).0["nyc"].to_string()
        + &shell::spell(options);
    ["require", "extends", "nycrc", "-i="].iter().any(|word| settings.contains(word))
        || scripts.iter().any(|file| context.upwards(file).any(|path| path.exists()))
        || files.iter().any(|file| context.upwards(file).skip(1).any(|path| path.exists()))
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;
    use crate::runner::recordings::{context_in, project};

    #[test]
    fn a_launcher_goes_only_if_the_tests_cannot_need_it() {
        for (command, settings, expected) in [
            ("A=1 npx mocha", "", "A=1 mocha"),
            ("npx jest", "", "npx jest"),
            ("npx c8 --all --reporter=text mocha", "", "mocha"),
            ("c8 -r text mocha", "", "c8 -r text mocha"),
            ("c8 node mocha", "", "c8 node mocha"),
            ("nyc mocha", r#"{"all": true}"#, "mocha"),
            ("nyc mocha", r#"{"require": ["ts-node/register"]}"#, "nyc mocha"),
            ("nyc --require=esm mocha", "", "nyc --require=esm mocha"),
        ] {
            let folder = project(&[(".nycrc", settings), ("node_modules/.bin/mocha", "")]);
            let programs = folder.path().join("node_modules/.bin");
            fs_err::set_permissions(programs.join("mocha"), PermissionsExt::from_mode(0o755))
                .unwrap();
            let mut context = context_in(folder.path());
            context.env.prepend_path([programs].into_iter());
            let mut launcher = shell::words(command).unwrap();
            drop_slow_ones(&mut launcher, &context);
            assert_eq!(shell::spell(&launcher), expected);
        }
    }
}
