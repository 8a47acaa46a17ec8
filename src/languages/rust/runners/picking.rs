//! The arguments with which `cargo test` and nextest run only the picked tests.

use std::collections::HashMap;

use regex::regex;

use super::super::syntax::GRAMMAR;
use super::selection::TestedTarget;
use crate::runner::{
    Invocation, Picking, RunHints, ShellWord, TestCase, TestJob, WrittenName, names_for_command,
    shell,
};
use crate::syntax::Syntax;

/// The picking of tests by their paths, such as `tests::adds`, and of doctests. A binary with a
/// `main` of its own has no path.
pub const BY_PATH: Picking = Picking {
    can_pick: |case| is_doctest(case) || is_path(&case.id),
    can_pick_name: |name, _| is_path(&name.name),
    has_name: |case, name| has_segment(&case.id, name),
    is_isolated: is_doctest,
    loads_files_apart: false,
    ..Picking::BY_NAME
};

/// The options of `cargo test` and of libtest whose value is the next word, and is no filter.
const VALUED_OPTIONS: &str = "--bench --bin --config --example --exclude --features --jobs \
                              --manifest-path --package --profile --skip --target --target-dir \
                              --test --test-threads -F -Z -j -p";

pub fn is_doctest(case: &TestCase) -> bool {
    case.group.contains("doctests of ")
}

fn is_path(text: &str) -> bool {
    regex!(r"^\w[\w:#]*$").is_match(text)
}

/// Whether a test's path has this name. Macros such as `rstest` turn a function into a module with
/// a test for each case, so it need not be the last.
fn has_segment(path: &str, name: &str) -> bool {
    path.split("::").any(|segment| segment == name)
}

/// Whether the hints pick anything but doctests.
pub fn picks_from_binaries(hints: &RunHints) -> bool {
    !hints.cases.iter().all(is_doctest) || !hints.names.is_empty() || hints.name_marker.is_some()
}

/// Whether the test with this path is picked, in any binary.
pub fn is_picked(hints: &RunHints, path: &str) -> bool {
    hints.cases.iter().any(|case| case.id == path)
        || hints.names.iter().any(|name| has_segment(path, &name.name))
        || hints.name_marker.as_ref().is_some_and(|marker| path.contains(marker))
}

/// Gives libtest the picked tests: exactly if each path is known, and otherwise as parts of paths.
pub fn add_names(job: &mut TestJob, invocation: &mut Invocation, tested: &[TestedTarget]) {
    let RunHints { cases, names, name_marker, .. } = &job.hints;
    // A binary with a `main` of its own may fail on the arguments, unless it has reported tests.
    let may_fail = |it: &TestedTarget| {
        it.package.has_own_harness(it.target, &job.context)
            && !cases.iter().any(|case| case.group == it.root)
    };
    if tested.iter().any(may_fail) {
        return tracing::debug!("not picking by name: a test binary has a `main` of its own");
    }
    let mut files = HashMap::new();
    let part_of_path = |WrittenName { file, name }: &WrittenName| {
        let parse = || Syntax::parse(&GRAMMAR, job.context.read(file));
        let tests = files.entry(file.clone()).or_insert_with(parse).as_ref().map(Syntax::tests);
        let mut named = tests.into_iter().flatten().filter(|test| test.name == *name).peekable();
        let is_nested = named.peek().is_some() && named.all(|test| !test.scope.is_empty());
        let is_in_module = !tested.is_empty() && tested.iter().all(|it| it.root != *file);
        if is_nested || is_in_module { format!("::{name}") } else { name.clone() }
    };
    // `--exact` would also apply to the user's `--skip`.
    let is_exact = names.is_empty() && name_marker.is_none() && !invocation.has("--skip");
    let paths = cases.iter().filter(|case| !is_doctest(case)).map(|case| case.id.clone());
    let filters = paths.chain(names.iter().map(part_of_path)).chain(name_marker.clone());
    job.is_narrowed |= add_filters(invocation, filters, is_exact);
}

/// Gives rustdoc the items of the picked doctests. It divides its arguments at each space, so only
/// the last word of an id can be given.
pub fn add_doctests(job: &TestJob, invocation: &mut Invocation) {
    let doctests = job.hints.cases.iter().filter(|case| is_doctest(case));
    let items = doctests.filter_map(|case| case.name.split_whitespace().next_back());
    add_filters(invocation, items.map(String::from), false);
}

/// Adds libtest's filters and returns `true`, unless the command has a filter of its own. libtest
/// would run the tests that match either.
fn add_filters(
    command: &mut Invocation,
    filters: impl Iterator<Item = String>,
    is_exact: bool,
) -> bool {
    let is_value = |previous: &str| VALUED_OPTIONS.split(' ').any(|option| option == previous);
    let has_filter = command.has("--exact")
        || shell::with_previous(&command.args)
            .any(|(before, it)| !it.is_flag() && !is_value(before));
    let Some(filters) = names_for_command(filters).filter(|_| !has_filter) else { return false };
    let exact = is_exact.then_some("--exact");
    add_for_libtest(command, exact.into_iter().chain(filters.iter().map(String::as_str)));
    true
}

/// Adds arguments that cargo passes on to each test binary.
pub fn add_for_libtest<'a>(command: &mut Invocation, words: impl IntoIterator<Item = &'a str>) {
    let divider = (!command.has("--")).then_some("--");
    command.args.extend(divider.into_iter().chain(words).map(ShellWord::literal));
}

/// Gives nextest a filterset and returns `true`, unless the command has one of its own. nextest
/// would run the tests that match either, whereas its other filters narrow a filterset.
pub fn add_filterset(hints: &RunHints, invocation: &mut Invocation) -> bool {
    let has_filterset = invocation.has("--filterset --filter-expr")
        || invocation.args.iter().any(|word| word.text.starts_with("-E"));
    let cases = hints.cases.iter().filter(|case| !is_doctest(case));
    let cases = cases.map(|case| format!("test(={})", case.id));
    let names = hints.names.iter().map(|it| format!("test(/(^|::){}($|::)/)", it.name));
    let marked = hints.name_marker.iter().map(|marker| format!("test(~{marker})"));
    let tests = names_for_command(cases.chain(names).chain(marked)).filter(|_| !has_filterset);
    tests.inspect(|tests| invocation.append(&["-E", &tests.join("|")])).is_some()
}
