//! What a check's remarks on the change and on the base come to. A pure function.

use std::collections::HashSet;

use super::check::{Check, Method};
use super::exit_code;
use super::finding::CheckResult;
use super::novelty::{self, Sorted};
use super::remark::{Gap, Remark};
use super::tool::Subject;
use crate::config::{CheckFormat, Config};
use crate::secrets::AllowedFiles;
use crate::secrets::ChangedFile;
use crate::text;

/// A check's remarks on one tree, or why it could not be made there.
pub(super) type Outcome = Result<Vec<Remark>, String>;

pub(super) fn judge(
    check: &Check,
    remarks: Vec<Remark>,
    base: Outcome,
    changed: &[ChangedFile],
    config: &Config,
) -> CheckResult {
    let by_exit_code =
        matches!(check.method, Method::Command(it) if it.format == CheckFormat::ExitCode);
    if by_exit_code && remarks.first().is_some_and(|remark| remark.file.is_none()) {
        return exit_code::judge_plain_text(check.name, &remarks, base.unwrap_or_default());
    }
    let no_base = base.as_ref().err().filter(|_| check.is_remote());
    let no_base = no_base.map(|reason| format!("there is nothing to compare with: {reason}"));
    let gap = remarks.iter().find_map(|remark| gap_left_by(remark, changed));
    let remarks = remarks.into_iter().filter(|remark| !remark.is_note()).collect();
    let mut sorted = sort(check, remarks, base, changed);
    if check.subject() == Subject::Secrets {
        let allowed = AllowedFiles::of(&config.security);
        sorted.new.retain(|remark| !remark.file.as_ref().is_some_and(|it| allowed.contains(it)));
    }

    let threshold = if check.is_security { config.security.block } else { config.quality.block };
    // An advisory has no line, so without the base it cannot be blamed on the change.
    let may_block = no_base.is_none() || check.subject() != Subject::Dependencies;
    let new = sorted.new.into_iter().map(|remark| {
        let blocking = may_block && remark.severity >= threshold;
        remark.into_finding(check.name, blocking)
    });
    let old = sorted.old.into_iter().filter(|remark| remark.package.is_some()).map(|remark| {
        let message = format!("{} (The base has it too.)", remark.message);
        Remark { message, ..remark }.into_finding(check.name, false)
    });
    CheckResult::of(check.name, new.chain(old).collect()).with_gap(no_base.or(gap))
}

fn sort(check: &Check, remarks: Vec<Remark>, base: Outcome, changed: &[ChangedFile]) -> Sorted {
    let Ok(base) = base else { return novelty::by_added_lines(remarks, changed) };
    if check.subject() == Subject::Secrets {
        return novelty::compare_exactly(remarks, base, changed);
    }
    // Where the tool could not look on the base, it is unknown what was there.
    let is_all_unseen = base.iter().any(|remark| remark.gap == Some(Gap::Whole));
    let gaps = base.iter().filter(|remark| remark.gap.is_some());
    let unseen: HashSet<_> = gaps.map(|remark| remark.file.clone()).collect();
    let was_unseen = |remark: &Remark| {
        is_all_unseen
            || unseen
                .contains(remark.changed_file(changed).map_or(&remark.file, |file| &file.old_path))
    };
    let Sorted { new, mut old } = novelty::compare(remarks, base, changed);
    let (unsure, mut new): (Vec<_>, Vec<_>) = new.into_iter().partition(was_unseen);
    let unsure = novelty::by_added_lines(unsure, changed);
    new.extend(unsure.new);
    old.extend(unsure.old);
    Sorted { new, old }
}

/// Why some of the change went unchecked, if this remark means that it did.
fn gap_left_by(remark: &Remark, changed: &[ChangedFile]) -> Option<String> {
    let gap = remark.gap?;
    let is_changed = remark.changed_file(changed).is_some();
    let message = text::headline(&remark.message, 200);
    match (gap, &remark.file) {
        (Gap::File, _) if !is_changed => None,
        (_, Some(file)) => Some(format!("it could not get past {file}: {message}")),
        (_, None) if remark.is_note() => Some(message),
        (_, None) => Some(format!("the base fails in the same way: {message}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::checks::{Status, tool};
    use crate::config::Severity;

    fn result(tool: &str, remarks: &[Remark], base: Outcome) -> CheckResult {
        let tool = tool::all().find(|it| it.name == tool).unwrap();
        let check = Check {
            name: tool.name,
            method: Method::Tool(tool),
            is_security: false,
            is_configured: false,
            homes: [].into(),
            words: Vec::new(),
            problem: None,
        };
        let added = std::iter::once(2..3).collect();
        let old_path = Some("a".into());
        let changed = [ChangedFile { path: "a".into(), old_path, added, ..ChangedFile::default() }];
        judge(&check, remarks.into(), base, &changed, &Config::default())
    }

    fn remark(file: &str, line: u64) -> Remark {
        let remark = Remark::new("rule", Severity::Major, "bad").at(file, Some(line));
        Remark { source: format!("key_{line}"), ..remark }
    }

    fn broken(file: &str, gap: Gap) -> Remark {
        Remark::new("syntax", Severity::Blocker, "broken").at(file, Some(9)).leaving(gap)
    }

    #[test]
    fn mending_the_build_is_not_blamed_for_what_the_error_hid() {
        for base in [
            Ok(vec![broken("b", Gap::Whole)]),
            Ok(vec![broken("a", Gap::File)]),
            Err(String::new()),
        ] {
            let result = result("clippy", &[remark("a", 1), remark("a", 2)], base);
            assert_eq!(result.findings.iter().map(|it| it.line).collect::<Vec<_>>(), [Some(2)]);
        }
        let elsewhere = Ok(vec![broken("b", Gap::File)]);
        assert_eq!(result("ruff", &[remark("a", 1)], elsewhere).status, Status::Fail);
    }

    #[test]
    fn an_old_error_that_hides_the_change_is_no_pass() {
        for (error, expected) in [
            (broken("a", Gap::File), Status::NotChecked),
            (broken("b", Gap::Whole), Status::NotChecked),
            (broken("b", Gap::File), Status::Pass),
        ] {
            let remarks = vec![error];
            assert_eq!(result("ruff", &remarks, Ok(remarks.clone())).status, expected);
        }
    }

    #[test]
    fn an_audit_reports_old_advisories_and_blames_nobody_without_a_base() {
        let advisory = [remark("a", 0).about("left-pad")];
        for (base, expected) in [
            (Ok(vec![]), Status::Fail),
            (Ok(advisory.to_vec()), Status::Pass),
            (Err("no network".into()), Status::NotChecked),
        ] {
            let result = result("osv-scanner", &advisory, base);
            assert_eq!((result.status, result.findings.len()), (expected, 1));
        }
    }

    #[test]
    fn a_secret_that_takes_the_place_of_another_is_new() {
        let base = || Ok(vec![remark("a", 1)]);
        assert_eq!(result("gitleaks", &[remark("a", 2)], base()).status, Status::Fail);
        assert_eq!(result("semgrep", &[remark("a", 2)], base()).status, Status::Pass);
    }
}
