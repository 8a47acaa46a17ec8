//! The `[revise]` settings.

use std::num::NonZeroU32;

use serde::Deserialize;

/// The `[revise]` table: whose comments `karajan revise` acts on, and when a watch ends.
#[derive(Debug, Clone, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct ReviseSettings {
    /// The bots whose comments are instructions, besides those of people who may push.
    pub bots: Vec<String>,
    /// Ends `revise --watch` after this many rounds.
    pub max_rounds: NonZeroU32,
    /// Ends `revise --watch` once its agents have reported this cost.
    pub max_cost_usd: f64,
}

impl Default for ReviseSettings {
    fn default() -> Self {
        let max_rounds = const { NonZeroU32::new(5).expect("five is not zero") };
        Self { bots: Vec::new(), max_rounds, max_cost_usd: 10.0 }
    }
}
