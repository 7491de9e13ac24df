//! Timestamps and durations.

use std::sync::LazyLock;

use jiff::civil::DateTime;
use jiff::tz::{TimeZone, TimeZoneDatabase};

use super::from;
use super::go::duration::{self, SECOND};
use super::go::rfc3339;
use crate::language::cel::function::Type::{Duration, Int, String, Timestamp};
use crate::language::cel::function::{Function, Signature, signature};
use crate::language::cel::{self, Context, Evaluation, Halt, Value};

#[rustfmt::skip]
pub(super) const FUNCTIONS: &[Function] = &[
    Function::global("duration", from!(Duration, String => Duration), to_duration).checked_at_load(),
    Function::global("timestamp", from!(Timestamp, String, Int => Timestamp), to_timestamp).checked_at_load(),
    Function::receiver("getFullYear", OF_DATE, |cx, args| Ok(Value::Int(local(cx, args)?.0))),
    Function::receiver("getMonth", OF_DATE, |cx, args| part(cx, args, |t| (t.month() - 1).into())),
    Function::receiver("getDate", OF_DATE, |cx, args| part(cx, args, |t| t.day().into())),
    Function::receiver("getDayOfMonth", OF_DATE, |cx, args| part(cx, args, |t| (t.day() - 1).into())),
    Function::receiver("getDayOfWeek", OF_DATE, |cx, args| part(cx, args, |t| t.weekday().to_sunday_zero_offset().into())),
    Function::receiver("getDayOfYear", OF_DATE, |cx, args| part(cx, args, |t| t.day_of_year() - 1)),
    Function::receiver("getHours", OF_TIME, |cx, args| count(cx, args, 3600 * SECOND, |t| t.hour().into())),
    Function::receiver("getMinutes", OF_TIME, |cx, args| count(cx, args, 60 * SECOND, |t| t.minute().into())),
    Function::receiver("getSeconds", OF_TIME, |cx, args| count(cx, args, SECOND, |t| t.second().into())),
    Function::receiver("getMilliseconds", OF_TIME, |cx, args| count(cx, args, SECOND / 1000, |t| t.millisecond())),
];

const OF_DATE: &[Signature] = &[
    signature(&[Timestamp], Int),
    signature(&[Timestamp, String], Int),
];
const OF_TIME: &[Signature] = &[
    signature(&[Timestamp], Int),
    signature(&[Timestamp, String], Int),
    signature(&[Duration], Int),
];

/// The compiled-in zones, so that a result does not depend on the machine.
static ZONES: LazyLock<TimeZoneDatabase> = LazyLock::new(TimeZoneDatabase::bundled);

fn to_duration<'a>(cx: &Context<'a>, args: &[Value<'a>]) -> Evaluation<'a> {
    if let [duration @ Value::Duration(_)] = *args {
        return Ok(duration);
    }
    let text = cx.text_to_parse(args, 2)?;
    let what = "a duration such as 1h30m (the units are h, m, s, ms, us and ns)";
    duration::parse(text)
        .map(Value::Duration)
        .ok_or_else(|| cx.invalid(text, what))
}

fn to_timestamp<'a>(cx: &Context<'a>, args: &[Value<'a>]) -> Evaluation<'a> {
    match *args {
        [Value::String(text)] => {
            cx.charge_scan(text.len())?;
            rfc3339::parse(text)
                .ok_or_else(|| cx.invalid(text, "a timestamp such as 2026-01-01T00:00:00Z"))
        }
        [Value::Timestamp(time)] => Ok(time),
        [Value::Int(seconds)] => cel::Timestamp::new(seconds, 0).ok_or_else(|| cx.overflow()),
        _ => Err(cx.no_overload()),
    }
    .map(Value::Timestamp)
}

/// A whole duration in some unit, or that part of a timestamp.
fn count<'a>(
    cx: &Context<'a>,
    args: &[Value<'a>],
    unit: i64,
    get: fn(DateTime) -> i16,
) -> Evaluation<'a> {
    match *args {
        [Value::Duration(nanos)] => Ok(Value::Int(nanos / unit)),
        _ => part(cx, args, get),
    }
}

fn part<'a>(cx: &Context<'a>, args: &[Value<'a>], get: fn(DateTime) -> i16) -> Evaluation<'a> {
    Ok(Value::Int(get(local(cx, args)?.1).into()))
}

/// The year and the rest of a timestamp, in the given zone or in UTC.
fn local<'a>(cx: &Context<'a>, args: &[Value<'a>]) -> Result<(i64, DateTime), Halt<'a>> {
    let (time, offset) = match *args {
        [Value::Timestamp(time)] => (time, 0),
        [Value::Timestamp(time), Value::String(zone)] => {
            cx.charge_parse(zone, 4)?;
            let what = "a time zone such as Europe/Paris or +01:00";
            (
                time,
                offset(zone, time.seconds()).ok_or_else(|| cx.invalid(zone, what))?,
            )
        }
        _ => return Err(cx.no_overload()),
    };
    cx.charge(4)?;
    let (year, civil) = rfc3339::calendar(time.seconds() + offset);
    let civil = civil.with().subsec_nanosecond(time.nanos() as i32).build();
    Ok((year, civil.map_err(|_| cx.overflow())?))
}

/// The seconds by which `zone` is ahead of UTC at some moment.
fn offset(zone: &str, seconds: i64) -> Option<i64> {
    if zone.is_empty() {
        return Some(0);
    }
    if let Some((hours, minutes)) = zone.split_once(':') {
        let sign = if zone.starts_with('-') { -1 } else { 1 };
        let number = |text: &str| text.parse::<i32>().ok().map(i64::from);
        return Some(number(hours)? * 3600 + sign * number(minutes)? * 60);
    }
    let rules = named_zone(zone)?;
    // jiff stops a day short of the last timestamp.
    let moment = |seconds| jiff::Timestamp::from_second(seconds).ok();
    let moment = moment(seconds).or_else(|| moment(seconds - rfc3339::ERA))?;
    Some(rules.to_offset(moment).seconds().into())
}

/// Go heeds the case of a zone's name, and jiff does not.
pub(super) fn named_zone(name: &str) -> Option<TimeZone> {
    let zone = ZONES.get(name).ok()?;
    (zone.iana_name() == Some(name)).then_some(zone)
}
