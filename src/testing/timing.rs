//! A test run's duration that a time limit can be set from.

use std::time::Duration;

use crate::error::Result;
use crate::process::Moment;

/// The margin of a limit covers a measurement that is short by this much.
const HARMLESS: Duration = Duration::from_secs(2);

/// Tests go on while Karajan is suspended, so a run that spans a suspension seems quicker than it
/// is, and the next would be taken for a hang. It is made once more.
pub(super) fn measure<T>(mut run: impl FnMut() -> Result<(T, Duration)>) -> Result<(T, Duration)> {
    let mut is_last = false;
    loop {
        let start = Moment::now();
        let (report, duration) = run()?;
        match Moment::now().suspended_since(start).filter(|&unseen| unseen > HARMLESS) {
            None => return Ok((report, duration)),
            // Better a limit that is too long than no end of tries.
            Some(unseen) if is_last => return Ok((report, duration + unseen)),
            Some(_) => is_last = true,
        }
    }
}
