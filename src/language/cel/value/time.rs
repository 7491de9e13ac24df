//! Points in time.

use std::time::{Duration, SystemTime};

const NANOS_PER_SECOND: i64 = 1_000_000_000;

/// An instant in the years 1 to 9999. That is a day more than jiff's `Timestamp` holds.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Timestamp {
    seconds: i64,
    nanos: u32,
    /// The UTC offset that it was written with. As in Go, only printing heeds it.
    offset_minutes: i16,
}

impl Timestamp {
    const MIN_SECONDS: i64 = -62_135_596_800;
    const MAX_SECONDS: i64 = 253_402_300_799;

    /// The instant this long after the Unix epoch, if it is in range.
    pub(crate) fn new(seconds: i64, nanos: u32) -> Option<Self> {
        let is_valid = (Self::MIN_SECONDS..=Self::MAX_SECONDS).contains(&seconds)
            && i64::from(nanos) < NANOS_PER_SECOND;
        is_valid.then_some(Self {
            seconds,
            nanos,
            offset_minutes: 0,
        })
    }

    #[must_use]
    pub(crate) fn with_offset_minutes(self, offset_minutes: i16) -> Self {
        Self {
            offset_minutes,
            ..self
        }
    }

    pub(crate) fn seconds(self) -> i64 {
        self.seconds
    }

    pub(crate) fn nanos(self) -> u32 {
        self.nanos
    }

    pub(crate) fn offset_minutes(self) -> i16 {
        self.offset_minutes
    }

    pub(crate) fn checked_add(self, nanos: i64) -> Option<Self> {
        self.shifted(nanos / NANOS_PER_SECOND, nanos % NANOS_PER_SECOND)
    }

    pub(crate) fn checked_sub(self, nanos: i64) -> Option<Self> {
        self.shifted(-(nanos / NANOS_PER_SECOND), -(nanos % NANOS_PER_SECOND))
    }

    /// Nanoseconds from `earlier` to this, if they fit.
    pub(crate) fn since(self, earlier: Self) -> Option<i64> {
        (self.unix_nanos() - earlier.unix_nanos()).try_into().ok()
    }

    pub(crate) fn unix_nanos(self) -> i128 {
        i128::from(self.seconds) * i128::from(NANOS_PER_SECOND) + i128::from(self.nanos)
    }

    /// `None` where the platform's clock cannot say it.
    pub(crate) fn to_system_time(self) -> Option<SystemTime> {
        let whole = Duration::from_secs(self.seconds.unsigned_abs());
        let whole = if self.seconds < 0 {
            SystemTime::UNIX_EPOCH.checked_sub(whole)
        } else {
            SystemTime::UNIX_EPOCH.checked_add(whole)
        };
        whole?.checked_add(Duration::from_nanos(self.nanos.into()))
    }

    fn shifted(self, seconds: i64, nanos: i64) -> Option<Self> {
        let nanos = i64::from(self.nanos) + nanos;
        let seconds = self.seconds + seconds + nanos.div_euclid(NANOS_PER_SECOND);
        let shifted = Self::new(seconds, nanos.rem_euclid(NANOS_PER_SECOND) as u32)?;
        Some(shifted.with_offset_minutes(self.offset_minutes))
    }
}

/// A time out of range becomes the nearest one in range.
impl From<SystemTime> for Timestamp {
    fn from(time: SystemTime) -> Self {
        let whole = |span: Duration| i64::try_from(span.as_secs()).unwrap_or(i64::MAX);
        let (seconds, nanos) = match time.duration_since(SystemTime::UNIX_EPOCH) {
            Ok(after) => (whole(after), after.subsec_nanos()),
            Err(before) => match before.duration().subsec_nanos() {
                0 => (-whole(before.duration()), 0),
                nanos => (
                    -whole(before.duration()) - 1,
                    NANOS_PER_SECOND as u32 - nanos,
                ),
            },
        };
        Self {
            seconds: seconds.clamp(Self::MIN_SECONDS, Self::MAX_SECONDS),
            nanos,
            offset_minutes: 0,
        }
    }
}
