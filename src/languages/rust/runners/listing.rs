//! Lists the tests of `cargo test`, with the command that runs them and libtest's `--list`.

use super::cargo_output::CargoOutput;
use super::picking::add_for_libtest;
use super::targets::CargoMetadata;
use crate::error::Result;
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
    let context = &job.context.clone();
    let tested = metadata.tested_targets(&invocation, context);
    // Such a binary may ignore `--list`, and run its tests.
    if let Some(own) = tested.iter().find(|it| it.package.has_own_harness(it.target, context)) {
        return Ok(TestReport::without_listing(&format!("{} has `harness = false`", own.root)));
    }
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
