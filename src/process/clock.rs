//! The clock for every time-out, budget and measured duration. It stands still while Karajan does.
//!
//! The system's clocks go on while a process is suspended, and some while the machine sleeps. So a
//! thread reads this one ten times a second, and a long gap between two readings is left out.

use std::ops::Sub;
use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::{Duration, Instant, SystemTime};

const BEAT: Duration = Duration::from_millis(100);
/// A busy machine delays a reading too, but seldom by this much. If it does, a limit comes later.
const LONGEST_GAP: Duration = Duration::from_millis(500);

static CLOCK: LazyLock<Mutex<Clock>> = LazyLock::new(|| {
    std::thread::spawn(|| {
        loop {
            std::thread::sleep(BEAT);
            Moment::now();
        }
    });
    Mutex::new(Clock { read_at: Instant::now(), awake: Duration::ZERO })
});

struct Clock {
    read_at: Instant,
    awake: Duration,
}

impl Clock {
    fn read(&mut self, now: Instant) -> Duration {
        let gap = now.duration_since(std::mem::replace(&mut self.read_at, now));
        self.awake += if gap > LONGEST_GAP { BEAT } else { gap };
        self.awake
    }
}

/// A reading of the clock.
#[derive(Debug, Clone, Copy)]
pub struct Moment {
    awake: Duration,
    wall: SystemTime,
}

impl Moment {
    pub fn now() -> Self {
        let mut clock = CLOCK.lock().unwrap_or_else(PoisonError::into_inner);
        Self { awake: clock.read(Instant::now()), wall: SystemTime::now() }
    }

    /// The time since then in which Karajan was running.
    pub fn elapsed(self) -> Duration {
        Self::now() - self
    }

    /// The time between the two in which Karajan was suspended or the machine asleep, if any.
    pub fn suspended_since(self, earlier: Self) -> Option<Duration> {
        let left_out = self.wall.duration_since(earlier.wall).ok()?.saturating_sub(self - earlier);
        (left_out >= LONGEST_GAP - BEAT).then_some(left_out)
    }
}

impl Sub for Moment {
    type Output = Duration;

    fn sub(self, earlier: Self) -> Duration {
        self.awake.saturating_sub(earlier.awake)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_gap_counts_as_one_beat() {
        let start = Instant::now();
        let mut clock = Clock { read_at: start, awake: Duration::ZERO };
        let readings = [100, 450, 60_450, 60_460]
            .map(|millis| clock.read(start + Duration::from_millis(millis)).as_millis());
        assert_eq!(readings, [100, 450, 550, 560]);
    }

    #[test]
    fn what_only_the_wall_clock_saw_was_a_suspension() {
        let moment = |awake, wall| Moment {
            awake: Duration::from_secs(awake),
            wall: SystemTime::UNIX_EPOCH + Duration::from_secs(wall),
        };
        let start = moment(1, 100);
        assert_eq!(moment(3, 102).suspended_since(start), None);
        assert_eq!(moment(3, 50).suspended_since(start), None, "the wall clock was set back");
        assert_eq!(moment(3, 162).suspended_since(start), Some(Duration::from_secs(60)));
    }
}
