//! The clock for every time-out, budget and measured duration. It stops while Karajan is suspended.
//!
//! The system's clocks go on while a process is suspended, and some while the machine sleeps. So a
//! thread reads this one ten times a second, and a long gap between two readings is left out.

use std::ops::Sub;
use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::{Duration, Instant, SystemTime};

/// The time between two readings by the clock's thread.
const READ_INTERVAL: Duration = Duration::from_millis(100);
/// The longest gap between readings that counts as running time. A busy machine seldom delays a
/// reading by this much, and if it does, a time limit only comes later.
const LONGEST_GAP: Duration = Duration::from_millis(500);

static CLOCK: LazyLock<Mutex<Clock>> = LazyLock::new(|| {
    std::thread::spawn(|| {
        loop {
            std::thread::sleep(READ_INTERVAL);
            Moment::now();
        }
    });
    Mutex::new(Clock { read_at: Instant::now(), awake: Duration::ZERO })
});

/// The running time that has been counted so far.
struct Clock {
    /// When the clock was last read.
    read_at: Instant,
    /// The total time in which Karajan was running.
    awake: Duration,
}

impl Clock {
    fn read(&mut self, now: Instant) -> Duration {
        let gap = now.duration_since(std::mem::replace(&mut self.read_at, now));
        self.awake += if gap > LONGEST_GAP { READ_INTERVAL } else { gap };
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

    /// The time for which Karajan has been running since this moment.
    pub fn elapsed(self) -> Duration {
        Self::now() - self
    }

    /// How long Karajan was suspended or the machine asleep between `earlier` and this moment, or
    /// `None` if it was not.
    pub fn suspended_since(self, earlier: Self) -> Option<Duration> {
        let left_out = self.wall.duration_since(earlier.wall).ok()?.saturating_sub(self - earlier);
        (left_out >= LONGEST_GAP - READ_INTERVAL).then_some(left_out)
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
