//! The supervisor's default brakes, across kills and changes of leader.

use serde_json::{Value, json};

use crate::approval::await_plans;
use crate::site::{Replica, Site};
use crate::support::{Run, eventually};
use crate::widgets::{widget, writes};

pub(crate) fn sixty_faults_at_once(site: &Site, mut config: Value) {
    let grown = || {
        site.kubectl("get widgets -o=jsonpath={.items[*].spec.size}")
            .matches('2')
            .count()
    };
    site.create((0..60).map(|number| widget(site, &format!("w{number}"), "none")));
    site.install_policy();
    config["execution"] = json!({"paused": true});
    site.configure(&config);
    let replica = site.replica("a");
    await_refusals(&replica, "paused", 60);
    assert_eq!(grown(), 0);

    config["execution"] = json!({});
    site.configure(&config);
    await_refusals(&replica, "maxConcurrent", 16);
    assert_eq!(grown(), 3);
    drop(replica);
    let mut replica = site.replica("a");
    await_refusals(&replica, "maxConcurrent", 16);
    assert_eq!(grown(), 3);

    site.kubectl("label widgets --all --overwrite verdict=good");
    eventually("twenty checks", || {
        (replica.log().matches(r#"outcome="passed""#).count() == 20).then_some(())
    });
    assert!(replica.terminate().success());
    await_refusals(&site.replica("b"), "maxPerHour", 40);
    assert_eq!(grown(), 20);
}

pub(crate) fn a_fix_that_always_fails(site: &Site, _: Value) {
    site.create([widget(site, "w", "bad")]);
    site.install_policy();
    let mut replica = site.replica("a");
    let note = site.await_told("w", "ActionReverted by a");
    assert!(note.contains("- spec.size: 2; + spec.size: 1"), "{note}");
    let parts = [
        r#"outcome="reverted""#,
        "finding=",
        "check=failed",
        "`fails`",
        "- spec.size: 2",
    ];
    replica.await_log(&parts);
    assert!(replica.terminate().success());

    // The next leader counts on from the first revert.
    let replica = site.replica("b");
    let plan = await_plans(site, 1).remove(0);
    assert_eq!(
        (&plan["reason"], writes(site, "w")),
        (&json!("maxReverts"), 4)
    );
    drop(replica);
    let replica = site.replica("b");
    await_refusals(&replica, "maxReverts", 1);
    assert_eq!(
        (await_plans(site, 1).remove(0), writes(site, "w")),
        (plan.clone(), 4)
    );

    // An approval buys one more try, and is then spent.
    let approve = format!("approve {} -n NS", plan["id"].as_str().unwrap());
    site.as_admin(&approve).run().exits(0);
    replica.await_log(&[r#"outcome="reverted""#, r#"approver="admin""#]);
    let again = await_plans(site, 1).remove(0);
    drop(replica);
    await_refusals(&site.replica("b"), "maxReverts", 1);
    assert_eq!(
        (&again["id"], &again["approver"]),
        (&plan["id"], &Value::Null)
    );
    assert_eq!(writes(site, "w"), 6);
}

fn await_refusals(replica: &Replica, reason: &str, count: usize) {
    eventually(&format!("{count} times {reason}"), || {
        let refusals = replica.log().matches(&format!("refused={reason}:")).count();
        (refusals >= count).then_some(())
    });
}
