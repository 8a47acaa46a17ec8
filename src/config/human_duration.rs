//! A length of time as people write it: `90s`, `20m`, `1h 30m`.

use std::fmt::{self, Display};
use std::str::FromStr;
use std::time::Duration;

use jiff::SignedDuration;
use serde::Deserialize;

/// A length of time that is read from, and shown as, text like `20m`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct HumanDuration(pub Duration);

impl HumanDuration {
    pub const fn minutes(minutes: u64) -> Self {
        Self(Duration::from_secs(60 * minutes))
    }
}

impl FromStr for HumanDuration {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.parse::<SignedDuration>() {
            Ok(duration) if duration.is_positive() => Ok(Self(duration.unsigned_abs())),
            _ => Err(format!(
                "`{text}` is not a length of time above zero, like \"90s\", \"20m\" or \"1h 30m\""
            )),
        }
    }
}

impl TryFrom<String> for HumanDuration {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

/// Shows the two largest units at most: `0.4s`, `12s`, `3m 5s`, `2h 10m`.
impl Display for HumanDuration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let seconds = self.0.as_secs();
        f.pad(&match (seconds / 3600, seconds / 60 % 60, seconds % 60) {
            (0, 0, 0..10) => format!("{:.1}s", self.0.as_secs_f32()),
            (0, 0, seconds) => format!("{seconds}s"),
            (0, minutes, 0) => format!("{minutes}m"),
            (0, minutes, seconds) => format!("{minutes}m {seconds}s"),
            (hours, minutes, _) => format!("{hours}h {minutes}m"),
        })
    }
}
