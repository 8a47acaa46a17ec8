//! The rules for exceptions: those that the arbiter is asked for, and those that the user declares.

use std::collections::BTreeSet;

use super::{State, Trigger};
use crate::config::Role;
use crate::error::{Error, Result};
use crate::pipeline::ExceptionFlags;
use crate::proof::{Allowance, Violation};
use crate::roles::{ArbiterRequest, Complaint, Ruling};

/// One thing that a gate objects to: the violation, if it is one that the arbiter could allow, and
/// the objection in words.
type GateObjection = (Option<Violation>, String);

/// The record of the exceptions that a change needs, so that the arbiter is asked only once for
/// each.
#[derive(Debug, Clone, Default)]
pub struct ExceptionRequests {
    /// The coder's reason for an exception. It is kept until an exception is refused.
    pub coders_reason: Option<String>,
    /// The violations that the change was sent back for.
    told: BTreeSet<Violation>,
    /// The violations that the arbiter has refused, since the user last added a note.
    pub refused: BTreeSet<Violation>,
}

impl State {
    /// The trigger that asks the arbiter, if the coder asked for an exception or repeats a
    /// violation that it was told of.
    ///
    /// `objections` has all that a gate objects to. If any of them is not a violation, the change
    /// would go back whatever the ruling, so the arbiter is not called.
    pub(super) fn request_exception(&mut self, objections: Vec<GateObjection>) -> Option<Trigger> {
        let ExceptionRequests { coders_reason, told, refused } = &mut self.progress.exceptions;
        let violations: BTreeSet<_> = objections.iter().filter_map(|(it, _)| it.clone()).collect();
        let is_wanted = coders_reason.is_some() || violations.is_subset(told);
        told.extend(violations.iter().cloned());
        let is_due = self.start.may_request_exceptions
            && is_wanted
            && objections.iter().all(|(violation, _)| violation.is_some())
            && violations.is_disjoint(refused);
        let request = ArbiterRequest::Allow {
            violations: violations.into_iter().collect(),
            findings: objections.into_iter().map(|(_, words)| words).collect(),
            reason: coders_reason.clone(),
        };
        is_due.then_some(Trigger::ArbiterAsked(request))
    }

    /// Applies the arbiter's ruling: allows the violations, or sends the change back for them.
    pub(super) fn rule_on_exception(&mut self, rules: Vec<Violation>, ruling: Ruling) -> Trigger {
        let is_suppression = rules.iter().any(Violation::is_suppression);
        if ruling.granted {
            let reason = format!("granted by the arbiter: {}", ruling.reason);
            for Violation { rule, file } in rules {
                let allowance = Allowance { rule, file: Some(file), reason: reason.clone() };
                self.progress.allowed.push(allowance);
            }
            return Trigger::ExceptionGranted { is_suppression };
        }
        self.progress.exceptions.coders_reason = None;
        self.progress.exceptions.refused.extend(rules);
        let trigger = if is_suppression {
            self.revise_for_findings()
        } else {
            self.send_back_for_objections()
        };
        let refusal = Complaint::new("the arbiter refused an exception", ruling.reason);
        for complaints in self.progress.work.complaints.values_mut() {
            complaints.insert(0, refusal.clone());
        }
        trigger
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

    /// Applies the user's declarations. A rejected run then has its last attempt judged again,
    /// without any call.
    pub(super) fn take_flags(&mut self, flags: &ExceptionFlags) {
        if flags.is_empty() || !self.has_steps() {
            return;
        }
        self.racer_states.values_mut().for_each(|racer_state| racer_state.take_flags(flags));
        if self.retry_if_rejected() {
            self.advance(Trigger::ProofVoided);
        }
        let (declared, progress) = (flags.declarations(), &mut self.progress);
        progress.work.waiver = declared.waiver.or(progress.work.waiver.take());
        progress.retired.extend(declared.retired);
        progress.allowed.extend(declared.allowed);
    }
}
