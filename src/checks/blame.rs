//! Turns a check's diagnostics on the change and on the base into its result. Nothing here does
//! I/O.

use std::collections::HashSet;

use super::novelty::{self, ANY_MATCH, EXACT_MATCH, NewAndOld, TYPE_MATCH};
use super::{Check, CheckMethod, CheckResult, Diagnostic, Gap, Subject, exit_code};
use crate::change::{Change, ChangedFile};
use crate::config::{CheckFormat, Config};
use crate::secrets::AllowedFiles;
use crate::text;

/// A check's diagnostics on one tree, or why it could not be made there.
pub(super) type CheckOutcome = Result<Vec<Diagnostic>, String>;

/// Decides which of the change's `diagnostics` are findings, and which of those block.
pub(super) fn to_result(
    check: &Check,
    diagnostics: Vec<Diagnostic>,
    base: CheckOutcome,
    change: &Change,
    config: &Config,
) -> CheckResult {
    let by_exit_code =
        matches!(check.method, CheckMethod::Command(it) if it.format == CheckFormat::ExitCode);
    if by_exit_code && diagnostics.first().is_some_and(|it| it.file.is_none()) {
        let base = base.unwrap_or_default();
        return exit_code::result_of_plain_text(check.name, &diagnostics, base, change);
    }
    let no_base = base.as_ref().err().filter(|_| check.is_remote());
    let no_base = no_base.map(|reason| format!("there is nothing to compare with: {reason}"));
    let gap = diagnostics.iter().find_map(|diagnostic| gap_left_by(diagnostic, change));
    let diagnostics = diagnostics.into_iter().filter(|it| !it.is_note()).collect();
    let NewAndOld { mut new, old } = split(check, diagnostics, base, change);
    if check.subject() == Subject::Secrets {
        let allowed = AllowedFiles::of(&config.security);
        new.retain(|it| !it.file.as_ref().is_some_and(|it| allowed.contains(it)));
    }

    let threshold = if check.is_security { config.security.block } else { config.quality.block };
    // An advisory has no line, so without the base it cannot be blamed on the change.
    let may_block = no_base.is_none() || check.subject() != Subject::Dependencies;
    let new = new.into_iter().map(|diagnostic| {
        let blocking = may_block && diagnostic.severity >= threshold;
        diagnostic.into_finding(check.name, blocking)
    });
    let old = old.into_iter().filter(|it| it.package.is_some()).map(|diagnostic| {
        let message = format!("{} (The base has it too.)", diagnostic.message);
        Diagnostic { message, ..diagnostic }.into_finding(check.name, false)
    });
    CheckResult::of(check.name, new.chain(old).collect()).with_gap(no_base.or(gap))
}

/// Splits the diagnostics into those that the change brought in and those that the base had.
fn split(check: &Check, found: Vec<Diagnostic>, base: CheckOutcome, change: &Change) -> NewAndOld {
    let Ok(base) = base else { return novelty::by_added_lines(found, change) };
    if check.subject() == Subject::Secrets {
        return novelty::compare(EXACT_MATCH, found, base, change);
    }
    // Where the tool could not look on the base, only the added lines can decide.
    let is_all_unseen = base.iter().any(|it| it.gap == Some(Gap::Whole));
    let gaps = base.iter().filter(|it| it.gap.is_some());
    let unseen: HashSet<_> = gaps.map(|it| it.file.clone()).collect();
    let was_unseen = |it: &Diagnostic| {
        let old_path = |file: &ChangedFile| file.old_path().map(String::from);
        is_all_unseen || unseen.contains(&it.changed_file(change).map_or(it.file.clone(), old_path))
    };
    let kinds = if matches!(check.subject(), Subject::Types(_)) { TYPE_MATCH } else { ANY_MATCH };
    let NewAndOld { new, mut old } = novelty::compare(kinds, found, base, change);
    let (unsure, mut new): (Vec<_>, Vec<_>) = new.into_iter().partition(was_unseen);
    let unsure = novelty::by_added_lines(unsure, change);
    new.extend(unsure.new);
    old.extend(unsure.old);
    NewAndOld { new, old }
}

/// Why some of the change went unchecked, if this diagnostic means that it did.
fn gap_left_by(diagnostic: &Diagnostic, change: &Change) -> Option<String> {
    let gap = diagnostic.gap?;
    let is_changed = diagnostic.changed_file(change).is_some();
    let message = text::headline(&diagnostic.message, 200);
    match (gap, &diagnostic.file) {
        (Gap::File, _) if !is_changed => None,
        (_, Some(file)) => Some(format!("it could not get past {file}: {message}")),
        (_, None) if diagnostic.is_note() => Some(message),
        (_, None) => Some(format!("the base fails in the same way: {message}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::change::samples::Sample;
    use crate::checks::{CheckStatus, analyser};
    use crate::config::Severity;

    fn result(tool: &str, diagnostics: &[Diagnostic], base: CheckOutcome) -> CheckResult {
        let tool = analyser::all().find(|it| it.name == tool).unwrap();
        let check = Check {
            name: tool.name,
            method: CheckMethod::Analyser(tool),
            is_security: false,
            is_configured: false,
            dirs: [].into(),
            argv: Vec::new(),
            problem: None,
        };
        let change = Sample::new(&[("a", "1\n")], &[("a", "1\n2\n")]).change();
        to_result(&check, diagnostics.into(), base, &change, &Config::default())
    }

    fn diagnostic(file: &str, line: u64) -> Diagnostic {
        let diagnostic = Diagnostic::new("rule", Severity::Major, "bad").at(file, Some(line));
        Diagnostic { source: format!("key_{line}"), ..diagnostic }
    }

    fn broken(file: &str, gap: Gap) -> Diagnostic {
        Diagnostic::new("syntax", Severity::Blocker, "broken").at(file, Some(9)).with_gap(gap)
    }

    #[test]
    fn mending_the_build_is_not_blamed_for_what_the_error_hid() {
        for base in [
            Ok(vec![broken("b", Gap::Whole)]),
            Ok(vec![broken("a", Gap::File)]),
            Err(String::new()),
        ] {
            let result = result("clippy", &[diagnostic("a", 1), diagnostic("a", 2)], base);
            assert_eq!(result.findings.iter().map(|it| it.line).collect::<Vec<_>>(), [Some(2)]);
        }
        let elsewhere = Ok(vec![broken("b", Gap::File)]);
        assert_eq!(result("ruff", &[diagnostic("a", 1)], elsewhere).status, CheckStatus::Fail);
    }

    #[test]
    fn an_old_error_that_hides_the_change_is_no_pass() {
        for (error, expected) in [
            (broken("a", Gap::File), CheckStatus::NotChecked),
            (broken("b", Gap::Whole), CheckStatus::NotChecked),
            (broken("b", Gap::File), CheckStatus::Pass),
        ] {
            let diagnostics = vec![error];
            assert_eq!(result("ruff", &diagnostics, Ok(diagnostics.clone())).status, expected);
        }
    }

    #[test]
    fn an_audit_reports_old_advisories_and_blames_nobody_without_a_base() {
        let advisory = [diagnostic("a", 0).for_package("left-pad")];
        for (base, expected) in [
            (Ok(vec![]), CheckStatus::Fail),
            (Ok(advisory.to_vec()), CheckStatus::Pass),
            (Err("no network".into()), CheckStatus::NotChecked),
        ] {
            let result = result("osv-scanner", &advisory, base);
            assert_eq!((result.status, result.findings.len()), (expected, 1));
        }
    }

    #[test]
    fn a_secret_that_takes_the_place_of_another_is_new() {
        let base = || Ok(vec![diagnostic("a", 1)]);
        assert_eq!(result("gitleaks", &[diagnostic("a", 2)], base()).status, CheckStatus::Fail);
        assert_eq!(result("semgrep", &[diagnostic("a", 2)], base()).status, CheckStatus::Pass);
    }
}
