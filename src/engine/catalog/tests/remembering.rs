//! What a memory carries from one look to the next.

use super::linking::{RECENTLY, WIDGETS, widget};
use super::*;
use crate::engine::report::Memory;

/// Looks at moments that are some minutes from the start, storing the memory in between.
struct Looks {
    catalog: Catalog,
    memory: Memory,
}

impl Looks {
    fn with(rules: &str) -> Self {
        Self {
            catalog: catalog(rules),
            memory: Memory::default(),
        }
    }

    fn at(&mut self, minutes: u64, objects: &[Value]) -> Report {
        let objects = project(&self.catalog, objects);
        let reader = Snapshot::from_iter(objects.clone()).complete();
        let time = now() + Duration::from_mins(minutes);
        let report = self
            .catalog
            .examine_with_memory(&objects, &reader, time, &mut self.memory);
        let report = report.now_or_never().unwrap();
        self.memory = serde_json::from_value(json!(self.memory)).unwrap();
        report
    }
}

fn pod(is_bad: bool) -> [Value; 1] {
    [object("Pod", "a/p", json!({"bad": is_bad}))]
}

#[test]
fn a_for_with_no_since_runs_out() {
    let mut looks = Looks::with(&detection("d", "Pod", "when: object.bad\nfor: 5m"));
    assert_eq!(looks.at(0, &pod(true)).pending().len(), 1);
    assert_eq!(looks.at(4, &pod(true)).pending().len(), 1);
    let unreadable = [object("Pod", "a/p", json!({}))];
    assert_eq!(
        looks.at(4, &unreadable).errors().len(),
        1,
        "which does not restart the clock"
    );
    assert_eq!(found(&looks.at(5, &pod(true))), ["p/d p"]);
    assert!(looks.at(6, &pod(false)).findings().is_empty());
    assert_eq!(looks.at(7, &pod(true)).pending().len(), 1);
}

#[test]
fn keep_firing_for_bridges_a_gap() {
    let mut looks = Looks::with(&detection(
        "d",
        "Pod",
        "when: object.bad\nfor: 1m\nkeepFiringFor: 10m",
    ));
    looks.at(0, &pod(true));
    assert!(
        looks.at(0, &pod(false)).findings().is_empty(),
        "it does not open a pending finding"
    );
    looks.at(0, &pod(true));
    assert_eq!(found(&looks.at(1, &pod(true))), ["p/d p"]);

    let report = looks.at(2, &pod(false));
    assert_eq!(found(&report), ["p/d p"]);
    assert_eq!(
        report.look_again_at(),
        Some(now() + Duration::from_mins(12))
    );
    for (minutes, is_bad) in [(11, true), (12, false), (21, false)] {
        assert_eq!(found(&looks.at(minutes, &pod(is_bad))), ["p/d p"]);
    }
    assert!(looks.at(22, &pod(false)).findings().is_empty());
}

#[test]
fn keep_firing_for_does_not_outlast_the_object() {
    let mut looks = Looks::with(&detection(
        "d",
        "Pod",
        "when: object.bad\nkeepFiringFor: 10m",
    ));
    looks.at(0, &pod(true));
    let mut another = pod(false);
    another[0]["metadata"]["uid"] = "another".into();
    assert!(looks.at(1, &another).findings().is_empty());
}

#[test]
fn a_root_that_opened_early_stays_open_and_waits_for_its_plan() {
    let mut looks = Looks::with(WIDGETS);
    let db = widget(
        "db",
        "broken",
        json!({"since": RECENTLY, "spec": {"size": 1}}),
    );
    let app = widget("app", "broken", json!({"needs": ["db"]}));
    assert_eq!(looks.at(0, &[app, db.clone()]).findings().len(), 2);

    let report = looks.at(1, std::slice::from_ref(&db));
    assert_eq!((found(&report).len(), report.plans().count()), (1, 0));
    assert_eq!(looks.at(9, &[db]).plans().count(), 1);
}

#[test]
fn a_since_that_fails_keeps_the_finding() {
    let mut looks = Looks::with(WIDGETS);
    let db = [widget(
        "db",
        "broken",
        json!({"since": "2021-02-22T16:05:43+0000"}),
    )];
    let report = looks.at(0, &db);
    assert_eq!((report.pending().len(), report.errors().len()), (1, 1));
    assert_eq!(found(&looks.at(10, &db)), ["p/broken db"]);
}

#[test]
fn the_admin_can_override_a_for() {
    let waiting = |name: &str| {
        let waits = crate::base::yaml::document("config", format!("{name}: 30s").as_bytes());
        let options = PackOptions {
            waits: waits.unwrap().deserialize().unwrap(),
            ..PackOptions::default()
        };
        compile("p", WIDGETS, &options)
    };
    let db = [widget("db", "broken", json!({"since": RECENTLY}))];
    assert_eq!(
        found(&examine(&link([waiting("broken")]), &db)),
        ["p/broken db"]
    );
    assert_eq!(
        waiting("brokn").unwrap_err().message(),
        "the pack has no detection named `brokn`"
    );
}
