//! Numbers, rounded for people.

use std::time::Duration;

use jiff::Timestamp;

use crate::config::Span;
use crate::pipeline::Spending;

/// "12.3k tokens, $0.04". What no CLI reported is said to be unknown.
pub(super) fn spending(spending: &Spending) -> String {
    match (spending.tokens, spending.cost_usd) {
        (None, None) => "tokens and cost unknown".into(),
        (_, None) => format!("{} tokens, cost unknown", tokens(spending)),
        (None, _) => format!("tokens unknown, {}", cost(spending)),
        _ => format!("{} tokens, {}", tokens(spending), cost(spending)),
    }
}

pub(super) fn tokens(spending: &Spending) -> String {
    let rounded = |count: u64| match count {
        ..1_000 => count.to_string(),
        1_000..1_000_000 => format!("{:.1}k", count as f64 / 1e3),
        _ => format!("{:.1}M", count as f64 / 1e6),
    };
    at_least(spending.token_count().map(rounded), spending.calls_without_tokens)
}

pub fn cost(spending: &Spending) -> String {
    let dollars =
        |cost: f64| if cost < 0.01 { format!("${cost:.4}") } else { format!("${cost:.2}") };
    at_least(spending.cost_usd.map(dollars), spending.calls_without_cost)
}

fn at_least(sum: Option<String>, unknown_calls: u32) -> String {
    match (sum, unknown_calls) {
        (None, _) => "unknown".into(),
        (Some(sum), 0) => sum,
        (Some(sum), _) => format!("≥{sum}"),
    }
}

pub(super) fn milliseconds(count: u64) -> Span {
    Span(Duration::from_millis(count))
}

pub fn age(then: Timestamp) -> String {
    match Timestamp::now().duration_since(then).as_mins() {
        ..1 => "just now".into(),
        minutes @ 1..60 => format!("{minutes}m ago"),
        minutes @ 60..2880 => format!("{}h ago", minutes / 60),
        minutes => format!("{}d ago", minutes / 1440),
    }
}
