//! Lists the tests of nextest with `cargo nextest list`, which builds and filters as `run` does.

use std::collections::BTreeMap;
use std::io::{BufReader, Read};

use serde::Deserialize;

use super::nextest::NextestCases;
use super::rustc::RustcErrors;
use super::targets::CargoMetadata;
use crate::error::Result;
use crate::runner::{Invocation, ShellWord, TestJob, TestReport, TestStatus};

const LIST: &str = "list.json";
/// The most bytes of a list that are read.
const LONGEST_LIST: u64 = 128 << 20;
/// The options with a value that `run` has and `list` lacks.
const RUN_OPTIONS: &str = "--failure-output --jobs --max-progress-running --message-format \
                           --message-format-version --retries --show-progress --status-level \
                           --success-output --test-threads -j";

/// The list that `cargo nextest list` writes.
#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct NextestList {
    rust_suites: BTreeMap<String, NextestBinary>,
}

/// One test binary of the list, with its tests by their paths.
#[derive(Deserialize)]
struct NextestBinary {
    testcases: BTreeMap<String, NextestTest>,
}

/// One test of the list.
#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct NextestTest {
    filter_match: NextestMatch,
}

/// The answer to whether a test would run. It would not if it is ignored or filtered out.
#[derive(Deserialize)]
struct NextestMatch {
    status: String,
}

pub fn list(
    job: &mut TestJob,
    mut command: Invocation,
    workspace: &CargoMetadata,
) -> Result<TestReport> {
    command.launcher.pop();
    command.launcher.push(ShellWord::literal("list"));
    command.remove_options(RUN_OPTIONS);
    command.remove_switches("--hide-progress-bar --no-input-handler --no-output-indent");
    command.remove(|_, word| word.text.starts_with("-j"));
    command.append(&["--message-format=json"]);
    let script = format!("{} > {}", command.script(), shell_words::quote(&job.scratch(LIST)));
    let mut errors = RustcErrors::default();
    job.follow(&script, &[], &mut |line| {
        errors.line(line);
        Some(line.into())
    })?;
    let input = job.scratch_files().open(LIST).map(|it| BufReader::new(it.take(LONGEST_LIST)));
    let Some(list) = input.ok().and_then(|it| serde_json::from_reader::<_, NextestList>(it).ok())
    else {
        let failure = || TestReport::without_listing("nextest wrote no list");
        return Ok(errors.report(&job.context).unwrap_or_else(failure));
    };
    let (mut report, mut cases) =
        (TestReport::default(), NextestCases::new(workspace, &job.context));
    for (binary, suite) in &list.rust_suites {
        for (id, test) in &suite.testcases {
            let is_run = test.filter_match.status == "matches";
            let status = if is_run { TestStatus::Listed } else { TestStatus::Skipped };
            cases.add(&mut report, binary, id, status, "");
        }
    }
    Ok(report)
}
