//! Formats tokens, costs and times for people to read.

use std::time::Duration;

use jiff::Timestamp;

use crate::config::HumanDuration;
use crate::pipeline::Spending;

/// Tokens and cost, as in "12.3k tokens, $0.04". A figure that no agent reported is "unknown".
pub(super) fn spending(spending: &Spending) -> String {
    match (spending.tokens, spending.cost_usd) {
        (None, None) => "tokens and cost unknown".into(),
        (_, None) => format!("{} tokens, cost unknown", tokens(spending)),
        (None, _) => format!("tokens unknown, {}", cost(spending)),
        _ => format!("{} tokens, {}", tokens(spending), cost(spending)),
    }
}

/// The rounded number of tokens, as in "12.3k".
pub(super) fn tokens(spending: &Spending) -> String {
    let rounded = |count: u64| match count {
        ..1_000 => count.to_string(),
        1_000..1_000_000 => format!("{:.1}k", count as f64 / 1e3),
        _ => format!("{:.1}M", count as f64 / 1e6),
    };
    at_least(spending.token_count().map(rounded), spending.calls_without_tokens)
}

/// The cost in dollars, as in "$0.04". A cost below one cent gets four decimals.
pub fn cost(spending: &Spending) -> String {
    let dollars =
        |cost: f64| if cost < 0.01 { format!("${cost:.4}") } else { format!("${cost:.2}") };
    at_least(spending.cost_usd.map(dollars), spending.calls_without_cost)
}

/// Marks a sum as a lower bound if some calls did not report their share.
fn at_least(sum: Option<String>, unknown_calls: u32) -> String {
    match (sum, unknown_calls) {
        (None, _) => "unknown".into(),
        (Some(sum), 0) => sum,
        (Some(sum), _) => format!("≥{sum}"),
    }
}

pub(super) fn milliseconds(count: u64) -> HumanDuration {
    HumanDuration(Duration::from_millis(count))
}

/// How long ago `then` was, as in "5m ago".
pub fn age(then: Timestamp) -> String {
    match Timestamp::now().duration_since(then).as_mins() {
        ..1 => "just now".into(),
        minutes @ 1..60 => format!("{minutes}m ago"),
        minutes @ 60..2880 => format!("{}h ago", minutes / 60),
        minutes => format!("{}d ago", minutes / 1440),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::agents::Tokens;

    fn of(output: Option<u64>, cost_usd: Option<f64>) -> Spending {
        let tokens = output.map(|output| Tokens { output, ..Tokens::default() });
        Spending { tokens, cost_usd, ..Spending::default() }
    }

    #[test]
    fn figures_are_rounded_and_a_small_cost_is_not_zero() {
        assert_eq!(spending(&of(Some(12_340), Some(0.044))), "12.3k tokens, $0.04");
        assert_eq!(spending(&of(Some(2_500_000), Some(0.0004))), "2.5M tokens, $0.0004");
    }

    #[test]
    fn what_was_not_reported_is_never_shown_as_a_total() {
        assert_eq!(spending(&of(None, None)), "tokens and cost unknown");
        assert_eq!(spending(&of(Some(999), None)), "999 tokens, cost unknown");
        assert_eq!(cost(&Spending { calls_without_cost: 1, ..of(None, Some(1.0)) }), "≥$1.00");
    }
}
