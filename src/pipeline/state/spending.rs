//! What a run has cost in tokens, money and time. Every call counts once, failed ones too.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::agents::{Tokens, Usage};
use crate::config::{AgentName, HumanDuration, Limits, Role};
use crate::error::{Error, Result};
use crate::pipeline::event::CallHeader;
use crate::pipeline::{CallRecord, Event, JournalEntry};

/// What a whole run has cost, in total and by role.
#[derive(Debug, Clone, Default)]
pub struct RunSpending {
    pub by_role: BTreeMap<Role, Spending>,
    pub total: Spending,
    /// The time for which the run worked. It leaves out stops, suspensions and waits for a usage
    /// limit.
    pub time: Duration,
    /// The time of the last event, or `None` if the run stopped working at it.
    working_since: Option<Timestamp>,
    /// The racer and the role of each call that was counted at its reply, until it is complete.
    replied: BTreeSet<(Option<usize>, Role)>,
}

/// The sum of what some calls have cost.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Spending {
    pub agents: Vec<AgentName>,
    pub calls: u32,
    pub duration_ms: u64,
    pub tokens: Option<Tokens>,
    pub cost_usd: Option<f64>,
    /// How many calls reported no tokens. If there are any, `tokens` is too low.
    pub calls_without_tokens: u32,
    /// How many calls reported no cost. If there are any, `cost_usd` is too low.
    pub calls_without_cost: u32,
}

impl Spending {
    /// The spending of a single call.
    pub fn of(call: &CallRecord) -> Self {
        let mut spending = Self::default();
        spending.add(&call.header, &call.usage);
        spending
    }

    /// The total of tokens, including cached input.
    pub fn token_count(&self) -> Option<u64> {
        self.tokens.map(|it| it.input.saturating_add(it.cached).saturating_add(it.output))
    }

    fn add(&mut self, call: &CallHeader, usage: &Usage) {
        if !self.agents.contains(&call.agent) {
            self.agents.push(call.agent.clone());
        }
        self.calls += 1;
        self.duration_ms = self.duration_ms.saturating_add(call.duration_ms);
        match usage.tokens {
            Some(tokens) => self.tokens = Some(self.tokens.unwrap_or_default() + tokens),
            None => self.calls_without_tokens += 1,
        }
        match usage.cost_usd {
            Some(cost) => *self.cost_usd.get_or_insert(0.0) += cost,
            None => self.calls_without_cost += 1,
        }
    }
}

impl RunSpending {
    /// Adds an entry's call, and the time since the entry before.
    pub fn apply(&mut self, entry @ JournalEntry { at, racer, event, .. }: &JournalEntry) {
        let is_counted = match event {
            Event::Called(call) => self.replied.remove(&(*racer, call.header.role)),
            _ => false,
        };
        // A reply may be completed by a later process, before that process records that it has
        // resumed.
        let follows_stop = is_counted || matches!(event, Event::Resumed(_));
        let since = self.working_since.filter(|_| !follows_stop);
        self.time += since.map(|since| entry.time_since(since)).unwrap_or_default();
        let stops =
            matches!(event, Event::Waiting { .. } | Event::Ended(_) | Event::Published { .. });
        self.working_since = (!stops).then_some(*at);
        match event {
            Event::Replied(reply) => {
                self.replied.insert((*racer, reply.header.role));
                self.add(&reply.header, &reply.usage);
            }
            // Earlier releases recorded a call only once.
            Event::Called(call) if !is_counted => self.add(&call.header, &call.usage),
            _ => {}
        }
    }

    fn add(&mut self, call: &CallHeader, usage: &Usage) {
        self.total.add(call, usage);
        self.by_role.entry(call.role).or_default().add(call, usage);
    }

    /// Fails with a pause if these runs have together spent one of the budgets.
    pub fn check(runs: &[&Self], limits: &Limits) -> Result<()> {
        let cost: f64 = runs.iter().filter_map(|it| it.total.cost_usd).sum();
        let tokens =
            runs.iter().filter_map(|it| it.total.token_count()).fold(0, u64::saturating_add);
        let time: Duration = runs.iter().map(|it| it.time).sum();
        let (key, spent) = if let Some(most) = limits.max_cost_usd.filter(|&most| cost >= most) {
            ("max_cost_usd", format!("${cost:.2} of ${most:.2}"))
        } else if let Some(most) = limits.max_tokens.filter(|&most| tokens >= most) {
            ("max_tokens", format!("{tokens} tokens of {most}"))
        } else if let Some(most) = limits.max_time.filter(|most| time >= most.0) {
            ("max_time", format!("{} of {most}", HumanDuration(time)))
        } else {
            return Ok(());
        };
        Err(Error::paused(format!("the budget is spent: {spent}"))
            .hint(format!("raise limits.{key} in karajan.toml")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spending(cost_usd: Option<f64>, output: u64) -> RunSpending {
        let tokens = Some(Tokens { input: 1, cached: 2, output });
        RunSpending {
            total: Spending { cost_usd, tokens, ..Spending::default() },
            ..RunSpending::default()
        }
    }

    #[test]
    fn runs_spend_a_budget_together() {
        let (one, other) = (spending(Some(0.6), 7), spending(Some(0.5), 7));
        let check = |runs: &[&RunSpending], limits: &str| {
            RunSpending::check(runs, &toml::from_str(limits).unwrap())
                .err()
                .map(|error| error.message)
        };
        assert_eq!(check(&[&one, &spending(None, 0)], "max_cost_usd = 1\nmax_tokens = 20"), None);
        assert_eq!(
            check(&[&one, &other], "max_cost_usd = 1").unwrap(),
            "the budget is spent: $1.10 of $1.00"
        );
        assert_eq!(
            check(&[&one, &other], "max_tokens = 20").unwrap(),
            "the budget is spent: 20 tokens of 20"
        );
    }
}
