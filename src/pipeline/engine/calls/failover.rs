//! What a failed call means for the next one: try again, try another agent, wait, or stop.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use jiff::{SignedDuration, Timestamp};

use crate::agents::{Failure, FailureKind};
use crate::config::{AgentName, Limits, Role};
use crate::error::{Error, Result};
use crate::pipeline::state::RunSpending;

/// How many transient failures, such as an overloaded server, an agent may have for one question.
const TRANSIENT_TRIES: u32 = 5;
const LONGEST_BACK_OFF: SignedDuration = SignedDuration::from_mins(30);
/// The extra wait after a usage limit resets. Clocks differ, and a vendor's "1am" is rounded.
const RESET_MARGIN: SignedDuration = SignedDuration::from_secs(2);

/// The usage limits and the spending that all the calls of one process share: a batch's runs and a
/// run's racers. It is not stored, so `resume` tries every agent at once.
#[derive(Debug, Clone, Default)]
pub struct UsageTracker {
    /// Whether to pause at a usage limit instead of waiting for its reset.
    pub no_wait: bool,
    shared: Arc<Mutex<SharedUsage>>,
}

/// What the clones of a [`UsageTracker`] share.
#[derive(Debug, Default)]
struct SharedUsage {
    /// The agents that have hit a usage limit, have no credit or are logged out. They can play no
    /// role.
    unavailable: BTreeMap<AgentName, AgentFailures>,
    /// What each run has spent, by its id.
    by_run: BTreeMap<String, RunSpending>,
}

impl UsageTracker {
    pub fn new(no_wait: bool) -> Self {
        Self { no_wait, ..Self::default() }
    }

    /// Records all that a run has spent so far, in place of its earlier total.
    pub fn note_spending(&self, run: &str, spending: RunSpending) {
        self.shared().by_run.insert(run.to_owned(), spending);
    }

    /// The cost that the runs have together reported.
    pub fn cost_usd(&self) -> f64 {
        self.shared().by_run.values().filter_map(|it| it.total.cost_usd).sum()
    }

    /// Fails with a pause if the runs have together spent one of the budgets.
    pub fn check_budgets(&self, limits: &Limits) -> Result<()> {
        RunSpending::check(&self.shared().by_run.values().collect::<Vec<_>>(), limits)
    }

    fn shared(&self) -> MutexGuard<'_, SharedUsage> {
        self.shared.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The failures that one question has met so far, from which the next agent is chosen.
pub(super) struct FailoverState<'a> {
    tracker: &'a UsageTracker,
    /// How often a crash, a time-out or an unusable reply is tried again.
    retries: u32,
    /// The agents that have failed at this question for a reason other than their account.
    failing: BTreeMap<AgentName, AgentFailures>,
}

/// An agent's latest failure, and how many it has had.
#[derive(Debug)]
struct AgentFailures {
    failure: Failure,
    /// Whether that call was stopped because it printed nothing for too long.
    went_silent: bool,
    count: u32,
    /// When the agent may be called again, or `None` if it may not.
    back_at: Option<Timestamp>,
}

/// What to do about the next call for a question.
#[derive(Debug)]
pub(super) enum NextCall {
    /// Call this agent.
    Call(AgentName),
    /// No agent is available until then. `is_limit` says whether a usage limit is the reason.
    Wait { until: Timestamp, reason: String, is_limit: bool },
    /// No agent is left to try.
    Stop(Error),
}

impl<'a> FailoverState<'a> {
    pub fn new(tracker: &'a UsageTracker, retries: u32) -> Self {
        Self { tracker, retries, failing: BTreeMap::new() }
    }

    /// Picks the first of the `agents` that is available, or else waits for the one that is back
    /// soonest.
    pub fn choose(&self, role: Role, agents: &[AgentName], now: Timestamp) -> NextCall {
        use FailureKind::*;
        let (shared, mut absent) = (self.tracker.shared(), Vec::new());
        for agent in agents {
            let known = [shared.unavailable.get(agent), self.failing.get(agent)];
            let is_current = |it: &&AgentFailures| it.back_at.is_none_or(|back_at| back_at > now);
            match known.into_iter().flatten().find(is_current) {
                Some(failures) => absent.push((agent, failures)),
                None => return NextCall::Call(agent.clone()),
            }
        }
        let describe =
            |(agent, it): &(&AgentName, &AgentFailures)| format!("{agent}: {}", it.failure.message);
        let returning = absent.iter().filter_map(|absent| Some((absent.1.back_at?, absent)));
        if let Some((until, first)) = returning.min_by_key(|(until, _)| *until) {
            let is_limit = first.1.failure.kind == UsageLimit;
            return NextCall::Wait { until, reason: describe(first), is_limit };
        }
        let reasons: Vec<String> = absent.iter().map(describe).collect();
        let message = format!("the {role} gave no usable answer\n{}", reasons.join("\n"));
        let has = |kind| absent.iter().any(|(_, failures)| failures.failure.kind == kind);
        let went_silent = absent.iter().any(|(_, it)| it.went_silent && it.failure.kind == Timeout);
        let time_hint = format!("raise `{role}` under [limits.timeouts] in karajan.toml");
        let hints = [
            (has(NoCredit), "add credit to that account"),
            (has(Login), "log in to that CLI; `karajan doctor` shows how"),
            (went_silent, "raise limits.idle_timeout in karajan.toml"),
            (has(Timeout), &time_hint),
            (has(ContextTooLong), "split the task, or pick a model with a larger context"),
        ];
        let error = if has(NoCredit) { Error::paused(message) } else { Error::failed(message) };
        let hint = hints.iter().find(|(applies, _)| *applies).map(|(_, hint)| hint.to_string());
        NextCall::Stop(Error { hint: hint.or(error.hint), ..error })
    }

    /// Records a failed call, and decides whether and when the agent is tried again.
    pub fn note_failure(
        &mut self,
        agent: &AgentName,
        failure: Failure,
        went_silent: bool,
        now: Timestamp,
    ) {
        use FailureKind::*;
        let mut shared = self.tracker.shared();
        let is_account = matches!(failure.kind, UsageLimit | NoCredit | Login);
        let known = if is_account { &mut shared.unavailable } else { &mut self.failing };
        let count = known.get(agent).map_or(1, |earlier| earlier.count + 1);
        let back_off = |first: i64| {
            let wait = SignedDuration::from_secs(first << (count - 1).min(16));
            now.checked_add(wait.min(LONGEST_BACK_OFF)).ok()
        };
        let back_at = match failure.kind {
            UsageLimit => match failure.resets_at.filter(|&reset| reset > now) {
                Some(reset) => Some(reset.checked_add(RESET_MARGIN).unwrap_or(reset)),
                None => back_off(15),
            },
            Transient => back_off(2).filter(|_| count < TRANSIENT_TRIES),
            Timeout | Crash | UnusableReply => (count <= self.retries).then_some(Timestamp::MIN),
            NoCredit | Login | ContextTooLong | Sandbox => None,
        };
        let verb = if back_at.is_some() { "is tried again" } else { "is given up" };
        let until = back_at.filter(|at| *at > now).map(tracing::field::display);
        tracing::debug!(kind = ?failure.kind, count, until, "{agent} {verb}");
        known.insert(agent.clone(), AgentFailures { failure, went_silent, count, back_at });
    }

    /// Records an agent that the pre-flight check has ruled out, so that it is not called.
    pub fn skip(&mut self, agent: &AgentName, failure: Failure) {
        let failures = AgentFailures { failure, went_silent: false, count: 1, back_at: None };
        self.failing.insert(agent.clone(), failures);
    }

    /// Records that the agent has answered, which shows that its account works.
    pub fn note_answer(&self, agent: &AgentName) {
        self.tracker.shared().unavailable.remove(agent);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::ErrorKind;

    const NOW: Timestamp = Timestamp::UNIX_EPOCH;

    /// What the coder, played by `a` and then `b`, does after these failures.
    fn after(failures: &[(&str, FailureKind)]) -> String {
        let tracker = UsageTracker::default();
        let mut failover = FailoverState::new(&tracker, 1);
        for (agent, kind) in failures {
            failover.note_failure(&agent.parse().unwrap(), Failure::new(*kind, ""), false, NOW);
        }
        match failover.choose(Role::Coder, &["a".parse().unwrap(), "b".parse().unwrap()], NOW) {
            NextCall::Call(agent) => format!("call {agent}"),
            NextCall::Wait { until, .. } => format!("wait {}", until.as_second()),
            NextCall::Stop(error) if error.kind == ErrorKind::Paused => "pause".into(),
            NextCall::Stop(_) => "fail".into(),
        }
    }

    #[test]
    fn each_failure_has_its_answer() {
        use FailureKind::*;
        assert_eq!(after(&[("a", Crash)]), "call a");
        assert_eq!(after(&[("a", Crash), ("a", Timeout)]), "call b");
        assert_eq!(after(&[("a", UsageLimit)]), "call b");
        assert_eq!(after(&[("a", UsageLimit), ("a", UsageLimit), ("b", Login)]), "wait 30");
        assert_eq!(after(&[("a", Login), ("b", Transient), ("b", Transient)]), "wait 4");
        assert_eq!(after(&[("a", Login), ("b", ContextTooLong)]), "fail");
        assert_eq!(after(&[("a", Login), ("b", NoCredit)]), "pause");
    }

    #[test]
    fn a_time_out_names_the_limit_that_was_reached() {
        for (went_silent, key) in [(true, "limits.idle_timeout"), (false, "[limits.timeouts]")] {
            let (tracker, agent) = (UsageTracker::default(), "a".parse().unwrap());
            let mut failover = FailoverState::new(&tracker, 0);
            failover.note_failure(&agent, Failure::new(FailureKind::Timeout, ""), went_silent, NOW);
            let NextCall::Stop(error) = failover.choose(Role::Coder, &[agent], NOW) else {
                panic!("it was tried again")
            };
            assert!(error.hint.unwrap().contains(key));
        }
    }

    #[test]
    fn an_unknown_reset_is_tried_at_least_twice_an_hour() {
        let mut failures = vec![("a", FailureKind::UsageLimit); 100];
        failures.push(("b", FailureKind::Login));
        assert_eq!(after(&failures), "wait 1800");
    }
}
