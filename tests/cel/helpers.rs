//! Captures, JSON, times and cron schedules.

use serde_json::{Value, json};

use crate::evaluate;

/// Evaluates `source`, in which `s` is `text` from an object.
fn on_text(source: &str, text: &str) -> Result<Value, String> {
    let object = json!({"apiVersion": "v1", "kind": "X", "text": text});
    evaluate(&format!("cel.bind(s, object.text, {source})"), &object)
}

#[test]
fn captures_are_the_match_and_then_each_group() {
    let text = "0/3 nodes: 1 tainted, 2 too small";
    for (source, expected) in [
        (r"s.captures(r'(\d+)/(\d+)')", json!(["0/3", "0", "3"])),
        (
            r"s.captures(r'(?P<n>\d) (?:too )(\w+)')",
            json!(["2 too small", "2", "small"]),
        ),
        (
            r"s.captures(r'((x)|nodes)(y)?')",
            json!(["nodes", "nodes", "", ""]),
        ),
        (
            r"s.captures(r'(a){0}(\d)(b){0}')",
            json!(["0", "", "0", ""]),
        ),
        (r"s.captures(r'(?:(\d).)+')[1]", json!("3")),
        ("s.captures('(pods)')", json!([])),
        ("s.captures('(pods)')[?1].orValue('none')", json!("none")),
        (r"s.captures(s.charAt(0) + '(.)')", json!(["0/", "/"])),
        (
            r"s.capturesAll(r'(\d) (t\w+)').map(m, m[2])",
            json!(["tainted", "too"]),
        ),
        (r"s.capturesAll(r'(\d)', 1)", json!([["0", "0"]])),
        ("'é'.capturesAll('()').size()", json!(2)),
    ] {
        assert_eq!(on_text(source, text), Ok(expected), "{source}");
    }
    let many = format!("'{}'", "(a)".repeat(17));
    assert_eq!(
        on_text(&format!("s.matches({many})"), text),
        Ok(false.into())
    );
    let refusal = on_text(&format!("s.captures({many})"), text).unwrap_err();
    assert!(refusal.contains("16 groups"), "{refusal}");
}

#[test]
fn json_is_read_like_an_object_or_not_at_all() {
    for (text, expected) in [
        (
            r#"{"a": [1, 1.5, null], "b": null}"#,
            json!({"a": [1, 1.5, null]}),
        ),
        (r#"{"a": 1, "a": 2}"#, json!({"a": 2})),
        ("\u{feff} \"é\"\r\n", json!("é")),
        ("null", json!("none")),
        ("", json!("none")),
        ("{a: 1}", json!("none")),
        ("[1] [2]", json!("none")),
        (&"[".repeat(100_000), json!("none")),
    ] {
        let parsed = on_text("s.parseJSON().orValue('none')", text);
        assert_eq!(parsed, Ok(expected), "{text:.40}");
    }
    let absent = on_text("object.?nope.parseJSON().?a.orValue(3)", "");
    assert_eq!(absent, Ok(3.into()));
    let long = on_text("s.parseJSON()", &" ".repeat(300_000));
    assert!(long.is_err_and(|error| error.contains("256 KiB")));
}

#[test]
fn the_deepest_json_fits_the_stack_of_the_deepest_expression() {
    let text = format!("{}1{}", r#"{"a":"#.repeat(127), "}".repeat(127));
    let source = format!(
        "{}s.parseJSON().hasValue(){}",
        "dyn(".repeat(90),
        ")".repeat(90)
    );
    assert_eq!(on_text(&source, &text), Ok(true.into()));
}

#[test]
fn times_are_read_as_controllers_write_them() {
    let seconds = |text| on_text("s.parseTime().optMap(t, int(t))", text).unwrap();
    for text in [
        "2021-02-22T16:05:43Z",
        "2021-02-22T16:05:43+0000",
        "2021-02-22T17:05:43.25+01",
        "2021-02-22t16:05:43z",
        "2021-02-22T16:05:43",
        "2021-02-22 16:05:43.123456",
        "2021-02-22 11:05:43-05:00",
        "2021-02-22 16:05:43 UTC",
        "2021-02-22 17:05:43.5 +0100 CET m=+0.01",
        "2021-02-22T17:05:43+01:00[Europe/Paris]",
        "20210222T160543Z",
        "Mon, 22 Feb 2021 16:05:43 GMT",
        " 2021-02-22T16:05:43Z\n",
    ] {
        assert_eq!(seconds(text), 1_614_009_943, "{text}");
    }
    assert_eq!(seconds("2021-02-22"), 1_613_952_000);
    assert_eq!(seconds("1969-12-31 23:59:59.5"), -1);
    for text in [
        "",
        "yesterday",
        "1614009943",
        "02/03/2021",
        "2021-02-30T00:00:00Z",
        "2021-02-22 16:05:43 CST",
        "2021-02-22 04:05:43 PM",
        "2021-02-22T16:05:43[Europe/Paris]",
        "0000-01-01",
    ] {
        assert_eq!(seconds(text), Value::Null, "{text}");
    }
}

/// Schedules that a CronJob may have, each with its next run after Thursday 2026-01-01T00:00:30Z.
pub(crate) const SCHEDULES: &[(&str, Option<&str>)] = &[
    ("* * * * *", Some("2026-01-01T00:01")),
    ("0 0 * * *", Some("2026-01-02T00:00")),
    ("  */15\t9-17 ? * MON-fri ", Some("2026-01-01T09:00")),
    ("50/5 ? * * *", Some("2026-01-01T00:50")),
    ("7,,3 +4 * * *", Some("2026-01-01T04:03")),
    ("0 0 1 Mar *", Some("2026-03-01T00:00")),
    ("0 0 29 2 *", Some("2028-02-29T00:00")),
    ("0 0 30 2 *", None),
    // A day of the month and a weekday: either will do, unless one of them has a bare `*`.
    ("0 0 13 * 5", Some("2026-01-02T00:00")),
    ("0 0 */10 * 1", Some("2026-01-05T00:00")),
    ("0 0 2,* * 1", Some("2026-01-05T00:00")),
    ("0 0 */1 * 1", Some("2026-01-05T00:00")),
    ("0 0 1-31 * 1", Some("2026-01-02T00:00")),
    ("@hourly", Some("2026-01-01T01:00")),
    ("@weekly", Some("2026-01-04T00:00")),
    ("@annually", Some("2027-01-01T00:00")),
    ("@every 1h29m30.5s", Some("2026-01-01T01:30")),
];

/// What the API server refuses as a schedule.
#[rustfmt::skip]
pub(crate) const NOT_SCHEDULES: &[&str] = &[
    "* * * *", "0 * * * * *", "60 * * * *", "0 0 0 * *", "0 0 * * 7", "0 0 L * *", "0 0 1W * *",
    "0 0 * * 5#2", "0 0 * * fri-mon", "*/0 * * * *", "1/2/3 * * * *", "1-2-3 * * * *",
    "0 0 * * monday", "@reboot", "@Daily", " @daily", "@every 1d",
];

fn next_run(schedule: &str, after: &str, zone: &str) -> Result<Option<String>, String> {
    let next = on_text(
        &format!("cron.next(s, timestamp('{after}'), '{zone}')"),
        schedule,
    )?;
    Ok(next.as_str().map(|time| time.replace(":00Z", "")))
}

#[test]
fn schedules_are_read_as_a_cron_job_reads_them() {
    let next = |schedule| next_run(schedule, "2026-01-01T00:00:30Z", "");
    for (schedule, expected) in SCHEDULES {
        assert_eq!(next(schedule).unwrap().as_deref(), *expected, "{schedule}");
    }
    for schedule in NOT_SCHEDULES {
        let refusal = next(schedule).expect_err(schedule);
        assert!(refusal.contains("not a cron schedule"), "{refusal}");
    }
}

#[test]
fn a_schedule_follows_the_clocks_of_its_zone() {
    for (schedule, after, zone, expected) in [
        (
            "0 9 * * *",
            "2026-01-01T00:00",
            "Asia/Kolkata",
            "2026-01-01T03:30",
        ),
        (
            "TZ=Asia/Tokyo 0 10 * * *",
            "2026-01-01T00:00",
            "UTC",
            "2026-01-01T01:00",
        ),
        (
            "CRON_TZ=Asia/Tokyo @daily",
            "2026-01-01T00:00",
            "",
            "2026-01-01T15:00",
        ),
        // On 29 March the clocks skip 02:30, and on 25 October they show it twice.
        (
            "30 2 * * *",
            "2026-03-28T01:30",
            "Europe/Paris",
            "2026-03-30T00:30",
        ),
        (
            "30 0 30 3 *",
            "2026-03-28T01:30",
            "Europe/Paris",
            "2026-03-29T22:30",
        ),
        (
            "30 2 * * *",
            "2026-10-24T00:30",
            "Europe/Paris",
            "2026-10-25T00:30",
        ),
        (
            "30 2 * * *",
            "2026-10-25T00:30",
            "Europe/Paris",
            "2026-10-25T01:30",
        ),
    ] {
        let next = next_run(schedule, &format!("{after}:00Z"), zone);
        assert_eq!(next.unwrap().unwrap(), expected, "{schedule} after {after}");
    }
    assert_eq!(next_run("@daily", "9999-12-31T23:59:59Z", ""), Ok(None));
    let unknown = next_run("@daily", "2026-01-01T00:00:00Z", "europe/paris");
    assert!(unknown.is_err_and(|error| error.contains("not a time zone")));
}
