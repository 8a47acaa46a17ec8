//! Tells an agent's own notices from its model's words, which the protocol sends in the same way.

use regex::regex;

use crate::agents::Failure;

/// The length above which a message is taken for the model's, in bytes.
const LONGEST_NOTICE: usize = 500;

/// Whether a fragment that begins a message is a whole line of information from the agent.
pub fn is_information(fragment: &str) -> bool {
    fragment.len() <= LONGEST_NOTICE && regex!(r"^\s*Info: \S[^\n]*\s*$").is_match(fragment)
}

/// Whether the message that follows a refused tool only reports the refusal. A model's words that
/// are mistaken for that cost one more request, so the test is generous.
pub fn reports_refusal(message: &str) -> bool {
    let words = regex!(
        r"(?i)^\W*(info|warning|error)\W*:|\b(abort|cancel|declin|denied|interrupt|refus|reject)"
    );
    let message = message.trim();
    message.len() <= 120 && !message.contains(['{', '\n']) && words.is_match(message)
}

/// The failure that a turn's last message stands for, if all of it is the agent's error message.
pub fn failure_in(message: &str) -> Option<Failure> {
    let error = message.trim().strip_prefix("Error: ")?;
    let status = regex!(r"^([45][0-9]{2}) |\(HTTP ([45][0-9]{2})\)").captures(error);
    let status = status.and_then(|it| it.get(1).or(it.get(2))?.as_str().parse().ok());
    let is_notice = error.len() <= LONGEST_NOTICE && error.lines().count() <= 3;
    is_notice.then(|| Failure::of_error(error, status))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_reply_is_not_a_notice() {
        for notice in ["Info: Operation cancelled by user", "Tool call rejected.", "[Aborted]"] {
            assert!(reports_refusal(notice), "{notice}");
        }
        for reply in ["There is only addition.", r#"{"granted": false, "reason": "Denied."}"#] {
            assert!(!reports_refusal(reply) && !is_information(reply), "{reply}");
            assert_eq!(failure_in(reply), None);
        }
        assert_eq!(failure_in("Error: the type\n\n- is in a.py\n- and in b.py"), None);
    }
}
