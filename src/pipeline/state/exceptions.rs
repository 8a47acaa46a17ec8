//! The rules for exceptions: those that the arbiter is asked for, and those that the user declares.

use std::collections::BTreeSet;

use super::{Stage, State};
use crate::config::Role;
use crate::error::{Error, Result};
use crate::pipeline::ExceptionFlags;
use crate::proof::{Allowance, Violation};
use crate::roles::{ArbiterRequest, Complaint, Ruling};

/// Where the violations of a change stand with the arbiter.
#[derive(Debug, Clone, Default)]
pub struct ExceptionRequests {
    /// The coder's case for an exception, until one is refused.
    pub coders_reason: Option<String>,
    /// The violations that the change was sent back for.
    told: BTreeSet<Violation>,
    refused: BTreeSet<Violation>,
}

impl ExceptionRequests {
    /// Lets the arbiter be asked again, since the user has had a say.
    pub(super) fn reopen(&mut self) {
        self.refused.clear();
    }
}

impl State {
    /// Goes to the arbiter if the coder asked for an exception, or insists on one after being told.
    /// Returns whether it did. `grounds` has all that a gate objects to, and any ground that is no
    /// violation would send the change back whatever the ruling, so then no call is spent.
    pub(super) fn request_exception(&mut self, grounds: Vec<(Option<Violation>, String)>) -> bool {
        let exceptions = &mut self.progress.exceptions;
        let violations: BTreeSet<_> = grounds.iter().filter_map(|(it, _)| it.clone()).collect();
        let is_wanted =
            exceptions.coders_reason.is_some() || violations.is_subset(&exceptions.told);
        exceptions.told.extend(violations.iter().cloned());
        let is_due = self.start.allows_appeals
            && is_wanted
            && grounds.iter().all(|(violation, _)| violation.is_some())
            && violations.is_disjoint(&exceptions.refused);
        if is_due {
            self.stage = Stage::Arbitrate(ArbiterRequest::Allow {
                violations: violations.into_iter().collect(),
                findings: grounds.into_iter().map(|(_, words)| words).collect(),
                reason: exceptions.coders_reason.clone(),
            });
        }
        is_due
    }

    pub(super) fn after_exception_ruling(&mut self, violations: Vec<Violation>, ruling: Ruling) {
        let is_from_analysis = violations.iter().any(Violation::is_suppression);
        let progress = &mut self.progress;
        if ruling.granted {
            let reason = format!("granted by the arbiter: {}", ruling.reason);
            progress.allowed.extend(violations.into_iter().map(|Violation { rule, file }| {
                Allowance { rule, file: Some(file), reason: reason.clone() }
            }));
            self.stage = if is_from_analysis { Stage::Analyse } else { Stage::Green };
            return;
        }
        progress.exceptions.coders_reason = None;
        progress.exceptions.refused.extend(violations);
        if is_from_analysis {
            self.revise_for_findings();
        } else {
            self.send_back_for_objections();
        }
        let refusal = Complaint::new("the arbiter refused an exception", ruling.reason);
        for complaints in self.progress.work.complaints.values_mut() {
            complaints.insert(0, refusal.clone());
        }
    }

    /// Refuses flags that would have no step to apply to.
    pub fn check_flags(&self, flags: &ExceptionFlags) -> Result<()> {
        if flags.is_empty() || self.has_steps() {
            return flags.check();
        }
        Err(Error::usage(
            "--refactor, --retire and --allow apply to a step, and the run has not come to one",
            format!("resume without them; `--pause-after {}` stops at the first", Role::TestWriter),
        ))
    }

    /// A rejected run has its last attempt judged again, at no call's cost.
    pub(super) fn take_flags(&mut self, flags: &ExceptionFlags) {
        if flags.is_empty() || !self.has_steps() {
            return;
        }
        self.lanes.values_mut().for_each(|lane| lane.take_flags(flags));
        if matches!(self.stage, Stage::Reject { .. }) {
            self.grant_more_iterations();
            self.prove_again();
        }
        let (declared, progress) = (flags.declarations(), &mut self.progress);
        progress.work.waiver = declared.waiver.or(progress.work.waiver.take());
        progress.retired.extend(declared.retired);
        progress.allowed.extend(declared.allowed);
    }
}
