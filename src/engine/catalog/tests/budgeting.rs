//! A pack that uses too much is cut off, and costs the others nothing.

use super::*;
use crate::engine::report::Memory;

/// Gives as many findings as the object asks for. The reserve is 50,000.
const FLOOD: &str = "forEach: lists.range(object.flood)\nwhen: 'true'";

fn widgets(count: usize, flood: usize) -> Vec<Value> {
    let widget = |n| object("Widget", &format!("a/w{n:03}"), json!({"flood": flood}));
    (0..count).map(widget).collect()
}

fn beside_honest(greedy: &str, options: &PackOptions) -> Catalog {
    let honest = detection("d", "Widget", "when: 'true'\nfallback: true");
    link([
        compile("greedy", greedy, options),
        compile("honest", &honest, &PackOptions::default()),
    ])
}

#[track_caller]
fn assert_cut_off(report: &Report, honest: usize) {
    let [error] = report.errors() else {
        panic!("{:?}", report.errors());
    };
    assert!(
        error.message().starts_with("the pack `greedy` was cut off"),
        "{error}"
    );
    assert_eq!(report.findings().len(), honest);
    assert!(report.findings().iter().all(|it| it.rule() == "honest/d"));
}

#[test]
fn too_many_findings_cut_a_pack_off_whatever_the_order() {
    let catalog = beside_honest(&detection("d", "Widget", FLOOD), &PackOptions::default());
    let mut objects = widgets(60, 1000);
    objects.push(object("Widget", "a/calm", json!({"flood": 1})));
    let report = examine(&catalog, &objects);
    // The fallback had given way to the first of those findings.
    assert_cut_off(&report, 61);
    objects.reverse();
    assert_eq!(to_json(&examine(&catalog, &objects)), to_json(&report));
}

#[test]
fn the_allowance_grows_with_the_objects_and_with_the_admins_factor() {
    let rules = detection("d", "Widget", FLOOD);
    let report = examine(
        &beside_honest(&rules, &PackOptions::default()),
        &widgets(3300, 16),
    );
    assert_eq!(
        (report.findings().len(), report.errors().len()),
        (52_800, 0)
    );

    let doubled = PackOptions {
        budget: 2.try_into().ok(),
        ..PackOptions::default()
    };
    let report = examine(&beside_honest(&rules, &doubled), &widgets(52, 1000));
    assert_eq!(
        (report.findings().len(), report.errors().len()),
        (52_000, 0)
    );
}

#[test]
fn too_much_work_cuts_a_pack_off_in_a_diagnosis_too() {
    // This is charged for in full before it is refused, which is quicker than doing the work.
    let costly = "when: lists.range(1000).map(n, 'aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa').join().matches('a[ab]{900}c')";
    let options = PackOptions::default();
    for rules in [
        detection("d", "Widget", costly),
        diagnosis("c", "honest/d", costly),
    ] {
        assert_cut_off(
            &examine(&beside_honest(&rules, &options), &widgets(30, 0)),
            30,
        );
    }
}

#[test]
fn the_open_findings_of_a_pack_that_is_cut_off_are_not_over() {
    let catalog = beside_honest(&detection("d", "Widget", FLOOD), &PackOptions::default());
    let mut memory = Memory::default();
    let mut look = |flood| {
        let objects = project(&catalog, &widgets(60, flood));
        let report = catalog.examine_with_memory(&objects, &(), now(), &mut memory);
        report.now_or_never().unwrap()
    };
    assert_eq!(look(1).findings().len(), 60);
    assert_cut_off(&look(1000), 60);
    assert_eq!(memory.open_count(), 120);
}
