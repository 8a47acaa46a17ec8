//! The arguments with which `cargo test` and nextest run only the picked tests.

use regex::regex;

use crate::runner::{Invocation, Picking, ShellWord, TestJob, names_for_command, shell};

/// The picking of tests by their paths, such as `tests::adds`. A doctest has no path, and neither
/// has a binary with a `main` of its own.
pub const BY_PATH: Picking =
    Picking { can_pick: |case| regex!(r"^\w[\w:#]*$").is_match(&case.id), ..Picking::BY_NAME };

/// The options of `cargo test` and of libtest whose value is the next word, and is no filter.
const VALUED_OPTIONS: &str = "--bench --bin --config --example --exclude --features --jobs \
                              --manifest-path --package --profile --target --target-dir --test \
                              --test-threads -F -Z -j -p";

/// Gives libtest the exact names, unless the command has a filter of its own. libtest would run the
/// tests that match either.
pub fn add_exact_names(job: &TestJob, invocation: &mut Invocation) {
    let is_value = |previous: &str| VALUED_OPTIONS.split(' ').any(|option| option == previous);
    let has_filter = invocation.has("--exact --skip")
        || shell::with_previous(&invocation.args).any(|(previous, word)| {
            !(word.is_flag() || word.spelling == "\"$@\"" || is_value(previous))
        });
    let names = names_for_command(job.hints.cases.iter().map(|case| case.id.clone()));
    let Some(names) = names.filter(|_| !has_filter) else { return };
    let divider = (!invocation.has("--")).then_some("--");
    let words = divider.into_iter().chain(["--exact"]).chain(names.iter().map(String::as_str));
    invocation.args.extend(words.map(ShellWord::literal));
}

/// Gives nextest a filterset, unless the command has one of its own. nextest would run the tests
/// that match either, whereas its other filters narrow a filterset.
pub fn add_filterset(job: &TestJob, invocation: &mut Invocation) {
    let has_filterset = invocation.has("--filterset --filter-expr")
        || invocation.args.iter().any(|word| word.text.starts_with("-E"));
    let tests = names_for_command(job.hints.cases.iter().map(|it| format!("test(={})", it.id)));
    if let Some(tests) = tests.filter(|_| !has_filterset) {
        invocation.append(&["-E", &tests.join("|")]);
    }
}
