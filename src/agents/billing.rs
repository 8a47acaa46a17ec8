//! What a CLI says, during a call, about paying beyond the user's subscription.

use jiff::Timestamp;

use super::{Failure, FailureKind};

/// What a CLI has said about its billing so far in a call.
#[derive(Debug, Default)]
pub struct BillingState {
    /// Where the CLI found the API key that it bills.
    pub key_source: Option<String>,
    /// The paid extra usage, once the CLI has said that it bills some.
    pub extra_usage: Option<ExtraUsage>,
    /// Whether the CLI has a further request to send. Stopping it after its last request saves
    /// nothing.
    pub has_more_requests: bool,
}

/// Usage beyond the subscription's limit, which the vendor bills separately.
#[derive(Debug, Clone, Copy)]
pub struct ExtraUsage {
    /// When the subscription covers requests again.
    pub resets_at: Option<Timestamp>,
}

impl ExtraUsage {
    /// The usage limit that this counts as, for the built-in agent `name`.
    pub fn as_limit(self, name: &str) -> Failure {
        let message = format!(
            "it has begun to bill paid extra usage; `agents.{name}.allow_extra_usage = true` \
             lets it go on"
        );
        Failure { kind: FailureKind::UsageLimit, message, resets_at: self.resets_at }
    }
}

/// The notice for a key that the CLI took from its own settings, where Karajan cannot withhold it.
pub fn own_key_notice(name: &str, source: &str) -> String {
    format!(
        "{name} bills an API key from its own settings ({source}), not a subscription; \
         take the key out of them if that is not meant"
    )
}
