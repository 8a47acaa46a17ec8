//! Why a call gave no reply, in the few kinds that decide what happens next.

use std::sync::LazyLock;

use jiff::{Timestamp, ZonedDateTime};
use regex::RegexSet;
use serde::{Deserialize, Serialize};

use super::reset;
use crate::text;

/// The reason why a call gave no usable reply.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    pub kind: FailureKind,
    pub message: String,
    /// When a usage limit ends, if the agent said so.
    pub resets_at: Option<Timestamp>,
}

/// The category of a failure, which decides whether to retry, wait, fail over or stop.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FailureKind {
    /// A subscription's limit. It ends by itself, usually at a stated time.
    UsageLimit,
    /// An account without credit. It ends only when somebody pays.
    NoCredit,
    /// An overloaded server, a rate limit or a broken connection.
    #[serde(rename = "passing")] // The stored name, kept for compatibility.
    Transient,
    /// A missing, expired or rejected login or key.
    Login,
    /// A prompt that exceeds the model's context window.
    ContextTooLong,
    /// The agent ran too long, or showed no sign of work for too long.
    Timeout,
    /// Any failure that fits no other kind.
    Crash,
    /// The agent ended normally, but its reply is empty, cut off or not an answer.
    UnusableReply,
    /// The sandbox denied something that the agent needs. Only the user can allow it.
    Sandbox,
}

/// Patterns for the vendors' error messages. The first that matches decides, and the order matters:
/// spent credits are a limit only if they come back; a usage limit also speaks of credits; Google words a per-minute limit like an empty account,
/// except for the time to retry; and a rate limit may name the API key that it is on.
const ERROR_PATTERNS: [(FailureKind, &str); 11] = [
    (
        FailureKind::ContextTooLong,
        "prompt is too long|context.?(window|length|overflow)|input token count\
         |exceeds the maximum length",
    ),
    (FailureKind::UsageLimit, "(out of|spend (cap|limit)).* resets "),
    (FailureKind::NoCredit, "out of (usage )?credits|out of extra usage|spend (cap|limit)"),
    (
        FailureKind::UsageLimit,
        "usage.?limit|hit your ([^ ]+ ){0,2}limit|(hour|daily|weekly|monthly|session) limit reached\
         |terminalquotaerror|exhausted your daily quota|quota will reset|per.?day",
    ),
    (FailureKind::Transient, r"retry (in|after) \d|per.?min"),
    (
        FailureKind::NoCredit,
        "credit balance|insufficient.(quota|balance|credit|funds)|quota exceeded\
         |exceeded your current quota|(status|error):? 402",
    ),
    (FailureKind::Login, "(status|error):? 40[13]"),
    (FailureKind::Transient, "(status|error):? 429|rate.?limit"),
    (
        FailureKind::Login,
        "not logged in|(log|sign) ?in again|/login|authenticat|unauthori[sz]ed|api.key\
         |missing environment variable|ineligibletier|client is no longer supported\
         |with your chatgpt plan, upgrade|organization has been disabled",
    ),
    (FailureKind::UnusableReply, "max_output_tokens"),
    (
        FailureKind::Transient,
        "(status|error):? (408|5[0-9]{2})|overloaded|at capacity|high demand\
         |unavailable|internal ?(server ?)?error|server had an error|connect|fetch failed|timed out",
    ),
];

impl FailureKind {
    /// Classifies an error message. Never pass it a reply, which may quote any of these words.
    pub(super) fn of_error(message: &str, http_status: Option<u64>) -> Self {
        static PATTERNS: LazyLock<RegexSet> = LazyLock::new(|| {
            RegexSet::new(ERROR_PATTERNS.map(|(_, words)| format!("(?i){words}")))
                .expect("the patterns are valid")
        });
        let status = http_status.map(|status| format!("\nstatus {status}")).unwrap_or_default();
        let first = PATTERNS.matches(&format!("{message}{status}")).into_iter().next();
        first.map_or(Self::Crash, |index| ERROR_PATTERNS[index].0)
    }
}

impl Failure {
    /// Makes the message short and printable. For a usage limit, it also reads the time of the
    /// reset from it.
    pub fn new(kind: FailureKind, message: impl AsRef<str>) -> Self {
        let message = message.as_ref();
        let is_limit = kind == FailureKind::UsageLimit;
        Self {
            kind,
            message: text::printable(&text::excerpt(message, 1000)),
            resets_at: is_limit.then(|| reset::stated_in(message, &ZonedDateTime::now())).flatten(),
        }
    }

    /// A failure of the kind [`FailureKind::UnusableReply`].
    pub fn unusable(why: impl AsRef<str>) -> Self {
        Self::new(FailureKind::UnusableReply, why)
    }

    /// A failure whose kind is read from the agent's error message and HTTP status.
    pub(super) fn of_error(message: &str, http_status: Option<u64>) -> Self {
        Self::new(FailureKind::of_error(message, http_status), message)
    }

    /// The agent's part of the message, without what Karajan added about the exit code.
    pub(super) fn agent_text(&self) -> &str {
        let after_exit = self.message.split_once("exited with code ");
        after_exit.and_then(|(_, rest)| rest.split_once(": ")).map_or(&self.message, |it| it.1)
    }
}

#[cfg(test)]
mod tests {
    use super::FailureKind::{self, *};

    #[test]
    fn wordings_of_other_versions_are_known() {
        for (message, kind) in [
            ("Claude AI usage limit reached|1749924000", UsageLimit),
            ("5-hour limit reached ∙ resets 1am", UsageLimit),
            ("You've hit your weekly limit · resets Aug 3, 7am (Europe/Zurich)", UsageLimit),
            ("TerminalQuotaError: Your quota will reset after 21h34m10s.", UsageLimit),
            ("You exceeded your current quota. Please retry in 34.2s.", Transient),
            ("Rate limit exceeded for api_key: 4f2c. Limit type: requests.", Transient),
            ("Credit balance is too low", NoCredit),
            ("Your refresh token has expired. Please sign in again.", Login),
            ("Your workspace is out of credits. Add credits to continue.", NoCredit),
            ("You hit your spend cap set by the owner of your workspace.", NoCredit),
            ("You've hit your org's monthly spend limit · ask your admin to raise it", NoCredit),
            ("You're out of usage credits · resets Jan 1, 2027, 5:42pm (UTC)", UsageLimit),
            ("To use Codex with your ChatGPT plan, upgrade to Plus", Login),
            ("API Error: 400 This organization has been disabled.", Login),
            ("Segmentation fault", Crash),
        ] {
            assert_eq!(FailureKind::of_error(message, None), kind, "{message}");
        }
    }

    #[test]
    fn the_status_decides_where_the_words_are_new() {
        for (status, kind) in [(401, Login), (402, NoCredit), (503, Transient), (404, Crash)] {
            assert_eq!(FailureKind::of_error("Nein.", Some(status)), kind);
        }
    }
}
