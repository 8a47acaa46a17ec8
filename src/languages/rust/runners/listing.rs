//! Lists the tests of `cargo test`, with the command that runs them and libtest's `--list`.

use super::cargo;
use super::cargo_output::CargoOutput;
use super::picking::add_for_libtest;
use super::selection::{PACKAGE_OPTIONS, TestedTarget, add_flags, chooses_targets};
use super::targets::CargoMetadata;
use crate::error::Result;
use crate::process::Ending;
use crate::runner::{Invocation, TestJob, TestReport, TestStatus};

/// The line between the list of the ignored tests and the list of all.
const DIVIDER: &str = "karajan-lists-all-tests";

pub fn list(job: &mut TestJob, mut invocation: Invocation) -> Result<TestReport> {
    let metadata = CargoMetadata::read(job);
    let is_elsewhere = invocation.has_moved || invocation.has("--manifest-path");
    if is_elsewhere || metadata.tested_packages(&invocation).is_empty() {
        return Ok(TestReport::without_listing("the targets of the command are not known"));
    }
    metadata.select_files(job, &mut invocation);
    let tested = metadata.tested_targets(&invocation, &job.context);
    let (own, usual): (Vec<&TestedTarget>, Vec<_>) =
        tested.iter().partition(|it| it.package.has_own_harness(it.target, &job.context));
    let Some(first) = own.first() else { return list_with_libtest(job, invocation) };
    // Such a binary may ignore `--list`. So it really runs, and the other targets are named one by one.
    let shares_flag =
        |it: &TestedTarget| own.iter().any(|own| own.target.flag() == it.target.flag());
    if chooses_targets(&invocation)
        || invocation.has(PACKAGE_OPTIONS)
        || usual.iter().copied().any(shares_flag)
        || tested.iter().any(|it| !it.target.required_features.is_empty())
    {
        return Ok(TestReport::without_listing(&format!("{} has `harness = false`", first.root)));
    }
    let packages = metadata.tested_packages(&invocation);
    let [mut binaries, mut doctests] = [invocation.clone(), invocation.clone()];
    add_flags(&usual, &mut binaries);
    doctests.prepend(&["--doc"]);
    let has_doctests = packages.iter().flat_map(|it| &it.targets).any(|it| it.doctest);
    let mut report = TestReport::default();
    for (command, _) in
        [(binaries, !usual.is_empty()), (doctests, has_doctests)].into_iter().filter(|it| it.1)
    {
        report.merge(list_with_libtest(job, command)?);
        if job.ending != Ending::Exited(0) {
            return Ok(report);
        }
    }
    add_flags(&own, &mut invocation);
    report.merge(cargo::follow(job, &invocation)?);
    Ok(report)
}

/// Lists the tests of a command whose targets all use libtest.
fn list_with_libtest(job: &mut TestJob, mut invocation: Invocation) -> Result<TestReport> {
    let context = &job.context.clone();
    let skips_ignored = !invocation.has("--ignored --include-ignored");
    add_for_libtest(&mut invocation, ["--list"]);
    let all = invocation.script();
    // `--list` does not say which tests are ignored. One script keeps the build steps to one time.
    add_for_libtest(&mut invocation, ["--ignored"]);
    let (script, status) = if skips_ignored {
        (format!("{} && echo {DIVIDER} && {all}", invocation.script()), TestStatus::Skipped)
    } else {
        (all, TestStatus::Listed)
    };
    let mut output = CargoOutput::listing(status);
    job.follow(&script, &[], &mut |line| {
        if line != DIVIDER {
            return output.line(line, context);
        }
        output.begin_list_of_all(context);
        None
    })?;
    Ok(output.finish(context))
}
