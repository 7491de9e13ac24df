//! `cron.next`: schedules as the CronJob controller reads them.
//!
//! Crates for cron have other dialects, and move a run that a change of the clocks skips. A rule
//! that asks whether a run was missed must expect just the runs that the controller starts.

use jiff::civil::DateTime;
use jiff::tz::TimeZone;

use super::go::duration::{self, SECOND};
use super::time::named_zone;
use crate::language::cel::function::Type::{Optional, String, Timestamp};
use crate::language::cel::function::{Function, signature};
use crate::language::cel::{self, Context, Evaluation, Halt, Value};

#[rustfmt::skip]
pub(super) const FUNCTIONS: &[Function] = &[
    Function::global("cron.next", &[
        signature(&[String, Timestamp], Optional(&Timestamp)),
        signature(&[String, Timestamp, String], Optional(&Timestamp)),
    ], next).checked_at_load(),
];

/// The controller looks no further than the end of the fifth year after this one.
const YEARS_AHEAD: i16 = 5;
/// One step of the search, which looks up the zone's offset and its next change.
const STEP_COST: u64 = 20;

const MONTHS: [&str; 12] = [
    "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec",
];
const WEEKDAYS: [&str; 7] = ["sun", "mon", "tue", "wed", "thu", "fri", "sat"];

fn next<'a>(cx: &Context<'a>, args: &[Value<'a>]) -> Evaluation<'a> {
    let (text, after, zone) = match *args {
        [Value::String(text), Value::Timestamp(after)] => (text, after, ""),
        [
            Value::String(text),
            Value::Timestamp(after),
            Value::String(zone),
        ] => (text, after, zone),
        _ => return Err(cx.no_overload()),
    };
    cx.charge_parse(text, 8)?;
    cx.charge_parse(zone, 4)?;
    let prefixed = text.strip_prefix("TZ=").or(text.strip_prefix("CRON_TZ="));
    let (zone, schedule) = match prefixed.and_then(|rest| rest.split_once(' ')) {
        Some((zone, schedule)) => (zone, schedule.trim()),
        None => (zone, text),
    };
    let zone = match zone {
        "" => TimeZone::UTC,
        name => {
            named_zone(name).ok_or_else(|| cx.invalid(name, "a time zone such as Europe/Paris"))?
        }
    };

    let invalid = || cx.invalid(text, "a cron schedule such as `*/5 * * * *`");
    let seconds = if let Some(period) = schedule.strip_prefix("@every ") {
        let period = duration::parse(period).ok_or_else(invalid)?;
        Some(after.seconds() + (period / SECOND).max(1))
    } else {
        let schedule = Schedule::parse(schedule).ok_or_else(invalid)?;
        schedule.next(cx, after.seconds(), &zone)?
    };
    let time = seconds.and_then(|seconds| cel::Timestamp::new(seconds, 0));
    cx.optional(time.map(Value::Timestamp))
}

struct Schedule {
    minutes: Field,
    hours: Field,
    days: Field,
    months: Field,
    weekdays: Field,
}

impl Schedule {
    fn parse(text: &str) -> Option<Self> {
        let text = match text {
            "@yearly" | "@annually" => "0 0 1 1 *",
            "@monthly" => "0 0 1 * *",
            "@weekly" => "0 0 * * 0",
            "@daily" | "@midnight" => "0 0 * * *",
            "@hourly" => "0 * * * *",
            fields => fields,
        };
        let mut fields = text.split_whitespace();
        let schedule = Self {
            minutes: Field::parse(fields.next()?, 0, 59, &[])?,
            hours: Field::parse(fields.next()?, 0, 23, &[])?,
            days: Field::parse(fields.next()?, 1, 31, &[])?,
            months: Field::parse(fields.next()?, 1, 12, &MONTHS)?,
            weekdays: Field::parse(fields.next()?, 0, 6, &WEEKDAYS)?,
        };
        fields.next().is_none().then_some(schedule)
    }

    /// The first instant after `after` at which the zone's clocks show a time of the schedule.
    fn next<'a>(
        &self,
        cx: &Context<'a>,
        after: i64,
        zone: &TimeZone,
    ) -> Result<Option<i64>, Halt<'a>> {
        let (mut seconds, mut last_year) = (after + 1, None);
        while let Ok(instant) = jiff::Timestamp::from_second(seconds) {
            cx.charge(STEP_COST)?;
            let clock = zone.to_datetime(instant);
            if clock.year() > *last_year.get_or_insert(clock.year() + YEARS_AHEAD) {
                break;
            }
            let Some(wait) = self.wait(clock) else {
                return Ok(Some(seconds));
            };
            // Past a change of the clocks, the wait would end at another time of day.
            let change = zone.following(instant).next();
            let change = change.map_or(i64::MAX, |it| it.timestamp().as_second());
            seconds = change.clamp(seconds + 1, seconds + wait);
        }
        Ok(None)
    }

    /// The seconds until the next day, hour or minute that may do, unless `clock` does.
    fn wait(&self, clock: DateTime) -> Option<i64> {
        let unit = if !self.months.has(clock.month()) || !self.runs_on(clock) {
            86_400
        } else if !self.hours.has(clock.hour()) {
            3600
        } else if !self.minutes.has(clock.minute()) || clock.second() != 0 {
            60
        } else {
            return None;
        };
        let [hour, minute, second] = [clock.hour(), clock.minute(), clock.second()].map(i64::from);
        Some(unit - (hour * 3600 + minute * 60 + second) % unit)
    }

    /// Where both the day of the month and the weekday are restricted, either will do.
    fn runs_on(&self, clock: DateTime) -> bool {
        let day = self.days.has(clock.day());
        let weekday = self.weekdays.has(clock.weekday().to_sunday_zero_offset());
        if self.days.is_open || self.weekdays.is_open {
            day && weekday
        } else {
            day || weekday
        }
    }
}

#[derive(Default)]
struct Field {
    /// A bit for each value.
    values: u64,
    /// Whether it has a `*` that steps over nothing.
    is_open: bool,
}

impl Field {
    /// `names` stand for the values from `min` on.
    fn parse(text: &str, min: usize, max: usize, names: &[&str]) -> Option<Self> {
        let value = |text: &str| match names.iter().position(|it| it.eq_ignore_ascii_case(text)) {
            Some(position) => Some(min + position),
            None => text.parse().ok(),
        };
        let mut field = Self::default();
        for part in text.split(',').filter(|part| !part.is_empty()) {
            let (range, step) = match part.split_once('/') {
                Some((range, step)) => (range, Some(step.parse().ok().filter(|step| *step > 0)?)),
                None => (part, None),
            };
            let (first, last) = match range.split_once('-') {
                Some((first, last)) => (first, Some(last)),
                None => (range, None),
            };
            let is_star = first == "*" || first == "?";
            let (first, last) = match (last, step) {
                _ if is_star => (min, max),
                (Some(last), _) => (value(first)?, value(last)?),
                (None, Some(_)) => (value(first)?, max),
                (None, None) => (value(first)?, value(first)?),
            };
            if first < min || first > last || last > max {
                return None;
            }
            let step = step.unwrap_or(1);
            field.is_open |= is_star && step == 1;
            for value in (first..=last).step_by(step) {
                field.values |= 1 << value;
            }
        }
        Some(field)
    }

    fn has(&self, value: i8) -> bool {
        self.values & (1 << value) != 0
    }
}
