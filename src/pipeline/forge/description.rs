//! The description of a pull request, which has to fit into what GitHub takes.

use std::ops::Range;

use regex::regex;

use super::address::RepositoryAddress;
use crate::error::{Error, Result};
use crate::pipeline::{PullRequest, State};
use crate::secrets;
use crate::text::markup;

/// The most characters that Karajan puts into a description or a comment. GitHub takes 65,536.
pub(super) const LONGEST_BODY: usize = 65_500;
/// The least room in which a proof is of any use.
const LEAST_ROOM: usize = 1000;

/// The description that a run's own pull request gets in the repository `base`.
pub(super) fn of_run(state: &State, report: &str, base: Option<&RepositoryAddress>) -> String {
    let issue = state.start.pull_request.as_ref().and_then(|it| issue_reference(it, base));
    let closes = issue.map(|issue| format!("\nCloses {issue}\n")).unwrap_or_default();
    // The report is masked again, since a value may have become a secret after it was journalled.
    fitted(&secrets::mask_values(report), LONGEST_BODY - closes.len()) + &closes
}

/// The run's issue as a text in `base` must name it, where a bare number means one of `base`'s own.
fn issue_reference(request: &PullRequest, base: Option<&RepositoryAddress>) -> Option<String> {
    let number = request.issue?;
    let home = request.issue_repository.as_ref();
    let home = home.and_then(|it| RepositoryAddress::of_argument(it, ""));
    Some(match home.filter(|it| Some(it) != base) {
        Some(home) if base.is_some_and(|it| !it.host.eq_ignore_ascii_case(&home.host)) => {
            format!("https://{home}/issues/{number}")
        }
        Some(home) => format!("{}#{number}", home.short()),
        None => format!("#{number}"),
    })
}

/// The description with the proof of a new report in place of its own, or else at its end. The rest
/// stays, since people edit it, and so it is the proof that is cut to fit.
pub(super) fn with_proof_of(report: &str, description: &str) -> Result<String> {
    let report = secrets::mask_values(report);
    let proof = proof_in(&report).map_or(&*report, |range| &report[range]);
    let (before, after) = match proof_in(description) {
        Some(old) => (description[..old.start].to_owned(), &description[old.end..]),
        None => (format!("{}\n\n", description.trim_end()), "\n"),
    };
    let room = LONGEST_BODY.saturating_sub(before.chars().count() + after.chars().count());
    if room < proof.len().min(LEAST_ROOM) {
        return Err(Error::failed("the rest of it leaves no room in GitHub's 65,536 characters"));
    }
    Ok([&before, &fitted(proof, room), after].concat())
}

/// The part of a report from its verdict to its last line.
fn proof_in(report: &str) -> Option<Range<usize>> {
    let proof = regex!(r"(?msR)^## Verdict$.*^Made by Karajan: run [^\r\n]*");
    proof.find(report).map(|found| found.range())
}

/// At most `room` bytes of a report. It loses what stands before its last line, so that the verdict
/// and what is unproved go last, and [`proof_in`] still finds both of its ends.
fn fitted(report: &str, room: usize) -> String {
    match report.trim_end().rfind('\n').filter(|_| report.len() > room) {
        Some(end) => {
            let (sections, last_line) = report.split_at(end);
            let room = room.saturating_sub(last_line.len() + 1);
            format!("{}\n{last_line}", markup::shortened(sections, room, markup::REPORT_CUT))
        }
        None => report.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_proof_of_a_description_is_replaced() {
        let report = "# Title\n\n## Verdict\n\nNew\n\nMade by Karajan: run `2`.\n";
        let edited = "Mine\r\n## Verdict\r\nOld\r\nMade by Karajan: run `1`.\r\n\r\nCloses #1";
        let proof = "## Verdict\n\nNew\n\nMade by Karajan: run `2`.";
        let replaced = |description| with_proof_of(report, description).unwrap();
        assert_eq!(replaced(edited), format!("Mine\r\n{proof}\r\n\r\nCloses #1"));
        assert_eq!(replaced("Mine\n"), format!("Mine\n\n{proof}\n"));
    }

    #[test]
    fn a_proof_gives_way_to_a_long_description_and_keeps_what_is_unproved() {
        let start = "## Verdict\n\n**Accepted**\n\n## What to read\n\n- `a:1`\n\n## Task\n\n```\n";
        let task = "é\n".repeat(15_000);
        let report = format!("# T\n\n{start}{task}```\n\nMade by Karajan: run `2`.\n");
        let mine = "ü".repeat(60_000);
        let body = with_proof_of(&report, &mine).unwrap();
        assert!(body.chars().count() <= LONGEST_BODY);
        assert!(body.starts_with(&format!("{mine}\n\n{start}")));
        let end = format!("é\n```\n\n{}\n\nMade by Karajan: run `2`.\n", markup::REPORT_CUT);
        assert!(body.ends_with(&end));
        assert_eq!(with_proof_of(&report, &body).unwrap(), body);
        assert!(with_proof_of(&report, &"x".repeat(65_000)).is_err());
    }
}
