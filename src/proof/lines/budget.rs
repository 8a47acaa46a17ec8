//! The time that the line proof may take.

use std::time::Duration;

use crate::config::Config;
use crate::process::Moment;

/// The default budget for a project whose suite is quick.
const LEAST_DEFAULT: Duration = Duration::from_secs(30);

/// The time that the line proof has, from the moment when it began.
pub(super) struct TimeBudget {
    start: Moment,
    pub total: Duration,
}

impl TimeBudget {
    /// Starts the budget: `limits.proof_time`, or else a quarter more than one run of the suite
    /// takes, so that such a run fits beside a few short ones.
    pub fn start(config: &Config, suite: Option<Duration>) -> Self {
        let default = || LEAST_DEFAULT.max(suite.unwrap_or_default().mul_f32(1.25));
        Self {
            start: Moment::now(),
            total: config.limits.proof_time.map_or_else(default, |it| it.0),
        }
    }

    pub fn left(&self) -> Duration {
        self.total.saturating_sub(self.start.elapsed())
    }
}
